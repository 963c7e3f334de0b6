"""Secrets taken out of whatever is shown or stored, even where a server echoes them."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote, quote_plus

from kgflow.execution.accounts import SECRETS, Account, Accounts
from kgflow.support.origins import Origin

_SHORTEST = 4
_NO_ACCIDENT = 8
"""A secret this long does not turn up in other text by chance."""


class Mask:
    """It can be undone, since a password may be a word that a true value holds too.

    The placeholders carry a `nonce` that no server knows, so none can have a secret filled in.
    """

    def __init__(self, accounts: Accounts, nonce: str) -> None:
        self._secrets = {
            f"«{account.name} {name} {nonce}»": spelling
            for account in accounts
            for name, spelling in _spellings(account)
        }
        self._placeholders = {secret: name for name, secret in reversed(self._secrets.items())}
        self.hide = _replacer(self._placeholders)
        self.reveal = _replacer(self._secrets)


def stray_secret(accounts: Accounts, text: str, origin: Origin | None) -> Account | None:
    """The account of a secret that the text holds, and that may not go to this origin."""
    own = {secret for each in accounts if each.origin == origin for _, secret in _spellings(each)}
    for account in accounts:
        for _, secret in _spellings(account):
            if len(secret) >= _NO_ACCIDENT and secret in text and secret not in own:
                return account
    return None


def basic_credentials(account: Account) -> str:
    return b64encode(f"{account.user}:{account.password}".encode()).decode()


def _spellings(account: Account) -> Iterator[tuple[str, str]]:
    if account.password:
        yield "login", basic_credentials(account)
    for name in SECRETS:
        if len(secret := getattr(account, name).strip()) >= _SHORTEST:
            forms = dict.fromkeys([secret, quote(secret, safe=""), quote_plus(secret)])
            yield from ((name + "%" * number, form) for number, form in enumerate(forms))


def _replacer(table: dict[str, str]) -> Callable[[Any], Any]:
    """A function that replaces the table's keys in every string of a JSON value."""
    pattern = "|".join(map(re.escape, sorted(table, key=len, reverse=True)))

    def replace(value: Any) -> Any:
        if isinstance(value, str) and any(key in value for key in table):
            return re.sub(pattern, lambda match: table[match[0]], value)
        if isinstance(value, dict):
            return {key: replace(each) for key, each in value.items()}
        return list(map(replace, value)) if isinstance(value, list) else value

    return replace if table else lambda value: value
