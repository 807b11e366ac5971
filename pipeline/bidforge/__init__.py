"""A contract-bridge bidder whose every call comes from an entry that a player can read."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bidforge.errors import BidforgeError

if TYPE_CHECKING:
    from bidforge.bidding.bidder import Bidder, Choice

__all__ = ["Bidder", "BidforgeError", "Choice"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that each command pays only for what it imports.
    if name in ("Bidder", "Choice"):
        return getattr(import_module("bidforge.bidding.bidder"), name)
    raise AttributeError(f"module 'bidforge' has no attribute {name!r}")
