"""Training, evaluating and storing models."""

import json

import pytest
from conftest import ROOT, action, calls
from safetensors.torch import load_file, save_file

import kgflow
from kgflow.errors import ModelError
from kgflow.networks.encoders import Spelling
from kgflow.networks.examples import read_examples
from kgflow.networks.grading import ndcg
from kgflow.networks.minilm_files import TOKENIZER, checked_file

OFFLINE = ("--model", "offline")
# Nothing in the action's own text is like the way its users speak of it.
SAYINGS = [
    "ping {}",
    "please ping {}",
    "poke {} now",
    "can you poke {}",
    "nudge {}",
    "give {} a nudge",
]
HOSTS = ["alpha", "bravo", "zeus", "atlas", "orion", "vega", "delta"]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\r\n" for row in rows) + "\r\n", "utf-8-sig")
    return path


@pytest.fixture
def lesson(turtle, tmp_path):
    rows = [
        {"text": s.format(f"[{host}](target)"), "intent": "op7"} for s in SAYINGS for host in HOSTS
    ]
    return turtle(action("op7", "target:T")), write_lines(tmp_path / "rows.jsonl", rows)


def test_an_action_is_added_without_retraining_the_rest(lesson, model):
    catalog = kgflow.load(kgflow.BUNDLED, lesson[0])
    assert "op7" not in str(kgflow.Planner(catalog, model=model).plan("poke hermes", k=1).flows)
    taught = kgflow.train(catalog, read_examples(lesson[1], catalog), base=model)

    planner = kgflow.Planner(catalog, model=taught)
    (step,) = planner.plan("poke hermes").flows[0].steps
    assert (step.action.name, step.inputs[0].value) == ("op7", "hermes")
    assert calls(planner.plan("get me a taxi to my next meeting").flows[0]) == [
        "next_event",
        "book_taxi",
    ]
    assert not planner.plan("what is the capital of France").flows

    old, new = (each.networks.action_search for each in (model, taught))
    trained = len(model.actions) + 1
    assert new.outputs.weight[:trained].equal(old.outputs.weight[:trained])
    assert not new.outputs.weight[trained].equal(old.outputs.weight[trained])
    assert new.lstm.weight_hh_l0.equal(old.lstm.weight_hh_l0)


def test_training_is_seeded_and_the_saved_model_is_measured(cli, lesson, tmp_path):
    catalog, rows = lesson
    models = [tmp_path / f"{name}.safetensors" for name in "abc"]
    for path, seed in zip(models, (1, 1, 2), strict=True):
        cli("train", rows, "-c", catalog, *OFFLINE, "--seed", seed, "-o", path)
    assert models[0].read_bytes() == models[1].read_bytes() != models[2].read_bytes()

    before = cli("evaluate", rows, "-c", catalog, *OFFLINE, "--misses", "-f", "json").json
    after = cli("evaluate", rows, "-c", catalog, "--model", models[0], "-f", "json").json
    assert len(before["misses"]) > 12
    assert after["flow"] == after["slot_f1"] == {"value": 1.0, "count": 42}


def test_ratings_change_the_order(cli, tmp_path):
    rows = []
    for utterance in ("send an email", "write an email", "compose a new email"):
        row = cli("plan", utterance, "-k", 20, "-f", "json", *OFFLINE).json
        for flow in row["flows"]:
            flow["rating"] = 5 if "bot_" in flow["steps"][0]["action"] else 2
        rows.append(row)
    ratings, model = write_lines(tmp_path / "ratings.jsonl", rows), tmp_path / "rated.safetensors"
    cli("train", "--ratings", ratings, *OFFLINE, "-o", model)
    for name, expected in (("offline", 0), (model, 1)):
        measures = cli("evaluate", "--ratings", ratings, "--model", name, "-f", "json").json
        assert measures["rated_p1"]["value"] == expected
    assert cli("plan", "send a new email", "--model", model).stdout.startswith(
        "1. bot_create_email"
    )


def test_a_trained_model_answers_the_same_when_reloaded(lesson, tmp_path):
    catalog = kgflow.load(lesson[0])
    model = kgflow.train(catalog, lesson[1], base="offline")
    model.save(tmp_path / "new.safetensors")
    fresh, reloaded = (
        kgflow.Planner(catalog, model=m).plan("poke hermes", k=1)
        for m in (model, tmp_path / "new.safetensors")
    )
    assert fresh.flows[0].steps == reloaded.flows[0].steps


def test_grading_by_overlap(cli, tmp_path):
    def row(intent, *slots):
        marks = [{"type": type, "start": start, "end": end} for type, start, end in slots]
        return {"text": "taxi to Bern please", "intent": intent, "slots": marks}

    table = tmp_path / "inputs.json"
    table.write_text(json.dumps({"book_taxi": [{"slots": ["place"]}, {"slots": ["time"]}]}))
    for example, right in [
        (row("book_taxi", ("place", 8, 12)), 1),
        (row("book_taxi", ("place", 8, 12), ("vehicle", 0, 4)), 1),
        (row("book_taxi", ("place", 8, 12), ("time", 13, 19)), 0),  # said, but not read
        (row("book_taxi"), 0),  # read from words that are no slot
        (row("get_weather", ("place", 8, 12)), 0),
    ]:
        rows = write_lines(tmp_path / "rows.jsonl", [example])
        assert (
            cli("evaluate", rows, "--inputs", table, *OFFLINE, "-f", "json").json["flow"]["value"]
            == right
        )


def test_ndcg():
    assert ndcg([5, 3, 1]) == 1
    assert ndcg([1, 5]) == pytest.approx(0.6309, abs=1e-4)
    assert ndcg([1, 5], 1) == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{'text': 'hi'}", "not JSON"),
        ('{"text": "hi"}', "'intent' is missing"),
        ('{"text": "hi", "intent": "send_mail"}', "Did you mean send_email?"),
        ('{"text": "hi", "intent": "geocode"}', "is a helper"),
        (
            '{"text": "hi", "intent": "book_taxi", "slots": [{"type": "x", "start": 1, "end": 9}]}',
            "1 to 9",
        ),
        ("1", "Write each line as"),
    ],
)
def test_a_bad_line_is_named(cli, tmp_path, line, message):
    (tmp_path / "rows.jsonl").write_text(f"\n{line}\n")
    error = cli("train", tmp_path / "rows.jsonl", "-o", tmp_path / "model", status=2).stderr
    assert "rows.jsonl:2: " in error
    assert message in error
    assert not (tmp_path / "model").exists()


def test_a_damaged_or_newer_model_is_refused(tmp_path):
    shipped, path = ROOT / "models" / "offline.safetensors", tmp_path / "model.safetensors"
    path.write_bytes(shipped.read_bytes()[:100_000])
    with pytest.raises(ModelError, match="damaged"):
        kgflow.Model.load(path)
    save_file(load_file(shipped), path, {"kgflow": '{"format": 3}'})
    with pytest.raises(ModelError, match="Upgrade kgflow"):
        kgflow.Model.load(path)


def test_the_encoder_can_come_from_a_folder(bundled, default_model):
    folder = checked_file(TOKENIZER, None).parent
    models = default_model, kgflow.Model.load(encoder=folder)
    first, second = (kgflow.Planner(bundled, model=each).plan("email john") for each in models)
    assert first == second


def test_the_shipped_models_are_small():
    assert 0 < sum(path.stat().st_size for path in (ROOT / "models").iterdir()) < 15_000_000


def test_the_shipped_models_hold_their_level_on_dev(cli, data, model):
    name = "offline" if isinstance(model.featurizer.encoder, Spelling) else "default"
    folder = data / "utterances"
    arguments = folder / "dev.jsonl", "--inputs", folder / "graded-inputs.json", "--model", name
    measures = cli("evaluate", *arguments, "-f", "json").json
    assert measures["goal_forced"]["value"] > 0.92
    assert measures["flow_given_goal"]["value"] > 0.82
