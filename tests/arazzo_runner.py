"""Enough of Arazzo 1.0 to resolve and run an exported workflow, knowing nothing of kgflow."""

import re
from urllib.parse import quote

import jsonpath_rfc9535 as jsonpath
import requests


class StepFailedError(Exception):
    pass


def follow(value, pointer):
    for key in pointer.split("/")[1:]:
        key = key.replace("~1", "/").replace("~0", "~")
        value = value[int(key)] if isinstance(value, list) else value[key]
    return value


def resolve(step, source):
    """The method and path of a step's operation in its OpenAPI document."""
    if "operationPath" in step:
        pointer = re.fullmatch(
            r"\{\$sourceDescriptions\.[\w-]+\.url\}#(.*)", step["operationPath"]
        )[1]
        assert isinstance(follow(source, pointer), dict)
        _, _, path, method = pointer.split("/")
        return method, path.replace("~1", "/").replace("~0", "~")
    [found] = [
        (method, path)
        for path, item in source["paths"].items()
        for method, operation in item.items()
        if isinstance(operation, dict) and operation.get("operationId") == step["operationId"]
    ]
    return found


def run_workflow(workflow, source, url, **given):
    schemas = workflow.get("inputs", {}).get("properties", {})
    assert set(workflow.get("inputs", {}).get("required", ())) == given.keys()
    known = {
        f"$inputs.{name}": given.get(name, each.get("default")) for name, each in schemas.items()
    }

    def evaluate(value):
        if isinstance(value, dict):
            return {key: evaluate(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(evaluate, value))
        if not isinstance(value, str):
            return value
        if value.startswith("$"):
            return known[value]
        return re.sub(r"\{(\$[^}]*)\}", lambda match: str(known[match[1]]), value)

    for step in workflow["steps"]:
        method, path = resolve(step, source)
        placed = {"path": {}, "query": {}, "header": {}, "cookie": {}}
        for each in step.get("parameters", ()):
            placed[each["in"]][each["name"]] = evaluate(each["value"])
        for name, value in placed["path"].items():
            path = path.replace(f"{{{name}}}", quote(str(value), safe=""))
        reply = requests.request(
            method,
            url + path,
            params=placed["query"],
            headers=placed["header"],
            json=evaluate(step.get("requestBody", {}).get("payload")),
            timeout=10,
        )
        for criterion in step["successCriteria"]:
            if not _holds(criterion, reply):
                raise StepFailedError(step["stepId"])
        for name, expression in step.get("outputs", {}).items():
            pointer = re.fullmatch(r"\$response\.body(?:#(.*))?", expression)[1] or ""
            known[f"$steps.{step['stepId']}.outputs.{name}"] = follow(reply.json(), pointer)
    return evaluate(workflow["outputs"])


def _holds(criterion, reply):
    if criterion.get("type") == "jsonpath":
        assert criterion["context"] == "$response.body"
        return bool(jsonpath.find(criterion["condition"], reply.json()))
    assert criterion["condition"] == "$statusCode >= 200 && $statusCode < 300"
    return 200 <= reply.status_code < 300
