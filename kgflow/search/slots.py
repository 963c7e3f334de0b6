"""Slots: the places in a goal's flows where words of an utterance can go."""

from collections import deque
from collections.abc import Iterator

from kgflow.catalog import Catalog
from kgflow.core.action import Action, Port
from kgflow.core.mention import Slot

MAX_SLOTS = 96
"""Past this many, actions farther from the goal can still be called but read no words."""


Site = tuple[Action, Port | None]
"""An action in a role."""


def role_below(catalog: Catalog, site: Site, port: Port) -> Port | None:
    """The role of the actions that feed this input."""
    action, role = site
    if role or catalog.types[port.type].complex:
        return role

    producers = catalog.links.producers
    # A latitude and a longitude come from one look-up, so they share the role of the first.
    twins = sum(each.type == port.type for each in action.inputs) > 1
    if twins:
        return port
    return next(each for each in action.inputs if producers(each.type) == producers(port.type))


def takes_steps(catalog: Catalog, site: Site, port: Port) -> bool:
    """Whether a call may feed this input. A look-up's own optional filters are only ever said."""
    return site[1] is None or port.required or not catalog.types[port.type].known_by_heart


def sites_below(catalog: Catalog, site: Site, port: Port) -> Iterator[Site]:
    """The actions that may be called to feed an input, each in its role."""
    if takes_steps(catalog, site, port):
        suppliers = dict.fromkeys(supply.action for supply in catalog.links.supplies(port.type))
        role = role_below(catalog, site, port) if suppliers else None
        yield from ((each, role) for each in suppliers if each.may_supply and each != site[0])


class SlotMap:
    """A goal's slots, nearest first, and which of them lie below each of its actions."""

    def __init__(self, catalog: Catalog, goal: Action, most: int = MAX_SLOTS) -> None:
        self.goal = goal
        own: dict[Site, list[Slot]] = {}
        feeders: dict[Site, list[Site]] = {}
        slots: dict[Slot, None] = {}
        queue: deque[Site] = deque([(goal, None)])
        while queue and len(slots) < most:
            site = action, role = queue.popleft()
            if site in own or (own and action == goal):
                continue
            simple = [port for port in action.inputs if not catalog.types[port.type].complex]
            own[site] = [Slot.of(action, port, role) for port in simple]
            if action != goal:
                own[site].append(Slot.of(action, None, role))
            slots |= dict.fromkeys(own[site])
            feeders[site] = [s for port in action.inputs for s in sites_below(catalog, site, port)]
            queue += feeders[site]
        self.slots = tuple(slots)
        self.below = {site: _collect(site, own, feeders) for site in own}

    def named(self, name: str) -> Slot | None:
        """The slot that `role.key` names, or the nearest with a bare `key`."""
        exact = (slot for slot in self.slots if slot.name == name)
        nearest = (slot for slot in self.slots if slot.key == name)
        return next(exact, None) or next(nearest, None)


def _collect(
    start: Site, own: dict[Site, list[Slot]], feeders: dict[Site, list[Site]]
) -> frozenset[Slot]:
    seen, stack = {start}, [start]
    while stack:
        fresh = {site for site in feeders[stack.pop()] if site in own} - seen
        seen |= fresh
        stack += fresh
    return frozenset(slot for site in seen for slot in own[site])
