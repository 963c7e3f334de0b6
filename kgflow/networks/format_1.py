"""The migration of a model in format 1, whose encoder had no adapter.

What it knew of its own goals stays: action search, the tagger and the lessons, with the encoder
that they were trained on. What serves any catalog is the shipped model's.
"""

from typing import Any

import torch
from torch import Tensor

About = dict[str, Any]
Tensors = dict[str, Tensor]


def migrated(
    about: About, tensors: Tensors, base: About, shipped: Tensors
) -> tuple[About, Tensors]:
    lessons = [
        {
            "goal": each["goal"],
            "fading": each["fading"],
            "bias": max(each["goal_pull"], each["scope_pull"]),
            "lookups": each["lookups"] if each["lookups_pull"] else None,
            "is_one_request": each["was_split"],
        }
        for each in about.get("lessons", ())
    ]
    own = {"lessons.pieces": tensors["pieces"]}
    own |= {f"networks.{n}": t for n, t in tensors.items() if n.startswith("action_search.")}
    del own["networks.action_search.boundary.weight"], own["networks.action_search.boundary.bias"]
    taught = "lessons." if lessons else ""
    for name in (name for name in tensors if name.startswith("tagger.")):
        own[f"lessons.{name}"] = tensors[taught + name]
    # The tagger has since been told more of each slot, and the old one ignores that.
    traits = torch.zeros_like(shipped["networks.tagger.traits.weight"])
    known = own["lessons.tagger.traits.weight"]
    traits[:, : known.shape[1]] = known
    own["lessons.tagger.traits.weight"] = traits
    if lessons:
        own["lessons.vectors"] = tensors["lessons.vectors"]
    tagged = [*about["actions"], *(each["goal"] for each in lessons)]
    return base | {"actions": about["actions"], "lessons": lessons, "tagged": tagged}, shipped | own
