"""Catalogs as people save them, and catalogs with faults."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import rdflib
from conftest import PREFIXES, action, calls
from rdflib.compare import isomorphic

import kgflow
from kgflow.errors import CatalogError, InputError

CAFE = PREFIXES + action("order", "drink:Drink", "Receipt", 'rdfs:label "order a café crème"')


def graph_of(text):
    return rdflib.Graph().parse(data=text, format="turtle")


def described(catalog):
    return [(a.iri, a.label, a.inputs, a.outputs) for a in catalog.actions.values()]


def latin1_xml():
    xml = graph_of(CAFE).serialize(format="xml")
    return xml.replace('encoding="utf-8"', 'encoding="ISO-8859-1"').encode("latin-1")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("my café catalog.ttl", CAFE.encode()),
        ("LOUD.TTL", CAFE.encode()),
        ("latin.rdf", latin1_xml()),
        ("xml.owl", graph_of(CAFE).serialize(format="xml").encode()),
        ("turtle.owl", CAFE.encode()),
        ("plain.nt", graph_of(CAFE).serialize(format="nt").encode()),
        ("linked.jsonld", graph_of(CAFE).serialize(format="json-ld").encode()),
        ("named.trig", f"{PREFIXES} :g {{ {CAFE.removeprefix(PREFIXES)} }}".encode()),
        ("notation.n3", CAFE.encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_way_of_saving_gives_the_same_catalog(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert described(kgflow.load(tmp_path / name)) == described(kgflow.load(graph_of(CAFE)))


def test_files_folders_graphs_and_datasets_merge(turtle, tmp_path):
    inside = turtle(action("one", "A"), name="apis/deep/one.ttl")
    (tmp_path / "apis" / "package.json").write_text("not RDF")
    (tmp_path / "apis" / ".#one.ttl").write_text("an editor's lock file")
    dataset = rdflib.Dataset()
    dataset.graph(rdflib.URIRef("urn:g")).parse(data=PREFIXES + action("three"), format="turtle")
    catalog = kgflow.load(tmp_path / "apis", inside, graph_of(PREFIXES + action("two")), dataset)
    assert [each.name for each in catalog.actions.values()] == ["one", "three", "two"]


def test_blank_nodes_of_two_files_stay_apart(turtle):
    text = ':{0} a kgf:Action ; kgf:input _:p . _:p kgf:key "{0}" ; kgf:type :T .'
    catalog = kgflow.load(*(turtle(text.format(name), name=f"{name}.ttl") for name in "ab"))
    assert [each.inputs[0].key for each in catalog.actions.values()] == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "place", "remedy"),
    [
        (':a a kgf:Action\n  rdfs:label "x" .\n', "catalog.ttl:9:3", "missing ';'"),
        (':a a kgf:Action ;\n  rdfs:label "open', "catalog.ttl:9:14", "Close the string"),
        (":a a kfg:Action .", "catalog.ttl:8:6", "@prefix"),
    ],
)
def test_a_syntax_error_names_file_line_and_column(cli, turtle, text, place, remedy):
    error = cli("validate", turtle(text), status=2).stderr
    assert place in error
    assert remedy in error


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("latin.ttl", CAFE.encode("latin-1"), "latin.ttl:8: this is not UTF-8"),
        ("catalog.txt", CAFE.encode(), "does not say its format"),
    ],
    ids=["latin-1", "extension"],
)
def test_an_ambiguous_file_names_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        kgflow.load(tmp_path / name)


def test_a_missing_file_or_an_empty_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.ttl: cannot be read"):
        kgflow.load(tmp_path / "gone.ttl")
    with pytest.raises(InputError, match="holds no RDF file"):
        kgflow.load(tmp_path)


FAULTS = [
    (":a a kgf:Acton .", ["kgf:Acton", "Did you mean kgf:Action?"]),
    (":a a kgf:Action ; kgf:ouput [] .", [":a", "kgf:ouput", "Did you mean kgf:output?"]),
    (":T a owl:Class .", ["no action", "a kgf:Action"]),
    (action("a", "k:T k:U"), [":a", 'inputs have the key "k"', "a key of its own"]),
    (':a a kgf:Action ; kgf:input [ kgf:key "k" ] .', [':a, input "k"', "Add `kgf:type"]),
    (":a a kgf:Action ; kgf:output [ kgf:type :T ] .", [":a, output", "kgf:key"]),
    (':a a kgf:Action ; kgf:input [ kgf:key "k" ; kgf:type "T" ] .', ["no quotes"]),
    (action("a", extra='kgf:readOnly "false"'), [":a", "without quotes"]),
    (action("a") + ':b kgf:input [ kgf:key "k" ; kgf:type :T ] .', [":b", "not an action"]),
    (action("a", extra="kgf:cost -1"), [":a", "from 0"]),
    (action("a", extra='kgf:cost "3"'), [":a", "without quotes"]),
    ("[] a kgf:Action .", ["needs a name"]),
    (action("a", extra='kgf:http [ kgf:path "/a" ]'), [":a, http", "kgf:method"]),
    (action("a", "T") + ':T kgf:choice ( "x" "y" ) .', [":T", "not a list"]),
]


@pytest.mark.parametrize(("text", "parts"), FAULTS)
def test_loading_refuses_what_validation_reports(cli, turtle, text, parts):
    path = turtle(text)
    with pytest.raises(CatalogError) as refusal:
        kgflow.load(path)
    for message in (str(refusal.value), cli("validate", path, status=1).stdout):
        assert all(part in message for part in ["catalog.ttl", *parts]), message


def test_a_fault_is_placed_in_the_file_that_has_it(turtle):
    good = turtle(action("a", "T"), name="good.ttl")
    bad = turtle(':a kgf:input [ kgf:key "extra" ] .', name="bad.ttl")
    assert [finding.file for finding in kgflow.validate(good, bad).errors] == [str(bad)]


def test_missing_text_and_a_misspelt_class_are_warnings(turtle):
    report = kgflow.validate(turtle(action("a", "Adress"), ":Address a owl:Class ."))
    assert report.conforms
    assert "rdfs:label" in report.findings[0].message
    assert "Did you mean :Address?" in report.findings[1].message


def test_an_example_that_marks_no_key_is_a_warning(turtle):
    text = action("a", "name:T", extra='rdfs:label "a" ; kgf:example "greet [Ana](nmae)"')
    (finding,) = kgflow.validate(turtle(text, ":T a owl:Class .")).findings
    assert (finding.subject, finding.severity) == (":a", "warning")
    assert "Did you mean name?" in finding.message


def test_validate_prints_the_standard_report(cli, turtle):
    def report(path, status):
        return graph_of(cli("validate", path, "-f", "turtle", status=status).stdout)

    assert (None, rdflib.SH.conforms, rdflib.Literal(True)) in report(kgflow.BUNDLED, 0)
    failed = report(turtle(FAULTS[4][0]), 1)
    assert list(failed.objects(None, rdflib.SH.conforms)) == [rdflib.Literal(False)]
    assert (None, rdflib.SH.resultPath, kgflow.KGF.type) in failed


def test_validate_takes_further_shapes(cli, turtle):
    rule = """:Bound sh:targetClass kgf:Action ;
      sh:property [ sh:path kgf:http ; sh:minCount 1 ; sh:message "Bind it." ] ."""
    shapes = turtle(rule, name="house.ttl")
    assert (
        ":a: error: Bind it." in cli("validate", turtle(action("a")), "-s", shapes, status=1).stdout
    )


@pytest.fixture
def server():
    """A loopback URL, and the requests that reach it."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}/remote", requests
        http.shutdown()


def test_an_import_is_not_fetched_and_the_message_says_how_to_supply_it(cli, turtle, server, java):
    url, requests = server
    path = turtle(action("a"), f":ontology a owl:Ontology ; owl:imports <{url}> .")
    assert "-c FILE" in cli("actions", "-c", path, "--reason").stderr
    assert "-c FILE" in cli("validate", path).stdout
    assert not kgflow.load(path, turtle(f"<{url}> a owl:Ontology .", name="it.ttl")).warnings
    assert not requests


def test_a_remote_context_a_url_and_a_service_are_not_fetched(cli, turtle, tmp_path, server):
    url, requests = server
    (tmp_path / "a.jsonld").write_text(f'{{"@context": "{url}", "@id": "urn:a"}}')
    assert "in place of the URL" in cli("actions", "-c", tmp_path / "a.jsonld", status=2).stderr
    assert "Download the file" in cli("validate", "bundled", "-s", url, status=2).stderr
    query = f"SELECT $this {{ $this ?p ?o . SERVICE<{url}> {{ ?a ?b ?c }} }}"
    assert "SERVICE is refused" in cli("query", query, status=2).stderr
    shapes = turtle(f':S sh:targetClass kgf:Flow ; sh:sparql [ sh:select "{query}" ] .')
    assert (
        "SERVICE is refused" in cli("flows", "--goal", "book_taxi", "-s", shapes, status=2).stderr
    )
    assert not requests


def test_schema_org_matches_under_either_scheme(turtle):
    port = ':{} a kgf:Action ; kgf:readOnly true ; kgf:{} [ kgf:key "p" ; kgf:type <{}> ] .'
    plain = turtle(port.format("find", "output", "http://schema.org/Place"), name="a.ttl")
    secure = turtle(port.format("visit", "input", "https://schema.org/Place"), name="b.ttl")
    flows = kgflow.flows(kgflow.load(plain, secure), goal="visit").flows
    assert ["find", "visit"] in map(calls, flows)


def test_english_is_preferred_among_labels_and_any_language_beats_none(turtle):
    catalog = kgflow.load(
        turtle(
            action("a", extra='rdfs:label "senden"@de, "send"@en-GB, "送る"@ja'),
            action("b", extra='skos:prefLabel "chercher"@fr ; skos:definition "Cherche."@fr'),
            action("lookUpOrder"),
        )
    )
    assert [a.label for a in catalog.actions.values()] == ["send", "chercher", "look up order"]
    assert catalog.action("b").description == "Cherche."
    assert kgflow.Planner(catalog, model="offline").plan("send").flows[0].goals == (
        catalog.action("a").iri,
    )


def test_a_type_takes_its_traits_from_the_nearest_class_that_has_them(turtle):
    classes = """:T rdfs:subClassOf :Z . :Z rdfs:subClassOf :A ; kgf:choice "near" .
      :A kgf:choice "far" ; kgf:datatype xsd:integer ."""
    (type,) = kgflow.load(turtle(classes, action("a", "T"))).types.values()
    assert (type.choices, type.datatype) == (("near",), rdflib.XSD.integer)


def test_the_callers_graphs_are_unchanged(java):
    texts = CAFE, PREFIXES + ":S a sh:NodeShape ; sh:targetClass kgf:Flow ; sh:nodeKind sh:IRI ."
    data, shapes = map(graph_of, texts)
    catalog = kgflow.load(data, reason=True)
    kgflow.validate(data, shapes=[shapes], reason=True)
    assert kgflow.flows(catalog, goal="order", shapes=[shapes]).flows
    assert kgflow.Planner(catalog, model="offline", shapes=[shapes]).plan("order a café").flows
    assert isomorphic(data, graph_of(texts[0]))
    assert isomorphic(shapes, graph_of(texts[1]))


def test_names_are_iris_prefixed_names_or_unique_local_names(turtle):
    other = turtle("@prefix : <urn:other:> .", action("send"), action("sort"), name="other.ttl")
    catalog = kgflow.load(turtle(action("send")), other)
    for name in ("sort", ":sort", "urn:other:sort", "<urn:other:sort>"):
        assert catalog.action(name).iri == rdflib.URIRef("urn:other:sort")
    with pytest.raises(InputError, match="ambiguous"):
        catalog.action("send")
    with pytest.raises(InputError, match=r"Did you mean sort\?"):
        catalog.action("srot")
