"""The AND/OR graph priced for one problem. Sets of mentions and of actions are held as bits."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache, reduce
from operator import or_

from rdflib import URIRef

from kgflow.core.action import Action, Port
from kgflow.core.mention import Reading, Slot
from kgflow.search.bindings.space import Need, Space, Suppliers
from kgflow.search.problem import Problem

Offer = tuple[int, Reading]
"""A mention's number, and how it reads in some slot."""


@dataclass(frozen=True, slots=True)
class Outlook:
    """The least that some open inputs will take. Its parts never overestimate."""

    cost: float = 0.0
    mentions: int = 0
    """The mentions that they could still read."""
    depth: float = 0
    """The longest chain of calls that one of them needs."""
    landmarks: tuple[Suppliers, ...] = ()
    """Sets of actions, one of each of which the flow must call."""

    def __add__(self, other: "Outlook") -> "Outlook":
        return Outlook(
            self.cost + other.cost,
            self.mentions | other.mentions,
            max(self.depth, other.depth),
            self.landmarks + other.landmarks,
        )


@dataclass(frozen=True, slots=True)
class Choices:
    """One input, with what this problem offers for it."""

    need: Need
    offers: list[Offer]
    given: list[tuple[int, URIRef, tuple[str, ...]]]
    prompted: dict[Action, int]
    """The callees that could read mentions, with those mentions."""
    unprompted: list[tuple[float, Action]]
    """All the callees, by the least that each costs where it reads none."""
    outlook: Outlook


@dataclass(frozen=True, slots=True)
class Node:
    """An action in a role, under one of the goals."""

    action: Action
    bit: int
    inputs: tuple[Choices, ...]
    ahead: tuple[Outlook, ...]
    """For each input, the outlook of it and those after it."""
    cues: list[Offer]


class Pricing:
    def __init__(self, space: Space, problem: Problem) -> None:
        self._space = space
        self._problem = problem
        self._offers: dict[tuple[int, Slot], list[Offer]] = defaultdict(list)
        for number, mention in enumerate(problem.mentions):
            for slot, reading in mention.readings.items():
                self._offers[mention.goal, slot].append((number, reading))
        self.node = cache(self._node)
        self.ignoring = cache(self._ignoring)
        self._listening = cache(self._listening_for)

    def _node(self, action: Action, role: Port | None, goal: int) -> Node:
        needs = self._space.needs((action, role), goal)
        inputs = tuple(self._choices(need, goal) for need in needs if not self._is_moot(need, goal))
        cues = self._offers.get((goal, Slot.of(action, None, role)), [])
        return Node(action, self._space.bit(action), inputs, _ahead(inputs), cues)

    def _is_moot(self, need: Need, goal: int) -> bool:
        """Whether it can only be left out, as most options of an imported call are."""
        has_value = need.port.default is not None or need.suppliers.supplies or self._problem.have
        return need.port.optional and not has_value and (goal, need.slot) not in self._offers

    def _choices(self, need: Need, goal: int) -> Choices:
        costs, port, suppliers = self._problem.costs, need.port, need.suppliers
        offers = self._offers.get((goal, need.slot), []) if need.slot else []
        given = list(self._space.catalog.links.routes_from(self._problem.have, port.type))
        listening = self._listening(goal, port.type if need.sayable else None).get(need.role, {})
        prompted = {each: heard for each, heard in listening.items() if each in suppliers.supplies}
        mentions = sum(1 << number for number, _ in offers)
        for heard in prompted.values():
            mentions |= heard

        outlook = Outlook(0, mentions)
        if port.required and not given:
            direct = [reading.cost for _, reading in offers]
            if need.askable:
                direct.append(costs.ask)
            least = min([*direct, costs.link] if suppliers.supplies or not direct else direct)
            outlook = Outlook(least, mentions, need.depth, () if direct else (suppliers,))
        unprompted = (
            self._space.unprompted(suppliers, costs, need.sayable) if suppliers.callees else []
        )
        return Choices(need, offers, given, prompted, unprompted, outlook)

    def _listening_for(
        self, goal: int, sayable: URIRef | None
    ) -> dict[Port | None, dict[Action, int]]:
        """By role, the callees that could read mentions, themselves or by their feeders.

        A name is no reason to look up a name, so words for the `sayable` type prompt no call.
        """
        heard = {
            s: sum(1 << n for n, _ in offers)
            for (g, s), offers in self._offers.items()
            if g == goal and s.subject != sayable
        }
        listening: dict[Port | None, dict[Action, int]] = defaultdict(dict)
        below = self._space.slot_map(self._problem.goals[goal]).below if heard else {}
        for (action, role), slots in below.items():
            mentions = reduce(or_, map(heard.__getitem__, slots.intersection(heard)), 0)
            if mentions and action.may_supply and self._space.depths.can_run(action):
                listening[role][action] = mentions
        return listening

    def _ignoring(self, heard: int) -> float:
        """What a flow pays that reads no mention outside this set."""
        mentions = enumerate(self._problem.mentions)
        return sum(mention.ignored for number, mention in mentions if not heard >> number & 1)


def _ahead(inputs: tuple[Choices, ...]) -> tuple[Outlook, ...]:
    outlooks = [Outlook()]
    for choices in reversed(inputs):
        outlooks.append(choices.outlook + outlooks[-1])
    return tuple(reversed(outlooks))
