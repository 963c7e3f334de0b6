"""A step's values: said, given, asked for, or chosen among an earlier step's results."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import datetime
from typing import Any

from kgflow.catalog import Catalog
from kgflow.core.action import Port
from kgflow.core.run import Item
from kgflow.core.step import Binding, Source, Step
from kgflow.core.wire import Http
from kgflow.errors import InputError, NeedsAnswer
from kgflow.execution.answers import as_declared, hint_for, is_exact, listed, parse_answer
from kgflow.execution.choices import Choices
from kgflow.execution.clearing import can_be_cleared, cleared, means_nothing
from kgflow.execution.dialogue import Dialogue, NothingFoundError, Question, StoppedError
from kgflow.execution.given import Given
from kgflow.execution.json_text import parse_json
from kgflow.execution.trace import Trace
from kgflow.text.moments import whole_part_of_day
from kgflow.text.parsers import Kind, kind_of


class Arguments:
    """Resolves the inputs of one flow's steps, against the calls in its trace."""

    def __init__(
        self, catalog: Catalog, dialogue: Dialogue, trace: Trace, given: Given, now: datetime
    ) -> None:
        self._catalog, self._types = catalog, catalog.types
        self._dialogue = dialogue
        self.choices = Choices(catalog, dialogue, trace)
        self._trace = trace
        self._given = given
        self._now = now
        self._answers: dict[tuple[str, Binding], list[Item]] = {}
        self._settled: dict[str, dict[str, Any]] = defaultdict(dict)
        """Values that stand in place of any others, by step and key."""

    def check_given(self, step: Step) -> None:
        """Raises InputError where a given value is not of its input's type."""
        for port in step.action.inputs:
            self._from_given(step, port, "")

    def needs(self, step: Step, others: Collection[str]) -> bool:
        """Whether the step takes a result of one of the steps with these ids."""
        return any(
            b.step in others and (step.origin, b.key) not in self._given for b in step.inputs
        )

    def of(
        self, step: Step, *, without: Collection[str] = ()
    ) -> tuple[dict[str, Any], dict[str, str]]:
        """The values by key, and labels for those that were looked up. Nothing is asked twice.

        The results of the steps `without` are not there yet, and are left out.

        Raises:
            StoppedError: there is no value for an input.
        """
        inputs: dict[str, Any] = {}
        labels: dict[str, str] = {}
        settled, day = self._settled[step.origin] | self._settled[step.id], ""
        # Days come first, since a time that is asked for falls on the day that was said.
        for port in sorted(step.action.inputs, key=lambda port: not self._is_day(port)):
            if port.key in settled:
                continue
            if self._is_cleared(step, port):
                inputs[port.key] = cleared(step.action, port, self._catalog)
                continue
            items = self._from_given(step, port, day) or [
                item
                for binding in step.inputs
                if binding.key == port.key and binding.step not in without
                for item in self._from_binding(step, port, binding, day)
            ]
            if not items:
                continue
            is_earlier = any(b.key == port.key and b.source is Source.EARLIER for b in step.inputs)
            if is_earlier and len(items) > 1 and not (port.many or step.each):
                items = [self.choices.referent(step, port.key, items)]
            values = list({repr(item.value): item.value for item in items}.values())
            inputs[port.key] = values if port.many else values[0]
            if any(item.label for item in items):
                labels[port.key] = "; ".join(item.label or str(item.value) for item in items)
            day = day or (str(values[0]) if self._is_day(port) else "")
        return {
            p.key: inputs[p.key] for p in step.action.inputs if p.key in inputs
        } | settled, labels

    def recall(self, step: Step, inputs: dict[str, Any]) -> None:
        """Take up the values of an earlier attempt."""
        self._settled[step.id] |= inputs

    def ask_for(self, step: Step, key: str, problem: str) -> None:
        """Get a value for an input that the flow has no binding for."""
        port = step.action.input(key)
        values = [item.value for item in self._required(step, port, problem, "")]
        self._settled[step.id][key] = values if port.many else values[0]

    def settle(self, step: Step, need: NeedsAnswer, hide: Callable[[Any], Any]) -> None:
        """Get the answer that a function needs."""
        question = Question(step, need.key, problem=hide(need.problem))
        if need.options:
            options = [Item(each, each) for each in hide(list(need.options))]
            answer = options[self.choices.choose(question, options)[0]].value
        elif not (answer := self._dialogue.ask(question)):
            missing = f"Step {step.id} ({step.action.label}) has no value for '{need.key}'."
            raise StoppedError(f"{question.problem} {missing}".lstrip())
        if need.replacing is not None:
            old = self.of(step)[0][need.key]
            answer = [answer if each == need.replacing else each for each in old]
        # A value that no item has is asked for once, and holds for all.
        is_shared = need.replacing is None and all(each.key != need.key for each in step.inputs)
        self._settled[step.origin if is_shared else step.id][need.key] = answer

    def _is_day(self, port: Port) -> bool:
        return kind_of(port, self._types[port.type]) is Kind.DATE

    def _is_cleared(self, step: Step, port: Port) -> bool:
        given = self._given.get((step.origin, port.key))
        if given is None:
            is_empty = any(b.key == port.key and b.phrase and b.value == "" for b in step.inputs)
        else:
            is_empty = means_nothing(given, port, self._types[port.type])
        return is_empty and can_be_cleared(step.action, port, self._catalog, said=given is None)

    def _from_given(self, step: Step, port: Port, day: str) -> list[Item]:
        items = []
        values = self._given.get((step.origin, port.key), [])
        for given in () if not values or self._is_cleared(step, port) else listed(values, port):
            value = self._parse(step, port, given, day) if isinstance(given, str) else given
            if value is None:
                hint = hint_for(port, self._types[port.type]) or "some text"
                raise InputError(f"The value of '{port.key}' is not valid. Give {hint}.")
            items.append(Item(value, ""))
        return items

    def _from_binding(self, step: Step, port: Port, binding: Binding, day: str) -> list[Item]:
        if binding.source in (Source.DEFAULT, Source.EARLIER):
            is_record = binding.source is Source.EARLIER and self._types[port.type].complex
            value = parse_json(str(binding.value)) if is_record else binding.value
            return [Item(value, binding.label)]
        if (step.origin, binding) not in self._answers:
            self._answers[step.origin, binding] = self._resolved(step, port, binding, day)
        return self._answers[step.origin, binding]

    def _resolved(self, step: Step, port: Port, binding: Binding, day: str) -> list[Item]:
        if binding.source is Source.STEP:
            try:
                return self.choices.results_for(step, port, binding)
            except NothingFoundError as nothing:
                askable = self._types[port.type].known_by_heart
                if askable and (answer := self._ask(step, port, str(nothing), day)):
                    return answer
                raise
        problem = ""
        if binding.phrase and binding.value == "":
            problem = f"'{port.key}' cannot be cleared."
        elif binding.phrase:
            if (value := self._usable(step, port, binding.phrase.text, binding.value)) is not None:
                return [Item(value, "")]
            problem = f'"{binding.phrase.text}" is not exact enough.'
        return self._answered_before(step, port) or self._required(step, port, problem, day)

    def _required(self, step: Step, port: Port, problem: str, day: str) -> list[Item]:
        if answer := self._ask(step, port, problem, day):
            return answer
        raise StoppedError(
            f"{problem} Step {step.id} ({step.action.label}) has no value for '{port.key}'. "
            f"Give --set {port.key}=VALUE.".lstrip()
        )

    def _answered_before(self, step: Step, port: Port) -> list[Item]:
        """A part of the path, such as the repository, is the same for a look-up and its call."""
        if f"{{{port.key}}}" not in (step.action.http or ""):
            return []
        sources = {id.partition("[")[0] for id in step.feeders}
        for source in (each for each in self._trace.flow.steps if each.id in sources):
            if not any((p.key, p.type) == (port.key, port.type) for p in source.action.inputs):
                continue
            if (call := self._trace.calls.get(source.id)) and port.key in call.inputs:
                return [Item(call.inputs[port.key], "")]
            if answer := self._answers.get((source.id, Binding(port.key, Source.USER))):
                return answer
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
