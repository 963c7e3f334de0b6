"""All the checks of one flow against its utterance."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property

from kgflow.catalog import Catalog
from kgflow.catalog.replacing import reader_of, replaces
from kgflow.core.action import Action
from kgflow.core.flow import Doubt, Flow
from kgflow.core.step import Step
from kgflow.networks.operands import Label
from kgflow.planning.doubts.belief import Belief
from kgflow.planning.doubts.leftovers import leftover_doubts
from kgflow.planning.doubts.meaning import Meaning, meaning_of, port_roots
from kgflow.planning.doubts.messages import message_doubts
from kgflow.planning.doubts.mood import explain_denials, explain_times, mood_doubts
from kgflow.planning.doubts.operators import edit_doubts, operator_doubts, reading_doubts
from kgflow.planning.doubts.sentence import Sentence
from kgflow.planning.doubts.values import value_doubts
from kgflow.planning.doubts.verbs import verb_doubts
from kgflow.planning.doubts.writes import Write
from kgflow.planning.services import Services, service_of
from kgflow.text.lexicon import INPUTS, SYNONYMS, WORDS, root, roots
from kgflow.text.wording import Wording

_EDITS = (Label.CLEAR, Label.REMOVE)
_READING = frozenset(
    root(word)
    for name in ("reading", "asking", "subjects")
    for entry in WORDS[name].entries
    for word in entry.split()
)


def _other_words(verb: str) -> frozenset[str]:
    return roots(" ".join(word for each in SYNONYMS if verb in each for word in each.entries))


class Doubter:
    """Finds the doubts of flows over one catalog.

    `wording` has, for a goal's IRI, the words around the values of its training requests.
    """

    def __init__(self, catalog: Catalog, wording: Mapping[str, Wording]) -> None:
        self._catalog, self._wording, self._services = catalog, wording, Services(catalog)
        self._meaning = cache(self._meaning_of)
        self._twins = cache(self._twins_of)

    def doubted(
        self, flow: Flow, utterance: str, belief: Belief, given: Collection[str] = ()
    ) -> Flow:
        """The flow with its doubts. `given` has the keys of the values that a run will get."""
        sentence = Sentence(utterance, flow, self._catalog, belief.placed)
        doubts: list[Doubt] = []
        if said := self._services.said(utterance):
            sentence.explained.update(sentence.places(said.phrase))
        if flow.writes:
            doubts += self._of_writes(sentence, flow, belief, given)
            doubts += () if said else self._ties(flow)
        else:
            doubts += reading_doubts(sentence, belief.placed)
        meanings = (self._meaning(step.action) for step in flow.steps if step.action.writes)
        removed = [each.nouns for each in meanings if each.effect == "delete"]
        sentence.explained |= belief.idle_words(sentence, flow, removed)
        doubts += leftover_doubts(sentence, self._known(flow))
        if flow.writes and not doubts and belief.is_unsure:
            doubts.append(Doubt("The planner is not sure that this flow is the one that is meant."))
        in_order = sorted(dict.fromkeys(doubts), key=lambda d: d.phrase.start if d.phrase else -1)
        return replace(flow, doubts=tuple(in_order))

    def _of_writes(
        self, sentence: Sentence, flow: Flow, belief: Belief, given: Collection[str]
    ) -> Iterator[Doubt]:
        catalog = self._catalog
        writes = [
            Write(
                step,
                flow,
                self._with_helpers(step, flow),
                sentence,
                catalog,
                given,
                is_taught=str(step.action.iri) in self._wording and not step.action.is_imported,
                is_believed=belief.is_sure and str(step.action.iri) not in self._wording,
            )
            for step in flow.steps
            if step.action.writes
        ]
        yield from operator_doubts(sentence, flow, belief.placed)
        for write in writes:
            yield from value_doubts(sentence, write)
            yield from edit_doubts(sentence, write)
        own = {word for write in writes for word in write.meaning.words}
        helpers = (step.action for step in flow.steps if step.cue and step.action.helper)
        own |= {word for each in helpers for word in self._meaning(each).words}  # "reply to all"
        explain_denials(sentence, writes)
        if all(write.is_taught and write.takes_all_or_asks for write in writes):
            own |= {"all", "everything"}
        if any(write.step.each for write in writes) and "them all" in " ".join(sentence.words):
            own.add("all")
        if all(write.is_taught and write.asks_when for write in writes):
            explain_times(sentence)
        yield from mood_doubts(sentence, frozenset(own))
        for write in writes:
            action = write.step.action
            # The words of an edit, such as "clear" or "take", are the update's verb.
            edits = (each for each in belief.placed if each.mention.label in _EDITS)
            if action.iri in flow.goals and all(each.step != write.step.id for each in edits):
                yield from verb_doubts(sentence, write)
            if replaces(action, catalog) and not reader_of(action, catalog):
                yield Doubt(
                    f"{write.title} replaces a record that no call reads, so whatever is not said "
                    "may be cleared."
                )
        deletes = any(write.meaning.effect == "delete" for write in writes)
        yield from message_doubts(sentence, deletes=deletes)

    def _with_helpers(self, step: Step, flow: Flow) -> Meaning:
        """A write's meaning with its cued helpers' verbs, so that "reply" asks for a send."""
        meaning, feeders = self._meaning(step.action), {each.step for each in step.inputs}
        helpers = (s.action for s in flow.steps if s.id in feeders and s.action.helper and s.cue)
        own = [self._meaning(each).senses[0] for each in helpers if meaning.effect != "delete"]
        nouns = frozenset().union(*(sense.nouns for sense in meaning.senses))
        return replace(meaning, senses=(*meaning.senses, *(replace(s, nouns=nouns) for s in own)))

    def _known(self, flow: Flow) -> set[str]:
        """The roots of the words that a flow accounts for."""
        catalog, known = self._catalog, set[str]()
        for step in flow.steps:
            action = step.action
            known |= self._meaning(action).roots | roots(service_of(action))
            for operator in step.operators:
                known |= roots(operator.field)
            if step.cue and action.helper:
                known |= roots(step.cue.text) | _other_words(action.label.partition(" ")[0])
            for binding in step.inputs:
                port = action.input(binding.key)
                known |= port_roots(port, catalog)
                known |= roots(port.description) if binding.phrase else set()
                if binding.step:
                    known |= roots(" ".join([str(binding.output), *binding.fields]))
            if str(action.iri) in self._wording and self._meaning(action).effect != "delete":
                known |= _READING.union(*(roots(port.key) for port in action.inputs))
            if not action.writes and action.iri in flow.goals:
                known |= _READING | roots(action.description)
                for port in action.outputs:
                    type = catalog.types[port.type]
                    known |= roots(f"{port.key} {type.label} {type.description}")
        if not known.isdisjoint(map(root, INPUTS["titles"].entries)):
            known |= set(map(root, INPUTS["naming"].entries))
        return known

    def _ties(self, flow: Flow) -> Iterator[Doubt]:
        """A doubt for each write that another service could make as well."""
        for step in flow.steps:
            if step.action.writes and (others := self._twins(step.action)):
                yield Doubt(
                    f"Step {step.id} is for the service '{service_of(step.action)}', and could as "
                    f"well be for '{others[0]}'. Say which, as in \"… on {others[0]}\"."
                )

    @cached_property
    def _by_service(self) -> dict[str, list[Action]]:
        goals = defaultdict(list)
        for goal in self._catalog.goals:
            goals[service_of(goal)].append(goal)
        return goals

    def _twins_of(self, action: Action) -> list[str]:
        """The other services that have an action with the same verb and object."""
        own, service = self._meaning(action).senses, service_of(action)
        others = (g for name, goals in self._by_service.items() if name != service for g in goals)
        return sorted(
            {
                service_of(other)
                for other in others
                if other.writes and (action.is_imported or other.is_imported)
                for one in own[:1]
                for sense in self._meaning(other).senses[:1]
                if (sense.effect and sense.effect == one.effect) or sense.verbs & one.verbs
                if sense.nouns & one.nouns
            }
        )

    def _meaning_of(self, action: Action) -> Meaning:
        return meaning_of(action, self._catalog, self._wording.get(str(action.iri), Wording()))
