"""Requests made from templates over each API's own attributes, which name the attribute outright.

Written requests reach few of a reply's attributes. These teach that any can be asked for.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from inflection import pluralize
from rdflib import RDF, XSD

from kgflow.catalog import Catalog
from kgflow.catalog.attributes import attributes_of, main_output
from kgflow.core.action import Action, Port
from kgflow.namespace import as_words
from kgflow.networks.examples import Corpus
from kgflow.networks.retriever import Part
from kgflow.text.parsers import Kind, kind_of
from recipes.grammar import Grammar, read_toml
from recipes.marks import Marked, Stated
from recipes.tasks import Task

_KINDS = {Kind.NUMBER: "number", Kind.CHOICE: "choice", Kind.FLAG: "flag"}
_KINDS |= {Kind.DATE: "time", Kind.TIME: "time"}
_MARK = re.compile(r"⟦(.*?)⟧⟪(.*?)⟫")


class Composer:
    def __init__(self, rng: random.Random) -> None:
        self._rng, self._grammar, self._lines = rng, Grammar(rng, []), read_toml("filters.toml")

    def tasks(self, corpus: Corpus, count: int) -> Iterator[Task]:
        """On the lists that its written requests read, and the deletes that those feed."""
        catalog, frames = corpus.catalog, []
        for task in (each for each in corpus.examples if isinstance(each, Task) and each.goal):
            listed = task.goal if not task.goal.writes else None
            if (task.goal.http or "").startswith("DELETE") and task.feeds:
                last = catalog.links.scope(task.goal)[-1:]
                fed = (f for f in task.feeds if f.action == task.goal and f.key in last)
                listed = next((each.supply.action for each in fed), None)
            if listed and (output := main_output(listed)) and output.many:
                frames.append((task, listed))
        for task, listed in self._rng.choices(frames, k=count) if frames else ():
            if text := self._sentence(catalog, task, listed):
                yield _task(task, listed, text)

    def _sentence(self, catalog: Catalog, frame: Task, listed: Action) -> str | None:
        rng, lines, by_kind = self._rng, self._lines, _by_kind(catalog, listed)
        fed = {"".join(f.supply.fields) for f in frame.feeds if f.supply.action == listed}
        keys = [p for p in attributes_of(listed, catalog) if p.key in fed and p.type == XSD.integer]
        by_kind |= {"key": keys} if (deletes := frame.goal.writes) and keys else {}
        form = rng.choice(
            ["deletes"] * 5 + ["picks"]
            if deletes
            else ["lists"] * 5 + ["ranks", "ranks", "reduces"]
        )
        tables = {"ranks": [lines["order"]], "picks": [lines["order"]]}.get(form, [])
        tables += [lines] * rng.choice((0, 0, 1) if tables or form == "reduces" else (1, 1, 1, 2))
        if form == "deletes" and rng.random() < 0.4:
            tables = [
                *tables[1:],
                rng.choice([lines["kept"], {k: lines[k] for k in ("name", "key")}]),
            ]
        parts = [self._part(table, by_kind, catalog) for table in tables]
        reduction = self._part(lines["reduce"], by_kind, catalog) if form == "reduces" else ""
        if None in (*parts, reduction) or (form == "picks" and "take 1⟫" not in parts[0]):
            return None
        before = [each.replace("^", "") for each in parts if each.startswith("⟦^")]
        after = [each for each in parts if not each.startswith("⟦^")]
        after = [
            f"{each} and" if after[n + 1 :] and rng.random() < 0.4 else each
            for n, each in enumerate(after)
        ]
        after.insert(rng.choice((0, len(after))), self._any(lines["frames"]["places"]))
        noun = catalog.types[main_output(listed).type].label.partition(" or ")[0].lower()
        template = re.sub(
            r"\[([^\[\]]*)\]\((\w+)\)", r"⟦\1⟧⟪\2⟫", rng.choice(lines["frames"][form])
        )
        words = {"P": " ".join(before), "Q": " ".join(after), "R": reduction}
        words |= {"NOUNS": pluralize(noun), "NOUN": noun}
        text = _filled(self._grammar.expand(template), words)
        return " ".join(text.split()).replace(" ?", "?")

    def _part(self, table: dict, by_kind: dict[str, list[Port]], catalog: Catalog) -> str | None:
        rng, values = self._rng, self._lines["values"]
        if not (kinds := [kind for kind in by_kind if isinstance(table.get(kind), list)]):
            return None
        port = rng.choice(by_kind[kind := rng.choice(kinds)])
        mark, _, wording = rng.choice(table[kind]).partition(": ")
        own = values[kind] if kind in ("number", "time") else values["text"]
        value = str(rng.choice(catalog.types[port.type].choices or [self._any(own)]))
        name = as_words(port.key)
        name = re.sub(
            r"^(is|has) | (at|on)$" if kind in ("flag", "time") else r"^num | count$", "", name
        )
        stated = {"F": port.key, "V": value, "W": self._any(values["number"])}
        stated |= {"N": self._any(values["small"]), "L": self._any(values["length"])}
        spoken = stated | {"F": name, "V": as_words(value) if kind == "choice" else value}
        return f"⟦{_filled(self._grammar.expand(wording), spoken)}⟧⟪{_filled(mark, stated)}⟫"

    def _any(self, templates: list[str]) -> str:
        return self._grammar.expand(self._rng.choice(templates))


def _filled(template: str, parts: dict[str, str]) -> str:
    return re.sub(r"\b[A-Z]+\b", lambda match: parts.get(match[0], match[0]), template)


def _by_kind(catalog: Catalog, listed: Action) -> dict[str, list[Port]]:
    by_kind = defaultdict(list)
    for port in attributes_of(listed, catalog):
        type, words = catalog.types[port.type], as_words(port.key).split()
        if not words or len(words) > 3 or words[-1] in ("id", "url", "href") or " " in port.key:
            continue
        if type.datatype != RDF.JSON or port.many:
            by_kind["list" if port.many else _KINDS.get(kind_of(port, type), "text")].append(port)
        if port.key.lower() in ("name", "title"):
            by_kind["name"].append(port)
        if words[0].startswith("creat") and "time" in by_kind and port in by_kind["time"]:
            by_kind["made"].append(port)
    return dict(by_kind)


def _task(frame: Task, listed: Action, marked: str) -> Task:
    marks, removed = [], 0
    for match in _MARK.finditer(marked):
        start, stated = match.start() - removed, Stated.all_of(match[2])
        marks.append(
            Marked(start, start + len(match[1]), ("",), Part.OPERATOR, stated=stated, on=listed)
        )
        removed += len(match[0]) - len(match[1])
    return replace(frame, text=_MARK.sub(r"\1", marked), marks=tuple(marks), clause=None)
