"""The tagger, fitted to a catalog's own `kgf:example` lines. It takes seconds, and is cached."""

import copy
from contextlib import suppress
from hashlib import blake2b

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save

from kgflow.catalog import Catalog
from kgflow.core.action import Action
from kgflow.errors import InputError
from kgflow.networks.examples import Corpus, Example, catalog_examples
from kgflow.networks.loops import Schedule
from kgflow.networks.model import Model
from kgflow.networks.tagger import Tagger
from kgflow.networks.train_tagger import train_tagger
from kgflow.networks.trainer import seeded
from kgflow.search.slots import SlotMap
from kgflow.support.files import cache_folder, read_bytes, write_atomically
from kgflow.support.progress import Progress

FORMAT_VERSION = 1
_STEPS_PER_EXAMPLE, _LEAST_STEPS, _MOST_STEPS = 5, 20, 180


def adapted_taggers(model: Model, catalog: Catalog, progress: Progress) -> dict[Action, Tagger]:
    """For the goals that have marked examples, and that the model was not trained on."""
    examples = catalog_examples(catalog)
    goals = {e.goal for e in examples if e.goal and e.marks and e.goal.iri not in model.actions}
    if not goals:
        return {}
    own = [each for each in examples if each.goal in goals]
    adapted = Model(model.featurizer, copy.deepcopy(model.networks), model.actions)
    tagger = adapted.networks.tagger
    path = cache_folder() / f"tagger-{FORMAT_VERSION}-{_digest(model, catalog, own)}"
    try:
        tagger.load_state_dict(load(_checked(read_bytes(path))))
    except (InputError, SafetensorError, RuntimeError, ValueError):
        steps = min(max(_STEPS_PER_EXAMPLE * len(own), _LEAST_STEPS), _MOST_STEPS)
        with seeded(adapted, 0, progress) as trainer, torch.enable_grad():
            train_tagger(trainer, [Corpus(catalog, own)], Schedule(1, 4e-4, 16, steps))
        with suppress(InputError):
            data = save(tagger.state_dict())
            write_atomically(path, blake2b(data).digest() + data)
    return dict.fromkeys(goals, tagger)


def _checked(stored: bytes) -> bytes:
    size = blake2b().digest_size
    if blake2b(stored[size:]).digest() != stored[:size]:
        raise ValueError("damaged")
    return stored[size:]


def _digest(model: Model, catalog: Catalog, examples: list[Example]) -> str:
    """Of all that the fitting depends on."""
    digest = blake2b(save(model.networks.tagger.state_dict()), digest_size=16)
    digest.update(model.featurizer.encoder.fingerprint.encode())
    for goal in dict.fromkeys(each.goal for each in examples if each.goal):
        slots = SlotMap(catalog, goal).slots
        types = [catalog.types[slot.subject] for slot in slots if slot.port]
        digest.update(ascii((goal, slots, types)).encode())
    return digest.hexdigest()
