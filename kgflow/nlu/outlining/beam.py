"""A beam search from each goal down through the look-ups that feed it."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgflow.core.action import Action, Feed, Supply
from kgflow.networks.encoders import Vectors
from kgflow.nlu.outlining.appraisal import Appraisal
from kgflow.nlu.outlining.calls import kind_of_call
from kgflow.nlu.outlining.offers import Offer
from kgflow.nlu.outlining.openings import Opening, Takes
from kgflow.nlu.outlining.placing import place_names
from kgflow.nlu.outlining.weights import WEIGHTS as W

_WIDTH = 12
_BRANCHES = 5
_LOOKED_AT = 30
_MARGIN = 7.0
_MOST_CALLS = 5
_HOPE = 2.5
"""What a name that is not yet placed may still bring."""


@dataclass(frozen=True, slots=True)
class Outline:
    """A goal, the look-ups that feed it, and where the request's names go."""

    goal: Action
    score: float
    feeds: tuple[Feed, ...]
    placed: tuple[Offer, ...]

    @property
    def supplies(self) -> list[Supply]:
        return [feed.supply for feed in self.feeds]


class _Need(NamedTuple):
    opening: Opening
    waiting: tuple[Action, ...]
    """The calls that wait for it, from the goal down."""


class _State(NamedTuple):
    goal: Action
    fixed: float
    cover: Vectors
    needs: tuple[_Need, ...] = ()
    feeds: tuple[Feed, ...] = ()
    fed: tuple[tuple[str, Supply], ...] = ()
    """The identities of the openings that look-ups fill, each with its look-up."""
    left: tuple[tuple[Opening, bool], ...] = ()
    """The openings for names, each with whether it is the goal's."""


class Beam:
    """`held` are the types that an earlier goal gives, and that the request refers back to."""

    def __init__(self, appraisal: Appraisal, held: Collection[str] = ()) -> None:
        self._appraisal, self._held = appraisal, held
        self._weights = appraisal.weights
        self._coverable = 0.7 * appraisal.gist.alike.max(0) * (1 - appraisal.gist.focus)
        names = (each for each in appraisal.gist.names if each.number is None)
        self._surest = max((each.sureness**3 for each in names), default=0)

    def outlines(self, goals: Iterable[tuple[Action, float, Vectors]]) -> list[Outline]:
        """From each goal's own score and cover. The best come first, each set of calls once."""
        states = [self._calling(_State(*goal), goal[0], ()) for goal in goals]
        best: dict[object, Outline] = {}
        floor = -np.inf
        while states:
            hopeful = []
            for state in states:
                outline, unplaced = self._judged(state)
                if state.needs:
                    uncovered = float(np.maximum(self._coverable - state.cover, 0) @ self._weights)
                    hopeful.append((outline.score + _HOPE * unplaced + uncovered, state))
                    continue
                calls = state.goal, frozenset(each.supply.action for each in state.feeds)
                if calls not in best or outline.score > best[calls].score:
                    best[calls] = outline
                    floor = max(floor, outline.score - _MARGIN)
            hopeful.sort(key=lambda pair: -pair[0])
            states = [c for hope, s in hopeful[:_WIDTH] if hope > floor for c in self._children(s)]
        return sorted(best.values(), key=lambda each: -round(each.score, 4))

    def _calling(
        self, state: _State, action: Action, waiting: tuple[Action, ...], output: str = ""
    ) -> _State:
        """With the action's inputs opened. A look-up's own options are not looked up in turn."""
        needs, left, of_goal = [], [], not waiting
        for opening in self._appraisal.traits.openings.of(action, output):
            port = opening.port
            if port.required and opening.identity in self._held:
                continue
            called_for = of_goal and opening.has_lookups and self._appraisal.is_called_for(opening)
            if opening.has_lookups and (not port.optional or called_for):
                needs.append(_Need(opening, (*waiting, action)))
            elif (
                port.required
                or opening.takes is Takes.SEARCH
                or (
                    of_goal
                    and opening.takes is not Takes.NOTHING
                    and not (action.read_only and action.http)
                )
            ):
                left.append((opening, of_goal))
        return self._settled(
            state._replace(needs=(*needs, *state.needs), left=state.left + tuple(left))
        )

    def _settled(self, state: _State) -> _State:
        """Without the next needs, as far as another call's input has decided them."""
        needs, feeds = state.needs, state.feeds
        while needs:
            opening, waiting = needs[0]
            same = (
                s for each, s in state.fed if each == opening.identity and s.action not in waiting
            )
            if supply := next(same, None):
                feeds += (Feed(opening.action, opening.port.key, supply),)
            elif all(each.identity != opening.identity for each, _ in state.left):
                break
            needs = needs[1:]
        return state if needs is state.needs else state._replace(needs=needs, feeds=feeds)

    def _children(self, state: _State) -> Iterator[_State]:
        (opening, waiting), rest = state.needs[0], state._replace(needs=state.needs[1:])
        yield self._settled(rest._replace(left=(*state.left, (opening, len(waiting) == 1))))
        called = {each.supply.action: each.supply.output for each in state.feeds}
        ways, covered, scores, hopes = self._appraisal.lookups(opening, len(waiting) == 1)
        covers = np.maximum(covered, state.cover)
        tried, fresh = set(waiting), _BRANCHES * (len(called) + 1 < _MOST_CALLS)
        worth = covers @ self._weights
        hopeful = np.argsort(-(worth + hopes), kind="stable")[:_LOOKED_AT].tolist()
        # The names may be needed elsewhere, so the best look-up without them is tried too.
        for number in (int((worth + scores).argmax()), *hopeful):
            supply = ways.supplies[number]
            action = supply.action
            if action in tried or not (fresh or action in called):
                continue
            if called.get(action, supply.output) != supply.output:  # one search finds one thing
                continue
            tried.add(action)
            fed = rest._replace(
                fixed=state.fixed + scores[number],
                cover=covers[number],
                feeds=(*state.feeds, Feed(opening.action, opening.port.key, supply)),
                fed=(*state.fed, (opening.identity, supply)),
            )
            if action in called:
                cost = W.depth * (len(supply.fields) - 1) + W.optional * (not opening.port.required)
                yield self._settled(fed._replace(fixed=state.fixed + min(cost, -0.1)))
            else:
                fresh -= 1
                yield self._calling(fed, action, waiting, supply.output)

    def _judged(self, state: _State) -> tuple[Outline, float]:
        """The outline with its names placed, and how much of them is still unplaced."""
        appraisal = self._appraisal
        placed, lacking = place_names(state.left, appraisal.offers)
        used = {offer.name for offer in placed}
        score = state.fixed + sum(offer.gain for offer in placed) + lacking
        score += float(state.cover @ self._weights)
        if not placed and not state.needs:
            score += W.nameless * self._surest
        rest = [name for name in appraisal.gist.names if name not in used and name.number is None]
        if rest and not state.needs and not state.goal.read_only:
            # It may be about to delete the whole of which a named part was meant.
            deletes = kind_of_call(state.goal) == "delete"
            weight = W.deletes_without if deletes else W.writes_without
            score += weight * max(name.sureness for name in rest) ** 3
        unplaced = sum(name.sureness for name in rest)
        return Outline(state.goal, float(score), state.feeds, tuple(placed)), unplaced
