"""One step, from its values to its result in the trace."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from kgflow.core.run import Call, Item, Outcome
from kgflow.core.step import Step
from kgflow.errors import CallError, KgflowError, NeedsAnswer
from kgflow.execution.arguments import Arguments
from kgflow.execution.callers import Caller, Inputs
from kgflow.execution.context import Context
from kgflow.execution.dialogue import Dialogue, Question, StoppedError
from kgflow.execution.labels import label
from kgflow.execution.masking import Mask, stray_secret
from kgflow.execution.paging import Pages
from kgflow.execution.picking import pick
from kgflow.execution.replies import MissingError, read_output
from kgflow.execution.trace import Trace


class Steps:
    """Takes the steps of one flow. What it holds and shows is masked; only what it sends is not."""

    def __init__(
        self,
        arguments: Arguments,
        dialogue: Dialogue,
        trace: Trace,
        mask: Mask,
        new_context: Callable[[], Context],
        *,
        dry_run: bool,
    ) -> None:
        self._arguments = arguments
        self._dialogue = dialogue
        self._trace = trace
        self._mask = mask
        self._new_context = new_context
        self._dry_run = dry_run

    def take(self, step: Step, caller: Caller) -> None:
        """Raises StoppedError unless the step is done, now or before."""
        before = self._trace.calls.get(step.id)
        if before and before.outcome is Outcome.UNKNOWN:
            before = self._settle(before)
            if before.outcome is not Outcome.DONE:
                self._make(replace(before, outcome=Outcome.NOT_SENT, error=""), caller)
                return
        if before and before.outcome is Outcome.DONE:
            return
        inputs, labels = self._arguments.of(step)
        self._refuse_stray_secrets(step, caller, inputs)
        while True:
            try:
                self._make(self._prepared(step, caller, inputs, labels), caller)
                return
            except NeedsAnswer as need:
                inputs = inputs | {need.key: self._answer(step, need, inputs.get(need.key))}

    def _settle(self, call: Call) -> Call:
        took_effect = self._dialogue.took_effect(call)
        if took_effect is None:
            raise StoppedError(
                f"The outcome of {_name(call.step)} is unknown. Look on the server, then resume "
                "with --outcome done or --outcome not-done."
            )
        outcome = Outcome.DONE if took_effect else Outcome.FAILED
        self._trace.ended(call := replace(call, outcome=outcome, error=""))
        return call

    def _refuse_stray_secrets(self, step: Step, caller: Caller, inputs: Inputs) -> None:
        passed = self._mask.reveal([inputs.get(each.key) for each in step.inputs if each.step])
        text = json.dumps(passed, ensure_ascii=False, default=str)
        if owner := stray_secret(self._new_context().accounts, text, caller.origin):
            raise StoppedError(
                f"{_name(step, 'Step')} would pass on a secret of the account '{owner.name}'."
            )

    def _prepared(self, step: Step, caller: Caller, inputs: Inputs, labels: dict[str, str]) -> Call:
        hide, target = self._mask.hide, ""
        try:
            if not self._waits_for_a_write(step):
                inputs, target = caller.prepare(self._new_context(), self._mask.reveal(inputs))
        except NeedsAnswer:
            raise
        except Exception as error:
            raise StoppedError(f"{_name(step, 'Step')}: {hide(_explain(error))}") from None
        return Call(step, hide(inputs), caller.writes, hide(target), labels)

    def _waits_for_a_write(self, step: Step) -> bool:
        earlier = (self._trace.calls.get(str(binding.step)) for binding in step.inputs)
        return any(call and call.outcome is Outcome.NOT_SENT for call in earlier)

    def _make(self, call: Call, caller: Caller) -> None:
        step = call.step
        if self._dry_run and (call.writes or self._waits_for_a_write(step)):
            self._trace.calls[step.id] = call
            self._dialogue.report(call)
            return
        if call.writes and not self._dialogue.consent(call):
            self._trace.calls[step.id] = call
            raise StoppedError(f"There is no consent to {_name(step)}, so it was not sent.")
        self._trace.calling(call)
        try:
            pages = caller.call(self._new_context(), self._mask.reveal(dict(call.inputs)))
            call = self._with_outputs(call, pages)
        except Exception as error:
            if isinstance(error, NeedsAnswer) and not call.writes:
                self._trace.ended(replace(call, outcome=Outcome.FAILED))
                raise
            unsure = error.unsure if isinstance(error, CallError) else True
            outcome = Outcome.UNKNOWN if call.writes and unsure else Outcome.FAILED
            call = replace(call, outcome=outcome, error=self._mask.hide(_explain(error)))
        self._trace.ended(call)
        self._dialogue.report(call)
        if call.error:
            unknown = " It may have taken effect." if call.outcome is Outcome.UNKNOWN else ""
            raise StoppedError(f"{_name(step, 'Step')}: {call.error}{unknown}")

    def _with_outputs(self, call: Call, pages: Pages) -> Call:
        ports, replies = call.step.action.outputs, self._mask.hide(pages.replies)
        call = replace(call, outcome=Outcome.DONE, complete=pages.complete)
        if replies == [None] and call.writes:
            return call
        if not ports:
            shown = replies[0] if isinstance(replies[0], list) else replies[:1]
            return replace(call, outputs={"reply": tuple(Item(v, label(v)) for v in shown)})
        outputs = {}
        try:
            for port in ports:
                pages_read = replies if port.many else replies[:1]
                found = (i for r in pages_read for i in read_output(port, r, whole=len(ports) == 1))
                outputs[port.key] = tuple({repr(item.value): item for item in found}.values())
        except MissingError as error:
            # A write has happened all the same, and must not happen again.
            outcome = Outcome.DONE if call.writes else Outcome.FAILED
            made = "It was carried out, but its" if call.writes else "Its"
            message = f"{made} reply has nothing at {error}. Check the output's kgf:select."
            return replace(call, outcome=outcome, outputs=outputs, error=message)
        return self._picked(replace(call, outputs=outputs), searched=pages.searched)

    def _picked(self, call: Call, *, searched: bool) -> Call:
        """What the server's own search found stands, unless a later step needs one of them."""
        action = call.step.action
        for port in (each for each in action.inputs if each.wire.picks and each.key in call.inputs):
            by_server = searched and port.wire.place is not None
            if by_server and action.iri in self._trace.flow.goals:
                continue
            outputs, complete = dict(call.outputs), call.complete
            for key in (each.key for each in action.outputs if each.many and outputs.get(each.key)):
                kept, sure = pick(outputs[key], str(call.inputs[port.key]))
                complete &= sure and bool(kept or not by_server)
                if kept or not by_server:
                    outputs[key] = tuple(kept)
            call = replace(call, outputs=outputs, complete=complete)
        return call

    def _answer(self, step: Step, need: NeedsAnswer, old: Any) -> Any:
        question = Question(step, need.key, problem=self._mask.hide(need.problem))
        if need.options:
            options = [Item(each, each) for each in self._mask.hide(list(need.options))]
            answer = options[self._arguments.choose(question, options)[0]].value
        elif not (answer := self._dialogue.ask(question)):
            missing = f"{_name(step, 'Step')} has no value for '{need.key}'."
            raise StoppedError(f"{question.problem} {missing}".lstrip())
        if need.replacing is None:
            return answer
        return [answer if each == need.replacing else each for each in old]


def _name(step: Step, noun: str = "step") -> str:
    return f"{noun} {step.id} ({step.action.label})"


def _explain(error: Exception) -> str:
    return str(error) if isinstance(error, KgflowError) else f"{type(error).__name__}: {error}"
