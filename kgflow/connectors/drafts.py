"""Putting an email together. Nothing here sends."""

import re
from collections.abc import Sequence
from typing import Any

from kgflow.connectors.contacts import mailboxes, people
from kgflow.errors import NeedsAnswer
from kgflow.execution.context import Context
from kgflow.execution.functions import function

Record = dict[str, Any]


def create_email(to: Sequence[str], subject: str, message: str, **more: Any) -> Record:
    content = {"subject": " ".join(subject.split()), "message": message, **more}
    return {"to": list(to), "content": content, "label": f"{content['subject']} · {', '.join(to)}"}


@function()
def bot_create_email(
    context: Context, to: str = "", subject: str = "", message: str = ""
) -> Record:
    """It has no inputs in the catalog, and asks for each."""
    addresses = []
    for name in filter(None, map(str.strip, re.split(r"[,;]| and ", to))):
        found = [{"address": name}] if "@" in name else mailboxes(people(context, name))
        if len(found) != 1:
            known = "".join(f" {each['label']}." for each in found)
            raise NeedsAnswer("to", f'"{name}" has {len(found)} addresses.{known} Give an address.')
        addresses.append(found[0]["address"])
    for key, value in (("to", addresses), ("subject", subject), ("message", message)):
        if not value:
            raise NeedsAnswer(key)
    return create_email(addresses, subject, message)


def create_reply(original: Record, message: str) -> Record:
    subject = _prefixed("Re", original["subject"])
    return create_email(original["reply_to"], subject, message, thread=original["thread"])


def create_forward(original: Record, to: Sequence[str], message: str = "") -> Record:
    attached = {"id": original["id"], "label": original["label"]}
    return create_email(to, _prefixed("Fwd", original["subject"]), message, attached=attached)


def _prefixed(prefix: str, subject: str) -> str:
    return subject if subject.lower().startswith(f"{prefix.lower()}:") else f"{prefix}: {subject}"
