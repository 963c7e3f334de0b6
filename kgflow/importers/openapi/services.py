"""A document's servers and security schemes, as a service."""

from urllib.parse import quote

from kgflow.importers.openapi.operations import VARIABLE
from kgflow.importers.openapi.parts import Part
from kgflow.importers.turtle import Ref, Said

_PLACES = ("header", "query", "cookie")


def service(root: Part, url: str) -> Said:
    key = api_key(root)
    settings = ", or ".join(dict.fromkeys(filter(None, map(_setting, _schemes(root)))))
    return {
        "a": Ref("kgf:Service"),
        "rdfs:label": root["info"]["title"].text.strip() or None,
        "rdfs:comment": f"Its account takes {settings}." if settings else None,
        "kgf:baseUrl": url or None,
        "kgf:document": quote(root.files.name, errors="replace"),
        "kgf:apiKey": key and {f"kgf:{key[0]}": key[1]},
    }


def base_url(root: Part, servers: Part) -> str:
    """Of the first server. Where the document names no host, it is only a path."""
    if "swagger" in root:
        schemes = [each.keyword for each in root["schemes"]]
        scheme = "http" if "http" in schemes and "https" not in schemes else "https"
        host = root["host"].text and f"{scheme}://{root['host'].text}"
        url = host + root["basePath"].text
    else:
        server = next(iter(servers), servers[""])
        values = server["variables"]
        url = VARIABLE.sub(lambda m: values[m[1]]["default"].text or m[0], server["url"].text)
        url = f"https:{url}" if url.startswith("//") else url
    return "" if "{" in url else url.strip().rstrip("/")


def api_key(root: Part) -> tuple[str, str] | None:
    """Its place and name. A header is preferred, since a URL ends up in logs."""
    keys = [
        (each["in"].keyword, each["name"].text)
        for each in _schemes(root)
        if each["type"].keyword == "apikey" and each["in"].keyword in _PLACES and each["name"].text
    ]
    return min(keys, key=lambda key: _PLACES.index(key[0]), default=None)


def _schemes(root: Part) -> list[Part]:
    """In the order in which the document requires them."""
    schemes = dict((root["securityDefinitions"] or root["components"]["securitySchemes"]).items())
    required = [name for each in root["security"] for name, _ in each.items() if name in schemes]
    return [schemes[name] for name in dict.fromkeys([*required, *schemes])]


def _setting(scheme: Part) -> str | None:
    kind = scheme["scheme"].keyword or scheme["type"].keyword
    if kind in ("bearer", "oauth2", "openidconnect") or scheme["name"].text == "Authorization":
        return "a token"
    return {"basic": "a user and a password", "apikey": "an api_key"}.get(kind)
