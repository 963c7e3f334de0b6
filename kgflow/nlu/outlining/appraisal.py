"""What each goal and each look-up is worth to one request."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from kgflow.catalog import Catalog
from kgflow.core.action import Action
from kgflow.networks.encoders import Vectors
from kgflow.networks.skimmer import Effect
from kgflow.nlu.outlining.calls import is_on_one, kind_of_call, variables, verbs_of
from kgflow.nlu.outlining.gist import Gist
from kgflow.nlu.outlining.lemmas import is_routine
from kgflow.nlu.outlining.lookups import Lookups, Ways, relative_cost
from kgflow.nlu.outlining.offers import Offers
from kgflow.nlu.outlining.openings import Opening, Openings, Takes
from kgflow.nlu.outlining.vocabulary import GIVEN, OWN, TOLD, Fit, Vocabulary
from kgflow.nlu.outlining.weights import WEIGHTS as W

# How well each kind of call suits each Effect: read, add, change, remove, act.
_SUITS = {
    "read": (1.0, 0.03, 0.02, 0.01, 0.12),
    "create": (0.02, 1.0, 0.08, 0.02, 0.5),
    "act": (0.04, 0.6, 0.5, 0.15, 1.0),
    "update": (0.02, 0.12, 1.0, 0.05, 0.35),
    "delete": (0.01, 0.02, 0.04, 1.0, 0.2),
    "write": (0.15, 0.8, 0.8, 0.8, 0.9),
}
_KINDS = {kind: number for number, kind in enumerate(_SUITS)}
_SUITABILITY = np.array(list(_SUITS.values()), np.float32)


class Traits:
    """All that is known of a catalog's actions before any request."""

    def __init__(self, catalog: Catalog, vocabulary: Vocabulary) -> None:
        self.catalog, self.vocabulary = catalog, vocabulary
        self.openings = Openings(catalog, vocabulary)
        self.lookups = Lookups(catalog, vocabulary, self.openings)
        self.of_goal = cache(self._of_goal)
        self.verbs_of = cache(verbs_of)
        lists = (a for a in catalog.actions.values() if any(p.wire.picks for p in a.inputs))
        self._scopes = {p.type for a in lists for p in a.inputs if p.key in variables(a)}
        """The keys of things that hold others."""
        calls = (action.http or "" for action in catalog.actions.values())
        self._replacing = {f"PUT {each[6:]}" for each in calls if each.startswith("PATCH ")}

    def _of_goal(self, goal: Action) -> tuple[int, bool, int, float, bool, bool]:
        lists = bool(goal.outputs) * (1 if any(port.many for port in goal.outputs) else -1)
        labels = (self.catalog.types[port.type].label for port in goal.outputs)
        people = any(self.vocabulary.is_person(self.vocabulary.of_text(each)) for each in labels)
        cost = relative_cost(goal, self.catalog)
        kind, keys = kind_of_call(goal), [p.type for p in goal.inputs if p.key in variables(goal)]
        is_whole = len(keys) == 1 and keys[0] in self._scopes and is_on_one(goal)
        # A PUT may clear whatever is not sent, so a PATCH of the same thing comes first.
        cost += goal.http in self._replacing
        return _KINDS[kind], goal.read_only, lists * goal.read_only, cost, people, is_whole


class Appraisal:
    def __init__(self, traits: Traits, gist: Gist) -> None:
        self.traits, self.gist = traits, gist
        self.offers = Offers(traits.vocabulary, traits.openings, gist)
        self.weights = W.cover * gist.weights * (1 + W.rare * gist.rarity)
        self.lookups = cache(self._lookups)
        self._as_lookups: dict[Action, tuple[Vectors, float]] = {}
        self._hope = cache(self._hope_of)

    def goals(self, goals: Sequence[Action]) -> tuple[Vectors, Vectors]:
        """What each covers, and its score apart from that."""
        gist, fit = self.gist, self._fit(goals)
        traits = np.array(list(map(self.traits.of_goal, goals)))
        kinds, reads, lists, costs, people, wholes = traits.T
        deletes, unnamed = kinds == _KINDS["delete"], 1 - fit.last.max(1)
        of_reads, of_writes = (
            (1, W.told, 0.7 * W.taken, W.given),
            (1, W.told, 1.3 * W.taken, W.given / 2),
        )
        worth = np.where(reads[:, None], of_reads, of_writes)
        weighed = fit.matches * worth[..., None]
        weighed[:, GIVEN] *= 1 - gist.reference  # a thing that is referred to needs its own call
        covers, own = weighed.max(1), fit.matches[:, OWN]
        scores = (
            W.effect * np.log(_SUITABILITY @ gist.skim.effects)[kinds.astype(int)]
            + W.focus * covers @ gist.focus
            + W.focus_own * own @ gist.focus
            + W.unnamed_whole * deletes * wholes * (unnamed + gist.takes_a_part)
            + W.deletes_another * deletes * unnamed * gist.acts_on_a_thing
            + W.own_verb * np.array(self._have_its_verb(goals))
            + W.asks * reads * (fit.matches[:, GIVEN] @ gist.asks)
            + W.who * reads * people * gist.asks_who
            + W.subject * reads * (own @ gist.subject)
            + W.plural * lists * (own @ (gist.focus * gist.plural))
            + W.only_refers * (fit.last @ gist.reference)
            + W.goal_unsaid * fit.unsaid
            + W.call * (costs - 1)
        )
        return covers, scores

    def cover_of(self, lookup: Action) -> Vectors:
        return self._as_lookups[lookup][0]

    def is_called_for(self, opening: Opening) -> bool:
        """Whether to consider a look-up for a goal's optional input."""
        if opening.is_content:
            return True
        if not opening.action.read_only and not opening.sayable and self.gist.names:
            return True
        if opening.for_people and opening.port.key in variables(opening.action):  # not "me"
            return any(name.person > 0.5 for name in self.gist.names)
        return bool((self.offers.said(opening.words) * self.gist.weights).max() > 0.25)

    def _have_its_verb(self, goals: Sequence[Action]) -> list[bool]:
        """A word such as "fork" could be a noun, but not where it opens a request."""
        verb, verbs_of = self.gist.lemmas[0], self.traits.verbs_of
        tells = bool(verb) and not is_routine(verb)
        return [tells and not goal.read_only and verb in verbs_of(goal) for goal in goals]

    def _fit(self, actions: Sequence[Action]) -> Fit:
        fit = self.traits.vocabulary.fit(actions, self.gist.alike)
        covers = np.maximum(fit.matches[:, OWN], W.told * fit.matches[:, TOLD])
        rows = zip(covers, fit.unsaid.tolist(), strict=True)
        self._as_lookups.update(zip(actions, rows, strict=True))
        return fit

    def _lookups(self, opening: Opening, of_goal: bool) -> tuple[Ways, Vectors, Vectors, Vectors]:
        """The ways to feed it: what each covers, its score, and that with what names could add."""
        gist, ways = self.gist, self.traits.lookups.of(opening)
        if fresh := [each for each in ways.actions if each not in self._as_lookups]:
            self._fit(fresh)
        covers, unsaid = zip(*map(self._as_lookups.__getitem__, ways.actions), strict=True)
        routes = W.route * ways.routes.likeness(gist.alike)
        # The words that say what is to be done are the goal's to account for.
        covered = np.maximum(np.array(covers)[ways.owners], routes) * (
            1 - W.not_for_lookups * gist.focus
        )
        # What is taken from a list is in it, and what is added to it is not.
        effects, http = gist.skim.effects, opening.action.http or ""
        is_added = of_goal and "/{" + opening.port.key + "}/" not in http
        adds = is_added and effects[Effect.ADD] + effects[Effect.ACT] > 0.5 and "DELETE" not in http
        scores = ways.scores + W.unsaid * np.array(unsaid)[ways.owners]
        is_reread = (
            of_goal and opening.action.read_only and http.endswith(f"{{{opening.port.key}}}")
        )
        scores += (not is_reread) * ways.own_list * (W.already_there if adds else W.own_list)
        turns = W.route * ways.turns.likeness(gist.alike).max(1)
        said = np.maximum(turns, (self.offers.said(opening.words) * gist.weights).max())
        scores += W.unsaid_hop * ways.hops * (1 - said)
        hopes = np.array([self._hope(each.action, each.output) for each in ways.supplies])
        return ways, covered.astype(np.float32), scores, scores + hopes

    def _hope_of(self, action: Action, output: str) -> float:
        if not self.gist.names:
            return 0.0
        openings = self.traits.openings.of(action, output)
        searches = (each for each in openings if each.takes is Takes.SEARCH)
        gains = [offer.gain for each in searches for offer in self.offers.to(each, False)]
        leads_on = any(each.port.required and each.has_lookups for each in openings)
        return max(0, *gains, 3.0 * leads_on * any(n.number is None for n in self.gist.names))
