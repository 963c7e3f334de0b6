"""Words such as "every other Monday" as an iCalendar rule."""

import re

from text_to_num import alpha2digit

from kgflow.errors import NeedsAnswer
from kgflow.values.words import WEEKDAYS

DAY_CODES = [day[:2].upper() for day in WEEKDAYS]
_FREQUENCIES = {
    "DAILY": r"daily|everyday|days?|nightly",
    "WEEKLY": r"weekly|weeks?",
    "MONTHLY": r"monthly|months?",
    "YEARLY": r"yearly|annual(ly)?|years?",
}
_DAYS = {day: [code] for day, code in zip(WEEKDAYS, DAY_CODES, strict=True)}
_DAYS |= {"weekday": DAY_CODES[:5], "workday": DAY_CODES[:5], "weekend": DAY_CODES[5:]}
_PARTS_OF_DAY = {"morning", "afternoon", "evening", "night"}
_FILLERS = {"every", "each", "on", "and", "a", "once", "repeat", "repeating", "recurring"}


def read_rule(text: str) -> dict[str, list[str]]:
    """Raises NeedsAnswer unless every word is understood, since a guess would repeat for ever."""
    rule: dict[str, list[str]] = {}
    spelt = re.sub(r"(fortnightly|fortnight|biweekly)", "2 weeks", text.lower())
    words = re.findall(r"\w+", alpha2digit(spelt.replace("other", "2"), "en", threshold=0))
    unknown = set()
    for word in words:
        frequency = next((k for k, form in _FREQUENCIES.items() if re.fullmatch(form, word)), None)
        if frequency:
            rule.setdefault("FREQ", []).append(frequency)
        elif word.removesuffix("s") in _DAYS:
            rule.setdefault("BYDAY", []).extend(_DAYS[word.removesuffix("s")])
        elif re.fullmatch(r"[1-9]\d?", word):
            rule.setdefault("INTERVAL", []).append(word)
        elif word not in _FILLERS and word.removesuffix("s") not in _PARTS_OF_DAY:
            unknown.add(word)
    if "BYDAY" in rule:
        rule["FREQ"] = sorted({"WEEKLY", *rule.get("FREQ", ())})
    elif not _PARTS_OF_DAY.isdisjoint(word.removesuffix("s") for word in words):
        rule.setdefault("FREQ", ["DAILY"])
    if unknown or len(rule.get("FREQ", ())) != 1 or len(rule.get("INTERVAL", ())) > 1:
        examples = '"daily", "every 2 weeks" or "every Monday and Friday"'
        raise NeedsAnswer("repeat", f'"{text}" is not a rule such as {examples}.')
    return rule
