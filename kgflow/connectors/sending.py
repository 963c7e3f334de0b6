"""Sending mail over SMTP."""

import re
import smtplib
from collections.abc import Sequence
from email import message_from_bytes, policy
from email.header import Header
from email.message import EmailMessage
from email.utils import formataddr, formatdate, make_msgid, parseaddr
from typing import Any

from urllib3.util import parse_url

from kgflow.connectors.mail_servers import smtp, smtp_reply
from kgflow.connectors.mailbox import whole_message
from kgflow.errors import CallError
from kgflow.execution.context import Context
from kgflow.execution.functions import function

_ONE_ADDRESS = re.compile(r"(?!.*=\?)[\w.!#$%&'*+/=?^`{|}~-]+@[\w.-]+")
_MESSAGE_ID = re.compile(r"(?!.*=\?)<[!-;=?-~]+>")
_LOGIN_REQUIRED = 530
_POLICY = policy.SMTP.clone(cte_type="7bit", refold_source="none")


def _resolved(context: Context, email: dict[str, Any]) -> dict[str, Any]:
    account = context.accounts.require("smtp")
    name, own = parseaddr(account.address or account.user)
    if not _ONE_ADDRESS.fullmatch(own):
        raise CallError(f"The account has no sender. {account.where_to_set('address')}")
    for address in email["to"] or [""]:
        if not _ONE_ADDRESS.fullmatch(address):
            raise CallError(f"'{address}' is not one email address. Give --set to=ADDRESS.")
    return {"sender": f"{name} <{own}>" if name else own, "to": email["to"], **email["content"]}


@function(writes=True, prepare=_resolved)
def send_email(
    context: Context,
    sender: str,
    to: Sequence[str],
    subject: str,
    message: str,
    thread: Sequence[str] = (),
    attached: dict[str, str] | None = None,
) -> str:
    name, own = parseaddr(context.accounts.require("smtp").address or sender)
    own, recipients = _with_ascii_domain(own), list(map(_with_ascii_domain, to))
    international = [address for address in (own, *recipients) if not address.isascii()]
    mail = EmailMessage(_POLICY.clone(utf8=bool(international)))
    mail["From"] = formataddr((name, own)) if own.isascii() else own
    mail["To"] = ", ".join(recipients)
    if "=?" in subject:  # the library would decode it, as if it were encoded already
        mail.set_raw("Subject", Header(subject, "utf-8", header_name="Subject").encode())
    else:
        mail["Subject"] = " ".join(subject.split())
    mail["Date"] = formatdate(localtime=True)
    mail["Message-ID"] = make_msgid(domain=own.rpartition("@")[2])
    if ids := [each for each in thread if _MESSAGE_ID.fullmatch(each)]:
        mail.set_raw("In-Reply-To", ids[-1])
        mail.set_raw("References", "\n ".join(ids))
    mail.set_content(message)
    if attached:
        _attach(mail, whole_message(context, attached["id"]))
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
    return f"Sent to {', '.join(to)}."


def _attach(mail: EmailMessage, original: bytes) -> None:
    """As a file, where it is too malformed for the library to write it again."""
    try:
        parsed = message_from_bytes(original, policy=policy.default)
        parsed.as_bytes(policy=mail.policy)
    except Exception:  # the library has no error of its own
        mail.add_attachment(original, "application", "octet-stream", filename="original.eml")
    else:
        mail.add_attachment(parsed)


def _with_ascii_domain(address: str) -> str:
    """Every server takes that. Python's own codec has IDNA 2003, where straße.de is strasse.de."""
    mailbox, _, domain = address.rpartition("@")
    try:
        return address if domain.isascii() else f"{mailbox}@{parse_url(f'https://{domain}').host}"
    except ValueError:
        raise CallError(f"The domain of {address} is not valid. Nothing was sent.") from None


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
