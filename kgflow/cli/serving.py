"""`kgflow serve` and `kgflow mcp`."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import click

from kgflow.cli import options
from kgflow.cli.setup import Setup
from kgflow.cli.terminal import note, progress_bars
from kgflow.errors import InputError
from kgflow.learning.ratings import ratings_path
from kgflow.server import PORT, QUERY_TIMEOUT
from kgflow.support.origins import is_loopback

if TYPE_CHECKING:
    from kgflow.server.workbench import Workbench

_query_timeout = click.option(
    "--query-timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=QUERY_TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="When a SPARQL query is stopped.",
)


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    default=PORT,
    show_default=True,
    help="0 takes a free one.",
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--allow-host",
    multiple=True,
    metavar="NAME",
    help="A further name that clients may reach it by. Repeatable.",
)
@click.option("--ratings", metavar="FILE", help="For corrections.  [env var: KGFLOW_RATINGS]")
@_query_timeout
@options.setup(options.shapes, options.model, options.timeout)
def serve(
    port: int,
    host: str,
    allow_host: tuple[str, ...],
    ratings: str | None,
    query_timeout: float,
    setup: Setup,
) -> None:
    """Serve a workbench page, a SPARQL endpoint and a JSON API. It runs no flow.

    Saving a catalog's file reloads it. There is no login, so whoever reaches it reads the catalog.
    """
    with _needing("serve"):
        import uvicorn

        from kgflow.server.app import create_app
    if any("*" in name for name in allow_host):
        raise click.BadParameter("give each name in full.", param_hint="--allow-host")
    listener = _listen(host, port)
    name = f"[{host}]" if ":" in host else host
    is_private = is_loopback(host) and not allow_host
    corrections = ratings_path(ratings) if is_private or ratings else None
    app = create_app(_workbench(setup, query_timeout), [name, *allow_host], corrections)
    url = f"http://{name}:{listener.getsockname()[1]}"
    note(f"Workbench  {url}/\nSPARQL     {url}/sparql\nOpenAPI    {url}/openapi.json")
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2, ws="none")
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


@click.command()
@_query_timeout
@options.setup(options.shapes, options.model, options.timeout)
def mcp(query_timeout: float, setup: Setup) -> None:
    """Serve planning and look-up to an agent over stdio, by MCP. It runs no flow."""
    with _needing("mcp"):
        from kgflow.server.mcp import create_server
    create_server(_workbench(setup, query_timeout)).run("stdio")


def _workbench(setup: Setup, query_timeout: float) -> "Workbench":
    from kgflow.server.workbench import Workbench

    sources, loaded = setup.sources(), setup.load_model()
    with progress_bars() as progress:
        return Workbench(
            sources,
            loaded,
            shapes=setup.shapes,
            reason=setup.reason,
            timeout=setup.timeout,
            query_timeout=query_timeout,
            progress=progress,
        )


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"Port {port} of {host} cannot be used: {error.strerror}. Choose another with --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms
    return listener


@contextmanager
def _needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs {error.name}. In kgflow's folder: pip install '.[{extra}]'"
        ) from error
