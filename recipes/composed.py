"""Requests made from templates over each API's own attributes, which name the attribute outright.

Written requests reach few of a reply's attributes. These teach that any can be asked for.
"""

import random
import re
from collections.abc import Iterator
from dataclasses import replace

from inflection import pluralize
from rdflib import XSD

from kgflow.catalog import Catalog
from kgflow.catalog.attributes import attributes_of, main_output
from kgflow.core.action import Action
from kgflow.networks.examples import Corpus
from kgflow.networks.retriever import Part
from recipes.grammar import Grammar, read_toml
from recipes.marks import Marked, Stated
from recipes.tasks import Task
from recipes.wordings import Wordings, filled

_MARK = re.compile(r"⟦(.*?)⟧⟪(.*?)⟫")
_READS = {"lists": 8, "questions": 3, "ranks": 3, "reduces": 3, "counts": 1, "tops": 1}
_WRITES = {"deletes": 10, "picks": 2, "tops": 1}
"""How often each of the frames in `filters.toml` is drawn."""


class Composer:
    def __init__(self, rng: random.Random) -> None:
        self._rng, self._grammar, self._lines = rng, Grammar(rng, []), read_toml("filters.toml")

    def tasks(self, corpus: Corpus, count: int) -> Iterator[Task]:
        """On the lists that its written requests read, and the changes that those feed."""
        catalog, frames = corpus.catalog, []
        for task in (each for each in corpus.examples if isinstance(each, Task) and each.goal):
            listed = task.goal if not task.goal.writes else None
            if (task.goal.http or "").startswith("DELETE") and task.feeds:
                last = catalog.links.scope(task.goal)[-1:]
                fed = (f for f in task.feeds if f.action == task.goal and f.key in last)
                listed = next((each.supply.action for each in fed), None)
            elif task.feeds and not task.goal.http and len(task.goal.inputs) == 1:
                listed = task.feeds[0].supply.action
            if listed and (output := main_output(listed)) and output.many:
                frames.append((task, listed))
        for task, listed in self._rng.choices(frames, k=count) if frames else ():
            if text := self._sentence(catalog, task, listed):
                yield _task(task, listed, text)

    def _sentence(self, catalog: Catalog, frame: Task, listed: Action) -> str | None:
        rng, frames, goal = self._rng, self._lines["frames"], frame.goal
        wordings = Wordings(catalog, listed, self._lines, self._grammar, rng)
        fed = {"".join(f.supply.fields) for f in frame.feeds if f.supply.action == listed}
        keys = [p for p in attributes_of(listed, catalog) if p.key in fed and p.type == XSD.integer]
        wordings.by_kind |= {"key": keys} if goal.writes and keys else {}
        forms = _WRITES | ({} if goal.http else {"singles": 3}) if goal.writes else _READS
        (form,) = rng.choices(list(forms), list(forms.values()))
        if not (words := self._operators(form, wordings)):
            return None
        noun = catalog.types[main_output(listed).type].label.partition(" or ")[0].lower()
        words |= self._fillers("one" if words["P"] and rng.random() < 0.06 else noun, wordings)
        template = re.sub(r"\[([^\[\]]*)\]\((\w+)\)", r"⟦\1⟧⟪\2⟫", rng.choice(frames[form]))
        verb, tail = wordings.any(frames["removing" if goal.writes else "showing"]), ""
        if goal.writes and not goal.http:
            verb, _, tail = goal.label.replace("something", "SEEN").partition(f" a {noun}")
        opening = rng.choice(frames["openings"]) if goal.writes else ""
        text = filled(self._grammar.expand(f"{opening} {template} {tail}"), words | {"VERB": verb})
        return " ".join(text.split()).replace(" ?", "?")

    def _operators(self, form: str, wordings: Wordings) -> dict[str, str] | None:
        """A frame's P, Q and R, or None where what was drawn does not suit it."""
        rng, lines = self._rng, self._lines
        tables = [lines["order"]] if form in ("ranks", "picks", "tops") else []
        tables += [lines] * rng.choice((0, 1) if tables or form == "reduces" else (1, 1, 1, 2))
        if form == "deletes" and rng.random() < 0.3:
            exceptions = {kind: lines[kind] for kind in ("name", "key")}
            tables = [*tables[1:], rng.choice([lines["kept"], exceptions])]
        parts = list(map(wordings.of, tables))
        reduction = wordings.of(lines["reduce"]) if form == "reduces" else ""
        if None in (*parts, reduction) or (form in ("picks", "tops") and "take 1⟫" not in parts[0]):
            return None
        if form == "tops":  # the frame says how many
            if parts[0].startswith("⟦^"):
                return None
            parts[0] = parts[0].replace("; take 1", "")
        before = [each.replace("^", "") for each in parts if each.startswith("⟦^")]
        after = [each for each in parts if not each.startswith("⟦^")]
        after[:-1] = [f"{each} and" if rng.random() < 0.4 else each for each in after[:-1]]
        if form == "questions":
            if not (after and (asked := _as_question(after[0]))):
                return None
            after[0] = asked
        after.insert(rng.choice((0, len(after))), wordings.any(lines["frames"]["places"]))
        return {"P": " ".join(before), "Q": " ".join(after), "R": reduction}

    def _fillers(self, noun: str, wordings: Wordings) -> dict[str, str]:
        """The words of a frame that are no operator's."""
        values, seen = self._lines["values"], wordings.seen or {"status": ["done"]}
        key = self._rng.choice(list(seen))
        return {
            "NOUN": noun,
            "NOUNS": pluralize(noun),
            "OWNER": wordings.any(self._lines["frames"]["owners"]),
            "NAME": wordings.any(values["name"]),
            "N": wordings.any(values["small"]),
            "KEY": key,
            "SEEN": self._rng.choice(seen[key]),
        }


def _as_question(part: str) -> str:
    """A filter as the predicate of a question, or "" if it makes none."""
    asked = re.sub(r"^⟦(that|which|who) ", "⟦", re.sub(r"^⟦(with|having) ", "⟦that have ", part))
    return asked if asked != part else ""


def _task(frame: Task, listed: Action, marked: str) -> Task:
    marks, removed = [], 0
    for match in _MARK.finditer(marked):
        start, stated = match.start() - removed, Stated.all_of(match[2])
        marks.append(
            Marked(start, start + len(match[1]), ("",), Part.OPERATOR, stated=stated, on=listed)
        )
        removed += len(match[0]) - len(match[1])
    return replace(frame, text=_MARK.sub(r"\1", marked), marks=tuple(marks), clause=None)
