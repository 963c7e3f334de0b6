"""Sentences from templates.

a|b, (a|b|)     one of the alternatives
[a ~ b]         each part or not, in any order
<name>          a template of that name; <name@slot> puts the slot in place of its ROLE
<n:1-9>         a number
{slot:words}    words that are marked as a value for the slot
"""

import random
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from faker import Faker

from recipes.styles import Segment

_LOCALES = ["en_US", "en_US", "en_GB", "en_IN", "en_IE", "de_DE", "es_ES", "fr_FR"]


def read_toml(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "sentences" / name).read_text("utf-8"))


class Grammar:
    def __init__(self, rng: random.Random, utterances: Sequence[str]) -> None:
        self._rng = rng
        self.phrases: dict[str, Sequence[str]] = read_toml("words.toml")
        fakers = [Faker(locale) for locale in _LOCALES]
        for faker in fakers:
            faker.seed_instance(rng.random())
        english = fakers[0]
        self._makers: Mapping[str, Callable[[], str]] = {
            "first": lambda: rng.choice(fakers).first_name(),
            "last": lambda: rng.choice(fakers).last_name(),
            "town": lambda: english.location_on_land()[2],
            "street": english.street_name,
            "company": lambda: english.company().split(",")[0],
            "word": english.word,
            "Word": lambda: english.word().title(),
            "noun": lambda: english.word("noun"),
            "Noun": lambda: english.word("noun").title(),
            "adjective": lambda: english.word("adjective"),
            "Adjective": lambda: english.word("adjective").title(),
            "username": english.user_name,
            "utterance": lambda: rng.choice(utterances),
        }

    def segments(self, template: str) -> list[Segment]:
        """One random sentence, cut where its marks begin and end."""
        text = re.sub(r" +(?=[,:?.] |[,:?.]$)", "", " ".join(self.expand(template).split()))
        parts = re.split(r"\{([\w.]+):([^}]*)\}", text)
        segments = [Segment(parts[0])]
        for slot, words, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            segments += [Segment(words.strip(), (slot,)), Segment(after)]
        return segments

    def expand(self, template: str) -> str:
        rng = self._rng
        text, count = f"({template})", 1
        while count:
            text, count = re.subn(r"\(([^()]*)\)", lambda m: rng.choice(m[1].split("|")), text)
        text = re.sub(r"\[([^\]]*)\]", lambda match: self._some(match[1].split("~")), text)
        return re.sub(r"<([^<>]+)>", lambda match: self._named(match[1]), text)

    def _some(self, parts: list[str]) -> str:
        chosen = [part for part in parts if self._rng.random() < 0.45]
        return " ".join(self._rng.sample(chosen, len(chosen)))

    def _named(self, name: str) -> str:
        if number := re.fullmatch(r"n:(\d+)-(\d+)", name):
            return str(self._rng.randint(int(number[1]), int(number[2])))
        if name in self._makers:
            return re.sub(r"[{}]", "", self._makers[name]())
        name, _, role = name.partition("@")
        return self.expand(self._rng.choice(self.phrases[name]).replace("ROLE", role))
