"""Drafts, copies, archiving and marking as read, on Dovecot and on the sandbox's servers."""

import socket
from email import message_from_bytes, policy
from uuid import uuid4

import clients
import pytest
import test_mail_servers
from conftest import NOW, calls, results
from imapclient import IMAPClient
from person import Person
from stores import free_port
from test_mail_servers import smtp

import kgflow

authority, dovecot = test_mail_servers.authority, test_mail_servers.dovecot
NOTE = {"to": "ana@example.org", "subject": "Hi", "message": "Hello"}


@pytest.fixture(params=["sandbox", "dovecot"])
def accounts(request, authority):
    if request.param == "sandbox":
        yield request.getfixturevalue("sandbox")
        return
    with smtp(authority) as (account, _):
        yield kgflow.Accounts([account, request.getfixturevalue("dovecot")["imap"]])


@pytest.fixture
def do(bundled):
    """Runs the flow that has just these calls."""

    def run(accounts, *names, timeout=30, **values):
        plan = kgflow.flows(bundled, goal=names[-1], given=values, k=60)
        flow = next(each for each in plan.flows if calls(each) == list(names))
        runner = kgflow.Runner(bundled, Person(), accounts=accounts, timeout=timeout)
        return runner.run(flow, now=NOW, values=values)

    return run


def deliver(accounts, headers="To: me@example.org", flags=None):
    """A new email, and the one word of its subject."""
    word = f"x{uuid4().hex}"
    head = f"From: kim@example.org\n{headers}\nSubject: {word}\nMessage-ID: <{word}@example.org>"
    with clients.imap(accounts) as client:
        client.append("INBOX", flags, None, f"{head}\n\nText\n".encode())
    return word


def held(accounts, folder, word, *criteria):
    with clients.imap(accounts) as client:
        if client.select(folder, readonly=True)[0] != "OK":
            return []
        numbers = client.search(None, "SUBJECT", word, *criteria)[1][0].split()
        letters = [client.fetch(number, "(BODY.PEEK[])")[1][0][1] for number in numbers]
    return [message_from_bytes(letter, policy=policy.default) for letter in letters]


def test_a_draft_is_saved_and_not_sent(do, accounts):
    values = NOTE | {"subject": "Unsent", "bcc": "zoe@example.org", "message": "Café"}
    results(do(accounts, "save_draft", **values))
    (draft,) = held(accounts, "Drafts", "Unsent", "DRAFT")
    assert (draft["To"], draft["Bcc"]) == ("ana@example.org", "zoe@example.org")
    assert draft.get_content().strip() == "Café"
    assert held(accounts, "Sent", "Unsent") == []


def test_a_draft_needs_no_subject(do, sandbox):
    run = do(sandbox, "save_draft", to="ben@example.org", message="I need more time")
    assert results(run) == ["Saved in Drafts. Nothing was sent."]
    assert clients.sent(sandbox) == []


def test_the_draft_of_a_reply_is_in_its_thread(do, accounts):
    word = deliver(accounts)
    results(do(accounts, "find_emails", "create_reply", "draft_reply", subject=word, message="No"))
    (draft,) = held(accounts, "Drafts", word)
    assert (draft["To"], draft["In-Reply-To"]) == ("kim@example.org", f"<{word}@example.org>")


def test_a_blind_copy_is_only_in_the_envelope(do, authority):
    copies = {"cc": ["ben@example.org", "Ana@example.org"], "bcc": "zoe@example.org"}
    with smtp(authority) as (account, taken):
        results(do(kgflow.Accounts([account]), "create_email", "send_email", **NOTE, **copies))
    assert taken[0].rcpt_tos == ["ana@example.org", "ben@example.org", "zoe@example.org"]
    assert message_from_bytes(taken[0].content)["Cc"] == "ben@example.org"
    assert b"zoe@" not in taken[0].content


def test_a_copy_must_be_one_address(do, sandbox):
    email = '{"to": ["a@example.org"], "content": {"bcc": ["b@example.org\\nX: y"]}}'
    assert "is not one email address" in do(sandbox, "send_email", email=email).reason
    assert clients.sent(sandbox) == []


@pytest.mark.parametrize(
    ("headers", "to", "cc"),
    [
        (
            "To: Me <ME@example.org>, a@x.org\nCc: b@x.org, a@x.org",
            "kim@example.org, a@x.org",
            "b@x.org",
        ),
        ("Reply-To: list@x.org\nTo: list@x.org\nCc: me@example.org", "list@x.org", None),
        ("To: undisclosed-recipients:;", "kim@example.org", None),
    ],
)
def test_a_reply_to_all_leaves_the_user_out(do, accounts, headers, to, cc):
    word = deliver(accounts, headers)
    results(
        do(accounts, "find_emails", "create_reply_all", "send_email", subject=word, message="k")
    )
    (mail,) = held(accounts, "Sent", word)  # also where the server has filed it itself
    assert (mail["To"], mail["Cc"]) == (to, cc)


@pytest.mark.parametrize("is_silent", [False, True])
def test_mail_is_sent_though_no_copy_can_be_filed(do, authority, is_silent):
    with smtp(authority) as (account, taken), socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1] if is_silent else free_port()
        accounts = kgflow.Accounts([account, kgflow.Account("imap", f"imap://127.0.0.1:{port}")])
        (said,) = results(do(accounts, "create_email", "send_email", timeout=3, **NOTE))
    assert said.startswith("Sent to ana@example.org. Sent may have no copy")
    assert len(taken) == 1


def test_a_special_use_folder_is_preferred(do, sandbox, monkeypatch):
    with clients.imap(sandbox) as client:
        client.create("Brouillons")
    listed = IMAPClient.list_folders

    def marked(client):
        return [((b"\\Drafts",) * (n == "Brouillons"), d, n) for _, d, n in listed(client)]

    monkeypatch.setattr(IMAPClient, "list_folders", marked)
    results(do(sandbox, "save_draft", **NOTE))
    assert [len(held(sandbox, name, "Hi")) for name in ("Brouillons", "Drafts")] == [1, 0]


@pytest.mark.parametrize("lacks", [(), ("MOVE",), ("MOVE", "UIDPLUS")])
def test_archiving_loses_nothing(do, accounts, monkeypatch, lacks):
    has = IMAPClient.has_capability
    monkeypatch.setattr(IMAPClient, "has_capability", lambda c, n: n not in lacks and has(c, n))
    other, word = deliver(accounts, flags="(\\Deleted)"), deliver(accounts, flags="(\\Flagged)")
    results(do(accounts, "find_emails", "archive_email", subject=word))
    assert len(held(accounts, "Archive", word, "FLAGGED", "UNSEEN", "UNDELETED")) == 1
    assert held(accounts, "INBOX", word, "UNDELETED" if "UIDPLUS" in lacks else "ALL") == []
    assert len(held(accounts, "INBOX", other)) == 1


def test_only_that_email_is_marked_as_read(do, accounts):
    word, before = deliver(accounts, flags="(\\Flagged)"), clients.unread(accounts)
    results(do(accounts, "find_emails", "mark_as_read", subject=word))
    assert len(held(accounts, "INBOX", word, "SEEN", "FLAGGED")) == 1
    assert clients.unread(accounts) == before - 1
