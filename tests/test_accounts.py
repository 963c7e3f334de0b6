"""Where accounts come from, and where their secrets may go."""

import os
import ssl
from base64 import b64encode
from pathlib import Path

import pytest
import trustme
from conftest import action, http, results
from web_api import Answer, web_api

import kgflow
from kgflow.errors import InputError

SECRET = "s3cret/+value"
GET = action("go", extra="kgf:readOnly true ; " + http("GET", "/me"))


def shop(url, **settings):
    return kgflow.Accounts([kgflow.Account("shop", url, **settings)])


def everything(api):
    return "".join(f"{each.path}{each.headers}{each.body}" for each in api.received)


def test_bearer_basic_and_api_keys(call, api):
    call(GET, accounts=shop(api.url, token=SECRET))
    call(GET, accounts=shop(api.url, user="ana", password="pä:ss"))
    call(GET, accounts=shop(api.url, api_key=SECRET))
    call(GET, ':shop kgf:apiKey [ kgf:query "key" ] .', accounts=shop(api.url, api_key=SECRET))
    bearer, basic, header, query = api.received
    assert bearer.headers["Authorization"] == f"Bearer {SECRET}"
    assert basic.headers["Authorization"] == f"Basic {b64encode('ana:pä:ss'.encode()).decode()}"
    assert header.headers["X-API-Key"] == SECRET
    assert query.path == "/me?key=s3cret%2F%2Bvalue"


def test_the_environment_overrides_the_config_file(call, api, monkeypatch):
    config = f'\ufeff[Shop]\r\nurl = "{api.url}/v2"\r\ntoken = "from-file"\r\n'
    Path(os.environ["KGFLOW_CONFIG"]).write_text(config, "utf-8")
    call(GET)
    monkeypatch.setenv("KGFLOW_SHOP_TOKEN", "from-environment")
    call(GET)
    assert api.calls == ["GET /v2/me"] * 2
    assert [each.headers["Authorization"] for each in api.received] == [
        "Bearer from-file",
        "Bearer from-environment",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[smtp]\npasword = "hunter22"', "Did you mean password"),
        ("[smtp]\npassword = hunter22", "line 2"),
        ('password = "hunter22"', "under a heading"),
    ],
)
def test_a_faulty_config_is_named_and_not_quoted(tmp_path, text, message):
    (tmp_path / "config.toml").write_text(text)
    with pytest.raises(InputError, match=message) as caught:
        kgflow.Accounts.load(tmp_path / "config.toml")
    assert "hunter22" not in str(caught.value)


def test_a_catalog_cannot_send_a_secret_elsewhere(call, api):
    with web_api() as own:
        call(GET, accounts=shop(own.url, token=SECRET))
        assert (own.calls, api.calls) == (["GET /me"], [])
        moved = GET.replace("/me", f"@{api.url.removeprefix('http://')}/me")
        call(moved, accounts=shop(own.url, token=SECRET))
    with pytest.raises(InputError, match="needs a url"):
        call(GET, accounts=shop("", token=SECRET))
    assert api.calls == []


def test_credentials_follow_no_redirect_or_page_to_another_origin(call, api):
    accounts = shop(api.url, token=SECRET, api_key="another-secret")
    with web_api() as other:
        api.on("GET /me", Answer(status=302, headers={"Location": f"{other.url}/moved"}))
        results(call(GET, accounts=accounts))
        api.on("GET /me", {"next": f"{other.url}/page"})
        results(call(GET.replace('"/me" ;', '"/me" ; kgf:nextPage "$.next"'), accounts=accounts))
        api.on("POST /me", Answer(status=307, headers={"Location": f"{other.url}/write"}))
        assert call(action("go", extra=http("POST", "/me")), accounts=accounts).reason
    assert other.calls == ["GET /moved", "GET /page"]
    assert "cret" not in everything(other)


@pytest.mark.parametrize("status", [200, 401])
def test_a_secret_that_a_server_echoes_is_shown_and_kept_nowhere(call, api, status):
    api.on("GET /me", lambda sent: Answer([sent.path, sent.headers["Authorization"]], status))
    key = ':shop kgf:apiKey [ kgf:query "key" ] .'
    run = call(GET, key, accounts=shop(api.url, token=SECRET, api_key=SECRET))
    assert "Bearer" in run.trace.read_text()
    assert "s3cret" not in repr(run) + run.trace.read_text()


def test_an_echoed_secret_is_not_passed_to_another_service(call, api):
    api.on("GET /me", {"note": SECRET})
    with web_api() as other:
        run = call(
            f':Note kgf:opaque true . :other kgf:baseUrl "{other.url}" .',
            action("find", "", "note:Note", "kgf:readOnly true ; " + http("GET", "/me")),
            action("go", "note:Note", extra=http("POST", "/in").replace(":shop", ":other")),
            accounts=shop(api.url, token=SECRET),
        )
    assert "would pass on a secret" in run.reason
    assert other.calls == []


def test_tls_is_verified(call, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with web_api(context) as secure:
        assert "cannot be verified" in call(GET, accounts=shop(secure.url, token=SECRET)).reason
        assert secure.calls == []
        results(call(GET, accounts=shop(secure.url, ca_file=str(tmp_path / "ca.pem"))))


def test_a_secret_needs_tls_off_loopback(call, api, monkeypatch):
    monkeypatch.setattr("kgflow.execution.accounts.is_loopback", lambda host: False)
    assert "without TLS" in call(GET, accounts=shop(api.url, token=SECRET)).reason
    assert api.calls == []
    results(call(GET, accounts=shop(api.url, token=SECRET, plaintext=True)))


def test_the_sandbox_calls_no_other_server(call, api, sandbox):
    assert "outside the sandbox" in call(GET, accounts=sandbox).reason
    assert api.calls == []


@pytest.fixture(params=["--config", "KGFLOW_CONFIG"])
def refused(request, cli, tmp_path, monkeypatch):
    """What a run prints whose config file has some text, and that file."""

    def run(text, *arguments):
        path = tmp_path / "work.toml"
        path.write_text(text)
        if request.param == "KGFLOW_CONFIG":
            monkeypatch.setenv("KGFLOW_CONFIG", str(path))
        else:
            arguments += ("--config", path)
        return " ".join(cli("run", "--yes", *arguments, status=1).output.split()), path

    return run


MAIL = ("--set", "to=ana@example.org", "--set", "subject=a", "--set", "message=b")


@pytest.mark.parametrize(
    ("name", "arguments", "reason"),
    [
        ("smtp", ("--goal", "send_email", *MAIL), "535 5.7.8 Authentication credentials invalid"),
        ("imap", ("--goal", "find_emails"), "Invalid authentication credentials"),
        ("caldav", ("--goal", "find_events"), "Access to the requested resource forbidden"),
    ],
)
def test_a_failed_login_gives_the_reason_and_the_file(refused, sandbox, name, arguments, reason):
    account = sandbox.get(name)
    text = f'[{name}]\nurl = "{account.url}"\nuser = "{account.user}"\npassword = "mistyped"'
    printed, path = refused(text, *arguments)
    assert reason in printed
    assert f"Set password under [{name}] in {path}," in printed
    assert "mistyped" not in printed
    assert f"Set url under [{name}] in {path}," in refused("", *arguments)[0]


def test_a_refused_request_gives_the_reason_and_the_file(refused, turtle, api, monkeypatch):
    api.on("GET /a", Answer({"error": "The token has expired"}, status=401))
    catalog = turtle(f':shop kgf:baseUrl "{api.url}" .', action("go", extra=http("GET", "/a")))
    arguments = "-c", catalog, "--goal", "go"
    for text in ("", f'[shop]\nurl = "{api.url}"\ntoken = "from-the-file"'):
        printed, path = refused(text, *arguments)
        assert "The token has expired" in printed
        assert f"Set token under [shop] in {path}," in printed
    monkeypatch.setenv("KGFLOW_SHOP_TOKEN", "from-the-environment")
    assert "Change KGFLOW_SHOP_TOKEN, which overrides" in refused(text, *arguments)[0]
