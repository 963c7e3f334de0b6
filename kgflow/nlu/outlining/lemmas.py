"""The words of a text that carry meaning, each in one form."""

import re
from functools import lru_cache

from kgflow.namespace import as_words
from kgflow.text.plurals import singular

_EMPTY = """a an the of is are be been or and that which this these those it its has have to in on
for from by with as at if all any one more can will may you your their s not only about specific
specified given single existing"""
# Any API may use these for any call, so an utterance need not say them.
_ROUTINE = """get list return retrieve fetch find search show read detail info information item
create add insert post put set update edit change modify patch delete remove new me my current user
id api"""
_EMPTY_WORDS, _ROUTINE_WORDS = frozenset(_EMPTY.split()), frozenset(_ROUTINE.split())
_MOST = 80


@lru_cache(maxsize=100_000)
def lemma(word: str) -> str:
    return singular(word) if len(word) > 3 or not re.search("[aeiouy]", word) else word


def content_words(text: str) -> list[str]:
    words = (word for word in as_words(text).split() if word not in _EMPTY_WORDS)
    return list(dict.fromkeys(lemma(word) for word in words if len(word) > 1))[:_MOST]


def is_routine(word: str) -> bool:
    return word in _ROUTINE_WORDS
