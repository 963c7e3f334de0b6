"""Text as the networks take it: frozen vectors, SentencePiece pieces and shapes, word by word."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO

import numpy as np
import sentencepiece
import torch
from torch import Tensor, nn

from kgflow.core.phrase import Phrase
from kgflow.networks.encoders import Encoder, Vectors
from kgflow.text.words import Shape, plain, shapes, split_words, stem

VOCABULARY_SIZE = 2500
_PIECES_PER_WORD = 4
_BLANK = Phrase("_", 0, 0)


@dataclass(frozen=True, slots=True, eq=False)
class Text:
    sentence: str
    """The whole utterance, even where `words` are only one clause."""
    words: list[Phrase]
    stems: list[str]
    states: Tensor
    """[words, encoder size]"""
    vector: Tensor
    pieces: Tensor
    shapes: Tensor

    def covered(self, start: int, end: int) -> list[int]:
        """The numbers of the words that overlap a range of characters."""
        return [number for number, word in enumerate(self.words) if word.overlaps(start, end)]

    def part(self, start: int, end: int) -> "Text":
        """A range of the words, with the states that they got in the whole sentence."""
        if (start, end) == (0, len(self.words)):
            return self
        own = slice(start, end)
        vector = nn.functional.normalize(self.states[own].sum(0), dim=0)
        tensors = self.states[own], vector, self.pieces[own], self.shapes[own]
        return Text(self.sentence, self.words[own], self.stems[own], *tensors)


@dataclass(frozen=True, slots=True)
class Batch:
    """Texts with the same number of words, so that no network ever sees padding."""

    states: Tensor
    vectors: Tensor
    pieces: Tensor
    shapes: Tensor

    @classmethod
    def of(cls, texts: Sequence[Text]) -> "Batch":
        parts = zip(*((t.states, t.vector, t.pieces, t.shapes) for t in texts), strict=True)
        return cls(*map(torch.stack, parts))


class Featurizer:
    """Makes `Text`s, with a frozen encoder and a SentencePiece model."""

    def __init__(self, encoder: Encoder, pieces: bytes) -> None:
        self.encoder = encoder
        self.pieces = pieces
        self._splitter = sentencepiece.SentencePieceProcessor(model_proto=pieces)
        self._piece_ids = lru_cache(maxsize=50_000)(self._split)
        self._vectors: dict[str, Vectors] = {}

    def texts(self, sentences: Sequence[str]) -> list[Text]:
        return self.parts([(sentence, split_words(sentence)) for sentence in sentences])

    def encoded(self, sentences: Iterable[str]) -> dict[str, Text]:
        distinct = list(dict.fromkeys(sentences))
        return dict(zip(distinct, self.texts(distinct), strict=True))

    def parts(self, parts: Sequence[tuple[str, list[Phrase]]]) -> list[Text]:
        """Encode the given words of each sentence by themselves. They keep their offsets."""
        parts = [(sentence, words or [_BLANK]) for sentence, words in parts]
        plain_words = [tuple(plain(word.text) for word in words) for _, words in parts]
        distinct = list(dict.fromkeys(plain_words))
        encodings = dict(zip(distinct, self.encoder.encode(distinct), strict=True))
        return [
            Text(
                sentence,
                words,
                [stem(word) for word in lowered],
                states=torch.from_numpy(encodings[lowered][0]),
                vector=torch.from_numpy(encodings[lowered][1]),
                pieces=torch.tensor([self._piece_ids(word) for word in lowered]),
                shapes=torch.tensor(shapes(sentence, words), dtype=torch.float32),
            )
            for (sentence, words), lowered in zip(parts, plain_words, strict=True)
        ]

    def vectors(self, descriptions: Sequence[str]) -> Tensor:
        """A vector for each of a catalog's descriptions, computed once."""
        self._embed(self._unknown(descriptions))
        if not descriptions:
            return torch.zeros(0, self.encoder.size)
        return torch.from_numpy(np.stack([self._vectors[each] for each in descriptions]))

    def _unknown(self, descriptions: Sequence[str]) -> list[str]:
        return [each for each in dict.fromkeys(descriptions) if each not in self._vectors]

    def _embed(self, descriptions: list[str]) -> None:
        words = [[plain(word.text) for word in split_words(each)][:64] for each in descriptions]
        encodings = self.encoder.encode([each or ["_"] for each in words])
        self._vectors.update(zip(descriptions, (vector for _, vector in encodings), strict=True))

    def _split(self, word: str) -> list[int]:
        ids = self._splitter.encode(word)[:_PIECES_PER_WORD]
        return [*ids, *[0] * (_PIECES_PER_WORD - len(ids))]


def train_pieces(sentences: Iterable[str]) -> bytes:
    """A SentencePiece model of the sentences' words."""
    model = BytesIO()
    lines = (" ".join(plain(word.text) for word in split_words(each)) for each in sentences)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=lines,
        model_writer=model,
        vocab_size=VOCABULARY_SIZE,
        hard_vocab_limit=False,  # a small corpus has fewer pieces
        byte_fallback=True,  # for letters that the corpus lacks
        normalization_rule_name="identity",
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()


def word_pairs(pieces: Tensor, buckets: int) -> tuple[Tensor, Tensor]:
    """A hash of each word, and one of it and the word before it."""
    words = (pieces * torch.tensor([1, 2503, 6007, 9973])).sum(-1)
    pairs = nn.functional.pad(words, (1, -1)) * 7919 + words + 1
    return words % buckets, pairs % buckets


class WordInput(nn.Module):
    """The first layer of each network: one vector for each word."""

    def __init__(self, encoder_size: int, size: int, dropout: float, piece_size: int = 64) -> None:
        super().__init__()
        self.size = size + piece_size + len(Shape)
        self.states = nn.Linear(encoder_size, size)
        self.pieces = nn.Embedding(VOCABULARY_SIZE, piece_size, padding_idx=0)
        with torch.no_grad():
            self.pieces.weight *= 0.2
        self._dropout = dropout

    def forward(self, batch: Batch) -> Tensor:
        states = batch.states * batch.states.shape[-1] ** 0.5
        pieces = self.pieces(batch.pieces).sum(-2)
        if self.training:
            # Whole words are dropped too, so that the network copes with unseen ones.
            kept = torch.rand(*pieces.shape[:-1], 1)
            pieces, states = pieces * (kept > 0.15), states * (kept > 0.04)
        joined = torch.cat([self.states(states), pieces], -1)
        joined = nn.functional.dropout(joined, self._dropout, self.training)
        return torch.cat([joined, batch.shapes], -1)
