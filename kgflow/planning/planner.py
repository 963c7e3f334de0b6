"""From an utterance to ranked flows."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from datetime import datetime
from functools import cache

from kgflow.catalog import Catalog, RdfSource
from kgflow.core.flow import Flow, LeftOut, Plan, Status
from kgflow.core.mention import Mention
from kgflow.errors import InputError
from kgflow.networks.model import Model
from kgflow.nlu.interpreter import Interpreter
from kgflow.nlu.requests import Request
from kgflow.planning.candidates import Candidates
from kgflow.planning.composition import Composer
from kgflow.planning.doubts.doubter import Doubter
from kgflow.planning.ranking import Ranking
from kgflow.planning.services import Services, service_of
from kgflow.search.best_first import TIMEOUT
from kgflow.search.bindings.space import Space
from kgflow.support.clock import aware
from kgflow.support.files import StrPath
from kgflow.support.progress import Progress, silent
from kgflow.text.words import MAX_UTTERANCE

_SURELY_SAID = 1.5


class Planner:
    """Plans utterances over one catalog. Make one and keep it; threads may share it.

    Args:
        model: "default", "offline", a model's file, or a loaded `Model`.
        shapes: SHACL files or graphs that flows must conform to, beside the bundled ones.
        timeout: the seconds after which a search returns the best that it has found.
        progress: told how far the reading of a catalog and its examples has come.

    Raises:
        ModelError: the model or its encoder cannot be loaded.
        InputError, QueryError: a shapes file cannot be read or run.
    """

    def __init__(
        self,
        catalog: Catalog,
        *,
        model: StrPath | Model = "default",
        shapes: Iterable[RdfSource] = (),
        timeout: float = TIMEOUT,
        progress: Progress = silent,
    ) -> None:
        self.catalog = catalog
        self._timeout = timeout
        self.composer = Composer(catalog, shapes)
        self.model = model if isinstance(model, Model) else Model.load(model)
        self.interpreter = Interpreter(self.model, self.composer.space, progress)
        self.ranking = Ranking(self.model, catalog)
        self._services = Services(catalog)
        self._interpreter_for = cache(self._new_interpreter)
        self._doubter = Doubter(catalog, self.model.wording)

    def plan(
        self,
        utterance: str,
        *,
        k: int = 3,
        now: datetime | None = None,
        goal: str | None = None,
        given: Collection[str] = (),
    ) -> Plan:
        """The `k` best flows for an utterance.

        Args:
            now: what "tomorrow" is counted from, in the zone that times are given in. It
                defaults to this machine's clock, and a naive one is in this machine's zone.
            goal: the action to plan for, where the caller knows it.
            given: the keys of inputs whose values a run will get, such as an id.

        >>> import kgflow
        >>> plan = Planner(kgflow.load(), model="offline").plan("email john")
        >>> [step.action.name for step in plan.flows[0].steps]
        ['address_lookup', 'create_email', 'send_email']

        Raises:
            InputError: the utterance is past a limit or is not text, or the goal is unknown.
        """
        _require_text(utterance)
        words, interpreter = utterance, self.interpreter
        if said := self._services.said(utterance):
            words = (
                utterance[: said.phrase.start].ljust(said.phrase.end) + utterance[said.phrase.end :]
            )
            interpreter = self._interpreter_for(said.name)
        plan = self._flows_for(words, interpreter, k, aware(now), goal, given)
        flows = (self._doubter.doubted(each, utterance, given) for each in plan.flows)
        return replace(plan, utterance=utterance, flows=tuple(flows))

    def _new_interpreter(self, service: str) -> Interpreter:
        """One that knows only a service's goals."""
        view = copy(self.catalog)
        view.goals = tuple(each for each in view.goals if service_of(each) == service)
        return Interpreter(self.model, Space(view, self.composer.space.askable))

    def _flows_for(
        self,
        utterance: str,
        interpreter: Interpreter,
        k: int,
        now: datetime,
        goal: str | None,
        given: Collection[str],
    ) -> Plan:
        if goal is not None:
            (text,) = self.model.featurizer.texts([utterance])
            request = self.interpreter.request(text, self.catalog.action(goal))
            return self._plan([request], k, now, given)

        interpretations, declined = interpreter.interpret(utterance, now)
        if not interpretations:
            reasons = tuple(dict.fromkeys(part.reason for part in declined))
            return Plan(Status.OUT_OF_SCOPE, utterance=utterance, reasons=reasons)
        likeliest, *rivals = interpretations
        best = _scored_from(self._plan(likeliest.requests, k, now, given), likeliest.odds)
        flows = list(best.flows)
        # Where the likeliest goal has no flow, doing something else instead would be wrong.
        for rival in rivals if flows else ():
            wanted = k - sum(flow.score >= math.log(rival.odds) - 0.001 for flow in flows)
            if wanted <= 0:
                break
            flows += _scored_from(self._plan(rival.requests, wanted, now, given), rival.odds).flows
        flows.sort(key=lambda flow: -flow.score)
        return replace(best, flows=tuple(flows[:k]), left_out=(*declined, *best.left_out))

    def _plan(
        self, requests: Sequence[Request], k: int, now: datetime, given: Collection[str]
    ) -> Plan:
        """Language, search, ranking and the shapes, in that order."""
        requests = self.interpreter.with_mentions(requests, now, given)
        found = Candidates(self.composer, requests, given, self._timeout)
        ranked = self.ranking.ranked(found.pools(), requests)
        plan = self.composer.sift(found.first, ranked, k, requests[0].text.sentence)
        if not plan.flows:
            return plan
        return replace(plan, left_out=tuple(_unread(plan.flows[0], found.first.problem.mentions)))


def _require_text(utterance: str) -> None:
    if len(utterance) > MAX_UTTERANCE:
        raise InputError(
            f"The utterance has {len(utterance):,} characters, and the limit is "
            f"{MAX_UTTERANCE:,}. Shorten it."
        )
    try:
        utterance.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"Character {error.start + 1} of the utterance is not text. Give it as UTF-8."
        ) from error


def _scored_from(plan: Plan, odds: float) -> Plan:
    """Scores shifted so that a goal's best flow has the log of the goal's probability."""
    shift = math.log(odds) - plan.flows[0].score if plan.flows else 0
    flows = tuple(replace(flow, score=round(flow.score + shift, 3) + 0.0) for flow in plan.flows)
    return replace(plan, flows=flows)


def _unread(flow: Flow, mentions: Iterable[Mention]) -> Iterator[LeftOut]:
    read = {step.cue for step in flow.steps} | {b.phrase for s in flow.steps for b in s.inputs}
    words = {phrase.text.casefold() for phrase in read if phrase}  # one look-up serves a name twice
    for mention in mentions:
        if mention.phrase.text.casefold() not in ("", *words) and mention.ignored > _SURELY_SAID:
            yield LeftOut(mention.phrase, "No input of the flow takes it.")
