"""Picking among a call's results by the words that the user said."""

from collections.abc import Iterator, Sequence
from typing import Any

from kgflow.core.run import Item
from kgflow.execution.labels import names_of
from kgflow.execution.matching import has_words, keywords

_DEEPEST = 2


def pick(items: Sequence[Item], said: str) -> tuple[list[Item], bool]:
    """Those that fit best, and whether they have every word. If not, only the user can tell."""
    words = keywords(said) or [said]

    def is_it(name: str) -> bool:
        return has_words(name, words) and len(keywords(name)) == len(words)

    def has_all(texts: Sequence[str]) -> bool:
        return has_words(" ".join(texts), words, plurals=True)

    def has_some(texts: Sequence[str]) -> bool:
        return any(has_words(" ".join(texts), [word], plurals=True) for word in words)

    names = [names_of(item.value) or list(_texts(item.value, _DEEPEST)) for item in items]
    texts = [list(_texts(item.value, _DEEPEST)) for item in items]
    tiers = (
        ([any(map(is_it, own)) for own in names], True),
        (list(map(has_all, names)), True),
        # A word in a description, or in an author's name, may be there by chance.
        (list(map(has_all, texts)), False),
        (list(map(has_some, names)), False),
    )
    for fits, sure in tiers:
        if any(fits):
            return [item for item, fit in zip(items, fits, strict=True) if fit], sure
    return [], True


def _texts(value: Any, depth: int) -> Iterator[str]:
    if isinstance(value, str):
        if "://" not in value:
            yield value
    elif isinstance(value, dict | list) and depth:
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each, depth - 1)
