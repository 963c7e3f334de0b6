"""The operators that a clause asks for, and where each stands in a flow."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kgflow.catalog import Catalog
from kgflow.core.action import Action
from kgflow.core.mention import Mention
from kgflow.core.operators import ASCENDING, DESCENDING, Op, Operator, Test
from kgflow.core.phrase import Phrase
from kgflow.core.step import Step
from kgflow.networks.operands import Label, Operand, Operands, Site
from kgflow.networks.operator_tagger import WAYS, Cut, Given, OperatorTagger, Pointed
from kgflow.networks.tagger import best_spans
from kgflow.networks.text import Batch, Text
from kgflow.nlu.comparing import Comparer
from kgflow.text.lexicon import WORDS
from kgflow.text.parsers import read_number
from kgflow.text.words import Shape, excerpt, plain, quoted_spans

_BY_LABEL = {
    Label.FIELD: Op.SELECT,
    Label.ADD: Op.ADD,
    Label.REMOVE: Op.REMOVE,
    Label.EACH: Op.EACH,
}
_DOUBTFUL = 0.5
"""The log-odds bonus for each word of an operator, so that doubtful ones reach the ranker."""
_EMPTY_WORDS = WORDS["relatives"].entries | WORDS["prepositions"].entries - {"off", "out"}
_LIKELY_FIELD = 0.5
_TAKE_VALUES = (Label.WHERE, Label.IF, Label.ORDER, Label.TAKE)
_ON_LISTS = (Label.WHERE, Label.ORDER, Label.TAKE, Label.EACH)
_ALIKE = (
    (Test.EQUAL, Test.CONTAINS, Test.EMPTY),
    (Test.UNEQUAL, Test.LACKS),
    (Test.GREATER, Test.AT_LEAST, Test.SET),
    (Test.LESS, Test.AT_MOST),
)
"""Groups of tests that the training marks mix up, so a group's probabilities are added."""


@dataclass(frozen=True, slots=True, eq=False)
class OperatorMention:
    label: Label
    words: range
    phrase: Phrase
    value: Phrase
    """The words of the mention that are likeliest to be a value."""
    says_value: float
    """The probability that those words are a value. "Overdue" has none."""
    probability: float
    state: Tensor
    known: tuple[Phrase, ...]
    """Its words that are a value in the graph, or the name of a flag."""


class Placed(NamedTuple):
    """An operator mention, placed at one step of a flow."""

    mention: OperatorMention
    step: str
    operand: Operand
    operators: tuple[Operator, ...]
    probability: float
    """The probability that the words ask for just these operators."""


class ClauseOperators:
    def __init__(
        self,
        tagger: OperatorTagger,
        operands: Operands,
        catalog: Catalog,
        text: Text,
        now: datetime,
    ) -> None:
        self._tagger, self._operands, self._catalog = tagger, operands, catalog
        self._text, self._now = text, now
        self._pointed = cache(self._point)
        self.mentions = self._find()

    def call_for_a_list(self, goal: Action) -> bool:
        """Whether an operator needs a list from a look-up, since the goal gives none."""
        lists = not goal.writes and any(port.many for port in goal.outputs)
        return not lists and any(each.label in _ON_LISTS for each in self.mentions)

    def yielding(self, mention: Mention) -> Mention:
        """The mention, made cheaper to ignore where its words may be an operator's instead."""
        start, end = mention.phrase.start, mention.phrase.end
        own = (each for each in self.mentions if each.label in _TAKE_VALUES)
        costs = [-math.log(each.probability) for each in own if each.phrase.overlaps(start, end)]
        return replace(mention, ignored=round(min([mention.ignored, *costs]), 3))

    @torch.inference_mode()
    def place(self, mention: OperatorMention, steps: Sequence[Step]) -> Placed | None:
        """The likeliest step and operand for a mention, or None where none fits."""
        options = [
            (step, site, pointed)
            for step, site in self._operands.sites(mention.label, steps)
            if (pointed := self._pointed(mention, site))
        ]
        if not options:
            return None
        none, cuts = self._tagger.of_span(mention.state)
        shares = torch.cat([*(each.fit for *_, each in options), none[None]]).softmax(0)
        *parts, rest = shares.split([*(len(each.fit) for *_, each in options), 1])
        (step, site, pointed), own = max(zip(options, parts, strict=True), key=lambda o: o[1].max())
        operands = self._operands.table(mention.label, site.action, site.place[0]).operands
        operand = operands[best := int(own.argmax())]
        share = sum(p for p, e in zip(own.tolist(), operands, strict=True) if _agree(e, operand))
        if share < rest:
            return None
        ways, given = pointed.ways[best].softmax(0), pointed.given[best].softmax(0)
        operators, sure = self._read(mention, operand, ways, given, self._possible(mention, cuts))
        noun = "".join(word.text for word in self._text.words[mention.words.stop :][:1])
        if mention.label is Label.COUNT and (port := self._operands.counted(site.action, noun)):
            operators = (Operator(Op.REDUCE, port.key, "sum", phrase=mention.phrase),)
        probability = mention.probability * share * sure
        # With no field singled out, an answer shows them all.
        if not operators or (mention.label is Label.FIELD and probability < _LIKELY_FIELD):
            return None
        return Placed(mention, step.id, operand, operators, probability)

    @torch.inference_mode()
    def _find(self) -> list[OperatorMention]:
        text, found = self._text, []
        hints = self._operands.hints(text)
        states, tags, in_value = (each[0] for each in self._tagger(Batch.of([text]), hints[None]))
        scores = tags.log_softmax(-1).numpy()
        inside = np.logaddexp(scores[:, 1 : len(Label) + 1], scores[:, len(Label) + 1 :])
        for words in _joined(best_spans(scores, _DOUBTFUL), text):
            if text.shapes[words.start : words.stop, Shape.QUOTED].all():
                continue
            means = inside[words.start : words.stop].mean(0)
            label, value = Label(int(means.argmax())), _likeliest_run(words, in_value.tolist())
            found.append(
                OperatorMention(
                    label,
                    words,
                    self._phrase(words),
                    self._unquoted(value, words),
                    float(in_value[value.start : value.stop].max().sigmoid()),
                    math.exp(means[label]),
                    self._tagger.span_state(states, words, label),
                    tuple(text.words[n] for n in words if hints[n].any()),
                )
            )
        return found

    def _phrase(self, words: range) -> Phrase:
        text = self._text
        return excerpt(text.sentence, text.words[words[0]].start, text.words[words[-1]].end)

    def _unquoted(self, value: range, words: range) -> Phrase:
        """An operator's value: its whole quotation if it has just one, or else `value`."""
        whole, sentence = self._phrase(words), self._text.sentence
        quotes = [each for each in quoted_spans(sentence) if whole.overlaps(*each)]
        return excerpt(sentence, *quotes[0]) if len(quotes) == 1 else self._phrase(value)

    def _point(self, mention: OperatorMention, site: Site) -> Pointed | None:
        table = self._operands.table(mention.label, site.action, site.place[0])
        if not table.operands:
            return None
        features = self._operands.features(self._text, mention.words, table, site)
        return self._tagger.point(mention.state, table.vectors, features)

    def _read(
        self, mention: OperatorMention, operand: Operand, ways: Tensor, given: Tensor, cuts: Tensor
    ) -> tuple[tuple[Operator, ...], float]:
        """A mention's operators, and the probability of their tests and directions."""
        label, phrase, field = mention.label, mention.phrase, operand.key
        by_way = dict(zip(WAYS, ways.tolist(), strict=True))
        match label:
            case Label.WHERE | Label.IF:
                return self._tests(mention, operand, by_way, given)
            case Label.ORDER:
                way = max((ASCENDING, DESCENDING), key=by_way.__getitem__)
                order = Operator(Op.ORDER, field, way, phrase=phrase)
                cut = self._cut(mention, Cut(int(cuts.argmax())))
                return (order, *cut), by_way[way] * float(cuts.max())
            case Label.TAKE:
                return self._cut(mention, Cut(1 + int(cuts[1:].argmax()))), 1.0
            case Label.CLEAR:  # it becomes an empty value for the input
                return (Operator(Op.WHERE, field, Test.EQUAL, "", phrase),), 1.0
            case _ if label in _BY_LABEL:
                return (Operator(_BY_LABEL[label], field, phrase=phrase),), 1.0
        return (Operator(Op.REDUCE, field, label.name.lower(), phrase=phrase),), 1.0

    def _tests(
        self, mention: OperatorMention, operand: Operand, ways: dict[str, float], given: Tensor
    ) -> tuple[tuple[Operator, ...], float]:
        kind, port = Op[mention.label.name], operand.port
        # The two heads that say whether there is a value must agree.
        said = (mention.says_value, 1 - mention.says_value)
        weighed = {way: p * said[way in (Test.EMPTY, Test.SET)] for way, p in ways.items()}
        if mention.says_value > 0.5:
            ways = {way: p / sum(weighed.values()) for way, p in weighed.items()}
        possible = WAYS[:-2] if port and operand.choice is None else (Test.EQUAL, Test.UNEQUAL)
        way = max(possible, key=ways.__getitem__)
        sure = sum(ways[each] for each in next((own for own in _ALIKE if way in own), [way]))
        if operand.choice is not None or not port:
            value = mention.value.text if operand.choice is None else operand.choice
            return (Operator(kind, operand.key, way, value, mention.value),), sure
        comparer = Comparer(port, self._catalog.types[port.type], self._text.sentence, self._now)
        tests = comparer.tests(way, Given(int(given.argmax())), mention.phrase, mention.value)
        if operand.is_input and [test for test, *_ in tests] not in ([Test.EQUAL], [Test.CONTAINS]):
            return (), 0.0
        operators = (Operator(kind, port.key, t, v, said or mention.phrase) for t, v, said in tests)
        sure_of_value = 1 if way in (Test.EMPTY, Test.SET) else float(given.max())
        return tuple(operators), sure * sure_of_value

    def _possible(self, mention: OperatorMention, cuts: Tensor) -> Tensor:
        """The probability of each `Cut`. `NTH` needs an ordinal: "two" says how many."""
        shapes = self._text.shapes[mention.words.start : mention.words.stop]
        is_nth = torch.tensor([cut is Cut.NTH for cut in Cut])
        is_impossible = is_nth & ~shapes[:, Shape.ORDINAL].any()
        return cuts.masked_fill(is_impossible, -torch.inf).softmax(0)

    def _cut(self, mention: OperatorMention, cut: Cut) -> tuple[Operator, ...]:
        numbers = (read_number(self._text.words[word].text) for word in mention.words)
        count = max((each for each in numbers if isinstance(each, int) and each > 0), default=1)
        counts = {
            Cut.ALL: {},
            Cut.FIRST: {Op.TAKE: count},
            Cut.ALL_BUT_FIRST: {Op.SKIP: count},
            Cut.NTH: {Op.SKIP: max(count - 1, 1), Op.TAKE: 1},
        }
        return tuple(Operator(op, value=n, phrase=mention.phrase) for op, n in counts[cut].items())


def _joined(spans: Sequence[tuple[int, int]], text: Text) -> Iterator[range]:
    """The spans, with filler such as "that are" joined to the span right after it, or dropped."""
    start = None
    for (first, stop), (after, _) in pairwise([*spans, (-1, -1)]):
        start = first if start is None else start
        if any(plain(word.text) not in _EMPTY_WORDS for word in text.words[first:stop]):
            yield range(start, stop)
        elif stop == after:
            continue
        start = None


def _agree(one: Operand, other: Operand) -> bool:
    """Whether `one` means the same as `other`, so that its probability counts for `other`.

    An operand with no choice agrees with any choice, and `user.name` agrees with `user`.
    """
    is_same = one.key.partition(".")[0] == other.key or one.key == other.key
    return is_same and (one.choice is None or other.choice in (None, one.choice))


def _likeliest_run(words: range, logits: Sequence[float]) -> range:
    runs = (range(start, stop + 1) for start in words for stop in range(start, words.stop))
    return max(runs, key=lambda run: sum(logits[run.start : run.stop]))
