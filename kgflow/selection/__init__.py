"""Which of the flows that search finds are shown, and in which order."""
