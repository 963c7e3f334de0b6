"""FnO in, and flows out as FnO compositions."""

import pytest
from conftest import action, calls, results
from person import Person
from rdflib import RDF, Graph, Literal, URIRef

import kgflow
from kgflow.formats.fno import FNO, FNOC, to_fno

HEAD = """\
@prefix ex: <https://example.org/text#> .
@prefix dct: <http://purl.org/dc/terms/> .
@prefix fno: <https://w3id.org/function/ontology#> .
@prefix fnoc: <https://w3id.org/function/vocabulary/composition#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
TEXT = """
ex:split a fno:Function ; fno:name "split a text" ;
  fno:expects ( ex:textIn ex:separatorIn ) ; fno:returns ( ex:partsOut ) .
ex:count a fno:Function ; fno:name "count the parts" ;
  fno:expects ( ex:partsIn ) ; fno:returns ( ex:sizeOut ) .
ex:textIn fno:predicate ex:text ; fno:type xsd:string ; fno:required true .
ex:separatorIn fno:predicate ex:separator ; fno:type xsd:string ; fno:required false .
ex:partsOut fno:predicate ex:parts ; fno:type rdf:List .
ex:partsIn fno:predicate ex:parts ; fno:type rdf:List .
ex:sizeOut fno:predicate ex:size ; fno:type xsd:integer .
"""
EX = "https://example.org/text#"


@pytest.fixture
def fno(tmp_path):
    def run(*parts):
        (tmp_path / "text.ttl").write_text(HEAD + "".join(parts), "utf-8")
        return kgflow.import_api(tmp_path / "text.ttl")

    return run


def mappings(graph):
    """Each as a line, with a step shown as the function that it applies."""

    def name(node):
        return node.split("#")[-1]

    def end(node):
        function = graph.value(node, FNOC.constituentFunction)
        port = graph.value(node, FNOC.functionParameter | FNOC.functionOutput)
        applied = graph.value(function, FNOC.applies)
        return f"{name(applied) if applied else 'flow'}.{graph.value(port, FNO.name) or name(port)}"

    def source(mapping):
        node = graph.value(mapping, FNOC.mapFrom)
        return end(node) if node else repr(graph.value(mapping, FNOC.mapFromTerm).toPython())

    found = graph.objects(None, FNOC.composedOf)
    return {f"{source(each)} > {end(graph.value(each, FNOC.mapTo))}" for each in found}


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("fno/grel/functions_grel.ttl", 84),
        ("fno/idlab/functions_idlab.ttl", 33),
        ("fno/composition/generalFunctions.ttl", 7),
        ("fno/composition/sum-composition.ttl", 1),
        ("fno/composition", 8),
    ],
)
def test_public_descriptions_import_whole_and_validate(data, name, count):
    imported = kgflow.import_api(data / "rdf" / name)
    assert imported.actions == len(kgflow.load(imported.to_graph()).actions) == count
    assert kgflow.validate(imported.to_graph()).findings == ()
    assert imported.turtle == kgflow.import_api(data / "rdf" / name).turtle


def test_a_sentence_plans_on_grel(data, default_model):
    catalog = kgflow.load(kgflow.import_api(data / "rdf/fno/grel/functions_grel.ttl").to_graph())
    plan = kgflow.Planner(catalog, model=default_model).plan('what is the length of "hello"')
    step = plan.flows[0].steps[-1]
    assert (step.action.name, step.inputs[0].value) == ("string_length", "hello")


def test_functions_chain_and_run_once_they_are_registered(fno):
    catalog = kgflow.load(fno(TEXT).to_graph())
    plan = kgflow.flows(catalog, have=["xsd:string"], want=["xsd:integer"])
    assert calls(plan.flows[0]) == ["split", "count"]
    assert [port.required for port in catalog.action("split").inputs] == [True, False]
    functions = {f"{EX}split": lambda text: text.split(), f"{EX}count": lambda parts: len(parts)}
    run = kgflow.Runner(catalog, Person(), functions=functions).run(plan, values={"text": "a b c"})
    assert results(run) == [3]


@pytest.mark.parametrize(
    ("name", "syntax"),
    [
        ("text.json", "json-ld"),
        ("text.jsonld", "json-ld"),
        ("text.rdf", "xml"),
        ("text.nt", "nt"),
        ("text.txt", "turtle"),
        ("text.yaml", "turtle"),
        ("text", "xml"),
    ],
)
def test_the_content_says_the_format_with_a_bom_and_crlf_too(fno, tmp_path, name, syntax):
    text = Graph().parse(data=HEAD + TEXT).serialize(format=syntax)
    (tmp_path / name).write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())

    def signatures(imported):
        actions = kgflow.load(imported.to_graph()).actions.values()
        return [(each.iri, each.label, each.inputs, each.outputs) for each in actions]

    assert signatures(kgflow.import_api(tmp_path / name)) == signatures(fno(TEXT))


def test_a_function_that_may_have_effects_is_a_write(fno):
    imported = fno(
        TEXT,
        "ex:log a fno:Function ; fno:expects ( ex:textIn ) ; fno:returns () .",
        "ex:deleteFile a fno:Function ; fno:returns ( ex:sizeOut ) .",
        'ex:tee fno:returns ( ex:sizeOut ) ; dct:description "Saves a copy." .',
        """ex:both fno:returns ( ex:sizeOut ) . ex:use fnoc:applies ex:tee .
        [] fnoc:composedOf [
          fnoc:mapFrom [ fnoc:constituentFunction ex:use ; fnoc:functionOutput ex:sizeOut ] ;
          fnoc:mapTo [ fnoc:constituentFunction ex:both ; fnoc:functionOutput ex:sizeOut ] ] .""",
    )
    actions = kgflow.load(imported.to_graph()).actions.values()
    assert {each.name for each in actions if not each.read_only} == {
        "log",
        "deleteFile",
        "tee",
        "both",
    }


def test_odd_descriptions_import_or_are_named(fno, tmp_path):
    imported = fno(
        TEXT,
        """ex:words fnoc:partiallyApplies ex:split ;
          fnoc:parameterBinding [ fnoc:boundParameter ex:separatorIn ; fnoc:boundToTerm " " ] .
        ex:lost fnoc:partiallyApplies ex:elsewhere .
        ex:again a fno:Function ; fnoc:applies ex:count .
        [] a fno:Function .
        <#local> a fno:Function ; fno:expects ex:partsIn, ex:partsOut, ex:untyped .
        ex:loop a fno:Function ; fno:expects _:cell . _:cell rdf:first ex:textIn ; rdf:rest _:cell .
        ex:map a fno:Function ; fno:expects ( [ fno:name "with" ; fno:type ex:count ] ) .
        ex:twice a fno:Function ; fno:expects ( ex:textIn ex:textIn ) .
        """,
    )
    catalog = kgflow.load(imported.to_graph())
    keys = {each.name: [port.key for port in each.inputs] for each in catalog.actions.values()}
    assert (keys["words"], keys["loop"]) == (["text"], ["text"])
    assert keys["local"] == ["parts", "parts2", "untyped"]
    assert keys["twice"] == ["text", "text2"]
    assert imported.skipped.keys() == {"lost", "again", "a function"}
    assert imported.problems == ("untyped has no fno:type.",)
    assert tmp_path.name not in imported.turtle


def test_a_catalog_saved_in_the_folder_is_not_imported(fno, tmp_path):
    fno(TEXT)
    (first := kgflow.import_api(tmp_path)).save(tmp_path / "catalog.ttl")
    (tmp_path / "catalog.corrections.ttl").write_text(
        f"<{EX}split> <{kgflow.KGF.readOnly}> false ."
    )
    assert kgflow.import_api(tmp_path).turtle == first.turtle


def test_bad_input_says_what_to_do(cli, tmp_path):
    (tmp_path / "a.ttl").write_text(HEAD + "ex:a a ex:Thing .")
    assert (
        "no fno:Function and no Hydra operation"
        in cli("import", tmp_path / "a.ttl", status=2).stderr
    )
    (tmp_path / "a.ttl").write_text(HEAD + "ex:a a nowhere:Thing .")
    assert "a.ttl:8:" in cli("import", tmp_path / "a.ttl", status=2).stderr


def test_a_flow_exports_with_its_values_fields_and_questions(assistant):
    plan = assistant.plan("taxi to my next meeting, then email Ana saying hello", k=1)
    lines = mappings(to_fno(plan, assistant.catalog))
    assert {
        "next_event.event > Event-field-location.value",
        "Event-field-location.location > book_taxi.destination",
        "book_taxi.ride > flow.ride",
        "'Ana' > address_lookup.name",
        "flow.subject > create_email.subject",
        "create_email.email > send_email.email",
    } <= lines


def test_an_export_uses_fnos_terms_and_each_functions_own_ports(data, bundled):
    graph = to_fno(kgflow.flows(bundled, goal="send_email", k=10), bundled)
    defined = Graph().parse(data / "rdf/vocab/fno.ttl").parse(data / "rdf/vocab/fnoc.ttl")
    used = {term for triple in graph for term in triple if term.startswith((FNO, FNOC))}
    assert used <= set(defined.subjects())
    assert len(set(graph.subjects(RDF.type, FNOC.Composition))) == 10
    for side, listed in ((FNOC.functionParameter, FNO.expects), (FNOC.functionOutput, FNO.returns)):
        for end, port in graph.subject_objects(side):
            function = graph.value(end, FNOC.constituentFunction)
            function = graph.value(function, FNOC.applies) or function
            assert port in graph.items(graph.value(function, listed))


def test_an_export_imports_again(cli, turtle, tmp_path):
    source = turtle(action("find", "Name", "Id"), action("drop", "Id", "Receipt", extra=""))
    arguments = "flows", "-c", source, "--have", "Name", "--want", "Receipt", "-f", "fno"
    cli(*arguments, "-o", tmp_path / "flow.ttl")
    assert cli(*arguments).stdout == (tmp_path / "flow.ttl").read_text()
    cli("import", tmp_path / "flow.ttl", "-o", tmp_path / "again.ttl")
    again = kgflow.load(tmp_path / "again.ttl")
    flows = kgflow.flows(again, have=["Name"], want=["Receipt"]).flows
    assert list(map(calls, flows)) == [["drop_flow"], ["find", "drop"]]
    assert [each.name for each in again.actions.values() if each.read_only] == ["find"]
    assert kgflow.validate(tmp_path / "again.ttl").findings == ()


def test_imported_functions_keep_their_own_parameters(fno):
    catalog = kgflow.load(fno(TEXT).to_graph())
    graph = to_fno(kgflow.flows(catalog, have=["xsd:string"], want=["xsd:integer"]), catalog)
    assert mappings(graph) == {
        "flow.text > split.textIn",
        "split.partsOut > count.partsIn",
        "count.sizeOut > flow.size",
    }
    assert (URIRef(f"{EX}split"), FNO.expects, None) not in graph


def test_a_default_is_a_typed_term(turtle):
    port = 'kgf:input [ kgf:key "size" ; kgf:type xsd:integer ; kgf:default 3 ]'
    catalog = kgflow.load(turtle(action("go", extra=port)))
    graph = to_fno(kgflow.flows(catalog, goal="go").flows[0], catalog)
    assert list(graph.objects(None, FNOC.mapFromTerm)) == [Literal(3)]
