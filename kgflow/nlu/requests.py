"""What language hands to the search."""

from collections.abc import Sequence
from dataclasses import dataclass

from kgflow.core.action import Action
from kgflow.core.mention import Mention, Slot
from kgflow.networks.text import Text
from kgflow.nlu.completion import Completion
from kgflow.nlu.outlining.appraisal import Appraisal
from kgflow.nlu.outlining.beam import Outline
from kgflow.nlu.outlining.briefing import Briefing


@dataclass(frozen=True, slots=True)
class Request:
    """A goal and its clause. With `outlines`, the search keeps to the look-ups of one of them."""

    goal: Action
    text: Text
    mentions: Sequence[Mention] = ()
    """The tagger's."""
    outlines: Sequence[Outline] = ()
    appraisal: Appraisal | None = None
    completion: Completion | None = None

    @property
    def has_chains(self) -> bool:
        return bool(self.outlines) and (bool(self.goal.http) or len(self.outlines) > 1)

    def briefed(self, outline: Outline | None, slots: Sequence[Slot], number: int) -> list[Mention]:
        """The mentions where one outline is followed, in the `number`th request of an utterance."""
        mentions = list(self.mentions)
        if outline and self.appraisal:
            mentions = Briefing(self.appraisal, outline, slots, number).mentions(mentions)
        return self.completion.of(mentions, slots, number) if self.completion else mentions
