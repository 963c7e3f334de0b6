"""The words for what an action does and what it does that to, from its own text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from kgflow.catalog import Catalog
from kgflow.core.action import Action, Port
from kgflow.core.wire import plain_path
from kgflow.namespace import XSD_OR_RDF, as_words
from kgflow.support.markup import unmark
from kgflow.text.lexicon import EFFECTS, FUNCTION_WORDS, SENSES, SYNONYMS, WORDS, root, roots
from kgflow.text.plurals import singular
from kgflow.text.wording import Wording, wording_of
from kgflow.text.words import plain, split_words

_BY_METHOD = {"POST": "create", "PUT": "update", "PATCH": "update", "DELETE": "delete"}


@dataclass(frozen=True, slots=True)
class Sense:
    """One way to ask for an action: a verb, and an object."""

    verbs: frozenset[str]
    effect: str | None
    """If set, the verbs of this effect ask for the action too."""
    nouns: frozenset[str]
    """The roots of the nouns that may head the object."""
    needs_noun: bool = False
    """Whether one of the nouns must be said, so that a bare name will not do."""


@dataclass(frozen=True, slots=True)
class Meaning:
    senses: tuple[Sense, ...]
    words: frozenset[str]
    """The words of the action's labels and path, as they are spelt."""
    roots: frozenset[str]
    """The roots of all the words that the action accounts for."""
    nouns: frozenset[str]
    """The roots of the action's words for the thing that it changes."""
    is_on_all: bool
    """Whether it changes a whole collection."""
    target: Port | None
    """The input that says which thing is changed."""
    source: frozenset[str]
    """The roots of what it takes a thing from, as "team" in "remove a member from a team"."""

    @property
    def effect(self) -> str | None:
        return self.senses[0].effect


def meaning_of(action: Action, catalog: Catalog, taught: Wording) -> Meaning:
    """An action's meaning. `taught` is the wording of the model's training requests for it."""
    labels = [_words(each) for each in (action.label, *action.synonyms)]
    path = plain_path((action.http or "").partition(" ")[2])
    literals = [as_words(each) for each in re.split(r"\{[^}]*\}|/", path) if each.strip(".:-_")]
    own = frozenset(word for words in (*labels, *map(str.split, literals)) for word in words)
    taught |= wording_of({"": list(map(unmark, action.examples))})[""]
    # An imported description names parts and neighbours of the thing as often as the thing.
    told = [] if action.is_imported else _words(action.description)

    senses = [*map(_sense, labels), *_by_path(action, path, literals)]
    senses[0] = _with_path(senses[0], senses[len(labels) :], action)
    effect = senses[0].effect
    if action.description:
        senses.append(replace(_sense(_words(action.description)), effect=None, needs_noun=True))
    nouns = frozenset().union(*(each.nouns for each in senses))
    wording = {word for word in taught.words if _may_mean(word, effect)}
    known = frozenset(map(root, (*own, *told, *wording))) | roots(action.name)
    if told or wording:
        # Nearly any word of a request may stand for making a thing, and only a verb for deleting.
        openings = {*map(singular, told[:1]), *taught.openings & wording - WORDS["reading"].entries}
        verbs = openings if effect == "delete" else openings | wording
        senses.append(
            Sense(frozenset(verbs - FUNCTION_WORDS - WORDS["subjects"].entries), effect, known)
        )
    source = re.search(r"(?i) from (.*)", action.label)
    target = _target(action, path, catalog)
    is_on_all = path.endswith("s") and target is None
    sources = roots(source[1] if source else "") - set(map(root, FUNCTION_WORDS))
    return Meaning(tuple(senses), own, known, nouns, is_on_all, target, sources)


def port_roots(port: Port, catalog: Catalog) -> frozenset[str]:
    """The roots of an input's key and of its class's label."""
    label = "" if str(port.type).startswith(XSD_OR_RDF) else catalog.types[port.type].label
    return roots(f"{port.key} {label}")


def _words(text: str) -> list[str]:
    return [plain(word.text) for word in split_words(re.sub(r"(?<=\w)/(?=\w)", " or ", text))]


def _effect_of(verb: str) -> str | None:
    found = [name for name, verbs in EFFECTS.items() if verb in verbs]
    return found[0] if len(found) == 1 or verb in ("make", "post") else None


def _may_mean(word: str, effect: str | None) -> bool:
    """Whether an example's word may ask for this effect. "Move" never asks for creating."""
    if word in EFFECTS["delete"]:
        return effect in ("delete", None)
    return word not in SENSES["altering"] or effect == "update"


def _sense(label: list[str]) -> Sense:
    """The sense of a label such as "delete a repository's label" or "start or stop a server"."""
    label = [word for word in label if word not in WORDS["thorough"]] or [""]
    label = label[1:] if label[0].endswith("ly") and label[0] not in ("reply", "apply") else label
    count = 3 if label[1:2] == ["or"] else 1
    verbs = {singular(word) for word in label[:count]} - {"or"}
    verbs.update(*(each.entries for each in SYNONYMS if not verbs.isdisjoint(each.entries)))
    rest = [word for word in label[count:] if word not in ("up", "out", "off")]
    phrase = list(takewhile(lambda w: w not in WORDS["prepositions"] and w not in "(,.", rest))
    phrase = phrase[phrase.index("'s") + 1 :] if "'s" in phrase else phrase
    ends = (n for n, word in enumerate([*phrase[1:], "or"]) if word in ("or", "and", "that"))
    nouns = frozenset(root(phrase[n]) for n in ends if phrase)
    return Sense(frozenset(verbs), _effect_of(singular("".join(label[:1]))), nouns)


def _by_path(action: Action, path: str, literals: list[str]) -> Iterator[Sense]:
    """The senses that a path gives: its method on a noun, or a verb at its end."""
    method, words = (action.http or "").partition(" ")[0], " ".join(literals[-1:]).split()
    if not words:
        return
    is_on_things = path.endswith("}") or singular(words[-1]) != words[-1]
    if is_on_things or method in ("DELETE", "PATCH", "PUT"):
        yield Sense(frozenset(), _BY_METHOD.get(method), roots(words[-1]), needs_noun=True)
    if not is_on_things and method != "DELETE":
        around = " ".join(literals[-2:]).split()
        for verb in {words[0], words[-1]}:
            yield _sense([verb, *[word for word in around if word != verb][-1:]])


def _with_path(label: Sense, by_path: list[Sense], action: Action) -> Sense:
    """The label's sense, merged with one of the path's that has the same effect or thing."""
    for each in by_path:
        if label.effect and each.effect == label.effect:
            # "Remove an owner" at /teams/{id}/members/{user} deletes no team.
            return replace(label, nouns=label.nouns | each.nouns)
        if not label.nouns and not each.nouns.isdisjoint(map(root, label.verbs)):
            return replace(each, needs_noun=False)  # the label is only the thing's noun
    return label


def _target(action: Action, path: str, catalog: Catalog) -> Port | None:
    last = re.findall(r"\{\+?([^}]+)\}", path)[-1:] if path.endswith("}") else []
    named = [port for port in action.inputs if port.key in last]
    things = [
        port
        for port in action.inputs
        if f"{{{port.key}}}" not in path
        if catalog.links.is_key(port.type) or catalog.types[port.type].complex
    ]
    types = ((port, catalog.types[port.type]) for port in action.inputs)
    known = [port for port, type in types if type.has_individuals and not type.choices]
    return next(iter(named or things), known[0] if len(known) == 1 else None)
