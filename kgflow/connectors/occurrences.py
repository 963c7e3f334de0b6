"""The calendar's events as single occurrences, over CalDAV."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

import recurring_ical_events
from icalendar import Calendar

from kgflow.connectors.dav import CALDAV, XMLNS, Dav, Resource
from kgflow.connectors.periods import DAY, Period
from kgflow.errors import CallError
from kgflow.execution.context import Context
from kgflow.execution.matching import has_words, is_named, keywords

_ANY_EVENT = {
    word + s for word in ("meeting", "event", "appointment", "reminder") for s in ("", "s")
}
_NOT_PEOPLE = ("ROOM", "RESOURCE")
_IN_RANGE = f"""<c:calendar-query {XMLNS}>
  <d:prop><d:getetag/><c:calendar-data/></d:prop>
  <c:filter><c:comp-filter name="VCALENDAR"><c:comp-filter name="VEVENT">
    <c:time-range start="{{:%Y%m%dT%H%M%SZ}}" end="{{:%Y%m%dT%H%M%SZ}}"/>
  </c:comp-filter></c:comp-filter></c:filter>
</c:calendar-query>"""


@dataclass(frozen=True, slots=True)
class Occurrence:
    resource: Resource
    event: Any
    period: Period
    repeats: bool

    @property
    def keeps_busy(self) -> bool:
        return not self.period.whole_days and self.event.get("TRANSP") != "TRANSPARENT"

    def is_called(self, title: str) -> bool:
        return has_words(self._text("SUMMARY"), title_words(title), plurals=True)

    def involves(self, name: str, addresses: Iterable[str]) -> bool:
        people = [*self._people("ATTENDEE"), *self._people("ORGANIZER")]
        names = [f"{each.params.get('CN', '')} {_address(each)}" for each in people]
        texts = (*names, self._text("SUMMARY"), self._text("DESCRIPTION").partition("\n")[0])
        known = {address.lower() for address in addresses}
        return any(is_named(text, name) for text in texts) or any(
            _address(each).lower() in known for each in people
        )

    def record(self) -> dict[str, Any]:
        title, location = self._text("SUMMARY") or "(no title)", self._text("LOCATION")
        period, instance = self.period, self.event["RECURRENCE-ID"].dt.isoformat()
        start, end = (m.date() if period.whole_days else m for m in (period.start, period.end))
        guests = [p for p in self._people("ATTENDEE") if p.params.get("CUTYPE") not in _NOT_PEOPLE]
        details = [title, str(period), location, "one of a series" if self.repeats else ""]
        return {
            "id": f"{self.resource.path}#{instance}" if self.repeats else self.resource.path,
            "etag": self.resource.etag,
            "title": title,
            "start": start.isoformat(),
            "end": end.isoformat(),
            "location": location or None,
            "attendees": [_address(each) for each in guests if "@" in each],
            "organizer": next((_address(p) for p in self._people("ORGANIZER") if "@" in p), None),
            "label": " · ".join(filter(None, details)),
        }

    def _text(self, name: str) -> str:
        return str(self.event.get(name, "")).strip()

    def _people(self, name: str) -> list[Any]:
        people = self.event.get(name, [])
        return people if isinstance(people, list) else [people]


def title_words(title: str) -> list[str]:
    """Those that narrow a search: "my meeting" may be any event."""
    return keywords(title, ignoring=_ANY_EVENT)


def occurrences(context: Context, period: Period) -> list[Occurrence]:
    """Those that overlap a period, earliest first."""
    # A day wider, since the server may not know the zone of all-day and floating events.
    start, end = period.start - DAY, period.end + DAY
    query = _IN_RANGE.format(start.astimezone(UTC), end.astimezone(UTC))
    found = [
        occurrence
        for resource in Dav(context, CALDAV).report(query)
        for occurrence in _expanded(resource, start, end, context.now)
        if occurrence.period.overlaps(period)
    ]
    return sorted(found, key=lambda each: (each.period.start.timestamp(), each.resource.path))


def remove(context: Context, id: str, etag: str) -> None:
    """One occurrence. The rest of its series stays."""
    dav = Dav(context, CALDAV)
    path, _, instance = id.partition("#")
    dav.replace(path, etag, _without(dav.read(path), instance) if instance else None)


def _expanded(
    resource: Resource, start: datetime, end: datetime, now: datetime
) -> Iterator[Occurrence]:
    try:
        calendar: Any = Calendar.from_ical(resource.text)
        events = recurring_ical_events.of(calendar).between(start, end)
    except (ValueError, KeyError) as error:
        raise CallError(f"The event {resource.path} cannot be read: {error}. Mend it.") from error
    marks = ("RRULE", "RDATE", "RECURRENCE-ID")
    repeats = any(mark in each for each in calendar.events for mark in marks)
    for event in events:
        if event.get("STATUS") != "CANCELLED":
            period = Period.between(event["DTSTART"].dt, event["DTEND"].dt, now)
            yield Occurrence(resource, event, period, repeats)


def _without(text: str, instance: str) -> str | None:
    calendar: Any = Calendar.from_ical(text)
    when = datetime.fromisoformat(instance) if "T" in instance else date.fromisoformat(instance)
    for event in calendar.walk("VEVENT"):
        moved = event.get("RECURRENCE-ID")
        if moved is None:
            zone = getattr(event["DTSTART"].dt, "tzinfo", None)
            local = when.astimezone(zone) if zone and isinstance(when, datetime) else when
            event.add("EXDATE", local, None if "T" in instance else {"VALUE": "DATE"})
            event["SEQUENCE"] = int(event.get("SEQUENCE", 0)) + 1
        elif moved.dt == when and "RANGE" not in moved.params:  # a range moves later ones too
            calendar.subcomponents = [each for each in calendar.subcomponents if each is not event]
    return calendar.to_ical().decode() if calendar.walk("VEVENT") else None


def _address(person: str) -> str:
    return person[7:] if person.lower().startswith("mailto:") else str(person)
