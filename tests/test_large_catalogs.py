"""Exact and bounded search where catalogs are long, wide, deep or real."""

import json
import os
from pathlib import Path

import pytest
from conftest import action, calls

import kgflow
from benchmarks.wsc import Challenge
from kgflow import Source, Status


@pytest.mark.parametrize("number", range(1, 9))
def test_the_hundred_best_flows_of_wsc08(data, tmp_path, number):
    challenge = Challenge.read(data / "wsc08" / f"0{number}.json.gz")
    (tmp_path / "wsc.ttl").write_text(challenge.turtle())
    catalog = kgflow.load(tmp_path / "wsc.ttl")
    plan = kgflow.flows(catalog, have=challenge.have, want=challenge.want, k=100)

    def reaches(names):
        known = challenge.satisfied(challenge.have)
        for name in names:
            if known.issuperset(challenge.services[name]["in"]):
                known |= challenge.satisfied(challenge.services[name]["out"])
        return known.issuperset(challenge.want)

    found = list(map(calls, plan.flows))
    assert plan.complete
    assert list(map(len, found)) == challenge.sizes
    assert len(set(map(frozenset, found))) == 100
    assert all(map(reaches, found))
    for names in found[::20]:
        assert not any(reaches([n for n in names if n != spare] * 3) for spare in names)


def test_fewest_calls_on_a_real_catalog_and_ontology(data):
    catalog = kgflow.load(data / "biotools" / "tools.ttl", data / "biotools" / "edam.owl")
    for task in json.loads((data / "biotools" / "tasks.json").read_text()):
        plan = kgflow.flows(catalog, have=task["have"], want=task["want"], k=5)
        assert (len(plan.flows[0].steps), plan.complete) == (task["fewest_calls"], True)


def test_the_cheapest_flow_need_not_be_the_shortest(cli, turtle):
    slow = action("slow", "A", "C", "kgf:readOnly true ; kgf:cost 2.5")
    path = turtle(slow, action("ab", "A", "B"), action("bc", "B", "C"))
    flows = cli("flows", "-c", path, "--have", "A", "--want", "C", "-f", "json").json["flows"]
    assert [(len(flow["steps"]), flow["cost"]) for flow in flows] == [(2, 2), (1, 2.5)]


def opaque(count):
    return "".join(f":T{n} kgf:opaque true ." for n in range(1, count + 1))


def test_a_chain_of_2000_calls(turtle):
    chain = (action(f"a{n}", f"T{n}", f"T{n + 1}") for n in range(2000))
    catalog = kgflow.load(turtle(opaque(2000), *chain))
    for options in ({"goal": "a1999"}, {"have": ["T0"], "want": ["T2000"]}):
        plan = kgflow.flows(catalog, **options)
        assert ([len(flow.steps) for flow in plan.flows], plan.complete) == ([2000], True)


def test_a_hierarchy_2000_deep(turtle):
    classes = (f":T{n + 1} rdfs:subClassOf :T{n} ." for n in range(1, 2000))
    catalog = kgflow.load(
        turtle(opaque(2000), *classes, action("get", "", "T2000"), action("use", "T1", "Done"))
    )
    for options in ({"goal": "use"}, {"want": ["Done"]}):
        assert list(map(calls, kgflow.flows(catalog, **options).flows)) == [["get", "use"]]


def test_40_inputs_that_can_each_be_read_or_asked(turtle, model):
    inputs = " ".join(["city:City", *(f"answer{n}:T{n}" for n in range(39))])
    catalog = kgflow.load(turtle(action("apply", inputs, extra='rdfs:label "apply for a permit"')))
    plan = kgflow.Planner(catalog, model=model).plan(
        "apply for a permit in Oslo for Ana, 3, 12 and 14", k=10
    )
    assert plan.complete
    assert {len(flow.steps[0].inputs) for flow in plan.flows} == {40}
    assert Source.UTTERANCE in {each.source for each in plan.flows[0].steps[0].inputs}


def test_40_inputs_with_three_suppliers_each(turtle):
    sources = [action(f"get{n}{way}", "", f"T{n}") for n in range(1, 41) for way in "abc"]
    use = action("use", " ".join(f"T{n}" for n in range(1, 41)), "Done")
    for types, options, size in (
        (opaque(40), {"goal": "use"}, 41),
        ("", {"want": "Done"}, 41),
        ("", {"goal": "use"}, 1),
    ):
        plan = kgflow.flows(kgflow.load(turtle(types, use, *sources)), **options)
        assert (len(plan.flows), len(plan.flows[0].steps), plan.complete) == (10, size, True)


@pytest.mark.parametrize("options", [["--goal", "use"], ["--want", "Done"]])
def test_a_search_past_its_deadline_returns_the_best_found(cli, turtle, options):
    # Choosing the fewest of these is set cover.
    covers = (
        action(f"a{n}", "", " ".join({f"T{(n * m + m) % 37 + 1}" for m in (1, 5, 11, 17)}))
        for n in range(74)
    )
    path = turtle(
        opaque(37), action("use", " ".join(f"T{n}" for n in range(1, 38)), "Done"), *covers
    )
    answer = cli("flows", "-c", path, *options, "--timeout", 1e-9, "-k", 5, "-f", "json").json
    assert (answer["status"], answer["complete"]) == ("ok", False)
    assert [flow["cost"] for flow in answer["flows"]] == sorted(
        flow["cost"] for flow in answer["flows"]
    )


def test_a_cut_search_is_never_called_no_flow(bundled, monkeypatch):
    monkeypatch.setattr("kgflow.search.best_first._GRACE", -1)
    for options in ({"goal": "book_taxi"}, {"want": "Place"}):
        plan = kgflow.flows(bundled, timeout=1e-9, **options)
        assert (plan.status, plan.complete) == (Status.CUT_SHORT, False)
        assert plan.reasons == (
            "The search reached its limit, so a flow may still exist. Raise --timeout.",
        )


def test_a_catalog_is_embedded_once_and_a_damaged_cache_is_rebuilt(turtle, tmp_path):
    def embedded(last_label):
        """How many texts a new planner had to embed."""
        labels = [*(f"feed animal number {n}" for n in range(150)), last_label]
        parts = (action(f"a{n}", extra=f'rdfs:label "{label}"') for n, label in enumerate(labels))
        totals = [0]
        planner = kgflow.Planner(
            kgflow.load(turtle(*parts)),
            model="offline",
            progress=lambda task, done, total: totals.append(total),
        )
        assert calls(planner.plan(last_label).flows[0]) == ["a150"]
        return max(totals)

    first, again, edited = map(embedded, ("mow the lawn", "mow the lawn", "rake leaves"))
    assert (first, again, edited) == (151, 0, 1)
    (cache,) = Path(os.environ["KGFLOW_CACHE"]).iterdir()
    cache.write_bytes(b"damaged" * 1000)
    assert [embedded("rake leaves"), embedded("rake leaves")] == [151, 0]
