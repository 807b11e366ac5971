"""Plain entries as rows of BidBase's table. An entry that it would count otherwise than we do is left out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import LAST_RESORT, Condition, Entry
from bidforge.bidding.explaining import options
from bidforge.bidding.features import HAND, NO_SUIT, PUBLIC, ROLES, feature
from bidforge.bidding.position import Position
from bidforge.bidding.wording import bounds
from bidforge.bridge.calls import CALL_NAMES, DOUBLE, PASS, REDOUBLE, format_calls, parse_calls
from bidforge.bridge.cards import BIDDER_VULNERABILITY, parse_hand
from bidforge.errors import EntryError
from bidforge.exchange.bidbase_reading import SUITS, VULNERABILITY
from bidforge.exchange.frequent import Turn
from bidforge.exchange.sheets import LeftOut
from bidforge.exchange.spreadsheet import as_text
from bidforge.exchange.vectors import feature_values

COLUMNS = (
    *("Pct_Used", "RoundOfBidding", "Player", "PB_Sort_Order", "Prior_Bids", "Bid_Order_Number", "Bid", "ConvID"),
    *("Dist_Pts", "Cust_Pts", "A_Cust", "K_Cust", "Q_Cust", "J_Cust", "T_Cust", "Winrs", "Losers", "QTs"),
    *("Stopped_Suits", "Shape", "Intermed", "xNum", "xHCP", "sNum", "sHCP", "hNum", "hHCP", "dNum", "dHCP"),
    *("cNum", "cHCP", "cmNum", "cmHCP", "Vul", "Pos", "Artificial", "Alert", "Explanation", "Test_Hand", "Asks"),
    *("DateOfEntry", "Best_Contract", "Num_Used", "Source", "ID", "HCP"),
)
MOST_TEXT = 50  # characters of prior bids, and of an explanation
_CALLS = {call: name[:2] for call, name in CALL_NAMES.items()} | {DOUBLE: "D", REDOUBLE: "R"}
_LETTERS = {suit: letter for letter, suit in SUITS.items()}
_COUNTED = {"aces": "1", "controls": "21", "kings": "01"}  # as custom points, from the ace down
_POSITIONS = {"passed_hand": "NY", "partner_passed": "UP"}
_SHAPES: dict[tuple[str, float, float], str] = {
    ("balanced", 1, 1): "b",
    ("balanced", 0, 0): "u",
    ("shortest", -math.inf, 1): "E",
    ("shortest", 0, 0): "v",
}
_PAIRS = {"longer_major": "sh", "longer_minor": "dc"}
_SIGNS = {(1, math.inf): ">", (0, math.inf): ">=", (-math.inf, 0): "<=", (-math.inf, -1): "<"}
_ANY_HAND = parse_hand("AK2.KQ2.A432.J32")
Cells = dict[str, str]


def _range(low: float, high: float) -> str:
    low = max(low, 0)
    return f"{low:g}" if low == high else f"{low:g}+" if high == math.inf else f"{low:g}-{high:g}"


def _suit_cells(letter: str, measure: str, low: float, high: float) -> Cells | None:
    if measure == "length":
        return {f"{letter}Num": _range(low, high)}
    if measure == "hcp":  # it cannot read a range from 0
        return {f"{letter}HCP": f"<{high + 1:g}" if low <= 0 else _range(low, high)}
    if measure in ("top3", "top5") and (high == math.inf or low == int(measure[-1])):
        return {f"{letter}HCP": f"{low:g}/{measure[-1]}"}
    if measure in ("ace", "king", "queen") and low == 1:
        return {f"{letter}HCP": measure[0].upper()}
    if measure.startswith("over_") and (low, high) in _SIGNS:
        return {f"{letter}Num": _SIGNS[low, high] + _LETTERS[measure.removeprefix("over_")].upper()}
    return None


def _cells(name: str, low: float, high: float) -> Cells | None:
    """What one condition on the hand or the seat is written as."""
    suit, _, measure = name.partition(".")
    if measure:
        return _suit_cells(_LETTERS[suit], measure, low, high) if suit in _LETTERS else None
    if name in ("hcp", "distribution"):
        return {"HCP" if name == "hcp" else "Dist_Pts": f"<{high + 1:g}" if low <= 0 else _range(low, high)}
    if name in _COUNTED and (low <= 0 or high == math.inf):
        weights = {f"{honour}_Cust": weight for honour, weight in zip("AK", _COUNTED[name], strict=False)}
        return weights | {"Cust_Pts": f"<{high + 1:g}" if low <= 0 else f"{low:g}"}
    if name in _PAIRS and low <= 0:
        return {f"{letter}Num": _range(0, high) for letter in _PAIRS[name]}
    if name in _POSITIONS or (name == "seat" and low == high):
        return {"Pos": f"{low:g}" if name == "seat" else _POSITIONS[name][int(low)]}
    return {"Shape": _SHAPES[name, low, high]} if (name, low, high) in _SHAPES else None


def _rows(conditions: Sequence[Condition], known: dict[str, float | str | None], calls: Sequence[int]) -> list[Cells]:
    """One for each vulnerability that needs its own. None if the auction rules the entry out."""
    cells, vuls = Cells(), set(range(4))
    for condition in conditions:
        about, (low, high) = feature(condition.feature), bounds(condition)
        role, dot, measure = condition.feature.partition(".")
        if dot and about.role >= NO_SUIT and ROLES[about.role].stage == PUBLIC:
            role = str(known[role])
        name = role + dot + measure
        passed_since = name in _POSITIONS and calls[(len(calls) + 2 * (name == "partner_passed")) % 4 :][:1] == [PASS]
        if name in ("vulnerable", "they_vulnerable"):
            vuls = {vul for vul in vuls if low <= vul >> (name == "they_vulnerable") & 1 <= high}
        elif role == "None" or (about.public and name not in ("seat", *_POSITIONS)):
            if (
                not condition.low
                <= float(known.get(name, 0 if measure == "exists" else math.nan) or 0)
                <= condition.high
            ):
                return []
        elif (low, high) != (-math.inf, math.inf):
            more = None if passed_since or about.stage not in (HAND, PUBLIC) else _cells(name, low, high)
            if more is None or more.keys() & cells:
                raise EntryError(
                    f"BidBase has no exact way to test {condition.feature}" + " beside the rest" * bool(more)
                )
            cells |= more
    cells |= {f"{letter}Num": "0-13" for letter in SUITS if f"{letter}HCP" in cells and f"{letter}Num" not in cells}
    codes = [code for code, vul in VULNERABILITY.items() if BIDDER_VULNERABILITY.index(vul) in vuls]
    return [cells] if len(vuls) == 4 else [cells | {"Vul": code} for code in codes]


def _described(entry: Entry, calls: Sequence[int], call: int, defined: Entry | None) -> Cells:
    own_test = entry.test_hand and entry.test_auction.split()[-len(calls) or 99 :] == format_calls(calls).split()
    return {
        "RoundOfBidding": str(len(calls) // 4 + 1),
        "Player": str(len(calls) % 4 + 1),
        "Prior_Bids": "-".join(_CALLS[made] for made in calls),
        "Bid": _CALLS[call],
        "Pct_Used": f"{100 * entry.share:.0f}" if entry.share < 1 else "",
        "Artificial": "A" if defined and defined.artificial else "",
        "Alert": "A" if defined and defined.alert else "",
        "Asks": {"round": "1", "game": "G"}.get(defined.forcing if defined else "", ""),
        "Explanation": entry.explanation[:MOST_TEXT],
        "Test_Hand": entry.test_hand.replace(".", "-") if own_test else "",
        "Source": f"bidforge {entry.id}",
    }


@dataclass
class Table:
    rows: list[Cells] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)

    def add(self, database: Database, calls: Sequence[int]) -> None:
        """The entries for the call after an auction from the opening bid."""
        positions = [Position(database, [*[PASS] * passes, *calls]) for passes in range(4)]
        found = {option.row: (option, position) for position in positions[::-1] for option in options(position)}
        known, first = feature_values(positions[0], _ANY_HAND, 0), len(self.rows)
        for row in sorted(found, key=lambda row: database.index.rules[row]["rank"]):
            option, position = found[row]
            entry = option.entry
            if entry.scope in ("situation", "auction") or entry.tier == LAST_RESORT:
                continue
            try:
                if len(option.calls) > 1 or len(" ".join(_CALLS[call] for call in calls)) > MOST_TEXT:
                    raise EntryError("its call depends on the hand" if option.calls[1:] else "its auction is too long")
                call = int(option.calls[0])
                defined = Position(database, [*position.calls, call]).definition(len(position.calls))
                told = _described(entry, calls, call, defined)
                self.rows += [told | cells for cells in _rows(entry.conditions, known, list(calls))]
            except EntryError as error:
                self.left_out.append(LeftOut(f"entry {entry.id} after {format_calls(calls) or 'no bid'}", str(error)))
        for number, cells in enumerate(self.rows[first:]):
            cells |= {"Bid_Order_Number": str(100_000 + 100 * number), "ID": str(first + number + 1)}

    def text(self) -> Iterator[str]:
        frame = pl.DataFrame(self.rows, dict.fromkeys(COLUMNS, pl.String))
        yield (
            frame.with_columns(as_text(pl.col("Explanation")))
            .with_columns(pl.all().replace("", None))
            .write_csv(line_terminator="\r\n")
        )


def bidbase_table(database: Database, turns: Sequence[Turn]) -> Table:
    """For the frequent auctions, and every one that has a list."""
    listed = database.entries.filter(scope="list")["where"].unique()
    table = Table()
    for calls in sorted({turn.calls for turn in turns} | {tuple(parse_calls(where)) for where in listed}):
        table.add(database, calls)
    return table
