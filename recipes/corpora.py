"""All the training data, in two parts. Only training splits are read."""

import random
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import kgflow
from kgflow.networks.examples import Corpus, catalog_examples
from recipes import generated, public, tools
from recipes.filters import filter_corpus
from recipes.grammar import Grammar, read_toml
from recipes.tasks import api_corpora, read_tasks

_REPEATED = 3
"""The bundled catalog has few requests with operators, beside very many without."""
_HELD_OUT = 5
"""One API in so many is kept for the ranker."""


@dataclass(frozen=True, slots=True)
class Corpora:
    bundled: Corpus
    apis: list[Corpus]
    functions: list[Corpus]
    """Catalogs as people write them."""
    held_out: list[Corpus]
    """Of both kinds, for the linker and the ranker."""
    off_topic: list[str]
    operated: list[Corpus]
    """Requests to catalogs of functions, which only teach operators."""
    fresh: Sequence[Corpus] = ()
    """Those of `apis` that have not been trained on yet, which each epoch shows twice."""

    def whole(self) -> "Corpora":
        """With none held out."""
        apis = [each for each in self.held_out if each.catalog.goals[0].is_imported]
        functions = [*self.functions, *(each for each in self.held_out if each not in apis)]
        return replace(self, apis=[*self.apis, *apis], functions=functions, held_out=[], fresh=apis)


def read_corpora(data: Path, directory: Path, imported: Path, rng: random.Random) -> Corpora:
    catalog = kgflow.load()
    train, luis, others = (
        public.read_rows(data / "utterances" / f"{name}.jsonl")
        for name in ("train", "luis", "oos_train")
    )
    grammar = Grammar(rng, [row["text"] for row in train + others if len(row["text"]) < 40])
    examples = [
        *public.assistant_examples(train + luis + others, catalog, rng),
        *generated.assistant_examples(catalog, grammar, rng),
        *catalog_examples(catalog),
    ]
    functions = [
        generated.practice_corpus(read_toml("practice.toml"), grammar, rng),
        public.massive_corpus(others, rng),
        *(tools.tool_corpus(data / "tools" / name, rng) for name in tools.SETS),
    ]
    apis = dict(api_corpora(directory, imported))
    held_out = [apis.pop(name) for name in list(apis) if _is_held_out(name.partition(".")[0])]
    seen, unseen = zip(*map(_by_goal, functions), strict=True)
    off_topic = [row["text"] for row in others]
    own = (Path(__file__).parent / "sentences" / "operators.txt").read_text("utf-8")
    operated = [
        Corpus(catalog, list(read_tasks(own, catalog)) * _REPEATED),
        filter_corpus(data / "tools" / "thingpedia", rng),
    ]
    bundled, kept = Corpus(catalog, examples), [*held_out, *unseen]
    return Corpora(bundled, list(apis.values()), list(seen), kept, off_topic, operated)


def _is_held_out(name: str) -> bool:
    return zlib.crc32(name.encode()) % _HELD_OUT == 0


def _by_goal(corpus: Corpus) -> tuple[Corpus, Corpus]:
    """As two catalogs, each with some of the goals."""

    def part(*, held_out: bool) -> Corpus:
        graph = corpus.catalog.to_graph()
        others = {goal for goal in corpus.catalog.goals if _is_held_out(goal.name) != held_out}
        for goal in others:
            graph.remove((goal.iri, None, None))
        examples = [each for each in corpus.examples if each.goal not in others]
        return replace(corpus, catalog=kgflow.load(graph), examples=examples)

    return part(held_out=False), part(held_out=True)
