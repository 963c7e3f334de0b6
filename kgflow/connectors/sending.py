"""Sending mail over SMTP."""

import smtplib
from collections.abc import Sequence
from email.utils import parseaddr
from typing import Any

from kgflow.connectors.composing import checked, compose, with_ascii_domain
from kgflow.connectors.filing import file_as_sent
from kgflow.connectors.mail_servers import smtp, smtp_reply
from kgflow.errors import CallError
from kgflow.execution.context import Context
from kgflow.execution.functions import function

_LOGIN_REQUIRED = 530


def _resolved(context: Context, email: dict[str, Any]) -> dict[str, Any]:
    return checked(context.accounts.require("smtp"), email | {"to": email["to"] or [""]})


@function(writes=True, prepare=_resolved)
def send_email(
    context: Context,
    sender: str,
    to: Sequence[str],
    cc: Sequence[str] = (),
    bcc: Sequence[str] = (),
    **content: Any,
) -> str:
    sender, everyone = context.accounts.require("smtp").address or sender, [*to, *cc, *bcc]
    own, *recipients = map(with_ascii_domain, [parseaddr(sender)[1], *everyone])
    international = [address for address in (own, *recipients) if not address.isascii()]
    mail = compose(context, sender, to, cc, **content)  # a blind copy is only in the envelope
    data = mail.as_bytes()
    with smtp(context) as client:
        _expect(client.mail(own, _options(client, data, international)), own)
        for address in recipients:  # all or none, where the library would send to some
            _expect(client.rcpt(address), address)
        context.check_time()  # a call that has been given up on must not go out late
        try:
            _expect(client.data(data), "the email")
        except smtplib.SMTPServerDisconnected:
            raise CallError("The connection broke while the email was sent.", unsure=True) from None
    return f"Sent to {', '.join(everyone)}. {file_as_sent(context, mail)}".rstrip()


def _options(client: smtplib.SMTP, data: bytes, international: Sequence[str]) -> list[str]:
    """What the server must be told of the email beforehand."""
    options = []
    if international:
        if not client.has_extn("smtputf8"):
            raise CallError(
                f"The server takes only addresses in ASCII, and {international[0]} is not. "
                "Nothing was sent. Use another address."
            )
        options.append("SMTPUTF8")
    if not data.isascii() and client.has_extn("8bitmime"):
        options.append("BODY=8BITMIME")
    if client.has_extn("size"):
        limit = client.esmtp_features["size"]
        if limit.isdecimal() and 0 < int(limit) < len(data):
            raise CallError(
                f"The email has {len(data):,} bytes, and the server takes {int(limit):,}. "
                "Nothing was sent."
            )
        options.append(f"SIZE={len(data)}")
    return options


def _expect(reply: tuple[int, bytes], what: str) -> None:
    if reply[0] == _LOGIN_REQUIRED:
        raise smtplib.SMTPAuthenticationError(*reply)
    kind = reply[0] // 100
    if kind != 2:
        later = " Try again later." if kind == 4 else ""
        raise CallError(
            f"The server refuses {what}: {smtp_reply(*reply)}. Nothing was sent.{later}"
        )
