"""What kgflow raises. Each message says what is wrong, where, and the remedy."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class KgflowError(Exception):
    """The base of every error that bad input causes."""


class InputError(KgflowError):
    """A file, a name or an argument cannot be used as it is."""


class CatalogError(KgflowError):
    """A catalog is well-formed RDF, but planning would misread it."""


class QueryError(KgflowError):
    """A SPARQL query or a SHACL shape cannot be run."""


class EndpointError(KgflowError):
    """A SPARQL store did not give a whole answer."""


class ReasonerError(KgflowError):
    """The OWL reasoner cannot run."""


class ModelError(KgflowError):
    """A model or its encoder cannot be loaded or saved."""


class CallError(KgflowError):
    """A call failed. A function raises it to say that nothing has changed, unless `unsure`."""

    def __init__(self, message: str, *, unsure: bool = False) -> None:
        super().__init__(message)
        self.unsure = unsure


class NeedsAnswer(Exception):
    """Raised by a read or a `prepare` to have the user asked. It is then called again.

    The answer becomes the input `key`, or in a list takes the place of `replacing`.
    """

    def __init__(
        self, key: str, problem: str = "", options: Sequence[str] = (), replacing: str | None = None
    ) -> None:
        super().__init__(problem)
        self.key, self.problem, self.options, self.replacing = key, problem, options, replacing


def did_you_mean(word: str, known: Iterable[str], *, cutoff: float = 0.6) -> str:
    """A sentence that names the known word nearest to `word`, or "" where none is near."""
    names = sorted(set(known))
    near = get_close_matches(word.casefold(), {name.casefold() for name in names}, 1, cutoff)
    # Case decides only between names such as kgf:Action and kgf:action.
    spellings = get_close_matches(word, [name for name in names if name.casefold() in near], 1, 0)
    return f" Did you mean {spellings[0]}?" if spellings else ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
