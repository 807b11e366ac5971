"""Boards to play it on."""

from bidforge.match.sources import validation_boards

__all__ = ["validation_boards"]
