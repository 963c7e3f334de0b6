"""The Web Service Challenge 2008 sets, as a kgflow catalog and as PDDL."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Challenge:
    parents: dict[str, str | None]
    services: dict[str, dict[str, list[str]]]
    have: list[str]
    want: list[str]
    sizes: list[int]
    """Of the hundred smallest minimal flows."""

    @classmethod
    def read(cls, path: Path) -> "Challenge":
        data = json.loads(gzip.decompress(path.read_bytes()))
        counts = data["optimum"]["top100_sizes"]
        sizes = sorted(int(size) for size, count in counts.items() for _ in range(count))
        return cls(data["concepts"], data["services"], data["provided"], data["wanted"], sizes)

    def turtle(self) -> str:
        lines = [
            "@prefix : <https://example.org/wsc#> . @prefix kgf: <https://w3id.org/kgflow#> .",
            "@prefix owl: <http://www.w3.org/2002/07/owl#> .",
            "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .",
        ]
        for concept, parent in self.parents.items():
            lines.append(
                f":{concept} a owl:Class {f'; rdfs:subClassOf :{parent} ' if parent else ''}."
            )
        for name, ports in self.services.items():
            lines.append(f":{name} a kgf:Action ; kgf:readOnly true")
            for side, types in (("input", ports["in"]), ("output", ports["out"])):
                lines += [f'  ; kgf:{side} [ kgf:key "{t}" ; kgf:type :{t} ]' for t in types]
            lines.append("  .")
        return "\n".join(lines)

    def pddl(self) -> tuple[str, str]:
        """A STRIPS domain and problem. Concepts that nothing needs are left out, to help K*."""
        needed = {*self.want, *(each for ports in self.services.values() for each in ports["in"])}

        def atoms(concepts) -> str:
            return " ".join(f"({concept})" for concept in sorted(concepts))

        actions = "\n".join(
            f"(:action {name} :parameters () :precondition (and {atoms(ports['in'])})"
            f" :effect (and {atoms(self.satisfied(ports['out']) & needed)}))"
            for name, ports in self.services.items()
        )
        start = atoms(self.satisfied(self.have) & needed)
        return (
            f"(define (domain wsc) (:predicates {atoms(needed)})\n{actions})",
            f"(define (problem p) (:domain wsc) (:init {start}) (:goal (and {atoms(self.want)})))",
        )

    def satisfied(self, concepts: list[str]) -> set[str]:
        """A concept satisfies itself and its ancestors."""
        found = set()
        for concept in concepts:
            while concept:
                found.add(concept)
                concept = self.parents[concept]
        return found
