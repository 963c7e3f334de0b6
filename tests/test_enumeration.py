"""The search, held against brute force on small random catalogs."""

from itertools import combinations, islice, product

import rdflib
from conftest import PREFIXES, action
from hypothesis import given, settings
from hypothesis import strategies as st

import kgflow
from kgflow import Source
from kgflow.core.mention import Mention, Reading
from kgflow.planning.composition import Composer
from kgflow.search.best_first import Budget
from kgflow.search.enumeration import Enumeration
from kgflow.search.problem import Costs, Problem
from kgflow.types import Phrase

TYPES = ["A", "B", "C", "D"]
types = st.sampled_from(TYPES)


@st.composite
def worlds(draw, most=5):
    """Actions as (inputs, outputs), the opaque types, and one subclass link."""
    ports = st.tuples(
        st.lists(types, max_size=2),
        st.lists(types, min_size=1, max_size=2, unique=True),
    )
    actions = {
        f"a{n}": each for n, each in enumerate(draw(st.lists(ports, min_size=2, max_size=most)))
    }
    child, parent = draw(st.permutations(TYPES))[:2]
    opaque = draw(st.sets(types))
    return actions, opaque | ({child} if parent in opaque else set()), (child, parent)


def load(world, prices=()):
    actions, opaque, (child, parent) = world
    text = PREFIXES + f":{child} rdfs:subClassOf :{parent} ."
    text += "".join(
        f":{type} a owl:Class ; kgf:opaque {str(type in opaque).lower()} ." for type in TYPES
    )
    for name, (inputs, outputs) in actions.items():
        text += action(name, " ".join(f"k{n}:{t}" for n, t in enumerate(inputs)), " ".join(outputs))
    text += "".join(
        f":{name} kgf:cost {price} ." for name, price in zip(actions, prices, strict=False)
    )
    return kgflow.load(rdflib.Graph().parse(data=text, format="turtle"))


def fits(world, output, input):
    return output == input or (output, input) == world[2]


def canonical(steps, root):
    """A flow with its steps numbered as they are first met from the goal."""
    numbers = {}

    def visit(step):
        if step not in numbers:
            numbers[step] = len(numbers)
            for source in steps[step][1]:
                if source != "ask":
                    visit(source[0])

    visit(root)
    renumber = lambda source: source if source == "ask" else (numbers[source[0]], source[1])  # noqa: E731
    return tuple((steps[step][0], tuple(map(renumber, steps[step][1]))) for step in numbers)


def brute_force(world, goal, size):
    """Every sequence of up to `size` calls, with every wiring, that keeps the rules."""
    actions, opaque, _ = world
    found = set()
    for length in range(size):
        for names in product(actions, repeat=length):
            names = [*names, goal]

            def wirings(position, names=names):
                inputs = actions[names[position]][0]
                earlier = [(n, out) for n in range(position) for out in actions[names[n]][1]]
                options = [
                    [source for source in earlier if fits(world, source[1], type)]
                    + ["ask"] * (type not in opaque)
                    for type in inputs
                ]
                twins = len(inputs) == 2 and inputs[0] == inputs[1]
                return [w for w in product(*options) if not (twins and w[0] == w[1] != "ask")]

            for wiring in product(*map(wirings, range(len(names)))):
                upstream = []
                for sources in wiring:
                    feeders = {source[0] for source in sources if source != "ask"}
                    upstream.append(feeders.union(*(upstream[n] for n in feeders)))
                all_used = len(upstream[-1]) == length
                feeds_itself = any(
                    names[m] == names[n] for n, up in enumerate(upstream) for m in up
                )
                if all_used and not feeds_itself:
                    found.add(canonical(list(zip(names, wiring, strict=True)), length))
    return found


def as_tuple(flow):
    def source(binding):
        return "ask" if binding.source is Source.USER else (binding.step, binding.output)

    steps = {step.id: (step.action.name, tuple(map(source, step.inputs))) for step in flow.steps}
    return canonical(steps, flow.steps[-1].id)


@settings(max_examples=150)
@given(worlds())
def test_flows_to_a_goal_are_those_of_brute_force_cheapest_first(world):
    catalog, size = load(world), 4
    problem = Problem(Costs(call=1, ask=0.02, link=0.01), (catalog.action("a0"),))
    flows = []
    for flow in Composer(catalog).search(problem):
        if len(flow.steps) > size:
            break
        flows.append(flow)
    assert sorted(map(as_tuple, flows), key=repr) == sorted(
        brute_force(world, "a0", size), key=repr
    )
    assert [flow.score for flow in flows] == sorted((flow.score for flow in flows), reverse=True)


prices = st.lists(st.sampled_from([0, 0.1, 0.25, 1, 1, 3]), min_size=8, max_size=8)


@settings(max_examples=150)
@given(worlds(most=8), st.sets(types, max_size=2), st.sets(types, min_size=1, max_size=2), prices)
def test_flows_to_wanted_types_are_the_minimal_sets_cheapest_first(world, have, want, prices):
    def reaches(names):
        values = {("given", type) for type in have}

        def met(needed):
            return all(
                sum(fits(world, each, t) for _, each in values) >= needed.count(t) for t in needed
            )

        for name in list(names) * len(names):
            if met(world[0][name][0]):
                values.update((name, type) for type in world[0][name][1])
        return met(list(want))

    subsets = (set(names) for n in range(len(world[0]) + 1) for names in combinations(world[0], n))
    enough = [names for names in subsets if reaches(names)]
    minimal = [sorted(names) for names in enough if not any(other < names for other in enough)]

    flows = kgflow.flows(load(world, prices), have=sorted(have), want=sorted(want), k=300).flows
    found = [sorted(step.action.name for step in flow.steps) for flow in flows]
    assert sorted(found) == sorted(minimal)
    assert_runnable(world, flows)

    # `flows` sorts what it returns, so the search's own order is checked by asking for fewer.
    totals = sorted(round(sum(prices[int(name[1:])] for name in names), 6) for names in minimal)
    first = kgflow.flows(load(world, prices), have=sorted(have), want=sorted(want), k=2).flows
    assert [round(-flow.score, 6) for flow in first] == totals[:2]


@settings(max_examples=80)
@given(worlds(most=4), prices)
def test_costs_keep_the_search_to_a_goal_exact(world, prices):
    catalog = load(world, prices)
    flows = list(islice(Composer(catalog).search(Problem(goals=(catalog.action("a0"),))), 200))
    totals = [round(sum(step.action.cost for step in flow.steps), 6) for flow in flows]
    assert totals == sorted(totals) == [round(-flow.score, 6) for flow in flows]


def assert_runnable(world, flows):
    for flow in flows:
        for number, step in enumerate(flow.steps):
            values = {(each.step, each.output, each.value) for each in step.inputs}
            needs = world[0][step.action.name][0]
            assert len(values) == len(needs) or len(set(needs)) == len(needs)
            assert [each.key for each in step.inputs] == [port.key for port in step.action.inputs]
            for each, type in zip(step.inputs, needs, strict=True):
                assert fits(world, each.output or each.value[-1], type)
                assert each.step in [None, *(earlier.id for earlier in flow.steps[:number])]


costs = st.integers(0, 12).map(lambda n: n / 4)


@settings(max_examples=100)
@given(
    st.lists(st.tuples(st.dictionaries(st.integers(0, 3), costs, min_size=1), costs), max_size=4)
)
def test_costs_from_an_utterance_order_flows_as_brute_force_does(said):
    text = PREFIXES + action("goal", "k0:A k1:B k2:C k3:D")
    catalog = kgflow.load(rdflib.Graph().parse(data=text, format="turtle"))
    composer, goal = Composer(catalog), catalog.action("goal")
    slots = composer.space.slot_map(goal).slots
    mentions = tuple(
        Mention(
            Phrase(str(n), n, n + 1), {slots[s]: Reading(c, n) for s, c in offers.items()}, ignored
        )
        for n, (offers, ignored) in enumerate(said)
    )
    expected = []
    for choice in product(*([None, *offers] for offers, _ in said)):
        filled = [slot for slot in choice if slot is not None]
        if len(set(filled)) == len(filled):
            words = sum(
                m[1] if slot is None else m[0][slot] for slot, m in zip(choice, said, strict=True)
            )
            expected.append(1 + words + 0.5 * (4 - len(filled)))
    search = composer.search(Problem(Costs(call=1, ask=0.5), (goal,), mentions=mentions))
    assert [-flow.score for flow in search] == sorted(expected)


def test_a_search_is_lazy_and_one_past_its_memory_bound_says_so(bundled):
    problem = Problem(goals=(bundled.action("send_email"),))
    lazy = Enumeration(Composer(bundled).space, problem, Budget(states=5))
    assert len(list(islice(lazy, 1))) == 1
    assert lazy.complete
    assert list(lazy)
    assert not lazy.complete
