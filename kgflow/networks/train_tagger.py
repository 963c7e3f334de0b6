"""Training the tagger to find values for slots that it knows only by their text."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from kgflow.core.action import Action
from kgflow.networks.descriptions import explain_port, name_port
from kgflow.networks.examples import Corpus, Example, catalog_examples
from kgflow.networks.grading import allowed_slots
from kgflow.networks.loops import Schedule, any_of, fit
from kgflow.networks.profiles import Profile, build_profile
from kgflow.networks.text import Batch, Text
from kgflow.networks.trainer import Trainer
from kgflow.search.slots import SlotMap

SCHEDULE = Schedule(epochs=8, rate=4e-3, least_steps=300)
FINE_TUNING = Schedule(epochs=4, rate=4e-4, batch=16, least_steps=120)
_VARIANTS = 6


@dataclass(frozen=True, slots=True)
class _Item:
    text: Text
    profiles: list[Profile]
    allowed: Tensor
    """[words, 1 + 2 * slots]: the tags that are right."""


def train_tagger(trainer: Trainer, corpora: Sequence[Corpus], schedule: Schedule) -> None:
    network = trainer.model.networks.tagger
    items = [item for corpus in corpora for item in _items(trainer, corpus)]

    def loss(batch: list[_Item]) -> Tensor:
        profiles = [trainer.rng.choice(item.profiles) for item in batch]
        distinct = list(dict.fromkeys(profiles))
        counts = [len(profile.slots) for profile in distinct]
        states = network.slot_states(
            torch.cat([profile.vectors for profile in distinct]),
            torch.cat([profile.traits for profile in distinct]),
        )
        owners = torch.tensor([distinct.index(profile) for profile in profiles])
        slots = pad_sequence(list(states.split(counts)), batch_first=True)[owners]
        matches = _pad([p.matches(item.text) for p, item in zip(profiles, batch, strict=True)])
        goals = torch.stack([profile.goal for profile in profiles])
        logits = network(Batch.of([item.text for item in batch]), goals, slots, matches)

        # Now and then a slot is hidden: its words are then a value that this goal cannot take.
        present = torch.arange(max(counts)) < torch.tensor(counts)[owners, None]
        present &= torch.rand(present.shape) > 0.03
        inside = _pad([item.allowed[:, 1:].unflatten(1, (2, -1)).transpose(1, 2) for item in batch])
        inside = (inside & present[:, None, :, None]).transpose(2, 3).flatten(2)
        outside = torch.stack([item.allowed[:, 0] for item in batch]) | ~inside.any(-1)
        visible = nn.functional.pad(present.repeat(1, 2), (1, 0), value=True)
        logits = logits.masked_fill(~visible[:, None], -1e9)
        return any_of(logits, torch.cat([outside[..., None], inside], -1)).sum() / len(batch)

    fit(
        network,
        items,
        loss,
        length=lambda item: len(item.text.words) * 2 + (len(item.profiles[0].slots) > 10),
        schedule=schedule,
        task="Values",
        progress=trainer.progress,
        rng=trainer.rng,
    )


def _pad(tensors: list[Tensor]) -> Tensor:
    """Stack [words, slots, n] tensors, padding the slots."""
    return pad_sequence([each.transpose(0, 1) for each in tensors], batch_first=True).transpose(
        1, 2
    )


def _items(trainer: Trainer, corpus: Corpus) -> list[_Item]:
    by_goal: dict[Action, list[Example]] = defaultdict(list)
    for example in corpus.examples:
        if example.goal:
            by_goal[example.goal].append(example)
    own = catalog_examples(corpus.catalog)
    trainer.encode(example.text for example in own)
    items = []
    for goal, examples in by_goal.items():
        slot_map = SlotMap(corpus.catalog, goal)
        if slot_map.slots:
            shown = [example for example in own if example.goal == goal]
            profiles = _profiles(trainer, corpus, slot_map, shown, examples)
            texts = ((trainer.texts[example.text], example) for example in examples)
            items += [_Item(text, profiles, _allowed(text, each, slot_map)) for text, each in texts]
    return items


def _profiles(
    trainer: Trainer, corpus: Corpus, slot_map: SlotMap, own: list[Example], examples: list[Example]
) -> list[Profile]:
    """The goal as its catalog gives it, and as others might: terser, or with other examples."""
    featurizer, catalog, rng = trainer.model.featurizer, corpus.catalog, trainer.rng

    def profile(shown: Sequence[Example]) -> Profile:
        marked = [(trainer.texts[example.text], example.marks) for example in shown]
        return build_profile(catalog, slot_map, featurizer, marked)

    profiles = [profile(own)] * 2
    for variant in range(_VARIANTS - 2):
        other = profile(rng.sample(examples, min(3, len(examples))) if variant % 2 else [])
        vectors = other.vectors.clone()
        for number, slot in enumerate(other.slots):
            for place, port in enumerate((slot.port, slot.role_port)):
                texts = (
                    [name_port(catalog, port), explain_port(catalog, port), ""] if port else [""]
                )
                if terser := rng.choice(texts):
                    vectors[number, place] = featurizer.vectors([terser])[0]
        profiles.append(replace(other, vectors=vectors))
    return profiles


def _allowed(text: Text, example: Example, slot_map: SlotMap) -> Tensor:
    count = len(slot_map.slots)
    allowed = torch.zeros(len(text.words), 1 + 2 * count, dtype=torch.bool)
    allowed[:, 0] = True
    for mark in example.marks:
        slots = allowed_slots(mark, slot_map)
        begins = [1 + slot_map.slots.index(slot) for slot in slots if slot]
        continues = [count + tag for tag in begins]
        for place, word in enumerate(text.covered(mark.start, mark.end)):
            allowed[word, 0] = None in slots
            # Where the words may be no value at all, its edges are not known either.
            tags = begins + continues if None in slots else continues if place else begins
            allowed[word, tags] = True
    return allowed
