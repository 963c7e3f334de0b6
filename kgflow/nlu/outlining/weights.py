"""What each trait of an outline adds to its score, which is a logit."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Weights:
    # The goal.
    likeness: float = 0.25
    likeness_alone: float = 0.8
    """Where no call has a path or a method to go by."""
    example: float = 15.0
    focus_likeness: float = 6.0
    only_searches: float = -1.5
    effect: float = 2.3
    focus: float = 2.0
    focus_own: float = 1.0
    unnamed_whole: float = -5.0
    """It deletes a thing that holds others, whose noun is not said or of which a part is meant."""
    deletes_another: float = -3.5
    own_verb: float = 2.0
    asks: float = 1.0
    who: float = 4.5
    subject: float = 1.5
    plural: float = 1.0
    only_refers: float = -2.4
    goal_unsaid: float = -1.6
    # Words, by where an action has them.
    cover: float = 2.5
    rare: float = 0.6
    told: float = 0.6
    taken: float = 0.55
    given: float = 0.85
    route: float = 0.9
    not_for_lookups: float = 0.7
    # Look-ups.
    call: float = -1.0
    unsaid: float = -1.7
    depth: float = -0.9
    foreign: float = -2.0
    unsaid_hop: float = -2.5
    lists_all: float = -0.8
    same_scope: float = 0.3
    other_scope: float = -3.0
    own_list: float = 1.0
    already_there: float = -2.0
    echo: float = -4.0
    sample: float = -2.5
    optional: float = -0.5
    sayable: float = -1.5
    # Names, by where they go.
    search: float = 3.8
    pick: float = 3.0
    pick_by_server: float = 0.5
    pick_in_part: float = -2.5
    pick_for_goal: float = -2.5
    key: float = 2.6
    pair: float = 5.5
    text: float = 3.0
    named_input: float = 5.0
    title: float = 2.8
    announced: float = 1.5
    unannounced: float = -1.8
    is_there: float = -2.5
    is_new: float = -3.5
    place_in_list: float = -0.8
    number: float = 1.0
    beside: float = 2.0
    beside_another: float = -1.5
    its_owner: float = -4.0
    kind: float = 5.0
    person: float = 5.0
    nameless: float = -3.5
    deletes_without: float = -8.0
    writes_without: float = -3.0
    doubt: float = -3.5
    # Inputs with no value.
    ask: float = -0.3
    ask_key: float = -1.2
    adds_nothing: float = -3.5
    unmet: float = -6.0
    # For declining, beside the likeness.
    in_scope: float = -0.8
    focus_met: float = 2.3
    good_outline: float = 0.09
    # The same for an HTTP call, whose outline should account for the whole request.
    call_in_scope: float = -0.8
    call_likeness: float = 0.38
    call_outline: float = 0.42
    left_over: float = -1.24


WEIGHTS = Weights()
