"""Where an API takes its secrets. They come from an account, and so are never inputs."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from kgflow.importers.openapi.operations import Operation, Parameter
from kgflow.importers.openapi.parts import Part
from kgflow.importers.openapi.wording import noun
from kgflow.importers.turtle import Said

_PLACES = ("header", "query", "cookie")
_SECRET = re.compile(r"(api|app|access|secret|subscription|auth\w*) ?(key|token|secret)$")
_EXPLAINED = re.compile(r"(?i)\b(api|app\w*|access|auth\w*|licen[cs]e) (key|token)")


class Spot(NamedTuple):
    place: str
    name: str


class Credentials:
    """The security schemes, and what a document repeats as a parameter in place of one."""

    def __init__(self, root: Part, operations: Sequence[Operation]) -> None:
        named = dict((root["securityDefinitions"] or root["components"]["securitySchemes"]).items())
        demands = [[name for name, _ in each.items() if name in named] for each in root["security"]]
        order = dict.fromkeys([*(name for each in demands for name in each), *named])
        stated = {name: spot for name in order if (spot := _spot(named[name]))}
        repeated = _repeated(operations, only_required=bool(named))
        spots = [*sorted(stated.values(), key=_preference), *repeated]
        self._settings = [_setting(named[name]) for name in order]
        self._key = next(iter(spots), None)
        self._token = None
        if self._key and "a token" not in self._settings:
            groups = ([stated.get(name) for name in each] for each in demands)
            together = {spot for each in groups if self._key in each for spot in each}
            others = (
                each
                for each in spots
                if not noun(self._key.name).endswith(noun(each.name))
                if each in together or _is_second(each, self._key)
            )
            self._token = next(others, None)
        if repeated and not stated:
            self._settings.append("an api_key")

    def has(self, parameter: Parameter) -> bool:
        names = (each.name.lower() for each in (self._key, self._token) if each)
        is_stated = Spot(parameter.place, parameter.name) in (self._key, self._token)
        return is_stated or (parameter.name.lower() in names and _is_secret(parameter))

    def said(self) -> Said:
        """What a service says of them."""
        settings = ", or ".join(dict.fromkeys(filter(None, self._settings)))
        if self._key and self._token:
            settings = f"an api_key for {self._key.name}, and a token for {self._token.name}"
        return {
            "rdfs:comment": f"Its account takes {settings}." if settings else None,
            "kgf:apiKey": self._key and {f"kgf:{self._key.place}": self._key.name},
            "kgf:token": self._token and {f"kgf:{self._token.place}": self._token.name},
        }


def _spot(scheme: Part) -> Spot | None:
    spot = Spot(scheme["in"].keyword, scheme["name"].text)
    is_key = scheme["type"].keyword == "apikey" and spot.place in _PLACES and spot.name
    return spot if is_key else None


def _preference(spot: Spot) -> tuple[bool, int]:
    """Some schemes name a host or a version. A header comes first, since a URL ends up in logs."""
    return not re.search(r"(?i)key|token|secret|auth", spot.name), _PLACES.index(spot.place)


def _setting(scheme: Part) -> str | None:
    kind = scheme["scheme"].keyword or scheme["type"].keyword
    is_bearer = scheme["name"].text.lower() == "authorization"
    if kind in ("bearer", "oauth2", "openidconnect") or is_bearer:
        return "a token"
    return {"basic": "a user and a password", "apikey": "an api_key"}.get(kind)


def _repeated(operations: Sequence[Operation], *, only_required: bool) -> list[Spot]:
    """The secrets that at least half of the operations take, commonest first."""
    secrets = [each for op in operations for each in op.parameters if _is_secret(each)]
    counts = Counter(each.name for each in secrets)
    spots = Counter(
        Spot(each.place, each.name)
        for each in secrets
        if 2 * counts[each.name] >= len(operations) and (each.required or not only_required)
    )
    return [spot for spot, _ in spots.most_common()]


def _is_secret(parameter: Parameter) -> bool:
    words = noun(parameter.name)
    explained = words.endswith(("key", "token")) and _EXPLAINED.search(parameter.description[:80])
    return parameter.place in _PLACES and bool(_SECRET.search(words) or explained)


def _is_second(spot: Spot, key: Spot) -> bool:
    """Two keys are more often two ways to send one, unless their names tell them apart."""
    return noun(key.name).endswith("key") and noun(spot.name).endswith(("token", "secret"))
