"""One call of a flow, and where each of its values comes from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from kgflow.core.action import Action, Value
from kgflow.core.operators import Op, Operator
from kgflow.core.phrase import Phrase


class Source(StrEnum):
    """Where an input's value comes from."""

    UTTERANCE = "utterance"
    STEP = "step"
    USER = "user"
    GIVEN = "given"
    DEFAULT = "default"
    EARLIER = "earlier"
    """An earlier turn of a conversation."""


@dataclass(frozen=True, slots=True)
class Binding:
    """One value for an input. It has several where it takes a list, or its step repeats."""

    key: str
    source: Source
    phrase: Phrase | None = None
    value: Value | None = None
    """The parsed phrase, the default, or the given type. None for a time too vague to parse."""
    step: str | None = None
    output: str | None = None
    fields: tuple[str, ...] = ()
    label: str = ""
    """How a person knows the thing that a value from an earlier turn stands for."""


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
    operators: tuple[Operator, ...] = ()

    def having(self, *kinds: Op) -> list[Operator]:
        return [each for each in self.operators if each.kind in kinds]

    @property
    def each(self) -> str | None:
        """The id of the step over whose results it repeats, or its own for several said values."""
        return next((str(each.value) for each in self.operators if each.kind is Op.EACH), None)

    @property
    def feeders(self) -> list[str]:
        """The ids of the steps whose results it takes."""
        return [binding.step for binding in self.inputs if binding.step]
