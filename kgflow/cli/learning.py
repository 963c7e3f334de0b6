"""`kgflow train` and `kgflow evaluate`."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

import kgflow
from kgflow.cli import options
from kgflow.cli.setup import Setup
from kgflow.cli.terminal import emit, note, progress_bars, refuse_to_overwrite_inputs
from kgflow.errors import InputError
from kgflow.learning.ratings import Ratings, ratings_path, read_ratings
from kgflow.networks.examples import Example, read_examples
from kgflow.search.slots import SlotMap

_files = click.argument("files", nargs=-1, metavar="[FILE]...")
_ratings = click.option(
    "--ratings",
    multiple=True,
    metavar="FILE",
    help='Corrections, or lines of `plan -f json` whose flows have a "rating" from 1 to 5.',
)


@click.command()
@_files
@_ratings
@click.option("--seed", default=0, show_default=True, help="The same seed gives the same model.")
@options.setup(options.model)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The model file to write.",
)
def train(
    files: tuple[str, ...],
    ratings: tuple[str, ...],
    seed: int,
    setup: Setup,
    output: Path,
) -> None:
    """Teach a model your own utterances and ratings.

    With no file, it reads the corrections that `kgflow run` and the web page have saved.
    Training starts from --model. Each FILE has one utterance a line:

    \b
      {"text": "drop [Maria](name) a line", "intent": "send_email"}
      {"text": "tell me a joke", "intent": "out_of_scope"}
    """
    from kgflow.learning.corrections import unlearned

    if not files and not ratings:
        ratings = click.get_current_context().params["ratings"] = (_saved_ratings(),)
    refuse_to_overwrite_inputs(output)
    catalog = setup.load_catalog()
    examples = [example for path in files for example in read_examples(path, catalog)]
    rated = _latest_ratings(ratings, catalog)
    _note_foreign_slots(catalog, examples, "so they teach nothing")
    base = setup.load_model()
    with progress_bars() as progress:
        taught = kgflow.train(catalog, examples, rated, base=base, seed=seed, progress=progress)
    taught.save(output)
    for each in unlearned(kgflow.Planner(catalog, model=taught), rated) if rated else ():
        note(f'Warning: the flow rated 5 is still not the first for "{each.utterance}".')
    note(f"Wrote {output}. Plan with it by --model {output}.")


@click.command()
@_files
@_ratings
@click.option(
    "--inputs",
    metavar="FILE",
    help="For slot types that are not the catalog's keys: which types give which input.",
)
@click.option(
    "--misses/--no-misses", default=True, help="List the utterances that went wrong.  [default]"
)
@click.option(
    "--fail-under",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="Exit with 1 where less than this share of the utterances is fully right.",
)
@options.setup(options.shapes, options.model)
@options.output("text", "json")
def evaluate(
    files: tuple[str, ...],
    ratings: tuple[str, ...],
    inputs: str | None,
    misses: bool,
    fail_under: float | None,
    setup: Setup,
    format: str,
    output: Path | None,
) -> None:
    """Measure the planner, and list its misses.

    A FILE has what `kgflow train` reads, or requests with their right calls and values:

    \b
      {"query": "close the login issue",
       "solutions": [["GET /issues", "PATCH /issues/{id}"]],
       "values": [{"text": "login", "finds": "issue"}, {"key": "state", "value": "closed"}]}
    """
    from kgflow.cli.measures import report
    from kgflow.learning.calls import read_requests
    from kgflow.networks.grading import read_graded_inputs

    if not files and not ratings:
        raise click.UsageError("Give a file of annotated utterances, or --ratings FILE.")
    catalog = setup.load_catalog()
    requests = [each for path in files for each in read_requests(path, catalog)]
    rated = _latest_ratings(ratings, catalog)
    if not requests and not rated:
        raise click.UsageError("The files hold no utterance. Add one.")
    if not requests and all(len(each.flows) < 2 for each in rated):
        raise click.UsageError("No utterance has two rated flows to put in order. Rate more.")
    graded = read_graded_inputs(inputs) if inputs else None
    if graded is None:
        examples = [each for each in requests if isinstance(each, Example)]
        _note_foreign_slots(catalog, examples, "so they are not graded (see --inputs)")
    planner = setup.planner(catalog)
    with progress_bars() as progress:
        result = kgflow.evaluate(planner, requests, rated, inputs=graded, progress=progress)

    emit(report(result, format, misses=misses), output)
    if fail_under is not None and result.score < fail_under:
        note(f"{result.score:.3f} of the utterances are right, which is under {fail_under:g}.")
        sys.exit(1)


def _latest_ratings(paths: Sequence[str], catalog: kgflow.Catalog) -> list[Ratings]:
    latest = {each.utterance: each for path in paths for each in _read_ratings(path, catalog)}
    return list(latest.values())


def _saved_ratings() -> str:
    if not (path := ratings_path()).exists():
        raise click.UsageError(
            f"No correction has been saved in {path}. Make one with `kgflow run --choose`, or "
            "give a file of annotated utterances, or --ratings FILE."
        )
    note(f"Reading the corrections in {path}.")
    return str(path)


def _read_ratings(path: str, catalog: kgflow.Catalog) -> list[Ratings]:
    misfits: list[str] = []
    rated = read_ratings(path, catalog, left_out=misfits.append)
    if not rated:
        raise InputError(
            f"{path}: no line fits this catalog. {misfits[0]} Give their catalog as -c."
        )
    if misfits:
        lines = "1 line that is" if len(misfits) == 1 else f"{len(misfits)} lines that are"
        note(f"{path}: left out {lines} not for this catalog. {misfits[0]}")
    return rated


def _note_foreign_slots(catalog: kgflow.Catalog, examples: Sequence[Example], effect: str) -> None:
    slot_maps = {goal: SlotMap(catalog, goal) for goal in {each.goal for each in examples} if goal}
    foreign = Counter(
        mark.name
        for example in examples
        for mark in example.marks
        if example.goal and not slot_maps[example.goal].named(mark.name)
    )
    if foreign:
        names = ", ".join(f"{name} ({count})" for name, count in foreign.most_common(8))
        note(f"Warning: these marks name no input of their intent, {effect}: {names}.")
