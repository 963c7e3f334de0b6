"""`kgflow sandbox`."""

import signal
import threading
from contextlib import suppress
from datetime import datetime

import click

import kgflow
from kgflow.cli import options
from kgflow.cli.terminal import emit, note


@click.command()
@options.now
def sandbox(now: datetime | None) -> None:
    """Keep the sample servers running until Ctrl-C.

    It prints a config file for them. Unlike with `kgflow run --sandbox`, what one run changes is
    then there for the next.

    \b
      kgflow sandbox > sandbox.toml &
      kgflow run --config sandbox.toml "what is on my calendar tomorrow"
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), kgflow.sandbox(now) as accounts:
        lines = [f'home = "{accounts.home}"']
        for account in accounts:
            settings = {key: getattr(account, key) for key in ("url", "user", "password")}
            lines += ["", f"[{account.name}]", *(f'{k} = "{v}"' for k, v in settings.items() if v)]
        emit(["\n".join(lines)], None)
        note(
            "The sandbox is running. Its weather is made up, and its mail goes to its Sent folder."
        )
        threading.Event().wait()
