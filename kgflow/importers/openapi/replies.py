"""Where in a reply its results are."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from kgflow.importers.openapi.operations import Operation
from kgflow.importers.openapi.schemas import Schema
from kgflow.importers.openapi.wording import noun

_LISTS = re.compile(
    r"item|result|data|value|entry|record|content|list|element|row|hit|collection|response|payload"
)
_ABOUT_THE_REPLY = re.compile(
    r"(.* )?(page|total|count|limit|offset|cursor|token|link|estimate)( .*)?"
    r"|(next|previous|prev)( .*)?|href|kind|etag|ok|success|id|has more|odata .*"
    r"|(.* )?(meta|metadata|pagination|paging)"
)
_ABOUT_THE_CALL = re.compile(r"(.* )?(status|code|error|warning|message)|version|time ?stamp|self")


@dataclass(frozen=True, slots=True)
class Place:
    """A value inside another."""

    name: str
    selector: str
    record: Schema
    many: bool
    sure: bool = True
    """Whether it is always there."""
    is_main: bool = True
    """Whether it is the only result of its reply."""

    def inside(self) -> Iterator["Place"]:
        for name, schema in self.record.properties.items():
            is_list = schema.type == "array"
            selector = self.selector + member(name)
            yield Place(
                self.name if name != "item" and _LISTS.fullmatch(noun(name)) else name,
                f"{selector}[*]" if is_list else selector,
                schema.item,
                self.many or is_list,
                self.sure and name in self.record.required,
                self.is_main,
            )


def member(name: str) -> str:
    plain = re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)
    return f".{name}" if plain else f"[{json.dumps(name)}]"


def main_parts(operation: Operation) -> list[Place]:
    """The reply, or what it wraps."""
    is_list = operation.reply.type == "array"
    whole = Place("", "$[*]" if is_list else "$", operation.reply.item, is_list)
    last = noun("".join(operation.segments[-1:]))
    parts = [inner for outer in _unwrapped(whole, last) for inner in _unwrapped(outer, last)]
    return [replace(part, is_main=len(parts) == 1) for part in parts]


def _unwrapped(place: Place, last: str) -> list[Place]:
    names = list(map(noun, place.record.properties))
    if place.many or ("id" in names and {"name", "title"} & set(names)):
        return [place]
    inside = dict(zip(names, place.inside(), strict=True))
    lists = [
        each
        for name, each in inside.items()
        if each.many and each.record.properties and (_LISTS.fullmatch(name) or name == last)
    ]
    kept = [name for name in inside if not _ABOUT_THE_REPLY.fullmatch(name)]
    # A record may have a status of its own, so that is passed over only beside a list or "data".
    rest = [name for name in kept if not _ABOUT_THE_CALL.fullmatch(name)]
    if len(rest) == 1 and "id" not in names and (only := inside[rest[0]]).record.properties:
        kept = rest if only.many or _LISTS.fullmatch(rest[0]) else kept
    content = [inside[name] for name in kept]
    records = [each for each in content if each.record.properties]
    if (
        not lists
        and len(records) == 1
        and records[0].many
        and len(content) < len(inside)
        and "id" not in names
    ):
        return records
    only_records = all(each.record.properties for each in content)
    has_own_id = "id" in names and not all(each.many for each in content)
    return content if content and only_records and not has_own_id else lists[:1] or [place]
