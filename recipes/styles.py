"""One sentence in the styles that people use: transcribed, typed in haste, or written out."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from text_to_num import alpha2digit

from kgflow.core.action import Action
from kgflow.networks.examples import Example
from kgflow.support.markup import Mark
from kgflow.text.parsers import read_address
from kgflow.text.words import MONTHS, WEEKDAYS

_ALWAYS_CAPITAL = re.compile(rf"\b(i|{'|'.join({*WEEKDAYS, *MONTHS} - {'may'})})\b")
_QUESTION = re.compile(
    r"(what|when|where|who|how|which|is|are|do|does|did|will|can|could|have|am)\b"
)


@dataclass(frozen=True, slots=True)
class Segment:
    """A stretch of a sentence, and the slots that it may be a value for."""

    text: str
    slots: tuple[str, ...] = ()
    proper: bool = False
    """Whether it is a name, which writing gives capitals."""


def example(segments: Sequence[Segment], goal: Action | None) -> Example:
    text, marks = "", []
    for segment in segments:
        if segment.slots and segment.text:
            marks.append(Mark(len(text), len(text) + len(segment.text), segment.slots))
        text += segment.text
    return Example(text, goal, tuple(marks))


def written(segments: Sequence[Segment], rng: random.Random) -> list[Segment]:
    """A transcript as it would be written, with capitals, digits and punctuation."""
    half = rng.choice([" {}m", "{}m", " {}M", " {}.m."])

    def write(segment: Segment) -> Segment:
        text = read_address(segment.text) if " at " in segment.text and segment.slots else None
        if text:
            return replace(segment, text=text)
        text = segment.text
        if segment.slots:
            text = alpha2digit(text, "en", threshold=0)
            text = re.sub(r"\b(\d\d?) ?([0-5]\d)(?= [ap]\.? ?m\b)", r"\1:\2", text)
            text = re.sub(
                r"(?<=\d) ([ap])\.? ?m\b\.?",
                lambda match: half.format(match[1].upper() if "M" in half else match[1]),
                text,
            )
        text = _ALWAYS_CAPITAL.sub(lambda match: match[0].title(), text)
        if segment.proper:
            text = re.sub(r"(?<![\w'])[a-z]", lambda match: match[0].upper(), text)
        return replace(segment, text=text)

    return _as_sentence([write(segment) for segment in segments], rng)


def typed(segments: Sequence[Segment], rng: random.Random) -> list[Segment]:
    """A written sentence, left so or typed with less care."""
    chance = rng.random()
    if chance < 0.3:
        return [replace(each, text=re.sub(r"[?!,]", "", each.text.lower())) for each in segments]
    if chance < 0.34:
        return [replace(each, text=each.text.upper()) for each in _as_sentence(segments, rng)]
    return list(segments) if chance < 0.6 else _as_sentence(segments, rng)


def _as_sentence(segments: Sequence[Segment], rng: random.Random) -> list[Segment]:
    first, *rest = [segment for segment in segments if segment.text]
    whole = "".join(segment.text for segment in segments).lower()
    stop = "?" if _QUESTION.match(whole) else rng.choice([".", ".", "!", ""])
    opening = replace(first, text=first.text[0].upper() + first.text[1:])
    return [opening, *rest, Segment("" if whole.endswith(("?", ".", "!")) else stop)]
