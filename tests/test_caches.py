"""The caches of vectors, taggers and compiled catalogs: damaged, out of reach, and shared."""

import os
import pickle
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import astuple
from pathlib import Path

import pytest
from conftest import action, python
from rdflib import RDFS

import kgflow
from kgflow.support.cache import write_cached

UTTERANCE = "greet Zoë"
PLAN = f"""
import sys, kgflow
print(repr(kgflow.Planner(kgflow.load(sys.argv[1]), model="offline").plan({UTTERANCE!r})))
"""


@pytest.fixture
def zoo(turtle):
    """Enough text to be worth keeping."""
    return turtle(
        *(action(f"a{n}", extra=f'rdfs:label "greet animal number {n}"') for n in range(150))
    )


@pytest.fixture
def greeter(turtle):
    """A marked example, to which a tagger is fitted."""
    return turtle(
        action("greet", "name:Name", extra='kgf:example "greet [Ana](name)"'), name="g.ttl"
    )


def start(path):
    """A new planner's plan, and whether it had work to do that a cache would have spared."""
    tasks = []
    planner = kgflow.Planner(
        kgflow.load(path), model="offline", progress=lambda task, *_: tasks.append(task)
    )
    return repr(planner.plan(UTTERANCE)), bool(tasks)


def cached():
    (path,) = Path(os.environ["KGFLOW_CACHE"]).iterdir()
    return path


def cut_short(path):
    os.truncate(path, path.stat().st_size // 2)


def flip_bits(path):
    data = bytearray(path.read_bytes())
    data[-100:] = bytes(each ^ 1 for each in data[-100:])
    path.write_bytes(data)


def change_the_table(path):
    with closing(sqlite3.connect(path)) as database:
        database.executescript("DROP TABLE vectors; CREATE TABLE vectors (other)")


def garble_the_schema(path):
    path.write_bytes(path.read_bytes().replace(b"CREATE TABLE", b"CREATE \xff\xffBLE"))


@pytest.mark.parametrize(
    ("catalog", "damages"),
    [
        ("zoo", [cut_short, flip_bits, change_the_table, garble_the_schema]),
        ("greeter", [cut_short, flip_bits]),
    ],
)
def test_a_damaged_cache_is_rebuilt(request, catalog, damages):
    path = request.getfixturevalue(catalog)
    plan, _ = start(path)
    for damage in damages:
        damage(cached())
        assert [start(path), start(path)] == [(plan, True), (plan, False)], damage.__name__


def test_a_cache_that_cannot_be_written_costs_only_time(zoo, greeter, monkeypatch):
    plans = [start(zoo), start(greeter)]
    monkeypatch.setenv("KGFLOW_CACHE", str(zoo / "under a file"))
    assert [start(zoo), start(greeter)] == plans


def test_two_processes_share_one_cache(zoo, greeter):
    folder = zoo.parent
    with ThreadPoolExecutor() as pool:
        plans = set(pool.map(lambda _: python(PLAN, folder).strip(), range(2)))
    kept = sorted(path.name[:6] for path in Path(os.environ["KGFLOW_CACHE"]).iterdir())
    assert kept == ["tagger", "vector"]
    assert {start(folder)} == {(plan, False) for plan in plans}


@pytest.fixture
def large(data, tmp_path):
    """A real API, which is worth keeping as it is compiled."""
    kgflow.import_api(data / "openapi" / "real" / "gitea.swagger.yaml").save(tmp_path / "api.ttl")
    return tmp_path / "api.ttl"


def compiled():
    return list(Path(os.environ["KGFLOW_CACHE"]).glob("catalogs/*"))


def all_of(catalog):
    plans = [kgflow.flows(catalog, goal=goal.iri, k=3) for goal in catalog.goals[::25]]
    parts = [astuple(each) for each in (*catalog.actions.values(), *catalog.types.values())]
    count = list(catalog.query("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"))
    return parts, plans, count, catalog.classes, catalog.names.prefixes


def test_a_compiled_catalog_is_the_same_and_is_rebuilt_if_damaged(large):
    first = all_of(kgflow.load(large))
    (path,) = compiled()
    written = path.stat().st_mtime_ns
    assert all_of(kgflow.load(large)) == first
    assert (path.stat().st_mtime_ns, path.stat().st_mode & 0o777) == (written, 0o600)
    for damage in (cut_short, flip_bits):
        damage(path)
        assert all_of(kgflow.load(large)) == first


def test_a_compiled_catalog_has_the_ports_that_an_ontology_gives(large):
    (issue,) = {port.type for port in kgflow.load(large).action("issueGetIssue").outputs}
    with large.open("a") as file:
        file.write(f"<https://example.org/mood> <{RDFS.domain}> <{issue}> .")
    for _ in ("compiled", "from the cache"):
        assert kgflow.load(large).query("ASK { [] kgf:property <https://example.org/mood> }")


def test_an_edit_or_a_correction_is_compiled_anew(large):
    kgflow.load(large)
    before = kgflow.load(large)
    large.write_text(large.read_text().replace("Edit an issue", "Remove an issue"))
    assert kgflow.load(large).action("issueEditIssue").label.startswith("Remove an issue")
    assert before.query("ASK { [] rdfs:label ?l FILTER STRSTARTS(?l, 'Edit an issue') }")
    fix = f"<{before.action('issueEditIssue').iri}> <{RDFS.label}> 'Drop it' ."
    large.with_name("api.corrections.ttl").write_text(fix)
    assert kgflow.load(large).action("issueEditIssue").label == "Drop it"


def test_no_file_in_the_cache_runs_code(large, tmp_path):
    class Planted:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    actions = kgflow.load(large).actions
    write_cached(f"catalogs/{compiled()[0].name}", pickle.dumps(Planted()))
    assert kgflow.load(large).actions == actions
    assert not (tmp_path / "ran").exists()


def test_the_vectors_of_a_very_large_catalog_are_kept_whole(turtle):
    text = 'rdfs:label "greet animal number {}" ; rdfs:comment "' + "Says hello. " * 15 + '"'
    path = turtle(*(action(f"a{n}", extra=text.format(n)) for n in range(1000)))
    plan, _ = start(path)
    for vectors in Path(os.environ["KGFLOW_CACHE"]).glob("vectors*"):
        vectors.unlink()
    assert start(path) == (plan, False)
    path.write_text(path.read_text().replace("greet animal number 7", "greet Zoë"))
    assert "#a7'" in start(path)[0]
