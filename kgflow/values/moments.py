"""Words for a date or a time as ISO 8601, resolved against a given clock and its zone."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from text_to_num import alpha2digit

from kgflow.values.days import Days, resolve_days
from kgflow.values.words import MONTHS, plain

_PARTS_OF_DAY = {
    "afternoon": 15,
    "midnight": 0,
    "morning": 9,
    "evening": 18,
    "night": 20,
    "lunchtime": 12,
    "noon": 12,
}
_HOURS_OF_PARTS = {
    "morning": (5, 12),
    "afternoon": (12, 18),
    "evening": (17, 24),
    "night": (18, 24),
}
PART_OF_DAY = re.compile(r"(this )?(morning|afternoon|evening|night)|tonight")
_REWRITES = [
    (r"'s\b|,", ""),
    (r"(?<![a-z])([ap])\.? ?m\b\.?", r" \1m"),
    (r"(?<=\d)t(?=\d\d:)", " "),
    (rf"\b({'|'.join(MONTHS)})( \d\d?\w*)? 20 (\d\d)$", r"\1\2 20\3"),
    (r"(?<!12 )\b(noon|midday)\b", "12 pm"),
    (r"\bhalf an? hour", "30 minutes"),
    (r"\b(an? )?couple( of)? ", "2 "),
    (r"\b(an? )?few ", "3 "),
    (r"\b(an? )?fortnight", "2 weeks"),
    (r"\ban? (?=minute|hour|day|week|month|year)", "1 "),
    (r"\b(last|past|next) (?=minute|hour)", r"\1 1 "),
    (r"^(the )?week from", "1 week from"),
    (r"\b(an? )?quarter (?=past|to)", "15 "),
    (r"\bhalf past", "30 past"),
    (r"\b(\d\d?) (?:minutes )?past (\d\d?)\b", lambda m: f"{m[2]}:{int(m[1]):02}"),
    (r"\b(15|20|25) to (1?\d)\b", lambda m: f"{int(m[2]) - 1 or 12}:{60 - int(m[1])}"),
    (r"\b(\d\d?)(?:\.| | and )?([0-5]\d) +(?=[ap]m\b)", r"\1:\2 "),
    (r"\b(\d\d?)h([0-5]\d)\b", r"\1:\2"),
    (r"\s+", " "),
]
_CLOCK = r"(?<![\d/.:-])(\d\d?)(?::([0-5]\d)(?::[0-5]\d)?)? ?([ap]m\b|o'clock)?"
_CLOCKS = re.compile(rf"{_CLOCK}(?: ?(?:-|–|to|and|till?|until) ?{_CLOCK.replace('-]', ']')})?")
_DURATION = re.compile(r"\b(\d+(?:\.\d+)?) ?(h)(?:ou)?rs?\b|\b(\d+) ?min(?:ute)?s?\b")


@dataclass(frozen=True, slots=True)
class Clock:
    """The time at which an utterance is made. `past` says which way "Monday" looks."""

    now: datetime
    past: bool = False

    def read_date(self, text: str) -> str | None:
        """A day, or two joined by "/"."""
        words = _normalise(text)
        if days := self._days(words):
            return _join(*days)
        moments = self._moments(words, "", bare=False)
        return moments[0].date().isoformat() if moments else None

    def read_time(self, text: str, context: str = "") -> str | None:
        """A moment with its offset, or two joined by "/"; or days, where no time is named.

        `context` is what else the utterance says of when: "friday" for "at 5".
        """
        words = _normalise(text)
        if moments := self._moments(words, _normalise(context), bare=True):
            return _join(*moments)
        days = self._days(words)
        return _join(*days) if days else None

    def _days(self, words: str) -> Days | None:
        without_clock = _CLOCKS.sub(lambda m: "" if _is_clock(m, words) else m[0], words)
        return resolve_days(without_clock, self.now.date(), past=self.past)

    def _moments(self, words: str, context: str, *, bare: bool) -> list[datetime]:
        now = self.now.replace(microsecond=0)
        if re.fullmatch(r"(right |just |for )?(now|away)|asap|as soon as possible", words):
            return [now]
        if lengths := _DURATION.findall(words):
            return self._after(sum(float(h or 0) * 60 + int(m or 0) for h, _, m in lengths), words)

        own_days = self._days(words)
        days = own_days or self._days(context)
        if bare and not own_days:  # here a number can only be a time: "5 30", "530"
            words = re.sub(r"\b(\d\d?)[ .]?([0-5]\d)\b(?!:)", r"\1:\2", words)
            words = re.sub(r"(?<![:\d])(\d\d?)$", r"\1 o'clock", words)
        both = f"{words} {context}"
        part = next((hour for name, hour in _PARTS_OF_DAY.items() if name in both), None)
        if context and not (days or part is not None or _times(context, part)):
            return []  # the day is named but cannot be worked out, and today would be a guess
        times = _times(words, part) or _times(context, part)
        if not times and any(name in words for name in _PARTS_OF_DAY):
            times = [(time(part or 0), False)]
        if not times:
            return []

        day = days[0] if days else now.date()
        moments = [datetime.combine(day, clock, now.tzinfo) for clock, _ in times]
        if moments[0] < now and day == now.date() and not self.past:
            if times[0][1] and moments[0].hour < 12 and moments[0] + timedelta(hours=12) >= now:
                moments = [moment + timedelta(hours=12) for moment in moments]
            elif moments[0].time() == time() or not (days or "this" in both):
                moments = [moment + timedelta(days=1) for moment in moments]
            elif "day" in both and not re.search(r"today|this|\d(st|nd|rd|th)", both):
                moments = [moment + timedelta(weeks=1) for moment in moments]
        elif moments[0] > now and self.past and not (days or "this" in both):
            moments = [moment - timedelta(days=1) for moment in moments]
        if moments[-1] < moments[0]:
            moments[-1] += timedelta(days=1)
        return moments

    def _after(self, minutes: float, words: str) -> list[datetime]:
        if minutes > 525_600 or re.search(r"\b(before|early|earlier)\b", words):
            return []  # counted from something other than now
        now = self.now.replace(microsecond=0)
        backwards = self.past or re.search(r"\b(last|past|ago)\b", words)
        # Counted in UTC, an hour is an hour also on the night that the clocks change.
        shifted = now.astimezone(UTC) + timedelta(minutes=-minutes if backwards else minutes)
        moment = shifted.astimezone(now.tzinfo)
        return sorted([now, moment]) if re.search(r"\b(last|past|next)\b", words) else [moment]


def whole_part_of_day(text: str, moment: str) -> str:
    """To a look-up, "afternoon" is all of it, and not 15:00. Other words keep their moment."""
    words = _normalise(text)
    part = next((name for name in _HOURS_OF_PARTS if name in words), None)
    if part is None or _times(words, None) or re.search(r"\d$|midnight", words) or "/" in moment:
        return moment
    midnight = datetime.fromisoformat(moment).replace(hour=0, minute=0)
    return _join(*(midnight + timedelta(hours=hour) for hour in _HOURS_OF_PARTS[part]))


def _normalise(text: str) -> str:
    words: str = alpha2digit(plain(text), "en", threshold=0) if text else ""
    for pattern, replacement in _REWRITES:
        words = re.sub(pattern, replacement, words)  # type: ignore[call-overload]
    return words.strip()


def _is_clock(match: re.Match[str], words: str) -> bool:
    marked = match[2] or match[3] or match[5] or match[6]
    after_at = words[: match.start()].endswith("at ") or words[match.end() :].startswith("in the")
    return bool(marked or after_at)


def _times(words: str, part: int | None) -> list[tuple[time, bool]]:
    """The one or two clock times in some words, each with whether am or pm had to be guessed."""
    match = next((m for m in _CLOCKS.finditer(words) if _is_clock(m, words)), None)
    if not match:
        return []
    times = []
    for digits, minutes, half in (match.groups()[:3], match.groups()[3:]):
        if digits is None:
            continue
        hour, guessed = int(digits), False
        if half not in ("am", "pm") and match[6] in ("am", "pm"):  # "3 to 5 pm", "11 to 1 pm"
            same_half = hour % 12 <= int(match[4]) % 12
            half = "pm" if (match[6] == "pm") == same_half else "am"
        if hour > 23:
            return []
        if hour <= 12 and half in ("am", "pm"):
            hour = hour % 12 + 12 * (half == "pm")
        elif 0 < hour < 12 and not digits.startswith("0"):
            # With nothing to go by, people mean the working day: 7 in the morning to 6 at night.
            guessed = part is None
            hour += 12 * (hour < 7 if part is None else part >= 12)
        times.append((time(hour, int(minutes or 0)), guessed))
    return times


def _join(*ends: date) -> str:
    return "/".join(end.isoformat() for end in dict.fromkeys(ends))
