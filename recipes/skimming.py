"""The skimmer's sentences: generated ones, and MASSIVE's for the names that people really say."""

import random
import re
from collections.abc import Iterator
from dataclasses import replace

from kgflow.networks.skimmer import Effect
from kgflow.networks.train_skimmer import PERSON, Skimmed
from recipes.grammar import Grammar, read_toml
from recipes.public import Row, segments_of
from recipes.styles import Segment, example, typed, written

_GENERATED = 26_000
_SHARES = {"read": 8, "add": 4, "change": 3, "remove": 2, "act": 3}
_PARTS = {"f": ("FOCUS",), "r": ("REFERENCE",), "n": ("NAME",), "v": ("VALUE",)}
_PARTS["p"] = ("NAME", PERSON)
_NO_NAME = ("FILLER", "FOCUS", "REFERENCE")
_PEOPLE = ("person", "artist_name", "audiobook_author", "email_address")
_NAME_SLOT = re.compile(r"(?!artist).*_name|news_topic|music_album")
_VALUE_SLOT = re.compile(r"date|time|timeofday|change_amount")
_EFFECTS = {
    r"query|^qa_|recommendation|recipe|datetime": (Effect.READ,),
    r"remove": (Effect.REMOVE,),
    r"_set$|add|post": (Effect.ADD,),
    r"^play|order|ticket|taxi|sendemail": (Effect.ACT, Effect.ADD),
    r"^iot|^audio": (Effect.ACT, Effect.CHANGE),
}
_JOINS = (" and ", " and ", ", ", ", then ", " and then ", ", and ", ". Then ", ". Also ", " then ")


def skimmed(rows: list[Row], rng: random.Random) -> list[Skimmed]:
    templates = read_toml("requests.toml")
    grammar = Grammar(rng, [])
    grammar.phrases |= templates.pop("phrases")
    names = {s["value"] for row in rows for s in row["slots"] if _NAME_SLOT.fullmatch(s["type"])}
    grammar.phrases["known"] = sorted(n.title() for n in names if re.fullmatch(r"[\w ]+", n))
    generated = [_generated(templates, grammar, rng) for _ in range(_GENERATED)]
    return [*generated, *_spoken(rows, rng)]


def _generated(templates: dict[str, list[str]], grammar: Grammar, rng: random.Random) -> Skimmed:
    kinds = rng.choices(
        list(_SHARES), list(_SHARES.values()), k=rng.choices((1, 2, 3), (16, 3, 1))[0]
    )
    segments = []
    for number, kind in enumerate(kinds):
        asks = kind == "read" or number
        own = grammar.segments(f"{'' if asks else '<please>'}({rng.choice(templates[kind])})")
        own = [replace(each, slots=_PARTS[each.slots[0]]) if each.slots else each for each in own]
        join = Segment(rng.choice(_JOINS), ("JOIN",))
        segments += [join, *own] if number else own
    if rng.random() < 0.2:  # more in lower case than `typed` gives, as names are hardest there
        segments = [replace(each, text=each.text.lower()) for each in segments]
    sentence = example(typed(segments, rng), None)
    return Skimmed(
        sentence.text,
        tuple(mark for mark in sentence.marks if mark.slots != ("JOIN",)),
        tuple(Effect[kind.upper()] for kind in kinds),
        tuple(mark.end for mark in sentence.marks if mark.slots == ("JOIN",)),
    )


def _spoken(rows: list[Row], rng: random.Random) -> Iterator[Skimmed]:
    def parts(slot: Row) -> tuple[str, ...]:
        if slot["type"] in _PEOPLE:
            return _PARTS["p"]
        if _NAME_SLOT.fullmatch(slot["type"]):
            return ("NAME", "FOCUS") if slot["type"] == "event_name" else ("NAME",)
        return ("VALUE",) if _VALUE_SLOT.fullmatch(slot["type"]) else (*_NO_NAME, "NAME", "VALUE")

    for row in rows:
        intent = row["original_intent"]
        effects = next((e for form, e in _EFFECTS.items() if re.search(form, intent)), None)
        # What a mail or a post says is not marked, and neither are the names in trivia.
        if effects and not re.search("sendemail|post|factoid|definition", intent):
            segments = segments_of(row, parts)
            segments = written(segments, rng) if rng.random() < 0.3 else segments
            sentence = example([replace(s, slots=s.slots or _NO_NAME) for s in segments], None)
            yield Skimmed(sentence.text, sentence.marks, effects)
