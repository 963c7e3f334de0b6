"""Flow heuristics: the SHACL shapes that drop a flow. pySHACL has the only say."""

from collections.abc import Hashable, Iterable
from functools import cache

from rdflib import URIRef

from kgflow.catalog import Catalog, RdfSource
from kgflow.catalog.shacl import Shapes, Violation
from kgflow.core.action import Action, Port
from kgflow.core.flow import Dropped, Flow
from kgflow.core.step import Binding, Source, Step
from kgflow.core.triples import call_digests, flow_triples
from kgflow.namespace import KGF
from kgflow.support.files import shipped

_COMPLEX_ASK = "shape:AsksForComplexType"
_REMEMBERED = 20_000


class FlowRules:
    """The shapes in `shapes/flows/`, and the user's."""

    def __init__(self, catalog: Catalog, shapes: Iterable[RdfSource] = ()) -> None:
        own = list(shapes)
        self._catalog = catalog
        self._shapes = Shapes(own, bundled=sorted(shipped("shapes", "flows").glob("*.ttl")))
        # The bundled shapes look at structure alone. A user's may look at any value.
        self._by_structure = not own
        self._verdicts: dict[Hashable, list[Violation]] = {}
        self._conforming: set[Hashable] = set()
        self._describe = cache(catalog.describe)
        self.may_ask = cache(self._may_ask)

    def check(self, flow: Flow, utterance: str | None = None) -> Dropped | None:
        """Why the flow is dropped, or None where it conforms."""
        key = self._structure(flow) if self._by_structure else (flow, utterance)
        if key in self._conforming:
            return None
        exact = flow.goals, tuple(map(_unworded, flow.steps)), key
        violations = self._verdicts.get(exact)
        if violations is None:
            if len(self._verdicts) >= _REMEMBERED:
                self._verdicts, self._conforming = {}, set()
            violations = self._verdicts[exact] = self._violations(flow, utterance)
            if not violations:
                self._conforming.add(key)
        return Dropped(flow, violations[0].shape, violations[0].message) if violations else None

    def _structure(self, flow: Flow) -> Hashable:
        """All that the bundled shapes read, with no names, so that many flows share it."""
        numbers: dict[object, int] = {}

        def number(name: object) -> int:
            return numbers.setdefault(name, len(numbers))

        calls, types = call_digests(flow.steps), self._catalog.types
        return tuple(
            (
                number(calls[step.id]),
                step.action.iri in flow.goals,
                bool(step.cue or any(binding.phrase for binding in step.inputs)),
                any(
                    b.source is Source.USER and types[step.action.input(b.key).type].complex
                    for b in step.inputs
                ),
                tuple((number(port.key), number(port.type)) for port in step.action.outputs),
                tuple(
                    (b.step, number(b.output), number(step.action.input(b.key).type))
                    for b in step.inputs
                    if b.step
                ),
            )
            for step in flow.steps
        )

    def _may_ask(self, type: URIRef) -> bool:
        """Whether the user may be asked for a value of a type."""
        traits = self._catalog.types[type]
        if traits.opaque or not traits.complex:
            return not traits.opaque
        # The shape is tried on a flow of one question, so search need not build all such flows.
        action = Action(KGF.Action, "", inputs=(Port("value", type),))
        flow = Flow((Step("s1", action, (Binding("value", Source.USER),)),), (action.iri,))
        return all(each.shape != _COMPLEX_ASK for each in self._violations(flow, None))

    def _violations(self, flow: Flow, utterance: str | None) -> list[Violation]:
        quads = list(flow_triples(flow, utterance))
        # Of the catalog, the bundled shapes read only outputs and the types that are asked for.
        through = (KGF.output,) if self._by_structure else None
        for step in flow.steps:
            quads += self._describe(step.action.iri, through)
            for binding in step.inputs:
                if binding.source is Source.USER:
                    quads += self._describe(step.action.input(binding.key).type)
        violations, _ = self._shapes.check(quads)
        return sorted(
            (each for each in violations if each.severe), key=lambda v: (v.shape, v.message)
        )


def _unworded(step: Step) -> Hashable:
    return step.action.iri, tuple(
        (b.key, b.source, b.step, b.output, b.fields) for b in step.inputs
    )
