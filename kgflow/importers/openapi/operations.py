"""The operations of Swagger 2.0 and OpenAPI 3, in one form."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from kgflow.core.wire import json_pointer, plain_path
from kgflow.importers.openapi.effects import only_reads
from kgflow.importers.openapi.parts import Part
from kgflow.importers.openapi.schemas import Schema, Schemas

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
VARIABLE = re.compile(r"\{([^{}]+)\}")
FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
_SEPARATORS = {"csv": ",", "ssv": " ", "tsv": "\t", "pipes": "|"}
_SEPARATORS |= {"spaceDelimited": " ", "pipeDelimited": "|"}
_BINARY = re.compile(r"application/octet-stream|(image|audio|video|message)/")
_OWN_HEADERS = ("accept", "content-type", "authorization")


@dataclass(frozen=True, slots=True, eq=False)
class Parameter:
    name: str
    place: str
    """path, query, header, cookie, or formData."""
    schema: Schema
    required: bool
    description: str = ""
    style: str = ""
    explode: bool = False
    separator: str | None = None
    as_json: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Operation:
    method: str
    path: str
    part: Part
    servers: Part
    parameters: tuple[Parameter, ...]
    body: Parameter | None
    """Its `style` is its media type."""
    encodings: Part
    response: Part
    reply: Schema
    reads: bool
    pointer: str
    """A JSON Pointer to it in the document."""

    def __str__(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def literals(self) -> list[str]:
        return [each for each in self.segments if not VARIABLE.search(each)]

    @property
    def subject(self) -> str:
        return "".join(self.literals[-1:])

    @property
    def segments(self) -> list[str]:
        return [each for each in plain_path(self.path).split("/") if each]


class Operations:
    """`skipped` has each thing that is not an operation which a client calls, with the reason."""

    def __init__(self, root: Part) -> None:
        self._root, self._schemas = root, Schemas()
        self.skipped: dict[str, str] = {}
        self.found: list[Operation] = []
        for path, item in root["paths"].items():
            if not path.startswith("x-"):
                self._add(path, item)
        for name, item in root["webhooks"].items():
            for method, _ in _methods(item):
                self.skipped[f"{method} {name}"] = "It is a webhook, which the server calls."

    def _add(self, path: str, item: Part) -> None:
        if not item:
            self.skipped[path] = "It is empty, or its $ref leads nowhere."
        for method, part in _methods(item):
            if not isinstance(part.value, dict):
                self.skipped[f"{method} {path}"] = "It is empty, or its $ref leads nowhere."
            elif re.search(r"[{}]", VARIABLE.sub("", path)) or not re.fullmatch(r"[A-Z-]+", method):
                self.skipped[f"{method} {path}"] = "Its method or path is malformed."
            else:
                self.found.append(self._operation(method, path, item, part))
            for name, _ in part["callbacks"].items():
                self.skipped[f"{name} of {method} {path}"] = "The server makes this callback."

    def _operation(self, method: str, spelt: str, item: Part, part: Part) -> Operation:
        path = spelt.partition("#")[0]
        declared = {
            (each["in"].keyword.replace("formdata", "formData"), each["name"].text): each
            for each in (*item["parameters"], *part["parameters"])
        }
        parameters = [
            self._parameter(name, "path", declared.get(("path", name), part[""]))
            for name in dict.fromkeys(VARIABLE.findall(path))
        ]
        parameters += [p for (at, name), each in declared.items() for p in self._of(at, name, each)]
        media, content = _preferred(part["requestBody"]["content"])
        body = self._body(media, content["schema"], part["requestBody"]) if media else None
        for each in (each for (place, _), each in declared.items() if place == "body"):
            consumes = [kind.text for kind in part["consumes"] or self._root["consumes"]]
            body = self._body(min(consumes, key=_rank, default=""), each["schema"], each)
        successes = [(c, r) for c, r in part["responses"].items() if re.match(r"2|default", c)]
        responses = [response for _, response in sorted(successes, key=lambda pair: pair[0])]
        if any(code != "default" for code, _ in successes):
            responses = responses[: sum(code != "default" for code, _ in successes)]
        response = next(filter(_reply, responses), responses[0] if responses else part[""])
        reply = self._schemas.of(_reply(response))
        return Operation(
            method,
            path or "/",
            part,
            part["servers"] or item["servers"],
            tuple(parameters),
            body,
            content["encoding"],
            response,
            reply,
            only_reads(method, plain_path(path), part, reply),
            json_pointer(["paths", spelt, *_keys_of(method, item)]),
        )

    def _of(self, place: str, name: str, part: Part) -> Iterator[Parameter]:
        if place == "querystring":
            whole = self._schemas.of(_preferred(part["content"])[1]["schema"])
            for key, schema in whole.properties.items():
                yield Parameter(key, "query", schema, key in whole.required, schema.description)
        elif place == "header" and name.lower() in _OWN_HEADERS:
            return
        elif name and place in ("query", "header", "cookie", "formData"):
            yield self._parameter(name, place, part)
        elif name and place not in ("path", "body"):
            part.files.problems[
                f"{part.file.name}: the parameter '{name}' is left out, as its `in` is '{place}'. "
                "Make that path, query, header or cookie."
            ] = None

    def _parameter(self, name: str, place: str, part: Part) -> Parameter:
        media, content = _preferred(part["content"])
        schema = self._schemas.of(part["schema"] or content["schema"] or part)
        required = place == "path" or part["required"].flag
        description = part.description or schema.description
        plain = Parameter(
            name, place, schema, required, description, as_json="json" in media.lower()
        )
        if "swagger" in self._root:
            return replace(plain, separator=_SEPARATORS.get(part["collectionFormat"].text or "csv"))
        return styled(plain, part)

    def _body(self, media: str, schema: Part, part: Part) -> Parameter:
        kind, semicolon, settings = media.partition(";")
        media = (
            kind.lower() + semicolon + settings if kind and "*" not in kind else "application/json"
        )
        whole = self._schemas.of(schema)
        if whole.properties and _BINARY.match(media):  # it lists what an upload may add to its JSON
            media = "application/json"
        return Parameter("body", "body", whole, part["required"].flag, part.description, media)


def styled(parameter: Parameter, part: Part) -> Parameter:
    """With the `style` and `explode` that a parameter or a form field's encoding gives."""
    style = part["style"].text or ("simple" if parameter.place in ("path", "header") else "form")
    explode = part["explode"].flag if "explode" in part else style in ("form", "cookie")
    separator = None if explode or style == "deepObject" else _SEPARATORS.get(style, ",")
    return replace(parameter, style=style, explode=explode, separator=separator)


def _methods(item: Part) -> list[tuple[str, Part]]:
    usual = [(key, part) for key, part in item.items() if key.lower() in METHODS]
    return [(key.upper(), part) for key, part in (*usual, *item["additionalOperations"].items())]


def _keys_of(method: str, item: Part) -> list[str]:
    usual = [[key] for key, _ in item.items()]
    others = [["additionalOperations", key] for key, _ in item["additionalOperations"].items()]
    return next(keys for keys in usual + others if keys[-1].upper() == method)


def _reply(response: Part) -> Part:
    return response["schema"] or _preferred(response["content"])[1]["schema"]


def _preferred(content: Part) -> tuple[str, Part]:
    return min(content.items(), key=lambda pair: _rank(pair[0]), default=("", content[""]))


def _rank(media: str) -> int:
    wishes = ("application/json", "json", "*/*", FORM, MULTIPART, "text/plain", "")
    return next(number for number, wish in enumerate(wishes) if wish in media.lower())
