"""The words of a request, beside those of a catalog."""

import re

from kgflow.networks.skimmer import Effect, Part, Skim
from kgflow.networks.text import Text
from kgflow.nlu.outlining.lemmas import content_words
from kgflow.nlu.outlining.vocabulary import Vocabulary
from kgflow.text.words import Shape, plain

ASKS_FOR = {"who": "person", "whose": "person", "when": "date", "where": "location"}
_MINE = {"my": "me", "mine": "me", "our": "me", "i": "me", "me": ""}
_SWITCHES = {"on": "enable", "off": "disable"}
_CODE = re.compile(r"\w[/@_]\w|[a-z]\.[a-z]{2}|[a-z]-?\d|\d-?[a-f]\w*\d")
DEFINITE = ("the", "my", "our")
# In "the author of Emma" and "Austen's book", the noun does not say what the name is.
SEPARATES = ("of", "by", "from", "to", "in", "into", "on", "at", "with", "off", "and", "'s", ",")


class Wording:
    """Each list has an item for each word.

    Attributes:
        lemmas: "" for a word that means nothing by itself.
        is_code: whether it is written as an identifier is, such as "acme/web".
        is_thing: whether it is the noun of something that actions take.
    """

    def __init__(self, text: Text, skim: Skim, vocabulary: Vocabulary) -> None:
        self.text, self.skim = text, skim
        self.plain = [plain(word.text) for word in text.words]
        self.is_code = [
            bool(_CODE.search(word)) and not vocabulary.rarity(re.sub(r"-\d$", "", word))
            for word in self.plain
        ]
        self.lemmas = [self._lemma(place, vocabulary) for place in range(len(self.plain))]
        self.is_thing = [vocabulary.is_thing(each) for each in self.lemmas]
        self.is_known = list(map(vocabulary.knows, self.lemmas))

    def _lemma(self, place: int, vocabulary: Vocabulary) -> str:
        word, shapes = self.plain[place], self.text.shapes[place]
        if self.skim.parts[place, Part.VALUE] > 0.5 and shapes[Shape.CLOCK : Shape.DATE + 1].any():
            return "time" if shapes[Shape.CLOCK] or shapes[Shape.PART_OF_DAY] else "date"
        before = self.plain[:place]  # in "turn off alerts on the server", only the first counts
        if word in _SWITCHES and {"turn", "switch"} & set(before) and not _SWITCHES.keys() & before:
            return _SWITCHES[word]
        if word == "many" and before[-1:] == ["how"]:
            return "count"
        # The effect says that it is undone, and the rest of the word says what.
        undoes = word.startswith("un") and self.skim.effects[Effect.REMOVE] > 0.5
        if undoes and not vocabulary.knows(word) and vocabulary.knows(word[2:]):
            return word[2:]
        stands_for = ASKS_FOR.get(word) or _MINE.get(word, word)
        return "" if self.is_code[place] else "".join(content_words(stands_for)[-1:])
