"""A trained model: its networks, and their file. Loading one runs no code."""

import copy
import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from rdflib import URIRef
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from kgflow.errors import ModelError
from kgflow.networks.action_search import ActionSearch
from kgflow.networks.encoders import Encoder, MiniLM, Spelling
from kgflow.networks.lessons import Lesson, Lessons
from kgflow.networks.likeness import Likeness
from kgflow.networks.ranker import Ranker
from kgflow.networks.skimmer import Skimmer
from kgflow.networks.tagger import Tagger
from kgflow.networks.text import Featurizer, Text
from kgflow.support.files import StrPath, shipped, write_atomically
from kgflow.text.wording import Wording

FORMAT_VERSION = 1
SHIPPED = ("default", "offline")


class Networks(nn.Module):
    def __init__(self, encoder_size: int) -> None:
        super().__init__()
        self.action_search = ActionSearch(encoder_size)
        self.likeness = Likeness(encoder_size)
        self.tagger = Tagger(encoder_size)
        self.ranker = Ranker(encoder_size)
        self.skimmer = Skimmer(encoder_size)


@dataclass(eq=False)
class Model:
    featurizer: Featurizer
    networks: Networks
    actions: tuple[URIRef, ...]
    """The goals that action search was trained on, in the order of its outputs."""
    lessons: Lessons | None = None
    """What ratings have taught it."""
    wording: Mapping[str, Wording] = field(default_factory=dict)
    """For a goal's IRI, the words around the values of its training requests."""

    @classmethod
    def load(cls, model: StrPath = "default", *, encoder: StrPath | None = None) -> "Model":
        """Load "default", "offline", or a file that `save` wrote.

        Args:
            encoder: a folder with MiniLM, to use in place of the model hub. It defaults to the
                environment variable KGFLOW_ENCODER.

        Raises:
            ModelError: the file is no kgflow model, or its encoder cannot be had.
        """
        path = shipped("models", f"{model}.safetensors") if model in SHIPPED else Path(model)
        if not path.is_file():
            raise ModelError(
                f"{model}: no such model. Give default, offline or a file from `kgflow train`."
            )
        try:
            with safe_open(path, "pt") as file:
                about = json.loads((file.metadata() or {})["kgflow"])
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            if about["format"] != FORMAT_VERSION:
                raise ModelError(
                    f"{path}: it has format {about['format']}, and this kgflow reads format "
                    f"{FORMAT_VERSION}. Upgrade kgflow."
                )
            pieces = tensors.pop("pieces").numpy().tobytes()
            featurizer = Featurizer(_encoder(about["encoder"], encoder), pieces)
            with torch.random.fork_rng(devices=[]):  # the caller's random numbers stay as they were
                networks = Networks(featurizer.encoder.size)
            taught = {n: tensors.pop(n) for n in list(tensors) if n.startswith("lessons.")}
            networks.load_state_dict(tensors)
            networks.eval()
            lessons = _read_lessons(about, taught, networks) if taught else None
            actions = tuple(map(URIRef, about["actions"]))
            wording = {g: Wording(*map(frozenset, w)) for g, w in about.get("wording", {}).items()}
            return cls(featurizer, networks, actions, lessons, wording)
        except (SafetensorError, OSError, KeyError, RuntimeError, TypeError, ValueError) as error:
            raise ModelError(
                f"{path}: this is not a kgflow model, or it is damaged. Train it again."
            ) from error

    def trust_in_lessons(self, text: Text, goal: URIRef) -> float:
        """How much their tagger and ranker count, beside the model's own.

        A goal that was trained on has had far more utterances than ratings, so there the lessons
        count only near the requests that were rated.
        """
        if not self.lessons or str(goal) not in self.lessons.goals:
            return 0.0
        return self.lessons.support(text.vector, str(goal)) if goal in self.actions else 1.0

    def save(self, path: StrPath) -> None:
        """Write the model as one safetensors file, in half precision."""
        encoder = self.featurizer.encoder.name
        about = {"format": FORMAT_VERSION, "encoder": encoder, "actions": self.actions}
        about["wording"] = {
            g: [sorted(w.words), sorted(w.openings)] for g, w in self.wording.items()
        }
        weights = self.networks.state_dict()
        if taught := self.lessons:
            about["lessons"] = [asdict(lesson) for lesson in taught.lessons]
            weights["lessons.vectors"] = taught.vectors
            weights |= taught.tagger.state_dict(prefix="lessons.tagger.")
            weights |= taught.ranker.state_dict(prefix="lessons.ranker.")
        tensors = {name: tensor.half() for name, tensor in weights.items()}
        tensors["pieces"] = torch.frombuffer(bytearray(self.featurizer.pieces), dtype=torch.uint8)
        write_atomically(path, save(tensors, {"kgflow": json.dumps(about)}))


def _read_lessons(about: dict[str, Any], tensors: dict[str, Tensor], like: Networks) -> Lessons:
    tagger, ranker = copy.deepcopy(like.tagger), copy.deepcopy(like.ranker)
    for name, network in (("tagger", tagger), ("ranker", ranker)):
        network.load_state_dict({k: tensors[f"lessons.{name}.{k}"] for k in network.state_dict()})
    lessons = tuple(Lesson(**row | {"lookups": tuple(row["lookups"])}) for row in about["lessons"])
    vectors = tensors["lessons.vectors"].float()
    if len(vectors) != len(lessons):
        raise ValueError("a lesson has no vector")
    return Lessons(lessons, vectors, tagger, ranker)


def _encoder(name: str, folder: StrPath | None) -> Encoder:
    if name == Spelling.name:
        return Spelling()
    if name == MiniLM.name:
        return MiniLM(folder or os.environ.get("KGFLOW_ENCODER"))
    raise KeyError(name)
