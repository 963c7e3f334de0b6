"""Past a limit the refusal is quick and clear, and just below it the work is done."""

import json
import subprocess
import sys

import pytest
from conftest import PREFIXES, action, http
from documents import document, operation

import kgflow
from kgflow.errors import InputError
from kgflow.networks.examples import read_examples

# The cap is on written memory, since torch maps gigabytes that it never touches.
CAPPED = """
import os, resource
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # each thread reserves memory
resource.setrlimit(resource.RLIMIT_DATA, (1500 * 2**20,) * 2)
from kgflow.__main__ import program
program()
"""
DEEP = 100_000
CATALOG = PREFIXES + action("go")
SHAPE = f"{PREFIXES} :S sh:targetClass kgf:Action ; "


def nested(opening, core, closing, depth=DEEP):
    return opening * depth + core + closing * depth


def xml(content="", entities=""):
    return f"""<?xml version="1.0"?>
<!DOCTYPE rdf:RDF [ <!ENTITY kgf "https://w3id.org/kgflow#"> {entities} ]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="urn:x:"
    xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#">
  <rdf:Description rdf:about="urn:x:go">
    <rdf:type rdf:resource="&kgf;Action"/>{content}
  </rdf:Description>
</rdf:RDF>"""


def doubling(count, line):
    return "".join(line.format(old=f"e{n}", new=f"e{n + 1}") for n in range(count))


@pytest.fixture
def capped(tmp_path):
    """Runs the command beside catalog.ttl, and gives what it says on standard error."""
    (tmp_path / "catalog.ttl").write_text(CATALOG)

    def run(*arguments, status=2, stdin=subprocess.DEVNULL):
        command = [sys.executable, "-c", CAPPED, *arguments]
        done = subprocess.run(
            command, cwd=tmp_path, stdin=stdin, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == status, done.stderr[-2000:]
        assert "Traceback" not in done.stderr
        assert len(done.stderr) < 500
        return done.stderr

    return run


LOAD, IMPORT, QUERY = "actions -c", "import", "query -c catalog.ttl"
VALIDATE = "validate catalog.ttl -s"
PAST = {
    "terms.ttl": (LOAD, f"{CATALOG} :a :b {nested('<<( :a :b ', '1', ' )>>')} .", "over 200 deep"),
    "deep.jsonld": (LOAD, nested('{"urn:p":', "1", "}"), "over 200 deep"),
    "aliased.jsonld": (
        LOAD,
        json.dumps({"@context": {f"t{n}": f"t{n + 1}" for n in range(DEEP)}}),
        "over 200 deep",
    ),
    "looped.jsonld": (
        IMPORT,
        json.dumps({"@context": {f"t{n}": {"@id": f"t{(n + 1) % DEEP}:"} for n in range(DEEP)}}),
        "in a loop",
    ),
    "deep.rdf": (LOAD, xml(nested("<p><A>", "", "</A></p>")), "over 200 deep"),
    "doubled.rdf": (
        LOAD,
        xml(entities='<!ENTITY e0 "ha">' + doubling(60, '<!ENTITY {new} "&{old};&{old};">')),
        "XML entities",
    ),
    "repeated.rdf": (
        LOAD,
        xml(f"<p>{'&long;' * DEEP}</p>", f'<!ENTITY long "{"a" * DEEP}">'),
        "XML entities",
    ),
    "deep.json": (IMPORT, nested("[", "", "]"), "over 200 deep"),
    "deep.yaml": (IMPORT, nested("{a: ", "1", "}", 500), "over 200 deep"),
    "doubled.yaml": (
        IMPORT,
        "e0: &e0 [x]\n" + doubling(60, "{new}: &{new} [*{old}, *{old}]\n"),
        "aliases stand for",
    ),
    "deep.rq": (QUERY, f"ASK {nested('{', '', '}')}", "over 64 deep"),
    "long.rq": (QUERY, f"ASK {{ ?s ?p ?o FILTER (?o {'+ 1' * DEEP}) }}", "over 3,000 terms"),
    "query.ttl": (
        VALIDATE,
        f'{SHAPE} sh:sparql [ sh:select "SELECT $this {nested("{", "", "}")}" ] .',
        "over 64 deep",
    ),
    "shape.ttl": (
        VALIDATE,
        f"{SHAPE} {nested('sh:not [ ', 'sh:class :A', ' ]', 2000)} .",
        "over 50 deep",
    ),
    "deep.toml": ("run -c catalog.ttl --goal go --config", "a = " + "[" * DEEP, "deep"),
}


@pytest.mark.parametrize("name", PAST)
def test_a_file_past_a_limit_is_refused(capped, tmp_path, name):
    command, content, message = PAST[name]
    (tmp_path / name).write_text(content)
    assert message in capped(*command.split(), name)


def test_a_huge_file_is_refused(capped, tmp_path):
    with (tmp_path / "huge.ttl").open("wb") as file:
        file.truncate(2**33)
    assert "huge.ttl: it is larger than 512 MB" in capped("actions", "-c", "huge.ttl")


def test_an_endless_pipe_is_refused(capped):
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        assert "larger than 512 MB" in capped("import", "/dev/stdin", stdin=endless.stdout)


def test_a_long_utterance_is_refused(capped):
    assert "the limit is 2,000" in capped("plan", "--model", "offline", "email Ana " * 10_000)


def test_a_huge_reply_stops_the_run(capped, turtle, api):
    api.on("GET /all", b"[" + b"1," * 20_000_000 + b"1]")
    binding = f"kgf:readOnly true ; {http('GET', '/all')}"
    turtle(f':shop kgf:baseUrl "{api.url}" .', action("go", extra=binding))
    assert "32" in capped("run", "-c", "catalog.ttl", "--goal", "go", status=1)


def test_the_deepest_and_longest_query_runs(capped):
    chain = nested("STR(", "?o" + " + 1" * 1380, ")", 62)
    assert not capped("query", f"ASK {{ ?s ?p ?o FILTER ({chain}) }}", status=0)


def test_blank_nodes_may_nest_to_any_depth(turtle):
    path = turtle(action("go"), f":go :p {nested('[ :p ', '1', ' ]', 5000)} .")
    assert kgflow.validate(path).conforms


def test_brackets_in_text_are_no_nesting(bundled, tmp_path):
    text = '\\"' + "<<( { [ <b> " * 300
    node = {"@id": "urn:x:go", "@type": str(kgflow.KGF.Action)}
    label = "http://www.w3.org/2000/01/rdf-schema#label"
    files = {
        "a.ttl": f"# {text}\n{CATALOG} :go rdfs:label {json.dumps(text)} .",
        "a.jsonld": json.dumps(node | {label: text}),
        "a.rdf": xml(f"<!-- {text} --><rdfs:label>{text.replace('<', '&lt;')}</rdfs:label>"),
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
        assert kgflow.load(tmp_path / name).action("go").label == text.strip()
    assert bundled.query(f"# {text}\nASK {{ FILTER STRLEN({json.dumps(text)}) }}").askAnswer


def test_entities_that_stand_for_prefixes_work(tmp_path):
    links = "".join(f'<p rdf:resource="&own;{n}"/>' for n in range(5000))
    (tmp_path / "a.owl").write_text(xml(links, '<!ENTITY own "&kgf;own">'))
    found = kgflow.load(tmp_path / "a.owl").query("SELECT ?o { ?s <urn:x:p> ?o }")
    assert {row.o for row in found} == {kgflow.KGF[f"own{n}"] for n in range(5000)}


def test_values_do_not_count_towards_a_querys_length(bundled):
    values = " ".join(f"<urn:x:{n}>" for n in range(5000))
    assert len(bundled.query(f"SELECT ?x {{ VALUES ?x {{ {values} }} }}")) == 5000


def test_a_shape_may_nest_below_the_limit(turtle, tmp_path):
    (tmp_path / "s.ttl").write_text(f"{SHAPE} {nested('sh:not [ ', 'sh:class :A', ' ]', 45)} .")
    assert kgflow.validate(turtle(action("go")), shapes=[tmp_path / "s.ttl"]).conforms


def test_a_schema_may_nest_below_the_limit(imported):
    schema = json.loads(nested('{"properties": {"a":', "{}", "}}", 90))
    assert imported(document({"/a": {"get": operation("a", schema)}})).action("a").outputs


def test_a_chain_of_definitions_too_long_to_follow_is_refused(turtle):
    chain = doubling(1500, ":{old} hydra:supportedOperation :get ; rdfs:subClassOf :{new} .\n")
    prefix = "@prefix hydra: <http://www.w3.org/ns/hydra/core#> ."
    with pytest.raises(InputError, match="too long a chain"):
        kgflow.import_api(turtle(prefix, ':get hydra:method "GET" .', chain))


def test_a_deep_line_of_examples_is_named(bundled, tmp_path):
    (tmp_path / "e.jsonl").write_text('\n{"text": ' + nested("[", "", "]") + "}")
    with pytest.raises(InputError, match=r"e\.jsonl:2: it is nested over 200"):
        read_examples(tmp_path / "e.jsonl", bundled)
