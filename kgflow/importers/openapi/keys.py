"""Keys: the values by which an API's operations name its things."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from kgflow.importers.openapi.operations import VARIABLE, Operation, Parameter
from kgflow.importers.openapi.replies import main_parts
from kgflow.importers.openapi.schemas import Schema
from kgflow.importers.openapi.wording import noun, prose, singulars
from kgflow.namespace import as_words

_IDS = ("id", "uuid", "guid", "gid", "sid", "uid", "identifier")
_OPAQUE = ("id", "sha", "hash", "uri", "arn", "etag", "revision")
_NUMBERS = ("number", "index", "num", "iid")
_NAMES = ("name", "login", "username", "slug", "handle")
_ATTRIBUTES = {word: word for word in (*_OPAQUE, "key", "code", "path")}
_ATTRIBUTES |= dict.fromkeys(_IDS, "id") | dict.fromkeys(_NUMBERS, "number")
_ATTRIBUTES |= dict.fromkeys(_NAMES, "name")
_SPELLINGS = {"id": _IDS, "number": _NUMBERS, "name": ("login", "username", "slug", "name")}
_BY_NAME = re.compile(r"\b(name|slug|code|email|text|title|format|iso|search)\b")
_VERSIONS = ("sha", "etag", "revision")
_TRIMMINGS = {"object", "response", "dto", "model", "resource", "base", "info", "detail", "summary"}
_TRIMMINGS |= {"list", "result", "item", "entry", "single", "compact", "full", "simple", "basic"}


@dataclass(frozen=True, slots=True, order=True)
class Key:
    thing: str
    attribute: str

    @property
    def opaque(self) -> bool:
        return self.attribute in _OPAQUE

    def holder(self, record: Schema) -> str | None:
        """The property that holds it, in a record of its thing."""
        scalars = {noun(n): n for n, s in record.properties.items() if not s.item.properties}
        spellings = _SPELLINGS.get(self.attribute, (self.attribute,))
        wishes = [f"{self.thing} {each}" for each in spellings] + list(spellings)
        if self.attribute == "id":
            wishes.insert(0, "id")
        return next((scalars[wish] for wish in wishes if wish in scalars), None)


@dataclass(frozen=True, slots=True)
class Link:
    """The keys that a value may be, and why that is believed."""

    keys: tuple[Key, ...]
    evidence: str = field(compare=False)


class Keys:
    """The things that a document's paths and inputs name.

    Attributes:
        of: each thing's keys.
        records: for an operation, the thing that its path says it gives, or gives a list of.
    """

    def __init__(self, operations: Sequence[Operation]) -> None:
        self.of: dict[str, dict[Key, None]] = defaultdict(dict)
        self.records: dict[Operation, str] = {}
        self.natural: dict[str, Key] = {}
        """By the name of a path variable that is only a noun, as {owner} is."""
        self._in_path: dict[tuple[Operation, str], Link] = {}
        self._by_shape: dict[str, list[Operation]] = defaultdict(list)
        self._said_of: dict[str, Counter[str]] = defaultdict(Counter)
        self._at: dict[tuple[str, str, str], Link | None] = {}
        self._aliases: dict[str, str] = {}
        self._longest = 0
        """The most words in a thing's name."""
        for operation in operations:
            self._by_shape[_shape(operation.segments)].append(operation)
            for each in (each for each in operation.parameters if each.place == "path"):
                self._said_of[each.name].update(singulars(prose(each.description)))
        for operation in sorted(operations, key=lambda each: (len(each.segments), each.path)):
            self._read_path(operation)
        for operation in operations:  # a thing may be in no path, and still be asked for by id
            body = operation.body.schema.properties if operation.body else ()
            for name in (*(each.name for each in operation.parameters), *body):
                thing, attribute = split(name)
                if thing and attribute == "id" and not self.named(thing):
                    self._add(Key(thing, "id"))

    def named(self, words: str) -> str | None:
        """The thing that some words end in: a "production company" is a company."""
        parts = words.split()
        endings = (" ".join(parts[start:]) for start in range(len(parts)))
        found = (each if each in self.of else self._aliases.get(each) for each in endings)
        return next(filter(None, found), None)

    def of_input(self, operation: Operation, parameter: Parameter) -> Link | None:
        if parameter.place == "path":
            return self._in_path.get((operation, parameter.name))
        schema = parameter.schema.item
        if schema.choices or schema.properties or schema.type == "boolean":
            return None
        link = next(self._links(operation, parameter), None)
        for key in link.keys if link else ():
            self._add(key)
        return link

    def _links(self, operation: Operation, parameter: Parameter) -> Iterator[Link]:
        name, words = parameter.name, noun(prose(parameter.description))
        thing, attribute = split(name)
        own = self.named(thing)
        if own and (attribute in ("id", "uri") or Key(own, attribute) in self.of[own]):
            yield Link((Key(own, attribute),), "its name")
        if attribute in _VERSIONS and not thing and parameter.required:
            for read in self._by_shape[_shape(operation.segments)]:
                if read.reads and name in read.reply.properties and operation.literals:
                    kind = self.records.setdefault(read, noun(operation.subject))
                    yield Link((Key(kind, attribute),), "a GET of this path has it")
        is_count = re.search(r"\b(number of|count|max\w*|total|limit)\b", f"{thing} {words}")
        says_id = re.search(r"\b(id|identifier)\b", words) and not is_count
        unexplained_number = parameter.schema.item.type == "integer" and not (words or is_count)
        if own and not attribute and self._has_id(own) and (says_id or unexplained_number):
            yield Link((Key(own, "id"),), "its name, and its description or type")
        # A filter in the plural, such as labels, more often takes names.
        is_filter = operation.reads and parameter.place == "query" and as_words(name) == thing
        has_only_id = list(self.of.get(thing, ())) == [Key(thing, "id")]
        says_so = rf"\b(filter|only|restrict)\b.* {re.escape(thing)}\b"
        if is_filter and has_only_id and re.search(says_so, words) and not _BY_NAME.search(words):
            yield Link((Key(thing, "id"),), "it filters by a thing that has no other key")
        # A lone id in a body is the record's own, and refers to nothing.
        refers = parameter.place != "body" or parameter.schema.type == "array"
        bare = not thing and ((attribute == "id" and refers) or attribute == "uri")
        if bare or (says_id and not attribute and not own):
            words = noun(parameter.description[:300]) if bare else words
            kinds = self._beside(words, "uri" if attribute == "uri" else "id|identifier", bare=bare)
            if kinds:
                yield Link(tuple(Key(k, attribute or "id") for k in kinds), "its description")
        if bare:
            for kind in filter(None, (self.named(noun(s)) for s in operation.segments[::-1])):
                yield Link((Key(kind, attribute),), "the path")
        if not attribute and thing in self.natural and parameter.schema.type == "string":
            yield Link((self.natural[thing],), "a path has a variable of its name")

    def _beside(self, words: str, attribute: str, *, bare: bool) -> list[str]:
        """The things of "the track or episode URI", and of "the ids of the albums"."""
        gap = r"(?: \w+){0,4}?" if bare else ""
        parts, lengths = words.split(), range(1, self._longest + 1)
        phrases = {" ".join(parts[at : at + n]) for at in range(len(parts)) for n in lengths}
        named = (
            (thing, re.search(rf"\b{re.escape(thing)}{gap} ({attribute})\b", words))
            for thing in phrases
            if thing in self.of and self._has_id(thing)
        )
        if before := [thing for thing, match in named if match]:
            return sorted(before)
        after = re.search(rf"\b(?:{attribute}) (?:of|for)((?: \w+){{1,3}})", words)
        things = (self.named(word) for word in (after[1].split() if after else ()))
        return [thing for thing in things if thing and self._has_id(thing)][:1]

    def _has_id(self, thing: str) -> bool:
        return Key(thing, "id") in self.of[thing]

    def _add(self, key: Key) -> None:
        self.of[key.thing][key] = None
        self._longest = max(self._longest, len(key.thing.split()))

    def _read_path(self, operation: Operation) -> None:
        for parameter in (each for each in operation.parameters if each.place == "path"):
            if parameter.schema.choices or parameter.schema.format.startswith("date"):
                continue
            start = operation.path.partition(f"{{{parameter.name}}}")[0]
            before = [each for each in start.split("/") if each]
            # Variables at one place in two paths are one, unless both name and type differ.
            place = _shape(before)
            marks = [(place, "name", parameter.name), (place, "type", parameter.schema.type)]
            known = [self._at[each] for each in marks if each in self._at]
            link = known[0] if known else self._new_key(parameter, before)
            for mark in marks:
                self._at.setdefault(mark, link)
            if link:
                self._in_path[operation, parameter.name] = link

    def _new_key(self, parameter: Parameter, before: list[str]) -> Link | None:
        item = self._by_shape.get(_shape([*before, "{x}"]), [])
        record = next((each.reply for each in item if each.method == "GET"), None)
        group = "" if not before or VARIABLE.search(before[-1]) else noun(before[-1])
        if (link := self._key_in_path(parameter, group, record)) is None:
            return None
        (key,) = link.keys
        self._add(key)
        schemas = [trimmed(name) for name in record.names] if record else []
        alike = [name for name in (group, *schemas) if _are_alike(name, key.thing)]
        # In /starred/{repo} the reply is about the starring, and not about the repo.
        if alike:
            collection = self._by_shape.get(_shape(before), []) if group else []
            single = [each for each in item if not any(p.many for p in main_parts(each))]
            for each in (*single, *collection):
                self.records.setdefault(each, key.thing)
            for name in alike:
                self._aliases.setdefault(name, key.thing)
        return link

    def _key_in_path(self, parameter: Parameter, group: str, record: Schema | None) -> Link | None:
        thing, attribute = split(parameter.name)
        if thing and attribute:
            return Link((Key(thing, attribute),), "its name")
        if not thing and not record:
            told = self._beside(noun(prose(parameter.description)), "id", bare=False)
            if len(told) == 1 and not _are_alike(told[0], group):
                return Link((Key(told[0], "id"),), "its description")  # as in /favourites/{id}
        if not thing:
            # /user/keys/{id} and /repos/…/keys/{id} are two things where their schemas differ.
            names = record.names if record and Key(group, attribute).holder(record) else ()
            thing = trimmed(names[0]) if len(names) == 1 else group
            thing = thing if _are_alike(thing, group) else group
            return Link((Key(thing, attribute),), "its place in the path") if thing else None
        said = self._said_of[parameter.name]
        attribute = next((_ATTRIBUTES[w] for w, _ in said.most_common() if w in _ATTRIBUTES), "")
        if not attribute:
            has_id = parameter.schema.type == "integer" or (record and "id" in record.properties)
            attribute = "id" if has_id or (group == thing and not record) else "name"
        is_user = said["username"] + said["login"] > said["name"]
        key = self.natural.setdefault(thing, Key("user" if is_user else thing, attribute))
        return Link((key,), "its name and description")


def split(name: str) -> tuple[str, str]:
    """A name as its thing and its attribute. Either may be empty."""
    words = singulars(re.sub(r"(?i)\b(user|file)(name|path|id)", r"\1 \2", name))
    if words and words[-1] in _ATTRIBUTES:
        return " ".join(words[:-1]), _ATTRIBUTES[words[-1]]
    return " ".join(words), ""


def trimmed(schema_name: str) -> str:
    words = noun(schema_name.rpartition(".")[2]).partition(" with ")[0].split()
    while len(words) > 1 and words[-1] in _TRIMMINGS:
        words.pop()
    return " ".join(words)


def _are_alike(one: str, other: str) -> bool:
    """Whether they share a word, or the start of one, as "repo" and "repository" do."""
    return any(a.startswith(b) or b.startswith(a) for a in one.split() for b in other.split())


def _shape(segments: Sequence[str]) -> str:
    return VARIABLE.sub("{}", "/".join(segments))
