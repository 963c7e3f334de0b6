"""Where one request ends and the next begins, and which requests are negated."""

import re
from collections.abc import Sequence

from kgflow.core.step import Phrase
from kgflow.text.words import plain, quoted_spans

CONJUNCTIONS = {"and", "then", "also", "but", "plus", "so", "afterwards", "&"}
_STOPS = {",", ";", ".", "!", "?"}
_COURTESY = r"(?:(?:please|pls|hey|ok|okay|oh|no|wait|actually|just|and|but|whatever you do|,) )*"
_NEGATIONS = (
    r"(do not|don'?t|never)(?! (let me |you )?(forget|miss|hesitate|fail)| (i|we)\b)",
    r"(there (is|'s) )?no need",
    r"(i|we) (do not|don'?t|did not|didn'?t|no longer|won'?t) (want|need|wish)",
    r"(i|we)('d| would) (rather|prefer) not",
    r"(you|we) ((should|must|need)( not|n't| never)|don't (have|need))",
    r"(can|could|would|will) you (please )?not",
    r"(let 's|let us|better|try|remember|be sure|make sure( you do)?) not",
    r"make sure you (don'?t|never)",
    r"avoid|refrain from|under no circumstances|on no account",
)
SEQUENCE = {"then", "also", "afterwards"}
_REMARK = re.compile(r"(i|we|my|our|it|that|this|there|the|an?|some\w*|just|how about|hopefully)\b")
_NEGATED = re.compile(rf"{_COURTESY}({'|'.join(_NEGATIONS)})\b")


def is_negated(words: Sequence[Phrase]) -> bool:
    """Whether a clause asks that something not be done. "Don't forget to" asks that it be."""
    return bool(_NEGATED.match(" ".join(plain(word.text) for word in words)))


def is_remark(words: Sequence[Phrase]) -> bool:
    """Whether a clause opens as a statement does, and so may only be there to fill in another."""
    return bool(_REMARK.match(" ".join(plain(word.text) for word in words[:3])))


def may_start_clause(utterance: str, words: Sequence[Phrase]) -> list[int]:
    """The words that follow a conjunction or a stop, outside quotes."""
    joins = [_joins(word) for word in words]
    quotes = quoted_spans(utterance)
    return [
        number
        for number in range(2, len(words))
        if joins[number - 1]
        and not joins[number]
        and not any(words[number - 1].overlaps(*quote) for quote in quotes)
    ]


def split_at(words: Sequence[Phrase], starts: Sequence[int]) -> list[list[Phrase]]:
    """The clauses, without the words that join them."""
    clauses = [list(words[a:b]) for a, b in zip([0, *starts], [*starts, len(words)], strict=True)]
    for clause in clauses[:-1]:
        while len(clause) > 1 and _joins(clause[-1]):
            clause.pop()
    return clauses


def _joins(word: Phrase) -> bool:
    return word.text in _STOPS or plain(word.text) in CONJUNCTIONS
