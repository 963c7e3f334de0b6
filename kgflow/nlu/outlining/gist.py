"""A request as words to account for, and names to put somewhere."""

from itertools import takewhile

import numpy as np

from kgflow.networks.encoders import Vectors, unit
from kgflow.networks.skimmer import Effect, Part, Skim
from kgflow.networks.text import Featurizer, Text
from kgflow.nlu.outlining.names import NameFinder
from kgflow.nlu.outlining.naming import naming_of
from kgflow.nlu.outlining.vocabulary import Vocabulary
from kgflow.nlu.outlining.wording import ASKS_FOR, SEPARATES, Wording


class Gist:
    """
    Attributes:
        weights: how much it matters that each word is accounted for.
        focus: how much each says what is to be done, and not what it is done to.
        reference: how much each refers to some other thing.
        subject: marks the thing that a detail is asked of, as in "the logo of the club".
        acts_on_a_thing: how surely the focus has the noun of one of the catalog's things.
        asks: 1 for "who", "when" and "where".
        plural: 1 for a plural, and a little under 0 for any other word.
        takes_a_part: whether something named is to be taken from or off one other thing.
        alike: the likeness of each word to those of the vocabulary.
    """

    def __init__(
        self, text: Text, skim: Skim, vocabulary: Vocabulary, featurizer: Featurizer
    ) -> None:
        self.text, self.skim = text, skim
        wording = Wording(text, skim, vocabulary)
        naming = naming_of(wording, vocabulary)
        self._plain, self.lemmas = wording.plain, wording.lemmas
        self.names = NameFinder(wording).names(naming)
        parts = _with_nouns(skim, naming, wording)
        self.rarity = np.array(list(map(vocabulary.rarity, self.lemmas)), np.float32)
        content = np.array([bool(each) for each in self.lemmas], np.float32)
        asks = np.array([word in ASKS_FOR for word in self._plain], np.float32)
        meant = 1 - 0.6 * parts[:, Part.FILLER] - 0.5 * parts[:, Part.VALUE]
        self.weights = content * meant * (1 - 0.8 * naming)
        self.focus = content * parts[:, Part.FOCUS] * (1 - asks)
        self.reference = content * parts[:, Part.REFERENCE]
        self.acts_on_a_thing = float((self.focus * wording.is_thing).max())
        self.asks, self.asks_who = asks, "who" in self._plain[:3]
        self.subject = self._subject()
        self.focus_vector = unit((self.focus + 0.3 * asks + 0.01) @ text.states.numpy())
        plurals = zip(self._plain, self.lemmas, strict=True)
        self.plural = np.array(
            [1 if word.endswith("s") and word != own else -0.3 for word, own in plurals]
        )
        ends = (text.covered(each.phrase.start, each.phrase.end)[-1] for each in self.names)
        leaves = any(self._plain[end + 1 : end + 2] in (["from"], ["off"]) for end in ends)
        self.takes_a_part = leaves and not ((self.plural > 0) & wording.is_thing).any()
        # Fillers and sure names are not worth encoding, and "me" is like too many words.
        meaningful = (self.weights > 0.45) | (content * (naming > 0.3) * (naming < 0.8) > 0)
        meaningful &= np.array([each != "me" for each in self.lemmas])
        words = [each if keep else "" for each, keep in zip(self.lemmas, meaningful, strict=True)]
        vectors = featurizer.word_vectors(words) * meaningful[:, None]
        self.alike = vocabulary.likeness(self.lemmas, vectors)

    def _subject(self) -> Vectors:
        subject = np.zeros_like(self.reference)
        after = int(self.focus.argmax()) + 1
        start = next(
            (n for n in range(after, len(subject)) if self._plain[n] in ("of", "for")), None
        )
        if start is not None:
            rest = range(start + 1, len(subject))
            phrase = takewhile(lambda n: self._plain[n] not in (*SEPARATES, "that", "which"), rest)
            nouns = [n for n in phrase if self.reference[n] > 0.4][-1:]
            subject[nouns] = self.reference[nouns]
        return subject


def _with_nouns(skim: Skim, naming: Vectors, wording: Wording) -> Vectors:
    """The skimmer's parts, corrected where the catalog knows a word as the noun of a thing."""
    parts, nouns = skim.parts.copy(), np.flatnonzero(wording.is_thing)
    end = next((n for n, word in enumerate(wording.plain) if word in SEPARATES), len(parts))
    for place in nouns:
        freed = max(parts[place, Part.NAME] + parts[place, Part.MORE_NAME] - naming[place], 0)
        parts[place, Part.REFERENCE if place > end else Part.FOCUS] += freed
    if skim.effects[Effect.REMOVE] > 0.5 and "'s" not in wording.plain:
        for place in nouns[nouns < end][-1:]:  # the verb's own object is what goes
            parts[place, Part.FOCUS] += parts[place, Part.REFERENCE]
            parts[place, Part.REFERENCE] = 0
    return parts
