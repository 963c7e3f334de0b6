"""One operator in words, with its mark, for one of the attributes of a list's records."""

import random
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from rdflib import RDF

from kgflow.catalog import Catalog
from kgflow.catalog.attributes import attributes_of, main_output
from kgflow.core.action import Action, Port
from kgflow.namespace import as_words
from kgflow.text.parsers import Kind, kind_of
from recipes.grammar import Grammar

_KINDS = {Kind.NUMBER: "number", Kind.CHOICE: "choice", Kind.FLAG: "flag"}
_KINDS |= {Kind.DATE: "time", Kind.TIME: "time"}
_VALUES = {"number": "number", "scale": "number", "time": "time"}
_WEIGHTS = {"number": 2.5, "scale": 2, "flag": 1.5, "name": 0.5}
"""Numbers have the most wordings, and the most that differ in one word."""
_TAKES_UN = re.compile(r"\w+(ed|ble)|read|paid")


class Wordings:
    """Words the operators of `filters.toml`, as ⟦words⟧⟪mark⟫.

    Attributes:
        by_kind: the attributes that each of its tables' kinds can be said of.
        seen: by key, the values that the graph's individuals have.
    """

    def __init__(
        self,
        catalog: Catalog,
        listed: Action,
        lines: Mapping[str, Any],
        grammar: Grammar,
        rng: random.Random,
    ) -> None:
        self._catalog, self._lines, self._grammar, self._rng = catalog, lines, grammar, rng
        self.seen = catalog.individuals.categories(main_output(listed).type)
        self.by_kind: dict[str, list[Port]] = defaultdict(list)
        for port in attributes_of(listed, catalog):
            for kind in self._kinds(port):
                self.by_kind[kind].append(port)

    def of(self, table: Mapping[str, Any]) -> str | None:
        """One line of a table, or None where no attribute is of a kind that the table has."""
        rng, values = self._rng, self._lines["values"]
        if not (kinds := [kind for kind in self.by_kind if isinstance(table.get(kind), list)]):
            return None
        (kind,) = rng.choices(kinds, [_WEIGHTS.get(kind, 1) for kind in kinds])
        port = rng.choice(self.by_kind[kind])
        mark, _, wording = rng.choice(table[kind]).partition(": ")
        others = {"W": "number", "N": "small", "L": "length", "U": "name"}
        stated = {part: self.any(values[name]) for part, name in others.items()}
        stated |= {"F": port.key, "V": self._value(port, kind)}
        affixes = r"^(is|has) | (at|on)$" if kind in ("flag", "time") else r"^num | count$"
        name = re.sub(affixes, "", as_words(port.key))
        spoken = stated | {"F": name, "UNF": ("un" if _TAKES_UN.fullmatch(name) else "non-") + name}
        spoken |= {"GT": ">", "LT": "<"}
        if kind == "choice":
            spoken["V"] = as_words(stated["V"])
        if kind == "scale":
            words = map(self._grammar.expand, self._row("scales", port))
            spoken |= zip(("MORE", "LESS", "MOST", "LEAST"), words, strict=True)
        return f"⟦{filled(self._grammar.expand(wording), spoken)}⟧⟪{filled(mark, stated)}⟫"

    def any(self, templates: Sequence[str]) -> str:
        return self._grammar.expand(self._rng.choice(templates))

    def _value(self, port: Port, kind: str) -> str:
        rng = self._rng
        if choices := self._catalog.types[port.type].choices:
            return str(rng.choice(choices))
        if port.key in self.seen and (kind.endswith("seen") or rng.random() < 0.4):
            value = rng.choice(self.seen[port.key])
            return rng.choice((value, value.lower()))
        if kind == "usual":
            return self._grammar.expand(self._row("usual_values", port))
        return self.any(self._lines["values"][_VALUES.get(kind, "text")])

    def _kinds(self, port: Port) -> list[str]:
        type, words = self._catalog.types[port.type], as_words(port.key).split()
        if not words or len(words) > 3 or words[-1] in ("id", "url", "href") or " " in port.key:
            return []
        kind = "list" if port.many else _KINDS.get(kind_of(port, type), "text")
        holds = {
            kind: type.datatype != RDF.JSON or port.many,
            "scale": kind == "number" and self._row("scales", port),
            "usual": kind == "text" and self._row("usual_values", port),
            "seen": kind == "text" and port.key in self.seen,
            "also_seen": kind == "text" and port.key in self.seen,
            "name": port.key.lower() in ("name", "title"),
            "made": kind == "time" and words[0].startswith("creat"),
        }
        return [each for each in holds if holds[each]]

    def _row(self, table: str, port: Port) -> Any:
        """What a table says of an attribute, by the last word of its name."""
        word, rows = as_words(port.key).split()[-1], self._lines[table].items()
        return next((row for names, row in rows if word in names.split()), None)


def filled(template: str, parts: Mapping[str, str]) -> str:
    return re.sub(r"\b[A-Z]+\b", lambda match: parts.get(match[0], match[0]), template)
