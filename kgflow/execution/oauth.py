"""Tokens by OAuth 2's client credentials (RFC 6749, 4.4). The account's user is the client."""

import json
import math
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote, quote_plus, urljoin

from requests.structures import CaseInsensitiveDict

from kgflow.core.wire import Security
from kgflow.errors import CallError
from kgflow.execution.accounts import Account
from kgflow.execution.bodies import FORM
from kgflow.execution.failures import RefusedError
from kgflow.execution.masking import basic_credentials
from kgflow.execution.messages import Reply, Request
from kgflow.support.origins import origin_of

Send = Callable[[Request], Reply]

_MARGIN = 10
"""Seconds before its end at which a token is renewed."""
_HIDDEN = "[token]"
_SHORTEST = 6
"""A token that is shorter turns up in replies by chance."""


class Tokens:
    """Those that one runner has fetched. They are kept in memory alone."""

    def __init__(self) -> None:
        self._held: dict[object, tuple[str, float]] = {}
        self._spellings: set[str] = set()

    def of(self, request: Request, account: Account, send: Send) -> str:
        """The token to send, or "" where the account's own secrets serve.

        Raises:
            CallError: the request needs a token, and none can be had. It has not been sent.
        """
        security = request.service
        has_key = bool(account.api_key and security.api_key)
        if account.token or not account.user or security.basic:
            return ""
        if not security.token_url and (has_key or not security.auth_scheme):
            return ""
        url = security.token_url and urljoin(account.url, security.token_url)
        if not url or origin_of(url) != account.origin:
            if has_key:
                return ""
            raise CallError(_no_token(request, account, url))
        key = account.name, url, security.scopes
        if key not in self._held or self._held[key][1] <= time.monotonic():
            try:
                self._held[key] = self._fetch(url, account, security.scopes, send)
            except CallError as error:
                raise CallError(f"There is no token for {request}. {error}") from None
        return self._held[key][0]

    def hide(self, reply: Reply) -> Reply:
        """A token that a server echoes goes no further, since no mask of a run knows it."""
        content, headers = reply.content, dict(reply.headers)
        for spelling in sorted(self._spellings, key=len, reverse=True):
            content = content.replace(spelling.encode(), _HIDDEN.encode())
            headers = {name: value.replace(spelling, _HIDDEN) for name, value in headers.items()}
        return replace(reply, content=content, headers=CaseInsensitiveDict(headers))

    def _fetch(
        self, url: str, account: Account, scopes: tuple[str, ...], send: Send
    ) -> tuple[str, float]:
        from oauthlib.oauth2 import BackendApplicationClient  # few runs need it

        client = BackendApplicationClient(account.user, scope=list(scopes) or None)
        encoded = replace(account, user=quote_plus(account.user))
        encoded = replace(encoded, password=quote_plus(account.password))
        self._remember(basic_credentials(encoded))

        def ask(body: str, login: Account, security: Security) -> Reply:
            headers = {"Accept": "application/json", "Content-Type": FORM, "User-Agent": "kgflow"}
            return send(Request("POST", url, headers, body.encode(), True, login, security))

        try:
            reply = ask(client.prepare_request_body(), encoded, Security(basic=True))
        except RefusedError as error:
            if error.status not in (400, 401):
                raise
            # Some servers take the client's secret only in the body.
            form = client.prepare_request_body(
                include_client_id=True, client_secret=account.password
            )
            reply = ask(form, replace(account, user=""), Security(basic=True))
        said = reply.value()
        token = said.get("access_token") if isinstance(said, dict) else None
        if not isinstance(token, str) or not re.fullmatch(r"[!-~]+", token):
            raise CallError(f"The reply of {url} has no access_token. Check kgf:tokenUrl.")
        self._remember(token)
        with suppress(KeyError, TypeError, ValueError):
            return token, time.monotonic() + float(said["expires_in"]) - _MARGIN
        return token, math.inf

    def _remember(self, secret: str) -> None:
        in_json = json.dumps(secret)[1:-1]
        if len(secret) >= _SHORTEST:
            self._spellings |= {
                secret,
                quote(secret, safe=""),
                in_json,
                in_json.replace("/", r"\/"),
            }


def _no_token(request: Request, account: Account, url: str) -> str:
    why = (
        f"Its token comes from {url}, and the account's secret goes to no other server."
        if url
        else "It names no token URL for a client's id and secret."
    )
    return (
        f"{request} takes a token, and no user and password, so it was not sent. {why} "
        f"Get a token from the provider. {account.where_to_set('token')}"
    )
