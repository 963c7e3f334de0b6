"""Fitting each network to annotated sentences, which needs no planner."""
