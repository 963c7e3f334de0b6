"""What an action's method, path and label say of it."""

import re

from kgflow.core.action import Action
from kgflow.core.wire import Http, plain_path
from kgflow.nlu.outlining.lemmas import content_words, is_routine, lemma

_DEEDS = {"create": "create", "delete": "delete", "remove": "delete"}
_DEEDS |= dict.fromkeys(("update", "edit", "modify"), "update")


def path_of(action: Action) -> str:
    return plain_path((action.http or "").partition(" ")[2])


def path_words(action: Action) -> list[str]:
    return content_words(re.sub(r"\{[^}]*\}|\bv\d\w*", " ", path_of(action)))


def variables(action: Action) -> list[str]:
    return re.findall(r"\{([^}]+)\}", action.http or "")


def is_on_one(action: Action) -> bool:
    return path_of(action).endswith("}")


def last_noun(action: Action) -> list[str]:
    """What it lists, or acts on one of. There may be none."""
    if is_on_one(action):
        literals = [each for each in path_of(action).split("/") if "{" not in each]
        return content_words("".join(literals[-1:]))[-1:]
    return last_path_word(action)


def last_path_word(action: Action) -> list[str]:
    """Routine words aside. There may be none."""
    return [word for word in path_words(action) if not is_routine(word)][-1:]


def verbs_of(action: Action) -> list[str]:
    """What a write may be said to do: its label's first word, or the word that ends its path."""
    is_delete = kind_of_call(action) == "delete"
    return [*content_words(action.label)[:1], *([] if is_delete else path_words(action)[-1:])]


def kind_of_call(action: Action) -> str:
    if action.read_only or not isinstance(action.binding, Http):
        return "read" if action.read_only else "write"
    method, last = action.binding.method, path_of(action).rpartition("/")[2]
    deed = _DEEDS.get(lemma(action.label.partition(" ")[0].lower()))
    if method == "POST":
        return deed or ("create" if lemma(last) != last else "act")
    if method == "PUT":  # one that says "create" replaces too
        options = sum(port.optional and port.wire.place == "body" for port in action.inputs)
        return deed if deed and deed != "create" else "update" if options > 2 else "act"
    return {"PATCH": "update", "DELETE": "delete"}.get(method, "write")
