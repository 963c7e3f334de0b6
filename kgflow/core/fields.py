"""Paths into records, such as `milestone.title`."""

import re
from collections.abc import Sequence
from typing import Any


def field_path(keys: Sequence[str]) -> str:
    """Nested fields' keys joined by dots. A dot or a backslash in a key gets a backslash."""
    return ".".join(re.sub(r"[.\\]", r"\\\g<0>", key) for key in keys)


def field_keys(path: str) -> tuple[str, ...]:
    escaped = re.findall(r"(?:\\.|[^.\\])+", path, re.DOTALL)
    return tuple(re.sub(r"\\(.)", r"\1", key) for key in escaped)


def column(records: Sequence[Any], field: str) -> list[Any]:
    """A field of each record, or None where one lacks it. A path through a list gives a list."""
    values = list(records)
    for key in field_keys(field):
        values = [each.get(key) if type(each) is dict else _inside(each, key) for each in values]
    return values


def has_field(records: Sequence[Any], field: str) -> bool:
    keys = field_keys(field)
    return not keys or any(isinstance(each, dict) and keys[0] in each for each in records)


def _inside(value: Any, key: str) -> Any:
    if not isinstance(value, list):
        return None
    return [each[key] for each in value if isinstance(each, dict) and each.get(key) is not None]
