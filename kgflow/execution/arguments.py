"""A step's values: said, given, asked for, or chosen among an earlier step's results."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from kgflow.catalog import Catalog
from kgflow.core.action import Port
from kgflow.core.run import Call, Item, Outcome
from kgflow.core.step import Binding, Source, Step
from kgflow.core.wire import Http
from kgflow.errors import InputError
from kgflow.execution.answers import as_declared, hint_for, is_exact, parse_answer
from kgflow.execution.dialogue import Dialogue, NothingFoundError, Question, StoppedError
from kgflow.execution.given import Given
from kgflow.execution.replies import MissingError, read_field
from kgflow.execution.trace import Trace
from kgflow.text.moments import whole_part_of_day
from kgflow.text.parsers import Kind, kind_of

_OPTIONS_NAMED = 8


class Arguments:
    """Resolves the inputs of one flow's steps, against the calls in its trace."""

    def __init__(
        self, catalog: Catalog, dialogue: Dialogue, trace: Trace, given: Given, now: datetime
    ) -> None:
        self._types = catalog.types
        self._dialogue = dialogue
        self._trace = trace
        self._given = given
        self._now = now

    def check_given(self, step: Step) -> None:
        """Raises InputError where a given value is not of its input's type."""
        for port in step.action.inputs:
            self._from_given(step, port, "")

    def of(self, step: Step) -> tuple[dict[str, Any], dict[str, str]]:
        """The values by key, and labels for those that were looked up.

        Raises:
            StoppedError: there is no value for an input.
        """
        inputs: dict[str, Any] = {}
        labels: dict[str, str] = {}
        day = ""
        # Days come first, since a time that is asked for falls on the day that was said.
        for port in sorted(step.action.inputs, key=lambda port: not self._is_day(port)):
            items = self._from_given(step, port, day) or [
                item
                for binding in step.inputs
                if binding.key == port.key
                for item in self._from_binding(step, port, binding, day)
            ]
            if not items:
                continue
            values = list({repr(item.value): item.value for item in items}.values())
            inputs[port.key] = values if port.many else values[0]
            if any(item.label for item in items):
                labels[port.key] = "; ".join(item.label or str(item.value) for item in items)
            day = day or (str(values[0]) if self._is_day(port) else "")
        return {p.key: inputs[p.key] for p in step.action.inputs if p.key in inputs}, labels

    def choose(self, question: Question, options: Sequence[Item]) -> list[int]:
        places = list(dict.fromkeys(self._dialogue.choose(question, options)))
        valid = all(0 <= place < len(options) for place in places)
        if not places or not valid or (len(places) > 1 and not question.many):
            named = "".join(f"\n  {each.label}" for each in options[:_OPTIONS_NAMED])
            if len(options) > _OPTIONS_NAMED:
                named += f"\n  and {len(options) - _OPTIONS_NAMED} more"
            raise StoppedError(
                f"{question.problem} Nobody chose one for '{question.key}'. "
                f"Say more exactly which, or give --set {question.key}=VALUE.{named}"
            )
        return places

    def _is_day(self, port: Port) -> bool:
        return kind_of(port, self._types[port.type]) is Kind.DATE

    def _from_given(self, step: Step, port: Port, day: str) -> list[Item]:
        items = []
        for given in self._given.get((step.id, port.key), ()):
            value = self._parse(step, port, given, day) if isinstance(given, str) else given
            if value is None:
                hint = hint_for(port, self._types[port.type]) or "some text"
                raise InputError(f"The value of '{port.key}' is not valid. Give {hint}.")
            items.append(Item(value, ""))
        return items

    def _from_binding(self, step: Step, port: Port, binding: Binding, day: str) -> list[Item]:
        if binding.source is Source.DEFAULT:
            return [Item(binding.value, "")]
        if binding.source is Source.STEP:
            try:
                return self._from_step(step, port, binding)
            except NothingFoundError as nothing:
                askable = self._types[port.type].known_by_heart
                if askable and (answer := self._ask(step, port, str(nothing), day)):
                    return answer
                raise
        problem = ""
        if binding.phrase:
            if (value := self._usable(step, port, binding.phrase.text, binding.value)) is not None:
                return [Item(value, "")]
            problem = f'"{binding.phrase.text}" is not exact enough.'
        if answer := self._answered_before(step, port) or self._ask(step, port, problem, day):
            return answer
        raise StoppedError(
            f"{problem} Step {step.id} ({step.action.label}) has no value for '{port.key}'. "
            f"Give --set {port.key}=VALUE.".lstrip()
        )

    def _answered_before(self, step: Step, port: Port) -> list[Item]:
        """A part of the path, such as the repository, is the same for a look-up and its call."""
        for binding in step.inputs if f"{{{port.key}}}" in (step.action.http or "") else ():
            earlier = self._trace.calls.get(str(binding.step))
            if (
                earlier
                and port.key in earlier.inputs
                and earlier.step.action.input(port.key).type == port.type
            ):
                return [Item(earlier.inputs[port.key], "")]
        return []

    def _ask(self, step: Step, port: Port, problem: str, day: str) -> list[Item]:
        hint = hint_for(port, self._types[port.type])
        question = Question(step, port.key, hint, problem, port.many)
        several = port.many and kind_of(port, self._types[port.type]) is not Kind.TEXT
        while text := self._dialogue.ask(question):
            parts = text.split(",") if several and hint != "JSON" else [text]
            values = [self._parse(step, port, part, day) for part in parts]
            if None not in values:
                return [Item(value, "") for value in values]
            question = replace(question, problem=f"That is not {hint or 'a value'}.")
        return []

    def _parse(self, step: Step, port: Port, text: str, day: str) -> Any:
        value = parse_answer(text, port, self._types[port.type], self._now, day)
        return self._usable(step, port, text, value)

    def _usable(self, step: Step, port: Port, words: str, value: Any) -> Any:
        """A function can make sense of a run of days, and an HTTP API cannot."""
        type = self._types[port.type]
        strict = isinstance(step.action.binding, Http)
        if value is None or (strict and not is_exact(value, port, type)):
            return None
        if (
            not strict
            and step.action.read_only
            and kind_of(port, type) is Kind.TIME
            and "T" in value
        ):
            return whole_part_of_day(words, value)
        return as_declared(value, type)

    def _from_step(self, step: Step, port: Port, binding: Binding) -> list[Item]:
        call = self._trace.calls[str(binding.step)]
        if call.outcome is Outcome.NOT_SENT:  # in a dry run
            return [Item(f"<{binding.step}.{binding.output}>", "")]
        source = call.step.action.output(str(binding.output))
        items = list(call.outputs.get(source.key, ()))
        name, whole = source.key, source.wire.together
        items = self._narrow(step, port, call, name, items, whole=whole)
        for key in binding.fields:
            source = next(each for each in self._types[source.type].fields if each.key == key)
            name = f"{name}.{key}"
            items = [field for item in items for field in _field(call, source, item)]
            items = self._narrow(step, port, call, name, items, whole=True)
        return items

    def _narrow(
        self, step: Step, port: Port, call: Call, name: str, items: list[Item], *, whole: bool
    ) -> list[Item]:
        """The results that are meant. Where that is in doubt, only the user says."""
        source = f"{call.step.id} ({call.step.action.label})"
        if not items:
            said = [f'"{each.phrase.text}"' for each in call.step.inputs if each.phrase]
            what = f"no {name.rpartition('.')[2]}" if "." in name else "nothing"
            about = f" for {', '.join(said)}" if said else ""
            raise NothingFoundError(f"Step {source} found {what}{about}.", call)
        key = f"{call.step.id}.{name}"
        places = self._trace.choices.get(key)
        sure = call.complete or places is not None or "." in name
        places = places or list(range(len(items)))
        if not sure or (
            len(places) > 1 and not (port.many and (whole or key in self._trace.choices))
        ):
            count = f"{len(places)}{'' if sure else ', and yours may be another'}"
            question = Question(step, port.key, "", f"Step {source} found {count}.", port.many)
            places = [places[n] for n in self.choose(question, [items[place] for place in places])]
            self._trace.chose(key, places)
        return [items[place] for place in places]


def _field(call: Call, field: Port, item: Item) -> list[Item]:
    try:
        return read_field(field, item.value)
    except MissingError as error:
        source = f"{call.step.id} ({call.step.action.label})"
        raise StoppedError(f"Step {source} gave a value with nothing at {error}.") from error
