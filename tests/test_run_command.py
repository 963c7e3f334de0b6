"""`kgflow run`, with and without a terminal."""

import os
import pty
import subprocess
import sys
from pathlib import Path

import clients
import pytest
from conftest import NOW, action, calls

import kgflow
from kgflow.learning.ratings import read_ratings

TO_JOHN = ["run", "--goal", "send_email", "--set=name=John", "--set=message=Hi"]


@pytest.fixture
def configured(sandbox):
    tables = (
        f'[{a.name}]\nurl="{a.url}"\nuser="{a.user}"\npassword="{a.password}"' for a in sandbox
    )
    Path(os.environ["KGFLOW_CONFIG"]).write_text("\n".join(tables))
    return sandbox


def at_a_terminal(arguments, typed):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed.encode())
    command = [sys.executable, "-m", "kgflow", *arguments]
    done = subprocess.run(command, stdin=terminal, capture_output=True, text=True, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    return done


@pytest.mark.parametrize(("consent", "mails"), [("maybe\ny", 1), ("n", 0), ("", 0)])
def test_at_a_terminal_it_asks_shows_and_waits_for_consent(configured, consent, mails):
    done = at_a_terminal(TO_JOHN, f"Hello\n7\n2\n{consent}\n")
    assert "2. John Smith <john.smith@example.org>" in done.stderr
    assert "to       john.smith@example.org" in done.stderr
    assert done.stdout == "Sent to john.smith@example.org.\n" * mails
    assert (done.returncode, len(clients.sent(configured))) == (1 - mails, mails)


def test_with_no_terminal_only_yes_consents_and_it_never_chooses(cli, configured):
    assert "John Park" in cli(*TO_JOHN, "--set=subject=Hello", "--yes", status=1).stderr
    to_ana = ["run", "email Ana saying hi", "--set", "subject=Hello"]
    assert "--yes" in cli(*to_ana, input="y\n", status=1).stderr
    assert "ana@example.org" in cli(*to_ana, "--yes", "--dry-run").stderr
    assert clients.sent(configured) == []
    answer = cli(*to_ana, "--yes", "-f", "json").json
    assert [call["outcome"] for call in answer["calls"]] == ["done"] * 3
    assert len(clients.sent(configured)) == 1


def test_a_stopped_run_goes_on_with_what_was_missing(cli, configured):
    id = cli(*TO_JOHN, "--set=subject=Hello", "-f", "json", status=1).json["run"]
    cli("run", "--resume", id, "--set", "to=john.park@example.org", "--yes")
    assert [mail["To"] for mail in clients.sent(configured)] == ["john.park@example.org"]


def test_the_sandbox_needs_no_account_and_ignores_real_ones(cli, configured):
    done = cli("run", "--sandbox", "-y", "--now", NOW.isoformat(), "taxi to my next meeting")
    assert "12 Harbour Road" in done.stdout
    assert "no ride is booked" in done.stdout
    assert clients.rides(configured) == kgflow.History().ids() == []


def test_what_cannot_run_says_why(cli):
    assert "--sandbox" in cli("run", "check my email", status=1).stderr
    assert "no ride is booked" in cli("run", "taxi to Bern", "--yes", status=1).stderr
    assert "scope" in cli("run", "tell me a joke", status=1).stdout
    assert "no run 'x'" in cli("run", "--resume", "x", status=2).stderr


def test_a_sandbox_that_stays_keeps_what_a_run_changed(cli):
    command = [sys.executable, "-m", "kgflow", "sandbox"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as servers:
        try:
            servers.stderr.readline()
            Path(os.environ["KGFLOW_CONFIG"]).write_bytes(servers.stdout.read1())
            cli("run", "add Maria to my contacts as maria@example.org", "--yes")
            assert "maria@example.org" in cli("run", "look up Maria in my contacts").stdout
        finally:
            servers.terminate()
    assert servers.returncode == 0


TAXI = "taxi from Basel to Bern"


def saved_choices(path=None):
    path = Path(path or os.environ["KGFLOW_RATINGS"])
    return read_ratings(path, kgflow.load()) if path.exists() else []


def test_a_flow_is_chosen_by_number_and_saved(cli, configured):
    first = cli("run", TAXI, "--yes", "-f", "json")
    assert saved_choices() == []
    done = cli("run", TAXI, "--yes", "--flow", 2, "-f", "json")
    assert done.json["calls"][-1]["inputs"] != first.json["calls"][-1]["inputs"]
    assert os.environ["KGFLOW_RATINGS"] in done.stderr
    assert [each.ratings for each in saved_choices()] == [(3, 5)]


def test_a_named_goal_corrects_a_request_that_was_declined(cli, configured):
    cli("run", "tell me a joke", "--goal", "find_emails")
    assert saved_choices() == []
    cli("run", "tell me a joke", "--goal", "find_emails", "--flow", 1)
    assert [calls(each.flows[0]) for each in saved_choices()] == [["find_emails"]]


@pytest.mark.parametrize("trial", ["--dry-run", "--sandbox"])
def test_a_trial_saves_a_choice_only_in_a_named_file(cli, configured, tmp_path, trial):
    assert "not saved" in cli("run", TAXI, trial, "--yes", "--flow", 2).stderr
    cli("run", TAXI, trial, "--yes", "--flow", 2, "--ratings", tmp_path / "mine.jsonl")
    assert (len(saved_choices()), len(saved_choices(tmp_path / "mine.jsonl"))) == (0, 1)


def test_a_request_with_a_secret_is_not_saved(cli, configured, turtle, monkeypatch):
    monkeypatch.setenv("KGFLOW_SMTP_PASSWORD", "marmalade")
    assert "secret" in cli("run", "email Ana saying marmalade", "--flow", 2, status=1).stderr
    example = 'kgf:example "log in with [swordfish](password)"'
    catalog = turtle(action("log_in", "password:Password", extra=example))
    done = cli("run", "-c", catalog, "log in with swordfish", "--flow", 1, status=2)
    assert "seems to hold a secret" in done.stderr
    assert saved_choices() == []


def test_a_choice_that_cannot_be_made_runs_nothing(cli, configured):
    assert "--flow N" in cli("run", TAXI, "--choose", "--yes", status=2).stderr
    assert "no flow 99" in cli("run", "check my email", "--flow", 99, status=2).stderr
    assert "only one" in cli("run", "--resume", "x", "--flow", 2, status=2).stderr
    assert clients.rides(configured) == saved_choices() == kgflow.History().ids() == []


def test_in_place_of_consent_another_flow_is_chosen(configured):
    done = at_a_terminal(["run", TAXI], "o\n9\n2\ny\n")
    assert done.returncode == 0, done.stderr
    assert len(clients.rides(configured)) == 1
    assert [each.ratings for each in saved_choices()] == [(3, 5)]


def test_choose_takes_the_name_of_another_action(configured):
    done = at_a_terminal(["run", "--choose", "tell me a joke"], "find_mails\nfind_emails\n1\n")
    assert done.returncode == 0, done.stderr
    assert "Did you mean find_emails" in done.stderr
    assert [calls(each.flows[0]) for each in saved_choices()] == [["find_emails"]]


def test_after_a_write_no_other_flow_is_offered(configured):
    done = at_a_terminal(["run", "book a taxi to Bern and then book a taxi to Basel"], "y\no\nn\n")
    assert done.stderr.count("o for other flows") == 1
    assert (done.returncode, len(clients.rides(configured))) == (1, 1)
