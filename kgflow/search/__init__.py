"""Flows from costs: lazy, best-first AND/OR search. It knows no language and no SHACL."""
