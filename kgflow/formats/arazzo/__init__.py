"""Flows over imported OpenAPI operations as Arazzo 1.0 workflows."""

import re
from collections.abc import Callable
from typing import Any

import yaml

from kgflow.catalog import Catalog
from kgflow.core.flow import Flow, Plan
from kgflow.core.wire import Http
from kgflow.errors import InputError
from kgflow.formats.arazzo.workflow import Workflow, fresh_name, http_of
from kgflow.formats.json import Json


def to_arazzo(answer: Plan | Flow, catalog: Catalog, *, locate: Callable[[str], str] = str) -> Json:
    """An Arazzo document as JSON values, with a workflow for each flow.

    Args:
        locate: from a service's `kgf:document` to the URL that the workflows cite it by.

    Raises:
        InputError: there is no flow, or a step is not an imported OpenAPI operation.
    """
    flows = answer.flows if isinstance(answer, Plan) else (answer,)
    utterance = answer.utterance if isinstance(answer, Plan) else None
    if not flows:
        raise InputError("There is no flow, and Arazzo needs one. Check the plan's status first.")
    for flow in flows:
        if fault := arazzo_fault(flow):
            raise InputError(fault)
    sources: dict[str, str] = {}
    for service in (http_of(step).service for flow in flows for step in flow.steps):
        if service.document and service.document not in sources:
            sources[service.document] = fresh_name(service.name, sources.values())
    workflows: list[Json] = []
    for flow in flows:
        name = fresh_name(flow.steps[-1].action.name, (each["workflowId"] for each in workflows))
        workflows.append({"workflowId": name, **Workflow(flow, catalog.types, sources).json()})
    return {
        "arazzo": "1.0.1",
        "info": {"title": utterance or workflows[0]["summary"], "version": "1.0.0"},
        "sourceDescriptions": [
            {"name": name, "url": locate(document), "type": "openapi"}
            for document, name in sources.items()
        ],
        "workflows": workflows,
    }


def arazzo_fault(flow: Flow) -> str | None:
    """Why the flow cannot be written in Arazzo, or None where it can."""
    for step in flow.steps:
        http = step.action.binding
        if not (
            isinstance(http, Http)
            and http.service.document
            and (http.operation_id or http.operation_path)
        ):
            return (
                f"Step {step.id} ({step.action.label}) is no imported OpenAPI operation, and "
                "Arazzo can call nothing else. Run `kgflow import` on its API, or export FnO."
            )
    return None if flow.steps else "The flow makes no call, and an Arazzo workflow needs one."


def arazzo_yaml(document: Json) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


class _Dumper(yaml.SafeDumper):
    """Quotes what YAML 1.2 would take for a number, such as 1e3, though YAML 1.1 would not."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+.]?\d\S*$"), "-+.0123456789"
)
