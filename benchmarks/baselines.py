"""The paper's baselines and its own networks, at its sizes. kgflow does not use them."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence

from kgflow.core.flow import Flow
from kgflow.text.words import plain, split_words


def words(text: str) -> list[str]:
    return [plain(word.text) for word in split_words(text) if word.text[0].isalnum()] or ["_"]


class LanguageModel:
    """Negative KL divergence from an utterance to a description, with Dirichlet smoothing."""

    def __init__(self, descriptions: Iterable[str], prior: float = 10) -> None:
        self._collection = Counter(word for text in descriptions for word in words(text))
        self._prior = prior

    def score(self, utterance: str, description: str) -> float:
        query, document = Counter(words(utterance)), Counter(words(description))
        divergence = 0.0
        for word, count in query.items():
            background = (self._collection[word] + 0.01) / self._collection.total()
            p = count / query.total()
            q = (document[word] + self._prior * background) / (document.total() + self._prior)
            divergence += p * math.log(p / q)
        return -divergence


class SequenceEncoder(nn.Module):
    """The paper's equations 1 to 3: an embedding table and a BiLSTM's last states."""

    def __init__(self, training: Iterable[Sequence[Hashable]], size: int) -> None:
        super().__init__()
        counts = Counter(item for sequence in training for item in sequence)
        self._ids = {item: n for n, item in enumerate((i for i, c in counts.items() if c > 1), 1)}
        self.embedding = nn.Embedding(len(self._ids) + 1, size)
        self.lstm = nn.LSTM(size, size, bidirectional=True)

    def forward(self, sequences: Sequence[Sequence[Hashable]]) -> Tensor:
        distinct = {each: n for n, each in enumerate(dict.fromkeys(map(tuple, sequences)))}
        ids = [torch.tensor([self._ids.get(item, 0) for item in each]) for each in distinct]
        _, (last, _) = self.lstm(
            pack_sequence(list(map(self.embedding, ids)), enforce_sorted=False)
        )
        return torch.cat(last.unbind(), -1)[[distinct[tuple(each)] for each in sequences]]


class PaperActionSearch(nn.Module):
    def __init__(self, utterances: Sequence[str], actions: int) -> None:
        super().__init__()
        self.encoder = SequenceEncoder(map(words, utterances), 100)
        self.outputs = nn.Linear(200, actions)

    def forward(self, utterances: Sequence[str]) -> Tensor:
        return self.outputs(self.encoder(list(map(words, utterances))))


class PaperRanker(nn.Module):
    """y = W(r_F ⊕ r_U) + b, with r_F = W(r_E ⊕ r_A) + b."""

    def __init__(self, pairs: Sequence[tuple[str, Flow]], size: int = 500) -> None:
        super().__init__()
        self.utterance = SequenceEncoder((words(text) for text, _ in pairs), 100)
        self.entities = SequenceEncoder((_entities(flow) for _, flow in pairs), size)
        self.actions = SequenceEncoder((_actions(flow) for _, flow in pairs), size)
        self.flow = nn.Linear(4 * size, size)
        self.score = nn.Linear(size + 200, 1)

    def forward(self, pairs: Sequence[tuple[str, Flow]]) -> Tensor:
        r_entities = self.entities([_entities(flow) for _, flow in pairs])
        r_actions = self.actions([_actions(flow) for _, flow in pairs])
        r_flow = self.flow(torch.cat([r_entities, r_actions], -1))
        r_utterance = self.utterance([words(text) for text, _ in pairs])
        return self.score(torch.cat([r_flow, r_utterance], -1)).squeeze(-1)


def _entities(flow: Flow) -> list[Hashable]:
    entities: list[Hashable] = []
    for step in flow.steps:
        entities += [(each.key, each.source) for each in step.inputs]
        entities += [port.type for port in step.action.outputs]
    return entities or ["nothing"]


def _actions(flow: Flow) -> list[Hashable]:
    return [step.action.iri for step in flow.steps]
