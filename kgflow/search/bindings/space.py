"""A catalog as an AND/OR graph: a call needs all its inputs, and an input needs one source."""

from collections import ChainMap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import count

from rdflib import URIRef

from kgflow.catalog import Catalog
from kgflow.core.action import Action, Feed, Port, Supply
from kgflow.core.mention import Slot
from kgflow.search.bindings.depths import Depths
from kgflow.search.problem import Costs, Problem
from kgflow.search.slots import MAX_SLOTS, Site, SlotMap, role_below, takes_steps

Feeds = tuple[frozenset[Feed], ...]


@dataclass(frozen=True, slots=True, eq=False)
class Suppliers:
    """The actions that return one type."""

    supplies: dict[Action, list[Supply]]
    callees: tuple[Action, ...] = ()
    """Those that may be called for it, and can run."""
    mask: int = 0
    cheapest: float = 0.0


@dataclass(frozen=True, slots=True, eq=False)
class Need:
    """One input of an action in a role, with the ways to meet it that hold for any utterance."""

    port: Port
    slot: Slot | None
    askable: bool
    sayable: bool
    twins: frozenset[str]
    """The keys of the action's inputs of this type, its own included."""
    depth: float
    role: Port | None
    suppliers: Suppliers
    dictated: bool
    """Whether it has to take the one supply that a feed gives it."""


class Space:
    """The AND/OR graph, built as far as searches go, and kept from one search to the next.

    Args:
        askable: whether the user may be asked for a type.
        held: types that are at hand besides.
        feeds: for each goal, the supplies that some inputs must take. No other input takes those.
    """

    def __init__(
        self,
        catalog: Catalog,
        askable: Callable[[URIRef], bool],
        held: tuple[URIRef, ...] = (),
        feeds: Feeds = (),
    ) -> None:
        self.catalog = catalog
        self.askable = askable
        self._held, self._feeds = held, feeds
        self._dictated = [{(feed.action, feed.key): feed.supply for feed in own} for own in feeds]
        self.look_ups = {feed.supply.action for own in feeds for feed in own}
        self.depths = Depths(
            catalog, lambda t: askable(t) or any(catalog.links.routes_from(held, t))
        )
        self.needs = cache(lambda site, goal: tuple(self._needs(site, goal)))
        self.slot_map = cache(lambda goal: SlotMap(catalog, goal))
        self.narrowed = lru_cache(maxsize=2000)(self._narrowed)
        self.unprompted = cache(self._unprompted)
        self._suppliers = cache(self._suppliers_of)
        self._places: dict[Action, int] = {}
        self._next_place = count()

    def for_problem(self, problem: Problem) -> "Space":
        """This space, or a new one where the problem puts more types at hand."""
        said = {slot.subject for each in problem.mentions for slot in each.readings if slot.port}
        made = (port.type for goal in problem.goals[:-1] for port in goal.outputs)
        held = (*sorted(type for type in said if not self.askable(type)), *made, *problem.have)
        if not held:
            return self
        space = Space(self.catalog, self.askable, held, self._feeds)
        space.slot_map = self.slot_map
        return space

    def _narrowed(self, actions: frozenset[Action], feeds: Feeds) -> "Space":
        """A space in which only these actions, and others by these feeds, supply anything."""
        supplies = {feed.supply for own in feeds for feed in own}
        space = Space(self.catalog.narrowed(actions, supplies), self.askable, feeds=feeds)
        most = MAX_SLOTS + sum(len(each.action.inputs) + 1 for each in supplies) * 3
        space.slot_map = cache(lambda goal: SlotMap(space.catalog, goal, most + len(goal.inputs)))
        return space

    def bit(self, action: Action) -> int:
        """An action as a member of a set that is held as an integer."""
        if action not in self._places:
            self._places.setdefault(action, next(self._next_place))
        return 1 << self._places[action]

    def _needs(self, site: Site, goal: int) -> Iterator[Need]:
        catalog, (action, role) = self.catalog, site
        # Two goals may feed one input differently. One with no feed for it borrows another's.
        supplies = ChainMap(*self._dictated[goal : goal + 1], *self._dictated)
        for port in action.inputs:
            type = catalog.types[port.type]
            dictated = supplies.get((action, port.key))
            fed = takes_steps(catalog, site, port) and catalog.links.producers(port.type)
            yield Need(
                port,
                slot=None if type.complex else Slot.of(action, port, role),
                askable=self.askable(port.type),
                sayable=type.known_by_heart,
                twins=frozenset(
                    p.key for p in action.inputs if catalog.links.same(p.type, port.type)
                ),
                depth=self.depths.of(port.type) if port.required else 0,
                role=role_below(catalog, site, port) if fed else None,
                suppliers=self._suppliers(port.type, dictated) if fed else Suppliers({}),
                dictated=bool(fed and dictated),
            )

    def _suppliers_of(self, type: URIRef, dictated: Supply | None) -> Suppliers:
        supplies: dict[Action, list[Supply]] = {}
        free = (s for s in self.catalog.links.supplies(type) if s.action not in self.look_ups)
        for supply in [dictated] if dictated else free:
            supplies.setdefault(supply.action, []).append(supply)
        callees = tuple(each for each in supplies if each.may_supply and self.depths.can_run(each))
        cheapest = min((action.cost for action in callees), default=0)
        return Suppliers(supplies, callees, sum(map(self.bit, supplies)), cheapest)

    def _unprompted(
        self, suppliers: Suppliers, costs: Costs, sayable: bool
    ) -> list[tuple[float, Action]]:
        """The callees, by the least that each costs with its inputs where it reads no words."""
        per_input = 0 if self._held else min(costs.ask, costs.link)

        def least(action: Action) -> float:
            inputs = sum(port.required for port in action.inputs)
            return (
                costs.calling(action) + costs.reading_nothing(action, sayable) + inputs * per_input
            )

        return sorted(((least(each), each) for each in suppliers.callees), key=lambda pair: pair[0])
