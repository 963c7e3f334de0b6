"""Carrying out flows: questions, consent, calls and traces."""
