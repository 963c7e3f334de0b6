"""Training a whole model: from scratch, or onward from another."""

import copy
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike

import torch
from rdflib import URIRef

from kgflow.catalog import Catalog
from kgflow.errors import InputError
from kgflow.learning import train_ranker as ranker
from kgflow.learning.cases import cases_of
from kgflow.learning.ratings import Ratings, read_ratings
from kgflow.learning.teaching import as_pupil, teach
from kgflow.networks import train_tagger as tagger
from kgflow.networks.action_search import OUTPUTS
from kgflow.networks.encoders import Encoder
from kgflow.networks.examples import Corpus, Example, catalog_examples, read_examples
from kgflow.networks.model import Model, Networks
from kgflow.networks.text import Featurizer, train_pieces
from kgflow.networks.train_actions import train_action_search, train_outputs
from kgflow.networks.train_likeness import train_likeness
from kgflow.networks.train_skimmer import Skimmed, train_skimmer
from kgflow.networks.trainer import Trainer, seeded
from kgflow.planning.planner import Planner
from kgflow.support.files import StrPath
from kgflow.support.progress import Progress, silent
from kgflow.text.wording import Wording, wording_of

_POOLS = 7000
_PRACTICE_POOLS = 1500


def train(
    catalog: Catalog,
    examples: StrPath | Sequence[Example] = (),
    ratings: StrPath | Sequence[Ratings] = (),
    *,
    base: StrPath | Model = "default",
    seed: int = 0,
    progress: Progress = silent,
) -> Model:
    """A copy of `base` that has also learned a file of annotated utterances, and one of ratings.

    A goal that is new to the model takes a free output of action search, and the outputs of goals
    without examples stay as they are. Ratings change nothing in a catalog without their goals.

    Raises:
        InputError: a file is not valid, or has nothing to learn from or too many goals.
    """
    examples = (
        read_examples(examples, catalog) if isinstance(examples, str | PathLike) else examples
    )
    ratings = read_ratings(ratings, catalog) if isinstance(ratings, str | PathLike) else ratings
    base = base if isinstance(base, Model) else Model.load(base)
    if not ratings and not any(example.goal for example in examples):
        raise InputError(
            "There is nothing to learn from. Give utterances with intents, or ratings."
        )
    actions = _with_goals(base.actions, examples)
    model = Model(
        base.featurizer, copy.deepcopy(base.networks), actions, copy.deepcopy(base.lessons)
    )
    model.wording = _with_wording(base.wording, examples)
    own = [each for each in catalog_examples(catalog) if each.goal and each.goal.iri in actions]
    corpus = Corpus(catalog, [*examples, *own])
    with seeded(model, seed, progress) as trainer:
        if examples:
            trainer.encode(example.text for example in corpus.examples)
            train_outputs(trainer, examples, len(base.actions), own)
            _fine_tune(trainer, corpus)
            if model.lessons:  # its tagger and ranker stand in for the others, for rated goals
                _fine_tune(replace(trainer, model=as_pupil(model, model.lessons)), corpus)
        if ratings:
            planner = Planner(catalog, model=model)
            model.lessons = teach(trainer, planner, ratings)
            cases = (case for rated in ratings for case in cases_of(planner, rated))
            solved = [case.example(catalog) for case in cases if case.is_solved]
            model.wording = _with_wording(model.wording, solved)
    return model


def _fine_tune(trainer: Trainer, corpus: Corpus) -> None:
    tagger.train_tagger(trainer, [corpus], tagger.FINE_TUNING)
    pools = [(corpus.catalog, pool) for pool in ranker.graded_pools(trainer, corpus, _POOLS)]
    ranker.train_ranker(trainer, pools, ranker.FINE_TUNING)


def train_from_scratch(
    corpus: Corpus,
    practice: Sequence[Corpus],
    skimmed: Sequence[Skimmed],
    encoder: Encoder,
    *,
    seed: int = 0,
    progress: Progress = silent,
) -> Model:
    """A new model whose action search knows the goals of `corpus`.

    The `practice` corpora, on other catalogs, teach it to plan on catalogs that it has not seen.
    """
    corpora = [corpus, *practice]
    sentences = [example.text for each in corpora for example in each.examples]
    featurizer = Featurizer(encoder, train_pieces(sentences))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model = Model(featurizer, Networks(encoder.size).eval(), _with_goals((), corpus.examples))
    model.wording = _with_wording({}, corpus.examples)
    with seeded(model, seed, progress) as trainer:
        trainer.encode(sentences)
        others = [example for each in practice for example in each.examples]
        train_action_search(trainer, corpus.examples, others)
        train_likeness(trainer, corpora)
        tagger.train_tagger(trainer, corpora, tagger.SCHEDULE)
        pools = [
            (each.catalog, pool)
            for each in corpora
            for pool in ranker.graded_pools(
                trainer, each, _POOLS if each is corpus else _PRACTICE_POOLS
            )
        ]
        ranker.train_ranker(trainer, pools, ranker.SCHEDULE)
    with seeded(model, seed, progress) as trainer:
        train_skimmer(trainer, skimmed)
    return model


def _with_wording(known: Mapping[str, Wording], examples: Sequence[Example]) -> dict[str, Wording]:
    requests = defaultdict(list)
    for each in examples:
        if each.goal:
            requests[str(each.goal.iri)].append((each.text, each.marks))
    fresh = wording_of(requests)
    return {**known, **{goal: own | known.get(goal, Wording()) for goal, own in fresh.items()}}


def _with_goals(actions: tuple[URIRef, ...], examples: Sequence[Example]) -> tuple[URIRef, ...]:
    new = sorted({example.goal.iri for example in examples if example.goal} - set(actions))
    if len(actions) + len(new) >= OUTPUTS:
        raise InputError(
            f"A model has outputs for {OUTPUTS - 1} goals, and these examples would make it "
            f"{len(actions) + len(new)}. Give the rarer goals kgf:example lines instead."
        )
    return (*actions, *new)
