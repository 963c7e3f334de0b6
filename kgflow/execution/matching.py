"""Whether the words that a person says name a thing, whatever their case and accents."""

import re
import unicodedata
from collections.abc import Collection

_FILLERS = frozenset(("a", "an", "the", "my", "our", "s"))


def keywords(text: str, ignoring: Collection[str] = ()) -> list[str]:
    """The words that tell one thing from another, as typed."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text))
    return [word for word in words if word.lower() not in _FILLERS and word.lower() not in ignoring]


def has_words(text: str, wanted: Collection[str], *, plurals: bool = False) -> bool:
    """Each is a whole word of the text, so "John" is not in "Johnson"."""
    ending = "s" if plurals else ""
    present = {_folded(word).removesuffix(ending) for word in keywords(text)}
    return all(_folded(word).removesuffix(ending) in present for word in wanted)


def is_named(text: str, name: str) -> bool:
    return bool(words := keywords(name)) and has_words(text, words)


def _folded(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
