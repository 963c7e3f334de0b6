"""A goal's slots as tensors: all that the tagger is told about a catalog."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from kgflow.catalog import Catalog
from kgflow.core.action import Port
from kgflow.core.mention import Slot
from kgflow.networks.descriptions import (
    content_stems,
    describe_action,
    describe_port,
    direction,
    explain_port,
    name_port,
)
from kgflow.networks.encoders import Vectors
from kgflow.networks.text import Featurizer, Text
from kgflow.search.slots import SlotMap
from kgflow.support.markup import Mark
from kgflow.text.parsers import Kind, choice_words, kind_of

TRAIT_SIZE = len(Kind) + 6
# The ways in which a word of the utterance can be one of a slot's own words.
_IN_NAME, _IN_COMMENT, _IN_ROLE, _IN_CHOICE, _IN_VALUE, _BEFORE_VALUE = range(6)
MATCH_SIZE = 6 + 3
_CHOICES_EMBEDDED = 24


@dataclass(frozen=True, slots=True, eq=False)
class Profile:
    slots: tuple[Slot, ...]
    kinds: tuple[Kind, ...]
    goal: Tensor
    vectors: Tensor
    """[slots, 3, encoder size]: of the slot's text, its role's text, and its known values."""
    traits: Tensor
    lexicon: dict[str, Vectors]
    directions: Vectors
    """For each slot, -1 where it serves the "from" of a pair of inputs, and 1 for the "to"."""

    def only_names(self, slot: int, stems: Iterable[str]) -> bool:
        """Whether words only say what a slot takes, as "plant" does of a plant name."""
        return all(each in self.lexicon and self.lexicon[each][slot, _IN_NAME] for each in stems)

    def matches(self, text: Text) -> Tensor:
        """[words, slots, MATCH_SIZE]: how like each slot's own words each word is."""
        nothing = np.zeros((len(self.slots), 6), np.float32)
        spelt = torch.from_numpy(np.stack([self.lexicon.get(stem, nothing) for stem in text.stems]))
        meant = (text.states @ self.vectors.flatten(0, 1).T).view(len(text.words), -1, 3)
        return torch.cat([spelt, 2 * meant], -1)


def build_profile(
    catalog: Catalog,
    slot_map: SlotMap,
    featurizer: Featurizer,
    examples: Iterable[tuple[Text, Sequence[Mark]]],
) -> Profile:
    slots = slot_map.slots
    lexicon: dict[str, Vectors] = defaultdict(lambda: np.zeros((len(slots), 6), np.float32))

    def note(stems: Iterable[str], number: int, way: int) -> None:
        for each in stems:
            lexicon[each][number, way] = 1

    own, roles, kinds, traits = [], [], [], []
    values = torch.zeros(len(slots), featurizer.encoder.size)
    for number, slot in enumerate(slots):
        port, role = slot.port, slot.role_port
        roles.append(describe_port(catalog, role) if role else "")
        note(content_stems(roles[-1]), number, _IN_ROLE)
        if port is None:
            own.append(describe_action(slot.action))
            kinds.append(Kind.CUE)
            note(content_stems(slot.action.label), number, _IN_NAME)
            note(content_stems(slot.action.description), number, _IN_COMMENT)
        else:
            type = catalog.types[port.type]
            own.append(describe_port(catalog, port))
            kinds.append(kind_of(port, type))
            note(content_stems(name_port(catalog, port)), number, _IN_NAME)
            note(content_stems(explain_port(catalog, port)), number, _IN_COMMENT)
            if kinds[-1] is Kind.CHOICE:
                note((w for each in type.choices for w in choice_words(each)), number, _IN_CHOICE)
                spelt = [str(choice) for choice in type.choices[:_CHOICES_EMBEDDED]]
                values[number] = featurizer.vectors(spelt).mean(0)
        numeric = bool(port) and any(str(c).isdigit() for c in catalog.types[slot.subject].choices)
        flags = (bool(port and port.required), takes_several(slot), bool(role), numeric)
        way = direction(catalog, end) if (end := role or port) else (False, False)
        traits.append([*(kind is kinds[-1] for kind in Kind), *flags, *way])

    for text, marks in examples:
        for mark in marks:
            marked, words = slot_map.named(mark.slots[0]), text.covered(mark.start, mark.end)
            if marked and words:
                number = slots.index(marked)
                values[number] += text.states[words].mean(0)
                note((text.stems[word] for word in words), number, _IN_VALUE)
                note(text.stems[: words[0]][-1:], number, _BEFORE_VALUE)

    has_role = torch.tensor([bool(role) for role in roles]).view(-1, 1)
    parts = (
        featurizer.vectors(own),
        featurizer.vectors(roles) * has_role,
        nn.functional.normalize(values),
    )
    return Profile(
        slots,
        tuple(kinds),
        featurizer.vectors([describe_action(slot_map.goal)])[0],
        torch.stack(parts, 1),
        torch.tensor(traits, dtype=torch.float32).view(-1, TRAIT_SIZE),
        dict(lexicon),
        _directions(catalog, slot_map),
    )


def _directions(catalog: Catalog, slot_map: SlotMap) -> Vectors:
    def side(port: Port) -> tuple[Kind, int]:
        is_from, is_to = direction(catalog, port)
        return kind_of(port, catalog.types[port.type]), is_to - is_from

    sides = {port: side(port) for port in slot_map.goal.inputs}
    paired = {port: way for port, (kind, way) in sides.items() if (kind, -way) in sides.values()}
    ends = (slot.role_port or slot.port for slot in slot_map.slots)
    return np.array([paired.get(end, 0) if end else 0 for end in ends], np.float32)


def takes_several(slot: Slot) -> bool:
    return any(port.many for port in (slot.port, slot.role_port) if port)
