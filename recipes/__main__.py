"""Train a model that ships: python -m recipes DATA DIRECTORY default|offline."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click
import torch

from kgflow.cli.terminal import progress_bars
from kgflow.networks.loops import seeded
from kgflow.networks.model import Model
from recipes.corpora import read_corpora
from recipes.operating import fit_operators
from recipes.stages import trained

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("data", type=_FOLDER)
@click.argument("directory", type=_FOLDER)
@click.argument("name", type=click.Choice(["default", "offline"]))
@click.option("--seed", default=0)
@click.option("--output", type=click.Path(path_type=Path), default="models", show_default=True)
@click.option("--operators", is_flag=True, help="Train only the shipped model's operator tagger.")
def main(data: Path, directory: Path, name: str, seed: int, output: Path, operators: bool) -> None:
    """DATA has the folders utterances and tools, and DIRECTORY has APIs.guru's documents."""
    torch.set_num_threads(1)  # the same sums in the same order, whatever the machine
    with seeded(seed) as rng, progress_bars() as progress, TemporaryDirectory() as imported:
        corpora = read_corpora(data, directory, Path(imported), rng)
        if operators:
            model = Model.load(name)
            fit_operators(model, corpora.whole(), rng, progress)
        else:
            model = trained(corpora, name, rng, progress)
        model.save(output / f"{name}.safetensors")


if __name__ == "__main__":
    main()
