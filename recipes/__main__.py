"""Train a model that ships: python -m recipes DATA default|offline."""

import random
from pathlib import Path

import click
import torch

import kgflow
from kgflow.cli.terminal import progress_bars
from kgflow.learning.training import train_from_scratch
from kgflow.networks.encoders import MiniLM, Spelling
from kgflow.networks.examples import Corpus, catalog_examples
from kgflow.networks.train_skimmer import Skimmed
from recipes import generated, public, skimming
from recipes.grammar import Grammar, read_toml


def corpora(data: Path, seed: int) -> tuple[Corpus, list[Corpus], list[Skimmed]]:
    """For the bundled catalog, for practice, and for the skimmer. Only training splits are read."""
    rng = random.Random(seed)
    catalog = kgflow.load()
    train, luis, others = (
        public.read_rows(data / f"{name}.jsonl") for name in ("train", "luis", "oos_train")
    )
    grammar = Grammar(rng, [row["text"] for row in train + others if len(row["text"]) < 40])
    examples = [
        *public.assistant_examples(train + luis + others, catalog, rng),
        *generated.assistant_examples(catalog, grammar, rng),
        *catalog_examples(catalog),
    ]
    invented = generated.practice_corpus(read_toml("practice.toml"), grammar, rng)
    practice = [invented, public.massive_corpus(others, rng)]
    return (
        Corpus(catalog, examples),
        practice,
        skimming.skimmed(train + others, random.Random(seed)),
    )


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("name", type=click.Choice(["default", "offline"]))
@click.option("--seed", default=0)
@click.option("--output", type=click.Path(path_type=Path), default="models", show_default=True)
def main(data: Path, name: str, seed: int, output: Path) -> None:
    """Train on train.jsonl, oos_train.jsonl and luis.jsonl in the folder DATA."""
    torch.set_num_threads(1)  # the same sums in the same order, whatever the machine
    encoder = MiniLM() if name == "default" else Spelling()
    with progress_bars() as progress:
        model = train_from_scratch(*corpora(data, seed), encoder, seed=seed, progress=progress)
    model.save(output / f"{name}.safetensors")


if __name__ == "__main__":
    main()
