"""An HTTP call's first page, and those that follow it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qs, urlsplit

from kgflow.core.action import Action
from kgflow.core.wire import Http, Place
from kgflow.execution.context import Context
from kgflow.execution.failures import NotFoundError
from kgflow.execution.messages import Reply, Request
from kgflow.execution.replies import MissingError, read_output, select_all
from kgflow.execution.transport import moved, send, with_parameter

MAX_PAGES = 20
MAX_SEARCH_PAGES = 5
"""A search puts its best results first, and may have no end."""
_HAS_MORE = re.compile(r"(?i)has_?(more|next)(_?(page|results|items))?")


@dataclass(frozen=True, slots=True)
class Pages:
    """The replies of one call. `complete` is false where there were more to read."""

    replies: list[Any]
    complete: bool = True
    searched: bool = True
    """False where a search found nothing, and these are all the results instead."""
    accepted: bool = False
    """Whether the server answered 202: it has taken the request on, and has not finished."""
    location: str = ""
    """Where the server says that the result is, as a URL."""
    etag: str = ""
    """The version of the record that was read."""


class Pager:
    """`build` makes the action's request from its inputs."""

    def __init__(
        self, action: Action, http: Http, build: Callable[[Mapping[str, Any]], Request]
    ) -> None:
        self._action, self._http, self._build = action, http, build
        self._parameter = http.page_parameter or http.offset_parameter or ""
        self._searches = {port.key for port in action.inputs if port.wire.picks and port.wire.place}
        self._in_body = any(
            port.key == self._parameter and port.wire.place is Place.BODY for port in action.inputs
        )

    def lists(self, page: Any) -> list[list[Any]]:
        """The results of each list output that has any."""
        outputs = self._action.outputs
        found = (read_output(p, page, whole=len(outputs) == 1) for p in outputs if p.many)
        try:
            return [[item.value for item in items] for items in found if items]
        except MissingError:
            return []

    def fetch(self, context: Context, inputs: Mapping[str, Any]) -> Pages:
        """A write has one page, and so has a reply that lists nothing and names no next one."""
        request = self._build(inputs)
        if request.writes:
            reply = send(context, request)
            return _described(Pages([reply.value()]), reply)
        first = send(context, request)
        if first.status == HTTPStatus.ACCEPTED:
            return _described(Pages([first.value()], complete=False), first)
        return _described(self._read(context, inputs, request, first), first)

    def _read(
        self, context: Context, inputs: Mapping[str, Any], request: Request, first: Reply
    ) -> Pages:
        pages: list[Any] = []
        last_listed: list[list[Any]] = []
        size, seen, counted = 0, set(), None
        position = self._start(request, inputs)
        searches = not self._searches.isdisjoint(inputs)
        while len(pages) < (MAX_SEARCH_PAGES if searches else MAX_PAGES):
            seen.add((request.url, request.body))
            try:
                reply = send(context, request) if pages else first
            except NotFoundError:
                if request is not counted:
                    raise
                return Pages(pages)  # that is how some servers say that the last page is past
            context.check_size(size := size + len(reply.content))
            page = reply.value()
            listed, more = self.lists(page), _says_more(page)
            # A server that ignores the page number gives the same again.
            if listed and listed == last_listed:
                return Pages(pages, complete=not more)
            if listed or not pages:
                pages.append(page)
                last_listed = listed
            if more is False or not (listed or self._http.next_page):
                return Pages(pages)
            position += max(map(len, listed), default=0) if self._http.offset_parameter else 1
            if self._http.next_page or reply.links or not self._parameter:
                following = self._named_by(reply, page, request, inputs)
            else:
                following = counted = self._at(position, reply, request, inputs)
            if following is None or (following.url, following.body) in seen:
                return Pages(pages, complete=not more)
            request = following
        return Pages(pages, complete=False)

    def _start(self, request: Request, inputs: Mapping[str, Any]) -> int:
        asked = parse_qs(urlsplit(request.url).query).get(self._parameter, [""])[0]
        number = str(inputs.get(self._parameter)) if self._in_body else asked
        return int(number) if number.isdecimal() else 0 if self._http.offset_parameter else 1

    def _named_by(
        self, reply: Reply, page: Any, request: Request, inputs: Mapping[str, Any]
    ) -> Request | None:
        if not self._http.next_page:
            link = reply.links.get("next")
            return moved(request, reply.resolve(link["url"])) if link else None
        found = next(filter(None, select_all(self._http.next_page, page)), None)
        if found is None:
            return None
        # Documents call both a cursor and a link "next", and seldom say which it is.
        if self._parameter and not re.match(r"https?://|\S*\?\w", str(found)):
            return self._at(found, reply, request, inputs)
        return moved(request, reply.resolve(str(found)))

    def _at(self, place: Any, reply: Reply, request: Request, inputs: Mapping[str, Any]) -> Request:
        if self._in_body:
            return self._build({**inputs, self._parameter: place})
        return moved(request, with_parameter(reply.url, self._parameter, str(place)))


def _says_more(page: Any) -> bool | None:
    members = page.items() if isinstance(page, dict) else ()
    return next((v for k, v in members if isinstance(v, bool) and _HAS_MORE.fullmatch(k)), None)


def _described(pages: Pages, reply: Reply) -> Pages:
    accepted = reply.status == HTTPStatus.ACCEPTED
    return replace(pages, accepted=accepted, location=reply.location, etag=reply.etag)
