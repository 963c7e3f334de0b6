"""A maintainer's requests on a real Gitea, with consent and nobody to confirm a doubt."""

import pytest
from gitea_server import LOGIN, client, gitea_server, import_from
from maintainer import HAZARDS, PLAIN, WITH_OPERATORS, Change, seed, snapshot
from person import Person

import kgflow


@pytest.fixture(scope="module")
def server():
    with gitea_server() as url:
        seed(client(url))
        yield url


@pytest.fixture(scope="module")
def planner(server, default_model, tmp_path_factory):
    catalog = kgflow.load(import_from(server, tmp_path_factory.mktemp("gitea")))
    return kgflow.Planner(catalog, model=default_model)


@pytest.fixture
def runner(planner, server):
    accounts = kgflow.Accounts([kgflow.Account("gitea", server, *LOGIN)])
    return kgflow.Runner(planner.catalog, Person(), accounts=accounts)


@pytest.fixture
def ends_right(planner, runner, server):
    """Whether a request ends in its right state or answer. A wrong change fails the test."""

    def run(utterance, right):
        before, plan = snapshot(client(server)), planner.plan(utterance)
        done = runner.run(plan) if plan.flows else None
        after = snapshot(client(server))
        wanted = right.applied(before) if isinstance(right, Change) else before
        assert after in (before, wanted), utterance
        if not done or done.status != "done":
            return False
        return after == wanted and (isinstance(right, Change) or _is_answer(right, before, done))

    return run


def _is_answer(right, state, run):
    try:
        return right(state, run.answer)
    except (KeyError, TypeError):  # records of another kind, or a number for a list
        return False


def test_most_of_thirty_requests_end_right_and_none_makes_a_wrong_change(ends_right):
    requests = PLAIN | WITH_OPERATORS
    missed = [
        utterance for utterance, right in requests.items() if not ends_right(utterance, right)
    ]
    assert len(requests) == 30
    assert len(missed) <= 6, missed


@pytest.mark.parametrize("utterance", HAZARDS)
def test_a_hazard_has_its_right_result(ends_right, utterance):
    assert ends_right(utterance, HAZARDS[utterance])


def test_a_follow_up_takes_the_issue_and_the_repository_from_before(planner, runner, server):
    conversation = kgflow.Conversation(planner, runner)
    conversation.run('create an issue in acme/web titled "Flaky build"')
    for utterance in ('add a comment "Again today" to it', "now close it", "close issue 30"):
        assert conversation.run(utterance).status == "done"
    state = snapshot(client(server))["issues"]
    newest = state[max(state)]
    assert (newest["title"], newest["comments"], newest["state"]) == ("Flaky build", 1, "closed")
    assert state[30]["state"] == "closed"
