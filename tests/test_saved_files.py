"""Every kind of file, as people save it, gives what the clean one gives or names the cause."""

import json
import os
import resource
import threading
from contextlib import contextmanager

import pytest
import yaml
from conftest import PREFIXES, action
from documents import document, operation, parameter, record
from rdflib import Graph

import kgflow
from kgflow.errors import CatalogError, InputError
from kgflow.learning.calls import read_requests
from kgflow.learning.ratings import read_ratings
from kgflow.networks.examples import read_examples

TEXT = "café Привет 東京 مرحبا"
CATALOG = f'''{PREFIXES}# {TEXT}
:order a kgf:Action ; rdfs:label "{TEXT}" ;
  kgf:input [ kgf:key "note" ; kgf:type :Note ; kgf:default """{TEXT}
two""" ] .
'''
SHAPES = f'''{PREFIXES}:S sh:targetClass kgf:Action ;
  sh:sparql [ sh:message "{TEXT}" ; sh:select """# {TEXT}
    SELECT $this {{ $this ?p ?o }}""" ] .
'''
API = document({"/a": {"get": operation("a", record("id"), parameter("имя"), summary=TEXT)}})
API = json.loads(json.dumps(API))
FLOW = {
    "rating": 5,
    "score": 0,
    "goals": ["send_email"],
    "steps": [{"id": "s1", "action": "send_email", "inputs": []}],
}


def lines(*rows):
    return "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)


def serialized(format):
    return Graph().parse(data=CATALOG, format="turtle").serialize(format=format)


@pytest.fixture
def read(bundled, cli, turtle):
    """What kgflow makes of a file, by the stem of its name."""

    def catalog(path):
        return [(each.label, each.inputs) for each in kgflow.load(path).actions.values()]

    def api(path):
        return [(a.label, a.inputs, a.outputs) for a in imported(path).actions.values()]

    def imported(path):
        return kgflow.load(kgflow.import_api(path).to_graph())

    def command(*arguments):
        result = cli(*arguments, status=2 if b"\0" in arguments[-1].read_bytes() else 0)
        if result.exit_code:
            raise InputError(result.stderr)
        return result.stdout

    def batch(path):
        options = "-c", turtle(action("go"), name="go.ttl"), "--model", "offline", "-f", "json"
        answers = map(json.loads, command("plan", *options, "--batch", path).splitlines())
        return [each for each in answers if each["utterance"]]  # a blank line is answered too

    readers = {
        "catalog": catalog,
        "shapes": lambda path: (
            kgflow.validate(turtle(action("go"), name="go.ttl"), shapes=[path]).errors
        ),
        "query": lambda path: command("query", "-f", "csv", path),
        "api": api,
        "batch": batch,
        "examples": lambda path: read_examples(path, bundled),
        "solved": lambda path: read_requests(path, bundled),
        "ratings": lambda path: read_ratings(path, bundled),
        "config": lambda path: list(kgflow.Accounts.load(path)),
    }
    return lambda path: readers[path.stem.lower()](path)


EXAMPLE = {"text": TEXT, "intent": "send_email", "slots": [{"type": "name", "start": 0, "end": 4}]}
FILES = {
    "catalog.ttl": CATALOG,
    "catalog.rdf": serialized("xml"),
    "catalog.jsonld": serialized("json-ld"),
    "shapes.ttl": SHAPES,
    "query.rq": f'# {TEXT}\nSELECT ?x\n{{ BIND ("""{TEXT}\ntwo""" AS ?x) }}\n',
    "api.json": json.dumps(API, indent=1, ensure_ascii=False),
    "api.yaml": yaml.safe_dump(API, allow_unicode=True),
    "batch.txt": f"go\n{TEXT}\n",
    "examples.jsonl": lines(EXAMPLE, {"text": "kk", "intent": "out_of_scope"}),
    "examples.json": json.dumps([EXAMPLE], indent=1, ensure_ascii=False),
    "solved.jsonl": lines({"query": TEXT, "solutions": [["send_email"]]}),
    "ratings.jsonl": lines(*({"utterance": text, "flows": [FLOW]} for text in (TEXT, "mail"))),
    "config.toml": f'[smtp]\n# {TEXT}\nuser = "{TEXT}"\n',
}
WAYS = {
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old Mac": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: f"\n\n{text}\n\n",
    "no last line end": str.rstrip,
}


@pytest.mark.parametrize("name", FILES)
def test_each_way_of_saving_gives_the_clean_result(read, tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name].encode())
    clean = read(tmp_path / name)
    assert "Привет 東京" in repr(clean)
    for way, change in WAYS.items():
        path = tmp_path / f"{way} é" / name.upper()
        path.parent.mkdir()
        path.write_bytes(change(FILES[name]).encode())
        assert read(path) == clean, way


@pytest.mark.parametrize("name", FILES)
def test_utf_16_is_named(read, tmp_path, name):
    for data in (FILES[name].encode("utf-16"), "no mark".encode("utf-16-le")):
        (tmp_path / name).write_bytes(data)
        with pytest.raises(InputError, match=rf"{name}: .*UTF-16.* Save it as UTF-8"):
            read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("examples.jsonl", {'"slots"': '"Slots"', "out_of_scope": "OUT_OF_SCOPE", " 4": " 4.0"}),
        ("ratings.jsonl", {'"rating"': '"Rating"'}),
        ("config.toml", {"smtp": "SMTP", "user": "User"}),
        ("api.yaml", {"query": "Query", "string": "String", "get:": "GET:", "/json": "/JSON"}),
        ("catalog.rdf", {'"utf-8"': "'UTF-16'"}),
    ],
)
def test_other_spellings_give_the_clean_result(read, tmp_path, name, changes):
    text, path = FILES[name], tmp_path / name
    path.write_text(text, "utf-8")
    clean = read(path)
    for old, new in changes.items():
        assert old in text
        path.write_text(text.replace(old, new), "utf-8")
        assert read(path) == clean, new


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (
            "catalog.rdf",
            FILES["catalog.rdf"].rpartition("</rdf:RDF>")[0],
            r"rdf:\d+:1: .*cut short",
        ),
        ("catalog.rdf", FILES["catalog.rdf"].replace("utf-8", "ansi"), "declares ansi"),
        ("api.json", "// ours\n" + FILES["api.json"], r"json:1:1: .* JSON"),
        ("examples.jsonl", "\n" + FILES["examples.jsonl"][:-5], "jsonl:3: this is not JSON"),
        ("examples.jsonl", '"email Ana"', "jsonl:1: this is no JSON object"),
        ("examples.jsonl", FILES["examples.jsonl"].replace(" 4", ' "4"'), "with no quotes"),
        ("config.toml", '[smtp]\nca_file = "C:\\Users\\me.pem"', "line 2.*backslash"),
        ("config.toml", '[smtp]\nuser = "a"\n[SMTP]\nurl = "b"', "smtp twice"),
        ("config.toml", '[smtp]\nuser = "a"\nUser = "b"', "user twice"),
        ("config.toml", '[home]\nuser = "a"', "write home as"),
    ],
    ids=range(10),
)
def test_a_faulty_file_names_the_cause(read, tmp_path, name, text, cause):
    (tmp_path / name).write_text(text, "utf-8")
    with pytest.raises(InputError, match=cause):
        read(tmp_path / name)


def test_a_parameter_in_no_known_place_is_named(tmp_path):
    (tmp_path / "api.yaml").write_text(FILES["api.yaml"].replace("query", "qeury"), "utf-8")
    (problem,) = kgflow.import_api(tmp_path / "api.yaml").problems
    assert "'имя' is left out" in problem


def test_corrections_are_found_in_any_letter_case(turtle):
    path = turtle(action("go", extra='rdfs:label "old"'), name="api [1].TTL")
    turtle(':go rdfs:label "new" .', name="api [1].Corrections.TTL")
    assert kgflow.load(path).action("go").label == "new"


def test_every_file_of_corrections_is_checked(turtle, tmp_path):
    for name, key in (("a", "k"), ("b", "kk")):
        turtle(action(name, "k:T"), name=f"{name}.ttl")
        fix = f':{name} kgf:input [ kgf:key "{key}" ; kgf:optional true ] .'
        turtle(fix, name=f"{name}.corrections.ttl")
    with pytest.raises(CatalogError, match="b has no input 'kk' to correct"):
        kgflow.load(tmp_path)


def test_a_document_can_come_through_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[json.dumps(API)], daemon=True).start()
    assert kgflow.import_api(pipe).actions == 1


def test_an_import_replaces_its_own_file_after_windows_has_saved_it(tmp_path):
    (tmp_path / "api.json").write_text(json.dumps(API))
    done, path = kgflow.import_api(tmp_path / "api.json"), tmp_path / "api.ttl"
    path.write_bytes(WAYS["Windows"](done.turtle).encode())
    done.save(path)
    assert path.read_bytes() == done.turtle.encode()


def test_a_rating_is_added_to_a_file_as_windows_saves_it(bundled, tmp_path):
    plan, path = kgflow.Planner(bundled, model="offline").plan("email Ana"), tmp_path / "r.jsonl"
    path.write_bytes(WAYS["Windows"](FILES["ratings.jsonl"].rstrip()).encode())
    kgflow.mark_right(plan, plan.flows[0], path)
    rated = [each.utterance for each in read_ratings(path, bundled)]
    assert rated == [TEXT, "mail", "email Ana"]


@contextmanager
def full_disk():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(cli, tmp_path):
    model, old = kgflow.Model.load("offline"), tmp_path / "old"
    old.write_text("as it was")
    with full_disk():
        assert "cannot be written" in cli("actions", "-o", old, status=2).stderr
        with pytest.raises(InputError, match="cannot be written"):
            model.save(old)
    assert {path: path.read_text() for path in tmp_path.iterdir()} == {old: "as it was"}


def test_a_write_keeps_a_files_mode_and_its_links(cli, tmp_path):
    (target := tmp_path / ("n" * 250)).touch(0o600)
    (link := tmp_path / "link").symlink_to(target)
    cli("actions", "-o", link)
    assert "book_taxi" in target.read_text("utf-8")
    assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o600)


def test_a_write_can_go_to_a_pipe(cli):
    out, into = os.pipe()
    cli("query", "ASK {}", "-o", f"/dev/fd/{into}")
    os.close(into)
    with os.fdopen(out) as pipe:
        assert pipe.read() == "true\n"
