"""Whether the sentence has a verb for each write, with the thing that it changes as the object."""

from collections.abc import Iterator
from dataclasses import dataclass

from kgflow.core.flow import Doubt
from kgflow.core.operators import Op
from kgflow.core.step import Source
from kgflow.planning.doubts.meaning import Sense
from kgflow.planning.doubts.sentence import Said, Sentence
from kgflow.planning.doubts.writes import Write
from kgflow.text.lexicon import EFFECTS, INPUTS, SENSES, WORDS, root
from kgflow.text.parsers import Kind

_WISHES = (["should", "be"], ["must", "be"], ["needs", "to", "be"], ["has", "to", "be"])


@dataclass(frozen=True, slots=True)
class _Verb:
    places: range
    sense: Sense
    is_own: bool
    """Whether the verb is the action's own, and not just any word for its effect."""


def verb_doubts(sentence: Sentence, write: Write) -> Iterator[Doubt]:
    taken = sentence.verbs  # by earlier writes
    if write.step.having(Op.ADD) and (adding := _adding_verb(sentence)):
        taken.update(adding)
        sentence.explained.update(adding)
        return
    verbs = [verb for verb in _verbs(sentence, write) if verb.places[0] not in taken]
    faults = [_fault(sentence, write, verb) for verb in verbs]
    if not verbs:
        first = [n for n in sorted(sentence.free - taken) if sentence.is_content(n)]
        first = [n for n in first if sentence.opens_clause(n) and n not in sentence.explained][:1]
        removes = any(sentence.words[place] in EFFECTS["delete"] for place in first)
        is_idle = write.meaning.effect == "update" and not write.has_changes
        if write.is_believed and not (removes or is_idle):
            sentence.explained.update(first)
        elif first:
            yield sentence.doubt(f"This is not what {write} does.", range(first[0], first[0] + 1))
        elif not (write.is_taught and write.meaning.effect == "create" and len(write.values) > 1):
            yield Doubt(f"Nothing in the sentence asks for {write}.")
        return
    best = faults.index(None) if None in faults else 0
    taken.update(verbs[best].places)
    sentence.explained.update(verbs[best].places)
    if fault := faults[best]:
        yield sentence.doubt(*fault)


def _adding_verb(sentence: Sentence) -> range | None:
    """The place of a verb such as "add" that opens a clause.

    It asks for an update that keeps a list's other members, whatever that update's label says.
    """
    found = (each for each in sentence.matches(SENSES["adding"]) if each[0] not in sentence.verbs)
    return next((each for each in found if sentence.opens_clause(each[0])), None)


def _verbs(sentence: Sentence, write: Write) -> Iterator[_Verb]:
    for place in sorted(sentence.free):
        before = sentence.word(place - 1)
        if before in WORDS["determiners"] or (before in WORDS["subjects"] and not write.is_taught):
            continue
        for sense in write.meaning.senses:
            yield from _at(sentence, write, sense, place)


def _at(sentence: Sentence, write: Write, sense: Sense, place: int) -> Iterator[_Verb]:
    words, one = sentence.words, range(place, place + 1)
    word, pair = words[place], " ".join(words[place : place + 2])
    if pair != word and pair in sense.verbs:
        yield _Verb(range(place, place + 2), sense, True)
    elif word in sense.verbs and word not in EFFECTS.get(sense.effect or "", ()):
        yield _Verb(one, sense, True)
    elif sense.effect and (length := EFFECTS[sense.effect].length_at(words, place)):
        yield _Verb(range(place, place + length), sense, False)
    elif sense.effect == "create" and (length := SENSES["indefinite"].length_at(words, place)):
        if sentence.word(place + length) in ("a", "an", "another"):
            yield _Verb(range(place, place + length), sense, False)
    elif wish := next((each for each in _WISHES if words[place : place + len(each)] == each), None):
        participle = root(sentence.word(place + len(wish)))
        verbs = {*sense.verbs, *(EFFECTS[sense.effect].entries if sense.effect else ())}
        has_verb = participle in map(root, verbs)
        if has_verb or sense.effect == "update":
            yield _Verb(range(place, place + len(wish) + has_verb), sense, True)
    elif (
        sentence.opens_clause(place) and sense.effect != "delete" and not word.endswith(("ed", "s"))
    ):
        is_noun = root(word) in sense.nouns and sense.effect == "create"  # "comment on issue 7"
        sets = any(
            place in each.places or root(word) in _verb_roots(write, each) for each in write.changes
        )
        if is_noun or (sets and sense.effect == "update"):
            yield _Verb(one, sense, True)


def _verb_roots(write: Write, said: Said) -> set[str]:
    """The roots of verbs that would set a value's input, as "assign" sets an assignee."""
    own = write.roots_of(write.port_for(said))
    return {each.removesuffix("e") for each in own} | own


def _fault(sentence: Sentence, write: Write, verb: _Verb) -> tuple[str, range] | None:
    sense, phrase = verb.sense, _object(sentence, verb.places)
    nouns = [n for n in phrase if sentence.is_content(n) and n not in sentence.explained]
    nouns = [n for n in nouns if sentence.words[n] not in WORDS["several"]]
    said = [n for n in sorted(sentence.free) if root(sentence.words[n]) in sense.nouns]
    not_it = f"This is not the thing that {write} changes."
    is_trusted = write.is_taught and sense.effect != "delete"
    if nouns and not is_trusted and (head := root(sentence.words[nouns[-1]])) not in sense.nouns:
        is_a_part = head in write.changed_roots
        is_whole = verb.is_own and head in write.named_roots
        if sense.effect == "delete" or not (is_a_part or is_whole or _links(write, sense)):
            return not_it, range(nouns[0], nouns[-1] + 1)
    if sense.needs_noun and not said:
        return f"This is not what {write} does.", verb.places
    match sense.effect:
        case "delete":
            return _removal_fault(sentence, write, verb, phrase, said)
        case "update" if not write.has_changes:
            return f"Nothing is said for {write} to change.", verb.places
        case "create" if not verb.is_own and (write.is_taught or not _links(write, sense)):
            return _creation_fault(sentence, write, verb, said)
    return None


def _removal_fault(
    sentence: Sentence, write: Write, verb: _Verb, phrase: range, said: list[int]
) -> tuple[str, range] | None:
    target, nouns = write.meaning.target, write.meaning.nouns
    names = [each for each in write.values if write.port_for(each) == target]
    own = [place for place in sorted(sentence.free) if root(sentence.words[place]) in nouns]
    heads = [n for n in phrase if sentence.is_content(n) and sentence.words[n] != "all"]
    in_part = f"{write.title} removes the thing itself, and not only a part or a link."
    for each in write.values:
        if each.places[0] in phrase and each not in names and not said and target:
            return f"This is not the thing that {write} removes.", each.places
        # "Remove the milestone from issue 15" leaves the milestone where it is.
        if _follows_from(sentence, each.places[0]) and write.only_leads_to_target(each):
            return in_part, each.places
    if phrase and not set(own).intersection(phrase):
        # In "the time of my meeting" and "Ana from my meeting", the meeting is to stay.
        owners = [*own, *(each.places[0] for each in names if each.kind is Kind.TEXT)]
        is_owned = heads and any(place >= phrase.stop for place in owners)
        if is_owned or any(_follows_from(sentence, place) for place in own if place > phrase[-1]):
            return in_part, phrase
        # So is the review in "Ana from the review", though one look-up takes them both.
        steps = [each.step for each in names if each.places[0] in phrase]
        later = (e for e in names if e.step in steps and e.kind is Kind.TEXT and not e.is_key)
        if any(e.places[0] >= phrase.stop and _follows_from(sentence, e.places[0]) for e in later):
            return in_part, phrase
    if not said and not names and not write.is_taught:
        return f"The sentence does not name the thing that {write} removes.", verb.places
    if write.meaning.is_on_all and not any(sentence.words[place].endswith("s") for place in said):
        return f"{write.title} removes them all.", range(phrase.start, phrase.stop) or verb.places
    source = write.meaning.source - nouns
    if source and len(names) == len(write.values) and source.isdisjoint(sentence.free_roots()):
        return f"{write.title} removes it only from something that is not named.", verb.places
    return None


def _creation_fault(
    sentence: Sentence, write: Write, verb: _Verb, said: list[int]
) -> tuple[str, range] | None:
    if write.is_taught and sentence.words[verb.places[0]] not in SENSES["altering"]:
        return None
    if write.is_taught or not said or sentence.words[verb.places[0]] in SENSES["linking"]:
        return f"{write.title} makes a new thing, which the sentence does not ask for.", verb.places
    # In "add Ben to the team" the team is there already.
    if all(_is_a_destination(sentence, place) for place in said):
        return f"{write.title} would make a new one.", range(said[0], said[0] + 1)
    return None


def _is_a_destination(sentence: Sentence, noun: int) -> bool:
    before = [sentence.word(n) for n in range(noun - 1, -1, -1)]
    opening = next((word for word in before if word in WORDS["prepositions"]), "")
    return opening in ("to", "in", "into", "on", "onto") and not sentence.words[noun].endswith("s")


def _follows_from(sentence: Sentence, place: int) -> bool:
    before = (sentence.word(n) for n in range(place - 1, -1, -1))
    words = (word for word in before if word in WORDS["prepositions"] and word != "of")
    return next(words, "") in WORDS["sources"]


def _links(write: Write, sense: Sense) -> bool:
    """Whether it adds a thing that exists to another, as a member to a team."""
    added = [each for each in write.changes if write.is_a_thing(write.port_for(each))]
    is_new = any(
        not INPUTS["titles"].entries.isdisjoint(write.roots_of(write.step.action.input(each.key)))
        and not write.is_a_thing(write.step.action.input(each.key))
        for each in write.step.inputs
        if each.source in (Source.UTTERANCE, Source.USER)
    )
    target = write.meaning.target
    is_named = any(write.port_for(each) == target for each in write.values)
    return sense.effect == "create" and not is_new and (bool(added) or is_named)


def _object(sentence: Sentence, verb: range) -> range:
    """The places of a verb's object: the words up to a preposition, without any possessor."""
    start = end = verb.stop
    while end < len(sentence.words):
        word = sentence.word(end)
        is_particle = end == verb.stop and word in ("up", "out", "off")
        if sentence.ends_clause(end) or (word in WORDS["prepositions"] and not is_particle):
            break
        if (
            word in (*WORDS["relations"].entries, "that", "which", "who", "i", "we")
            and end > verb.stop
        ):
            break
        end += 1
        start = end if word == "'s" else start
    return range(start, end)
