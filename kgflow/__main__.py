"""The `kgflow` program."""

import gc
import os
import sys
from contextlib import suppress


def program() -> None:
    gc.set_threshold(200_000, 50)  # importing and loading make many objects and no garbage
    from kgflow.cli import main

    try:
        main(prog_name="kgflow")
    except SystemExit as exit:
        with suppress(OSError):
            sys.stdout.flush()
        # Freeing a large catalog object by object would take a second more.
        os._exit(int(exit.code or 0))


if __name__ == "__main__":
    program()
