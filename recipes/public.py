"""The public corpora (MASSIVE and the LUIS samples), with their slots turned into input keys."""

import json
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rdflib import RDF, RDFS, BNode, Graph, Literal, Namespace

import kgflow
from kgflow.namespace import KGF
from kgflow.networks.examples import Corpus, Example
from recipes.grammar import read_toml
from recipes.styles import Segment, example, written

Row = dict[str, Any]

MASSIVE = Namespace("urn:kgflow:massive:")
_PROPER = re.compile(
    r"person|place_name|business_name|artist_name|song_name|contact(name)?|sendername", re.I
)
_WHEN = {
    "date": "date",
    "FromDate": "date",
    "Date": "date",
    "time": "time",
    "timeofday": "time",
    "FromTime": "time",
    "Time": "time",
}
_TITLE = dict.fromkeys(("event_name", "meal_type", "Subject"), "title")
_PEOPLE = (
    "person",
    "relation",
    "ContactName",
    "RelationshipName",
    "SenderName",
    "FromRelationshipName",
    "contact",
)
_PLACES = ("place_name", "business_name", "business_type", "Location")
_EVENT = _WHEN | _TITLE | dict.fromkeys(_PEOPLE, "attendee")
_KEYS = {
    "send_email": dict.fromkeys(_PEOPLE, "to.name")
    | {"email_address": "to", "Message": "message", "EmailSubject": "subject"},
    "find_emails": _WHEN
    | dict.fromkeys((*_PEOPLE, "business_name", "email_address"), "sender")
    | {"email_folder": "folder", "EmailSubject": "subject", "SearchTexts": "subject"},
    "find_contact": dict.fromkeys(_PEOPLE, "name") | {"personal_info": "field"},
    "add_contact": dict.fromkeys(_PEOPLE, "name") | {"email_address": "address"},
    "create_event": _EVENT | dict.fromkeys(_PLACES, "location") | {"general_frequency": "repeat"},
    "find_events": _EVENT,
    "delete_event": _EVENT,
    "book_taxi": _WHEN | dict.fromkeys(_PLACES, "destination"),
    "get_weather": _WHEN | dict.fromkeys(_PLACES, "location"),
}
# Neither corpus marks the words that call for a helper.
_CUES = {
    "send_email": {
        "create_reply": r"reply|respond|response|answer",
        "create_forward": r"forward",
        "latest_email": r"(?:last|latest|recent)(?= e?mail| message)",
    },
    "delete_event": {"next_event": r"next|upcoming", "previous_event": r"last|previous"},
}
# The corpora file these under a neighbouring intent: a draft as sent, and a move as a deletion.
_ANOTHER_GOAL = {
    "send_email": r"^(please )?draft\b|\breply to all\b",
    "create_event": r"\breschedule\b",
    "delete_event": r"\b(reschedule|decline)\b",
}
# What a corpus leaves unmarked, and so must not be taught as "no value".
_UNMARKED_IN_LUIS = {
    "create_event": ("", "title", "attendee", "time"),
    "find_events": ("", "title", "attendee"),
    "delete_event": ("", "title", "attendee"),
    "find_contact": ("", "field"),
    "find_emails": ("", "folder"),
}
_FREE_TEXT = {"send_email": ("", "subject", "message"), "find_emails": ("", "subject")}
_OPENS_FREE_TEXT = re.compile(r"\b(that|saying|say|says|about|regarding|subject|asking|titled)\b")


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def segments_of(row: Row, slots: Callable[[Row], tuple[str, ...]]) -> list[Segment]:
    """A row cut at its slots, each with the names that `slots` gives it."""
    segments, done = [], 0
    for slot in sorted(row["slots"], key=lambda slot: slot["start"]):
        if slot["start"] < done:
            continue
        words = row["text"][slot["start"] : slot["end"]]
        proper = bool(_PROPER.fullmatch(slot["type"]))
        value = words.removesuffix("'s")
        segments += [
            Segment(row["text"][done : slot["start"]]),
            Segment(value, slots(slot), proper),
        ]
        done = slot["start"] + len(value)
    return [*segments, Segment(row["text"][done:])]


def assistant_examples(
    rows: list[Row], catalog: kgflow.Catalog, rng: random.Random
) -> Iterator[Example]:
    """Each row as it is, and most as they would be written too."""
    for row in rows:
        if (words := _ANOTHER_GOAL.get(row["intent"])) and re.search(words, row["text"]):
            continue
        goal = catalog.action(row["intent"]) if row["intent"] in _KEYS else None
        segments = _keyed(row) if goal else segments_of(row, lambda slot: ("",))
        if goal or rng.random() < 0.6:
            yield example(segments, goal)
            if not goal:
                continue
        yield example(written(segments, rng), goal)


def _keyed(row: Row) -> list[Segment]:
    goal, text = row["intent"], row["text"]
    is_reply = re.search(_CUES["send_email"]["create_reply"], text)

    def keys(slot: Row) -> tuple[str, ...]:
        key, before = _KEYS[goal].get(slot["type"]), text[: slot["start"]]
        if key == "destination" and re.search(
            r"\b(from|up at|outside of|outside)( the| my)? $", before
        ):
            return ("pickup",)
        if key == "to.name" and (is_reply or before.endswith("from ")):
            return ("sender",)
        return (key,) if key else ()

    segments, free = [], False
    is_luis = row["id"].startswith("luis")
    for segment in segments_of(row, keys):
        if segment.slots:
            segments.append(segment)
            free = free or (goal == "send_email" and not is_luis)
        elif free:
            segments.append(Segment(segment.text, _FREE_TEXT[goal], segment.proper))
        else:
            opening = (
                _OPENS_FREE_TEXT.search(segment.text)
                if goal in _FREE_TEXT and not is_luis
                else None
            )
            cut = opening.end() if opening else len(segment.text)
            unmarked = _UNMARKED_IN_LUIS.get(goal, ()) if is_luis else ()
            segments += _with_cues(segment.text[:cut], _CUES.get(goal, {}), unmarked)
            if opening:
                segments.append(Segment(segment.text[cut:], _FREE_TEXT[goal]))
                free = True
    return segments


def _with_cues(text: str, cues: dict[str, str], unmarked: tuple[str, ...]) -> list[Segment]:
    for slot, words in cues.items():
        if match := re.search(rf"\b(?:{words})\b", text):
            before, after = text[: match.start()], text[match.end() :]
            cue = Segment(match[0], (slot,))
            return [*_with_cues(before, cues, unmarked), cue, *_with_cues(after, cues, unmarked)]
    return [Segment(text, unmarked)]


def massive_corpus(rows: list[Row], rng: random.Random) -> Corpus:
    """MASSIVE's other intents, as requests to a catalog of their own."""
    texts = read_toml("massive.toml")
    rows = [row for row in rows if row["original_intent"] in texts["actions"]]
    for row in rows:
        row["slots"] = [s | {"type": s["type"].replace("timeofday", "time")} for s in row["slots"]]
    counts = Counter(
        (row["original_intent"], slot["type"]) for row in rows for slot in row["slots"]
    )
    inputs = [pair for pair, count in counts.items() if count >= 4 and pair[1] in texts["slots"]]

    graph = Graph()
    for name, text in texts["actions"].items():
        graph.add((MASSIVE[name], RDF.type, KGF.Action))
        graph.add(
            (MASSIVE[name], RDFS.label, Literal(" ".join(text.split(",")[0].split()[:4]).lower()))
        )
        graph.add((MASSIVE[name], RDFS.comment, Literal(text)))
    for name, slot in inputs:
        port = BNode()
        graph.add((MASSIVE[name], KGF.input, port)).add((port, KGF.key, Literal(slot)))
        graph.add((port, KGF.type, MASSIVE[slot])).add((port, KGF.optional, Literal(True)))
        graph.add((MASSIVE[slot], RDFS.comment, Literal(texts["slots"][slot])))
    catalog = kgflow.load(graph)

    examples, taken = [], Counter[str]()
    for row in rng.sample(rows, len(rows)):
        name = row["original_intent"]
        taken[name] += 1
        if taken[name] <= 150:  # so that music does not outweigh the rest
            known = {slot for action, slot in inputs if action == name}
            segments = segments_of(row, lambda slot, known=known: tuple({slot["type"]} & known))
            style = written(segments, rng) if rng.random() < 0.4 else segments
            examples.append(example(style, catalog.action(name)))
    return Corpus(catalog, examples)
