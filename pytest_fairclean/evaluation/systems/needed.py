"""Which of the source's columns some systems may read."""

from collections.abc import Hashable

from .specs import Predictions


def columns_needed(*systems: object) -> list[Hashable] | None:
    """List the columns of stored predictions, or return None if any system may read them all."""
    stored = [system for system in systems if isinstance(system, Predictions)]
    if len(stored) < len(systems):
        return None
    return [each.column for each in stored if each.column is not None]
