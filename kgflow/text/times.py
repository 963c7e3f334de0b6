"""Times of day in words, and the spelling that the date and time parsers read."""

import re
from dataclasses import dataclass
from datetime import time

from text_to_num import alpha2digit

from kgflow.text.words import MONTH, MONTHS, plain

PARTS_OF_DAY = {"morning": 9, "lunchtime": 12, "afternoon": 15, "evening": 18, "night": 20}
_REWRITES = [
    (r"'s\b|[,()]", ""),
    (r"[–—]", "-"),
    (r"(?<![a-z])([ap])\.? ?m\b\.?", r" \1m"),
    (r"(?<=\d)t(?=\d\d:)", " "),
    (r"\bo[' ]?clock", " o'clock"),
    (r"\s+", " "),
    (rf"\b({'|'.join(MONTHS)})( \d\d?\w*)? 20 (\d\d)\b(?! ?[ap]m|:)", r"\1\2 20\3"),
    (r"\b(12 (o'clock )?)?(noon|midday)\b", "12 pm"),
    (r"\b(12 (o'clock |am )?)?midnight\b", "12 am midnight"),
    (r"\btonight\b", "today night"),
    (r"\blast (night|evening)\b", r"yesterday \1"),
    (r"\bthis (morning|afternoon|evening|night)\b", r"today \1"),
    (r"\b(an? )?couple( of)? ", "2 "),
    (r"\b(an? )?few ", "3 "),
    (r"\b(an? |1 )?fortnight", "2 weeks"),
    (r"(?<!half )(?<!of )\ban? (?=minute|hour|day|week|month|year)", "1 "),
    (r"\b(last|past|next) (?=minute|hour)", r"\1 1 "),
    (r"^(the )?week from", "1 week from"),
    (r"\b(an? )?quarter (?=past|to|after)", "15 minutes "),
    (r"\bhalf past", "30 past"),
    (r"(?<![:\d])(\d\d?) (?:minutes )?past (\d\d?)\b", lambda m: f"{m[2]}:{int(m[1]):02}"),
    (r"(?<!from )\b(20|25) to (?=(1[0-2]|\d)\b)", r"\1 minutes to "),
    (r"\b([1-5]?\d) minutes to (12 pm|\d\d?)\b", lambda m: _before(int(m[1]), m[2])),
    (
        r"(?<![\d/.:-])(\d\d?)(?:\.| |(?<!between \d)(?<!between \d\d) and )?([0-5]\d) (?=[ap]m\b)",
        r"\1:\2 ",
    ),
    (r"\b(at \d\d?)[. ]?([0-5]\d)\b(?![:/.-]\d)", r"\1:\2"),
    (r"\b(\d\d?)h([0-5]\d)\b", r"\1:\2"),
]
_CLOCK = r"(?<![\d/.:-])(\d\d?)(?::([0-5]\d)(?::([0-5]\d))?)?(?![\d/:]|\.\d) ?([ap]m\b|o'clock)?"
_CLOCKS = re.compile(
    rf"(?:(?:from|between) )?{_CLOCK}(?: ?(-|to|and|till?|until) ?{_CLOCK.replace('-]', ']')})?"
)
# "Ten to five" is 16:50, or a working day.
_MINUTES_OR_RANGE = re.compile(
    r"(?<!from )(\b(?<!twenty.)(five|ten) to \w|(?<![:\d])(5|10) to \d\d?\b(?!:| ?[ap]\.?m))"
)


@dataclass(frozen=True, slots=True)
class TimeOfDay:
    time: time
    guessed: bool = False
    """Whether am or pm had to be guessed."""


def normalise(text: str) -> str:
    words: str = alpha2digit(plain(text), "en", threshold=0) if text else ""
    for pattern, replacement in _REWRITES:
        words = re.sub(pattern, replacement, words)  # type: ignore[call-overload]
    return words.strip()


def has_two_readings(text: str) -> bool:
    words = plain(text)
    return bool(_MINUTES_OR_RANGE.search(words)) and not re.search(rf"\b{MONTH} \w+ to ", words)


def split_part(words: str) -> tuple[str, str]:
    """The part of the day that normalised words name, and the rest of them."""
    found = re.search(rf"\b(?:in the |at )?({'|'.join(PARTS_OF_DAY)})s?\b", words)
    return (found[1], f"{words[: found.start()]} {words[found.end() :]}") if found else ("", words)


def split_clocks(words: str, part: str) -> tuple[list[TimeOfDay], str]:
    """The time of day in normalised words, or the two ends of a range, and the rest of them.

    Raises:
        ValueError: there is no such time.
    """
    match = next((m for m in _CLOCKS.finditer(words) if _is_clock(m, part)), None)
    if not match:
        return [], words
    if match[5] == "and" and not match[0].startswith("between"):
        raise ValueError("two times are no range")
    clocks: list[TimeOfDay] = []
    for digits, minutes, seconds, half in (match.groups()[:4], match.groups()[5:]):
        if digits is None:
            continue
        hour, guessed = int(digits), False
        if half not in ("am", "pm") and match[9] in ("am", "pm"):  # "3 to 5 pm", "11 to 1 pm"
            same_half = hour % 12 <= int(match[6]) % 12
            half = "pm" if (match[9] == "pm") == same_half else "am"
        if half in ("am", "pm"):
            if hour > 12 and half == "am":
                raise ValueError("the hour is not in the morning")
            hour = hour % 12 + 12 * (half == "pm") if hour <= 12 else hour
        elif 0 < hour <= 12 and not digits.startswith("0"):
            hour, guessed = _likeliest(hour, part), not part
            if clocks and hour < clocks[0].time.hour < hour + 12 < 24:  # "2 to 8"
                hour += 12
        clocks.append(TimeOfDay(time(hour, int(minutes or 0), int(seconds or 0)), guessed))
    return clocks, f"{words[: match.start()]} {words[match.end() :]}"


def _likeliest(hour: int, part: str) -> int:
    if part == "night" and hour % 12 < 5:
        return hour % 12
    # With nothing to go by, people mean the working day: 7 in the morning to 6 at night.
    is_late = PARTS_OF_DAY[part] >= 12 if part else hour < 7
    return hour + 12 * (is_late and hour < 12 and not (part == "lunchtime" and hour > 9))


def _is_clock(match: re.Match[str], part: str) -> bool:
    before, after = match.string[: match.start()], match.string[match.end() :]
    if match[2] or match[4] or match[7] or match[9]:
        return True
    if re.match(rf"(st|nd|rd|th|-| ?({MONTH}|of|day|week|month|year)s?)\b", after):
        return False
    is_date = re.search(rf"\b({MONTH}|the) +$", before)
    return before.endswith("at ") or (not is_date and bool(part or match[6]))


def _before(minutes: int, hour: str) -> str:
    earlier = "11" if hour == "12 pm" else int(hour) - 1 or 12
    return f"{earlier}:{60 - minutes:02}{' am' * (hour == '12 pm')}"
