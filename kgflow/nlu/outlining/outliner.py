"""From a request to its best outlines."""

from collections.abc import Collection, Sequence

import numpy as np

from kgflow.catalog import Catalog
from kgflow.core.action import Action
from kgflow.networks.likeness import ActionIndex
from kgflow.networks.model import Model
from kgflow.networks.text import Text
from kgflow.nlu.outlining.appraisal import Appraisal, Traits
from kgflow.nlu.outlining.beam import Beam, Outline
from kgflow.nlu.outlining.gist import Gist
from kgflow.nlu.outlining.vocabulary import Vocabulary
from kgflow.nlu.outlining.weights import WEIGHTS as W
from kgflow.support.progress import Progress

_CONSIDERED = 300
_GOALS = 12
_MOST_LEFT_OVER = 4.0
_LIKE_AN_EXAMPLE = 0.55


class Outliner:
    def __init__(self, model: Model, catalog: Catalog, progress: Progress) -> None:
        self._model = model
        self.index = ActionIndex(catalog.goals, model.featurizer, progress)
        self._trust = W.likeness if any(goal.http for goal in catalog.goals) else W.likeness_alone
        self.traits = Traits(catalog, Vocabulary(catalog, model.featurizer, progress))

    def appraise(self, text: Text) -> Appraisal:
        skim = self._model.networks.skimmer.skim(text)
        gist = Gist(text, skim, self.traits.vocabulary, self._model.featurizer)
        return Appraisal(self.traits, gist)

    def outlines(
        self, appraisal: Appraisal, only: Sequence[Action] = (), held: Collection[str] = ()
    ) -> list[Outline]:
        if only:
            covers, scores = appraisal.goals(only)
            return Beam(appraisal, held).outlines(zip(only, scores, covers, strict=True))
        text = appraisal.gist.text
        numbers, cosines = self.index.nearest(text, _CONSIDERED)
        goals = [self.index.actions[number] for number in numbers]
        covers, scores = appraisal.goals(goals)
        scores += W.focus_likeness * self.index.cosines(appraisal.gist.focus_vector, numbers)
        rough = (
            scores
            + covers @ appraisal.weights
            + self._trust * 15 * cosines
            + W.example * self.index.have_examples[numbers] * np.maximum(cosines - 0.3, 0)
        )
        kept = np.argsort(-rough, kind="stable")[:_GOALS].tolist()
        features = self.index.features(text, [numbers[each] for each in kept])
        likeness = self._trust * self._model.networks.likeness(features).numpy()
        likeness += W.example * self.index.beyond(features, _LIKE_AN_EXAMPLE).numpy()
        return Beam(appraisal).outlines(
            (goals[n], scores[n] + own, covers[n]) for n, own in zip(kept, likeness, strict=True)
        )

    def in_scope(self, appraisal: Appraisal, outline: Outline) -> float:
        """The probability that a request is for its best outline, and not for nothing here."""
        gist = appraisal.gist
        (features,) = self.index.features(gist.text, [self.index.numbers[outline.goal]])
        (cover,), _ = appraisal.goals([outline.goal])
        logit = self._model.networks.likeness.in_scope(features, gist.text.vector)
        if not outline.goal.http:  # most of its words may be values, which the tagger reads
            met = float(cover @ gist.focus) / (float(gist.focus.sum()) + 0.3)
            logit += W.in_scope + W.focus_met * met + W.good_outline * min(outline.score, 25)
            return float(logit.sigmoid())
        cover = np.max([cover, *(appraisal.cover_of(each.action) for each in outline.supplies)], 0)
        left_over = min(float((1 - cover) @ gist.weights), _MOST_LEFT_OVER)
        logit = W.call_in_scope + W.call_likeness * logit + W.left_over * left_over
        return float((logit + W.call_outline * min(outline.score, 25)).sigmoid())
