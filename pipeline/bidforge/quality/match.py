"""Playing a match."""

from bidforge.match.duplicate import play_match

__all__ = ["play_match"]
