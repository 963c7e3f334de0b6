"""Frozen vectors for words and sentences: MiniLM's, or for the offline model their spelling."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from kgflow.errors import ModelError
from kgflow.support.files import StrPath

Vectors = NDArray[np.float32]
Numbers = NDArray[np.intp]
Encoding = tuple[Vectors, Vectors]
"""A unit vector for each word, and one for the sentence."""

MINILM_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_MINILM_FILES = ("tokenizer.json", "onnx/model.onnx")
_HUB_REFUSALS = {
    401: "it refuses your token. Unset HF_TOKEN or run `hf auth logout`: the encoder needs none",
    429: "it limits how often you may ask. Try again later, or set HF_TOKEN",
}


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
        import onnxruntime  # the offline model needs neither
        from tokenizers import Tokenizer

        tokenizer, network = (
            _in_folder(folder, f) if folder else _from_hub(f) for f in _MINILM_FILES
        )
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # threads that plan at once do not compete
        options.log_severity_level = 3
        with _loading(tokenizer, folder):
            self._tokenizer = Tokenizer.from_file(tokenizer)
        with _loading(network, folder):
            self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
        if self._session.get_outputs()[0].shape[-1] != self.size:
            raise ModelError(f"{network}: this is not {MINILM_REPOSITORY}. Use that encoder.")
        self.fingerprint = f"{self.name} {Path(network).stat().st_size}"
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


@contextmanager
def _loading(file: str, folder: StrPath | None) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # both libraries raise bare Exceptions
        remedy = f"Copy that file of {MINILM_REPOSITORY} there again."
        if not folder:  # the file is a link, which the hub's client would only make again
            cached = next(each for each in Path(file).parents if each.name == "snapshots").parent
            remedy = f"Delete {cached}, and it is downloaded again."
        raise ModelError(f"{file}: the encoder is damaged. {remedy}") from error


def _in_folder(folder: StrPath, name: str) -> str:
    path = Path(folder).expanduser() / name
    if not path.is_file():
        raise ModelError(f"{path}: no such file. Copy {name} of {MINILM_REPOSITORY} there.")
    return str(path)


def _from_hub(name: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(MINILM_REPOSITORY, name)
    if isinstance(cached, str):  # once it is here, planning never goes to the network
        return cached
    try:
        return str(hf_hub_download(MINILM_REPOSITORY, name))
    except Exception as error:  # its HTTP client's errors have no common base with its own
        raise ModelError(
            f"The encoder {MINILM_REPOSITORY} (90 MB) cannot be downloaded from the model hub: "
            f"{_why(error)}. Or use --model offline, which needs no download, or give a folder "
            "with a copy as --encoder."
        ) from error


def _why(error: BaseException) -> str:
    from huggingface_hub.errors import LocalEntryNotFoundError, OfflineModeIsEnabled

    if isinstance(error, LocalEntryNotFoundError):  # which stands for any failed request
        error = error.__cause__ or error
    if isinstance(error, OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set. Unset it once"
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return _HUB_REFUSALS.get(status, f"it answers {status}. Try again later")
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}. Set HF_HUB_CACHE to a folder with room for it"
    return f"no whole reply came ({type(error).__name__}). Check the connection"
