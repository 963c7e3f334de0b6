"""Training the encoder's adapter and the retriever together, across many catalogs.

A batch is requests to one catalog, beside their goals, their look-ups and the actions most like
those. They teach the goal, "none", the look-ups, each word's part, each value's slot, and
each operator's field.
"""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from kgflow.catalog.attributes import attributes_of
from kgflow.core.action import Action
from kgflow.namespace import as_words
from kgflow.networks.descriptions import index_action
from kgflow.networks.examples import Corpus, Example
from kgflow.networks.loops import any_of, descend
from kgflow.networks.profiles import marked_tags, tags_of
from kgflow.networks.retriever import GOAL, LOOKUP, Part, Retriever
from kgflow.search.slots import SlotMap
from kgflow.support.progress import Progress
from kgflow.text.words import Shape, plain, shapes, split_words
from recipes.trainable import TrainableMiniLM, TrainableSpelling
from recipes.variation import Variation

_REQUESTS, _ACTIONS, _TAGS, _FIELDS = 32, 48, 56, 48
_HIDDEN_GOAL = 0.2
"""How much it counts that a request whose goal is hidden gets "none"."""
_UNKNOWN = -100


class Source:
    """A corpus, with the texts of its actions and tags. `share` of it is shown in each epoch."""

    def __init__(self, corpus: Corpus, share: float = 1.0) -> None:
        self.catalog, self.share = corpus.catalog, share
        by_text = defaultdict(list)
        for example in corpus.examples:
            by_text[example.text].append(example)
        self.sentences = [own if own[0].clause else own[:1] for own in by_text.values()]
        self.words = cache(lambda action: index_action(self.catalog, action))
        self.tags = cache(self._tags)
        self.similar = cache(self._similar)

    def _tags(self, goal: Action):
        slot_map = SlotMap(self.catalog, goal)
        tags = tags_of(self.catalog, slot_map)
        return slot_map, tags, [tag.describe(self.catalog) for tag in tags]

    def _similar(self, goal: Action) -> list[Action]:
        def overlap(other: Action) -> float:
            own, its = set(self.words(goal)[:16]), set(self.words(other)[:16])
            return len(own & its) / len(own | its)

        return sorted(self.catalog.goals, key=overlap, reverse=True)[:16]


@dataclass(frozen=True, slots=True)
class _Batch:
    source: Source
    sentences: list[list[Example]]
    """Each as its clauses."""


def adapt(
    encoder: TrainableMiniLM | TrainableSpelling,
    retriever: Retriever,
    sources: Sequence[Source],
    variation: Variation,
    epochs: int,
    progress: Progress,
) -> None:
    rng = variation.rng
    batches = [batch for _ in range(epochs) for batch in _epoch(sources, variation)]
    rate = 1e-3 if isinstance(encoder, TrainableMiniLM) else 5e-3
    network = nn.ModuleList([encoder, retriever])
    losses = (_loss(encoder, retriever, batch, rng) for batch in batches)
    descend(network, losses, len(batches), rate, "Encoder", progress)


@torch.no_grad()
def start_from_principal_components(
    encoder: nn.Module, retriever: Retriever, sources: Sequence[Source]
) -> None:
    """So that from the first step the short token vectors keep most of what the long ones know."""
    states = encoder([each.words(goal) for each in sources for goal in each.catalog.goals[:3]])
    directions = torch.linalg.svd(states.flatten(0, 1), full_matrices=False).Vh
    retriever.tokens.weight.copy_(directions[: len(retriever.tokens.weight)])


def _epoch(sources: Sequence[Source], variation: Variation) -> list[_Batch]:
    rng, batches = variation.rng, []
    for source in sources:
        shown = rng.sample(source.sentences, round(len(source.sentences) * source.share))
        # Where the actions are few, they cost little, and a batch can hold more requests.
        size = _REQUESTS * (3 if len(source.catalog.goals) < 12 else 1)
        count = max(round(len(shown) / size), 1)
        batches += [_Batch(source, variation.varied(shown[n::count])) for n in range(count)]
    rng.shuffle(batches)
    return batches


def _loss(encoder: nn.Module, retriever: Retriever, batch: _Batch, rng: random.Random) -> Tensor:
    words = [split_words(clauses[0].text) for clauses in batch.sentences]
    states = encoder([[plain(word.text) for word in own] for own in words])
    looks = [
        torch.tensor(shapes(c[0].text, own)) for c, own in zip(batch.sentences, words, strict=True)
    ]
    looks = pad_sequence(looks, True).float()
    looks[..., Shape.CAPITAL : Shape.ACRONYM + 1] *= torch.rand(len(looks), 1, 1) > 0.25
    reading = retriever.read(states, looks, torch.tensor(list(map(len, words))))

    def inside(number: int, start: int, end: int) -> Tensor:
        mask = torch.zeros(states.shape[1], dtype=torch.bool)
        mask[: len(words[number])] = torch.tensor([w.overlaps(start, end) for w in words[number]])
        return mask

    rows = [(n, each) for n, clauses in enumerate(batch.sentences) for each in clauses]
    owners = [number for number, _ in rows]
    masks = torch.stack([inside(n, *(each.clause or (0, len(each.text)))) for n, each in rows])
    parts, spans, operators = torch.full(states.shape[:2], _UNKNOWN), [], []
    for (number, example), mask in zip(rows, masks, strict=True):
        parts[number, mask] = Part.PLAIN if example.goal else _UNKNOWN
        for mark in example.marks:
            own, is_unsure = inside(number, mark.start, mark.end), "" in mark.slots
            parts[number, own] = getattr(mark, "part", _UNKNOWN if is_unsure else Part.VALUE)
            if example.goal and not is_unsure and own.any():
                spans.append((states[number, own].sum(0), example, mark))
            elif getattr(mark, "stated", ()) and mark.stated[0].field and own.any():
                operators.append((states[number, own].sum(0), mark))

    requests = retriever.requests(states[owners] * masks[..., None], reading.weights[owners])
    examples = [example for _, example in rows]
    return (
        _retrieval_loss(encoder, retriever, requests, examples, batch.source, rng)
        + 0.25 * F.cross_entropy(reading.parts.flatten(0, 1), parts.flatten(), reduction="sum")
        + 0.5 * _slot_loss(encoder, spans, batch.source, rng)
        + 0.5 * _field_loss(encoder, operators, batch.source, rng)
    ) / len(rows)


def _retrieval_loss(encoder, retriever, requests, examples, source: Source, rng) -> Tensor:
    actions = _candidates(source, examples, rng)
    logits, _ = retriever(requests, retriever.actions(encoder(list(map(source.words, actions)))))
    goals = torch.cat([logits[..., GOAL], retriever.no_goal(requests)[:, None]], 1)
    right = torch.tensor(
        [[each.goal == action for action in (*actions, None)] for each in examples]
    )
    has_goal = ~right[:, -1]
    hidden = goals[has_goal].masked_fill(right[has_goal], -1e9).log_softmax(1)[:, -1]
    loss = any_of(goals, right).sum() - _HIDDEN_GOAL * hidden.sum()

    called = torch.tensor([[a in (each.lookups or ()) for a in actions] for each in examples])
    rivals = torch.tensor([each.may_supply for each in actions]) & ~called & ~right[:, :-1]
    others = logits[..., LOOKUP].masked_fill(~rivals, -1e9).logsumexp(1, keepdim=True)
    return loss + 0.6 * F.softplus(others - logits[..., LOOKUP])[called].sum()


def _candidates(source: Source, examples: Sequence[Example], rng: random.Random) -> list[Action]:
    goals = [each.goal for each in examples if each.goal] or list(source.catalog.goals[:1])
    lookups = (sorted(each.lookups or (), key=lambda a: str(a.iri)) for each in examples)
    chosen = dict.fromkeys([*goals, *(action for own in lookups for action in own)])
    most = max(_ACTIONS, len(chosen) + 12)
    for _ in range(4 * _ACTIONS):
        if len(chosen) < most:
            similar = source.similar(rng.choice(goals))
            chosen[rng.choice(similar[: rng.choice((4, 16))])] = None
    return list(chosen)


def _slot_loss(encoder, spans, source: Source, rng: random.Random) -> Tensor | float:
    """A value's words are drawn to the text of its tag, and away from the goal's other tags."""
    wanted, rivals = [], []
    for state, example, mark in spans:
        slot_map, tags, texts = source.tags(example.goal)
        if slot_map.named(mark.name) and len(texts) > 1:
            numbers = marked_tags(mark, slot_map, tags, example.text[mark.start : mark.end])
            wanted.append((state, {texts[number] for number in numbers}, set(texts)))
            rivals += [texts[n] for n in (numbers[0] - 1, (numbers[0] + 1) % len(texts))]
            rivals += rng.sample(texts, min(len(texts), 3))
    return _naming_loss(encoder, wanted, rivals, _TAGS, rng)


def _field_loss(encoder, operators, source: Source, rng: random.Random) -> Tensor | float:
    """An operator's words are drawn to the name of its field, and away from the reply's others."""
    wanted, rivals = [], []
    for state, mark in operators:
        names = [as_words(port.key) for port in attributes_of(mark.on, source.catalog)]
        if (right := as_words(mark.stated[0].field)) in names:
            wanted.append((state, {right}, set(names)))
            rivals += rng.sample(names, min(len(names), 12))
    return _naming_loss(encoder, wanted, [each for each in rivals if each], _FIELDS, rng)


def _naming_loss(encoder, wanted, rivals: list[str], most: int, rng) -> Tensor | float:
    """`wanted` has the state of some words, the texts that are right, and those that might be."""
    if not wanted:
        return 0.0
    rng.shuffle(rivals)
    texts = list(dict.fromkeys(text for _, right, _ in wanted for text in sorted(right)))
    texts = list(dict.fromkeys([*texts, *rivals]))[: max(most, len(texts))]
    described = encoder([[plain(word.text) for word in split_words(each)] for each in texts])
    states, right, own = zip(*wanted, strict=True)
    logits = 20 * F.normalize(torch.stack(states)) @ F.normalize(described.sum(1)).T
    is_right, is_own = (
        torch.tensor([[t in each for t in texts] for each in g]) for g in (right, own)
    )
    return any_of(logits.masked_fill(~is_own, -1e9), is_right).sum()
