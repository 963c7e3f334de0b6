"""The help desk of `hazards/desk.json`, as a server that keeps its state. Its PUT replaces."""

import re
from copy import deepcopy
from urllib.parse import parse_qsl, urlsplit

from web_api import Answer

_TICKETS = (
    "Login bug; Printer jam; Old invoice; VPN slow; Backup failed: do not delete; C++ build; "
    "Upgrade to 2.1"
)
_USERS = ("Ana Silva", "Ben Okafor", "Carl Jones", "Dana White")
_PROJECTS = ("Website production", "Apollo", "Plan B", "Reports", "Zeus")
RECORDS = {
    "tickets": {
        n: {"id": n, "title": title, "state": "closed" if n == 3 else "open"}
        for n, title in enumerate(_TICKETS.split("; "), 1)
    },
    "users": {
        n: {
            "id": n,
            "name": name,
            "email": f"u{n}@example.org",
            "phone": f"555-{n}",
            "city": "Oslo",
        }
        for n, name in enumerate(_USERS, 11)
    },
    "projects": {n: {"id": n, "name": name} for n, name in enumerate(_PROJECTS, 21)},
    "monitors": {31: {"id": 31, "name": "Disk space"}, 32: {"id": 32, "name": "CPU load"}},
}


class Desk:
    """`changes` has each write as its method, its path, and what it changed or was sent."""

    def __init__(self, api):
        self.records, self.changes = deepcopy(RECORDS), []
        api.answer = self._answer

    def _answer(self, request):
        url = urlsplit(request.path)
        query, sent = dict(parse_qsl(url.query)), request.json if request.body else {}
        kind, id, part = re.fullmatch(r"/(\w+)(?:/(\d+))?(/\w+)?", url.path).groups()
        records = self.records.get(kind, {})
        if id and int(id) not in records:
            return Answer({"message": "not found"}, 404)
        if request.method == "GET":
            listed = [each for each in records.values() if query.items() <= each.items()]
            return Answer(records[int(id)] if id else listed)
        changed = query | sent
        if id and not part:
            old = records.pop(int(id))
            if request.method != "DELETE":
                kept = old if request.method == "PATCH" else {"id": int(id)}
                new = records[int(id)] = kept | sent
                changed = {key: new.get(key) for key in old | new if old.get(key) != new.get(key)}
        self.changes.append((request.method, url.path, changed))
        return Answer(records.get(int(id or 0), {"id": 99}))
