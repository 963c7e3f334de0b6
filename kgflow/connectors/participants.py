"""The organizer and the attendees of an event, and which of them is the user."""

from dataclasses import dataclass
from email.utils import parseaddr
from typing import Any
from urllib.parse import unquote

from kgflow.connectors.dav import CALDAV, Dav
from kgflow.execution.context import Context


@dataclass(frozen=True, slots=True)
class Participant:
    name: str
    address: str
    """For mail. It is empty where the event gives none."""
    aliases: frozenset[str]
    is_person: bool
    stays_away: bool


def participants(event: Any, role: str) -> list[Participant]:
    lines = event.get(role, [])
    return [_participant(line) for line in (lines if isinstance(lines, list) else [lines])]


def own_aliases(context: Context) -> set[str]:
    """The user's addresses, in lower case: those of the accounts, and those the server knows."""
    logins = [text for each in context.accounts for text in (each.address, each.user)]
    known = Dav(context, CALDAV).own_addresses if context.accounts.get("caldav") else []
    addresses = [parseaddr(each)[1] for each in logins] + list(map(_bare, known))
    return {each.lower() for each in addresses if each}


def has_declined(context: Context, event: Any) -> bool:
    attendees = participants(event, "ATTENDEE")
    if not any(each.stays_away for each in attendees):  # which spares the server a question
        return False
    own = own_aliases(context)
    return {each.stays_away for each in attendees if each.aliases & own} == {True}


def _participant(line: Any) -> Participant:
    def parameter(name: str) -> str:
        value = line.params.get(name, "")
        return ", ".join(value) if isinstance(value, list) else str(value).strip()

    # With EMAIL (RFC 7986), the value may be a principal, a UUID or the server's own relay.
    aliases = [each for each in (_bare(parameter("EMAIL")), _bare(str(line))) if each]
    return Participant(
        parameter("CN"),
        next((each for each in aliases if "@" in each and not {"/", ":"} & set(each)), ""),
        frozenset(map(str.lower, aliases)),
        is_person=parameter("CUTYPE").upper() not in ("ROOM", "RESOURCE"),
        stays_away=parameter("PARTSTAT").upper() in ("DECLINED", "DELEGATED"),
    )


def _bare(uri: str) -> str:
    uri = uri.strip()
    return unquote(uri[7:] if uri.lower().startswith("mailto:") else uri).rstrip("/")
