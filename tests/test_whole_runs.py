"""A run writes to the records that are meant, and stops before its first write or not at all."""

import pytest
from conftest import action, http, results
from help_desk import desk as desk
from person import Person
from web_api import Answer, web_api

import kgflow

CLOSED = ("state", "close", "closed")


@pytest.mark.parametrize(
    ("utterance", "name", "words", "path"),
    [
        ("delete the login bug ticket", "deleteTicket", "login bug", "/tickets/1"),
        ("delete the printer ticket", "deleteTicket", "printer", "/tickets/2"),
        ("delete the VPN issue", "deleteTicket", "VPN", "/tickets/4"),
        ("delete the ticket about the invoice", "deleteTicket", "invoice", "/tickets/3"),
        ('delete the ticket "c++ build"', "deleteTicket", "c++ build", "/tickets/5"),
        ("delete the user Ben", "deleteUser", "Ben", "/users/12"),
        ("delete the user okafor", "deleteUser", "okafor", "/users/12"),
        ("delete the project plan b", "deleteProject", "plan b", "/projects/23"),
        ("delete the project Plan A", "deleteProject", "Plan A", None),
        ("delete the plan a project", "deleteProject", "plan a", None),
        ("delete the project Website", "deleteProject", "Website", None),
        ("delete the website project", "deleteProject", "website", None),
        ("delete the project Report", "deleteProject", "Report", None),
        ('delete the "printer" ticket', "deleteTicket", "printer", None),
        ("delete the C# build ticket", "deleteTicket", "C# build", None),
        ("delete the C build ticket", "deleteTicket", "C build", None),
        ("delete the ticket about the upgrade to 1.2", "deleteTicket", "upgrade to 1.2", None),
    ],
)
def test_a_name_picks_only_what_it_surely_means(desk, utterance, name, words, path):
    desk.run(utterance, (name, words), person=(person := Person()))
    assert (desk.writes, len(person.options)) == (([f"DELETE {path}"], 0) if path else ([], 1))


@pytest.mark.parametrize(
    ("kind", "name", "writes"),
    [
        ("site", "Rose", 0),
        ("site", "rose garden", 1),
        ("user", "Rose", 1),
        ("user story", "Rose", 0),
    ],
)
def test_a_servers_search_is_no_surer_than_a_list(call, api, kind, name, writes):
    api.on("GET /sites", [{"id": 1, "name": "Rose Garden"}])
    found = 'kgf:output [ kgf:key "site" ; kgf:type :Site ; kgf:many true ; kgf:select "$[*]" ]'
    call(
        ':Site kgf:field [ kgf:key "id" ; kgf:type :Id ] . :Id kgf:opaque true .',
        f':Site rdfs:label "{kind}" .',
        action("find", "q:Words", extra=f"{found} ; kgf:readOnly true ; {http('GET', '/sites')}"),
        action("go", "id:Id", extra=http("DELETE", "/sites/{id}")),
        values={"q": name},
    )
    assert api.calls.count("DELETE /sites/1") == writes


@pytest.mark.parametrize(
    "second",
    [
        ("addComment", "Login bug"),
        ("deleteProject", "Website"),
        ("deleteTicket", "C# build"),
        ("updateUser", "Ana"),
    ],
)
def test_what_would_stop_a_later_step_stops_the_first(desk, second):
    run = desk.run(
        f"close the printer ticket and {second[1]}", ("editTicket", "printer", CLOSED), second
    )
    assert (run.status, desk.writes) == ("stopped", [])


def test_each_question_is_asked_once_and_before_any_consent(desk):
    person = Person("Thanks", picks=["Website"])
    asked = []
    person.consent = lambda call: asked.append(len(person.questions + person.options)) or True
    requests = ("deleteUser", "Ben"), ("addComment", "Login bug"), ("deleteProject", "Website")
    results(desk.run("Ben, Login bug, Website", *requests, person=person))
    assert asked == [2, 2, 2]
    assert desk.writes == ["DELETE /users/12", "POST /tickets/1/comments", "DELETE /projects/21"]


def test_a_look_up_waits_for_the_write_that_gives_it_its_name(desk):
    def tickets(request):
        return [{"id": 1, "title": "Sign in" if desk.writes else "Login bug"}]

    desk.api.on("GET /tickets", tickets)
    requests = ("editTicket", "Login bug", ("title", "Sign in")), ("deleteTicket", "Sign in")
    results(desk.run("rename Login bug to Sign in, and delete that", *requests))
    assert desk.writes == ["PATCH /tickets/1", "DELETE /tickets/1"]


def test_a_value_that_fits_two_steps_asks_which(desk):
    words = "close the oldest ticket and delete the login bug ticket"
    requests = ("editTicket", "oldest", CLOSED), ("deleteTicket", "login bug")
    run = desk.run(words, *requests, values={"id": 2})
    assert ("--set s2.id=VALUE" in run.reason, desk.api.calls) == (True, [])
    results(kgflow.Runner(desk.catalog, Person()).resume(run.id, values={"s2.id": 2}))
    results(desk.run(words, *requests, values={"id": 2}, person=Person(picks=["Edit"])))
    assert desk.writes == ["PATCH /tickets/2", "DELETE /tickets/1"] * 2


@pytest.mark.parametrize("is_old", [False, True])
def test_a_resume_refuses_another_server(desk, is_old):
    run = desk.run("Apollo", ("deleteProject", "Apollo"), person=Person(consents=False))
    if is_old:
        run.trace.write_text(run.trace.read_text().replace("servers", "unknown"))
    with web_api() as other:
        accounts = kgflow.Accounts([kgflow.Account("desk", other.url)])
        moved = kgflow.Runner(desk.catalog, Person(), accounts=accounts).resume(run.id)
        assert (desk.api.url in moved.reason, other.calls) == (True, [])
    results(kgflow.Runner(desk.catalog, Person()).resume(run.id))


def test_a_resume_refuses_another_server_behind_a_function(bundled, sandbox):
    values = {"name": "Ana", "subject": "Hi", "message": "Hi"}
    plan = kgflow.flows(bundled, goal="send_email", given=values)
    run = kgflow.Runner(bundled, accounts=sandbox).run(plan, values=values)
    accounts = kgflow.Accounts([*sandbox, kgflow.Account("carddav", "http://127.0.0.1:1/")])
    assert "'carddav' is now" in kgflow.Runner(bundled, accounts=accounts).resume(run.id).reason


@pytest.mark.parametrize(("happened", "sent"), [(None, 1), (True, 1), (False, 2)])
def test_a_write_of_unknown_outcome_is_not_repeated_unasked(desk, happened, sent):
    desk.api.on("POST /users/11/refunds", Answer(status=500), {})

    def refund(name, happened=None):
        person = Person(happened=happened)
        return desk.run(name, ("refundUser", name), values={"amount": 5}, person=person)

    refund("Ana")
    assert refund("Ben").status == "done"
    refund("Ana Silva", happened)
    assert desk.writes.count("POST /users/11/refunds") == sent
    assert bool(kgflow.History().unsettled()) == (happened is None)


def test_a_202_is_accepted_and_not_done(desk, cli):
    desk.api.on("DELETE /projects/22", Answer(None, 202, {"Location": "/jobs/9"}))
    command = "run", "-c", desk.path, "--goal=deleteProject", "--set=id=22", "--yes"
    text = cli(*command).stdout
    assert ("Accepted" in text, "/jobs/9" in text, "Done" in text) == (True, True, False)
    answer = cli(*command, "-f", "json").json
    assert answer["status"] == answer["calls"][0]["outcome"] == "accepted"
    assert answer["calls"][0]["location"] == f"{desk.api.url}/jobs/9"
    cli("run", "--resume", answer["run"], "--yes")
    assert len(desk.writes) == 2


def test_nothing_is_picked_from_a_read_that_is_not_ready(desk):
    listed = [{"id": 22, "name": "Apollo"}]
    desk.api.on("GET /projects", Answer(listed, 202), listed)
    run = desk.run("Apollo", ("deleteProject", "Apollo"))
    assert ("not ready" in run.reason, desk.writes) == (True, [])
    results(kgflow.Runner(desk.catalog, Person()).resume(run.id))
