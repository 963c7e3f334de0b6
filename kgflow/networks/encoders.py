"""Frozen vectors for words and sentences: MiniLM's, or for the offline model their spelling."""

import os
import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from kgflow.networks.minilm_files import NETWORK, TOKENIZER, checked_file
from kgflow.support.files import StrPath

Vectors = NDArray[np.float32]
Numbers = NDArray[np.intp]
Encoding = tuple[Vectors, Vectors]
"""A unit vector for each word, and one for the sentence."""


class Encoder(Protocol):
    name: str
    size: int
    fingerprint: str
    """Tells apart encoders whose vectors differ."""

    def encode(self, sentences: Sequence[Sequence[str]]) -> list[Encoding]:
        """Encode sentences of one or more lower-case words."""


class MiniLM:
    """all-MiniLM-L6-v2 under ONNX Runtime, from a folder or else the model hub."""

    name = "minilm"
    size = 384

    def __init__(self, folder: StrPath | None = None) -> None:
        # Unless this is set when it is imported, it keeps a device id and reports to its vendor.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime  # the offline model needs neither
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()  # for Windows, and a program that imported it first
        tokenizer, network = checked_file(TOKENIZER, folder), checked_file(NETWORK, folder)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # threads that plan at once do not compete
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
        self.fingerprint = f"{self.name} {network.stat().st_size}"
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(512)

    def encode(self, sentences: Sequence[Sequence[str]]) -> list[Encoding]:
        tokens = [self._tokenizer.encode(words, is_pretokenized=True) for words in sentences]
        # Sentences of one length go together, so there is no padding to compute.
        by_length: dict[int, list[int]] = {}
        for number, each in enumerate(tokens):
            by_length.setdefault(len(each), []).append(number)
        encodings: dict[int, Encoding] = {}
        for numbers in by_length.values():
            for start in range(0, len(numbers), 32):
                batch = numbers[start : start + 32]
                ids = np.array([tokens[number].ids for number in batch], dtype=np.int64)
                feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
                for number, states in zip(batch, self._session.run(None, feed)[0], strict=True):
                    words = np.zeros((len(sentences[number]), self.size), np.float32)
                    for word, state in zip(tokens[number].word_ids, states, strict=True):
                        if word is not None:
                            words[word] += state
                    encodings[number] = unit(words), unit(states.mean(0))
        return [encodings[number] for number in range(len(sentences))]


class Spelling:
    """Hashed letter n-grams. They know no meaning, but match words that training never saw."""

    name = "spelling"
    size = 256
    fingerprint = name

    def encode(self, sentences: Sequence[Sequence[str]]) -> list[Encoding]:
        encodings = []
        for sentence in sentences:
            words = np.stack([_spelling(word) for word in sentence])
            # Short words are mostly function words.
            weights = np.array([min(len(word), 5) ** 2 for word in sentence], np.float32)
            encodings.append((words, unit(weights @ words)))
        return encodings


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)
    return scaled


@lru_cache(maxsize=20_000)
def _spelling(word: str) -> Vectors:
    vector = np.zeros(Spelling.size, np.float32)
    marked = f"<{word}>".encode()
    for size in (3, 4, 5):
        for start in range(len(marked) - size + 1):
            code = zlib.crc32(marked[start : start + size])
            vector[code % Spelling.size] += 1 if code >> 31 else -1
    return unit(vector)
