"""The networks in the order that they are trained. Each stands on those before it."""

import random

from kgflow.learning.training import with_wording
from kgflow.networks.action_search import ActionSearch
from kgflow.networks.encoders import MiniLM, Spelling
from kgflow.networks.examples import Corpus
from kgflow.networks.lessons import no_lessons
from kgflow.networks.loops import Schedule
from kgflow.networks.model import Model, Networks
from kgflow.networks.tagged import tagged
from kgflow.networks.text import Featurizer, train_pieces
from kgflow.support.progress import Progress
from recipes.adapting import Source, adapt, start_from_principal_components
from recipes.composed_updates import UpdateComposer
from recipes.corpora import Corpora
from recipes.operating import fit_operators
from recipes.ranking import bundled_pools, fit_linker, held_out_pools
from recipes.splitting import fit_splitter
from recipes.trainable import trainable
from recipes.variation import Variation

_EPOCHS = {"default": (3, 1), "offline": (8, 2)}
"""Of the encoder: without the corpora that are held out, and then with them."""
_BUNDLED_SHARE, _MOST_OF_FUNCTIONS = 0.12, 700
"""What each epoch of the encoder shows of the larger corpora, so that they drown no other."""
_TAGGING = Schedule(epochs=6, rate=4e-3), Schedule(epochs=7, rate=3e-3)
_COMPOSED = 30
"""Updates for each API."""


def trained(corpora: Corpora, name: str, rng: random.Random, progress: Progress) -> Model:
    """The linker and the ranker learn from catalogs that are new to the rest, as a user's will be.
    Only then does the rest learn those too."""
    model = untrained(corpora, name)
    fit_readers(model, corpora, _EPOCHS[name][0], _TAGGING[0], rng, progress)
    fit_operators(model, corpora, rng, progress)
    fit_linker(model, corpora, rng, progress)
    pools = list(held_out_pools(model, corpora, rng, progress))
    fit_readers(model, corpora.whole(), _EPOCHS[name][1], _TAGGING[1], rng, progress)
    fit_operators(model, corpora.whole(), rng, progress)
    fit_splitter(model, corpora.whole(), rng, progress)
    pools += bundled_pools(model, corpora.bundled, rng)
    model.networks.ranker.fit(pools, rng, progress)
    return model


def untrained(corpora: Corpora, name: str) -> Model:
    bundled, sources = corpora.bundled, _sources(corpora)
    said = [clauses[0].text for each in sources for clauses in each.sentences]
    told = [" ".join(each.words(goal)) for each in sources for goal in each.catalog.goals[:40]]
    pieces = train_pieces([*said, *told])
    featurizer = Featurizer(MiniLM({}) if name == "default" else Spelling({}, pieces), pieces)
    return Model(
        featurizer,
        Networks(featurizer.encoder.size).eval(),
        tuple(sorted({each.goal.iri for each in bundled.examples if each.goal})),
        no_lessons(featurizer.encoder.size),
        featurizer,
        with_wording({}, bundled.examples),
        frozenset(line for goal in bundled.catalog.goals for line in goal.examples),
    )


def fit_readers(
    model: Model,
    corpora: Corpora,
    epochs: int,
    tagging: Schedule,
    rng: random.Random,
    progress: Progress,
) -> None:
    """The adapter with the retriever, and then the two networks that read its vectors."""
    variation, bundled, networks = Variation(corpora, rng), corpora.bundled, model.networks
    encoder = trainable(model.featurizer)
    if not model.featurizer.encoder.adapter:
        start_from_principal_components(encoder, networks.retriever, _sources(corpora))
    adapt(encoder, networks.retriever, _sources(corpora), variation, epochs, progress)
    featurizer = Featurizer(encoder.frozen(), model.featurizer.pieces)
    model.featurizer = model.taught_with = featurizer

    texts = featurizer.encoded(each.text for each in bundled.examples)
    requests = [(texts[each.text], model.output_of(each.goal)) for each in bundled.examples]
    networks.action_search = ActionSearch(encoder.size)
    networks.action_search.fit(requests, rng, progress)

    fit_tagger(model, corpora, tagging, rng, progress)


def fit_tagger(
    model: Model, corpora: Corpora, schedule: Schedule, rng: random.Random, progress: Progress
) -> None:
    variation, composer, items = Variation(corpora, rng), UpdateComposer(rng), []
    apis = (
        Corpus(
            each.catalog, [*variation.doubled(each).examples, *composer.examples(each, _COMPOSED)]
        )
        for each in corpora.apis
    )
    for corpus in (corpora.bundled, *apis, *corpora.functions):
        texts = model.featurizer.encoded(each.text for each in corpus.examples if each.goal)
        items += tagged(corpus, texts, model.featurizer, rng)
    model.networks.tagger.fit(items, schedule, rng, progress)


def _sources(corpora: Corpora) -> list[Source]:
    return [
        *map(Source, corpora.apis),
        *map(Source, corpora.fresh),
        Source(corpora.bundled, _BUNDLED_SHARE),
        *(Source(c, min(1, _MOST_OF_FUNCTIONS / len(c.examples))) for c in corpora.functions),
    ]
