"""Thingpedia's requests that filter or count, in people's words.

They state each filter and not where its words are, so those are found from its value.
"""

import random
import re
from collections import defaultdict
from pathlib import Path

from kgflow.core.action import Action
from kgflow.networks.examples import Corpus
from kgflow.networks.retriever import Part
from kgflow.text.lexicon import root, roots
from kgflow.text.words import split_words
from recipes.marks import Marked, Stated
from recipes.public import Row
from recipes.tasks import Task
from recipes.tools import read_rows, tool_catalog

_MOST_PER_FILTER, _REACH, _LEAD = 10, 6, 24
_WAYS = {"==": "=", ">=": ">|>=", "<=": "<|<=", "=~": "contains|=", "contains": "=|contains"}
_WAYS |= {"contains~": "=|contains"}
_COUNTS = re.compile(r"(?i)how many|(total )?number of|count")


def filter_corpus(folder: Path, rng: random.Random) -> Corpus:
    groups = defaultdict(list)
    for row in read_rows(folder / "requests.jsonl.gz"):
        call, *others = row["calls"] or [{}]
        is_plain = call.keys() <= {"tool", "args", "filter", "aggregate"}
        if is_plain and not others and (call.get("filter") or call.get("aggregate")):
            tests = [(each.get("output"), each.get("op")) for each in call.get("filter", ())]
            groups[call["tool"], str(tests), str(call.get("aggregate"))].append(row)
    catalog, actions = tool_catalog(folder, {tool for tool, *_ in groups})
    tasks = (
        _task(row, actions[tool])
        for (tool, *_), rows in groups.items()
        for row in rng.sample(rows, min(len(rows), _MOST_PER_FILTER))
    )
    return Corpus(catalog, [each for each in tasks if each and each.goal.outputs])


def _task(row: Row, goal: Action) -> Task | None:
    (call,), text = row["calls"], row["text"]
    marks = [_filter(text, each, goal) for each in call.get("filter", ())]
    if aggregate := call.get("aggregate"):
        said = _COUNTS.search(text) if aggregate["op"] == "count" else None
        marks.append(said and _marked(*said.span(), Stated("count"), goal))
    if None in marks:
        return None
    # The words before a filter may be a part of it.
    unsure = [Marked(max(m.start - _LEAD, 0), m.start, ("",), is_unsure=True) for m in marks]
    return Task(text, goal, (*unsure, *marks), frozenset())


def _filter(text: str, test: Row, goal: Action) -> Marked | None:
    """From the field's own name where that stands shortly before the value."""
    value = str(test.get("value")).replace("_", " ").removesuffix(".0")
    found = re.search(rf'(?i)(?<!\w)"?{re.escape(value)}"?(?!\w)', text)
    if not found or test.get("op") not in _WAYS or test.get("symbolic"):
        return None
    before = split_words(text[: found.start()])[-_REACH:]
    names = [word for word in before if root(word.text.lower()) in roots(test["output"])]
    way = "!=|lacks" if test.get("not") else _WAYS[test["op"]]
    has_own_words = test.get("not") or test["op"] in (">=", "<=")
    start = min(
        [found.start(), *(word.start for word in names or before[-1 - bool(has_own_words) :])]
    )
    return _marked(start, found.end(), Stated("where", test["output"], way, value), goal)


def _marked(start: int, end: int, stated: Stated, goal: Action) -> Marked:
    return Marked(start, end, ("",), Part.OPERATOR, stated=(stated,), on=goal)
