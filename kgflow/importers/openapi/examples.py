"""The schema that an example shows, for a reply that has no other."""

import json
from contextlib import suppress

from kgflow.importers.openapi.parts import Part

_DEEPEST = 6
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}


def shown_by(example: Part) -> dict[str, object]:
    """An example may be JSON in a text. Its values are kept, since they show what is an id."""
    value = example.value
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return _schema(value, _DEEPEST) if isinstance(value, dict | list) else {}


def _schema(value: object, depth: int) -> dict[str, object]:
    if isinstance(value, dict) and depth:
        members = {str(key): _schema(each, depth - 1) for key, each in value.items()}
        return {"type": "object", "properties": members}
    if isinstance(value, list) and depth:
        return {"type": "array", "items": _schema(next(iter(value), None), depth - 1)}
    return {"type": _TYPES[type(value)], "example": value} if type(value) in _TYPES else {}
