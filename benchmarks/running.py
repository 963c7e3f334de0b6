"""The runner with its trace, beside plain clients: python -m benchmarks.running."""

import imaplib
import smtplib
import subprocess
import sys
import tempfile
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import make_msgid
from functools import partial
from pathlib import Path
from statistics import median
from xml.etree import ElementTree

import recurring_ical_events
import requests
import vobject
from icalendar import Calendar

import kgflow
from benchmarks.timing import seconds
from kgflow.types import Call

_NOW = datetime(2027, 3, 1, 9, tzinfo=UTC)
_ROUNDS = 200
_CARDS = """<addressbook-query xmlns="urn:ietf:params:xml:ns:carddav" xmlns:d="DAV:">
  <d:prop><d:getetag/><address-data/></d:prop><filter><prop-filter name="FN"/></filter>
</addressbook-query>"""
_EVENTS = """<calendar-query xmlns="urn:ietf:params:xml:ns:caldav" xmlns:d="DAV:">
  <d:prop><d:getetag/><calendar-data/></d:prop>
  <filter><comp-filter name="VCALENDAR"><comp-filter name="VEVENT">
    <time-range start="20270228T090000Z" end="20270316T090000Z"/>
  </comp-filter></comp-filter></filter>
</calendar-query>"""


class Direct:
    """What a script would do that knows every URL, and checks and records nothing."""

    def __init__(self, accounts: kgflow.Accounts) -> None:
        self._accounts, self._session = accounts, requests.Session()
        self._session.trust_env = False
        self._login = accounts.require("smtp").user, accounts.require("smtp").password

    def email(self) -> None:
        cards = map(vobject.readOne, self._report("Contacts", _CARDS, "address-data"))
        (ana,) = (card for card in cards if "Ana" in card.fn.value)
        mail = EmailMessage()
        mail["From"], mail["To"], mail["Subject"] = self._login[0], ana.email.value, "Late"
        mail["Message-ID"] = make_msgid(domain="example.org")
        mail.set_content("I'm late")
        with smtplib.SMTP(*self._accounts.require("smtp").server("smtp")[1:], "here") as client:
            client.login(*self._login)
            client.send_message(mail)
        with imaplib.IMAP4(*self._accounts.require("imap").server("imap")[1:]) as folders:
            folders.login(*self._login)
            folders.select("Sent", readonly=True)
            if not folders.search(None, "HEADER", "Message-ID", mail["Message-ID"])[1][0]:
                folders.append("Sent", r"(\Seen)", None, mail.as_bytes())

    def taxi(self) -> None:
        calendars = map(Calendar.from_ical, self._report("Calendar", _EVENTS, "calendar-data"))
        span = _NOW, _NOW + timedelta(days=14)
        events = [e for each in calendars for e in recurring_ical_events.of(each).between(*span)]
        place = min(events, key=lambda event: event["DTSTART"].dt)["LOCATION"]
        url = f"{self._accounts.require('taxi').url}rides"
        self._session.post(url, json={"destination": place}).json()

    def inbox(self) -> None:
        with imaplib.IMAP4(*self._accounts.require("imap").server("imap")[1:]) as client:
            client.login(*self._login)
            client.select("INBOX", readonly=True)
            numbers = b",".join(client.search(None, "UNDELETED")[1][0].split()).decode()
            parts = client.fetch(numbers, "(FLAGS INTERNALDATE BODY.PEEK[])")[1]
        for part in (each for each in parts if isinstance(each, tuple)):
            mail = message_from_bytes(part[1], policy=policy.default)
            str(mail["From"]), str(mail["Subject"]), mail.get_content()

    def _report(self, collection: str, query: str, tag: str) -> list[str]:
        url = f"{self._accounts.require('caldav').url}{self._login[0]}/{collection}/"
        reply = self._session.request("REPORT", url, data=query, auth=self._login)
        found = ElementTree.fromstring(reply.content).iterfind(f".//{{*}}{tag}")
        return [each.text or "" for each in found]


class Consenting(kgflow.Dialogue):
    """As `--yes` is: it consents to each write, and confirms no doubt."""

    def consent(self, call: Call) -> bool:
        return True


def compare(accounts: kgflow.Accounts, history: kgflow.History) -> None:
    planner, direct = kgflow.Planner(kgflow.load(), model="offline"), Direct(accounts)
    runner = kgflow.Runner(planner.catalog, Consenting(), accounts=accounts, history=history)
    requests: list[tuple[str, dict[str, str], Callable[[], None]]] = [
        ("email Ana that I'm late", {"subject": "Late"}, direct.email),
        ("get me a taxi to my next meeting", {}, direct.taxi),
        ("check my email", {}, direct.inbox),
    ]
    print("| Request | Direct | Runner | Ratio |\n|---|---|---|---|")
    rows = {}
    for utterance, values, by_hand in requests:
        run = partial(runner.run, planner.plan(utterance, now=_NOW), values=values, now=_NOW)
        assert run().status == "done"
        rounds = [(seconds(by_hand), seconds(run)) for _ in range(_ROUNDS)]
        rows[utterance] = [median(times) * 1e3 for times in zip(*rounds, strict=True)]
    rows["All three"] = [sum(times) for times in zip(*rows.values(), strict=True)]
    for name, (plain, ours) in rows.items():
        print(f"| {name} | {plain:.1f} ms | {ours:.1f} ms | {ours / plain:.2f} |")


def main() -> None:
    command = [sys.executable, "-m", "kgflow", "sandbox", "--now", _NOW.isoformat()]
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch) / "config.toml"
        with (
            config.open("w") as out,
            subprocess.Popen(command, stdout=out, stderr=subprocess.PIPE) as servers,
        ):
            try:
                assert servers.stderr and servers.stderr.readline()
                compare(kgflow.Accounts.load(config), kgflow.History(scratch))
            finally:
                servers.terminate()


if __name__ == "__main__":
    main()
