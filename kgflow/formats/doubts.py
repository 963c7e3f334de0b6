"""Doubts as plain lines, for the formats that have no place of their own for one."""

from kgflow.core.flow import Flow
from kgflow.formats.text import printable


def doubt_notes(flow: Flow, rank: int | None = None) -> list[str]:
    about = f" about flow {rank}" if rank else ""
    return [f"Doubt{about}: {printable(doubt)}" for doubt in flow.doubts]
