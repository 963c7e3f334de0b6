"""Whether a flow has just the operators that its words ask for."""

from collections.abc import Iterator, Sequence

from kgflow.core.flow import Doubt, Flow
from kgflow.core.operators import ASCENDING, DESCENDING, Op, Operator, Test
from kgflow.networks.operands import Label
from kgflow.nlu.operators import Placed
from kgflow.planning.doubts.sentence import Sentence
from kgflow.planning.doubts.writes import Write
from kgflow.text.lexicon import EFFECTS, FUNCTION_WORDS, WORDS, root, roots
from kgflow.text.parsers import read_number

_LIKELY, _FAIRLY_SURE, _SURE = 0.3, 0.55, 0.75
_TESTS_AND_ORDERS = (Label.WHERE, Label.IF, Label.ORDER, Label.TAKE)
_POSITIVE = (Test.EQUAL, Test.CONTAINS)
_WAYS = {
    "upward": (Test.GREATER, Test.AT_LEAST, DESCENDING),
    "downward": (Test.LESS, Test.AT_MOST, ASCENDING),
}
_STEM = 4
"""Words that share this many first letters are taken for one: "assigned" and "assignees"."""


def operator_doubts(sentence: Sentence, flow: Flow, placed: Sequence[Placed]) -> Iterator[Doubt]:
    for place in placed:
        words = sentence.places(place.mention.phrase)
        if reason := _fault(sentence, flow, place, words):
            yield sentence.doubt(reason, words)


def reading_doubts(sentence: Sentence, placed: Sequence[Placed]) -> Iterator[Doubt]:
    """Doubts for a read's operators. It runs anyway, so only unlikely or misread ones get one."""
    for place in placed:
        words = sentence.places(place.mention.phrase)
        is_misread = _is_reversed(sentence, place, words) or _drops_a_filter(sentence, place, words)
        if place.probability < _LIKELY or is_misread:
            yield sentence.doubt(_unsure(place), words)


def edit_doubts(sentence: Sentence, write: Write) -> Iterator[Doubt]:
    """Doubts where words add to or remove from a list, and the write does otherwise."""
    lists = {port.key for port in map(write.port_for, write.changes) if port.many}
    edits = {each.field: each.kind for each in write.step.having(Op.ADD, Op.REMOVE)}
    if write.meaning.effect == "delete" or not lists:
        return
    if Op.REMOVE not in edits.values():
        for place in sorted(sentence.free):
            word = sentence.words[place]
            is_undone = word.startswith("un") and any(_is_like(word[2:], roots(k)) for k in lists)
            if is_undone or word in EFFECTS["delete"] or word == "off":
                reason = f"{write.title} takes nothing from '{min(lists)}'."
                yield sentence.doubt(reason, range(place, place + 1))
    if write.meaning.effect == "update" and (replaced := lists - edits.keys()):
        for found in sentence.matches(WORDS["adding"]):
            yield sentence.doubt(f"{write.title} would replace all of '{min(replaced)}'.", found)


def _fault(sentence: Sentence, flow: Flow, place: Placed, words: range) -> str:
    label, first = place.mention.label, place.operators[0]
    said = [sentence.words[n] for n in words]
    step = next(each for each in flow.steps if each.id == place.step)
    unsure = _unsure(place)
    if label is Label.EACH:
        is_narrowed = step.having(Op.WHERE, Op.SKIP) or any(b.phrase for b in step.inputs)
        if any(sentence.matches(WORDS["vague"], words)):
            return "The flow changes them all."
        is_said = any(sentence.matches(WORDS["several"], words)) or (is_narrowed and step.operators)
        is_sure = place.probability > (_LIKELY if is_said else _SURE) and (is_said or is_narrowed)
        return "" if is_sure else "It is not sure that all of them are meant."
    if label is Label.CLEAR:
        is_named = any(_is_like(w.removeprefix("un"), roots(first.field)) for w in sentence.words)
        is_sure = is_named and place.probability > _LIKELY
        return "" if is_sure else f"It is not sure that this clears '{first.field}'."
    if label is Label.TAKE and not step.having(Op.ORDER):
        return "Nothing says in which order they are to be taken."
    if label is Label.IF and len(flow.goals) > 1:
        return "It is not sure which of the changes this is a condition for."
    if label in (Label.WHERE, Label.IF, Label.ORDER) and not _agrees(sentence, place, words):
        return unsure
    if any(check(sentence, place, words) for check in (_is_reversed, _is_guessed, _drops_a_filter)):
        return unsure
    if first.excludes and isinstance(first.value, str) and first.value.lstrip("#").isdigit():
        return unsure  # a number is seldom a name, and may well be a part of one
    if isinstance(first.value, str) and root(first.value.lower()) in roots(first.field):
        return unsure  # the field may have been chosen only since the value sounds like its name
    holder, is_nested, _ = first.field.partition(".")
    is_presence = is_nested and first.op in (Test.EMPTY, Test.SET)
    if is_presence and not any(_is_like(w.removeprefix("un"), roots(holder)) for w in said):
        return unsure  # "login" alone does not say whose is missing
    is_spelt = label in (Label.WHERE, Label.IF) and _is_spelt(place, said)
    rest = _unaccounted(sentence, place, words) if label in _TESTS_AND_ORDERS else []
    if label in (Label.ORDER, Label.TAKE) and rest:  # "oldest draft" has a filter in it
        return unsure
    # These tests need no word of their own, so a word that is left may be a value or a comparison.
    is_plain = _has_a_number(first) and (first.op == Test.EQUAL or first.value == 0)
    if (first.op in (Test.EMPTY, Test.SET) or is_plain) and rest:
        return unsure
    if (label is Label.IF and not is_spelt) or len(rest) > 1 or any(map(sentence.is_a_value, rest)):
        return unsure
    least = _SURE if label is Label.WHERE and not is_spelt else _FAIRLY_SURE if rest else _LIKELY
    return "" if place.probability > least else unsure


def _unsure(place: Placed) -> str:
    return f"It is not sure that this means: {', '.join(map(str, place.operators))}."


def _agrees(sentence: Sentence, place: Placed, words: range) -> bool:
    """Whether an operator excludes exactly where its words do, as with "except" or "not"."""
    first, said = place.operators[0], [sentence.words[n] for n in words]
    if "or" in said:
        return False
    is_about_a_name = isinstance(first.value, str) and (first.excludes or first.op in _POSITIVE)
    if not (is_about_a_name or first.kind is Op.ORDER):
        return True
    value = sentence.places(place.mention.value) if is_about_a_name else ()
    denials = list(sentence.matches(WORDS["excluding"], set(words).difference(value)))
    if not denials and {"and", ","} & {said[0], sentence.words[words[0] - 1]}:
        denials = list(sentence.matches(WORDS["excluding"], range(words[0])))[-1:]  # "… and Ben"
    if any(each.excludes for each in place.operators):
        return len(denials) == 1 or (not denials and said[-1].startswith(("un", "non")))
    return not denials


def _is_reversed(sentence: Sentence, place: Placed, words: range) -> bool:
    """Whether a number's test, or an order, goes another way than words such as "over" say."""
    first = place.operators[0]
    is_a_bound = _has_a_number(first) and len(place.operators) == 1
    if not (first.kind is Op.ORDER or (first.kind in (Op.WHERE, Op.IF) and is_a_bound)):
        return False
    # "At least" is upward, though "least" is downward, so the longest entry counts.
    found = [(e, way) for way in _WAYS for e in sentence.matches(WORDS[way], words)]
    said = {way for e, way in found if not any(set(e) < set(other) for other, _ in found)}
    if len(said) != 1:
        return False
    is_denied = first.kind is not Op.ORDER and any(sentence.matches(WORDS["excluding"], words))
    return (first.op in _WAYS[said.pop()]) == is_denied or first.op == Test.EQUAL


def _is_guessed(sentence: Sentence, place: Placed, words: range) -> bool:
    """Whether a bound's words lack its direction, or disagree on whether it is strict."""
    first, *others = place.operators
    is_a_bound = any(first.op in tests for tests in _WAYS.values()) and first.kind is not Op.ORDER
    if others or not (is_a_bound and _has_a_number(first) and first.value):
        return False
    denials = list(sentence.matches(WORDS["excluding"], words))
    rest = set(words).difference(*denials)  # "other than" compares nothing
    is_compared = any(sentence.words[n] in ("than", "<", ">") for n in rest)
    if not (is_compared or any(any(sentence.matches(WORDS[way], rest)) for way in _WAYS)):
        return True
    is_inclusive = any(sentence.matches(WORDS["inclusive"], rest)) != bool(denials)
    return is_inclusive != (first.op in (Test.AT_LEAST, Test.AT_MOST))


def _drops_a_filter(sentence: Sentence, place: Placed, words: range) -> bool:
    """Whether words that the graph knows are left over, as where "spicy Thai" is one filter."""
    known = {n for each in place.mention.known for n in sentence.places(each)}
    return bool(known and known.intersection(_unaccounted(sentence, place, words)))


def _unaccounted(sentence: Sentence, place: Placed, words: range) -> list[int]:
    """The places of an operator's words that are not its value, its field or its comparison."""
    first = place.operators[0]
    said = (each.phrase for each in place.operators if each.phrase != place.mention.phrase)
    known = {n for phrase in said if phrase for n in sentence.places(phrase)}
    if place.mention.value == place.mention.phrase and isinstance(first.value, str):
        known.update(words)
    if first.kind not in (Op.WHERE, Op.IF):
        known = {
            n for n in words if sentence.words[n].endswith("est") or read_number(sentence.words[n])
        }
    for name in ("excluding", "comparing", "ranks"):
        known.update(*sentence.matches(WORDS[name], words))
    own = roots(f"{first.field} {place.operand.choice or ''}")
    rest = ((n, sentence.words[n]) for n in words if n not in known)
    content = ((n, word) for n, word in rest if word[0].isalnum() and word not in FUNCTION_WORDS)
    return [n for n, word in content if not _is_like(word.removeprefix("un"), own)]


def _is_spelt(place: Placed, said: Sequence[str]) -> bool:
    """Whether the words have the test's value, or else the name of what it looks at."""
    first = place.operators[0]
    if place.operand.choice is not None:
        return any(_is_like(w.removeprefix("un"), roots(str(place.operand.choice))) for w in said)
    is_name = isinstance(first.value, str) and first.phrase == place.mention.value
    field = roots(first.field) - set(map(root, FUNCTION_WORDS))
    is_named = any(
        _is_like(word, field) or _is_like(word.removeprefix("un"), field) for word in said
    )
    return is_named or (is_name and place.mention.label is Label.WHERE)


def _has_a_number(operator: Operator) -> bool:
    return type(operator.value) in (int, float)  # a bool is an int too


def _is_like(word: str, own: frozenset[str]) -> bool:
    return any(root(word) == each or root(word)[:_STEM] == each[:_STEM] for each in own)
