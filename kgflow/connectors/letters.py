"""What an email says. The parser has no error of its own, and one bad mail must hide no other."""

from email import message_from_bytes, policy
from email.headerregistry import HeaderRegistry, UnstructuredHeader
from email.message import EmailMessage
from typing import Any

from kgflow.connectors.periods import Period

_OPENING = 200

_HEADERS = HeaderRegistry()
for _name in ("Content-Type", "Content-Transfer-Encoding"):  # read while it parses, and may raise
    _HEADERS.map_to_type(_name, UnstructuredHeader)  # type: ignore[arg-type]
_LENIENT = policy.default.clone(header_factory=_HEADERS)


def letter_record(data: bytes, arrival: Period, *, unread: bool) -> dict[str, Any]:
    message = message_from_bytes(data, policy=_LENIENT)
    sender, subject = _header(message, "From"), _header(message, "Subject")
    details = [sender, subject or "(no subject)", str(arrival), "unread" if unread else ""]
    return {
        "sender": next(iter(_addresses(message, "From")), "").lower() or None,
        "from": sender,
        "reply_to": _addresses(message, "Reply-To") or _addresses(message, "From"),
        "subject": subject,
        "received": arrival.start.isoformat(),
        "unread": unread,
        "thread": f"{_header(message, 'References')} {_header(message, 'Message-ID')}".split(),
        "text": _opening(message),
        "label": " · ".join(filter(None, details)),
    }


def _header(message: EmailMessage, name: str) -> str:
    try:
        return " ".join(str(message.get(name, "")).split())
    except Exception:
        return ""


def _addresses(message: EmailMessage, name: str) -> list[str]:
    header = message[name] if _header(message, name) else None
    found = [each.addr_spec for each in getattr(header, "addresses", ()) if each.domain]
    # RFC 6532 has addresses in UTF-8, which the parser leaves as escaped bytes.
    return [each.encode(errors="surrogateescape").decode(errors="replace") for each in found]


def _opening(message: EmailMessage) -> str:
    try:
        body = message.get_body(("plain",))
        text = " ".join(body.get_content().split()) if body else ""
    except Exception:  # an unknown charset, or a part cut in two
        return ""
    return text if len(text) <= _OPENING else f"{text[:_OPENING].rpartition(' ')[0]}…"
