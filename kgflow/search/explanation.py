"""Why a problem has no flow: the inputs that nothing supplies."""

from collections import deque
from collections.abc import Callable, Iterator

from rdflib import URIRef

from kgflow.catalog import Catalog
from kgflow.core.action import Action
from kgflow.namespace import local_name
from kgflow.search.problem import Problem


def unmet_inputs(
    catalog: Catalog,
    problem: Problem,
    reachable: Callable[[URIRef], bool],
    may_call: Callable[[Action], bool],
) -> Iterator[str]:
    """A sentence for each input that blocks the goals or wants, from the goal backwards."""
    queue: deque[tuple[str, URIRef, Action | None]] = deque()
    queue += [(f"{local_name(type)} is wanted", type, None) for type in problem.want]
    queue += [need for goal in problem.goals for need in _needs(goal)]
    seen = set(problem.goals)
    while queue:
        subject, type, consumer = queue.popleft()
        if reachable(type):
            continue
        producers = dict.fromkeys(supply.action for supply in catalog.links.supplies(type))
        others = [action for action in producers if action != consumer]
        blocked = [action for action in others if may_call(action)]
        if blocked:
            yield f"{subject}, which only {_names(blocked)} could supply."
            queue += [need for action in blocked if action not in seen for need in _needs(action)]
            seen.update(blocked)
        elif others:
            yield (
                f"{subject}, which only a write supplies ({_names(others)}), and no write is added "
                "unasked. If it changes nothing, mark it `kgf:readOnly true`."
            )
        else:
            yield f"{subject}, and nothing supplies it. {_remedy(catalog, problem, type)}"


def _needs(action: Action) -> Iterator[tuple[str, URIRef, Action]]:
    for port in action.inputs:
        if port.required:
            subject = f"{action.name} needs '{port.key}' of type {local_name(port.type)}"
            yield subject, port.type, action


def _remedy(catalog: Catalog, problem: Problem, type: URIRef) -> str:
    if problem.want:
        return "Add an action that returns it, or give it with --have."
    kind = "opaque" if catalog.types[type].opaque else "complex"
    return f"The type is {kind}, so the user is not asked. Add a read-only action that returns it."


def _names(actions: list[Action], most: int = 3) -> str:
    more = f" and {len(actions) - most} more" if len(actions) > most else ""
    return ", ".join(action.name for action in actions[:most]) + more
