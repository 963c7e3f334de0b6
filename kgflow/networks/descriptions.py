"""The words by which the networks know actions and ports. No network knows them by an id."""

import re

from kgflow.catalog import Catalog
from kgflow.core.action import Action, Port
from kgflow.namespace import XSD_OR_RDF, as_words
from kgflow.text.words import split_words, stem

_EMPTY_WORDS = {"a", "an", "the", "of", "is", "or", "and", "that", "which", "'s"}
_FROM = re.compile(
    r"\b(from|origin|source|src|start|begin|pick ?up|depart\w*|sender|old|check ?in)\b"
)
_TO = re.compile(r"\b(to|dest\w*|target|end|drop ?off|return|recipient|receiver|new|check ?out)\b")


def describe_action(action: Action) -> str:
    return _sentences(action.label, *action.synonyms, action.description)


def name_port(catalog: Catalog, port: Port) -> str:
    key, label = as_words(port.key), catalog.types[port.type].label.lower()
    if str(port.type).startswith(XSD_OR_RDF):
        return key
    return label if key in label else key if label in key else f"{key} {label}"


def explain_port(catalog: Catalog, port: Port) -> str:
    return port.description or catalog.types[port.type].description


def describe_port(catalog: Catalog, port: Port) -> str:
    return _sentences(name_port(catalog, port), explain_port(catalog, port))


def direction(catalog: Catalog, port: Port) -> tuple[bool, bool]:
    """Whether a port is the "from" of a pair, and whether the "to". Vectors blur the two."""
    name = name_port(catalog, port)
    return bool(_FROM.search(name)), bool(_TO.search(name))


def content_stems(text: str) -> set[str]:
    stems = {stem(word.text) for word in split_words(text) if word.text[0].isalnum()}
    return stems - _EMPTY_WORDS


def _sentences(*parts: str) -> str:
    return ". ".join(part.rstrip(".") for part in parts if part)
