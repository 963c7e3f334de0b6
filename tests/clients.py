"""Clients that share no code with kgflow's connectors, to see what a server really holds."""

import imaplib
from contextlib import contextmanager
from email import message_from_bytes, policy
from urllib.parse import urlsplit

import requests
import vobject


@contextmanager
def imap(accounts, tls=None):
    account = accounts.get("imap")
    address = "127.0.0.1", urlsplit(account.url).port
    with imaplib.IMAP4_SSL(*address, ssl_context=tls) if tls else imaplib.IMAP4(*address) as client:
        client.login(account.user, account.password)
        yield client


def sent(accounts):
    with imap(accounts) as client:
        client.select("Sent")
        numbers = client.search(None, "ALL")[1][0].split()
        letters = [client.fetch(number, "(BODY.PEEK[])")[1][0][1] for number in numbers]
    return [message_from_bytes(letter, policy=policy.default) for letter in letters]


def unread(accounts, tls=None):
    with imap(accounts, tls) as client:
        client.select("INBOX", readonly=True)
        return len(client.search(None, "UNSEEN")[1][0].split())


def dav(accounts, method, path, text=None):
    account = accounts.get("caldav")
    url, login = f"{account.url}{account.user}/{path}", (account.user, account.password)
    reply = requests.request(method, url, data=text and text.encode(), auth=login, timeout=10)
    reply.raise_for_status()
    return reply.content.decode()


def events(accounts, calendar="Calendar"):
    found = vobject.readOne(dav(accounts, "GET", f"{calendar}/")).contents.get("vevent", [])
    return {event.summary.value: event for event in found}


def put_events(accounts, name, *bodies, first=()):
    parts = [f"BEGIN:VEVENT\nUID:{name}\nDTSTAMP:20270101T000000Z\n{b}\nEND:VEVENT" for b in bodies]
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:tests", *first, *parts, "END:VCALENDAR", ""]
    dav(accounts, "PUT", f"Calendar/{name}.ics", "\n".join(lines))


def cards(accounts):
    found = vobject.readComponents(dav(accounts, "GET", "Contacts/"))
    return {card.fn.value: card for card in found}


def rides(accounts):
    return requests.get(f"{accounts.get('taxi').url}rides", timeout=10).json()["rides"]
