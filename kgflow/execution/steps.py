"""A flow's steps, from their values to their results in the trace."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from kgflow.catalog import Catalog
from kgflow.catalog.replacing import may_create
from kgflow.core.run import Call, Item, Outcome
from kgflow.core.step import Step
from kgflow.errors import CallError, KgflowError, NeedsAnswer
from kgflow.execution.arguments import Arguments
from kgflow.execution.callers import Caller, Inputs
from kgflow.execution.context import Context
from kgflow.execution.dialogue import Dialogue, StoppedError
from kgflow.execution.labels import label
from kgflow.execution.masking import Mask, stray_secret
from kgflow.execution.ordering import Waiting, may_change
from kgflow.execution.paging import Pages
from kgflow.execution.repeats import Repeats
from kgflow.execution.results import Picker, with_outputs
from kgflow.execution.trace import Trace
from kgflow.execution.updating import NotInRecord, UpdateCaller


@dataclass(frozen=True, slots=True)
class Steps:
    """Takes the steps of one flow. What it holds and shows is masked; only what it sends is not."""

    catalog: Catalog
    arguments: Arguments
    dialogue: Dialogue
    trace: Trace
    mask: Mask
    picker: Picker
    repeats: Repeats
    new_context: Callable[[], Context]

    def take_all(self, steps: Sequence[tuple[Step, Caller]]) -> None:
        """Raises StoppedError unless each is done, now or before."""
        ready: dict[str, Call] = {}
        for step, caller in steps:
            if (call := self.trace.calls.get(step.id)) and call.outcome is Outcome.UNKNOWN:
                ready |= self._settle(call, caller)
        left = [(step, caller) for step, caller in steps if not self._is_over(step)]
        if any(caller.writes for _, caller in left[:-1]):
            self._look_ahead(left, ready)
        for step, caller in left:
            if not self._is_over(step):
                self._take(step, caller, ready.get(step.id))

    def _is_over(self, step: Step) -> bool:
        call = self.trace.calls.get(step.id)
        return bool(call and (call.outcome is Outcome.DONE or call.wrote))

    def _look_ahead(self, steps: Sequence[tuple[Step, Caller]], ready: dict[str, Call]) -> None:
        """Ask, choose and read all that can be, so that nothing stops the run between writes."""
        writes: list[Waiting] = []
        later: set[str] = set()
        for step, caller in steps:
            if step.id in ready:
                waiting = Waiting(step, ready[step.id].inputs, ready[step.id].labels)
            else:
                waiting = Waiting(step, *self.arguments.of(step, without=later))
            is_free = step.id not in ready and not self.arguments.needs(step, later)
            if caller.writes:
                # An earlier write may make the record that this one reads.
                is_early = isinstance(caller, UpdateCaller) and any(
                    may_create(each.step.action) for each in writes
                )
                if is_free and not is_early:
                    call = self._ready(step, caller)
                    ready |= {} if writes else {step.id: call}
                writes.append(waiting)
            elif is_free and not any(
                may_change(each, waiting, self.trace.flow, self.catalog) for each in writes
            ):
                self._take(step, caller, None)
                continue
            later.add(step.id)

    def _take(self, step: Step, caller: Caller, call: Call | None) -> None:
        while True:
            try:
                self._make(call or self._ready(step, caller), caller)
                return
            except NeedsAnswer as need:
                self.arguments.settle(step, need, self.mask.hide)
                call = None

    def _settle(self, call: Call, caller: Caller) -> dict[str, Call]:
        """The call to make again, if it did not happen. An update starts from a fresh read."""
        took_effect = self.dialogue.took_effect(call)
        if took_effect is None:
            raise StoppedError(
                f"The outcome of {_name(call.step)} is unknown. Look on the server, then resume "
                "with --outcome done or --outcome not-done."
            )
        outcome = Outcome.DONE if took_effect else Outcome.FAILED
        self.trace.ended(call := replace(call, outcome=outcome, error=""))
        if took_effect:
            return {}
        if isinstance(caller, UpdateCaller):
            self.arguments.recall(call.step, caller.without_version(dict(call.inputs)))
            return {}
        return {call.step.id: replace(call, outcome=Outcome.NOT_SENT)}

    def _ready(self, step: Step, caller: Caller) -> Call:
        """The call with all of its values, which may take some questions."""
        while True:
            inputs, labels = self.arguments.of(step)
            self._refuse_stray_secrets(step, caller, inputs)
            try:
                call = self._prepared(step, caller, inputs, labels)
            except NotInRecord as need:
                self.arguments.ask_for(step, need.key, need.problem)
            except NeedsAnswer as need:
                self.arguments.settle(step, need, self.mask.hide)
            else:
                if call.writes and not self.trace.is_dry_run:
                    self.repeats.check(call)
                return call

    def _refuse_stray_secrets(self, step: Step, caller: Caller, inputs: Inputs) -> None:
        passed = self.mask.reveal([inputs.get(each.key) for each in step.inputs if each.step])
        text = json.dumps(passed, ensure_ascii=False, default=str)
        if owner := stray_secret(self.new_context().accounts, text, caller.origin):
            raise StoppedError(
                f"{_name(step, 'Step')} would pass on a secret of the account '{owner.name}'."
            )

    def _prepared(self, step: Step, caller: Caller, inputs: Inputs, labels: dict[str, str]) -> Call:
        hide = self.mask.hide
        call = Call(step, hide(inputs), caller.writes, labels=labels)
        if self._waits_for_a_write(step):
            return call
        try:
            made = caller.prepare(self.new_context(), self.mask.reveal(inputs))
        except NeedsAnswer:
            raise
        except Exception as error:
            raise StoppedError(f"{_name(step, 'Step')}: {hide(_explain(error))}") from None
        call = replace(call, inputs=hide(made.inputs), before=hide(made.before))
        call = replace(call, servers=hide(dict(caller.servers)))
        if made.unchanged is None:
            return replace(call, target=hide(made.target), kept=hide(made.kept))
        record = hide(made.unchanged)
        found = with_outputs(replace(call, writes=False), Pages([record]))
        outputs = {"reply": (Item(record, label(record)),)} if found.error else found.outputs
        return replace(found, outcome=Outcome.DONE, outputs=outputs, error="")

    def _waits_for_a_write(self, step: Step) -> bool:
        earlier = (self.trace.calls.get(str(binding.step)) for binding in step.inputs)
        return any(call and call.outcome is Outcome.NOT_SENT for call in earlier)

    def _make(self, call: Call, caller: Caller) -> None:
        step = call.step
        if self.trace.is_dry_run and (call.writes or self._waits_for_a_write(step)):
            self.trace.calls[step.id] = call
            self.dialogue.report(call)
            return
        if call.writes and not self.dialogue.consent(call):
            self.trace.calls[step.id] = call
            raise StoppedError(f"There is no consent to {_name(step)}, so it was not sent.")
        self.trace.calling(call)
        if not call.unchanged:
            call = self._sent(call, caller)
        self.trace.ended(call)
        self.dialogue.report(call)
        if call.error:
            unknown = " It may have taken effect." if call.outcome is Outcome.UNKNOWN else ""
            raise StoppedError(f"{_name(step, 'Step')}: {call.error}{unknown}")
        feeds = any(b.step == step.id for each in self.trace.flow.steps for b in each.inputs)
        if call.outcome is Outcome.ACCEPTED and feeds:
            raise StoppedError(
                f"{_name(step, 'Step')} is accepted and not finished, and a later step needs its "
                "result. Resume once it has finished."
            )

    def _sent(self, call: Call, caller: Caller) -> Call:
        hide, reveal = self.mask.hide, self.mask.reveal
        try:
            inputs, kept = reveal(dict(call.inputs)), reveal(dict(call.kept))
            pages = caller.call(self.new_context(), inputs, kept)
            shown = {key: hide(getattr(pages, key)) for key in ("replies", "location", "etag")}
            call = with_outputs(call, replace(pages, **shown))
            call = call if call.error else self.picker.picked(call, searched=pages.searched)
        except Exception as error:
            if isinstance(error, NeedsAnswer) and not call.writes:
                self.trace.ended(replace(call, outcome=Outcome.FAILED))
                raise
            unsure = error.unsure if isinstance(error, CallError) else True
            outcome = Outcome.UNKNOWN if call.writes and unsure else Outcome.FAILED
            call = replace(call, outcome=outcome, error=hide(_explain(error)))
        return replace(call, servers=hide(dict(caller.servers)))


def _name(step: Step, noun: str = "step") -> str:
    return f"{noun} {step.id} ({step.action.label})"


def _explain(error: Exception) -> str:
    return str(error) if isinstance(error, KgflowError) else f"{type(error).__name__}: {error}"
