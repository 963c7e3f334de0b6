"""Words of an utterance as members of a JSON object."""

from typing import Any

from kgflow.core.phrase import Phrase


def phrase_json(phrase: Phrase | None) -> dict[str, Any]:
    return {"text": phrase.text, "span": [phrase.start, phrase.end]} if phrase else {}


def read_phrase(holder: dict[str, Any]) -> Phrase | None:
    return Phrase(holder["text"], *map(int, holder["span"])) if "span" in holder else None
