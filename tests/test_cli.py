import json

import pytest
from conftest import action, python
from rdflib import RDF, Graph

from kgflow import KGF

OFFLINE = ("--model", "offline")
ASSISTANT = "https://w3id.org/kgflow/assistant#"


def test_plan_as_json(cli):
    answer = cli("plan", "email john", "-k", 1, "-f", "json").json
    assert isinstance(answer["flows"][0].pop("score"), float)
    lookup = {"key": "name", "from": "utterance", "text": "john", "span": [6, 10], "value": "john"}
    create = [
        {"key": "message", "from": "user"},
        {"key": "subject", "from": "user"},
        {"key": "to", "from": "step", "step": "s1", "output": "address"},
    ]
    send = {"key": "email", "from": "step", "step": "s2", "output": "email"}
    steps = [
        {"id": "s1", "action": f"{ASSISTANT}address_lookup", "writes": False, "inputs": [lookup]},
        {"id": "s2", "action": f"{ASSISTANT}create_email", "writes": False, "inputs": create},
        {"id": "s3", "action": f"{ASSISTANT}send_email", "writes": True, "inputs": [send]},
    ]
    flows = [{"cost": 3, "goals": [f"{ASSISTANT}send_email"], "steps": steps, "doubts": []}]
    assert answer == {"utterance": "email john", "status": "ok", "complete": True, "flows": flows}


def test_a_declined_utterance_exits_1(cli):
    assert cli("plan", "", "-f", "json", *OFFLINE, status=1).json["status"] == "out_of_scope"


def test_text_stays_text_in_turtle_mermaid_and_the_terminal(cli):
    message = "a <b> ] --> {x} \\ [red]y \x1b[2J z"
    arguments = "plan", f'email Ana saying "{message}"', "-k", 2, *OFFLINE
    graph = Graph().parse(data=cli(*arguments, "-f", "turtle").stdout, format="turtle")
    assert len(set(graph.subjects(RDF.type, KGF.Flow))) == 2
    assert message in map(str, graph.objects(None, KGF.value))
    chart = cli(*arguments, "-f", "mermaid").stdout
    assert chart.startswith("flowchart LR")
    assert "a #60;b#62; #93; --#62;" in chart
    assert "[red]y \\x1b[2J" in cli(*arguments).stdout


def test_a_batch_has_one_answer_for_each_line(cli, tmp_path):
    lines = ["email Zoë", "", "kk", "x" * 2001, "taxi\u2028home"]
    path = tmp_path / "batch.txt"
    path.write_bytes(b"\xef\xbb\xbf" + "".join(f"{line}\r\n" for line in lines).encode())
    for source, stdin in ((path, None), ("-", path.read_bytes())):
        result = cli("plan", "--batch", source, "-f", "json", *OFFLINE, input=stdin)
        answers = [json.loads(line) for line in result.stdout.splitlines()]
        assert [answer["utterance"] for answer in answers] == lines
        assert [bool(answer["flows"]) for answer in answers] == [True, False, False, False, True]
        assert ":4: The utterance has 2,001 characters" in result.stderr


@pytest.mark.parametrize(
    ("now", "moment"),
    [
        ("2023-11-27T18:00-08:00", "2023-11-27T19:30:00-08:00"),
        ("2023-11-28T02:00Z[America/Los_Angeles]", "2023-11-27T19:30:00-08:00"),
        ("2023-07-01T20:00[Europe/Oslo]", "2023-07-02T19:30:00+02:00"),
    ],
)
def test_the_clock_is_a_parameter(cli, now, moment):
    assert moment in cli("plan", "taxi to Bern at 7:30 pm", "--now", now, *OFFLINE).stdout


def test_actions_as_json_with_http(cli, turtle):
    http = 'kgf:http [ kgf:method "get" ; kgf:path "/people/{id}{?name}" ]'
    path = turtle(action("find", "name:Name", "Address", http))
    (listed,) = cli("actions", "-c", path, "-f", "json").json
    assert (listed["label"], listed["http"]) == ("find", "GET /people/{id}")
    assert [port["key"] for port in listed["inputs"] + listed["outputs"]] == ["name", "Address"]
    flow = cli("flows", "-c", path, "-c", "bundled", "--goal", ":find", "-f", "json").json["flows"][
        0
    ]
    assert flow["steps"][0]["http"] == "GET /people/{id}"


def test_a_table_lines_up_wide_letters_and_one_long_cell_does_not_pad_every_line(cli):
    query = 'SELECT ?a ?b { VALUES (?a ?b) { ("東京" 1) ("Bern" 2) %s } }'
    assert cli("query", query % "").stdout.splitlines() == [
        "a     b",
        "───────",
        "東京  1",
        "Bern  2",
    ]
    *short, long = cli("query", query % f'("{"x" * 5000}" 3)').stdout.splitlines()
    assert max(map(len, short)) < 110
    assert long == "x" * 5000 + "  3"


def test_output_goes_to_a_file_but_never_over_an_input(cli, turtle, tmp_path):
    path = turtle(action("a"))
    before = path.read_text()
    assert cli("actions", "-c", path, "-o", tmp_path / "list.txt").stdout == ""
    assert "reads" in (tmp_path / "list.txt").read_text()
    assert "overwrite" in cli("actions", "-c", path, "-o", path, status=2).stderr
    assert path.read_text() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["plan"], "either an utterance or --batch"),
        (["plan", "hi", "--now", "tomorrow"], "2027-03-05T18:00"),
        (["plan", "hi", "--model", "best"], "no such model"),
        (["plan", "hi", "--encoder", "nowhere"], "tokenizer.json"),
        (["plan", "--batch", "nowhere.txt"], "cannot be read"),
        (["flows"], "either --goal ACTION or --want TYPE"),
        (["flows", "--goal", "send_mail"], "Did you mean send_email?"),
        (["flows", "--goal", "send_email", "-k", "0"], "-k"),
        (["evaluate"], "annotated utterances"),
    ],
)
def test_bad_usage_exits_2_with_the_remedy(cli, arguments, message):
    result = cli(*arguments, status=2)
    assert message in result.stderr
    assert not result.stdout


def test_catalog_commands_never_import_torch():
    code = """if True:
        import sys, kgflow
        from kgflow.cli import main
        for line in sys.argv[1:]:
            try:
                main(line.split())
            except SystemExit as stop:
                assert stop.code == 0
        print({"torch", "onnxruntime"} & sys.modules.keys())"""
    lines = "validate bundled", "actions", "flows --goal send_email", "query steps --goal book_taxi"
    assert python(code, *lines).endswith("set()\n")


def test_without_the_hub_the_offline_model_plans_and_the_default_says_what_to_do(tmp_path):
    code = """if True:
        import kgflow
        print(kgflow.Planner(kgflow.load(), model="offline").plan("email john").status)
        try:
            kgflow.Model.load()
        except kgflow.errors.ModelError as error:
            print(error)"""
    printed = python(code, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path), KGFLOW_ENCODER="")
    assert printed.startswith("ok\n")
    assert "--model offline" in printed
