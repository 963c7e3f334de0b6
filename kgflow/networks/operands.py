"""Operands: what an operator may apply to in a flow, with features for the operator tagger."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from rdflib import RDF
from torch import Tensor

from kgflow.catalog import Catalog
from kgflow.catalog.attributes import attributes_of, checked_by, main_output, target_binding
from kgflow.core.action import Action, Port, Value
from kgflow.core.step import Step
from kgflow.core.wire import Place
from kgflow.namespace import as_words
from kgflow.networks.encoders import Vectors
from kgflow.networks.text import Featurizer, Text
from kgflow.text.lexicon import FUNCTION_WORDS, roots
from kgflow.text.parsers import Kind, kind_of

FEATURES = len(Kind) + 10 + 16 + 10
HINTS = 2
_MOST_CHOICES = 12
_EMPTY = roots("is has at on of num count date")
_FUNCTION_ROOTS = roots(" ".join(FUNCTION_WORDS))
_NEARBY, _PREFIX, _LONGEST_VALUE = 3, 4, 4


class Label(IntEnum):
    """The kind of operator that some words ask for. A trained model relies on this order."""

    WHERE = 0
    IF = auto()
    ORDER = auto()
    TAKE = auto()
    COUNT = auto()
    SUM = auto()
    MEAN = auto()
    MIN = auto()
    MAX = auto()
    EACH = auto()
    FIELD = auto()
    ADD = auto()
    REMOVE = auto()
    CLEAR = auto()


class Operand(NamedTuple):
    """An attribute or an input, perhaps with a choice. With no port, it is the results."""

    port: Port | None = None
    choice: Value | None = None
    is_input: bool = False

    @property
    def key(self) -> str:
        return self.port.key if self.port else ""


@dataclass(frozen=True, slots=True, eq=False)
class Table:
    """One action's operands for one label, with the features that do not depend on the request."""

    operands: list[Operand]
    vectors: Tensor
    traits: Vectors
    roots: list[tuple[frozenset[str], frozenset[str]]]
    """For each operand, the roots of its key and of its choice."""
    categories: list[list[frozenset[str]]]
    """For each operand, the roots of each value that the graph's individuals have for it."""


class Site(NamedTuple):
    """A step where an operator may stand."""

    action: Action
    """The action whose results or inputs the operator applies to."""
    place: tuple[bool, ...]
    """Features of the step's place in the flow. The first is whether it is the goal."""
    gives: str
    """The field that the next step takes from it."""


class Operands:
    """The operands of one catalog's actions. Each table is built on first use."""

    def __init__(self, catalog: Catalog, featurizer: Featurizer) -> None:
        self._catalog, self._featurizer = catalog, featurizer
        self.table = cache(self._table)
        self._noun = cache(self._noun_of)

    def sites(self, label: Label, steps: Sequence[Step]) -> Iterator[tuple[Step, Site]]:
        """The steps where an operator may stand, among one clause's `steps` with the goal last."""
        goal, target = steps[-1], target_binding(steps[-1], self._catalog)
        for step in steps:
            if not (action := self._action_for(label, step, steps)):
                continue
            uses = [b for each in steps for b in each.inputs if b.step == step.id]
            names = {port.key for port in step.action.inputs if port.wire.picks}
            place = (
                step is goal,
                step.id in goal.feeders,
                bool(target and target.step == step.id),
                any(binding.key in names for binding in step.inputs),
                goal.action.writes,
            )
            yield step, Site(action, place, "".join(uses[0].fields[:1] if uses else ()))

    def hints(self, text: Text) -> Tensor:
        """[words, HINTS]: whether each word is in a value that the graph has, or in a flag's name.

        They tell "in the kitchen" as a filter from the same words as a place to look in.
        """
        hints = np.zeros((len(text.words), HINTS), np.float32)
        spelt = [roots(word.text) for word in text.words] if self._hinted else []
        for start in range(len(spelt)):
            for stop in range(start + 1, min(start + _LONGEST_VALUE, len(spelt)) + 1):
                hint = self._hinted.get(frozenset().union(*spelt[start:stop]))
                if hint is not None and spelt[start] and spelt[stop - 1]:
                    hints[start:stop, hint] = 1
        return torch.from_numpy(hints)

    @cached_property
    def _hinted(self) -> dict[frozenset[str], int]:
        catalog, hinted = self._catalog, dict[frozenset[str], int]()
        actions = catalog.actions.values() if catalog.individuals.exist else ()
        listed = {port.type for each in actions for port in each.outputs if port.many}
        for type in (catalog.types[each] for each in sorted(listed)):
            values = chain(*catalog.individuals.categories(type.iri).values())
            hinted |= dict.fromkeys(map(roots, values), 0)
            flags = (
                p.key for p in type.stated_parts if kind_of(p, catalog.types[p.type]) is Kind.FLAG
            )
            hinted |= {roots(key) - _EMPTY: 1 for key in flags}
        return {words: hint for words, hint in hinted.items() if words - _FUNCTION_ROOTS}

    def counted(self, action: Action, noun: str) -> Port | None:
        """The attribute that says how many each result has, as in "how many comments in all"."""
        wanted, types = roots(noun), self._catalog.types
        if not wanted.isdisjoint(self._noun(action)[1]):
            return None
        named = (p for p in attributes_of(action, self._catalog) if roots(p.key) - _EMPTY == wanted)
        return next((p for p in named if p.many or kind_of(p, types[p.type]) is Kind.NUMBER), None)

    def features(self, text: Text, words: range, table: Table, site: Site) -> Tensor:
        """[operands, FEATURES]: how each operand matches an operator's words and those nearby."""
        spelt = [roots(word.text) for word in text.words]
        before = slice(max(words.start - _NEARBY, 0), words.start)
        inside, after = slice(words.start, words.stop), slice(words.stop, words.stop + _NEARBY)
        cosines = (text.states @ table.vectors.T).numpy()
        own, said = set().union(*spelt[inside]), set().union(*spelt)
        near = set().union(*spelt[before], *spelt[after])
        prefixes = {each.removeprefix("un")[:_PREFIX] for each in own}
        spelling = [
            (
                *(len(key & each) / (len(key) or 1) for each in (own, near, said)),
                *(len(choice & each) / (len(choice) or 1) for each in (own, said)),
                bool(key & own),
                min(len(key & own), 3) / 2,
                sum(each[:_PREFIX] in prefixes for each in key) / (len(key) or 1),
                bool(key) and key <= own,
                bool(site.gives) and operand.key == site.gives,
                any(value <= own for value in values),
                any(value & own - _FUNCTION_ROOTS for value in values),
            )
            for operand, (key, choice), values in zip(
                table.operands, table.roots, table.categories, strict=True
            )
        ]
        best = cosines[inside].max(0)
        meaning = np.stack([best, best - best.max(), cosines[inside].mean(0), cosines.max(0)], 1)
        vector, noun = self._noun(site.action)
        likeness = (text.states @ vector).numpy()
        whole = [*site.place, *(likeness[each].max(initial=0) for each in (before, inside, after))]
        whole += [any(noun & word for word in spelt[each]) for each in (before, after)]
        columns = [table.traits, np.array(spelling), 3 * meaning, np.tile(whole, (len(best), 1))]
        return torch.from_numpy(np.hstack(columns, dtype=np.float32))

    def _action_for(self, label: Label, step: Step, steps: Sequence[Step]) -> Action | None:
        action, is_goal = step.action, step is steps[-1]
        output = main_output(action)
        # A reply with no schema may well be a list.
        lists = output.many if output else bool(action.http)
        match label:
            case Label.IF:
                return checked_by(step, steps, self._catalog) if is_goal and action.writes else None
            case Label.ADD | Label.REMOVE | Label.CLEAR:
                applies = is_goal and action.writes
            case Label.WHERE | Label.ORDER | Label.TAKE:
                applies = lists and not (is_goal and action.writes)
            case Label.SUM | Label.MEAN | Label.MIN | Label.MAX:
                applies = lists and is_goal and not action.writes
            case Label.EACH:
                applies = lists and not is_goal
            case _:
                applies = is_goal and not action.writes
        return action if applies else None

    def _table(self, label: Label, action: Action, is_goal: bool) -> Table:
        operands = list(self._operands(label, action, is_goal))
        if label in (Label.WHERE, Label.IF):
            operands += [
                each._replace(choice=choice)
                for each in operands
                if each.port and len(choices := self._choices(each.port, action)) <= _MOST_CHOICES
                for choice in choices
            ]
        output = main_output(action)
        known = self._catalog.individuals.categories(output.type) if output else {}
        return Table(
            operands,
            self._featurizer.vectors(list(map(describe_operand, operands))),
            np.array(list(map(self._traits, operands)), np.float32),
            [
                (roots(each.key) - _EMPTY or roots(each.key), roots(str(each.choice or "")))
                for each in operands
            ],
            [list(filter(None, map(roots, known.get(each.key, ())))) for each in operands],
        )

    def _operands(self, label: Label, action: Action, is_goal: bool) -> Iterator[Operand]:
        attributes, output = attributes_of(action, self._catalog), main_output(action)
        scope = self._catalog.links.scope(action)
        inputs = [
            Operand(port, is_input=True)
            for port in action.inputs
            if port.key not in scope and not port.wire.picks and port.wire.place is not Place.HEADER
        ]
        match label:
            case Label.TAKE | Label.EACH:
                yield Operand()
            case Label.COUNT if output and not output.many:
                yield from (Operand(port) for port in attributes if port.many)
            case Label.COUNT:
                yield Operand()
            case Label.CLEAR:
                yield from inputs
            case Label.ADD | Label.REMOVE:
                yield from (each for each in inputs if each.port and each.port.many)
            case _:  # beside `assignees`, `assignee` is only the first of them
                lists = {roots(port.key) for port in attributes if port.many}
                yield from (Operand(p) for p in attributes if p.many or roots(p.key) not in lists)
        if label is Label.WHERE and output and not (attributes or action.is_imported):
            yield Operand()
        if label is Label.WHERE and action.http and not is_goal:  # a goal's inputs are slots
            known = {roots(port.key) for port in attributes}
            yield from (
                e for e in inputs if e.port and e.port.optional and roots(e.key) not in known
            )

    def _choices(self, port: Port, action: Action) -> Sequence[Value]:
        """An attribute's choices. Often only the input that filters by it declares them."""
        types = self._catalog.types
        alike = (each for each in (port, *action.inputs) if roots(each.key) == roots(port.key))
        lists = (types[e.type].choices for e in alike if kind_of(e, types[e.type]) is Kind.CHOICE)
        return next(lists, ())

    def _traits(self, operand: Operand) -> list[float]:
        port = operand.port
        type = self._catalog.types[port.type] if port else None
        kind = kind_of(port, type) if port and type else None
        words = as_words(operand.key).split()
        return [
            *(each is kind for each in Kind),
            port is None,
            operand.is_input,
            operand.choice is not None,
            bool(port and port.many),
            bool(port and port.wire.nullable),
            bool(type and (type.complex or type.datatype == RDF.JSON)),
            "." in operand.key,
            min(len(words), 4) / 4,
            words[-1:] == ["id"],
            words[-1:] == ["url"],
        ]

    def _noun_of(self, action: Action) -> tuple[Tensor, frozenset[str]]:
        output = main_output(action)
        noun = self._catalog.types[output.type].label if output else action.label
        return self._featurizer.vectors([noun])[0], roots(noun)


def describe_operand(operand: Operand) -> str:
    words = as_words(operand.key) or "itself"
    return words if operand.choice is None else f"{words} = {as_words(str(operand.choice))}"
