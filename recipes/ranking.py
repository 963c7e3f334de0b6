"""Training the linker and the ranker, on what the other networks make of catalogs new to them."""

import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import torch

from kgflow.core.action import Action
from kgflow.core.flow import Flow
from kgflow.learning.corrections import NOW
from kgflow.networks.examples import Corpus, Example
from kgflow.networks.grading import BEST, grade_by_key, readings
from kgflow.networks.linker import Choice
from kgflow.networks.model import Model
from kgflow.networks.ranker import Pool
from kgflow.nlu.operators import Placed
from kgflow.planning.planner import Planner
from kgflow.planning.ranking import pool_features
from kgflow.support.progress import Progress
from recipes.corpora import Corpora
from recipes.marks import Marked
from recipes.operating import may_be_an_operator, operand_fit
from recipes.tasks import Task
from recipes.variation import Variation

_BUNDLED_POOLS, _MOST_POOLS = 1500, 250
_HIDDEN_GOAL, _UNLINKED = 0.08, 0.25
_FREE = ("field", "add")
"""An update adds to a list unasked."""
_SMALL_CATALOG = (3, 15)


def fit_linker(model: Model, corpora: Corpora, rng: random.Random, progress: Progress) -> None:
    choices = [each for corpus in corpora.held_out for each in linker_choices(model, corpus)]
    model.networks.linker.fit(choices, rng, progress)


def linker_choices(model: Model, corpus: Corpus) -> Iterator[Choice]:
    """Requests that filter a look-up take a plain list, and would teach that for names too."""
    tasks = [each for each in corpus.examples if isinstance(each, Task) and each.feeds]
    tasks = [t for t in tasks if not any(mark.stated and mark.on != t.goal for mark in t.marks)]
    interpreter = Planner(corpus.catalog, model=model).interpreter
    texts = model.featurizer.encoded(each.text for each in tasks)
    for task in tasks:
        intent = interpreter.intent(task.within(texts[task.text]))
        for feed in task.feeds:
            table = interpreter.lookups.supplies(feed.action, feed.action.input(feed.key))
            if len(table.supplies) > 1 and feed.supply in table.supplies:
                right = torch.tensor([each == feed.supply for each in table.supplies])
                yield interpreter.lookups.features(intent, table), right


def held_out_pools(
    model: Model, corpora: Corpora, rng: random.Random, progress: Progress
) -> Iterator[Pool]:
    variation = Variation(corpora, rng)
    for done, corpus in enumerate(corpora.held_out, 1):
        fair = [each for each in corpus.examples if _is_fair(each, rng)]
        shown = rng.sample(fair, min(len(fair), _MOST_POOLS))
        corpus = variation.doubled(replace(corpus, examples=shown))
        yield from _pools(model, corpus, list(_cases(corpus, corpora.off_topic, rng)))
        progress("Flows to rank", done, len(corpora.held_out))


def bundled_pools(model: Model, bundled: Corpus, rng: random.Random) -> Iterator[Pool]:
    """The tagger knows these examples. With its dropout on, it errs as it will on new ones."""
    tagger = model.networks.tagger
    tagger.words.train()
    tagger.word.train()
    own = rng.sample([each for each in bundled.examples if each.goal], _BUNDLED_POOLS)
    yield from _pools(model, bundled, [(each, ()) for each in own])
    tagger.eval()


def _is_fair(example: Example, rng: random.Random) -> bool:
    """A later clause leans on the first. Where links are missing no flow is right, which a few
    requests are enough to teach."""
    if not isinstance(example, Task):
        return True
    is_first = not example.clause or not example.clause[0]
    return is_first and (example.is_linked or rng.random() < _UNLINKED)


def _cases(
    corpus: Corpus, off_topic: Sequence[str], rng: random.Random
) -> Iterator[tuple[Example, Collection[Action]]]:
    """Each request with the goals that it may choose from. Without its own, it is out of scope."""
    goals = corpus.catalog.goals
    strays = [Example(rng.choice(off_topic), None) for _ in corpus.examples[::30]]
    for example in (*corpus.examples, *strays):
        among = set(goals)
        if not goals[0].is_imported:  # people write small catalogs
            some = rng.sample(goals, min(rng.randint(*_SMALL_CATALOG), len(goals)))
            among = {*some, example.goal or some[0]}
        yield example, among
        if example.goal and len(among) > 1 and rng.random() < _HIDDEN_GOAL:
            yield replace(example, goal=None), among - {example.goal}


def _pools(
    model: Model, corpus: Corpus, cases: Sequence[tuple[Example, Collection[Action]]]
) -> Iterator[Pool]:
    planner = Planner(corpus.catalog, model=model)
    texts = model.featurizer.encoded(example.text for example, _ in cases)
    for example, among in cases:
        intent = planner.interpreter.intent(example.within(texts[example.text]), among)
        pool = [(each, flow) for each in planner.candidates([intent], NOW) for flow in each.first]
        if not pool:
            continue
        grades, right = zip(
            *(_graded(f, c.placed[f.steps], example, planner) for c, f in pool), strict=True
        )
        features = pool_features(model, corpus.catalog, pool)
        yield Pool(features, list(grades), list(right), example.goal is None)


def _graded(
    flow: Flow, placed: Sequence[Placed], example: Example, planner: Planner
) -> tuple[int, bool]:
    """How it stands among the flows of its request, and whether it is fully right."""
    if not example.goal or flow.goals != (example.goal.iri,):
        return 0, False
    catalog, slot_map = planner.catalog, planner.composer.space.slot_map(example.goal)
    operated = isinstance(example, Task) and _has_operators(flow, placed, example)
    flow = _without(flow, placed)
    values = grade_by_key(flow, example, catalog, slot_map)
    lookups = [step.action for step in flow.steps[:-1]]
    if not isinstance(example, Task):
        # Marks say nothing against a needless call, so of equals the shorter is taught.
        return 8 * values - min(len(lookups), 7), values == BEST
    has_calls = set(lookups) == example.lookups and len(lookups) <= len(example.feeds)
    is_exact = values == BEST and _reads_exactly(flow, example, planner)
    return values + is_exact + operated + 7 * has_calls, has_calls and is_exact and operated


def _has_operators(flow: Flow, placed: Sequence[Placed], task: Task) -> bool:
    """Each that is stated, on its call and field, and no other. A question's field is free."""
    actions = {step.id: step.action for step in flow.steps}
    marks = [m for m in task.marks if m.stated and m.stated[0].label not in _FREE]
    placed = [each for each in placed if each.mention.label.name.lower() not in _FREE]

    def fits(place: Placed, mark: Marked) -> bool:
        stated = mark.stated[0]
        is_same = (
            place.mention.label.name.lower() == stated.label and actions[place.step] == mark.on
        )
        excludes = any(each.excludes for each in place.operators)
        should = stated.way in ("!=", "lacks") or any(each.label == "skip" for each in mark.stated)
        is_named = isinstance(place.operators[0].value, str) or stated.label == "order"
        return (
            is_same
            and bool(operand_fit(place.operand, stated))
            and (excludes == should or not is_named)
        )

    def is_optional(place: Placed) -> bool:
        phrase = place.mention.phrase
        unsure = (mark for mark in task.marks if may_be_an_operator(mark, task))
        return any(phrase.overlaps(mark.start, mark.end) for mark in unsure)

    needed = (mark for mark in marks if not may_be_an_operator(mark, task))
    return all(any(fits(p, mark) for p in placed) for mark in needed) and all(
        is_optional(p) or any(fits(p, mark) for mark in marks) for p in placed
    )


def _without(flow: Flow, placed: Sequence[Placed]) -> Flow:
    """Less the values that its operators have brought."""
    own = {(p.step, each.phrase) for p in placed for each in p.operators if p.operand.port}
    steps = (
        replace(step, inputs=tuple(b for b in step.inputs if (step.id, b.phrase) not in own))
        for step in flow.steps
    )
    return replace(flow, steps=tuple(steps))


def _reads_exactly(flow: Flow, task: Task, planner: Planner) -> bool:
    """A task marks every value and choice. Only what is worked out may have other edges."""
    marks = [mark for mark in task.marks if "" not in mark.slots]
    phrases = [phrase for phrase, slot in readings(flow, planner.catalog) if slot.port]
    verbatim = {
        b.phrase for s in flow.steps for b in s.inputs if b.phrase and b.value == b.phrase.text
    }
    fits = {
        (phrase, mark)
        for phrase in phrases
        for mark in marks
        if (
            phrase.end == mark.end and _bare(phrase.text) == _bare(task.text[mark.start : mark.end])
        )
        or (phrase.overlaps(mark.start, mark.end) and (phrase not in verbatim or mark.choice))
    }
    said = {phrase for phrase in phrases if phrase.text}
    return {phrase for phrase, _ in fits} >= said and {mark for _, mark in fits} == set(marks)


def _bare(name: str) -> str:
    return name.lower().removeprefix("the ")
