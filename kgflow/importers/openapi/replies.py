"""Where in a reply its results are."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from kgflow.core.wire import json_path_step
from kgflow.importers.openapi.identifiers import Key
from kgflow.importers.openapi.operations import VARIABLE, Operation
from kgflow.importers.openapi.schemas import Schema
from kgflow.importers.openapi.wording import noun
from kgflow.namespace import as_words

_ENVELOPES = 4
_LISTS = re.compile(
    r"item|result|data|value|entry|record|content|list|element|row|hit|collection|response|payload"
    r"|body"
)
_ABOUT_THE_REPLY = re.compile(
    r"(.* )?(page|total|count|limit|offset|cursor|token|link|estimate)( .*)?"
    r"|(next|previous|prev)( .*)?|href|kind|etag|ok|success|id|has more|odata .*"
    r"|(.* )?(meta|metadata|pagination|paging)"
)
_ABOUT_THE_CALL = re.compile(r"(.* )?(status|code|message)|version|time ?stamp|self")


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
            selector = self.selector + json_path_step(name)
            yield Place(
                self.name if name != "item" and _LISTS.fullmatch(noun(name)) else name,
                f"{selector}[*]" if is_list else selector,
                schema.item,
                self.many or is_list,
                self.sure and name in self.record.required,
                self.is_main,
            )


def main_parts(operation: Operation) -> list[Place]:
    """The reply, or what it wraps."""
    is_list = operation.reply.type == "array"
    whole = Place("", "$[*]" if is_list else "$", operation.reply.item, is_list)
    last = noun("".join(operation.segments[-1:]))
    parts = [whole]
    for _ in range(_ENVELOPES):
        parts = [inner for outer in parts for inner in _unwrapped(outer, last)]
    if parts == [whole] and _is_a_list_all_the_same(operation):
        return [replace(whole, many=True)]
    return [replace(part, is_main=len(parts) == 1) for part in parts]


def _unwrapped(place: Place, last: str) -> list[Place]:
    members = place.record.properties
    inside = dict(zip(map(noun, members), place.inside(), strict=True))
    if place.many:  # as in [{"product": {…}}]
        wraps = len(members) == 1 and all(each.properties for each in members.values())
        return list(inside.values()) if wraps else [place]
    if "id" in inside and {"name", "title"} & inside.keys():
        return [place]
    records = {name: each for name, each in inside.items() if each.record.properties}
    lists = [e for n, e in records.items() if e.many and (_LISTS.fullmatch(n) or n == last)]
    content = [name for name in inside if not _ABOUT_THE_REPLY.fullmatch(name)]
    if "id" not in inside and (main := lists[:1] or _only_content(records, content, inside)):
        ones = (e for e in records.values() if not e.many and "id" in e.record.properties)
        return [*main, *(each for each in ones if each is not main[0])]
    only_records = content and all(name in records for name in content)
    if only_records and ("id" not in inside or all(records[name].many for name in content)):
        return [records[name] for name in content]
    return lists[:1] or [place]


def _only_content(
    records: Mapping[str, Place], content: Sequence[str], inside: Collection[str]
) -> list[Place]:
    """A record may have a status of its own, so that is passed over only beside a list or data."""
    if wrapped := records.get("data") or records.get("embedded"):
        return [wrapped]
    rest = [name for name in content if name in records or not _ABOUT_THE_CALL.fullmatch(name)]
    rest = [name for name in rest if not name.endswith(("error", "warning"))]
    kept = [name for name in rest if name in records]
    if len(kept) != 1:
        return []
    only, is_alone = records[kept[0]], len(rest) == 1
    is_paged = len(content) < len(inside)
    is_it = (is_alone or is_paged) if only.many else (is_alone and _LISTS.fullmatch(kept[0]))
    return [only] if is_it else []


def _is_a_list_all_the_same(operation: Operation) -> bool:
    """Generated documents often give the schema of one result for a call that lists many."""
    asked = {noun(each.name) for each in operation.parameters if each.place == "query"}
    is_collection = not VARIABLE.search("".join(operation.segments[-1:]))
    is_paged = bool(asked & {"page", "offset"} and asked & {"per page", "page size", "limit"})
    says_so = bool(re.match(r"(?i)lists? |\w+ (all|a list of) ", operation.part["summary"].text))
    end = as_words(operation.subject).removesuffix(" json").rpartition(" ")[2]
    is_plural = noun(end) != end and end in as_words(operation.part["summary"].text).split()
    says_so = says_so or end in ("list", "all") or (is_plural and "{" not in operation.path)
    is_record = Key(operation.topic, "id").holder(operation.reply) is not None
    return operation.lists or (
        operation.reads and is_collection and is_record and bool(is_paged or says_so)
    )
