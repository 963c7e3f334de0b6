"""Which of a request's words are parts of names: the skimmer's belief, and the catalog's words."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

from kgflow.networks.encoders import Vectors
from kgflow.networks.skimmer import Effect, Part
from kgflow.nlu.outlining.vocabulary import Vocabulary
from kgflow.nlu.outlining.wording import DEFINITE, SEPARATES, Wording
from kgflow.text.words import Shape, quoted_spans

_AFTER_AN_OBJECT = ("", ".", "?", "!", "to", "from", "and", "have", "has")


def naming_of(wording: Wording, vocabulary: Vocabulary) -> Vectors:
    """For each word, the belief that it is part of a name."""
    text, parts = wording.text, wording.skim.parts
    naming: Vectors = parts[:, Part.NAME] + parts[:, Part.MORE_NAME]
    quotes, modifiers = quoted_spans(text.sentence), set(_modifiers(wording))
    for place, word in enumerate(text.words):
        is_acronym = text.shapes[place, Shape.ACRONYM]
        capital = text.shapes[place, Shape.CAPITAL] and not is_acronym
        if any(word.overlaps(*each) for each in quotes) or wording.is_code[place]:
            naming[place] = max(naming[place], 0.95 * (parts[place, Part.VALUE] < 0.5))
        elif not capital and (wording.is_thing[place] or (is_acronym and wording.is_known[place])):
            naming[place] *= 0.3
        elif vocabulary.rarity(wording.lemmas[place]) and not capital:
            naming[place] *= 0.55
        elif place in modifiers and not text.shapes[place, Shape.ORDINAL]:
            naming[place] += 0.6 * parts[place, Part.FOCUS]
            naming[place] += 0.4 * parts[place, Part.REFERENCE] * (not wording.is_known[place])
        elif wording.is_known[place] and not capital:
            naming[place] *= 0.8
    for place in (*_topics(wording), *_objects(wording)):
        naming[place] = max(naming[place], 0.8)
    for place in _appositions(wording):
        naming[place] = max(naming[place], 0.7)
    return naming


def _modifiers(wording: Wording) -> Iterator[int]:
    """The words between a determiner and a thing, as in "the dark mode request"."""
    for noun in (place for place, is_thing in enumerate(wording.is_thing) if is_thing):
        before = _content(wording, range(noun - 1, -1, -1))
        if 0 < len(before) <= 3 and before[-1] and wording.plain[before[-1] - 1] in DEFINITE:
            yield from (place for place in before if not wording.is_thing[place])


def _appositions(wording: Wording) -> Iterator[int]:
    """The word that says which, as in "stop the container worker"."""
    is_write = wording.skim.effects[Effect.READ] < 0.3
    for place, after in enumerate([*wording.plain, ""][3:], 2):
        follows = wording.plain[place - 2] in DEFINITE and wording.is_thing[place - 1]
        is_word = wording.lemmas[place] and not wording.is_thing[place]
        is_other = wording.skim.parts[place, [Part.FILLER, Part.VALUE]].sum() >= 0.5
        is_free = is_write or not wording.is_known[place]  # a read may ask for "the server status"
        if follows and is_word and is_free and not is_other and after in _AFTER_AN_OBJECT:
            yield place


def _objects(wording: Wording) -> list[int]:
    """What is added or taken, where the API has no such word: "add oat milk to my list"."""
    words = _content(wording, range(1, len(wording.plain)))
    after = "".join(wording.plain[len(words) + 1 : len(words) + 2])
    moves = wording.skim.effects[[Effect.ADD, Effect.REMOVE]].sum() > 0.5
    is_object = moves and after in ("to", "from", "off", "into", "onto")
    return words if is_object and not any(wording.is_known[n] for n in words) else []


def _topics(wording: Wording) -> Iterator[int]:
    """The words that say which thing is meant, as in "the ticket about the roof"."""
    plain, parts = wording.plain, wording.skim.parts
    for start, word in enumerate(plain[1:], 1):
        if word in ("about", "called", "named", "titled") and wording.is_thing[start - 1]:
            words = takewhile(lambda n: plain[n] not in SEPARATES, range(start + 1, len(plain)))
            yield from (n for n in words if wording.lemmas[n] and parts[n, Part.VALUE] < 0.5)


def _content(wording: Wording, places: Iterable[int]) -> list[int]:
    """Up to the first word that means nothing by itself."""
    return list(takewhile(lambda place: wording.lemmas[place] not in ("", "me"), places))
