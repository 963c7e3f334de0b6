"""Mail against Dovecot and aiosmtpd, with TLS."""

import base64
import grp
import imaplib
import os
import pwd
import quopri
import shutil
import ssl
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email import message_from_bytes, policy
from email.message import EmailMessage
from pathlib import Path

import clients
import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from conftest import results, skip_unless
from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientError
from person import Person
from stores import free_port

import kgflow

NOW = datetime(2024, 3, 4, 9, tzinfo=UTC)  # Dovecot takes no arrival in the future
PASSWORD = 'a "pass" word'
_DOVECOT = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
listen = 127.0.0.1
protocols = imap
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.pem
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
auth_failure_delay = 0
auth_mechanisms = plain xoauth2
auth_username_chars =
mail_location = maildir:{folder}/mail
passdb {{
  driver = passwd-file
  args = {folder}/users
}}
userdb {{
  driver = static
  args = uid={user} gid={group}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {imap}
  }}
  inet_listener imaps {{
    port = {imaps}
  }}
}}
"""
_LETTERS = (
    ("INBOX", "Zoë O'Neil <zoe@example.org>", "Café plans", "Shall we meet?"),
    ("INBOX", "Ana Silva <ana@example.org>", "Budget draft", "Please read it."),
    ("INBOX", "Diana Banana <diana@example.org>", "Fruit", "It is not in the budget."),
    ("Junk", "Eve <eve@example.org>", "You have won", "Really."),
)


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    authority = trustme.CA()
    authority.file = str(tmp_path_factory.mktemp("tls") / "ca.pem")
    authority.cert_pem.write_to_path(authority.file)
    return authority


@pytest.fixture(scope="module")
def dovecot(authority):
    """Its accounts by scheme."""
    program = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")
    skip_unless(program, "Dovecot is not installed")
    user = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
    ports = {"imap": free_port(), "imaps": free_port()}
    accounts = {
        scheme: kgflow.Account(
            "imap", f"{scheme}://127.0.0.1:{port}", "me", PASSWORD, ca_file=authority.file
        )
        for scheme, port in ports.items()
    }
    # Dovecot will not read mail as root, and pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory() as name:
        folder, group = Path(name), grp.getgrgid(user.pw_gid).gr_name
        os.chown(folder, user.pw_uid, user.pw_gid)
        certificate = authority.issue_cert("127.0.0.1")
        certificate.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
        (folder / "users").write_text(f"me:{{PLAIN}}{PASSWORD}\nzoë:{{PLAIN}}{PASSWORD}\n", "utf-8")
        settings = _DOVECOT.format(folder=folder, user=user.pw_name, group=group, **ports)
        (folder / "conf").write_text(settings)
        with subprocess.Popen([program, "-F", "-c", folder / "conf"]) as server:
            try:
                _fill(kgflow.Accounts([accounts["imap"]]), server)
                yield accounts
            finally:
                server.terminate()


def _fill(accounts, server):
    while server.poll() is None:
        with suppress(ConnectionRefusedError), clients.imap(accounts) as client:
            client.create("Junk")
            for age, (folder, sender, subject, text) in enumerate(reversed(_LETTERS)):
                letter = EmailMessage()
                letter["From"], letter["Subject"] = sender, subject
                letter["Message-ID"] = f"<{age}@example.org>"
                letter.set_content(text)
                arrival = imaplib.Time2Internaldate(NOW - timedelta(days=age))
                client.append(folder, None, arrival, letter.as_bytes())
            return
        time.sleep(0.05)
    pytest.fail("Dovecot stopped")


@contextmanager
def smtp(authority, scheme="smtp", *, tls=True, password=PASSWORD, **options):
    """Its account, and the envelopes that it took. It knows no nobody@example.org."""
    taken, context = [], ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)

    class Handler:
        async def handle_RCPT(self, server, session, envelope, address, options):
            envelope.rcpt_tos.append(address)
            return "550 No such user" if address.startswith("nobody") else "250 OK"

        async def handle_DATA(self, server, session, envelope):
            taken.append(envelope)
            return "250 OK"

    def authenticate(*arguments):
        return AuthResult(success=arguments[-1].password == password.encode(), handled=False)

    if tls:
        options["ssl_context" if scheme == "smtps" else "tls_context"] = context
    options |= {"authenticator": authenticate, "auth_require_tls": tls and scheme == "smtp"}
    server = Controller(Handler(), "127.0.0.1", free_port(), server_hostname="test", **options)
    server.start()
    url = f"{scheme}://127.0.0.1:{server.port}"
    try:
        yield kgflow.Account("smtp", url, "me@example.org", password, ca_file=authority.file), taken
    finally:
        server.stop()


@pytest.mark.parametrize("scheme", ["imap", "imaps"])
@pytest.mark.parametrize(
    ("utterance", "values", "subjects"),
    [
        ("check my email", {}, ["Fruit", "Budget draft", "Café plans"]),
        ("any mail from Ana?", {}, ["Budget draft"]),
        ("any mail from Zoë?", {}, ["Café plans"]),
        ("show yesterday's emails", {}, ["Fruit"]),
        ("check my email", {"subject": "budget"}, ["Fruit", "Budget draft"]),
        ("check my email", {"subject": "café"}, ["Café plans"]),
        ("check my email", {"subject": '"{3}\r\nA1 DELETE Junk'}, []),
        ("check my email", {"folder": "spam"}, ["You have won"]),
    ],
)
def test_finding_mail(say, dovecot, scheme, utterance, values, subjects):
    run = say(utterance, now=NOW, accounts=kgflow.Accounts([dovecot[scheme]]), **values)
    assert [mail["subject"] for mail in results(run)] == subjects
    assert clients.unread(kgflow.Accounts([dovecot["imap"]])) == 3


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_a_reply_and_a_forward(say, dovecot, authority, scheme):
    with smtp(authority, scheme) as (account, taken):
        accounts = kgflow.Accounts([account, dovecot["imaps"]])
        results(say("reply to Ana saying it looks fine", accounts=accounts))
        results(say("forward the latest email to ben@example.org", accounts=accounts))
    assert [each.rcpt_tos for each in taken] == [["ana@example.org"], ["ben@example.org"]]
    assert b"It is not in the budget." in taken[1].content
    assert clients.unread(kgflow.Accounts([dovecot["imap"]])) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [({"ca_file": ""}, "cannot be verified"), ({"password": "wrong"}, "refuses the login")],
)
def test_a_strange_certificate_or_a_wrong_password(say, dovecot, authority, change, message):
    for scheme in ("imap", "imaps"):
        accounts = kgflow.Accounts([replace(dovecot[scheme], **change)])
        assert message in say("check my email", accounts=accounts).reason
    for scheme in ("smtp", "smtps"):
        with smtp(authority, scheme) as (account, taken):
            accounts = kgflow.Accounts([replace(account, **change)])
            run = say("email ana@example.org", Person("a", "b"), accounts=accounts)
        assert message in run.reason
        assert (run.calls[-1].outcome, taken) == ("failed", [])


def test_a_server_without_tls_gets_nothing_off_loopback(say, authority, monkeypatch):
    monkeypatch.setattr("kgflow.execution.accounts.is_loopback", lambda host: False)
    with smtp(authority, tls=False) as (account, taken):
        run = say("email ana@example.org", Person("a", "b"), accounts=kgflow.Accounts([account]))
    assert "offers no TLS" in run.reason
    assert taken == []


def test_where_one_recipient_is_refused_none_gets_it(say, authority):
    with smtp(authority) as (account, taken):
        utterance = "email ana@example.org and nobody@example.org"
        run = say(utterance, Person("a", "b"), accounts=kgflow.Accounts([account]))
    assert "refuses nobody@example.org" in run.reason
    assert taken == []


def send(say, account, to="ana@example.org", message="b"):
    accounts = kgflow.Accounts([account])
    return say("send an email", accounts=accounts, to=to, subject="a", message=message)


def test_the_size_is_declared_and_the_servers_limit_is_kept(say, authority):
    with smtp(authority, data_size_limit=1000) as (account, taken):
        results(send(say, account))
        run = send(say, account, message="word " * 400)
    assert "the server takes 1,000" in run.reason
    assert run.calls[-1].outcome == "failed"
    assert [each.mail_options for each in taken] == [[f"SIZE={len(taken[0].content)}"]]


def test_only_a_mailbox_outside_ascii_needs_smtputf8(say, authority):
    with smtp(authority, enable_SMTPUTF8=False) as (account, taken):
        results(send(say, account, "ana@straße.example"))
        run = send(say, account, "zoë@example.org")
    assert [each.rcpt_tos for each in taken] == [["ana@xn--strae-oqa.example"]]
    assert "zoë@example.org is not" in run.reason
    with smtp(authority) as (account, taken):
        results(send(say, account, "zoë@example.org"))
    assert {"SMTPUTF8", "BODY=8BITMIME"} <= set(taken[0].mail_options)


def test_logins_outside_ascii(say, dovecot, authority):
    with smtp(authority, password="pässword") as (account, taken):
        results(send(say, account))
        assert "refuses the login" in send(say, replace(account, password="wröng")).reason
    assert len(taken) == 1
    accounts = kgflow.Accounts([replace(dovecot["imap"], user="zoë")])
    assert len(results(say("check my email", accounts=accounts))) == 3


@pytest.fixture
def subjects(say, dovecot):
    def find(**values):
        run = say("check my email", accounts=kgflow.Accounts([dovecot["imap"]]), **values)
        return [mail["subject"] for mail in results(run)]

    return find


def test_a_server_that_searches_only_for_ascii(subjects, monkeypatch):
    search = IMAPClient.search

    def as_exchange(client, criteria, charset=None):
        if charset:
            raise IMAPClientError("SEARCH failed: [BADCHARSET (US-ASCII)]")
        return search(client, criteria)

    monkeypatch.setattr(IMAPClient, "search", as_exchange)
    assert subjects(sender="Zoë") == subjects(subject="café") == ["Café plans"]
    assert subjects(subject="frü") == subjects(sender="東京") == []


def test_a_large_folder_is_searched_in_parts(subjects, monkeypatch):
    monkeypatch.setattr("kgflow.connectors.mailbox._SEARCHED_AT_ONCE", 2)
    assert subjects() == ["Fruit", "Budget draft", "Café plans"]


@pytest.mark.parametrize("item", [b"INTERNALDATE", b"BODY[HEADER]"])
def test_mail_that_is_removed_while_it_is_read_is_left_out(subjects, monkeypatch, item):
    fetch = IMAPClient.fetch

    def with_nil(client, uids, items):
        fetched = fetch(client, uids, items)
        fetched.get(1, {})[item] = None
        return fetched

    monkeypatch.setattr(IMAPClient, "fetch", with_nil)
    assert subjects() == ["Budget draft", "Café plans"]


def test_a_folder_outside_ascii_under_one_that_holds_no_mail(subjects, dovecot):
    with clients.imap(kgflow.Accounts([dovecot["imap"]])) as client:
        client.create("B&APw-ro.Post")
        client.append("B&APw-ro.Post", None, None, b"Subject: Keys\r\n\r\n")
    assert subjects(folder="Büro") == ["Keys"]


@pytest.mark.parametrize(
    "header", ["X-Charset: none", "Content-Type: text/plain; a*", f"Content-Type: {'(' * 900}"]
)
def test_malformed_mail_is_read_answered_and_forwarded(say, dovecot, authority, header):
    letter = f"From: zoë@example.org\r\nSubject: Odd\r\n{header}\r\n\r\nOlá\r\n".encode()
    with clients.imap(kgflow.Accounts([dovecot["imap"]])) as client, smtp(authority) as server:
        accounts, taken = kgflow.Accounts([server[0], dovecot["imap"]]), server[1]
        client.append("INBOX", None, None, letter)
        try:
            results(say("reply to the latest email saying yes", accounts=accounts))
            results(say("forward the latest email to ben@example.org", accounts=accounts))
        finally:
            client.select()
            client.store("*", "+FLAGS", r"\Deleted")
            client.expunge()
    assert taken[0].rcpt_tos == ["zoë@example.org"]
    (attached,) = message_from_bytes(taken[1].content, policy=policy.default).iter_attachments()
    assert attached.get_content() == letter


def part(kind, content, *headers, encoding="8bit", charset="utf-8"):
    data = content.encode(charset) if isinstance(content, str) else content
    data = {"base64": base64.encodebytes, "quoted-printable": quopri.encodestring}.get(
        encoding.lower(), bytes
    )(data)
    lines = [f"Content-Type: {kind}; charset={charset}", f"Content-Transfer-Encoding: {encoding}"]
    return "\n".join([*lines, *headers, "", ""]).encode() + data


def multipart(subtype, *parts):
    boundary = f"={len(b''.join(parts))}=".encode()
    inside = b"".join(b"--%s\n%s\n" % (boundary, each) for each in parts)
    head = b'Content-Type: multipart/%s; boundary="%s"' % (subtype.encode(), boundary)
    return b"%s\n\n%s--%s--\n" % (head, inside, boundary)


WORDS = "Olá Zoë & Ben, lunch is €5."
HTML = f"""<!DOCTYPE html><html><head><title>News</title><style>{"p {color: red} " * 2000}</style>
<!--[if mso]><xml>96</xml><![endif]--></head><body><div>&zwnj;&nbsp;&#847; </div><p>Ol&aacute;
<b>Z</b>oë &amp; Ben,</p><p>lunch<br>is €5.</p><script>track()</script></body></html>"""
PDF = part("application/pdf", bytes(300_000), "Content-Disposition: attachment", encoding="base64")
PLAIN, RICH = part("text/plain", WORDS), part("text/html", HTML, encoding="quoted-printable")
BODIES = {
    "html": part("text/html", HTML),
    "html in base64": part("TEXT/HTML", HTML, encoding="BASE64"),
    "html in quoted-printable": RICH,
    "windows-1252": part("text/html", HTML, encoding="base64", charset="windows-1252"),
    "utf-16": part("text/plain", WORDS, encoding="base64", charset="utf-16"),
    "an unknown charset": PLAIN.replace(b"utf-8", b"unheard-of"),
    "no type": b"\n" + WORDS.encode(),
    "after an attachment": multipart("mixed", PDF, PLAIN),
    "after attached text": multipart(
        "mixed", part("text/plain", "a,b", "Content-Disposition: attachment; filename=a"), RICH
    ),
    "after an attached mail": multipart(
        "mixed", b"Content-Type: message/rfc822\n\nSubject: Old\n\nOld words.\n", PLAIN
    ),
    "around an attachment": multipart(
        "mixed", part("text/plain", WORDS[:7]), PDF, part("text/plain", WORDS[7:])
    ),
    "both forms": multipart("alternative", PLAIN, part("text/html", "<p>Other words</p>")),
    "a blank plain form": multipart("alternative", part("text/plain", " \n"), RICH),
    "nested": multipart(
        "mixed", PDF, multipart("alternative", multipart("related", RICH, part("image/png", "x")))
    ),
}


@pytest.fixture(params=["dovecot", "pymap"])
def inbox(request, bundled):
    """Puts letters into a real server's inbox for one test, and gives its IMAP account."""
    on_dovecot = request.param == "dovecot"
    account = (
        request.getfixturevalue("dovecot")["imap"]
        if on_dovecot
        else request.getfixturevalue("sandbox").get("imap")
    )
    with clients.imap(kgflow.Accounts([account])) as client:

        def put(*letters):
            for letter in letters:
                client.append("INBOX", None, None, b"From: Kim <kim@example.org>\n" + letter)
            return account

        yield put
        client.select()
        for number in client.search(None, "FROM", "kim@")[1][0].split():
            client.store(number, "+FLAGS", r"\Deleted")
        client.expunge()


def from_kim(catalog, account):
    values = {"sender": "Kim"}
    flow = kgflow.flows(catalog, goal="find_emails", given=values).flows[0]
    runner = kgflow.Runner(catalog, Person(), accounts=kgflow.Accounts([account]))
    return {each["subject"]: each["text"] for each in results(runner.run(flow, values=values))}


def test_the_text_is_read_wherever_it_lies(bundled, inbox):
    account = inbox(*(f"Subject: {name}\n".encode() + body for name, body in BODIES.items()))
    assert from_kim(bundled, account) == dict.fromkeys(BODIES, WORDS)


def test_long_and_broken_bodies(bundled, inbox):
    deep = PLAIN
    for _ in range(60):
        deep = multipart("mixed", deep)
    bodies = {
        "long": part("text/plain", "é word " * 9000, encoding="base64"),
        "controls": part("text/html", "<p>a&#27;\x1b[2Jb</p><a href='cut"),
        "only a file": multipart("mixed", PDF),
        "no parts": b'Content-Type: multipart/mixed; boundary="x"\n\n',
        "deep": deep,
    }
    account = inbox(*(f"Subject: {name}\n".encode() + body for name, body in bodies.items()))
    texts = dict.fromkeys(bodies, "") | {"long": "é word " * 28 + "é…", "controls": "a[2Jb"}
    assert from_kim(bundled, account) == texts


LONG_ID = f"<{'x' * 90}@example.org>"


@pytest.mark.parametrize(
    ("headers", "references"),
    [
        ("Message-ID: <c@x>\nReferences: <a@x>\n <b@x>\nIn-Reply-To: <b@x>", "<a@x> <b@x> <c@x>"),
        ("Message-ID: <c@x>\nIn-Reply-To: <b@x> (Ana's message of Monday)", "<b@x> <c@x>"),
        ("Message-Id: <c@x> (added by postmaster)\nReferences: <a@x>,<b@x>", "<a@x> <b@x> <c@x>"),
        ("Message-ID: c@x\nReferences: <a@x><b@x>", "<a@x> <b@x> <c@x>"),
        ("Message-ID: <[1]$c@d@x>", "<[1]$c@d@x>"),
        (f"Message-ID:\n {LONG_ID}\nReferences: =?utf-8?q?=3Ca=40x=3E?=", f"<a@x> {LONG_ID}"),
    ],
)
def test_a_reply_keeps_its_thread(say, inbox, authority, headers, references):
    letter = f"Subject: RE: Plan\nReply-To: Team <team@example.org>, b@example.org\n{headers}\n\n."
    with smtp(authority) as (account, taken):
        accounts = kgflow.Accounts([account, inbox(letter.encode())])
        results(say("reply to Kim saying yes", accounts=accounts))
    reply = message_from_bytes(taken[0].content)
    assert taken[0].rcpt_tos == ["team@example.org", "b@example.org"]
    assert reply["References"].split() == references.split()
    assert (reply["In-Reply-To"], reply["Subject"]) == (references.split()[-1], "RE: Plan")


@pytest.mark.parametrize("secret", ["password", "token"])
def test_dovecot_says_why_it_refuses_a_login(say, dovecot, secret):
    accounts = kgflow.Accounts([replace(dovecot["imap"], **{secret: "wrong"})])
    reason = say("check my email", accounts=accounts).reason
    assert f"login: [AUTHENTICATIONFAILED] Authentication failed. Set {secret} under" in reason


def test_an_smtp_server_that_quotes_the_login_and_hangs_up(say, authority, monkeypatch):
    async def refuse(server, argument):
        await server.push(f"534 5.7.9 Use an app password, not {argument}")
        server.transport.close()

    monkeypatch.setattr("aiosmtpd.smtp.SMTP.smtp_AUTH", refuse)
    with smtp(authority) as (account, _):
        reason = send(say, account).reason
    assert "login: 534 5.7.9 Use an app password, not PLAIN …. Set password" in reason


def test_an_smtp_server_that_wants_a_login_gets_the_same_remedy(say, authority):
    with smtp(authority, auth_required=True) as (account, _):
        reason = send(say, replace(account, password="")).reason
    assert "530 5.7.0 Authentication required. Set password under [smtp]" in reason
