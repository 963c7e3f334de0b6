"""Results on standard output or in a file; progress and notes on standard error."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

import click
from rich import box
from rich import progress as bars
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from kgflow.formats.text import printable
from kgflow.support.files import write_atomically
from kgflow.support.progress import Progress

_WIDEST = 100
"""Columns are padded no wider, or one long cell would pad every line."""
_INPUT_PARAMETERS = (
    "batch",
    "catalogs",
    "config",
    "document",
    "files",
    "inputs",
    "model",
    "query",
    "ratings",
    "saved",
    "shapes",
)


def note(message: str) -> None:
    click.echo("\n".join(map(printable, message.splitlines())), err=True)


def show(text: Text) -> None:
    Console(stderr=True).print(text, soft_wrap=True)


def emit(results: Iterable["str | Text | Table"], output: Path | None) -> None:
    """Print each result as it comes, or write them all to a file once the last has come."""
    if output:
        refuse_to_overwrite_inputs(output)
        write_atomically(output, "".join(f"{result}\n" for result in results).encode())
        return
    for result in results:
        if isinstance(result, str) or not sys.stdout.isatty():
            click.echo(str(result), color=True)  # or click would strip escapes from data
        else:
            Console().print(result, soft_wrap=isinstance(result, Text))


def refuse_to_overwrite_inputs(output: Path) -> None:
    """Stop where -o names a file that the running command was given to read."""
    given = click.get_current_context().params
    names = [given.get(key) for key in _INPUT_PARAMETERS]
    for name in chain.from_iterable(n if isinstance(n, tuple) else [n] for n in names if n):
        with suppress(OSError, ValueError):
            if output.samefile(name):
                raise click.UsageError(f"-o would overwrite the input {name}. Choose another file.")


class Table:
    """Rows under a header. A terminal gets them wrapped to its width, and a file as whole lines."""

    def __init__(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        self._header, self._rows = header, [list(map(printable, row)) for row in rows]

    def __rich__(self) -> RichTable:
        table = RichTable(
            box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
        )
        for name in self._header:
            table.add_column(name, overflow="fold")
        for row in self._rows:
            table.add_row(*map(Text, row))
        return table

    def __str__(self) -> str:
        columns = zip(self._header, *self._rows, strict=True)
        widths = [min(max(map(cell_len, column)), _WIDEST) for column in columns]

        def line(row: Sequence[str]) -> str:
            cells = zip(row, widths, strict=True)
            return "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in cells)

        heading = line(self._header)
        lines = (heading, "─" * cell_len(heading), *map(line, self._rows))
        return "\n".join(map(str.rstrip, lines))


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A reporter of progress: bars on a terminal, and elsewhere a line as each long task ends."""
    console = Console(stderr=True)
    columns = (*bars.Progress.get_default_columns()[:-1], bars.TimeElapsedColumn())
    display = bars.Progress(*columns, console=console, redirect_stdout=False, transient=True)
    tasks: dict[str, bars.Task] = {}

    def report(name: str, done: int, total: int) -> None:
        if name not in tasks or tasks[name].finished:
            display.add_task(name)
            tasks[name] = display.tasks[-1]
        display.update(tasks[name].id, completed=done, total=total)
        if console.is_terminal:
            display.start()
        elif done == total and (seconds := tasks[name].elapsed or 0) > 2:
            note(f"{name}: {seconds:.0f} s")

    try:
        yield report
    finally:
        if console.is_terminal:
            display.stop()
