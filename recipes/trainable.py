"""The two encoders in PyTorch, where only their adapters learn."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate

import numpy as np
import onnx
import torch
from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from kgflow.networks.encoders import Adapter, MiniLM, Spelling, spelling
from kgflow.networks.minilm_files import NETWORK, TOKENIZER, checked_file
from kgflow.networks.text import VOCABULARY_SIZE, Featurizer

Sentences = Sequence[Sequence[str]]

_RANK = 24
_LAYERS, _HEADS = 6, 12
_MATRICES = (
    *("attention/self/query", "attention/self/key", "attention/self/value"),
    *("attention/output/dense", "intermediate/dense", "output/dense"),
)


class TrainableMiniLM(nn.Module):
    """BERT with the hub's weights, and a low-rank change to each matrix (Hu et al., 2021)."""

    size = MiniLM.size

    def __init__(self, adapter: Adapter) -> None:
        super().__init__()
        graph = onnx.load(checked_file(NETWORK, None)).graph
        arrays = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
        arrays |= {
            n.name: arrays[n.input[1]] for n in graph.node if n.input[1:] and n.input[1] in arrays
        }
        self._weights = {name: torch.tensor(array).bfloat16() for name, array in arrays.items()}
        self._names = [f"/encoder/layer.{n}/{m}/MatMul" for n in range(_LAYERS) for m in _MATRICES]
        shapes = [self._weights[name].shape for name in self._names]
        self.down = nn.ParameterList(torch.randn(a, _RANK) / a**0.5 for a, _ in shapes)
        self.up = nn.ParameterList(torch.zeros(_RANK, b) for _, b in shapes)
        for name, weights in self._own() if adapter else ():
            weights.data = torch.tensor(adapter[name])
        tokenizer = Tokenizer.from_file(str(checked_file(TOKENIZER, None)))
        tokenizer.no_padding()
        self._tokens = cache(lambda word: tokenizer.encode(word, add_special_tokens=False).ids)

    def frozen(self) -> MiniLM:
        return MiniLM({name: _stored(weights) for name, weights in self._own()})

    def _own(self) -> Iterator[tuple[str, Tensor]]:
        for name, down, up in zip(self._names, self.down, self.up, strict=True):
            yield from ((f"{name}.down", down), (f"{name}.up", up))

    def forward(self, sentences: Sentences) -> Tensor:
        """A unit vector for each word, padded with zeros. Only attention ever sees the padding."""
        longest, ids, owners = max(map(len, sentences)), [], []
        for number, words in enumerate(sentences):
            tokens = [(n, token) for n, word in enumerate(words) for token in self._tokens(word)]
            ids.append(torch.tensor([101, *(token for _, token in tokens), 102]))
            owners += [0, *(1 + number * longest + n for n, _ in tokens), 0]
        present = pad_sequence(ids, True) > 0
        rows = present.flatten().nonzero()[:, 0]
        weights = self._weights
        states = weights["embeddings.word_embeddings.weight"][torch.cat(ids)]
        states = states + weights["embeddings.position_embeddings.weight"][rows % present.shape[1]]
        states = states + weights["embeddings.token_type_embeddings.weight"][0]
        states = self._normed(states, "embeddings")
        for layer in range(_LAYERS):
            states = self._layer(states, layer, present, rows)
        sums = torch.zeros(1 + len(sentences) * longest, self.size)
        words = sums.index_add(0, torch.tensor(owners), states.float())[1:]
        return F.normalize(words.view(len(sentences), longest, -1), dim=-1, eps=1e-6)

    def _layer(self, states: Tensor, layer: int, present: Tensor, rows: Tensor) -> Tensor:
        def linear(inputs: Tensor, matrix: int) -> Tensor:
            number = layer * len(_MATRICES) + matrix
            bias = self._weights[
                f"encoder.layer.{layer}.{_MATRICES[matrix].replace('/', '.')}.bias"
            ]
            frozen = torch.addmm(bias, inputs, self._weights[self._names[number]])
            low = inputs @ self.down[number].bfloat16()
            return torch.addmm(frozen, low, self.up[number].bfloat16())

        def padded(matrix: int) -> Tensor:
            spread = states.new_zeros(present.numel(), self.size)
            spread = spread.index_copy(0, rows, linear(states, matrix))
            return spread.view(*present.shape, _HEADS, -1).transpose(1, 2)

        # Written out, since in bfloat16 the backward pass of PyTorch's own is ten times as slow.
        queries, keys, values = map(padded, range(3))
        absent = (~present[:, None, :, None] * -1e4).bfloat16()
        scores = keys @ (queries * (self.size // _HEADS) ** -0.5).transpose(2, 3) + absent
        mixed = scores.softmax(2).transpose(2, 3) @ values
        mixed = mixed.transpose(1, 2).reshape(-1, self.size).index_select(0, rows)
        name = f"encoder.layer.{layer}"
        states = self._normed(states + linear(mixed, 3), f"{name}.attention.output")
        return self._normed(states + linear(F.gelu(linear(states, 4)), 5), f"{name}.output")

    def _normed(self, states: Tensor, name: str) -> Tensor:
        weight, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return F.layer_norm(states, [self.size], weight, bias, 1e-12)


class TrainableSpelling(nn.Module):
    size = Spelling.size

    def __init__(self, adapter: Adapter, pieces: bytes) -> None:
        super().__init__()
        self.pieces = nn.EmbeddingBag(VOCABULARY_SIZE, self.size, mode="sum")
        self.pieces.weight.data[:] = torch.tensor(adapter.get("pieces", 0.0))
        self._model = pieces
        self._split = cache(SentencePieceProcessor(model_proto=pieces).encode)
        self._spelling = cache(spelling)

    def frozen(self) -> Spelling:
        return Spelling({"pieces": _stored(self.pieces.weight)}, self._model)

    def forward(self, sentences: Sentences) -> Tensor:
        words = [word for sentence in sentences for word in sentence]
        pieces = list(map(self._split, words))
        ids = torch.tensor([piece for own in pieces for piece in own])
        learned = self.pieces(ids, torch.tensor([0, *accumulate(map(len, pieces))][:-1]))
        learned = F.dropout1d(learned[None], 0.15, self.training)[0]
        spelt = torch.from_numpy(np.stack(list(map(self._spelling, words))))
        states = F.normalize(spelt + learned, dim=-1)
        return pad_sequence(list(states.split(list(map(len, sentences)))), True)


def trainable(featurizer: Featurizer) -> TrainableMiniLM | TrainableSpelling:
    """It goes on from the encoder's adapter, where that has one."""
    if isinstance(encoder := featurizer.encoder, MiniLM):
        return TrainableMiniLM(encoder.adapter)
    return TrainableSpelling(encoder.adapter, featurizer.pieces)


def _stored(weights: Tensor) -> np.ndarray:
    """As the model's file will hold them, so that all that is trained later sees the same."""
    return weights.detach().half().float().numpy()
