"""The two kinds of binding behind one face: prepare a call, then make it."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Protocol

from kgflow.core.action import Action
from kgflow.core.wire import Http
from kgflow.execution.accounts import Account
from kgflow.execution.context import Context
from kgflow.execution.functions import Function, Truncated
from kgflow.execution.http_request import build_request
from kgflow.execution.json_text import parse_json
from kgflow.execution.messages import Request
from kgflow.execution.paging import Pager, Pages
from kgflow.support.origins import Origin, origin_of

Inputs = dict[str, Any]


class Caller(Protocol):
    writes: bool
    origin: Origin | None

    def prepare(self, context: Context, inputs: Inputs) -> tuple[Inputs, str]:
        """The values that would be sent, and where to. It changes nothing."""

    def call(self, context: Context, inputs: Inputs) -> Pages: ...


class HttpCaller:
    def __init__(self, action: Action, http: Http, base_url: str, account: Account | None) -> None:
        self._action, self._http, self._base_url = action, http, base_url
        # One with no secret still lends its name to the message that asks for one.
        self._account = account or Account(http.service.name or "service", base_url)
        self.writes = http.changes_state or not action.read_only
        self.origin = origin_of(base_url)
        self._pager = Pager(action, http, self._request)

    def prepare(self, context: Context, inputs: Inputs) -> tuple[Inputs, str]:
        request = self._request(inputs)
        return inputs, f"{request.method} {request.url}"

    def call(self, context: Context, inputs: Inputs) -> Pages:
        pages = self._fetch(context, inputs)
        # A server may search for the whole phrase, or in an index that lags. Its list does not.
        search = {
            p.key for p in self._action.inputs if p.wire.picks and p.wire.place and p.optional
        }
        searched = not self.writes and search & inputs.keys()
        if searched and not any(map(self._pager.lists, pages.replies)):
            rest = self._fetch(context, {k: v for k, v in inputs.items() if k not in search})
            return replace(rest, searched=False)
        return pages

    def _fetch(self, context: Context, inputs: Inputs) -> Pages:
        return context.in_time(lambda: self._pager.fetch(context, inputs))

    def _request(self, inputs: Mapping[str, Any]) -> Request:
        request = build_request(self._action, self._http, self._base_url, inputs)
        return replace(request, writes=self.writes, account=self._account)


class FunctionCaller:
    origin: Origin | None = None

    def __init__(self, action: Action, function: Function) -> None:
        self._function = function
        self._picks = {port.key for port in action.inputs if port.wire.picks}
        self.writes = function.writes or not action.read_only

    def prepare(self, context: Context, inputs: Inputs) -> tuple[Inputs, str]:
        prepare = self._function.prepare
        return self._invoke(prepare, context, inputs) if prepare else inputs, ""

    def call(self, context: Context, inputs: Inputs) -> Pages:
        result = self._invoke(self._function.call, context, inputs)
        text = json.dumps(result, default=str)
        context.check_size(len(text))
        return Pages([parse_json(text)], complete=not isinstance(result, Truncated))

    def _invoke(self, function: Any, context: Context, inputs: Inputs) -> Any:
        first = [context] if self._function.takes_context else []
        own = {key: value for key, value in inputs.items() if key not in self._picks}
        return context.in_time(lambda: function(*first, **own))
