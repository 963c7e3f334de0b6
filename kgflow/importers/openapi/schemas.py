"""JSON Schemas, with allOf, oneOf and anyOf taken together."""

import json
import math
from contextlib import suppress
from functools import cached_property
from itertools import product

from kgflow.core.action import Value
from kgflow.importers.openapi.parts import Part

_MOST_MEMBERS = 200


class Schemas:
    def __init__(self) -> None:
        self._known: dict[tuple[int, str], Schema] = {}

    def of(self, part: Part) -> "Schema":
        key = id(part.value), part.note
        if key not in self._known:
            self._known[key] = Schema(part, self)
        return self._known[key]


class Schema:
    def __init__(self, part: Part, schemas: Schemas) -> None:
        self._part, self._schemas = part, schemas

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Its own name, or else those of what it is made of."""
        if self._part.name:
            return (self._part.name,)
        parts = (each for key in ("allOf", "oneOf", "anyOf") for each in self._part[key])
        return tuple(each.name for each in parts if each.name)

    @cached_property
    def type(self) -> str:
        for member in self._members:
            for each in (member["type"], *member["type"]):
                if each.keyword not in ("", "null"):
                    return each.keyword
        return "object" if self.properties else "array" if self._first("items") else ""

    @cached_property
    def description(self) -> str:
        return next(filter(None, (each.description for each in self._members)), "")

    @cached_property
    def properties(self) -> dict[str, "Schema"]:
        """A later part of an allOf refines an earlier one. Of alternatives, the first counts."""
        found: dict[str, Schema] = {}
        sure = {id(each.value) for each in self._sure}
        for member in self._members:
            for name, part in member["properties"].items():
                if name not in found or id(member.value) in sure:
                    found[name] = self._schemas.of(part)
        return found

    @cached_property
    def required(self) -> set[str]:
        """Of several alternatives, what all of them require."""
        names = _required_by(self._sure)
        for part, key in product(self._sure, ("oneOf", "anyOf")):
            if options := [self._schemas.of(each) for each in _alternatives(part, key)]:
                names |= set.intersection(*(_required_by(each._sure) for each in options))
        return names

    @cached_property
    def item(self) -> "Schema":
        """Of an array's items; of anything else, itself."""
        return self._schemas.of(self._first("items")) if self.type == "array" else self

    @property
    def format(self) -> str:
        return self._first("format").keyword

    @property
    def read_only(self) -> bool:
        return self._first("readOnly").flag

    @property
    def default(self) -> Value | None:
        return self.value(self._first("default"))

    @property
    def minimum(self) -> Value | None:
        return self.value(self._first("minimum"))

    @cached_property
    def choices(self) -> tuple[Value, ...]:
        listed = (part for each in self._members for part in (*each["enum"], each["const"]))
        values = (self.value(part) for part in listed)
        return tuple(dict.fromkeys(value for value in values if value not in (None, "")))

    def value(self, part: Part) -> Value | None:
        """As its type has it, however the document spells it."""
        if self.type == "string" or not part.text:
            return part.text or None
        if self.type == "boolean":
            return part.flag
        with suppress(ValueError, OverflowError, RecursionError):
            if isinstance(value := json.loads(part.text), int | float) and math.isfinite(value):
                return value
        return part.text

    def _first(self, key: str) -> Part:
        return next((each[key] for each in self._members if key in each), self._part[key])

    @cached_property
    def _members(self) -> list[Part]:
        return self._reached("allOf", "oneOf", "anyOf")

    @cached_property
    def _sure(self) -> list[Part]:
        """The members that hold whichever alternative is taken."""
        return self._reached("allOf", lone=True)

    def _reached(self, *keys: str, lone: bool = False) -> list[Part]:
        """With `lone`, also through an alternative that has only null beside it."""
        parts, seen = [self._part], {id(self._part.value)}
        for part in parts:
            below = [each for key in keys for each in part[key]]
            if lone:
                options = _alternatives(part, "oneOf") + _alternatives(part, "anyOf")
                if len(options) == 1:
                    below += options
            for each in below:
                if id(each.value) not in seen and len(parts) < _MOST_MEMBERS:
                    seen.add(id(each.value))
                    parts.append(each)
        return parts


def _alternatives(part: Part, key: str) -> list[Part]:
    return [each for each in part[key] if each["type"].text != "null"]


def _required_by(parts: list[Part]) -> set[str]:
    return {name.text for each in parts for name in each["required"]}
