"""Training the splitter, on requests that are joined and on those that only look so."""

import random
from collections import defaultdict
from collections.abc import Iterator

import torch

from kgflow.networks.examples import Corpus, Example
from kgflow.networks.model import Model
from kgflow.nlu.clauses import may_start_clause
from kgflow.support.progress import Progress
from kgflow.text.words import split_words
from recipes.corpora import Corpora
from recipes.variation import Variation

_PER_API, _PER_FUNCTIONS, _BUNDLED = 12, 150, 2500
"""How many utterances are made by joining requests, for each kind of corpus."""


def fit_splitter(model: Model, corpora: Corpora, rng: random.Random, progress: Progress) -> None:
    variation, starts = Variation(corpora, rng), defaultdict(set)
    counts = [(corpora.bundled, _BUNDLED), *((each, _PER_API) for each in corpora.apis)]
    for corpus, count in (*counts, *((each, _PER_FUNCTIONS) for each in corpora.functions)):
        for each in _clauses(corpus, count, variation):
            starts[each.text] |= {each.clause[0]} - {0} if each.clause else set()
    items = [
        (text, torch.tensor([float(word.start in starts[sentence]) for word in text.words]))
        for sentence, text in model.featurizer.encoded(starts).items()
    ]
    model.networks.splitter.fit(items, rng, progress)


def _clauses(corpus: Corpus, count: int, variation: Variation) -> Iterator[Example]:
    rng = variation.rng
    own = [each for each in corpus.examples if may_start_clause(each.text, split_words(each.text))]
    shown = {each.text for each in rng.sample(own, min(len(own), 2 * count))}
    yield from (each for each in own if each.clause or each.text in shown)
    lone = [each for each in corpus.examples if not each.clause and each.text not in shown]
    lone = sorted((each for each in lone if " " in each.text), key=lambda each: len(each.text))
    for _ in range(count if len(lone) > 24 else 0):
        shortest = lone[: len(lone) // rng.choice((8, 3, 1))]
        yield from variation.joined(rng.sample(shortest, rng.choice((2, 2, 2, 2, 3))))
