"""The tagger on one catalog: which slots of a goal the words of a clause may fill."""

from datetime import datetime
from functools import cache

import torch
from torch import Tensor

from kgflow.core.action import Action
from kgflow.core.mention import Mention
from kgflow.networks.adaptation import adapted_taggers
from kgflow.networks.profiles import Profile, build_profile
from kgflow.networks.tagger import Tagger
from kgflow.networks.text import Batch, Text
from kgflow.nlu.goals import GoalFinder
from kgflow.nlu.mentions import MentionReader
from kgflow.search.bindings.space import Space
from kgflow.support.markup import unmark
from kgflow.support.progress import Progress, silent


class Tagging:
    """
    Attributes:
        adapted: the tagger of each untrained goal whose examples have marks.
    """

    def __init__(self, goals: GoalFinder, space: Space, progress: Progress = silent) -> None:
        self.model, self._goals, self._space = goals.model, goals, space
        self._catalog = space.catalog
        self._profile = cache(self._build_profile)
        self.adapted: dict[Action, Tagger] = {}
        if goals.has_new_goals:
            self.adapted = adapted_taggers(self.model, self.helpers_only().catalog, progress)

    def helpers_only(self) -> Space:
        """What the tagger knows of the catalog, for a goal that is outlined."""
        return self._space.narrowed(self._goals.outliner().traits.openings.helpers, ())

    @torch.inference_mode()
    def mentions(
        self, text: Text, goal: Action, now: datetime, number: int = 0, *, outlined: bool = False
    ) -> list[Mention]:
        """What a clause says for a goal, which is the `number`th of its utterance."""
        if (found := self._profile(goal, outlined)) is None:
            return []
        profile, slots = found
        batch, matches = Batch.of([text]), profile.matches(text)[None]
        tagger = self.adapted.get(goal, self.model.networks.tagger)
        logits = tagger(batch, profile.goal[None], slots[None], matches)
        if (lessons := self.model.lessons) and (
            trust := self.model.trust_in_lessons(text, goal.iri)
        ):
            slots = lessons.tagger.slot_states(profile.vectors, profile.traits)
            taught = lessons.tagger(batch, profile.goal[None], slots[None], matches)
            logits = logits.lerp(taught, trust)
        scores = logits[0].log_softmax(-1).numpy()
        reader = MentionReader(self._catalog, self.model.featurizer, profile, text, scores, now)
        return reader.mentions(number)

    def _build_profile(self, goal: Action, outlined: bool) -> tuple[Profile, Tensor] | None:
        """Of an outlined goal, the tagger knows only the inputs and the helpers."""
        featurizer = self.model.featurizer
        space = self.helpers_only() if outlined else self._space
        openings = self._goals.outliner().traits.openings if outlined else None
        if not space.slot_map(goal).slots or (openings and openings.are_all(goal)):
            return None
        examples = [unmark(example) for example in goal.examples]
        texts = featurizer.texts([sentence for sentence, _ in examples])
        marked = zip(texts, (marks for _, marks in examples), strict=True)
        profile = build_profile(self._catalog, space.slot_map(goal), featurizer, marked)
        tagger = self.adapted.get(goal, self.model.networks.tagger)
        return profile, tagger.slot_states(profile.vectors, profile.traits)
