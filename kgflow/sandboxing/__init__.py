"""Real mail, calendar and contact servers on loopback, with samples, to try kgflow on."""

import secrets
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from kgflow.errors import InputError
from kgflow.execution.accounts import Account, Accounts
from kgflow.support.clock import aware


@contextmanager
def sandbox(now: datetime | None = None) -> Iterator[Accounts]:
    """Start the servers, and give accounts that reach them and nothing else.

    The sample meetings and mail lie around `now`. All is gone when the block ends.

    Raises:
        InputError: the `sandbox` extra is not installed.
    """
    try:
        from kgflow.sandboxing import mail, samples, stand_ins, web
    except ImportError as error:
        raise InputError(
            f"The sandbox needs {error.name}. In kgflow's folder: pip install '.[sandbox]'"
        ) from error
    now = aware(now)
    login = Account("", user=samples.OWN_ADDRESS, password=secrets.token_urlsafe(16))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="kgflow-")))
        dav = stack.enter_context(web.serving(web.radicale(folder, login)))
        examples = stack.enter_context(web.serving(stand_ins.StandIns(now)))
        smtp, imap = stack.enter_context(mail.serving(login, samples.emails(now)))
        web.fill(dav, login, samples.cards(), samples.events(now))
        urls = {"smtp": smtp, "imap": imap, "caldav": dav, "carddav": dav}
        accounts = [replace(login, name=name, url=url) for name, url in urls.items()]
        accounts += [Account(name, examples) for name in ("taxi", "forecast", "geocoding")]
        yield Accounts(accounts, home="Lisbon", closed=True)
