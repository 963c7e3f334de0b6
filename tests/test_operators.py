"""Operators on results: what they compute, how an answer reads, and how they are stored."""

import json
import operator
from dataclasses import replace
from datetime import UTC, date, datetime
from statistics import fmean

import pytest
from conftest import NOW, PREFIXES
from hypothesis import given, settings
from hypothesis import strategies as st
from person import Person
from rdflib import Graph
from tracker import Tracker, flow_of, for_each, listed, said, where

import kgflow
from kgflow import KGF, Plan, Status, Step
from kgflow.formats.answers import results_text
from kgflow.formats.json import flow_from_json, flow_json
from kgflow.planning.composition import Composer
from kgflow.types import Op, Operator, Phrase

ROWS = kgflow.load(
    Graph().parse(
        data=PREFIXES
        + """:rows a kgf:Action ; kgf:readOnly true ; kgf:function "rows" ;
             kgf:output [ kgf:key "rows" ; kgf:type :Row ; kgf:many true ] ."""
    )
)
COMPARE = {"=": operator.eq, ">": operator.gt, ">=": operator.ge, "<": operator.lt}
COMPARE |= {"<=": operator.le}
NAMES = st.sampled_from(["red", "green", "blue"])
TIMES = st.datetimes(
    *map(datetime.fromisoformat, ("2026-12-30", "2027-01-03")), timezones=st.timezones()
)
ROW = st.fixed_dictionaries(
    {
        "size": st.none() | st.integers(-3, 3),
        "colour": NAMES,
        "tags": st.lists(st.fixed_dictionaries({"name": NAMES}), max_size=2),
        "inner": st.fixed_dictionaries({"done": st.booleans()}),
        "at": TIMES.map(lambda each: each.replace(microsecond=0).isoformat()),
    }
)


def order(field, descending=False):
    return Operator(Op.ORDER, field, "descending" if descending else "ascending")


def take(count):
    return Operator(Op.TAKE, value=count)


def reduce(op, field=""):
    return Operator(Op.REDUCE, field, op)


def instant(row):
    return datetime.fromisoformat(row["at"]).astimezone(UTC)


@st.composite
def filters(draw):
    """An operator, and the same in plain Python."""
    op, number, name = draw(st.sampled_from(list(COMPARE))), draw(st.integers(-2, 2)), draw(NAMES)
    compare, day = COMPARE[op], date(2027, 1, 1)
    pairs = [
        (where("size", op, number), lambda r: r["size"] is not None and compare(r["size"], number)),
        (where("size", "!=", number), lambda r: r["size"] != number),
        (where("colour", "=", name.upper()), lambda r: r["colour"] == name),
        (where("colour", "contains", "re"), lambda r: "re" in r["colour"]),
        (where("colour", "lacks", "e"), lambda r: "e" not in r["colour"]),
        (where("tags", "=", name), lambda r: {"name": name} in r["tags"]),
        (where("tags.name", "!=", name), lambda r: {"name": name} not in r["tags"]),
        (where("tags", "empty"), lambda r: not r["tags"]),
        (where("tags", op, 1), lambda r: compare(len(r["tags"]), 1)),
        (where("inner.done", "=", False), lambda r: not r["inner"]["done"]),
        (
            where("at", op, str(day)),
            lambda r: compare(instant(r).astimezone(NOW.tzinfo).date(), day),
        ),
    ]
    return draw(st.sampled_from(pairs))


def answer(rows, *operators):
    runner = kgflow.Runner(ROWS, accounts=kgflow.Accounts([]), functions={"rows": lambda: rows})
    flow = flow_of(Step("s1", ROWS.action("rows"), operators=operators))
    run = runner.run(flow, now=NOW, dry_run=True)
    assert not run.reason
    return run.answer


@settings(max_examples=150)
@given(st.lists(ROW, max_size=8), st.lists(filters(), max_size=2), st.booleans(), st.integers(0, 3))
def test_the_evaluator_agrees_with_plain_python(rows, tests, descending, count):
    wheres = [each for each, _ in tests]
    kept = [row for row in rows if all(holds(row) for _, holds in tests)]
    assert answer(rows, *wheres) == kept
    by_time, skip = sorted(kept, key=instant, reverse=descending), Operator(Op.SKIP, value=1)
    assert answer(rows, *wheres, order("at", descending), skip, take(count)) == by_time[1:][:count]
    sized = [row for row in kept if row["size"] is not None]
    by_size = sorted(sized, key=lambda row: row["size"], reverse=descending)
    assert answer(rows, *wheres, order("size", descending), take(count)) == by_size[:count]
    sizes = [row["size"] for row in sized]
    assert answer(rows, *wheres, reduce("count")) == len(kept)
    assert answer(rows, *wheres, reduce("sum", "size")) == sum(sizes)
    for op, plain in {"mean": fmean, "min": min, "max": max}.items():
        assert answer(rows, *wheres, reduce(op, "size")) == (plain(sizes) if sizes else None)


@pytest.mark.parametrize(
    ("values", "test", "kept"),
    [
        (["IN_PROGRESS", "done"], ("=", "in progress"), ["IN_PROGRESS"]),
        (["draft", "sent"], ("=", "drafts"), ["draft"]),
        (["Plan A", "Plan B"], ("=", "plan b"), ["Plan B"]),
        (["Ana", "Ana Silva", "Ben"], ("!=", "Ana"), ["Ana Silva", "Ben"]),
        (["Ana Silva", "Anabel Ruiz"], ("!=", "Ana"), ["Anabel Ruiz"]),
        (["9.50", "10.25"], (">", 10), ["10.25"]),
        ([1798761600, 1798761600000, 1], (">=", "2027-01-01"), [1798761600, 1798761600000]),
    ],
)
def test_values_are_compared_as_a_person_means_them(values, test, kept):
    rows = [{"value": each} for each in values]
    assert [row["value"] for row in answer(rows, where("value", *test))] == kept


def test_versions_sort_by_their_numbers_and_money_adds_up():
    rows = [{"tag": "v1.10", "price": "0.1"}, {"tag": "v1.9", "price": "0.2"}]
    assert answer(rows, order("tag"), take(1)) == rows[1:]
    assert answer(rows, reduce("sum", "price")) == 0.3


@pytest.fixture
def ask(issues, api):
    def run(*operators, count=6):
        tracker = Tracker(api, count)
        runner = kgflow.Runner(issues, Person(), accounts=tracker.accounts)
        return runner.run(flow_of(listed(issues, *operators)), now=NOW)

    return run


def test_an_answer_is_a_number_a_field_or_a_table(ask):
    assert str(results_text(ask(where("labels", "=", "bug"), reduce("count"), count=25))) == "12"
    newest = ask(order("created_at", True), take(1), Operator(Op.SELECT, "stats.views"))
    assert str(results_text(newest)).splitlines()[1:] == ["  stats.views  2"]
    assert str(results_text(ask(where("assignees", "=", "Maria")))).splitlines() == [
        "id  title        state  assignees",
        "1   Login fails  open   mrossi",
        "4   Dark theme   open   mrossi",
    ]


def test_a_list_that_is_not_read_to_its_end_gives_no_exact_answer(ask):
    counted = ask(reduce("count"), count=230)
    assert counted.answer is None
    assert str(results_text(counted)).startswith("At least 200.")
    newest = ask(order("created_at", True), take(1), count=230)
    assert str(results_text(newest)).startswith("The list was not read to its end.")


def test_a_field_that_no_result_has_is_an_error_and_no_answer(ask):
    run = ask(reduce("sum", "weight"))
    assert (run.status, run.answer) == ("stopped", None)
    assert "no 'weight'" in run.reason


@pytest.fixture
def flow(issues):
    """It has one of every kind."""
    words = Phrase('"><b>', 3, 8)
    on_list = [
        where("title", "!=", '"><b>'),
        order("created_at"),
        Operator(Op.SKIP, value=1),
        take(2),
    ]
    on_list += [reduce("count"), Operator(Op.SELECT, "title")]
    on_write = [Operator(Op.IF, "locked", "=", False), Operator(Op.ADD, "assignees")]
    on_list, on_write = (
        [replace(each, phrase=words) for each in own] for own in (on_list, on_write)
    )
    return for_each(issues, "edit", *on_list, inputs=[said("assignees", "lchen")], more=on_write)


def test_they_survive_json_and_rdf(issues, flow):
    written = json.loads(json.dumps(flow_json(flow)))
    first, second = written["steps"]
    assert first["where"] == [
        {"field": "title", "op": "!=", "value": '"><b>', "text": '"><b>', "span": [3, 8]}
    ]
    assert (first["order"]["descending"], first["take"], first["reduce"]["op"]) == (
        False,
        2,
        "count",
    )
    assert second["each"] == "s1"
    assert flow_from_json(written, issues.action) == flow
    graph = Graph().parse(data=flow.to_graph().serialize(format="turtle"))
    assert kgflow.read_flows(graph, issues) == [flow]


@pytest.mark.parametrize("format", ["text", "mermaid"])
def test_they_are_drawn(issues, flow, format):
    drawn = kgflow.serialize(Plan(Status.OK, (flow,)), issues, format)
    for words in (
        "order by created_at ascending",
        "take 2",
        "for each result of s1",
        "add to assignees",
    ):
        assert words in drawn
    assert format == "text" or "<b>" not in drawn


@pytest.mark.parametrize("format", ["arazzo", "fno"])
def test_an_export_that_has_no_operators_refuses(issues, format):
    plan = Plan(Status.OK, (for_each(issues, "delete", where("locked", "=", True)),))
    with pytest.raises(kgflow.KgflowError, match="operator 'where locked = true'"):
        kgflow.serialize(plan, issues, format)


def test_a_shape_can_forbid_a_write_to_everything(issues, turtle):
    shape = f""":Narrow a sh:NodeShape ; sh:targetClass kgf:Each ; sh:property [
        sh:path ( kgf:over kgf:operator ) ; sh:qualifiedValueShape [ sh:class <{KGF.Where}> ] ;
        sh:qualifiedMinCount 1 ; sh:message "Say which." ] ."""
    rules = Composer(issues, [turtle(shape)])
    assert rules.check(for_each(issues, "delete")).message == "Say which."
    assert rules.check(for_each(issues, "delete", where("locked", "=", True))) is None
