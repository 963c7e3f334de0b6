"""One call of a flow, and where each of its values comes from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from kgflow.core.action import Action, Value


class Source(StrEnum):
    """Where an input's value comes from."""

    UTTERANCE = "utterance"
    STEP = "step"
    USER = "user"
    GIVEN = "given"
    DEFAULT = "default"


@dataclass(frozen=True, slots=True)
class Phrase:
    """Words of an utterance as typed, and the characters that they span."""

    text: str
    start: int
    end: int

    def overlaps(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end


@dataclass(frozen=True, slots=True)
class Binding:
    """One value for an input. An input that takes a list may have several."""

    key: str
    source: Source
    phrase: Phrase | None = None
    value: Value | None = None
    """The parsed phrase, the default, or the given type. None for a time too vague to parse."""
    step: str | None = None
    output: str | None = None
    fields: tuple[str, ...] = ()


def field_path(keys: Sequence[str]) -> str:
    """Nested fields' keys joined by dots. A dot or a backslash in a key gets a backslash."""
    return ".".join(re.sub(r"[.\\]", r"\\\g<0>", key) for key in keys)


def field_keys(path: str) -> tuple[str, ...]:
    escaped = re.findall(r"(?:\\.|[^.\\])+", path, re.DOTALL)
    return tuple(re.sub(r"\\(.)", r"\1", key) for key in escaped)


def step_id(number: int) -> str:
    """The id of the step that has this many before it."""
    return f"s{number + 1}"


@dataclass(frozen=True, slots=True)
class Step:
    """One call. An optional input that is left out has no binding."""

    id: str
    action: Action
    inputs: tuple[Binding, ...] = ()
    cue: Phrase | None = None
    """The words that call for this step, as "next meeting" calls for a calendar look-up."""
