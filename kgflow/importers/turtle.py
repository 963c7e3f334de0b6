"""Turtle as a person would write it: a block for each subject, and a line for each port."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

from kgflow.core.triples import literal
from kgflow.namespace import PREFIXES, as_words

_SHARED_FROM = 3
_USUAL = ("kgf", "owl", "rdf", "rdfs", "xsd")
_PLAIN_NAME = re.compile(r"\w([\w.-]*[\w-])?", re.ASCII)
_PORTS = ("kgf:input", "kgf:output", "kgf:field", "kgf:attribute")


@dataclass(frozen=True, slots=True)
class Ref:
    """A prefixed name, or an IRI in angle brackets."""

    name: str


Said = dict[str, Any]
"""Objects by predicate: a value, a `Ref`, a `Said` for a blank node, a list, or None."""


class Draft:
    """A catalog that is being put together."""

    def __init__(self, namespace: str, prefixes: Mapping[str, str] | None = None) -> None:
        """Of the `prefixes`, only those that shorten an IRI are written."""
        self._prefixes = {"": namespace} | {prefix: PREFIXES[prefix] for prefix in _USUAL}
        self._offered = dict(self._prefixes)
        for prefix, iri in sorted((prefixes or {}).items()):
            if re.fullmatch(r"[A-Za-z][\w-]*", prefix, re.ASCII):
                self._offered.setdefault(prefix, iri)
        self._subjects: dict[Ref, Said] = {}
        self._names: dict[Hashable, Ref] = {}
        self._taken: set[str] = set()

    def name(self, wish: str, identity: Hashable = None) -> Ref:
        """The same for the same identity. Where another has it, a digest tells the two apart."""
        key = (wish, identity)
        if key not in self._names:
            name = as_name(wish) or "x"
            while name in self._taken:
                name += f"_{blake2b(ascii(key).encode(), digest_size=3).hexdigest()}"
            self._taken.add(name)
            self._names[key] = Ref(f":{name}")
        return self._names[key]

    def iri(self, iri: str) -> Ref:
        """A name that another document gave."""
        for prefix, start in self._offered.items():
            if iri.startswith(start) and _PLAIN_NAME.fullmatch(name := iri.removeprefix(start)):
                self._prefixes[prefix] = start
                return Ref(f"{prefix}:{name}")
        return Ref(f"<{iri}>")

    def say(self, subject: Ref, said: Said) -> Ref:
        self._subjects.setdefault(subject, {}).update(said)
        return subject

    def __contains__(self, subject: Ref) -> bool:
        return subject in self._subjects

    def turtle(self) -> str:
        """Services and actions as they came, then classes, then the ports that they share."""
        shared = self._shared("attribute") | self._shared("input")

        def place(subject: Ref) -> str:
            is_class = self._subjects[subject].get("a") in (Ref("owl:Class"), Ref("rdfs:Class"))
            return subject.name if is_class else ""

        blocks = [_block(s, self._subjects[s], shared) for s in sorted(self._subjects, key=place)]
        ports = sorted(f"{name} {text[2:-2]} ." for text, name in shared.items())
        head = [f"@prefix {prefix + ':':5} <{iri}> ." for prefix, iri in self._prefixes.items()]
        return "\n\n".join(filter(None, ["\n".join(head), *blocks, "\n".join(ports)])) + "\n"

    def _shared(self, side: str) -> dict[str, str]:
        """A name for the text of each port that is often repeated."""
        ports = [port for said in self._subjects.values() for port in said.get(f"kgf:{side}", ())]
        texts = [_object(port, {}) for port in ports]
        keys = {text: port["kgf:key"] for text, port in zip(texts, ports, strict=True)}
        return {
            text: self.name(f"{keys[text]}_{side}", text).name
            for text, count in Counter(texts).items()
            if count >= _SHARED_FROM
        }


def as_name(text: str) -> str:
    """What can stand after a prefix."""
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[^\w.-]+", "_", letters).strip("_.-")


def camel(text: str) -> str:
    return "".join(word.capitalize() for word in as_words(text).split())


def a_class(label: str, comment: str = "") -> Said:
    return {"a": Ref("owl:Class"), "rdfs:label": label or None, "rdfs:comment": comment or None}


def _block(subject: Ref, said: Said, shared: Mapping[str, str]) -> str:
    lines = []
    for predicate, objects in _statements(said, shared):
        apart = predicate in _PORTS and any(each[0] == "[" for each in objects)
        comma = f" ,\n  {' ' * len(predicate)} " if apart else ", "
        lines.append(f"{predicate} {comma.join(objects)}")
    return f"{subject.name} " + " ;\n  ".join([" ; ".join(lines[:2]), *lines[2:]]) + " ."


def _statements(said: Said, shared: Mapping[str, str]) -> Iterator[tuple[str, list[str]]]:
    for predicate, objects in said.items():
        listed = objects if isinstance(objects, list) else [objects]
        texts = [_object(each, shared) for each in listed if each is not None]
        if texts:
            yield predicate, [shared.get(text, text) for text in dict.fromkeys(texts)]


def _object(value: Any, shared: Mapping[str, str]) -> str:
    if isinstance(value, Ref):
        return value.name
    if isinstance(value, dict):
        parts = (f"{name} {', '.join(objects)}" for name, objects in _statements(value, shared))
        return f"[ {said} ]" if (said := " ; ".join(parts)) else "[]"
    return str(value).lower() if isinstance(value, bool | int) else str(literal(value))
