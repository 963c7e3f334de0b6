"""The paper's flow ranker: BiLSTMs over the utterance, the entities and the actions."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence

from kgflow.catalog import Catalog
from kgflow.core.step import Phrase, Source, Step
from kgflow.networks.descriptions import describe_action, describe_port
from kgflow.networks.text import Batch, Featurizer, Text, WordInput

_HIDDEN = 48
# What an entity is to its step: an input from some source, a cue, or an output.
_ROLES = {source: number for number, source in enumerate(Source)}
_CUE, _OUTPUT = len(Source), len(Source) + 1


@dataclass(frozen=True, slots=True)
class Sequences:
    """A flow as the ranker reads it."""

    entities: list[tuple[str, int, int, int]]
    """Each one's description, its role, and the range of words that it is read from."""
    actions: list[str]

    @classmethod
    def of(cls, steps: Sequence[Step], catalog: Catalog, text: Text) -> "Sequences":
        starts = {word.start: number for number, word in enumerate(text.words)}
        ends = {word.end: number + 1 for number, word in enumerate(text.words)}
        entities, actions = [], []
        for step in steps:
            action = step.action
            actions.append(describe_action(action))
            parts: list[tuple[str, int, Phrase | None]] = []
            if step.cue:
                parts.append((actions[-1], _CUE, step.cue))
            for each in step.inputs:
                port = describe_port(catalog, action.input(each.key))
                parts.append((port, _ROLES[each.source], each.phrase))
            result = describe_port(catalog, action.outputs[0]) if action.outputs else actions[-1]
            for description, role, phrase in [*parts, (result, _OUTPUT, None)]:
                words = (starts.get(phrase.start, 0), ends.get(phrase.end, 0)) if phrase else (0, 0)
                entities.append((description, role, *words))
        return cls(entities, actions)


@dataclass(frozen=True, slots=True)
class FlowBatch:
    """The flows of some texts, padded."""

    owners: Tensor
    """The text that each flow is for."""
    vectors: Tensor
    """Of each distinct description, which the entities and actions refer to by number."""
    entities: Tensor
    entity_counts: Tensor
    actions: Tensor
    action_counts: Tensor

    @classmethod
    def of(cls, groups: Sequence[Sequence[Sequences]], featurizer: Featurizer) -> "FlowBatch":
        flows = [flow for group in groups for flow in group]
        numbers: dict[str, int] = {}
        entities = [
            [(numbers.setdefault(text, len(numbers)), *rest) for text, *rest in flow.entities]
            for flow in flows
        ]
        actions = [[numbers.setdefault(text, len(numbers)) for text in f.actions] for f in flows]
        most_entities, most_actions = max(map(len, entities)), max(map(len, actions))
        return cls(
            torch.tensor([owner for owner, group in enumerate(groups) for _ in group]),
            featurizer.vectors(list(numbers)),
            torch.tensor([row + [(0, 0, 0, 0)] * (most_entities - len(row)) for row in entities]),
            torch.tensor([len(row) for row in entities]),
            torch.tensor([row + [0] * (most_actions - len(row)) for row in actions]),
            torch.tensor([len(row) for row in actions]),
        )


class Ranker(nn.Module):
    def __init__(self, encoder_size: int) -> None:
        super().__init__()
        size = 2 * _HIDDEN
        self.words = WordInput(encoder_size, 96, dropout=0.3)
        self.describe = nn.Sequential(nn.Dropout(0.2), nn.Linear(encoder_size, size))
        self.roles = nn.Embedding(_OUTPUT + 1, size)
        self.utterance = nn.LSTM(self.words.size, _HIDDEN, bidirectional=True, batch_first=True)
        self.entities = nn.LSTM(size, _HIDDEN, bidirectional=True, batch_first=True)
        self.actions = nn.LSTM(size, _HIDDEN // 2, bidirectional=True, batch_first=True)
        self.flow = nn.Linear(size + _HIDDEN, size)
        self.score = nn.Sequential(nn.Linear(3 * size, size), nn.ReLU(), nn.Linear(size, 1))

    def forward(self, texts: Batch, flows: FlowBatch) -> Tensor:
        """A score for each flow."""
        context = self.utterance(self.words(texts))[0][flows.owners]
        described = self.describe(flows.vectors * flows.vectors.shape[-1] ** 0.5)
        number, role, start, end = flows.entities.unbind(-1)

        places = torch.arange(context.shape[1])
        read = ((start[..., None] <= places) & (places < end[..., None])).float()
        said = read @ context / read.sum(-1, keepdim=True).clamp(min=1)
        entities = described[number] * (1 + said) + said + self.roles(role)
        r_entities = _encode(self.entities, entities, flows.entity_counts)
        r_actions = _encode(self.actions, described[flows.actions], flows.action_counts)
        r_flow = self.flow(torch.cat([r_entities, r_actions], -1))

        # The paper only concatenates the utterance, which adds the same to every flow's score.
        # Here it multiplies, and what a flow leaves unread counts too.
        r_utterance = context.amax(1)
        r_unread = (context - 2 * read.amax(1)[..., None]).amax(1)
        scores: Tensor = self.score(torch.cat([r_flow, r_flow * r_utterance, r_unread], -1))
        return scores.squeeze(-1)


def _encode(lstm: nn.LSTM, padded: Tensor, lengths: Tensor) -> Tensor:
    """The last forward and backward states, joined."""
    _, (last, _) = lstm(pack_padded_sequence(padded, lengths, True, enforce_sorted=False))
    return torch.cat(last.unbind(), -1)
