"""Many lists of a vocabulary's words, laid end to end so that one NumPy call serves them all."""

from collections.abc import Sequence

import numpy as np

from kgflow.networks.encoders import Numbers, Vectors


class WordLists:
    """No list may be empty."""

    def __init__(self, lists: Sequence[Sequence[int] | Numbers]) -> None:
        self._words = np.concatenate(lists) if lists else np.zeros(0, int)
        self._starts = np.cumsum([0, *map(len, lists)])[:-1]

    def likeness(self, alike: Vectors) -> Vectors:
        """[lists, words]: of each word of a request to the nearest in each list."""
        return np.maximum.reduceat(alike[self._words], self._starts)

    def sums(self, values: Vectors) -> Vectors:
        """[lists]: from a value for each word of the vocabulary."""
        return np.add.reduceat(values[self._words], self._starts)
