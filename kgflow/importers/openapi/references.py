"""Which thing's key an input takes."""

import re
from collections.abc import Iterator, Sequence

from kgflow.importers.openapi.identifiers import IDS, Key, holds_ids, says_id
from kgflow.importers.openapi.keys import Keys, Link
from kgflow.importers.openapi.operations import VARIABLE, Operation, Parameter
from kgflow.importers.openapi.replies import main_parts
from kgflow.importers.openapi.wording import noun, prose
from kgflow.namespace import as_words

_BY_NAME = re.compile(r"\b(name|slug|code|email|text|title|format|iso|search)\b")
_VERSIONS = ("sha", "etag", "revision")
_CREATES = re.compile(r"\b(create|add|new|insert|register|import|upsert)")


class References:
    def __init__(self, operations: Sequence[Operation], keys: Keys) -> None:
        self._keys = keys
        records = {part.record for each in operations for part in main_parts(each)}
        self._held_as_records = {
            name
            for record in records
            for name, each in record.properties.items()
            if each.properties
        }

    def of(self, operation: Operation, parameter: Parameter) -> Link | None:
        if parameter.place == "path":
            return self._keys.in_path.get((operation, parameter.name))
        schema = parameter.schema.item
        if schema.choices or schema.properties or schema.type == "boolean":
            return None
        link = next(self._links(operation, parameter), None)
        for key in link.keys if link else ():
            self._keys.add(key)
        return link

    def _links(self, operation: Operation, parameter: Parameter) -> Iterator[Link]:
        keys, name = self._keys, parameter.name
        thing, attribute = keys.split(name)
        own = keys.named(thing)
        if not attribute:
            yield from self._of_a_noun(operation, parameter, thing)
        elif own and (attribute in ("id", "uri") or Key(own, attribute) in keys.of[own]):
            yield Link((Key(own, attribute),), "its name")
        elif not thing and attribute in _VERSIONS and parameter.required:
            for read in keys.at(operation.segments):
                if read.reads and name in read.reply.properties and operation.literals:
                    kind = keys.records.setdefault(read, noun(operation.subject))
                    yield Link((Key(kind, attribute),), "a GET of this path has it")
        elif not thing and (
            attribute == "uri" or (attribute == "id" and self._refers(operation, parameter))
        ):
            spellings = "uri" if attribute == "uri" else "|".join(IDS)
            if kinds := keys.beside(noun(parameter.description[:300]), spellings, bare=True):
                yield Link(tuple(Key(kind, attribute) for kind in kinds), "its description")
            for kind in filter(None, map(keys.named, operation.topics)):
                yield Link((Key(kind, attribute),), "the path")

    def _of_a_noun(self, operation: Operation, parameter: Parameter, thing: str) -> Iterator[Link]:
        """An input such as `album` may take its id, or its name, or be any text."""
        keys, name, words = self._keys, parameter.name, noun(prose(parameter.description))
        if key := keys.id_of(name, parameter.schema, parameter.description):
            yield Link((key,), "its name, and its description, type or example")
        # One in the plural, such as labels, more often takes names.
        has_only_id = list(keys.of.get(thing, ())) == [id := Key(thing, "id")]
        if has_only_id and as_words(name) == thing and not _BY_NAME.search(words):
            says_so = re.search(rf"\b(filter|only|restrict)\b.* {re.escape(thing)}\b", words)
            if operation.reads and parameter.place == "query" and says_so:
                yield Link((id,), "it filters by a thing that has no other key")
            is_set = parameter.place == "body" and not (operation.reads or parameter.schema.format)
            if is_set and name in self._held_as_records and thing != operation.topic:
                yield Link((id,), "a reply has a record of this name")
        is_told = says_id(words) and holds_ids(name, parameter.schema, words)
        if is_told and not keys.named(thing):
            kinds = keys.beside(words, "|".join(IDS), bare=False)
            if kinds:
                yield Link(tuple(Key(kind, "id") for kind in kinds), "its description")
        if thing in keys.natural and parameter.schema.type == "string":
            yield Link((keys.natural[thing],), "a path has a variable of its name")

    def _refers(self, operation: Operation, id: Parameter) -> bool:
        """A body's id may instead be that of a new record, or repeat the path's."""
        if id.place != "body" or id.schema.type == "array":
            return True
        if VARIABLE.search(operation.path):  # as in POST /teams/{team}/members
            is_short = operation.body is not None and len(operation.body.schema.properties) < 3
            return is_short and id.required and not operation.path.endswith("}")
        if operation.reads:
            return id.required
        end = operation.subject.removesuffix(".json")
        verb = as_words(prose(operation.part["summary"].text)).partition(" ")[0]
        posts_one = operation.method == "POST" and self._keys.is_thing(noun(end))
        return not posts_one and not _CREATES.search(f"{as_words(end)} {verb}")
