"""The frequent auctions as BML system notes and as a BBOalert table."""

import re
from collections.abc import Iterator, Sequence

from bidforge.bidding.database import Database
from bidforge.bidding.wording import FORCING_WORDS, describe_condition
from bidforge.bridge.calls import CALL_NAMES, DOUBLE, PASS, REDOUBLE
from bidforge.exchange.frequent import Meaning, Turn, in_book_order, meanings, merged_text

_BIDS = {call: name[:2] for call, name in CALL_NAMES.items()}
_BML_CALLS = _BIDS | {PASS: "P", DOUBLE: "D", REDOUBLE: "R"}
_BBO_CALLS = _BIDS | {PASS: "--", DOUBLE: "Db", REDOUBLE: "Rd"}
# bml2html copies text into its page as it stands, and BBOalert runs what stands between two percent signs.
_BML_PLAIN = str.maketrans({"<": "‹", ">": "›", "\\": "/", "*": "∗", "[": "(", "]": ")"})
_BBO_PLAIN = str.maketrans({",": ";", "#": " no. ", "%": " per cent", "@": " at ", "\\": "/", "<": "‹", ">": "›"})
_SUIT = re.compile(r"(?<=[\d+]) (spade|heart|diamond|club)s?\b")
_BBO_BOX = 69  # characters in an explanation; any more would go to the chat, where partner could read them
_PRESS_ALERT = "@A"


def _plain(text: str, table: dict[int, str]) -> str:
    return " ".join(text.translate(table).split())


def _history(calls: Sequence[int]) -> str:
    """Their calls in parentheses; their passes are left out if they do nothing else."""
    theirs = [(len(calls) - place) % 2 == 1 for place in range(len(calls))]
    contested = any(they and call != PASS for they, call in zip(theirs, calls, strict=True))
    words = [
        f"({_BML_CALLS[call]})" if they else _BML_CALLS[call]
        for they, call in zip(theirs, calls, strict=True)
        if contested or not they
    ]
    return "-".join(words) + "-"


def bml(database: Database, turns: Sequence[Turn], title: str, stamp: str) -> Iterator[str]:
    """One table an auction: first those that we open, then those that they do."""
    yield f"#+TITLE: {_plain(title, _BML_PLAIN)}\n\n#+DESCRIPTION: {_plain(stamp, _BML_PLAIN)}\n"
    heading = ""
    for turn in sorted(in_book_order(turns), key=lambda turn: len(turn.calls) % 2):
        who = "They" if len(turn.calls) % 2 else "We"
        section = f"{who} open {CALL_NAMES[turn.calls[0]]}" if turn.calls else "Opening bids"
        if section != heading:
            heading = section
            yield f"\n* {heading}\n"
        yield f"\n{_history(turn.calls)}\n" if turn.calls else "\n"
        for call in turn.hands:
            yield f"{_BML_CALLS[call]:2} = {_plain(merged_text(meanings(database, turn, call)), _BML_PLAIN)}\n"


def _alert_text(meaning: Meaning) -> str:
    """The box has room for little, so a natural call starts with its ranges, and an alerted one with its name."""
    agreed = meaning.agreed
    has_strength = any(condition.feature == "hcp" for condition in agreed.ranges)
    shown = [describe_condition(condition) for condition in agreed.ranges if condition.low > 0]
    denied = [describe_condition(condition) for condition in agreed.ranges if condition.low <= 0]
    figures = [*shown, "" if has_strength else meaning.usually, *denied]
    words = [agreed.explanation.rstrip("."), "artificial" * agreed.artificial, FORCING_WORDS[agreed.forcing]]
    text = "; ".join(filter(None, words + figures if agreed.alert else figures + words[::-1]))
    text = _SUIT.sub(lambda suit: "!" + suit[1][0].upper(), _plain(text, _BBO_PLAIN))
    mark = _PRESS_ALERT * agreed.alert
    if len(text) > (room := _BBO_BOX - len(mark)):
        text = text[: next((place for gap in ("; ", " ") if (place := text.rfind(gap, 10, room + 1)) > 0), room)]
    return text + mark


def bboalert(database: Database, turns: Sequence[Turn], title: str, stamp: str) -> Iterator[str]:
    """A line with no leading passes holds in every seat, and the last match wins: so exceptions come after it."""
    yield f"BBOalert,{_plain(f'{title}: {stamp}', _BBO_PLAIN)}\n"
    for turn in in_book_order(turns):
        context = "".join(_BBO_CALLS[call] for call in turn.calls)
        for call in turn.hands:
            variants = meanings(database, turn, call)
            if call == PASS and not any(meaning.agreed.alert for meaning in variants):
                continue
            by_seat = {seat: _alert_text(meaning) for meaning in variants for seat in meaning.seats}
            for seat, text in sorted(by_seat.items()):
                if text != (by_seat.get(1, "") if seat > 1 else ""):
                    yield f"{'--' * (seat - 1)}{context},{_BBO_CALLS[call]},{text}\n"
