"""The words in a document's names and prose."""

import re
from functools import lru_cache

from kgflow.namespace import as_words
from kgflow.text.plurals import singular

_LONGEST = 160
_MARKUP = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)|<[^<>]{0,200}>|\*\*|__|`|^#+ ", re.MULTILINE)


@lru_cache(maxsize=50_000)
def singulars(name: str) -> tuple[str, ...]:
    """ "addLabelIDs" as add, label, id."""
    spaced = re.sub(r"([A-Z]{2,})s\b", lambda match: match[1].title(), name)
    spaced = re.sub(r"(?<=[A-Z])(?=[A-Z][a-z])", " ", spaced)
    return tuple(map(singular, as_words(spaced).split()))


def noun(name: str) -> str:
    return " ".join(singulars(name))


def prose(text: str) -> str:
    """The first sentence of a description, without its markup."""
    paragraph = re.split(r"\n\s*\n", text.strip()[:2000], maxsplit=1)[0]
    words = " ".join(_MARKUP.sub(lambda match: match[1] or "", paragraph).split())
    sentence = re.split(r"(?<=[a-z)][.!?]) (?=[A-Z_(])", words, maxsplit=1)[0]
    return sentence if len(sentence) <= _LONGEST else f"{sentence[:_LONGEST].rpartition(' ')[0]}…"
