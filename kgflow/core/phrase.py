"""Words of an utterance."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Phrase:
    """Words of an utterance as typed, and the characters that they span."""

    text: str
    start: int
    end: int

    def overlaps(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end
