"""Marking a flow as the right one, and what a model learns from that."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import NOW, action, calls

import kgflow
from benchmarks import corrections
from kgflow.errors import InputError
from kgflow.learning.ratings import read_ratings
from kgflow.networks.examples import read_examples

TAXI = "get me a taxi to my next meeting"
OFFLINE = ("--model", "offline")


@pytest.fixture
def saved():
    return Path(os.environ["KGFLOW_RATINGS"])


@pytest.fixture
def garden(turtle):
    def goal(name, label):
        return action(name, "plant:Plant", extra=f'rdfs:label "{label}"')

    goals = goal("water", "water a plant"), goal("prune", "prune a plant")
    return turtle(*goals, goal("sell", "sell a plant"))


def correct(planner, utterance, goal):
    plan = planner.plan(utterance, now=NOW)
    flow = planner.plan(utterance, now=NOW, goal=goal).flows[0]
    assert flow.goals not in [each.goals for each in plan.flows[:1]]
    return kgflow.mark_right(plan, flow)


def taught(planner, path):
    ratings = read_ratings(path, planner.catalog)
    kgflow.train(planner.catalog, ratings=ratings, base=planner.model).save(path.parent / "model")
    return kgflow.Planner(planner.catalog, model=path.parent / "model")


def test_the_flows_above_the_right_one_are_rated_lower(assistant, bundled, saved):
    plan = assistant.plan(TAXI)
    assert kgflow.mark_right(plan, plan.flows[1]) == saved
    (rated,) = read_ratings(saved, bundled)
    assert [flow.steps for flow in rated.flows] == [flow.steps for flow in plan.flows[:2]]
    assert rated.ratings == (3, 5)
    assert saved.stat().st_mode & 0o777 == 0o600


def test_a_later_correction_wins_also_after_a_line_with_no_end(assistant, bundled, saved):
    plan = assistant.plan(TAXI)
    kgflow.mark_right(plan, plan.flows[1])
    saved.write_text(saved.read_text().rstrip())
    correct(assistant, TAXI, "find_events")
    (rated,) = read_ratings(saved, bundled)
    assert (calls(rated.flows[-1])[-1], rated.ratings) == ("find_events", (1, 1, 1, 5))


def test_processes_append_at_once(bundled, saved):
    code = (
        "import sys, kgflow\n"
        "(flow,) = kgflow.flows(kgflow.load(), goal='get_weather', k=1).flows\n"
        "for n in range(100):\n"
        "    plan = kgflow.Plan(kgflow.Status.OUT_OF_SCOPE, utterance=f'{sys.argv[1]} {n}')\n"
        "    kgflow.mark_right(plan, flow)\n"
        "assert 'torch' not in sys.modules"
    )
    writers = [subprocess.Popen([sys.executable, "-c", code, name]) for name in "ab"]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert len(read_ratings(saved, bundled)) == 200


def test_what_cannot_be_marked_says_why_and_changes_nothing(assistant, bundled, garden):
    plan, before = assistant.plan(TAXI), garden.read_bytes()
    with pytest.raises(InputError, match="not a file of ratings"):
        kgflow.mark_right(plan, plan.flows[1], garden)
    with pytest.raises(InputError, match="cannot be kept there"):
        kgflow.mark_right(plan, plan.flows[1], garden / "ratings.jsonl")
    with pytest.raises(InputError, match="not for this utterance"):
        kgflow.mark_right(plan, assistant.plan("email john").flows[0], garden)
    with pytest.raises(InputError, match="for an utterance"):
        kgflow.mark_right(kgflow.flows(bundled, goal="book_taxi"), plan.flows[0], garden)
    assert garden.read_bytes() == before


def test_a_later_format_is_refused(bundled, saved):
    saved.write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match=r"jsonl:1: .*Upgrade kgflow"):
        read_ratings(saved, bundled)


def test_one_correction_teaches_a_goal_and_leaves_the_rest(garden, model):
    planner = kgflow.Planner(kgflow.load(garden), model=model)
    pupil = taught(planner, correct(planner, "give the fern a haircut", "sell"))
    for utterance in ("give the fern a haircut", "give my ferns a haircut"):
        assert calls(pupil.plan(utterance).flows[0]) == ["sell"]
    for utterance in ("water the roses", "what is the capital of France"):
        before, after = (each.plan(utterance, k=1).flows for each in (planner, pupil))
        assert [flow.steps for flow in after] == [flow.steps for flow in before]


def test_other_catalogs_and_goals_plan_as_before(assistant, bundled, garden):
    planner = kgflow.Planner(kgflow.load(garden), model=assistant.model)
    pupil = taught(planner, correct(planner, "give the fern a haircut", "sell"))
    other = kgflow.Planner(bundled, model=pupil.model)
    for utterance in (TAXI, "give the fern a haircut", "email Ana about a haircut"):
        assert other.plan(utterance, now=NOW) == assistant.plan(utterance, now=NOW)


def test_a_correction_teaches_which_words_fill_an_input(assistant):
    def pickups(flow):
        return [b.phrase.text for b in flow.steps[-1].inputs if b.key == "pickup" and b.phrase]

    plan = assistant.plan("Bern taxi", k=8)
    assert pickups(plan.flows[0]) == []
    right = next(flow for flow in plan.flows if pickups(flow) == ["Bern"])
    pupil = taught(assistant, kgflow.mark_right(plan, right))
    assert pickups(pupil.plan("Bern taxi").flows[0]) == ["Bern"]
    assert pickups(pupil.plan("Basel taxi").flows[0]) == ["Basel"]
    assert pickups(pupil.plan("get me a taxi to the airport").flows[0]) == []


def test_a_correction_teaches_the_look_ups_of_an_imported_api(books, default_model):
    planner = kgflow.Planner(kgflow.load(books), model=default_model)
    plan = planner.plan("Who wrote Middlemarch?", k=5)
    right = next(flow for flow in plan.flows if calls(flow) != calls(plan.flows[0]))
    pupil = taught(planner, kgflow.mark_right(plan, right))
    assert calls(pupil.plan("Who wrote Middlemarch?").flows[0]) == calls(right)


def test_a_request_that_was_split_is_learned_whole(assistant):
    utterance = "check the weather and book a taxi to Bern"
    assert len(assistant.plan(utterance).flows[0].goals) == 2
    pupil = taught(assistant, correct(assistant, utterance, "book_taxi"))
    assert calls(pupil.plan(utterance).flows[0]) == ["book_taxi"]


def test_a_taught_model_learns_more_and_keeps_its_lessons(garden, default_model, saved):
    planner = kgflow.Planner(kgflow.load(garden), model=default_model)
    pupil = taught(planner, correct(planner, "give the fern a haircut", "sell"))
    saved.unlink()
    pupil = taught(pupil, correct(pupil, "get rid of the cactus", "water"))
    assert calls(pupil.plan("give the fern a haircut").flows[0]) == ["sell"]
    assert calls(pupil.plan("get rid of the cactus").flows[0]) == ["water"]


def test_train_reads_the_saved_corrections_for_its_catalog(cli, assistant, garden, saved, tmp_path):
    models = [tmp_path / name for name in "ab"]
    assert "kgflow run --choose" in cli("train", "-o", models[0], status=2).stderr
    correct(assistant, TAXI, "find_events")
    assert "no line fits" in cli("train", "-c", garden, "-o", models[0], status=2).stderr
    correct(kgflow.Planner(kgflow.load(garden), model="offline"), "fern haircut", "sell")
    assert "overwrite" in cli("train", "-o", saved, status=2).stderr

    for model in models:
        assert "left out 1 line" in cli("train", "-c", garden, *OFFLINE, "-o", model).stderr
    assert models[0].read_bytes() == models[1].read_bytes()
    planned = cli("plan", "-c", garden, "--model", models[0], "fern haircut")
    assert planned.stdout.startswith("1. sell")


def test_evaluate_weighs_the_goals_of_a_correction(cli, assistant, saved, tmp_path):
    correct(assistant, TAXI, "find_events")
    cli("train", "-o", tmp_path / "model")
    for model, expected in (("default", 0), (tmp_path / "model", 1)):
        measures = cli("evaluate", "--ratings", saved, "--model", model, "-f", "json").json
        assert measures["rated_p1"]["value"] == expected


def test_a_simulated_users_corrections_help_on_other_requests(data, default_model):
    catalog = kgflow.load(data / "unseen" / "catalog.ttl")
    requests = read_examples(data / "unseen" / "requests.jsonl", catalog)
    held_out, stream, *_ = corrections.parts(requests)
    planner = kgflow.Planner(catalog, model=default_model)
    pupil = corrections.taught(planner, list(corrections.corrections(planner, stream)), seed=0)
    before, after = (kgflow.evaluate(each, held_out).score for each in (planner, pupil))
    assert after > before + 0.05
