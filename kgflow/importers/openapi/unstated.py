"""Lists whose records a document leaves out, and that its other operations imply."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kgflow.importers.openapi.identifiers import split
from kgflow.importers.openapi.naming import segments_of
from kgflow.importers.openapi.operations import VARIABLE, Operation
from kgflow.importers.openapi.replies import main_parts
from kgflow.importers.openapi.schemas import Schemas
from kgflow.importers.openapi.wording import without_verbs


def with_implied_lists(operations: Sequence[Operation], schemas: Schemas) -> Iterator[Operation]:
    """GET /things is taken to list what GET /things/{id} gives, or else records with that key."""
    members: dict[tuple[str, ...], dict[str, object]] = {}
    for operation in operations:
        shape = segments_of(operation.path)
        for at, segment in enumerate(operation.segments):
            if at and (variable := VARIABLE.fullmatch(segment.removesuffix(".json"))):
                attribute = (
                    "slug" if variable[1].lower().endswith("slug") else split(variable[1])[1]
                )
                members.setdefault(shape[:at], {attribute or "id": {}})
        if operation.reads and shape[-1:] == ("{}",) and shape[:-1] in members:
            members[shape[:-1]] |= {
                name: {} for name in main_parts(operation)[0].record.scalars.values()
            }
    for operation in operations:
        shape = segments_of(operation.path)
        if shape and shape[-1] != "{}" and not without_verbs(shape[-1]):  # as in /things/search
            shape = shape[:-1]
        if shape in members and shape[-1] != "{}" and _gives_unstated_json(operation):
            yield replace(operation, reply=schemas.made({"properties": members[shape]}), lists=True)
        else:
            yield operation


def _gives_unstated_json(operation: Operation) -> bool:
    record, accepts = operation.reply.item, operation.accepts
    is_json = not accepts or "json" in accepts or "*" in accepts
    is_unstated = record.type in ("", "object") and not record.properties
    return operation.reads and operation.method in ("GET", "POST") and is_json and is_unstated
