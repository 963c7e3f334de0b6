"""Training the ranker, with a listwise loss, to correct the order that search gives."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from kgflow.catalog import Catalog
from kgflow.learning.pools import Pool, searched
from kgflow.networks.examples import Corpus
from kgflow.networks.grading import grade_by_key
from kgflow.networks.loops import Schedule, any_of, fit
from kgflow.networks.ranker import FlowBatch, Sequences
from kgflow.networks.text import Batch
from kgflow.networks.trainer import Trainer
from kgflow.planning.candidates import POOL
from kgflow.planning.planner import Planner

SCHEDULE = Schedule(epochs=3, rate=3e-3, batch=32, least_steps=200)
FINE_TUNING = Schedule(epochs=3, rate=1e-3, batch=16, least_steps=120)

_MODESTY = 0.15

_Item = tuple[Pool, list[Sequences]]


def graded_pools(trainer: Trainer, corpus: Corpus, most: int) -> Iterator[Pool]:
    """Pools for some of a corpus's examples, graded by their marks."""
    planner = Planner(corpus.catalog, model=trainer.model)
    in_scope = [(each, each.goal) for each in corpus.examples if each.goal]
    chosen = trainer.rng.sample(in_scope, min(most, len(in_scope)))
    # The tagger knows these examples by now. With its dropout on, it errs as it will on new ones.
    tagger = trainer.model.networks.tagger
    tagger.words.train()
    tagger.word.train()
    for done, (example, goal) in enumerate(chosen, 1):
        text, slot_map = trainer.texts[example.text], planner.composer.space.slot_map(goal)
        flows = searched(planner, text, goal, POOL)
        grades = [grade_by_key(flow, example, corpus.catalog, slot_map) for flow in flows]
        # Marks say nothing against a needless call, so of equals only the cheapest is taught.
        yield Pool(text, flows, [g - (g in grades[:n]) for n, g in enumerate(grades)])
        trainer.progress("Flows to rank", done, len(chosen))
    tagger.eval()


def train_ranker(
    trainer: Trainer, pools: Sequence[tuple[Catalog, Pool]], schedule: Schedule
) -> None:
    network, featurizer = trainer.model.networks.ranker, trainer.model.featurizer
    items = [
        (pool, [Sequences.of(flow.steps, catalog, pool.text) for flow in pool.flows])
        for catalog, pool in pools
        if len(set(pool.grades)) > 1
    ]

    def loss(batch: list[_Item]) -> Tensor:
        texts = Batch.of([pool.text for pool, _ in batch])
        scores = network(texts, FlowBatch.of([flows for _, flows in batch], featurizer))
        sizes = [len(pool.flows) for pool, _ in batch]
        own = pad_sequence(list(scores.split(sizes)), batch_first=True, padding_value=-1e9)
        prior = pad_sequence([torch.tensor([f.score for f in p.flows]) for p, _ in batch], True)
        grades = pad_sequence([torch.tensor(pool.grades) for pool, _ in batch], batch_first=True)
        best = grades == grades.amax(1, keepdim=True)
        # The second term makes it a judge in its own right, and not only an echo of the search.
        ranking = (any_of(own + prior, best) + any_of(4 * own, best)).mean()
        # On a new catalog it knows less than the tagger does, so its scores stay modest.
        modesty: Tensor = _MODESTY * scores.square().mean()
        return ranking + modesty

    fit(
        network,
        items,
        loss,
        length=lambda item: len(item[0].text.words),
        schedule=schedule,
        task="Ranker",
        progress=trainer.progress,
        rng=trainer.rng,
    )
