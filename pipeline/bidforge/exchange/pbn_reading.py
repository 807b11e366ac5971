"""Reading PBN 2.1's import format, and the ways in which programs stray from it."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from bidforge.bridge.calls import parse_call
from bidforge.bridge.cards import SEATS, parse_seat
from bidforge.errors import AuctionError, BidforgeError
from bidforge.exchange.records import (
    BoardRecord,
    RecordFault,
    is_closed,
    passed_out,
    read_hands,
    read_vulnerability,
    usual_dealer,
    without_spare_passes,
)

Tags = dict[str, tuple[str, str, int]]  # by lower-case name: the value, the section after it, and its offset

_IDENTITY = {"board", "dealer", "vulnerable", "deal"}
_WANTED = "(?i:board|dealer|deal|vulnerable|auction|doubledummytricks|optimumresulttable)"
_UNKNOWN = ("", "?", "-")
_ABSENT = ("", "", 0)
# A brace comment may hold empty lines and tags. One that meets a deal and then another `{` was never closed.
_COMMENT = r"\{[^{}]*+\}|\{(?:(?:(?!\n\[Deal )[^{}])*+\{){1,20}+[^{}]*+\}|;.*|%(?<![^\n]%).*"
_UNCLOSED = r"\{(?:[^\n]++|\n(?![\n\[]))*+"
_ROWS = r'[^\[{;%"\n]++(?:\n\w[^\[{;%"\n]*+)*+'
_TEXT = rf'{_ROWS}|\n(?![^\S\n]*\n)|{_COMMENT}|{_UNCLOSED}|"[^"\n]*+"?|%'
_MORE_ROWS = r"\n\s*+(?=(?i:[1-7][CDHSN]T?|pass|xx?|ap|[NESW])\b)"  # after an empty line that should not be there
# A value runs to the quote before the bracket, since programs forget to escape quotes and backslashes.
_SKIPPED = rf'\[(?!\s*+{_WANTED}\s*+")(?:\s*+\w++\s*+"(?:[^"\n]*+"\](?:\n(?=\[))?|.*?"\s*+\]|.*))?|{_TEXT}'
_TAG = rf'\[\s*+(\w++)\s*+"(?:(.*?)"\s*+\]|.*)((?:{_TEXT}|{_MORE_ROWS})*+)'
_TOKEN = re.compile(rf"(?:{_SKIPPED})*+(?:{_TAG}|\n\s*\n|\Z)")
_ANNOTATION = re.compile(rf'{_COMMENT}|"[^"\n]*"|=[^=\s]*=|=\d+|\$\d+|!|\?|\*|\+|,')
_ALL_PASS, _NOT_YET, _IRREGULAR, _NO_CALL = range(-4, 0)
_STRAINS = {"C": 0, "D": 1, "H": 2, "S": 3, "N": 4, "NT": 4}
_COLUMNS = ("declarer", "denomination", "result")


def _words(section: str) -> list[str]:
    return _ANNOTATION.sub(" ", section).split()


def _add(game: Tags, more: Tags) -> None:
    """A repeated tag is ignored, unless the first was an auction with no calls."""
    for name, tag in more.items():
        if name not in game or (name == "auction" and not _words(game[name][1])):
            game[name] = tag


def _blocks(text: str) -> Iterator[tuple[Tags, bool]]:
    """Runs of the tags that matter, and whether an empty line came first. A repeated tag also starts a run."""
    tags: Tags = {}
    apart = True
    for token in _TOKEN.finditer(text):
        name, value, section = token.groups("")
        name = name.lower()
        if not name or name in tags:
            if tags:
                yield tags, apart
            tags, apart = {}, not name
        if name:
            tags[name] = (value.strip() if token[2] is not None else "[unclosed tag", section, token.start(1))


def _is_other_table(game: Tags) -> bool:
    """Match records give the second room's auction without saying again which board it is."""
    return "auction" in game and _IDENTITY.isdisjoint(game)


def _games(text: str) -> Iterator[Tags]:
    """Mend the boundaries: an empty line may be missing between two games, or be there inside one."""
    game: Tags = {}
    for tags, apart in _blocks(text):
        shared = game.keys() & tags.keys()
        renumbered = "board" in shared and game["board"][0] != tags["board"][0]
        redealt = "deal" in shared and len(shared & _IDENTITY) >= min(len(game.keys() & _IDENTITY), 2)
        if (apart and (shared or _is_other_table(game))) or renumbered or redealt:
            yield game
            game = tags
        else:
            _add(game, tags)
    yield game


def _inherit(game: Tags, before: dict[str, str], last: dict[str, str], standing: set[str]) -> dict[str, str]:
    """The game's values. `#` repeats the last value of a tag, and `##text` also stands for later games."""
    values = {name: last[name] for name in standing}
    if _is_other_table(game):
        values |= {name: before[name] for name in _IDENTITY & before.keys()}
    for name, (value, _, _) in game.items():
        if value.startswith("##"):
            standing.add(name)
            value = value[2:] or last.get(name, "")
        elif value == "#":
            value = last.get(name, "")
        values[name] = last[name] = value
    return values


@lru_cache(maxsize=1024)
def _call(word: str) -> int:
    if word.startswith("^"):
        return _IRREGULAR
    if not word.strip("-"):
        return _NOT_YET
    try:
        return _ALL_PASS if word.upper() in ("AP", "ALLPASS", "ALL") else parse_call(word)
    except AuctionError:
        return _NO_CALL


def _auction(section: str) -> tuple[int, list[int]]:
    """How many seats wait before the first call, and the calls."""
    words = _words(section)
    calls = list(map(_call, words))
    if min(calls, default=0) >= 0:
        return 0, without_spare_passes(calls)
    waiting, made, skipped = 0, [], False
    for word, call in zip(words, calls, strict=True):
        if call >= 0:
            if skipped:
                raise AuctionError("'-' stands between two calls (write a pass as Pass)")
            made.append(call)
        elif call == _NOT_YET:
            waiting, skipped = waiting + (not made), bool(made) and not is_closed(made)
        elif call == _ALL_PASS:
            made = passed_out(made)
        elif call == _IRREGULAR:
            raise AuctionError("it has an insufficient bid or a call out of turn")
        elif is_closed(made):  # what follows is not part of the game
            break
        else:
            parse_call(word)
    return waiting, without_spare_passes(made)


_seat = lru_cache(maxsize=64)(parse_seat)


def read_pbn(text: str) -> Iterator[BoardRecord | RecordFault]:
    """Each game that has a deal, or why it cannot be read."""
    values: dict[str, str] = {}
    last: dict[str, str] = {}
    standing: set[str] = set()
    line, counted = 1, 0

    def line_of(name: str) -> int:
        nonlocal line, counted
        offset = (game.get(name) or next(iter(game.values())))[2]
        line += text.count("\n", counted, offset) - text.count("\n", offset, counted)
        counted = offset
        return line

    for game in _games(text):
        values = _inherit(game, values, last, standing)
        label, deal, dealer_tag = values.get("board", ""), values.get("deal", ""), values.get("dealer", "")
        label = "" if label in _UNKNOWN else label
        reading = "deal"
        try:
            first, _, cards = deal.rpartition(":")
            if not game or not cards.strip("-.? "):
                if game and (label or _words(game.get("auction", _ABSENT)[1])):
                    raise BidforgeError("it has no deal")
                continue  # a heading for the file
            first_seat = _seat(first or "N")
            hands = read_hands(cards.split(), first_seat)
            reading = "vulnerable"
            vul = read_vulnerability(values.get("vulnerable", ""), label)
            reading = "dealer"
            dealer = None if dealer_tag in _UNKNOWN else _seat(dealer_tag)
        except BidforgeError as error:
            yield RecordFault.left_out(line_of(reading), label, error)
            continue
        at, column = line_of("auction" if "auction" in game else "deal"), values.get("auction", "")
        caller = None
        try:
            caller = None if column in _UNKNOWN else _seat(column)
            waiting, calls = _auction(game.get("auction", _ABSENT)[1])
            caller = dealer if caller is None else (caller + waiting) % 4
            if calls and caller is not None and dealer not in (None, caller):
                raise AuctionError(f"{SEATS[caller]} calls first, but {SEATS[dealer or 0]} is the dealer")
        except BidforgeError as error:
            yield RecordFault.auction_left_out(at, label, error)
            calls = []
        if dealer is None:
            dealer = usual_dealer(label, first_seat) if caller is None else caller
        table = game.get("optimumresulttable", _ABSENT)[1]
        heading = values["optimumresulttable"] if table.strip() else game.get("doubledummytricks", _ABSENT)[0]
        yield BoardRecord(at, label, dealer, vul, hands, bytes(calls), (heading, table.strip()))


def read_table(heading: str, rows: str) -> np.ndarray | None:
    """Tricks by strain and declarer, from an OptimumResultTable or else a DoubleDummyTricks tag; None if incomplete."""
    tricks = np.full((5, 4), -1)
    try:
        if rows:
            columns = [name.partition("\\")[0].strip("+- ").lower() for name in heading.split(";")]
            cells = re.sub(rf'{_COMMENT}|"', " ", rows).upper().split()
            seats, strains, results = (cells[columns.index(name) :: len(columns)] for name in _COLUMNS)
            for seat, strain, result in zip(seats, strains, results, strict=True):
                tricks[_STRAINS[strain], SEATS.index(seat)] = int(result)
        else:  # North, South, East and West, each from notrump down to clubs
            tricks[::-1, [0, 2, 1, 3]] = np.array([int(digit, 16) for digit in heading]).reshape(4, 5).T
    except KeyError, ValueError, OverflowError:
        return None
    # Hand records that list only the makeable contracts write 0 or 1 for all the others.
    only_makeable = tricks.min() <= 1 and not ((tricks > 1) & (tricks < 7)).any()
    return None if tricks.min() < 0 or tricks.max() > 13 or only_makeable else tricks.astype(np.uint8)
