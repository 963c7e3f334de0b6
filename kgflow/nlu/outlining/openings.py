"""The inputs of an action that decide an outline: those that a name or a look-up fills."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from kgflow.catalog import Catalog
from kgflow.core.action import Action, Port
from kgflow.core.wire import Http, Place
from kgflow.namespace import as_words
from kgflow.nlu.outlining.calls import (
    kind_of_call,
    last_path_word,
    path_of,
    path_words,
    variables,
)
from kgflow.nlu.outlining.lemmas import content_words
from kgflow.nlu.outlining.vocabulary import Vocabulary
from kgflow.text.parsers import Kind, kind_of

_FEW_HELPERS = 40
_TITLES = {"name", "title", "summary", "subject", "topic", "text", "content", "body", "message"}


class Takes(Enum):
    SEARCH = auto()
    """Words that pick among results."""
    KEY = auto()
    """The name or the number by which the API knows a thing."""
    ID = auto()
    TITLE = auto()
    TEXT = auto()
    NOTHING = auto()


@dataclass(frozen=True, slots=True, eq=False)
class Opening:
    action: Action
    port: Port
    takes: Takes
    identity: str
    """Openings with one identity take one value throughout a flow."""
    partner: Port | None
    """The variable that follows it at once in the path, as in {owner}/{repo}."""
    words: tuple[int, ...]
    numeric: bool
    sayable: bool
    for_people: bool
    has_lookups: bool
    is_content: bool
    """Whether it is all that its call would add, though the API lets it be left out."""


class Openings:
    """Where helpers are few, the tagger knows them all and the outline leaves them to it.

    Attributes:
        ubiquitous: the options that most actions have, and so no request is about.
    """

    def __init__(self, catalog: Catalog, vocabulary: Vocabulary) -> None:
        self._catalog, self._vocabulary = catalog, vocabulary
        actions = catalog.actions.values()
        helpers = [action for action in actions if action.helper]
        self.helpers = frozenset(helpers if len(helpers) <= _FEW_HELPERS else ())
        options = Counter(
            port.key
            for action in actions
            for port in action.inputs
            if action.http and (port.optional or port.wire.place in (Place.QUERY, Place.HEADER))
        )
        self.ubiquitous = {
            key for key, count in options.items() if count > max(5, len(actions) / 2)
        }
        self.of = cache(lambda action, output="": tuple(self._of(action, output)))
        """Of an action, where a flow takes that output from it."""
        self.is_partial = cache(self._is_partial)

    def may_look_up(self, action: Action) -> bool:
        return action.may_supply and action not in self.helpers

    def are_all(self, action: Action) -> bool:
        """Whether an outline leaves none of an HTTP call's inputs to be read from other words."""
        if not isinstance(action.binding, Http):
            return False
        keys = (each for each in self.of(action) if each.takes in (Takes.ID, Takes.SEARCH))
        paging = action.binding.page_parameter, action.binding.offset_parameter
        decided = {*(each.port.key for each in keys), *paging}
        return all(
            p.key in decided or (p.optional and p.key in self.ubiquitous) for p in action.inputs
        )

    def _of(self, action: Action, output: str) -> Iterator[Opening]:
        order, links, seen = variables(action), self._catalog.links, set()
        only_path = all(each.optional or each.key in order for each in action.inputs)
        only_path &= not any(each.key in _TITLES for each in action.inputs)
        for port in sorted(action.inputs, key=lambda p: (*order, p.key).index(p.key)):
            is_free = port.optional or not links.is_key(port.type)
            if is_free and port.key in self.ubiquitous and not port.wire.picks:
                continue
            type, takes = self._catalog.types[port.type], self._takes(port, port.key in order)
            is_key, is_first = links.is_key(port.type), port.type not in seen
            repeats = port.key.startswith("body_") and port.key[5:] not in order
            if port.optional and is_key and (repeats or not is_first):
                continue
            seen.add(port.type)
            is_text = takes in (Takes.TEXT, Takes.TITLE)
            words = self._vocabulary.of_port(port) if is_text else self._vocabulary.of_noun(port)
            if takes is Takes.TITLE and kind_of_call(action) == "create":  # "a shelf called Poems"
                words += tuple(self._vocabulary.of_words(" ".join(path_words(action)[-1:])))
            if port.wire.picks and len(action.outputs) > 1:  # it finds things of several kinds
                words = self._vocabulary.of_text(
                    output or " ".join(each.key for each in action.outputs)
                )
            shared = is_key and is_first and not port.optional and not port.wire.picks
            yield Opening(
                action,
                port,
                takes,
                str(port.type) if shared else identity(action, port),
                _partner(action, port),
                words,
                kind_of(port, type) is Kind.NUMBER or str(type.datatype).endswith("integer"),
                type.known_by_heart,
                self._vocabulary.is_person(words),
                not port.wire.picks and any(map(self.may_look_up, links.producers(port.type))),
                type.opaque and kind_of_call(action) == "create" and only_path,
            )

    def _takes(self, port: Port, in_path: bool) -> Takes:
        type, links = self._catalog.types[port.type], self._catalog.links
        kind = kind_of(port, type)
        if port.wire.picks:
            return Takes.SEARCH
        if not self.helpers.isdisjoint(links.producers(port.type)):
            return Takes.TITLE
        if kind is Kind.IDENTIFIER:
            return Takes.ID
        if type.complex or kind not in (Kind.TEXT, Kind.NUMBER, Kind.ADDRESS):
            return Takes.NOTHING
        if in_path or links.is_key(port.type):
            return Takes.KEY
        if kind is Kind.NUMBER or str(port.type).endswith("#JSON"):
            return Takes.NOTHING
        return Takes.TITLE if port.key.lower() in _TITLES else Takes.TEXT

    def _is_partial(self, action: Action) -> bool:
        """Whether it lists only some things, such as the popular ones."""
        last = last_path_word(action)
        if "by" in as_words(path_of(action).rpartition("/")[2]).split():
            return True
        nouns = self._vocabulary.things
        return bool(last) and last[0] not in nouns and last[0] not in self._given(action)

    def _given(self, action: Action) -> list[str]:
        names = (f"{port.key} {port.type}" for port in action.outputs[:1])
        return content_words(" ".join(name.rpartition("#")[2] for name in names))[:1]


def identity(action: Action, port: Port) -> str:
    return f"{action.iri} {port.key}"


def _partner(action: Action, port: Port) -> Port | None:
    match = re.search(rf"\{{{re.escape(port.key)}\}}/\{{([^}}]+)\}}", action.http or "")
    return next((each for each in action.inputs if match and each.key == match[1]), None)
