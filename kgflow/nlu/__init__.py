"""From an utterance to its requests: the goal of each, and what its words may fill."""
