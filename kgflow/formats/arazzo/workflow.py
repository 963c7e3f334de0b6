"""One flow as a workflow: its inputs, and the request and outputs of each step."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from rdflib import RDF, XSD, URIRef
from uritemplate import variables

from kgflow.core.action import Port, Type
from kgflow.core.flow import Flow
from kgflow.core.step import Binding, Source, Step
from kgflow.core.wire import Http, Place, json_pointer
from kgflow.formats.arazzo.routes import Route, json_path, payload, route_of
from kgflow.formats.json import Json
from kgflow.namespace import INTEGERS

_SCHEMAS: dict[URIRef | None, Json] = {
    XSD.boolean: {"type": "boolean"},
    XSD.date: {"type": "string", "format": "date"},
    XSD.dateTime: {"type": "string", "format": "date-time"},
    RDF.JSON: {},
    **{each: {"type": "number"} for each in (XSD.decimal, XSD.double, XSD.float)},
    **{URIRef(each): {"type": "integer"} for each in INTEGERS},
}


class Workflow:
    def __init__(
        self, flow: Flow, types: Mapping[URIRef, Type], sources: Mapping[str, str]
    ) -> None:
        self._flow, self._types, self._sources = flow, types, sources
        self._steps = {step.id: step for step in flow.steps}
        self._inputs: Json = {}
        self._input_names: dict[object, str] = {}
        self._notes: dict[str, list[str]] = {id: [] for id in self._steps}
        self._checks: dict[str, list[str]] = {id: [] for id in self._steps}
        self._outputs: dict[str, dict[str, str]] = {id: {} for id in self._steps}
        self._results: dict[str, str] = {}

    def json(self) -> Json:
        # A step's outputs and checks are known only once the later steps have said what they need.
        requests = [self._request(step) for step in self._flow.steps]
        for step in self._flow.answers:
            self._results[step.id] = self._output(step, "reply", [])
        required = [name for name, schema in self._inputs.items() if "default" not in schema]
        inputs = _filled({"type": "object", "properties": self._inputs, "required": required})
        return _filled(
            {
                "summary": ", then ".join(step.action.label for step in self._flow.steps),
                "inputs": inputs if self._inputs else None,
                "steps": list(map(self._step, self._flow.steps, requests)),
                "outputs": self._results,
            }
        )

    def _step(self, step: Step, request: Json) -> Json:
        http, notes = http_of(step), self._notes[step.id]
        source = f"$sourceDescriptions.{self._sources[str(http.service.document)]}"
        operation = {"operationPath": f"{{{source}.url}}#{http.operation_path}"}
        if http.operation_id:
            qualifier = f"{source}." if len(self._sources) > 1 else ""
            operation = {"operationId": qualifier + http.operation_id}
        criteria = [{"condition": "$statusCode >= 200 && $statusCode < 300"}]
        criteria += [
            {"context": "$response.body", "condition": check, "type": "jsonpath"}
            for check in dict.fromkeys(self._checks[step.id])
        ]
        return _filled(
            {
                "stepId": step.id,
                "description": " ".join([f"{step.action.label}.", *dict.fromkeys(notes)]),
                **operation,
                **request,
                "successCriteria": criteria,
                "outputs": self._outputs[step.id],
            }
        )

    def _request(self, step: Step) -> Json:
        http = http_of(step)
        parameters, body = [], []
        for port in step.action.inputs:
            bindings = [each for each in step.inputs if each.key == port.key]
            if not bindings:
                continue
            if _only_picks(port):
                self._notes[step.id].append(
                    f"The results that are meant have {_words(bindings[0])} in their name, "
                    "but Arazzo 1.0 cannot pick from a list by name."
                )
                continue
            value = self._value(step, port, bindings)
            name = port.wire.name.removesuffix("[*]")
            if port.key in variables(re.sub(r"\{[?&][^}]*\}", "", http.path)):
                parameters.append(_parameter(port.wire.parameter or port.key, "path", value))
            elif port.wire.place is Place.BODY:
                body.append((name, value))
            elif port.wire.place or port.key in variables(http.path) or http.method == "GET":
                parameters.append(_parameter(name or port.key, port.wire.place or "query", value))
            else:
                body.append((json_pointer([port.key]), value))
        for line in (*http.service.headers, *http.headers):
            name, _, text = line.partition(":")
            value = self._constant(step, Port(name, XSD.string), text.strip())
            parameters.append(_parameter(name.strip(), "header", value))
        takes_body = any(port.wire.place is Place.BODY for port in step.action.inputs)
        if body or (takes_body and http.method != "DELETE"):
            content = {"contentType": http.content_type, "payload": payload(body)}
            return {"parameters": parameters, "requestBody": content}
        return {"parameters": parameters}

    def _value(self, step: Step, port: Port, bindings: list[Binding]) -> Any:
        if len(bindings) == 1:
            value, is_list = self._one_value(step, port, bindings[0], whole=port.many)
            return [value] if port.many and not is_list else value
        values = [self._one_value(step, port, each, whole=False)[0] for each in bindings]
        return values if port.many else values[0]

    def _one_value(
        self, step: Step, port: Port, binding: Binding, *, whole: bool
    ) -> tuple[Any, bool]:
        """With whether it is a list, which it may be only where that would be the `whole` value."""
        if binding.source is Source.STEP:
            return self._from_step(step, port, binding, whole=whole)
        value = _as_sent(binding.value, self._types[port.type])
        if binding.source in (Source.UTTERANCE, Source.DEFAULT) and value is not None:
            return self._constant(step, port, value), False
        if binding.source is Source.GIVEN:
            alike = [b for b in step.inputs if (b.source, b.value) == (Source.GIVEN, binding.value)]
            given = binding.value, binding.fields, alike.index(binding), whole
            return self._input(given, port, "", many=whole), whole
        if binding.phrase:
            note = f"The request said {_words(binding)}, which is not exact enough."
            return self._input((step.id, binding), port, note, many=whole), whole
        # A part of the path, such as the repository, is the same for a look-up and its call.
        suppliers = [self._steps[each.step] for each in step.inputs if each.step]
        for earlier in suppliers if f"{{{port.key}}}" in (step.action.http or "") else ():
            same = [each for each in earlier.inputs if each.key == port.key]
            if same and earlier.action.input(port.key).type == port.type:
                return self._one_value(earlier, port, same[0], whole=whole)
        return self._input((step.id, binding), port, "", many=whole), whole

    def _constant(self, step: Step, port: Port, value: Any) -> Any:
        """Arazzo has no escape for what looks like an expression, but never evaluates an input."""
        if not isinstance(value, str) or "$" not in value:
            return value
        note = "It is an input only so that its $ is not read as an expression."
        return self._input((step.id, port.key, value), port, note, many=False, default=value)

    def _from_step(
        self, step: Step, port: Port, binding: Binding, *, whole: bool
    ) -> tuple[str, bool]:
        earlier = self._steps[str(binding.step)]
        ports = [earlier.action.output(str(binding.output))]
        for key in binding.fields:
            ports.append(next(f for f in self._types[ports[-1].type].fields if f.key == key))
        route = route_of(ports)
        is_picked = any(_only_picks(earlier.action.input(each.key)) for each in earlier.inputs)
        if route is None or (is_picked and ports[0].many):
            self._results[earlier.id] = self._output(earlier, "reply", [])
            note = f"The {ports[-1].key} of the result of step {earlier.id} that is meant."
            value = self._input((earlier.id, *ports), port, note, many=False)
            self._notes[step.id].append(
                f"Arazzo 1.0 cannot pick its {port.key} from the results of {earlier.id}, "
                f"so the caller gives that as the input {value.removeprefix('$inputs.')}."
            )
            return value, False
        is_one_answer = len(ports) > 1 or ports[0].wire.together
        is_list = whole and is_one_answer and ports[-1].many and route[-1] is None
        if is_list:
            route.pop()
        while None in route:
            place = route.index(None)
            self._checks[earlier.id].append(f"$[?count({json_path(route[:place])}[*]) == 1]")
            self._notes[earlier.id].append(
                "Arazzo 1.0 cannot ask which result is meant, so this needs exactly one."
            )
            route[place] = 0
        return self._output(earlier, ports[-1].key, route), is_list

    def _output(self, step: Step, wish: str, route: Route) -> str:
        outputs, pointer = self._outputs[step.id], json_pointer(map(str, route))
        expression = f"$response.body#{pointer}" if route else "$response.body"
        name = next((n for n in outputs if outputs[n] == expression), fresh_name(wish, outputs))
        outputs[name] = expression
        return f"$steps.{step.id}.outputs.{name}"

    def _input(self, identity: object, port: Port, note: str, *, many: bool, **more: Any) -> str:
        if identity not in self._input_names:
            type = self._types.get(port.type, Type(port.type, ""))
            schema = {} if type.complex else _SCHEMAS.get(type.datatype, {"type": "string"})
            if type.choices:
                schema = {"enum": list(type.choices)}
            if many:
                schema = {"type": "array", "items": dict(schema)}
            description = _filled({"description": f"{port.description} {note}".strip()})
            name = self._input_names[identity] = fresh_name(port.key, self._inputs)
            self._inputs[name] = schema | description | more
        return f"$inputs.{self._input_names[identity]}"


def http_of(step: Step) -> Http:
    assert isinstance(step.action.binding, Http)
    return step.action.binding


def _only_picks(port: Port) -> bool:
    return port.wire.picks and port.wire.place is None


def _words(binding: Binding) -> str:
    return f'"{binding.phrase.text}"' if binding.phrase else "the caller's words"


def _parameter(name: str, place: str, value: Any) -> Json:
    return {"name": name, "in": str(place), "value": value}


def _as_sent(value: Any, type: Type) -> Any:
    """None where an API cannot take it, as with the run of days that "next week" is."""
    if value is None:
        return None
    text = str(value)
    if str(type.datatype) in INTEGERS:
        number = re.fullmatch(r"#?(-?\d+)(\.0)?", text.strip())
        return int(number[1]) if number else None
    is_period = re.fullmatch(r"\d{4}-\d\d-\d\d[^/\s]*/\d{4}-\d\d-\d\d\S*", text)
    if is_period or (type.datatype == XSD.dateTime and "T" not in text):
        return None
    return value


def fresh_name(wish: str, taken: Iterable[str]) -> str:
    """A name that an expression can hold."""
    name = stem = re.sub(r"[^A-Za-z0-9_-]+", "_", wish).strip("_") or "value"
    used, number = set(taken), 1
    while name in used:
        number += 1
        name = f"{stem}_{number}"
    return name


def _filled(members: Json) -> Json:
    return {key: value for key, value in members.items() if value}
