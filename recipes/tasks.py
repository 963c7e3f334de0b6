"""The requests in `apis/`, each file beside the catalog that its API's document imports to.

`apis/README.md` has the format.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import kgflow
from kgflow.core.action import Action, Feed, Port
from kgflow.networks.examples import Corpus, Example
from kgflow.networks.retriever import Part
from kgflow.search.slots import Site, role_below
from kgflow.support.markup import Mark, unmark
from recipes.marks import Marked, Stated

APIS = Path(__file__).parent / "apis"
_NOUN = re.compile(r"([\w-]+) = ((?:[A-Z]+ /.*)|:\w+|\{.*\})")
_GOALS = re.compile(r"NONE$|:\w+|(GET|POST|PUT|PATCH|DELETE|HEAD) /")
_UNSAID = re.compile(r" \+([a-z][\w-]*)(?= \+|$)")
_MARK = re.compile(r"(?P<cue>>)?(?P<noun>[\w-]*)(?P<sign>[=?>])?(?P<rest>.*)")
_ANY_SLOT = ("?",)
"""No slot has this name, so the tagger is taught nothing of such words."""


@dataclass(frozen=True, slots=True)
class Task(Example):
    feeds: tuple[Feed, ...] = ()
    is_linked: bool = True
    """Whether the catalog joins its look-ups to its goal."""


def api_corpora(directory: Path, imported: Path) -> Iterator[tuple[str, Corpus]]:
    """`directory` has APIs.guru's documents, and `imported` keeps their catalogs."""
    imported.mkdir(parents=True, exist_ok=True)
    for file in sorted(APIS.glob("*.txt")):
        if not (turtle := imported / f"{file.stem}.ttl").exists():
            kgflow.import_api(directory / f"{file.stem.replace('+', '/')}.json").save(turtle)
        catalog = kgflow.load(turtle)
        yield file.stem, Corpus(catalog, list(read_tasks(file.read_text("utf-8"), catalog)))


def read_tasks(text: str, catalog: kgflow.Catalog) -> Iterator[Task]:
    calls = {each.http or f":{each.name}": each for each in reversed(catalog.actions.values())}
    lines = text.splitlines()
    table = {match[1]: match[2] for match in map(_NOUN.fullmatch, lines) if match}
    nouns = {noun: calls.get(call, call) for noun, call in table.items()}
    goals: list[Action | None] = []
    for line in (each for each in lines if each.strip() and not _NOUN.fullmatch(each)):
        if _GOALS.match(line):
            goals = [calls.get(call) for call in line.split(" ; ")]
            continue
        clauses = line.split(" | ") if len(goals) > 1 else [line.replace(" | ", " ")]
        unsaid = [_UNSAID.findall(each) for each in clauses]
        plain = [unmark(_UNSAID.sub("", each)) for each in clauses]
        sentence, start = " ".join(words for words, _ in plain), 0
        for goal, (words, marks), more in zip(goals, plain, unsaid, strict=True):
            moved = [Mark(start + each.start, start + each.end, each.slots) for each in marks]
            clause = (start, start + len(words)) if len(goals) > 1 else None
            yield _Reader(catalog, nouns, goal, sentence).task(moved, more, clause)
            start += len(words) + 1


@dataclass(frozen=True, slots=True)
class _Reader:
    catalog: kgflow.Catalog
    nouns: Mapping[str, Action | str]
    goal: Action | None
    sentence: str

    def task(self, marks: list[Mark], unsaid: list[str], clause: tuple[int, int] | None) -> Task:
        parsed = [(mark, _MARK.fullmatch(mark.slots[0])) for mark in marks]
        forms = [form for _, form in parsed if form]
        called = [self.nouns.get(noun) for noun in (*unsaid, *(form["noun"] for form in forms))]
        lookups = frozenset(each for each in called if isinstance(each, Action)) - {self.goal}
        aims = {f["rest"]: self.nouns.get(f["noun"]) for f in forms if f["sign"] == ">"}
        said = {form["rest"].partition(":")[0] for form in forms if form["sign"] == "="}
        keys = (each for each in called if isinstance(each, str))
        said |= {key for each in keys for key in re.findall(r"\{(.*?)\}", each)}
        fed = _Wiring(self.catalog, lookups, aims, said).of(self.goal) if self.goal else {}
        sites = {feed.supply.action: site for feed, site in fed.items()}
        return Task(
            self.sentence,
            self.goal,
            tuple(each for mark, form in parsed if form for each in self._marks(mark, form, sites)),
            lookups if self.goal else None,
            clause,
            tuple(fed),
            is_linked=sites.keys() == lookups,
        )

    def _marks(
        self, mark: Mark, form: re.Match[str], sites: Mapping[Action, Site]
    ) -> Iterator[Marked]:
        start, end, noun, call = mark.start, mark.end, form["noun"], self.nouns.get(form["noun"])
        if form["sign"] == "?":
            stated = Stated.all_of(form["rest"])
            part = Part.PLAIN if stated[0].label == "field" else Part.OPERATOR
            on = call if isinstance(call, Action) else self.goal
            yield Marked(start, end, ("",), part, stated=stated, on=on)
        elif form["sign"] == "=":
            key, colon, value = form["rest"].partition(":")
            name = f"{call.name}.{key}" if isinstance(call, Action) else key
            slot, part = (f"{name}={value}", Part.CHOICE) if colon else (name, Part.VALUE)
            yield self._as_filter(Marked(start, end, (slot,), part), call, key, value)
        elif form["cue"]:
            yield Marked(start, end, ("",), Part.CUE)
        elif isinstance(call, str):
            keys = [form["rest"]] if form["sign"] else re.findall(r"\{(.*?)\}", call)
            halves = self.sentence[start:end].split("/", len(keys) - 1)
            for key, half in zip(keys[::-1], halves[::-1], strict=False):
                yield Marked(end - len(half), end, (key,), Part.NAME, noun)
                end -= len(half) + 1
        else:
            yield Marked(start, end, self._name_slots(call, sites), Part.NAME, noun)

    def _as_filter(self, mark: Marked, call: Action | str | None, key: str, value: str) -> Marked:
        """An imported look-up's options have no slots, so the operator tagger reads them."""
        if not (isinstance(call, Action) and call.http and call != self.goal):
            return mark
        if not any(p.key == key and p.optional and not p.wire.picks for p in call.inputs):
            return mark
        if re.search(r"(?i)sort|order|limit|page", key):
            return replace(mark, is_unsure=True)
        stated = Stated("where", key, "=", value or self.sentence[mark.start : mark.end])
        return replace(mark, slots=("",), part=Part.OPERATOR, stated=(stated,), on=call)

    def _name_slots(self, lookup: Action | None, sites: Mapping[Action, Site]) -> tuple[str, ...]:
        picks = [port.key for port in lookup.inputs if port.wire.picks] if lookup else []
        if not (lookup and picks and (lookup == self.goal or lookup in sites)):
            return _ANY_SLOT
        role = sites[lookup][1] if lookup in sites else None
        return (f"{role.key}.{lookup.name}.{picks[0]}" if role else f"{lookup.name}.{picks[0]}",)


@dataclass(frozen=True, slots=True)
class _Wiring:
    """Which input each of a request's look-ups feeds. The marks only say that they are called."""

    catalog: kgflow.Catalog
    lookups: frozenset[Action]
    aims: Mapping[str, Action | str | None]
    said: set[str]

    def of(self, goal: Action) -> dict[Feed, Site]:
        fed = self._below((goal, None), self.lookups)
        for port in (each for each in goal.inputs if each.optional and each.key not in self.aims):
            if unused := self.lookups - {feed.supply.action for feed in fed}:
                fed |= self._best((goal, None), port, self.lookups, unused)
        return fed

    def _below(self, site: Site, free: frozenset[Action]) -> dict[Feed, Site]:
        fed: dict[Feed, Site] = {}
        for port in site[0].inputs:
            aim = self.aims.get(port.key) if site[1] is None else None
            is_said = port.key in self.said and not (site[1] and port.key == "id")
            if isinstance(aim, Action):
                fed |= self._best(site, port, free, free & {aim})
            elif not port.optional and not is_said:
                fed |= self._best(site, port, free, free)
        return fed

    def _best(
        self, site: Site, port: Port, free: frozenset[Action], among: frozenset[Action]
    ) -> dict[Feed, Site]:
        """Of the look-ups that have the value nearest, the one with the most others below it."""
        options = []
        for supply in self.catalog.links.supplies(port.type):
            if supply.action in among and supply.action.may_supply:
                below = supply.action, role_below(self.catalog, site, port)
                fed = {Feed(site[0], port.key, supply): below}
                fed |= self._below(below, free - {supply.action})
                is_own = self.catalog.links.is_own(supply, port.type)
                options.append(((is_own, len(fed), -len(supply.fields)), fed))
        return max(options, key=lambda option: option[0], default=(0, {}))[1]
