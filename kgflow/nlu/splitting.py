"""An utterance in parts: the clauses that ask for something, and the rest."""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from kgflow.core.action import Action
from kgflow.core.flow import LeftOut
from kgflow.core.step import Phrase
from kgflow.errors import InputError
from kgflow.networks.text import Text
from kgflow.nlu.clauses import (
    CONJUNCTIONS,
    SEQUENCE,
    is_negated,
    is_remark,
    may_start_clause,
    split_at,
)
from kgflow.nlu.goals import GoalFinder, Intent
from kgflow.nlu.tagging import Tagging
from kgflow.text.words import plain

DECLINE_BELOW = 0.2
MAX_REQUESTS = 8
_SURE, _LIKELY = 0.8, 0.5
_POSSIBLE = 0.1
NEGATED = "It asks that something not be done."
OUT_OF_SCOPE = "No action in the catalog matches it."


@dataclass(frozen=True, slots=True)
class Clause:
    text: Text
    intent: Intent

    @property
    def refusal(self) -> str | None:
        """Why nothing is to be done about it."""
        if is_negated(self.text.words):
            return NEGATED
        return None if self.goal else OUT_OF_SCOPE

    @property
    def goal(self) -> Action | None:
        in_scope = self.intent.confidence >= DECLINE_BELOW
        return self.intent.goals[0][0] if in_scope else None

    @property
    def is_clear(self) -> bool:
        """Surely a request for a goal, or surely for something else and too long for a name."""
        foreign = self.intent.confidence < 0.02 and len(self.text.words) > 2
        return foreign or self.intent.confidence > _SURE


def find_clauses(
    goals: GoalFinder, tagging: Tagging, utterance: str, now: datetime
) -> tuple[list[Clause], list[LeftOut]]:
    """The clauses to plan for, and those that are declined."""
    featurizer = goals.model.featurizer

    def clauses(starts: list[int]) -> list[Clause]:
        if not starts:
            return [whole]
        texts = featurizer.parts([(utterance, words) for words in split_at(text.words, starts)])
        return [Clause(each, goals.intent(each)) for each in texts]

    def stand_apart(first: Clause, second: Clause, start: int) -> bool:
        """Whether two clauses are two requests, and not one that the other fills in."""
        if NEGATED in (first.refusal, second.refusal):
            return True
        between = text.words[text.words.index(first.text.words[-1]) + 1 : start]
        joined = any(plain(word.text) in CONJUNCTIONS for word in between)
        # An untrained goal is found in any sentence near it, so only its form marks a request.
        if first.intent.outlines and SEQUENCE.isdisjoint(plain(word.text) for word in between):
            remarks = is_remark(second.text.words) or (is_remark(first.text.words) and not joined)
            if remarks:
                return False
        if not joined and _is_one_reference(first, second):
            return False
        # A doubtful boundary needs a clear verdict on each side of it.
        clear = all(each.is_clear for each in (first, second))
        sure = _LIKELY if first.intent.outlines and joined else _SURE
        if odds[start] < sure and not clear:
            return False
        if not (first.goal and second.goal):
            refers_back = len(second.text.words) <= 3 and second.text.stems[-1] in ("it", "them")
            return joined and not refers_back
        if first.goal != second.goal:
            return True
        return joined and all(
            each.intent.outlines or tagging.mentions(each.text, first.goal, now)
            for each in (first, second)
        )

    (text,) = featurizer.texts([utterance])
    whole = Clause(text, goals.intent(text))
    if not any(character.isalpha() for character in utterance):
        return [], [LeftOut(Phrase(utterance, 0, len(utterance)), OUT_OF_SCOPE)]

    odds = whole.intent.starts_request
    negated = [n for n in may_start_clause(utterance, text.words) if is_negated(text.words[n:])]
    starts = [
        start
        for start in may_start_clause(utterance, text.words)
        if odds[start] > _POSSIBLE
        # In "I'm busy, don't email Ana" the goal comes from the very words that forbid it.
        or (start in negated[:MAX_REQUESTS] and clauses([start])[0].goal != whole.goal)
    ]
    found = clauses(starts)
    kept = [
        start
        for start, (first, second) in zip(starts, pairwise(found), strict=True)
        if stand_apart(first, second, start)
    ]
    if len(kept) >= MAX_REQUESTS:
        raise InputError(f"The utterance makes over {MAX_REQUESTS} requests. Give them in parts.")
    if kept != starts:
        found = clauses(kept)
    return (
        [clause for clause in found if not clause.refusal],
        [LeftOut(_phrase(utterance, each.text), why) for each in found if (why := each.refusal)],
    )


def _is_one_reference(first: Clause, second: Clause) -> bool:
    """Whether the stop between them is that of "volume 2, chapter 4"."""
    if not (appraisal := second.intent.appraisal) or len(second.text.words) < 2:
        return False
    around = first.text.words[-1], second.text.words[1]
    is_thing = appraisal.traits.vocabulary.is_thing(appraisal.gist.lemmas[0])
    return is_thing and all(word.text.lstrip("#").isdigit() for word in around)


def _phrase(utterance: str, text: Text) -> Phrase:
    start, end = text.words[0].start, text.words[-1].end
    return Phrase(utterance[start:end], start, end)
