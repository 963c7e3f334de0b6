"""The sandbox's sample contacts, meetings and mail. Every address is at example.org."""

from datetime import UTC, datetime, timedelta
from email import policy
from email.message import EmailMessage
from email.utils import format_datetime, formataddr
from typing import Any
from zoneinfo import ZoneInfo

from icalendar import Calendar, Event

OWN_ADDRESS = "me@example.org"

_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)
_PEOPLE = {
    "ana": ("Ana Silva", "+1 202 555 0101", "7 Garden Lane;Lisbon"),
    "ben": ("Ben Okafor", "+1 202 555 0102", "21 Mill Street;Porto"),
    "john.smith": ("John Smith", "+1 202 555 0103", "3 Station Road;Lisbon"),
    "john.park": ("John Park", "+1 202 555 0104", "48 River Walk;Lisbon"),
    "zoe": ("Zoë O'Neil", "+1 202 555 0105", "9 Castle Hill;Bern"),
}
_LETTERS = (
    (50 * _HOUR, "john.smith", "Invoice for March", "The invoice is ready. Can you confirm it?"),
    (26 * _HOUR, "ben", "Lunch tomorrow?", "The usual place at noon would suit me."),
    (2 * _HOUR, "ana", "Budget draft", "Could you read the budget before the review?"),
)


def cards() -> str:
    lines = []
    for key, (name, phone, home) in _PEOPLE.items():
        lines += ["BEGIN:VCARD", "VERSION:3.0", f"UID:{key}", f"FN:{name}"]
        lines += [f"N:{';'.join(reversed(name.split()))};;;", f"EMAIL:{key}@example.org"]
        lines += [f"TEL:{phone}", f"ADR;TYPE=HOME:;;{home};;;", "END:VCARD"]
    return "\r\n".join([*lines, ""])


def events(now: datetime) -> str:
    hour = now.replace(minute=0, second=0, microsecond=0)
    meetings = (
        ("Kick-off", hour.replace(hour=14) - _DAY, "Room 4", ("zoe", "ana"), ""),
        ("Design review", hour + 2 * _HOUR, "12 Harbour Road, Lisbon", ("ana", "ben"), ""),
        ("Lunch with Ben", hour.replace(hour=12) + _DAY, "Market Hall, Lisbon", ("ben",), ""),
        ("Dentist", hour.replace(hour=16) + 2 * _DAY, "5 Elm Street, Lisbon", (), ""),
        ("Stand-up", hour.replace(hour=9) + 3 * _DAY, "", ("john.smith", "zoe"), "WEEKLY"),
    )
    calendar: Any = Calendar({"VERSION": "2.0", "PRODID": "-//kgflow//EN"})
    for number, (title, start, location, guests, frequency) in enumerate(meetings):
        start = start if isinstance(start.tzinfo, ZoneInfo) else start.astimezone(UTC)
        event: Any = Event({"UID": f"sample-{number}"})
        said = {"SUMMARY": title, "DTSTART": start, "DTEND": start + _HOUR, "LOCATION": location}
        said |= {"DTSTAMP": now.astimezone(UTC), "RRULE": frequency and {"FREQ": frequency}}
        for name, value in said.items():
            if value:
                event.add(name, value)
        for role, key in [("ORGANIZER", k) for k in guests[:1]] + [("ATTENDEE", k) for k in guests]:
            event.add(role, f"mailto:{key}@example.org", {"CN": _PEOPLE[key][0]})
        if guests:
            event.add("ATTENDEE", f"mailto:{OWN_ADDRESS}", {"PARTSTAT": "NEEDS-ACTION"})
        calendar.add_component(event)
    return str(calendar.to_ical().decode())


def emails(now: datetime) -> list[tuple[datetime, bytes]]:
    letters = []
    for number, (age, key, subject, text) in enumerate(_LETTERS):
        letter = EmailMessage(policy.SMTP)
        letter["From"] = formataddr((_PEOPLE[key][0], f"{key}@example.org"))
        letter["To"], letter["Subject"] = OWN_ADDRESS, subject
        if key == "ana":
            letter["Cc"] = formataddr((_PEOPLE["ben"][0], "ben@example.org"))
        letter["Date"] = format_datetime(now - age)
        letter["Message-ID"] = f"<sample-{number}@example.org>"
        letter.set_content(text)
        letters.append((now - age, letter.as_bytes()))
    return letters
