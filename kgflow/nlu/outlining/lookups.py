"""The look-ups that can feed an opening, and what counts for each whatever the request."""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np

from kgflow.catalog import Catalog
from kgflow.core.action import Action, Port, Supply
from kgflow.networks.encoders import Numbers, Vectors
from kgflow.nlu.outlining.calls import path_of, variables
from kgflow.nlu.outlining.lemmas import content_words
from kgflow.nlu.outlining.openings import Opening, Openings, Takes
from kgflow.nlu.outlining.vocabulary import Vocabulary
from kgflow.nlu.outlining.weights import WEIGHTS as W
from kgflow.nlu.outlining.word_lists import WordLists

_DEEPEST_FIELD = 3
_MOST = 120


@dataclass(frozen=True, slots=True, eq=False)
class Ways:
    supplies: list[Supply]
    actions: list[Action]
    owners: Numbers
    """For each supply, the number of its action."""
    routes: WordLists
    """The words that lead to each supply's value."""
    turns: WordLists
    """Those among them that name a thing inside the result."""
    scores: Vectors
    hops: Vectors
    """Whether it goes from one thing to another inside a reply."""
    own_list: Vectors
    """Whether it lists what the fed call adds to or takes from."""


class Lookups:
    def __init__(self, catalog: Catalog, vocabulary: Vocabulary, openings: Openings) -> None:
        self._catalog, self._vocabulary, self._openings = catalog, vocabulary, openings
        self.of = cache(self._of)
        self._of_type = cache(self._supplies)

    def _of(self, opening: Opening) -> Ways:
        scored = self._of_type(Port("", opening.port.type))
        ties = {s.action: self._tie(opening, s.action) for _, s, _ in scored}
        # Of thousands of suppliers only a few are weighed, and those are the plainest.
        kept = sorted(scored, key=lambda each: -each[0] - ties[each[1].action])[:_MOST]
        actions = {
            action: n for n, action in enumerate(dict.fromkeys(s.action for _, s, _ in kept))
        }
        own = _listed_at(opening)
        return Ways(
            [supply for _, supply, _ in kept],
            list(actions),
            np.array([actions[supply.action] for _, supply, _ in kept], int),
            WordLists([words for _, _, words in kept]),
            WordLists([self._vocabulary.of_keys(supply.fields[:-1]) for _, supply, _ in kept]),
            np.array([score + ties[supply.action] for score, supply, _ in kept]),
            np.array([self._hops(supply) for _, supply, _ in kept]),
            np.array([bool(own) and _shape(path_of(s.action)) == own for _, s, _ in kept]),
        )

    def _supplies(self, port: Port) -> list[tuple[float, Supply, tuple[int, ...]]]:
        usable = [
            supply
            for supply in self._catalog.links.supplies(port.type)
            if self._openings.may_look_up(supply.action) and len(supply.fields) <= _DEEPEST_FIELD
        ]
        nearest = sorted(usable, key=lambda supply: len(supply.fields))[: 4 * _MOST]
        of_keys = self._vocabulary.of_keys
        return [(self._score(s, port), s, of_keys((s.output, *s.fields))) for s in nearest]

    def _score(self, supply: Supply, port: Port) -> float:
        types, action = self._catalog.types, supply.action
        holder = action.output(supply.output)
        lists = int(holder.many)
        for key in supply.fields[:-1]:
            holder = next(each for each in types[holder.type].fields if each.key == key)
            lists += holder.many
        noun = content_words(types[port.type].label)[:-1]
        is_own = not supply.fields or not set(noun).isdisjoint(
            content_words(types[holder.type].label)
        )
        takes_it = any(each.type == port.type and not each.optional for each in action.inputs)
        echoes = takes_it and not action.output(supply.output).many and len(supply.fields) <= 1
        return (
            W.call * relative_cost(action, self._catalog)
            # A record with no id of its own only wraps the thing that is inside it.
            + W.depth * max(len(supply.fields) - 2 + self._hops(supply), 0)
            + W.foreign * (not is_own)
            + W.echo * echoes
            # A list inside each result of a list is seldom more than a sample.
            + W.sample * (lists > 1)
        )

    def _hops(self, supply: Supply) -> bool:
        record = self._catalog.types[supply.action.output(supply.output).type]
        return len(supply.fields) > 1 and any(each.key.lower() == "id" for each in record.fields)

    def _tie(self, opening: Opening, supplier: Action) -> float:
        """How well a look-up goes with the call that it feeds."""
        port, order = opening.port, variables(opening.action)
        before = order[: order.index(port.key)] if port.key in order else order
        scope = {each.type for each in opening.action.inputs if each.key in before}
        shared = scope.intersection(each.type for each in supplier.inputs if not each.optional)
        score = W.same_scope * bool(shared) + W.optional * (not port.required)
        if opening.takes is not Takes.KEY:
            return score + W.other_scope * _has_other_parent(opening, supplier)
        # Issue 7 of one repository is not issue 7 of another.
        return score + (W.other_scope * (shared != scope) if opening.numeric else W.sayable)


def relative_cost(action: Action, catalog: Catalog) -> float:
    """From 1 to 3, so that no price outweighs the words."""
    least, most = catalog.cost_range
    return 1 + 2 * (action.cost - least) / (most - least) if most > least else 1


def _listed_at(opening: Opening) -> str:
    return _shape(path_of(opening.action).partition(f"/{{{opening.port.key}}}")[0])


def _has_other_parent(opening: Opening, supplier: Action) -> bool:
    """Whether it lists the same things elsewhere: a team's labels, for a call on a project's."""
    parent, _, things = _listed_at(opening).rpartition("/")
    its_parent, _, its_things = _shape(path_of(supplier)).rpartition("/")
    is_member = f"/{{{opening.port.key}}}" in (opening.action.http or "")
    apart = not (its_parent.startswith(parent) or parent.startswith(its_parent))
    return is_member and things == its_things and apart


def _shape(path: str) -> str:
    return re.sub(r"\{[^}]*\}", "{}", path)
