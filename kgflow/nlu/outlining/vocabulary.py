"""The words of a catalog's actions, and how well each action accounts for an utterance's."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from kgflow.catalog import Catalog
from kgflow.core.action import Action, Port
from kgflow.namespace import XSD_OR_RDF
from kgflow.networks.encoders import Numbers, Vectors, unit
from kgflow.networks.text import Featurizer
from kgflow.nlu.outlining.calls import is_on_one, last_noun, path_words
from kgflow.nlu.outlining.lemmas import content_words, is_routine
from kgflow.nlu.outlining.word_lists import WordLists
from kgflow.support.markup import unmark
from kgflow.support.progress import Progress

OWN, TOLD, TAKEN, GIVEN = range(4)
"""Where an action has a word: in its label or path, its other text, its inputs or its outputs."""

_PERSONS = """person user member author artist customer contact employee owner assignee collaborator
recipient student patient guest"""
_PEOPLE = frozenset(_PERSONS.split())
_FAINT = 0.3
_WORDY = 1.5
"""The most that a label can leave unsaid beyond its path, since some are whole sentences."""
_ROLE_AS_PERSON = 0.7
_UNRELATED, _A_ROLE, _THE_SAME = 0.35, 0.5, 0.85
"""Cosines."""
_CLAUSE = re.compile(r"[,;:] | (?:that|which|who|based|using|if|when) ")
_MINE = re.compile(r"(?i)\b(my|(current|authenticated) user)\b|/(@?me|self|user)(/|$)")


@dataclass(frozen=True, slots=True)
class Fit:
    """Of some actions to one utterance."""

    matches: Vectors
    """[actions, where, words], from 0 to 1."""
    last: Vectors
    """[actions, words]: the same for the noun that ends its path."""
    unsaid: Vectors
    """[actions]: how much of what sets its label and its path apart goes unsaid."""


class Vocabulary:
    def __init__(self, catalog: Catalog, featurizer: Featurizer, progress: Progress) -> None:
        self._catalog = catalog
        self._numbers: dict[str, int] = {"": 0}
        nouns = {
            tuple(content_words(catalog.types[port.type].label)[:-1])
            for action in catalog.actions.values()
            for port in action.inputs
            if port.wire.picks or catalog.links.is_key(port.type)
        }
        self._initials = {
            " ".join(n): "".join(w[0] for w in n) for n in sorted(nouns) if len(n) == 2
        }
        self.things = {word for noun in nouns for word in noun} | set(self._initials.values())
        """The nouns of the things that actions take: "pull", "request" and "pr"."""
        self.of_text = cache(self._number)
        self.of_port = cache(self._of_port)
        self._of_actions = {action: self._of_action(action) for action in catalog.actions.values()}
        for type in catalog.types.values():
            self.of_text(type.label)
            for field in type.fields:
                self.of_text(field.key)
        words = list(self._numbers)
        featurizer.prepare(words, progress)
        self._vectors = featurizer.vectors(words).numpy()
        self._vectors[0] = 0
        self._starts: dict[str, list[int]] = {}
        for word, number in self._numbers.items():
            self._starts.setdefault(word[:4], []).append(number)
        self._words = words
        self._anyone = [self._numbers[each] for each in ("person", "user") if self.knows(each)]
        self._person = unit(featurizer.vectors(sorted(_PEOPLE)).numpy().sum(0))
        counts = Counter(n for groups in self._of_actions.values() for n in set(groups[OWN]))
        self._own = np.array(sorted(counts))
        total = len(self._of_actions) + 1
        self._rarity = np.zeros(len(words), np.float32)
        for number, count in counts.items():
            if number and not is_routine(words[number]):
                self._rarity[number] = math.log(total / count) / math.log(total)

    def knows(self, word: str) -> bool:
        return word in self._numbers

    def is_thing(self, word: str) -> bool:
        """A "webhook" is a hook, and a "repository" a repo."""
        parts = [word[start:] for start in range(3, len(word) - 3)]
        parts += [word[:end] for end in range(3, len(word) - 5)]
        return word in self.things or bool(self.rarity(word) and self.things.intersection(parts))

    def rarity(self, word: str) -> float:
        """Near 1 where one label or path has it, and 0 where all do or none does."""
        return float(self._rarity[self._numbers.get(word, 0)])

    def is_person(self, numbers: Sequence[int]) -> bool:
        return any(self._words[number] in _PEOPLE for number in numbers)

    def of_noun(self, port: Port) -> tuple[int, ...]:
        """The words of its type's label, less the last: "pull request" of a pull request number."""
        words = self.of_text(self._catalog.types[port.type].label)[:-1]
        return words if len(words) > 1 else self.of_port(port)

    def of_words(self, text: str) -> list[int]:
        return [self._numbers[word] for word in content_words(text) if self.knows(word)]

    def of_keys(self, keys: Iterable[str]) -> tuple[int, ...]:
        return 0, *self.of_words(" ".join(keys))

    def vector(self, numbers: Sequence[int]) -> Vectors:
        mean: Vectors = self._vectors[list(numbers)].sum(0)
        return mean / max(float(np.linalg.norm(mean)), 1e-6)

    def likeness(self, words: Sequence[str], vectors: Vectors) -> Vectors:
        """[vocabulary, words]: 1 for the same word, and less for one that means something near."""
        alike: Vectors = ((self._vectors @ vectors.T - _UNRELATED) / (_THE_SAME - _UNRELATED)).clip(
            0, 0.9
        )
        for place, word in enumerate(words):
            for number in self._starts.get(word[:4], ()) if word else ():
                known = self._words[number]
                if known.startswith(word) or word.startswith(known):  # "repo" and "repository"
                    alike[number, place] = 1 if known == word else max(0.8, alike[number, place])
        roles = np.ix_(self._anyone, list(map(self._is_role, words, vectors)))
        alike[roles] = alike[roles].clip(min=_ROLE_AS_PERSON)
        # A word that some label has means that, and one that none has means whatever is nearest.
        best = np.maximum(alike[self._own].max(0, initial=0), _FAINT)
        sharpened: Vectors = np.minimum(alike * np.minimum(alike / best, 1) / np.sqrt(best), 0.9)
        return np.where(alike == 1, alike, sharpened)

    def fit(self, actions: Sequence[Action], alike: Vectors) -> Fit:
        groups = WordLists([group for action in actions for group in self._of_actions[action]])
        matches = groups.likeness(alike).reshape(len(actions), 7, -1)
        unsaid = groups.sums(self._rarity * (1 - alike.max(1)))
        of_label, of_path = unsaid.reshape(-1, 7)[:, 5:].T
        of_label = np.minimum(of_label, of_path + _WORDY)
        return Fit(matches[:, :4], matches[:, 4], (of_label + of_path) / 2)

    def _is_role(self, word: str, vector: Vectors) -> bool:
        """A founder is a person, and a folder is not."""
        is_doer = word.endswith(("er", "or", "ist", "ian", "ant", "ee"))
        return word in _PEOPLE or (is_doer and float(vector @ self._person) > _A_ROLE)

    def _of_action(self, action: Action) -> list[Numbers]:
        types = self._catalog.types
        label = self.of_text(" ".join((action.label, *action.synonyms)))
        path = self._register(path_words(action))
        mine = self._register(["me"] if _MINE.search(f"{action.label} {action.http}") else [])
        last = self._register(last_noun(action) if is_on_one(action) != action.read_only else ())
        told = " ".join([*(unmark(each)[0] for each in action.examples), action.description])
        taken = [n for port in action.inputs for n in self.of_port(port)]
        given = [
            number
            for port in action.outputs
            for text in (port.key, types[port.type].label, types[port.type].description)
            for number in self.of_text(text)
        ]
        # A write with a required choice is several actions: to start, to stop, to resize.
        choices = (self._choices(port) for port in action.inputs if port.required)
        deeds = () if action.read_only else self.of_text(" ".join(choices))
        groups = (
            label + path + mine + deeds,
            self.of_text(told),
            taken,
            given,
            last,
            self.of_text(_CLAUSE.split(action.label)[0]),
            path,
        )
        return [np.array(list(dict.fromkeys((0, *group)))) for group in groups]

    def _of_port(self, port: Port) -> tuple[int, ...]:
        type = self._catalog.types[port.type]
        label = "" if str(port.type).startswith(XSD_OR_RDF) else type.label
        return self.of_text(f"{port.key} {label}") + self.of_text(self._choices(port))

    def _choices(self, port: Port) -> str:
        choices = self._catalog.types[port.type].choices
        return " ".join(each for each in choices if isinstance(each, str))

    def _number(self, text: str) -> tuple[int, ...]:
        words = content_words(text)
        pairs = (" ".join(pair) for pair in pairwise(words))
        return self._register([*(self._initials[p] for p in pairs if p in self._initials), *words])

    def _register(self, words: Iterable[str]) -> tuple[int, ...]:
        """Each list starts with the empty word, so that none is empty."""
        return (0, *(self._numbers.setdefault(word, len(self._numbers)) for word in words))
