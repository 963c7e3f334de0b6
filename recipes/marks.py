"""What the marks of a request to an API say of its words."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Self

from kgflow.core.action import Action
from kgflow.networks.retriever import Part
from kgflow.support.markup import Mark


class Stated(NamedTuple):
    """An operator as a mark spells it: `where state != closed`, `order size desc`, `take 3`."""

    label: str
    field: str = ""
    way: str = ""
    value: str = ""

    @classmethod
    def all_of(cls, text: str) -> tuple[Self, ...]:
        """`skip` only ever qualifies an order or a `take`."""
        parts = [each.split(" ", 3) for each in re.split(r"; +", text)]
        stated = [cls(p[0], value=p[1]) if p[0] in ("take", "skip") else cls(*p) for p in parts]
        stated.sort(key=lambda each: ("order", "where", "take").count(each.label), reverse=True)
        return (cls("take"), *stated) if stated[0].label == "skip" else tuple(stated)


@dataclass(frozen=True, slots=True)
class Marked(Mark):
    part: Part = Part.VALUE
    noun: str = ""
    stated: tuple[Stated, ...] = ()
    on: Action | None = None
    """The call that its operators are for."""
    is_unsure: bool = False
    """Whether the words may be an operator's, though none is stated."""
