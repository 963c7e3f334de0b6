"""An HTTP call's first page, and those that follow it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qs, urlsplit

from kgflow.core.wire import Http
from kgflow.execution.context import Context
from kgflow.execution.messages import Reply, Request
from kgflow.execution.replies import select_all
from kgflow.execution.transport import moved, send, with_parameter

MAX_PAGES = 20


@dataclass(frozen=True, slots=True)
class Pages:
    """The replies of one call. `complete` is false where there were more to read."""

    replies: list[Any]
    complete: bool = True
    searched: bool = True
    """False where a search found nothing, and these are all the results instead."""


def fetch_pages(
    context: Context, http: Http, request: Request, lists: Callable[[Any], list[Any]]
) -> Pages:
    """`lists` gives what a page lists. A write has one page, and so has a reply that lists none."""
    pages: list[Any] = []
    size, seen = 0, {request.url}
    while len(pages) < MAX_PAGES:
        reply = send(context, request)
        context.check_size(size := size + len(reply.content))
        page = reply.value()
        listed = [] if request.writes else lists(page)
        # A server that ignores the page number gives the same again.
        if pages and listed and listed == lists(pages[-1]):
            return Pages(pages)
        cursor = http.next_page and not request.writes
        if listed or not pages:
            pages.append(page)
        url = _next_url(http, reply, page, len(pages)) if listed or cursor else None
        if url is None or url in seen:
            return Pages(pages)
        seen.add(url)
        request = moved(request, url)
    return Pages(pages, complete=False)


def _next_url(http: Http, reply: Reply, page: Any, count: int) -> str | None:
    if http.next_page:
        found = next((each for each in select_all(http.next_page, page) if each), None)
        if found is None:
            return None
        if http.page_parameter:
            return with_parameter(reply.url, http.page_parameter, str(found))
        return reply.resolve(str(found))
    if "next" in reply.links:
        return reply.resolve(reply.links["next"]["url"])
    if http.page_parameter and not reply.links:
        number = parse_qs(urlsplit(reply.url).query).get(http.page_parameter, [""])[0]
        following = int(number) + 1 if number.isdecimal() else count + 1
        return with_parameter(reply.url, http.page_parameter, str(following))
    return None
