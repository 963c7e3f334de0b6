"""Whether an operation only reads. Its method says so, unless its own words say otherwise."""

import re

from kgflow.importers.openapi.parts import Part
from kgflow.importers.openapi.schemas import Schema
from kgflow.importers.openapi.wording import prose
from kgflow.namespace import as_words

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS", "QUERY")
_LOOKING = frozenset(("search", "list", "find", "lookup", "get", "fetch", "retrieve"))
_GIVING = _LOOKING | {"return", "show", "read", "view", "query", "look", "check", "all"}
_CHANGES = """accept activate add approve archive assign cancel clear close create deactivate
delete destroy disable edit enable erase execute insert install kill logout merge modify move pause
publish purge reboot register reject remove rename reset restart restore resume revoke save send set
start stop submit subscribe trigger uninstall unlock unsubscribe update"""
_CHANGING = frozenset(_CHANGES.split())
# These are often nouns or adjectives too: a set of things, a start date, a merge request.
_DOUBTFUL = frozenset(("archive", "close", "merge", "resume", "set", "start", "stop", "trigger"))


def only_reads(method: str, path: str, part: Part, reply: Schema) -> bool:
    """A read needs no consent, so a POST is one only where words, path and reply all agree."""
    summary = prose(part["summary"].text) or prose(part["description"].text)
    verb = _plain(as_words(summary or part["operationId"].text).partition(" ")[0])
    last = re.sub(r"\{[^}]*\}", "", path).rstrip("/").rpartition("/")[2]
    words = as_words(last).split()
    ends = {*words[:1], *words[-1:]}
    if method == "POST":
        looks = verb in _LOOKING | {"return"} and bool(ends & _LOOKING)
        return looks and _lists(reply) and "201" not in part["responses"]
    if method != "GET" or verb in _GIVING:
        return method in _SAFE_METHODS
    says = verb in _CHANGING and (verb in words or verb not in _DOUBTFUL)
    return not (says or (ends & _CHANGING - _DOUBTFUL and not ends & _LOOKING))


def _plain(verb: str) -> str:
    return re.sub(r"(?<=[cs]h)es$|s$", "", verb)


def _lists(reply: Schema) -> bool:
    members = (reply, *reply.properties.values())
    return any(each.type == "array" and each.item.properties for each in members)
