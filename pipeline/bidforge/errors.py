"""Errors whose message is meant for the user. The command line prints them on one line and exits with 2."""

from collections.abc import Iterable
from difflib import get_close_matches


class BidforgeError(ValueError):
    """Bad input, or stored data that cannot be used."""


class HandError(BidforgeError):
    """A hand or deal that is not thirteen different cards a seat."""


class AuctionError(BidforgeError):
    """A call that cannot be read, or that the laws do not allow."""


class EntryError(BidforgeError):
    """An entry that cannot be understood."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A hint naming the nearest known word, to append to a message; empty if none is near."""
    nearest = get_close_matches(word, list(known), n=1, cutoff=0.5)
    return f" (did you mean {nearest[0]!r}?)" if nearest else ""
