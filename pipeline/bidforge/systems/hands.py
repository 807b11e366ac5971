"""Test hands for lines that give none. They are kept beside the system: `sayc.hands` for `sayc.bids`."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from bidforge.bidding.patterns import parse_pattern
from bidforge.bridge.calls import CALL_NAMES, DOUBLE, PASS, REDOUBLE, format_calls, parse_calls
from bidforge.errors import EntryError
from bidforge.systems.expanding import Fields
from bidforge.systems.reading import file_text

HANDS_SUFFIX = ".hands"


class Example(NamedTuple):
    """One row of a hands file."""

    id: str
    auction: str
    call: str  # for the reader: the id alone finds the entry
    hand: str
    vul: str
    switch: str = ""  # the row holds only while this convention is on (`+name`) or off (`-name`)


def read_examples(path: Path) -> Iterator[Example]:
    for number, line in enumerate(file_text(path).split("\n") if path.is_file() else (), 1):
        if line.strip()[:1] not in ("", "#"):
            cells = [cell.strip() for cell in line.split("|")]
            if len(cells) not in (5, 6):
                raise EntryError(f"{path}:{number}: a row is id | auction | call | hand | vulnerability")
            yield Example(*cells)


def format_examples(examples: Iterable[Example]) -> str:
    rows = [" | ".join(example).removesuffix(" | ") for example in examples]
    return "\n".join(["# Written by `bidforge hands`: id | auction | call | hand | vulnerability | switch", *rows, ""])


def _may_follow(calls: list[int], call: int) -> bool:
    acted = [(len(calls) - place, made) for place, made in enumerate(calls) if made != PASS]
    if call in (DOUBLE, REDOUBLE):
        return bool(acted) and acted[-1][0] % 2 == 1 and (acted[-1][1] > REDOUBLE, acted[-1][1] == DOUBLE)[call - 1]
    return call == PASS or call > max(calls, default=PASS)


def auctions_along(calls: list[int], steps: tuple[int, ...]) -> Iterator[list[int]]:
    """The ways to go on from some calls by a pattern's steps, lowest calls first."""
    dead = set()  # what is legal next depends only on the highest bid and the kinds of the last three calls

    def along(calls: list[int], place: int) -> Iterator[list[int]]:
        if place == len(steps):
            yield calls
            return
        state, found = (place, max(calls, default=PASS), *(min(call, REDOUBLE + 1) for call in calls[-3:])), False
        for call in () if state in dead else CALL_NAMES:
            goes_on = call != PASS or len(calls) < 3 or any(calls[-2:])
            if steps[place] >> call & 1 and goes_on and _may_follow(calls, call):
                leads_on = False
                for auction in along([*calls, call], place + 1):
                    found = leads_on = True
                    yield auction
                if call > REDOUBLE and not leads_on:  # nor will a higher bid
                    break
        if not found:
            dead.add(state)

    return along(calls, 0)


def _first_auction(fields: Fields, entries: list[Fields], depth: int = 0) -> list[int]:
    if "test_auction" in fields:
        return parse_calls(fields["test_auction"])
    anchor, steps = parse_pattern(fields["where"])
    setter = next((f for f in entries if anchor == "@" + f["tag"] and " " not in f["call"]), None)
    before = _first_auction(setter, entries, depth + 1) + parse_calls(setter["call"]) if setter and depth < 9 else []
    return next(auctions_along(before, steps), before)


def add_test_hands(entries: list[Fields], files: list[Path], on: Collection[str]) -> None:
    """Give each entry the last row that holds for it, and an auction to a line that gives only a hand."""
    examples = {
        example.id: example
        for path in files
        for example in read_examples(path.with_suffix(HANDS_SUFFIX))
        if not example.switch or (example.switch[1:] in on) == (example.switch[0] == "+")
    }
    for fields in entries:
        example = examples.get(fields["id"])
        if example and "test_hand" not in fields:
            fields |= {"test_hand": example.hand, "test_auction": example.auction, "test_vul": example.vul}
    for fields in entries:
        if "test_hand" in fields and "test_auction" not in fields:
            fields["test_auction"] = format_calls(_first_auction(fields, entries))
