"""A flow that the search has found, with the operators that its clauses ask for."""

from collections.abc import Sequence
from dataclasses import replace

from kgflow.catalog import Catalog
from kgflow.core.flow import Flow
from kgflow.core.mention import said_binding
from kgflow.core.operators import Op, Operator
from kgflow.core.phrase import Phrase
from kgflow.core.step import Binding, Source, Step
from kgflow.networks.operands import Label
from kgflow.nlu.operators import OperatorMention, Placed
from kgflow.nlu.requests import Request
from kgflow.planning.antecedents import lists_meant_whole
from kgflow.planning.clauses import steps_by_goal
from kgflow.planning.edits import with_earlier_result, with_edits
from kgflow.planning.parameters import with_parameters
from kgflow.planning.repeating import repeated
from kgflow.text.lexicon import roots

_ONE_FOR_A_STEP = (Op.ORDER, Op.SKIP, Op.TAKE, Op.REDUCE)


def operated(
    flow: Flow, requests: Sequence[Request], catalog: Catalog
) -> tuple[Flow, list[Placed]]:
    """The flow with its operators, and the operator mentions that were placed on a step."""
    steps, placed = {step.id: step for step in flow.steps}, []
    clauses = steps_by_goal(flow, [each.goal for each in requests])
    for number, (request, own) in enumerate(zip(requests, clauses, strict=True)):
        for step in own:
            steps[step.id] = _with_all_values(step, request)
        for mention in request.operators.mentions:
            place = request.operators.place(mention, own)
            if place and (taker := _taking(place, steps[place.step], own)):
                steps[taker.id] = taker
                placed.append(place)
        goal = with_edits(steps[own[-1].id], request.intent.text, catalog)
        placed = [each for each in placed if each.step != goal.id or _is_kept(each, goal)]
        made = [clause[-1] for clause in clauses[:number]]
        steps[goal.id] = with_earlier_result(goal, made, request.intent.text, catalog)
    plural = {p.step: p.mention.phrase for p in placed if p.mention.label is Label.EACH}
    plural |= lists_meant_whole([steps[own[-1].id] for own in clauses], requests, catalog)
    finished = list(repeated(list(steps.values()), plural))
    unread = _unread(finished, placed, requests)
    return replace(flow, steps=tuple(with_parameters(finished, unread, catalog))), placed


def _unread(
    steps: Sequence[Step], placed: Sequence[Placed], requests: Sequence[Request]
) -> set[str]:
    """The words that are in no value or test, apart from each clause's first word, its verb."""
    read = [binding.phrase for step in steps for binding in step.inputs if binding.phrase]
    read += [
        each.mention.phrase for each in placed if each.mention.label in (Label.WHERE, Label.IF)
    ]
    words = (word for request in requests for word in request.intent.text.words[1:])
    return {
        w.text.lower() for w in words if not any(each.overlaps(w.start, w.end) for each in read)
    }


def _with_all_values(step: Step, request: Request) -> Step:
    """The step with every value of an enumeration, of which the search bound only the first."""
    for mention in (each for each in request.mentions if each.others):
        if first := next((b for b in step.inputs if b.phrase == mention.phrase), None):
            type = step.action.input(first.key).type
            others = {
                reading.value or other.phrase: said_binding(first.key, other.phrase, reading)
                for other in mention.others
                for slot, reading in other.readings.items()
                if slot.subject == type and (reading.value != first.value or reading.is_asked)
            }
            at = step.inputs.index(first) + 1
            inputs = (*step.inputs[:at], *others.values(), *step.inputs[at:])
            is_list = step.action.input(first.key).many
            repeats = () if is_list or not others else (Operator(Op.EACH, value=step.id),)
            return replace(step, inputs=inputs, operators=repeats)
    return step


def _taking(place: Placed, step: Step, clause: Sequence[Step]) -> Step | None:
    """The step with a mention's operators added.

    It is None where the flow reads the words otherwise, or the step has such an operator already.
    """
    mention, kinds = place.mention, {each.kind for each in place.operators}
    if step.having(*kinds.intersection(_ONE_FOR_A_STEP)):
        return None
    if any(_overlaps(each.cue, mention) for each in clause):
        return None
    shared = [(s, b) for s in clause for b in s.inputs if _overlaps(b.phrase, mention)]
    if not all(other.id == step.id and _may_share(place, step, b) for other, b in shared):
        return None
    # A limit on the server would cut the list before it is sorted.
    limits = [b for _, b in shared if kinds - {Op.WHERE} and not isinstance(b.value, str)]
    inputs = [binding for binding in step.inputs if binding not in limits]
    if mention.label is Label.EACH:
        return step
    if place.operand.is_input and mention.label in (Label.WHERE, Label.CLEAR):
        (said,) = place.operators
        if any(binding.key == said.field for binding in inputs):
            return None
        binding = Binding(said.field, Source.UTTERANCE, said.phrase, said.value)
        return replace(step, inputs=(*inputs, binding))
    fresh = [each for each in place.operators if str(each) not in map(str, step.operators)]
    return replace(step, inputs=tuple(inputs), operators=(*step.operators, *fresh))


def _may_share(place: Placed, step: Step, binding: Binding) -> bool:
    """Whether an option of the call does with the same words what the operator does."""
    if not step.action.input(binding.key).optional:
        return False
    if place.mention.label in (Label.ORDER, Label.TAKE):
        return True
    is_alike = roots(binding.key) == roots(place.operand.key) and not place.operand.is_input
    return is_alike and not any(each.excludes for each in place.operators)


def _is_kept(place: Placed, goal: Step) -> bool:
    """Whether a mention still has its operator, since `with_edits` may drop an add or a remove."""
    is_edit = place.mention.label in (Label.ADD, Label.REMOVE)
    return not is_edit or str(place.operators[0]) in map(str, goal.operators)


def _overlaps(phrase: Phrase | None, mention: OperatorMention) -> bool:
    return bool(phrase and phrase.overlaps(mention.phrase.start, mention.phrase.end))
