"""What each of a request's names is worth as the value of an opening."""

import re
from dataclasses import dataclass
from functools import cache

from kgflow.nlu.outlining.calls import kind_of_call
from kgflow.nlu.outlining.gist import Gist
from kgflow.nlu.outlining.names import Name
from kgflow.nlu.outlining.openings import Opening, Openings, Takes
from kgflow.nlu.outlining.vocabulary import Vocabulary
from kgflow.nlu.outlining.weights import WEIGHTS as W

_SAME_KIND, _SAME_WORD = 0.6, 0.75
_CODE = re.compile(r"\S*\d\S*\d\S*\d\S*")
_FILE = re.compile(r".*\.[a-z]\w{0,4}")


@dataclass(frozen=True, slots=True)
class Offer:
    """A name as the value of an opening, or with `pair` its halves as those of two."""

    gain: float
    name: Name
    opening: Opening
    pair: bool = False


class Offers:
    def __init__(self, vocabulary: Vocabulary, openings: Openings, gist: Gist) -> None:
        self._vocabulary, self._openings, self._gist = vocabulary, openings, gist
        self.said = cache(lambda words: gist.alike[list(words)].max(0))
        self.to = cache(self._to)
        self._affinities = cache(self._affinities_of)

    def _to(self, opening: Opening, of_goal: bool) -> list[Offer]:
        if opening.takes is Takes.NOTHING:
            return []
        offers = []
        for name, (beside, alike) in zip(
            self._gist.names, self._affinities(opening.words), strict=True
        ):
            if opening.partner and name.halves:
                is_file = bool(_FILE.fullmatch(name.phrase.text))
                offers.append(Offer(W.pair - is_file, name, opening, pair=True))
            elif (base := self._base(opening, name, beside, of_goal)) is not None:
                gain = base + W.beside * beside
                if name.number is None and opening.takes in (Takes.SEARCH, Takes.KEY):
                    # Where the noun stands beside a name, it says more than the name itself does.
                    is_right = name.person - 0.4 if opening.for_people else -0.7 * name.person
                    gain += W.beside_another * max(name.has_noun - beside, 0)
                    gain += W.kind * alike + W.person * is_right * (1 - beside)
                    gain += W.its_owner * bool(self.said(opening.words) @ name.owns > _SAME_KIND)
                    gain += W.is_new * name.is_new * (opening.takes is Takes.SEARCH or not of_goal)
                gain = name.sureness * gain + W.doubt * (1 - name.sureness)
                if gain > 0:
                    offers.append(Offer(gain, name, opening))
        return offers

    def is_meant_for(self, opening: Opening, name: Name) -> bool:
        """Whether a write's input is named for it: "with the email …", "set the city to …"."""
        action, words = opening.action, [each for each in opening.words if each]
        fits = opening.takes is (Takes.TEXT if name.number is None else Takes.NOTHING)
        fits &= name.number is None or (opening.numeric and name.announced)
        if not fits or action.read_only or not (action.http and words):
            return False
        is_before = [word.end <= name.phrase.start for word in self._gist.text.words]
        cues = ((name.nearness == 1) | (name.announced & (self._gist.focus > 0.5))) & is_before
        return bool((self._gist.alike[words] * cues).max(1).min() > _SAME_WORD)

    def _affinities_of(self, words: tuple[int, ...]) -> list[tuple[float, float]]:
        """For each name, how near the words are said to it, and how like them it is."""
        said, vector = self.said(words), self._vocabulary.vector(words)
        return [
            (float((said * n.nearness).max()), float(n.vector @ vector)) for n in self._gist.names
        ]

    def _base(self, opening: Opening, name: Name, beside: float, of_goal: bool) -> float | None:
        takes, required, text = opening.takes, opening.port.required, name.phrase.text
        if takes is Takes.ID or (takes is Takes.KEY and opening.numeric):
            # "The first order" is a place in a list, and "the first chapter" is chapter 1.
            counts = name.number is not None and (takes is Takes.KEY or text[-1].isdigit())
            is_code = not opening.numeric and _CODE.fullmatch(text)
            return W.number if (counts or is_code) and beside > 0.5 else None
        if name.number is not None:
            in_list = takes is Takes.SEARCH and not required and not text[-1].isdigit()
            return W.place_in_list if in_list and beside > 0.5 else None
        if takes is Takes.KEY and required:
            is_path = opening.port.key.lower().endswith(("path", "file", "filename"))
            odd = "/" in text or bool(_FILE.fullmatch(text)) if is_path else "/" not in text
            return W.key - (" " in text) + (1 if is_path and odd else 0 if odd else -2)
        if name.halves:
            return None
        if takes is Takes.SEARCH and not required:
            partial = self._openings.is_partial(opening.action)
            by_server = W.pick_by_server * (opening.port.wire.place is not None)
            return W.pick + by_server + W.pick_in_part * partial + W.pick_for_goal * of_goal
        if takes is Takes.SEARCH:
            return W.search + W.only_searches * of_goal
        if opening.port.key.lower().endswith(("url", "email")) and "." not in text:
            return None
        if self.is_meant_for(opening, name):
            return W.named_input
        is_there = W.is_there * (name.definite and not opening.action.read_only)
        if required:
            return W.text + W.announced * name.announced + is_there
        if takes is not Takes.TITLE:
            return 0.0
        makes = kind_of_call(opening.action) in ("create", "write", "read")
        return W.title + is_there + (W.announced if name.announced else W.unannounced * (not makes))


def lack(opening: Opening, *, of_goal: bool) -> float:
    """The cost of leaving an opening with no value."""
    searches = opening.takes is Takes.SEARCH and not of_goal
    if not opening.port.required:
        return W.lists_all * searches + W.adds_nothing * (of_goal and opening.is_content)
    if opening.takes in (Takes.TEXT, Takes.TITLE):
        return W.ask if of_goal else W.ask_key
    if searches or not opening.sayable:
        return W.unmet
    return W.ask if opening.takes is Takes.NOTHING else W.ask_key
