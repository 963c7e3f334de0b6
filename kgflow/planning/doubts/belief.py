"""How sure the networks are of a flow. That waives some checks, and adds one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from kgflow.core.flow import Flow
from kgflow.core.phrase import Phrase
from kgflow.nlu.operators import Placed
from kgflow.planning.doubts.sentence import Sentence

_UNSURE, _LIKELY, _SURE = 0.1, 0.5, 0.7


@dataclass(frozen=True, slots=True)
class Belief:
    confidence: float
    """The ranker's probability that the flow is fully right."""
    plain: Collection[Phrase]
    """The words that are surely no name, value, choice or operator."""
    placed: Sequence[Placed]

    @property
    def is_unsure(self) -> bool:
        return self.confidence < _UNSURE

    @property
    def is_sure(self) -> bool:
        return self.confidence > _SURE

    def idle_words(
        self, sentence: Sentence, flow: Flow, removed: Collection[frozenset[str]]
    ) -> set[int]:
        """The places of plain words that a flow need not account for, as in "Ana has left, so …".

        `removed` has the nouns of each thing that the flow deletes. Unless one is said, a word
        that is left over may be the noun of the thing that was meant.
        """
        if any(nouns.isdisjoint(sentence.free_roots()) for nouns in removed):
            return set()
        plain = {place for word in self.plain for place in sentence.places(word)}
        # A word that is left over may be a filter, without which a write would change too many.
        repeats = any(step.each not in (None, step.id) for step in flow.steps)
        if self.is_sure and not removed and not repeats:
            return plain
        commas = [n for n in sorted(sentence.free) if sentence.words[n] in ",.!;"]
        verb = min(sentence.verbs, default=0)
        remark = range(max((n for n in commas if n < verb), default=0))
        return plain.intersection(remark) if self.confidence > _LIKELY else set()
