"""What the user is told where an HTTP request fails."""

import json
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import urlsplit

import requests
from urllib3.exceptions import NewConnectionError

from kgflow.errors import CallError
from kgflow.execution.accounts import Account
from kgflow.execution.json_text import parse_json
from kgflow.execution.messages import Reply, Request
from kgflow.support.origins import origin_of


class DroppedError(CallError):
    """The connection broke, which another try may mend."""


class NotFoundError(CallError):
    """The server answered 404."""


def failure(request: Request, error: Exception) -> CallError:
    server = urlsplit(request.url).netloc
    cause = getattr(error.args[0] if error.args else None, "reason", None)
    if isinstance(error, requests.ConnectTimeout) or isinstance(cause, NewConnectionError):
        return CallError(f"{server} cannot be reached. Check the URL, and that the server runs.")
    if "CERTIFICATE_VERIFY_FAILED" in str(error) or "CA certificate" in str(error):
        return untrusted(server)
    if isinstance(error, ValueError):
        return CallError(f"The URL or a header of {request} is not valid. Mend it.")
    kind = type(error).__name__
    return DroppedError(f"The connection to {server} broke ({kind}).", unsure=True)


def untrusted(server: str) -> CallError:
    return CallError(
        f"The certificate of {server} cannot be verified. If your own authority signed it, give "
        "that authority's certificate as the account's ca_file."
    )


def refusal(request: Request, reply: Reply) -> CallError:
    status = reply.status
    phrase = next((each.phrase for each in HTTPStatus if each == status), "")
    message = f"{request} answered {status} {phrase}".strip()
    said = reply.text
    with suppress(ValueError):
        said = json.dumps(parse_json(said), ensure_ascii=False)
    # Left out where it is long, since a cut could leave half of a secret that no mask knows.
    if 0 < len(said := said.strip()) <= 500 and not said.startswith("<"):
        message += f": {said}"
    if status == 404:
        return NotFoundError(f"{message}.")
    remedy = f" {_about_credentials(request, reply)}" if status in (401, 403) else ""
    return CallError(f"{message}.{remedy}", unsure=status >= 500)


def _about_credentials(request: Request, reply: Reply) -> str:
    account = request.account or Account("NAME", request.url)
    if account.origin != origin_of(request.url):
        return (
            "The account's url leads there, and its credentials do not follow. If you trust that "
            "server, make it the url."
        )
    challenge = reply.headers.get("WWW-Authenticate", "").lower()
    if challenge.startswith("digest") and "basic" not in challenge:
        return "It takes only Digest logins, and kgflow sends Basic. Turn that on in the server."
    secret = "password" if account.user and not account.token else "token"
    return f"Check the account's credentials. {account.where_to_set(secret)}"
