"""An outline as mentions, by which the search wires it into flows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from kgflow.core.action import Action, Port, Value
from kgflow.core.mention import UNSAID, Mention, Reading, Slot
from kgflow.core.step import Phrase
from kgflow.namespace import as_words
from kgflow.networks.skimmer import Part
from kgflow.nlu.outlining.appraisal import Appraisal
from kgflow.nlu.outlining.beam import Outline
from kgflow.nlu.outlining.calls import path_words
from kgflow.nlu.outlining.lemmas import content_words
from kgflow.nlu.outlining.offers import Offer
from kgflow.nlu.outlining.openings import Takes
from kgflow.support.markup import unmark
from kgflow.text.parsers import Kind, kind_of
from kgflow.text.words import split_words, stem

_FIRM, _LIKELY = 12.0, 1.6
"""What it costs a flow to ignore a mention."""
_TAUGHT = 1.0
"""How much likelier, as a logit, an input is to be said where an example marks it."""
_SAYS = 0.75
_SURE_NAME = 0.7
_SWITCHES = {"enable": True, "activate": True, "disable": False, "deactivate": False}
_ENABLED = re.compile(r"(?i)(is_?)?(enable|active$)")


class Briefing:
    """For one outline, whose flows have these `slots`, as the `goal`th of its utterance."""

    def __init__(
        self, appraisal: Appraisal, outline: Outline, slots: Sequence[Slot], goal: int
    ) -> None:
        self._appraisal, self._gist, self._traits = appraisal, appraisal.gist, appraisal.traits
        self._outline, self._slots, self._goal = outline, slots, goal
        self._types = appraisal.traits.catalog.types
        self._lookups = list(dict.fromkeys(supply.action for supply in outline.supplies))

    def mentions(self, tagged: Sequence[Mention]) -> list[Mention]:
        """With those of the tagger's that have other words."""
        if not (self._outline.goal.http or self._lookups):  # the tagger knows all its inputs
            return list(tagged)
        firm = [each for offer in self._outline.placed for each in self._placed(offer, tagged)]
        firm += self._choices(firm)
        firm += [*self._switch(), *self._amounts(firm)]
        filled = {slot for each in firm if each.ignored == _FIRM for slot in each.readings}
        tagged = [
            replace(m, readings={s: r for s, r in m.readings.items() if s not in filled})
            for m in tagged
        ]
        kept = [
            each
            for each in map(self._believed, tagged)
            if each.readings and not _among(each.phrase, firm)
        ]
        unplaced = [
            Mention(name.phrase, {}, _LIKELY, self._goal)
            for name in self._gist.names
            if name.sureness > _SURE_NAME and name.number is None and self._outline.goal.http
            if not _among(name.phrase, [*firm, *kept])
        ]
        said = sorted([*firm, *kept, *unplaced], key=lambda each: each.phrase.start)
        return [*said, *(self._cue(action, said) for action in self._lookups)]

    def _placed(self, offer: Offer, tagged: Sequence[Mention]) -> Iterator[Mention]:
        opening, name = offer.opening, offer.name
        port, halves = opening.port, name.halves
        is_title = opening.action.http and opening.takes is Takes.TITLE
        is_sure = is_title or self._appraisal.offers.is_meant_for(opening, name)
        if offer.pair and opening.partner and halves:
            for half, own in zip(halves, (port, opening.partner), strict=True):
                yield self._mention(half, opening.action, own, half.text)
        elif opening.takes in (Takes.TEXT, Takes.TITLE) and not is_sure:
            if not _among(name.phrase, tagged) and (port.required or opening.action.http):
                yield replace(
                    self._mention(name.phrase, opening.action, port, name.phrase.text),
                    ignored=_LIKELY,
                )
        elif name.number is None:
            yield self._mention(name.phrase, opening.action, port, name.phrase.text)
        elif opening.takes is not Takes.SEARCH:  # "the first" is no name, so the user picks
            yield self._mention(name.phrase, opening.action, port, name.number)

    def _mention(self, phrase: Phrase, action: Action, port: Port, value: Value) -> Mention:
        """A key holds for every call that needs one, as a repository does."""
        shared = self._traits.catalog.links.is_key(port.type) and not port.optional
        shared &= sum(each.type == port.type for each in action.inputs if not each.optional) == 1
        slots = [
            slot
            for slot in self._slots
            if slot.port and slot.subject == port.type
            if slot.key == port.key or (shared and not slot.port.optional)
        ]
        if not shared:  # a look-up may have a filter with the key of the goal's input
            slots = [slot for slot in slots if slot.action == action] or slots
        return Mention(phrase, dict.fromkeys(slots, Reading(0, value)), _FIRM, self._goal, shared)

    def _choices(self, taken: list[Mention]) -> Iterator[Mention]:
        """ "Close" sets a state to closed, and a search for tracks is of the type track."""
        goal, vocabulary = self._outline.goal, self._traits.vocabulary
        free = [not _among(word, taken) for word in self._gist.text.words]
        for action in (goal, *self._lookups) if goal.http else ():
            for port in action.inputs:
                choices = [each for each in self._types[port.type].choices if isinstance(each, str)]
                if not choices or not (port.required or self._is_open_to_words(action, port)):
                    continue
                said = [
                    (float(row.max()), int(row.argmax()), choice)
                    for choice in choices
                    if len(words := vocabulary.of_words(choice)) == 1
                    for row in [self._gist.alike[words[0]] * free]
                ]
                likeness, place, choice = max(said, default=(0, 0, ""))
                implied = [
                    each for each in choices if port.required and self._is_implied(action, each)
                ]
                if implied:
                    yield self._mention(UNSAID, action, port, implied[0])
                elif likeness > _SAYS and (port.required or not self._is_spoken_for(place)):
                    mention = self._mention(self._gist.text.words[place], action, port, choice)
                    yield replace(mention, ignored=2 * _LIKELY)

    def _switch(self) -> Iterator[Mention]:
        """ "Turn off" sets the one flag that says whether a thing is enabled."""
        goal = self._outline.goal
        said = [place for place, word in enumerate(self._gist.lemmas) if word in _SWITCHES]
        if not goal.http or goal.read_only or len(said) != 1:
            return
        flags = [
            port
            for port in goal.inputs
            if kind_of(port, self._types[port.type]) is Kind.FLAG and _ENABLED.match(port.key)
        ]
        if len(flags) == 1:
            value = _SWITCHES[self._gist.lemmas[said[0]]]
            yield self._mention(self._gist.text.words[said[0]], goal, flags[0], value)

    def _amounts(self, taken: list[Mention]) -> Iterator[Mention]:
        """The numbers whose input is named, as in "change the price of the tour to 20"."""
        goal, offers = self._outline.goal, self._appraisal.offers
        for name in self._gist.names:
            if name.number is None or _among(name.phrase, taken):
                continue
            openings = self._traits.openings.of(goal)
            ports = [each.port for each in openings if offers.is_meant_for(each, name)]
            if len(ports) == 1:
                yield self._mention(name.phrase, goal, ports[0], name.number)

    def _is_spoken_for(self, place: int) -> bool:
        """Whether a word names the call or a thing, and so sets no option."""
        word, goal = self._gist.lemmas[place], self._outline.goal
        return word in self._traits.vocabulary.things or word in path_words(goal)

    def _is_open_to_words(self, action: Action, port: Port) -> bool:
        return action == self._outline.goal and port.key not in self._traits.openings.ubiquitous

    def _is_implied(self, action: Action, choice: str) -> bool:
        """Whether it names the kind of thing that the action gives, or is given."""
        supplies = [
            s for s in self._outline.supplies if s.action == action
        ] or self._outline.supplies[:1]
        names = [name for each in supplies for name in (each.output, *each.fields[:-1])]
        return content_words(choice) in map(content_words, names)

    def _believed(self, mention: Mention) -> Mention:
        """An imported call has dozens of options, so the tagger needs more to fill one."""
        if not self._outline.goal.http:
            return mention
        phrase = mention.phrase
        words = self._gist.text.covered(phrase.start, phrase.end)
        parts = self._gist.skim.parts[words].mean(0)
        stems = {stem(word.text) for word in split_words(phrase.text)}

        own = path_words(self._outline.goal)
        marks = (mark for each in self._outline.goal.examples for mark in unmark(each)[1])
        taught = {mark.slots[0] for mark in marks}

        def holds(slot: Slot) -> bool:
            port = slot.port
            if port is None or slot.action.helper or port.key in taught:
                return True
            if port.optional and port.key in self._traits.openings.ubiquitous:
                return False
            kind = kind_of(port, self._types[port.type])
            is_option = port.optional and kind in (Kind.FLAG, Kind.CHOICE)
            if is_option and all(self._gist.lemmas[n] in own for n in words):
                return False
            if kind is Kind.FLAG:
                return not stems.isdisjoint(map(stem, as_words(port.key).split()))
            if kind in (Kind.TEXT, Kind.IDENTIFIER):
                is_json = str(port.type).endswith("#JSON")
                return not is_json and bool(
                    parts[Part.NAME :].sum() > (0.3 if port.required else 0.6)
                )
            return port.required or kind is Kind.CHOICE or bool(parts[Part.NAME :].sum() > 0.5)

        readings = {
            slot: replace(each, cost=max(each.cost - _TAUGHT * (slot.key in taught), 0))
            for slot, each in mention.readings.items()
            if holds(slot)
        }
        return replace(mention, readings=readings)

    def _cue(self, action: Action, taken: list[Mention]) -> Mention:
        """It makes the search call the look-up, and shows the word that is the reason."""
        words = self._gist.text.words
        free = [not _among(word, taken) for word in words]
        free = [
            is_free and not self._traits.vocabulary.is_thing(w)
            for is_free, w in zip(free, self._gist.lemmas, strict=True)
        ]
        said = self._appraisal.cover_of(action) * self._gist.rarity * free * (1 - self._gist.focus)
        phrase = words[int(said.argmax())] if said.max() > 0.4 else UNSAID
        cues = [slot for slot in self._slots if slot.port is None and slot.action == action]
        return Mention(phrase, dict.fromkeys(cues, Reading(0)), _FIRM, self._goal)


def _among(phrase: Phrase, mentions: Sequence[Mention]) -> bool:
    return any(phrase.overlaps(each.phrase.start, each.phrase.end) for each in mentions)
