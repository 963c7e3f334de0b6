"""Updates made from templates over each API's own inputs, which name the input outright."""

import random
import re
from collections.abc import Iterator
from dataclasses import replace

from kgflow.catalog.replacing import body_inputs, is_update
from kgflow.namespace import XSD_OR_RDF, as_words
from kgflow.networks.examples import Corpus, Example
from kgflow.networks.retriever import Part
from kgflow.support.markup import Mark, unmark
from kgflow.text.parsers import Kind, kind_of
from recipes.grammar import Grammar, read_toml

_RENAMING = 0.3


class UpdateComposer:
    def __init__(self, rng: random.Random) -> None:
        lines = read_toml("filters.toml")
        self._rng, self._grammar = rng, Grammar(rng, [])
        self._lines, self._values = lines["updates"], lines["values"]["text"]

    def examples(self, corpus: Corpus, count: int) -> Iterator[Example]:
        """Each names its record as one of the written updates does."""
        rng, types, frames = self._rng, corpus.catalog.types, []
        for task in (each for each in corpus.examples if each.goal and is_update(each.goal)):
            last = corpus.catalog.links.scope(task.goal)[-1:]
            names = [m for m in task.marks if m.part is Part.NAME and "." in m.name and m.noun]
            said = [mark for mark in task.marks if mark.name in last] or names[: len(names) == 1]
            ports = [
                port
                for port in body_inputs(task.goal)
                if str(port.type).startswith(XSD_OR_RDF)
                and len(as_words(port.key).split()) in (1, 2)
                if kind_of(port, types[port.type]) is Kind.TEXT
                and re.fullmatch(r"[\w.]+", port.key)
            ]
            frames += [(task, said[0], ports, last)] if said and ports and last else []
        for task, mark, ports, last in rng.choices(frames, k=count) if frames else ():
            port, label = rng.choice(ports), types[task.goal.input(last[0]).type].label
            titles = [each for each in ports if each.key in ("title", "name")]
            form = (
                "title" if titles and rng.random() < _RENAMING else "many" if port.many else "one"
            )
            port = titles[-1] if form == "title" else port
            thing = self._any(self._lines["named"]) if "." in mark.name else "NOUN NAME"
            parts = {
                "F": as_words(port.key),
                "V": f"[{self._any(self._values)}]({port.key})",
                "PLACE": self._place(task, mark),
                "NOUN": " ".join(label.partition(" or ")[0].split()[:-1]) or "item",
                "NAME": f"[{task.text[mark.start : mark.end]}]({mark.slots[0]})",
            }
            template = self._any(self._lines[form]).replace("THING", thing)
            text, marks = unmark(
                re.sub(r"\b[A-Z]+\b", lambda m, p=parts: p.get(m[0], m[0]), template)
            )
            yield replace(task, text=text, marks=marks, clause=None)

    def _place(self, task: Example, thing: Mark) -> str:
        """Where the written request has its record, if that goes straight into the path."""
        scope = (m for m in task.marks if m.part is Part.NAME and m != thing and "." not in m.name)
        halves = sorted(scope, key=lambda mark: mark.start)[:2]
        said = "/".join(f"[{task.text[m.start : m.end]}]({m.name})" for m in halves)
        return f"in {said}" if len({mark.noun for mark in halves}) == 1 else ""

    def _any(self, templates: list[str]) -> str:
        return self._grammar.expand(self._rng.choice(templates))
