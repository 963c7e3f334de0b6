"""The two kinds of binding behind one face: prepare a call, then make it."""

import json
from dataclasses import replace
from typing import Any, Protocol

from kgflow.core.action import Action
from kgflow.core.wire import Http
from kgflow.execution.accounts import Account
from kgflow.execution.context import Context
from kgflow.execution.functions import Function, Truncated
from kgflow.execution.http_request import build_request
from kgflow.execution.json_text import parse_json
from kgflow.execution.paging import Pages, fetch_pages
from kgflow.execution.replies import MissingError, read_output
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

    def prepare(self, context: Context, inputs: Inputs) -> tuple[Inputs, str]:
        request = build_request(self._action, self._http, self._base_url, inputs)
        return inputs, f"{request.method} {request.url}"

    def call(self, context: Context, inputs: Inputs) -> Pages:
        pages = self._fetch(context, inputs)
        # A server may search for the whole phrase, or in an index that lags. Its list does not.
        search = {
            p.key for p in self._action.inputs if p.wire.picks and p.wire.place and p.optional
        }
        if not self.writes and search & inputs.keys() and not any(map(self._listed, pages.replies)):
            rest = self._fetch(context, {k: v for k, v in inputs.items() if k not in search})
            return replace(rest, searched=False)
        return pages

    def _fetch(self, context: Context, inputs: Inputs) -> Pages:
        request = build_request(self._action, self._http, self._base_url, inputs)
        request = replace(request, writes=self.writes, account=self._account)
        return context.in_time(lambda: fetch_pages(context, self._http, request, self._listed))

    def _listed(self, page: Any) -> list[Any]:
        outputs = self._action.outputs
        try:
            return [
                item.value
                for port in outputs
                if port.many
                for item in read_output(port, page, whole=len(outputs) == 1)
            ]
        except MissingError:
            return []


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
