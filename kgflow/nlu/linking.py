"""Entity linking: words that are a name in the graph, as the individuals that they stand for."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby

from kgflow.catalog import Catalog
from kgflow.catalog.individuals import Individual, Link, takes_only_individuals
from kgflow.core.mention import Mention, Reading, Slot
from kgflow.core.wire import Sparql
from kgflow.namespace import XSD_OR_RDF
from kgflow.networks.descriptions import content_stems, name_port
from kgflow.networks.encoders import Vectors
from kgflow.networks.profiles import Profile
from kgflow.networks.text import Text
from kgflow.nlu.spans import Span, Spans
from kgflow.support.markup import unmark
from kgflow.text.lexicon import FUNCTION_WORDS, roots
from kgflow.text.parsers import Kind, kind_of, read_choice
from kgflow.text.words import excerpt, plain

Names = Mapping[Span, Sequence[Individual]]
"""The individuals, of any class, that each run of a clause's words is a name of."""

LONGEST_NAME = 10
"""The most words that a name may have."""
_KNOWN = 5.0
"""The log-odds bonus that words get for a slot when they name an individual that fits it."""


def names_in(text: Text, catalog: Catalog) -> Names:
    if not catalog.individuals.exist:
        return {}
    words, spans = text.words, defaultdict(list)
    for start in (n for n, word in enumerate(words) if any(map(str.isalnum, word.text))):
        for end in range(start + 1, min(start + LONGEST_NAME, len(words)) + 1):
            spans[text.sentence[words[start].start : words[end - 1].end]].append((start, end))
    found = catalog.individuals.named(spans)
    return {span: things for name, things in found.items() for span in spans[name]}


def ignored_names(text: Text, names: Names, goal: int) -> Iterator[Mention]:
    """Mentions that charge a goal with no slots for each name, as its rivals are charged."""
    for span in names:
        words = text.words[slice(*span)]
        is_inside = any(other != span and _holds(other, span) for other in names)
        is_weak = all(plain(w.text) in FUNCTION_WORDS or w.text.isdigit() for w in words)
        if not is_inside and not is_weak:
            yield Mention(excerpt(text.sentence, words[0].start, words[-1].end), {}, _KNOWN, goal)


class Linking:
    """Links one clause's names to one goal's slots. The tagger decides where several slots fit."""

    def __init__(self, catalog: Catalog, profile: Profile, text: Text, names: Names) -> None:
        self._catalog, self._profile, self._text, self._names = catalog, profile, text, names
        self._slots = list(dict.fromkeys(tag.slot for tag in profile.tags if tag.slot.port))
        ports = (name_port(catalog, slot.port) for slot in self._slots if slot.port)
        labels = (slot.action.label for slot in self._slots)
        self._own_words = content_stems(" ".join((*ports, *labels)))
        self._readings = cache(self._readings_of)

    def with_names(self, tagged: Sequence[Span], spans: Spans) -> list[Span]:
        """The tagger's spans, with each name in them set apart, and each that it missed added.

        A name that is only a part of a value, as in a message or in "Rotterdam South", is not
        linked.
        """
        names = self._fitting_names(tagged, spans)
        named = {word for span in names for word in range(*span)}

        def is_more_than_names(span: Span) -> bool:
            if any(word not in named and not self._is_idle(word) for word in range(*span)):
                return True
            return span not in names and any(spans.phrase(span).overlaps(*q) for q in spans.quotes)

        wholes = list(filter(is_more_than_names, tagged))

        def is_part_of_a_value(name: Span) -> bool:
            values = (each for each in wholes if self._is_one(name, each, spans))
            return any(_overlap(name, each) and not _holds(name, each) for each in values)

        names = [name for name in names if not is_part_of_a_value(name)]
        rest = (part for span in tagged for part in self._apart(span, names))
        return sorted([*names, *rest])

    def linked(self, mention: Mention, span: Span, costs: Vectors) -> Mention:
        """The mention, with readings for what it names. `costs` are the tagger's, by tag."""
        by_slot: dict[Slot, float] = defaultdict(lambda: math.inf)
        for tag, cost in zip(self._profile.tags, costs.tolist(), strict=True):
            by_slot[tag.slot] = min(by_slot[tag.slot], cost)
        named, known = self._names.get(span, ()), self._readings(span)
        finders = {slot: each for each in named for slot in self._lookups(each)}
        readings: dict[Slot, Reading] = {}
        for slot, reading in mention.readings.items():
            if each := self._unlinked(slot, reading, mention.phrase.text, named):
                readings[slot] = replace(each, cost=each.cost + mention.least)
        for slot in (each for each in finders if each not in known):
            alone = [each for each in named if slot in self._lookups(each)]
            iri = alone[0].iri if len(alone) == 1 else None
            readings[slot] = Reading(by_slot[slot] - _KNOWN, mention.phrase.text, iri)
        for slot, reading in known.items():
            # The tagger may give the name to the input, or to a look-up that feeds it.
            alike = (each for each in (*finders, *known) if each.role == (slot.role or slot.key))
            cost = min(by_slot[each] for each in (slot, *alike))
            readings[slot] = replace(reading, cost=cost - _KNOWN)
        if not readings:
            return replace(mention, readings={})
        least = min(each.cost for each in readings.values())
        ignored = mention.ignored + mention.least - least
        ignored = max(ignored, _KNOWN) if known or finders else ignored
        least += min(ignored, 0)
        relative = {s: replace(r, cost=round(r.cost - least, 3)) for s, r in readings.items()}
        return replace(
            mention,
            readings=relative,
            ignored=round(min(max(ignored, 0), 12), 3),
            least=round(max(least, 0), 3),
        )

    def _fitting_names(self, tagged: Sequence[Span], spans: Spans) -> list[Span]:
        """The names that fit a slot. Of two that overlap, the longer is kept."""

        def is_tagged(span: Span) -> bool:
            tags = self._profile.tags
            return span in tagged and tags[spans.likeliest(span)].slot in self._readings(span)

        names: list[Span] = []
        for span in sorted(self._names, key=lambda each: (each[0] - each[1], each)):
            is_weak = self._is_weak(span) and not is_tagged(span)
            fits = self._readings(span) or any(self._lookups(each) for each in self._names[span])
            if fits and not is_weak and not any(_overlap(span, each) for each in names):
                names.append(span)
        return names

    def _readings_of(self, span: Span) -> dict[Slot, Reading]:
        """A reading for each slot that an individual with this name can fill."""
        named, words = self._names.get(span, ()), self._words(span)
        readings = {}
        for slot in self._slots if named else ():
            links = self._catalog.individuals.links(named, self._catalog.types[slot.subject], words)
            if links := self._as_said(links):
                first = links[0]
                is_one = len({(each.individual.iri, each.value) for each in links}) == 1
                if is_one and first.value is not None:
                    readings[slot] = Reading(0, first.value, first.individual.iri, first.fields)
                elif is_one and isinstance(slot.action.binding, Sparql):
                    readings[slot] = Reading(0, words, first.individual.iri, first.fields)
                else:
                    readings[slot] = Reading(0, is_asked=True)
        return readings

    def _as_said(self, links: list[Link]) -> list[Link]:
        """The links whose fields the sentence names best, as in "Globex's billing address"."""
        said = roots(self._text.sentence)
        counts = [len(said & roots(" ".join(each.fields))) for each in links]
        return [each for each, count in zip(links, counts, strict=True) if count == max(counts)]

    def _lookups(self, individual: Individual) -> list[Slot]:
        """The slots of the look-ups that would find an individual by name."""
        types, is_a = self._catalog.types, self._catalog.individuals.is_a
        return [
            slot
            for slot in self._slots
            if slot.port and slot.action.may_supply and not types[slot.subject].has_individuals
            if kind_of(slot.port, types[slot.subject]) is Kind.TEXT
            if slot.port.wire.picks or slot.port.required or len(slot.action.inputs) == 1
            if any(is_a(individual, port.type) for port in slot.action.outputs)
        ]

    def _unlinked(
        self, slot: Slot, reading: Reading, words: str, named: Sequence[Individual]
    ) -> Reading | None:
        """One of the tagger's readings, corrected by what the graph knows, or None to drop it."""
        if not slot.port:
            return reading
        type, individuals = self._catalog.types[slot.subject], self._catalog.individuals
        holders = [each for each in named if self._has_field(each, slot)]
        if holders and type.opaque:  # "S1" is the shipment's name and its id
            return replace(reading, individual=holders[0].iri if len(holders) == 1 else None)
        if holders or type.complex:
            return None
        if type.members and (choice := read_choice(words, type)) is not None and not named:
            members = (individuals.get(iri) for value, iri in type.members if value == choice)
            member = next(members, None)
            value = individuals.sent(member, type, words)[0] if member else choice
            return Reading(reading.cost, value, member.iri if member else None)
        if type.members and self._is_taught(slot, reading, words):
            return replace(reading, individual=dict(type.members).get(reading.value))  # type: ignore[arg-type]
        if takes_only_individuals(slot.action, type):
            return Reading(reading.cost, is_asked=True)
        return reading

    def _has_field(self, individual: Individual, slot: Slot) -> bool:
        held = (each for each in individual.classes if each in self._catalog.types)
        is_plain = str(slot.subject).startswith(XSD_OR_RDF)
        routes = self._catalog.links.routes
        return not is_plain and any(any(routes(each, slot.subject)) for each in held)

    def _is_taught(self, slot: Slot, reading: Reading, words: str) -> bool:
        """Whether an example marks these words as this choice."""
        marked = (
            text[m.start : m.end]
            for text, marks in map(unmark, slot.action.examples)
            for m in marks
            if m.choice == str(reading.value)
        )
        return plain(words) in map(plain, marked)

    def _is_one(self, name: Span, span: Span, spans: Spans) -> bool:
        """Whether a span around a name is one value. "12 kg Globex" is two."""
        kind = spans.kind(span)
        return kind in (Kind.TEXT, Kind.CUE, Kind.ADDRESS, Kind.IDENTIFIER) or self._is_weak(name)

    def _apart(self, span: Span, names: Sequence[Span]) -> Iterator[Span]:
        """What is left of a span beside the names."""
        taken = {word for name in names for word in range(*name)}
        if taken.isdisjoint(range(*span)):
            yield span
            return
        for is_taken, run in groupby(range(*span), taken.__contains__):
            words = list(run)
            if not is_taken and not all(map(self._is_idle, words)):
                yield words[0], words[-1] + 1

    def _is_weak(self, span: Span) -> bool:
        """Whether words may be a name by chance, as "to" is Tonga's code. The tagger decides."""
        return all(self._is_idle(n) or self._text.words[n].text.isdigit() for n in range(*span))

    def _is_idle(self, word: int) -> bool:
        """Whether a word is punctuation, a function word, or in a slot's or its action's name."""
        text = plain(self._text.words[word].text)
        is_own = self._text.stems[word] in self._own_words
        return is_own or text in FUNCTION_WORDS or not any(map(str.isalnum, text)) or text == "'s"

    def _words(self, span: Span) -> str:
        words = self._text.words
        return self._text.sentence[words[span[0]].start : words[span[1] - 1].end]


def _overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _holds(outer: Span, inner: Span) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]
