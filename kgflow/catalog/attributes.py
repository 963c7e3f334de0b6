"""The records that operators work on, and what those hold."""

from collections.abc import Sequence
from dataclasses import replace

from rdflib import XSD

from kgflow.catalog.catalog import Catalog
from kgflow.catalog.replacing import reader_of
from kgflow.core.action import Action, Port
from kgflow.core.fields import field_path
from kgflow.core.step import Binding, Step
from kgflow.core.wire import Http, Sparql

_NAME = Port("name", XSD.string, optional=True)


def main_output(action: Action) -> Port | None:
    """An action's list of results, or else its first output. Required outputs come first."""
    return min(action.outputs, key=lambda port: (not port.many, port.optional), default=None)


def attributes_of(action: Action, catalog: Catalog) -> list[Port]:
    """The attributes of an action's results. Unless it is imported, their fields count too."""
    if not (output := main_output(action)):
        return []
    type = catalog.types[output.type]
    if action.is_imported:
        return list(type.attributes)
    fields = (replace(each, key=field_path([each.key])) for each in type.fields)
    # The record of an individual has its name, whichever property states that.
    names = [_NAME] if type.has_individuals and isinstance(action.binding, Sparql) else []
    return list({each.key: each for each in (*names, *fields, *type.attributes)}.values())


def record_reader(action: Action, catalog: Catalog) -> Action | None:
    """The read of the one record that a write changes. `POST /lamps/{id}/dim` changes the lamp."""
    if not isinstance(http := action.binding, Http):
        return None
    above = replace(action, binding=replace(http, path=http.path.rpartition("}")[0] + "}"))
    readers = (reader_of(each, catalog) for each in (action, above))
    return next((r for r in readers if r and not any(port.many for port in r.outputs)), None)


def target_binding(step: Step, catalog: Catalog) -> Binding | None:
    """The binding by which an earlier step says which thing a write changes."""
    fed = {binding.key: binding for binding in reversed(step.inputs) if binding.step}
    scope = catalog.links.scope(step.action)
    return fed.get(scope[-1]) if scope else next(reversed(fed.values()), None)


def checked_by(step: Step, steps: Sequence[Step], catalog: Catalog) -> Action | None:
    """The read that a write's condition is tested on: its record's reader, or else its look-up."""
    target = target_binding(step, catalog)
    lookups = (each.action for each in steps if target and each.id == target.step)
    return record_reader(step.action, catalog) or next(lookups, None)
