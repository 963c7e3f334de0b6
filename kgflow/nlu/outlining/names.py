"""The names in a request: words that stand for themselves, and so are values."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from kgflow.core.step import Phrase
from kgflow.networks.encoders import Vectors, unit
from kgflow.networks.skimmer import Effect, Part
from kgflow.nlu.outlining.wording import DEFINITE, SEPARATES, Wording
from kgflow.text.parsers import read_number
from kgflow.text.words import Shape, quoted_spans

_ANNOUNCES = ("to", "as", "called", "named", "titled", "it", "saying", "name", ":")
_ARTICLES = (*DEFINITE, "a", "an")
_MADE = re.compile(r"\b(an?|new)( \w+){1,2} (called|named|titled|with the \w+|saying( my| the)?)$")
_RENAMED = re.compile(r"\b(rename|retitle) .* (to|as)$")
_NAME_ABOVE = 0.35
_MAY_BE_A_TITLE = 0.55
"""Of the belief that a name is a person's, what is left where it neither owns nor does."""
_NEAR = (1.0, 0.4)
_NAMING = ("called", "named", "titled", "number")


@dataclass(frozen=True, slots=True, eq=False)
class Name:
    """Words that stand for themselves: a name, a title, or a number."""

    phrase: Phrase
    sureness: float
    number: int | float | None
    person: float
    """That it is a person's."""
    announced: bool
    """Whether it is given as a new value, as after "called" or "to"."""
    definite: bool
    """Whether it follows "the" or "my", and so names what is there already."""
    is_new: bool
    """Whether it is yet to be given to something, as in "add a shelf called Poems"."""
    has_noun: float
    """That the noun of some thing stands beside it."""
    nearness: Vectors
    """How near each word of the request stands to it."""
    owns: Vectors
    """Marks the word for what belongs to it, as "author" in "the author of Emma"."""
    vector: Vectors

    @property
    def halves(self) -> tuple[Phrase, Phrase] | None:
        """Of "acme/web"."""
        if not (match := re.fullmatch(r"([\w.-]+)/([\w.-]+)", self.phrase.text)):
            return None
        start = self.phrase.start
        one, other = (
            Phrase(match[n], start + match.start(n), start + match.end(n)) for n in (1, 2)
        )
        return one, other


class NameFinder:
    def __init__(self, wording: Wording) -> None:
        self._text, self._skim, self._utterance = wording.text, wording.skim, wording.text.sentence
        self._plain, self._lemmas, self._is_code = wording.plain, wording.lemmas, wording.is_code
        self._is_thing, self._is_known = wording.is_thing, wording.is_known

    def names(self, naming: Vectors) -> list[Name]:
        """From the belief, for each word, that it is part of one."""
        likely = (name for name in self._names(naming) if name.sureness > 0.3)
        return sorted(likely, key=lambda name: name.phrase.start)

    def _names(self, naming: Vectors) -> Iterator[Name]:
        taken: set[int] = set()
        for start, end in self._spans(naming):
            words = [word.text for word in self._text.words]
            quoted = bool(self._text.shapes[start, Shape.QUOTED])
            while not quoted and end - start > 1 and words[start] in (*_ARTICLES, "about"):
                start += 1
            if not quoted and end - start > 1 and words[end - 1].islower():
                end -= self._is_thing[end - 1] or words[end - 1] in SEPARATES
            if not quoted and end - start == 2 and words[start].islower():  # "the user jo"
                start += (
                    self._is_thing[start]
                    and self._plain[start - 1] == "the"
                    and not any(self._is_thing[end : end + 1])
                )
            if any(self._lemmas[start:end]) or self._is_code[start] or end - start > 1:
                taken.update(range(start, end))
                yield self._name(start, end, float(naming[start:end].mean()), None)
        for place, word in enumerate(self._plain):
            shapes = self._text.shapes[place]
            is_number = bool(
                shapes[Shape.NUMBER] or shapes[Shape.ORDINAL] or re.fullmatch(r"#\d+", word)
            )
            is_number = is_number and not (word == "one" and not self._is_thing[place - 1])
            is_dated = self._text.shapes[place + 1 : place + 2, Shape.CLOCK : Shape.DATE + 1].any()
            is_free = place not in taken and not (is_dated and not self._is_thing[place - 1])
            if is_number and is_free and (number := read_number(word)) is not None:
                yield self._name(place, place + 1, 1.0, number)

    def _spans(self, naming: Vectors) -> Iterator[tuple[int, int]]:
        quoted = [self._text.covered(*each) for each in quoted_spans(self._utterance)]
        yield from ((each[0], each[-1] + 1) for each in quoted if each)
        inside = {place for each in quoted for place in each}
        parts, start = self._skim.parts, None
        for place, word in enumerate([*self._plain, ""]):
            named = bool(word and place not in inside and naming[place] > _NAME_ABOVE)
            named = named and (word[0].isalnum() or (word in ("&", ":") and start is not None))
            # In "issue 42" the number is the issue's, and no name.
            named = named and not (word.isdigit() and place and self._is_thing[place - 1])
            # In "200 GB" the letters are the number's unit.
            named = named and not (start is None and len(word) < 4 and self._follows_digits(place))
            alone = "/" in word or "@" in word or (place and "/" in self._plain[place - 1])
            anew = named and (alone or parts[place, Part.NAME] > 3 * parts[place, Part.MORE_NAME])
            if start is not None and (not named or (anew and self._plain[start] not in _ARTICLES)):
                yield start, place
                start = None
            start = place if named and start is None else start

    def _name(self, start: int, end: int, sureness: float, number: int | float | None) -> Name:
        words = self._text.words
        phrase = Phrase(
            self._utterance[words[start].start : words[end - 1].end],
            words[start].start,
            words[end - 1].end,
        )
        nearness = np.zeros(len(words), np.float32)
        for side in (range(start - 1, -1, -1), range(end, len(words))):
            weights = iter(_NEAR)
            for place in takewhile(lambda place: self._plain[place] not in SEPARATES, side):
                if self._lemmas[place] not in ("", "me") and self._plain[place] not in _NAMING:
                    nearness[place] = next(weights, 0)
        leading = [word for word in self._plain[:start] if word not in "\"'“‘"]
        before = leading[-1] if leading else ""
        is_mine = (
            "my" in (before, self._plain[start]) and not self._text.shapes[start, Shape.QUOTED]
        )
        if is_mine and all(self._is_known[start:end]) and not (nearness * self._is_thing).any():
            sureness /= 4  # "my reading list" is a part of the API
        if (
            before == "by"
            and start > 1
            and self._skim.parts[start - 2, Part.NAME : Part.VALUE].sum() > 0.5
        ):
            sureness /= 2  # in "Emma by Austen" it only says which Emma
        is_possessive = self._plain[end : end + 1] == ["'s"]
        is_owner = before in ("by", "with") or is_possessive or "@" in phrase.text
        return Name(
            phrase,
            sureness,
            number,
            float(self._skim.people[start:end].mean()) * (1 if is_owner else _MAY_BE_A_TITLE),
            before in _ANNOUNCES
            or bool(
                self._text.shapes[start, Shape.QUOTED]
                and self._skim.effects[Effect.ADD] > 0.5
                and before not in SEPARATES
            ),
            before in DEFINITE,
            self._is_new(" ".join(leading)),
            float((nearness * self._is_thing).max()),
            nearness,
            np.arange(len(words)) == (start - 2 if before == "of" and not is_possessive else -1),
            unit(self._text.states[start:end].numpy().sum(0)),
        )

    def _follows_digits(self, place: int) -> bool:
        return place > 0 and self._plain[place - 1].isdigit()

    def _is_new(self, said: str) -> bool:
        is_made = self._skim.effects[Effect.ADD] > 0.5 and _MADE.search(said)
        return bool(is_made or _RENAMED.search(said))
