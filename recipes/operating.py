"""Training the operator tagger, on requests whose operators are marked."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence

import torch
from torch import Tensor

from kgflow.core.action import Action
from kgflow.core.operators import ASCENDING, DESCENDING
from kgflow.core.step import Binding, Source, Step
from kgflow.networks.examples import Corpus, Example
from kgflow.networks.loops import Schedule
from kgflow.networks.model import Model
from kgflow.networks.operands import Label, Operand, Operands
from kgflow.networks.operator_tagger import (
    BETWEEN,
    WAYS,
    Answer,
    Cut,
    Given,
    Operated,
    OperatorTagger,
)
from kgflow.networks.retriever import Part
from kgflow.networks.text import Text
from kgflow.support.progress import Progress
from kgflow.text.lexicon import WORDS, root, roots
from recipes.composed import Composer
from recipes.corpora import Corpora
from recipes.marks import Marked, Stated
from recipes.records import record_corpora
from recipes.tasks import Task
from recipes.variation import Variation

_SCHEDULE = Schedule(epochs=10, rate=4e-3, batch=32)
_PLAIN_SHARE, _BUNDLED = 0.6, 2500
_COMPOSED, _INVENTED = 60, 45
"""For each API, and for each invented catalog."""
_GIVEN = {"true": Given.TRUE, "false": Given.FALSE, "0": Given.ZERO, "now": Given.NOW}
_DIRECTIONS = {"asc": ASCENDING, "desc": DESCENDING}
_ORDINAL = re.compile(r"(?i)second|third|fourth|\d(nd|rd|th)")


def fit_operators(model: Model, corpora: Corpora, rng: random.Random, progress: Progress) -> None:
    items = list(operated(model, corpora, rng))
    model.networks.operators = OperatorTagger(model.featurizer.encoder.size)
    model.networks.operators.fit(items, _SCHEDULE, rng, progress)


def operated(model: Model, corpora: Corpora, rng: random.Random) -> Iterator[Operated]:
    variation, composer = Variation(corpora, rng), Composer(rng)
    for corpus in (*corpora.apis, *corpora.operated):
        own = [each for each in corpus.examples if each.goal]
        marked = [each for each in own if any(mark.stated for mark in each.marks)]
        plain = [each for each in own if each not in marked and rng.random() < _PLAIN_SHARE]
        renamed = {variation.renamed(each, 1): None for each in marked if not each.clause}
        fresh = [each for each in renamed if each not in marked]
        composed = composer.tasks(corpus, _COMPOSED)
        yield from _items(model, corpus, [*marked, *fresh, *plain, *composed])
    for corpus in record_corpora(rng):
        yield from _items(model, corpus, list(composer.tasks(corpus, _INVENTED)))
    plain = [each for each in corpora.bundled.examples if each.goal and _has_no_operator(each)]
    yield from _items(model, corpora.bundled, rng.sample(plain, min(len(plain), _BUNDLED)))


def _has_no_operator(example: Example) -> bool:
    """In a corpus that marks none, some words are too likely to be one."""
    text = example.text.lower()
    for mark in (each for each in example.marks if "" not in each.slots):
        text = text[: mark.start] + " " * (mark.end - mark.start) + text[mark.end :]
    classes = (WORDS[name] for name in ("several", "exceptions", "ranks", "conditions"))
    likely = "|".join(["many", "any", "unread", *(word for own in classes for word in own.entries)])
    return not re.search(rf"\b({likely})\b", text)


def _items(model: Model, corpus: Corpus, examples: Sequence[Example]) -> Iterator[Operated]:
    operands = Operands(corpus.catalog, model.featurizer)
    texts = model.featurizer.encoded(each.text for each in examples)
    for example in examples:
        text = example.within(texts[example.text])
        allowed = torch.zeros(len(text.words), 1 + 2 * len(Label), dtype=torch.bool)
        allowed[:, 0] = True
        in_value, answers = torch.full((len(text.words),), -1.0), []
        for mark in (each for each in example.marks if isinstance(each, Marked)):
            if not (covered := text.covered(mark.start, mark.end)):
                continue
            words = range(covered[0], covered[-1] + 1)
            if may_be_an_operator(mark, example):
                allowed[covered] = True
            elif mark.stated:
                label = Label[mark.stated[0].label.upper()]
                # Where the words before it may be its own, it need not begin here.
                may_go_on = bool(words.start and allowed[words.start - 1].all())
                allowed[covered] = False
                allowed[words.start, 1 + len(Label) + label] = may_go_on
                allowed[covered[0], 1 + label] = allowed[covered[1:], 1 + len(Label) + label] = True
                if value := _value_words(text, words, mark.stated):
                    in_value[covered] = torch.tensor([float(n in value) for n in covered])
                elif label in (Label.WHERE, Label.IF) and mark.stated[0].value in ("", *_GIVEN):
                    in_value[covered] = 0
                answers += _answer(operands, example, text, words, mark, is_said=bool(value))
        yield Operated(text, operands.hints(text), allowed, in_value, answers)


def may_be_an_operator(mark: Marked, example: Example) -> bool:
    """What one API takes as a parameter of its list, another leaves to a filter."""
    if mark.stated:
        return mark.stated[0].label == "each" and mark.on == example.goal
    lists = not example.goal.writes and any(port.many for port in example.goal.outputs)
    options = {port.key for port in example.goal.inputs if port.optional and not port.wire.picks}
    is_option = mark.part in (Part.VALUE, Part.CHOICE) and mark.name in options
    return mark.is_unsure or (lists and is_option and bool(example.goal.http))


def _value_words(text: Text, words: range, stated: Sequence[Stated]) -> range:
    """Where the values of some tests stand, as they are spelt or in another form."""
    start, end, found = text.words[words[0]].start, text.words[words[-1]].end, []
    for value in (each.value for each in stated if each.label in ("where", "if") and each.value):
        spelt = re.search(rf"(?i)(?<!\w){re.escape(value)}(?!\w)", text.sentence[start:end])
        if spelt:
            found += text.covered(start + spelt.start(), start + spelt.end())
        elif value not in _GIVEN:
            found += [n for n in words if root(text.words[n].text.lower()) in roots(value)]
    return range(min(found), max(found) + 1) if found else range(0)


def _answer(
    operands: Operands, task: Task, text: Text, words: range, mark: Marked, *, is_said: bool
) -> Iterator[Answer]:
    stated, steps = mark.stated[0], steps_of(task)
    label, vectors, features, fits = Label[stated.label.upper()], [], [], []
    for step, site in operands.sites(label, steps):
        if (table := operands.table(label, site.action, site.place[0])).operands:
            vectors.append(table.vectors)
            features.append(operands.features(text, words, table, site))
            fits += [
                operand_fit(each, stated) * (step.action == mark.on) for each in table.operands
            ]
    if not any(fits):
        return
    ways, given = _ways(mark.stated), []
    if stated.value and stated.way:
        given = [_GIVEN.get(stated.value.lower(), Given.SAID)]
        given += [Given.SAID] * (is_said and stated.value == "0")
    yield Answer(
        label,
        words,
        vectors,
        torch.cat(features),
        torch.tensor(fits) == max(fits),
        _among(WAYS, ways),
        _among(Given, given),
        _among(Cut, _cuts(mark, task)),
    )


def operand_fit(operand: Operand, stated: Stated) -> int:
    """Higher is nearer, and 0 is another. `labels.name` is also meant by `labels`."""
    if operand.choice is not None and str(operand.choice).lower() != stated.value.lower():
        return 0
    outer, _, inner = stated.field.rpartition(".")
    if operand.key == stated.field or roots(operand.key) == roots(stated.field):
        return 3 + (operand.choice is not None)
    if operand.key == outer and inner in ("name", "title", "login", "username", "id", "email"):
        return 2
    return int(operand.port is None and stated.field in ("", "itself"))


def steps_of(task: Task) -> list[Step]:
    """Its calls with their links and names, as far as the operator tagger looks at those."""
    named = {mark.name for mark in task.marks if mark.part is Part.NAME}

    def step(action: Action) -> Step:
        links = [
            Binding(f.key, Source.STEP, step=f.supply.action.name, fields=f.supply.fields)
            for f in task.feeds
            if f.action == action
        ]
        picks = (port.key for port in action.inputs if port.wire.picks)
        names = [k for k in picks if any(n.endswith(f"{action.name}.{k}") for n in named)]
        return Step(action.name, action, (*links, *(Binding(k, Source.UTTERANCE) for k in names)))

    return [*map(step, sorted(task.lookups or (), key=lambda each: each.name)), step(task.goal)]


def _ways(stated: Sequence[Stated]) -> list[str]:
    first = stated[0]
    if len(stated) == 2 and first.field == stated[1].field and first.way in (">", ">="):
        return [BETWEEN]
    if first.label in ("where", "if"):
        return first.way.split("|")
    return [_DIRECTIONS[first.way]] if first.way in _DIRECTIONS else []


def _cuts(mark: Marked, task: Task) -> list[Cut]:
    labels = {each.label for each in mark.stated}
    if labels.isdisjoint(("order", "take")):
        return []
    if "skip" in labels:
        is_nth = "take" in labels or _ORDINAL.search(task.text[mark.start : mark.end])
        return [Cut.NTH if is_nth else Cut.ALL_BUT_FIRST]
    return [Cut.FIRST if "take" in labels else Cut.ALL]


def _among(classes: Iterable[object], allowed: Sequence[object]) -> Tensor:
    """With none allowed, nothing is taught."""
    mask = torch.tensor([each in allowed for each in classes])
    return mask if mask.any() else ~mask
