"""Corpora made from the templates in `sentences/`."""

import random
import re
from typing import Any

from rdflib import RDF, RDFS, XSD, BNode, Graph, Literal, Namespace, URIRef

import kgflow
from kgflow.namespace import KGF, as_words
from kgflow.networks.examples import Corpus, Example
from recipes.grammar import Grammar, read_toml
from recipes.styles import example, typed

PRACTICE = Namespace("urn:kgflow:practice:")
_PER_ACTION = 130
_DATATYPES = {
    "<date>": XSD.date,
    "<clock>": XSD.time,
    "<moment>": XSD.dateTime,
    "<count>": XSD.integer,
}
_PHRASES = {
    "date": ["<on_day>", "<on_day>", "<bare_day>", "<bare_day>", "THE <the_day>"],
    "moment": ["<bare_day> at <clock>", "<on_day> (at |)<clock>", "<clock> <bare_day>", "<clock>"],
}
_SMALL_NUMBERS = {"1": "one", "2": "two", "3": "three", "4": "four", "5": "five", "6": "six"}


def assistant_examples(
    catalog: kgflow.Catalog, grammar: Grammar, rng: random.Random
) -> list[Example]:
    goals = read_toml("assistant.toml")
    grammar.phrases |= goals.pop("phrases")
    examples = []
    for name, spec in goals.items():
        grammar.phrases |= spec.get("phrases", {})
        goal = None if name == "out_of_scope" else catalog.action(name)
        for _ in range(spec["count"]):
            template = f"({rng.choice(spec['say'])})"
            if goal and name != "send_email" and not template.endswith("?)"):
                template += "<thanks>"
            if goal and rng.random() < 0.05:
                template = f"<context>(, |. |, so | and ){template}"
            examples.append(example(typed(grammar.segments(template), rng), goal))
    return examples


def practice_corpus(specs: dict[str, Any], grammar: Grammar, rng: random.Random) -> Corpus:
    grammar.phrases |= _PHRASES
    catalog = kgflow.load(_graph(specs, rng))
    examples = [
        example(typed(grammar.segments(_template(spec, grammar, rng)), rng), catalog.action(name))
        for name, spec in specs.items()
        if "say" in spec
        for _ in range(_PER_ACTION)
    ]
    return Corpus(catalog, examples)


def _inputs(spec: dict[str, Any]) -> list[tuple[str, ...]]:
    """Each input's key, flags, values, description and wording."""
    return [
        (key.rstrip("?*"), key[len(key.rstrip("?*")) :], *line.split("; "))
        for key, line in spec.get("in", {}).items()
    ]


def _template(spec: dict[str, Any], grammar: Grammar, rng: random.Random) -> str:
    """A request that gives some of the inputs, in one sentence or in several."""
    objects, parts, afterthoughts = [], [], []
    for key, flags, values, description, wording in _inputs(spec):
        is_object = not parts and not re.search(r"\b(a|an|the|my|me)\b", spec["say"])
        if rng.random() > (0.35 if "?" in flags else 0.95 if is_object else 0.6):
            continue
        if values.startswith("= "):
            choice = rng.choice(values[2:].split(", "))
            values = rng.choice([choice, choice.lower(), _SMALL_NUMBERS.get(choice, choice)])
        words = grammar.expand(values.removeprefix("flag ")) if values[0] != "@" else ""
        article, words = ("the ", words[4:]) if words.startswith("THE ") else ("", words)
        marked = f"{article}{{{key}:{re.sub(r'[()|<>]', '', words)}}}"
        said = re.sub(r"(?<![a-z])_(?![a-z])", marked, f"({wording})")
        if is_object and not objects:
            objects.append(said)
        elif values[0] != "@" and not values.startswith("flag ") and rng.random() < 0.15:
            name = rng.choice([as_words(key), description.lower().removeprefix("the ")])
            tells = f"(The|My) {name} (is|will be|should be) {marked}"
            afterthoughts.append(
                f"({tells}|(I want it|It should be|Make it|I'd like that|It's) {said})"
            )
        else:
            parts.append(said)
    if rng.random() < 0.5:
        rng.shuffle(parts)
    opening = "<context>(. |, so |, )" if rng.random() < 0.12 else ""
    head = f"{opening}<please>({spec['say']})"
    if parts and not objects and rng.random() < 0.15:  # "hotel in Oslo"
        head = re.split(r"\b(?:an?|the|my) ", grammar.expand(spec["say"]))[-1]
    sentence = " ".join([head, *objects, *parts])
    return ". ".join([sentence, *afterthoughts]) + "<thanks>"


def _graph(specs: dict[str, Any], rng: random.Random) -> Graph:
    graph = Graph()

    def port(owner: URIRef, side: URIRef, key: str, type: URIRef) -> BNode:
        node = BNode()
        graph.add((owner, side, node)).add((node, KGF.key, Literal(key))).add(
            (node, KGF.type, type)
        )
        return node

    def shared_type(name: str) -> URIRef:
        iri = PRACTICE[name.replace(" ", "_")]
        graph.add((iri, KGF.opaque, Literal(name.endswith("Id"))))
        return iri

    for name, spec in specs.items():
        action = PRACTICE[name]
        graph.add((action, RDF.type, KGF.Action)).add((action, RDFS.comment, Literal(spec["text"])))
        graph.add((action, KGF.helper, Literal("helper" in spec)))
        graph.add((action, KGF.readOnly, Literal("helper" in spec or "read" in spec)))
        if "gives" in spec:
            port(action, KGF.output, "result", shared_type(spec["gives"]))
        for key, flags, values, description, _ in _inputs(spec):
            type = shared_type(values[1:]) if values[0] == "@" else PRACTICE[f"{name}:{key}"]
            node = port(action, KGF.input, key, type)
            graph.add((node, RDFS.comment, Literal(description)))
            graph.add((node, KGF.optional, Literal("?" in flags)))
            graph.add((node, KGF.many, Literal("*" in flags)))
            if values.startswith(("= ", "flag ")):
                for choice in values[2:].split(", ") if values[0] == "=" else (True, False):
                    graph.add((type, KGF.choice, Literal(choice)))
            elif values in _DATATYPES and rng.random() < 0.6:  # authors often declare none
                graph.add((type, KGF.datatype, _DATATYPES[values]))
    return graph
