"""Words for a day, or a run of days, resolved against today."""

import re
from datetime import date, datetime, time, timedelta

from dateutil import parser
from dateutil.relativedelta import relativedelta

from kgflow.values.words import MONTHS, WEEKDAYS

Days = tuple[date, date]
"""The first day and the last."""

_OFFSETS = {
    "day after tomorrow": 2,
    "day before yesterday": -2,
    "tomorrow": 1,
    "next day": 1,
    "yesterday": -1,
    "last night": -1,
    "today": 0,
    "tonight": 0,
}
_WEEKDAY = re.compile(rf"\b({'|'.join(f'{d}|{d[:3]}' for d in WEEKDAYS)}|tues|thurs?)s?\b")
_MONTH = re.compile(rf"\b({'|'.join(f'{m}|{m[:3]}' for m in MONTHS)}|sept)\b")
_PERIOD = re.compile(r"\b(?:(next|following|last|past|previous) )?(weekend|week|month|year)s?\b")
_COUNTED = re.compile(r"\b(\d+) (day|week|month|year)s?\b")
_BACKWARDS = re.compile(r"\b(last|past|previous|ago|back)\b")


def resolve_days(text: str, today: date, *, past: bool) -> Days | None:
    """The days that normalised words mean, or None where they are vague or ambiguous.

    A day that could lie either side of today is the next one, or with `past` the last one.
    """
    past = past or bool(_BACKWARDS.search(text))
    try:
        for reader in (_counted, _calendar_date, _day_of_month, _named, _weekday, _period):
            if days := reader(text, today, past):
                return days
    except (IndexError, OverflowError, ValueError):  # such as February 30
        pass
    return None


def _counted(text: str, today: date, past: bool) -> Days | None:
    """ "in 3 days", "2 weeks ago", "1 week from friday", "the next 5 days"."""
    match = _COUNTED.search(text)
    if not match:
        return None
    length = relativedelta(**{f"{match[2]}s": int(match[1])})  # type: ignore[arg-type]
    before, after = text[: match.start()], text[match.end() :]
    if re.search(r"\b(in|after)\b", before) and not re.search(r"\b(next|last|past)\b", before):
        after = f" from{after}"
    anchor = (resolve_days(after, today, past=False) or (today,))[0]
    if re.search(r"\b(ago|back|before)\b", after):
        return anchor - length, anchor - length
    if re.search(r"\b(from|after|later)\b", after):
        return anchor + length, anchor + length
    return (today - length, today) if past else (today, today + length)


def _calendar_date(text: str, today: date, past: bool) -> Days | None:
    """ "march 5th", "5 mar 2027", "2027-03-05", "25/12", "june"."""
    numeric = re.search(r"\b(\d{1,4})[/.-](\d{1,2})(?:[/.-]\d{2,4})?\b", text)
    if not numeric and not _MONTH.search(text):
        return None
    if numeric and int(numeric[1]) != int(numeric[2]) and max(map(int, numeric.groups())) <= 12:
        raise ValueError("01/02 is January in one country and February in the next")
    if numeric and numeric[0].count(numeric[0][len(numeric[1])]) == 1:
        month, number = sorted(map(int, numeric.groups()))
        text = text.replace(numeric[0], f"{MONTHS[month - 1]} {number}")
    # Parsed twice, the parts that differ are those that the words leave open.
    one, other = (
        parser.parse(_WEEKDAY.sub("", text), default=datetime.combine(day, time()), fuzzy=True)
        for day in (date(2000, 1, 1), date(2004, 3, 2))
    )
    length = relativedelta() if one.day == other.day else relativedelta(months=1, days=-1)
    if one.year == other.year:
        if not numeric and str(one.year) not in text:
            raise ValueError("a stray number was taken for the year")
        return one.date(), one.date() + length
    if said := re.search(r"\b(next|this|last) year", text):
        day = one.date().replace(year=today.year + {"next": 1, "this": 0, "last": -1}[said[1]])
        return day, day + length
    for years in range(9):  # far enough to reach a leap day
        day = one.date() + relativedelta(year=today.year + (-years if past else years))
        if day.day == one.day and (day <= today if past else day + length >= today):
            return day, day + length
    return None


def _day_of_month(text: str, today: date, past: bool) -> Days | None:
    """ "the 20th", "the 8th of next month"."""
    match = re.search(r"\b(\d{1,2})(st|nd|rd|th)\b(?! (\w+day|week))", text)
    if not match:
        return None
    number = int(match[1])
    if "month" in text and (month := _period(text, today, past)):
        return month[0].replace(day=number), month[0].replace(day=number)
    for months in range(3):
        day = today + relativedelta(months=-months if past else months, day=number)
        if day.day == number and (day <= today if past else day >= today):
            return day, day
    return None


def _named(text: str, today: date, past: bool) -> Days | None:
    words = text.replace("the ", "")
    days = next((today + timedelta(n) for name, n in _OFFSETS.items() if name in words), None)
    return (days, days) if days else None


def _weekday(text: str, today: date, past: bool) -> Days | None:
    """ "friday" may be today; "next friday" is the first after today."""
    names = _WEEKDAY.findall(text)
    if not names:
        return None
    first, last = ([day[:3] for day in WEEKDAYS].index(name[:3]) for name in (names[0], names[-1]))
    if re.search(r"\bweek\b", text) and (week := _period(text, today, past)):
        start = week[0] + relativedelta(weekday=first)
    elif past:
        start = today + relativedelta(days=-7 if _BACKWARDS.search(text) else -6, weekday=first)
    else:
        start = today + relativedelta(days=int("next" in text), weekday=first)
    return start, start + relativedelta(weekday=last)


def _period(text: str, today: date, past: bool) -> Days | None:
    """ "this week", "next month", "the weekend", "the end of the year". Weeks start on Monday."""
    match = _PERIOD.search(text)
    if not match:
        return None
    unit = match[2]
    shift = 0 if not match[1] else 1 if match[1] in ("next", "following") else -1
    shift += 2 * ("after next" in text)
    if unit in ("week", "weekend"):
        monday = today + timedelta(weeks=shift, days=-today.weekday())
        first, last = monday + timedelta(5 * (unit == "weekend")), monday + timedelta(6)
        if past and not shift and first > today:
            first, last = first - timedelta(7), last - timedelta(7)
    elif unit == "month":
        first = today + relativedelta(months=shift, day=1)
        last = first + relativedelta(day=31)
    else:
        first, last = date(today.year + shift, 1, 1), date(today.year + shift, 12, 31)
    if re.search(r"\b(rest|remainder) of\b", text):
        return today, last
    return (last, last) if "end of" in text else (first, last)
