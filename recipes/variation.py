"""More requests from the same ones: with other names, several in one, and some off topic."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from kgflow.networks.examples import Corpus, Example
from kgflow.networks.retriever import Part
from recipes.corpora import Corpora
from recipes.marks import Marked

_JOINS = (" and ",) * 6 + (" and then ", ", then ", " then ", ". ", ", and ", "; ", ", ")
_JOINS += (" and also ", ". Also ", ", but ", " but ", ". Then ")
_SHORT = 12


class Variation:
    def __init__(self, corpora: Corpora, rng: random.Random) -> None:
        self.rng, self._off_topic = rng, corpora.off_topic
        self._names = defaultdict(list)
        for each in (example for corpus in corpora.apis for example in corpus.examples):
            for mark in filter(_is_name, each.marks):
                self._names[mark.noun].append(each.text[mark.start : mark.end])
        self._any_name = [name for own in self._names.values() for name in own if " " in name]

    def varied(self, sentences: Sequence[list[Example]]) -> list[list[Example]]:
        """Of sentences to one catalog, each as its clauses."""
        rng = self.rng
        varied = [own if own[0].clause else [self.renamed(own[0])] for own in sentences]
        short = [own[0] for own in varied if not own[0].clause and own[0].text.count(" ") < _SHORT]
        tersest = sorted(short, key=lambda each: len(each.text))[: len(short) // 3 + 3]
        for _ in range(len(short) // 6):
            some = rng.sample(rng.choice((short, tersest)), rng.choice((2, 2, 2, 3)))
            varied.append(self.joined(some))
        if any(own[0].lookups is not None for own in sentences):  # it is an imported API's
            varied.append([Example(rng.choice(self._off_topic), None)])
        return varied

    def doubled(self, corpus: Corpus) -> Corpus:
        """With each request that names something once more, with other names."""
        others = (self.renamed(each, 1) for each in corpus.examples if not each.clause)
        return replace(corpus, examples=list(dict.fromkeys([*corpus.examples, *others])))

    def renamed(self, example: Example, chance: float = 0.4) -> Example:
        text, marks, shift = example.text, [], 0
        for mark in example.marks:
            start, end = mark.start + shift, mark.end + shift
            if _is_name(mark) and self.rng.random() < chance:
                own = self._names[mark.noun] or self._any_name
                name = self.rng.choice(own if self.rng.random() < 0.7 else self._any_name)
                text, shift = text[:start] + name + text[end:], shift + len(name) - (end - start)
            marks.append(replace(mark, start=start, end=mark.end + shift))
        return replace(example, text=text, marks=tuple(marks))

    def joined(self, examples: Sequence[Example]) -> list[Example]:
        text, clauses = "", []
        for number, each in enumerate(examples):
            is_last = number == len(examples) - 1
            words = each.text if is_last else each.text.rstrip(".?!")
            join = self.rng.choice(_JOINS if is_last else (", ", ", ", ", then ")) if text else ""
            is_denied = "but" in join or (not text and self.rng.random() < 0.06)
            denial = self.rng.choice(("don't ", "do not ")) if is_denied else ""
            denial = denial or self.rng.choice(("", "just ")) * text.startswith(("don't", "do not"))
            start = len(text) + len(join)
            text += join + denial + (words[0].lower() + words[1:] if text or denial else words)
            shift = start + len(denial)
            marks = tuple(replace(m, start=m.start + shift, end=m.end + shift) for m in each.marks)
            clauses.append(replace(each, marks=marks, clause=(start, len(text))))
        return [replace(each, text=text) for each in clauses]


def _is_name(mark: object) -> bool:
    """One that a look-up finds. A name that goes into a path has a form of its own."""
    return isinstance(mark, Marked) and mark.part is Part.NAME and "." in mark.slots[0]
