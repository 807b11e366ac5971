"""Entries laid out as the flat arrays that the matcher reads."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from bidforge.bidding.entry import EXACT, FIXED, FORCING, KEY_MASK, KEY_MULTIPLIER, LAST_RESORT, parse_entry_call
from bidforge.bidding.features import PUBLIC, ROLE_INDEX, ROLES, feature
from bidforge.bidding.model import Model
from bidforge.bidding.patterns import ANYWHERE, OPENING, parse_pattern
from bidforge.bidding.pictures import PICTURE_WEIGHTS
from bidforge.bidding.situations import SITUATIONS, situation_index
from bidforge.bridge.calls import FIRST_BID, LAST_BID, REDOUBLE, strain_of
from bidforge.bridge.cards import NOTRUMP
from bidforge.compiled import as_int, formula, inlined

NONE = -1
TIER_WIDTH = 1e9  # an entry's rank is its tier times this, plus its order
TOLERANCE = 0.004  # fractional features are rounded to tenths, which binary numbers only come near
OPENING_NODE, ANYWHERE_NODE = 0, 1
# Lists are numbered: one a situation, NODE_LISTS a pattern node, then one for each exact auction or auction list.
# A node's definitions are filed by the strain that they may define, and after those come pass, double and redouble.
ORDINARY, FALLBACKS, DEFINITIONS = range(3)
NODE_LISTS = DEFINITIONS + NOTRUMP + 2
FIRST_NODE_LIST = len(SITUATIONS)
# Groups of entries that a choice can leave out. An entry that runs may not change belongs to neither.
GENERATED_EXACT, GENERATED_SITUATION = 1, 2
# The meanings of generated entries. A line of an auction list says what makes its call natural; others are held to it.
GENERATED_MEANING, LISTED_MEANING = range(2)

RULE = np.dtype(
    [
        ("rank", "f8"),
        ("first", "u4"),  # its conditions are `count` records from here
        ("share", "f4"),
        ("meaning", "u4"),  # an index into Index.meanings
        ("count", "u1"),
        ("role", "i1"),  # as parse_entry_call gives them
        ("call", "i1"),
        ("group", "i1"),
    ]
)
MEANING = np.dtype(
    [
        ("convention", "i4"),  # negative for generated entries
        ("node", "i4"),  # where its tag's patterns start
        ("shows", "i2"),  # roles, one bit each
        ("agrees", "i1"),  # a role
        ("forcing", "i1"),
        ("artificial", "?"),
        ("optional", "?"),
    ],
    align=True,
)
CONDITION = np.dtype(
    [
        ("low", "f4"),
        ("high", "f4"),
        ("slot", "u2"),
        ("weights", "u2"),
        ("role", "u1"),
        ("stage", "i1"),
        ("public", "?"),
    ],
    align=True,
)
NODE = np.dtype([("first", "u4"), ("last", "u4"), ("defines", "i8")])  # its edges; the calls it may define, as bits
EDGE = np.dtype([("calls", "i8"), ("node", "i8")])
_RULE_COLUMNS = ("tier", "order", "key", "call", "conditions", "share")
_FILING_COLUMNS = (
    *("tier", "order", "key", "call", "scope", "where", "origin", "pinned"),
    *("artificial", "forcing", "shows", "agrees", "tag", "optional", "convention"),
)
MATCHER_COLUMNS = tuple(dict.fromkeys(_RULE_COLUMNS + _FILING_COLUMNS))


class Part(NamedTuple):
    """A stretch of a table of entries, perhaps still in a file, so that a huge one is never in memory at once."""

    rows: pl.LazyFrame
    stored: int  # how many rows that gives,
    dead: np.ndarray = np.empty(0, np.int64)  # and which of them, rising, are to be left out

    @property
    def size(self) -> int:
        return self.stored - len(self.dead)

    def live(self) -> pl.LazyFrame:
        if not len(self.dead):
            return self.rows
        return self.rows.with_row_index().filter(~pl.col("index").is_in(self.dead.tolist())).drop("index")


class Index(NamedTuple):
    rules: np.ndarray  # RULE, one a row of the entries
    conditions: np.ndarray  # CONDITION
    honour_weights: np.ndarray  # float64 [Condition.weights, honour]
    meanings: np.ndarray  # MEANING
    members: np.ndarray  # uint32 rows, list after list, each in rank order
    list_starts: np.ndarray  # uint32
    nodes: np.ndarray  # NODE
    edges: np.ndarray  # EDGE
    exact_keys: np.ndarray  # a key table of the exact auctions that have entries, and of the auction lists
    picture_keys: np.ndarray  # a key table of those that have pictures
    pictures: np.ndarray
    picture_weights: np.ndarray  # PICTURE_WEIGHTS
    trick_weights: np.ndarray


def key_table(keys: np.ndarray) -> np.ndarray:
    """Rising keys, followed by where each of `len(keys)` equal stretches of the key range starts and ends."""
    buckets = (keys >> 31) * len(keys) >> 32
    return np.concatenate([keys, [0], np.cumsum(np.bincount(buckets, minlength=len(keys)))]).astype(np.int64)


@inlined
def stir(key: int, number: int) -> int:
    """One step of auction_key. It is unsigned because the compiler takes signed overflow to be impossible."""
    return as_int((np.uint64(key) + np.uint64(number)) * np.uint64(KEY_MULTIPLIER) & np.uint64(KEY_MASK))


@inlined
def find_key(table: np.ndarray, key: int) -> int:
    """The place of a key in a key table, or NONE."""
    size = len(table) >> 1
    if size:
        bucket = size + ((key >> 31) * size >> 32)
        for place in range(table[bucket], table[bucket + 1]):
            if table[place] == key:
                return place
    return NONE


@formula
def node_list(node: int, kind: int) -> int:
    """The number of one of a pattern node's lists."""
    return FIRST_NODE_LIST + NODE_LISTS * node + kind


@formula
def definitions_for(call: int) -> int:
    """Which of a node's lists holds the entries that may define this call."""
    return DEFINITIONS + (strain_of(call) if call > REDOUBLE else NOTRUMP + 1)


@cache
def _definable(text: str) -> tuple[int, frozenset[int]]:
    """The calls that an entry's call may stand for whatever the hand, one bit each, and the lists for those."""
    role, height = parse_entry_call(text)
    bids = range(FIRST_BID, LAST_BID + 1) if ROLES[role].stage == PUBLIC else ()
    calls = [height] if role == FIXED else [bid for bid in bids if role > NOTRUMP or strain_of(bid) == role]
    return sum(1 << call for call in calls), frozenset(map(definitions_for, calls))


@inlined
def is_gap(index: Index, row: int) -> bool:
    """Whether a choice was left to entries that a run may change, or to none."""
    return row == NONE or index.rules[row]["group"] != 0 or index.rules[row]["rank"] >= LAST_RESORT * TIER_WIDTH


def _lookup(column: pl.Series, convert: Callable[[str], Any], dtype: Any) -> np.ndarray:
    """Convert a column of text that has few distinct values."""
    names = column.unique()
    if column.dtype == pl.String:
        column, names = column.cast(pl.Enum(names)), names.cast(pl.Enum(names))
    codes = names.to_physical().to_numpy()
    table = np.zeros(int(codes.max(initial=0)) + 1, dtype)
    table[codes] = np.array([convert(name) for name in names.to_list()], dtype)
    return table.take(column.to_physical().to_numpy())


def _joined(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Records are copied as bytes, which is many times quicker than field by field."""
    return np.concatenate([array.view(np.uint8) for array in arrays]).view(arrays[0].dtype)


class _Conditions:
    """Turns lists of conditions into records, and numbers the honour weights that it meets. Threads may share it."""

    def __init__(self) -> None:
        self.weights: dict[tuple, int] = {(): 0}
        self._lock = threading.Lock()

    def _template(self, name: str) -> tuple:
        known = feature(name)
        with self._lock:
            weights = self.weights.setdefault(known.weights or (), len(self.weights))
        return 0, 0, known.slot, weights, known.role, known.stage, known.public

    def records(self, lists: pl.Series) -> np.ndarray:
        filled = lists.list.len() > 0
        flat = (lists if filled.all() else lists.filter(filled)).explode().struct.unnest()
        conditions = _lookup(flat["feature"], self._template, CONDITION)
        np.subtract(flat["low"].to_numpy(), TOLERANCE, out=conditions["low"])
        np.add(flat["high"].to_numpy(), TOLERANCE, out=conditions["high"])
        return conditions

    def honour_weights(self) -> np.ndarray:
        return np.array([weights or (0.0,) * 5 for weights in self.weights], np.float64)


class _Patterns:
    """The patterns and meanings of the authored entries. Patterns share a tree; an edge is a set of calls."""

    def __init__(self) -> None:
        self.roots = {OPENING: OPENING_NODE, ANYWHERE: ANYWHERE_NODE}
        self.children: list[dict[int, int]] = [{}, {}]
        self.defines: dict[int, int] = defaultdict(int)
        self.conventions: dict[str, int] = {}
        self.meanings: dict[tuple, int] = {
            (NONE - meaning, NONE, 0, NONE, 0, False, False): meaning for meaning in (GENERATED_MEANING, LISTED_MEANING)
        }
        self.lists: list[tuple[int, int]] = []  # (list, row)
        self._nodes: dict[str, int] = {}

    def _child(self, among: dict, label: str | int) -> int:
        if label not in among:
            among[label] = len(self.children)
            self.children.append({})
        return among[label]

    def node(self, pattern: str) -> int:
        if pattern not in self._nodes:
            anchor, steps = parse_pattern(pattern)
            node = self._child(self.roots, anchor)
            for calls in steps:
                node = self._child(self.children[node], calls)
            self._nodes[pattern] = node
        return self._nodes[pattern]

    def add(self, entry: dict[str, Any]) -> int:
        """File an authored entry, and return the number of its meaning."""
        meaning = (
            self.conventions.setdefault(entry["convention"], len(self.conventions)),
            self.node("@" + entry["tag"]) if entry["tag"] else NONE,
            sum(1 << ROLE_INDEX[role] for role in entry["shows"].split()),
            ROLE_INDEX.get(entry["agrees"], NONE),
            FORCING.index(entry["forcing"]),
            entry["artificial"],
            entry["optional"],
        )
        if entry["scope"] == "pattern":
            node = self.node(entry["where"])
            kinds = [] if entry["optional"] else [FALLBACKS if entry["tier"] == LAST_RESORT else ORDINARY]
            if entry["tier"] != LAST_RESORT:
                calls, lists = _definable(entry["call"])
                self.defines[node] |= calls
                kinds += lists
            self.lists += [(node_list(node, kind), entry["row"]) for kind in kinds]
        return self.meanings.setdefault(meaning, len(self.meanings))

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        ends = np.cumsum([0, *map(len, self.children)])
        nodes = [(ends[node], ends[node + 1], self.defines[node]) for node in range(len(self.children))]
        return np.array(nodes, NODE), np.array([edge for edges in self.children for edge in edges.items()], EDGE)


def _rules(entries: pl.DataFrame) -> np.ndarray:
    rules = np.zeros(len(entries), RULE)
    counts = entries["conditions"].list.len().to_numpy()
    rules["rank"] = entries["tier"].to_numpy() * TIER_WIDTH + entries["order"].to_numpy()
    rules["first"], rules["count"] = np.cumsum(counts) - counts, counts
    rules["share"] = entries["share"].to_numpy()
    calls = _lookup(entries["call"], parse_entry_call, np.dtype([("role", "i1"), ("call", "i1")]))
    rules["role"], rules["call"] = calls["role"], calls["call"]
    rules["meaning"] = np.where(entries["listed"].to_numpy(), LISTED_MEANING, GENERATED_MEANING)
    rules["group"] = np.where(entries["tier"].to_numpy() == EXACT, GENERATED_EXACT, GENERATED_SITUATION)
    return rules


def changeable(entries: pl.DataFrame) -> pl.Series:
    """Which entries a run may change: generated ones with nothing pinned or person-written behind them."""
    held = pl.col("pinned") | (pl.col("origin") == "person")
    free = pl.col("origin") == "generated"
    if entries.select(held.any()).item():
        last_held = entries.filter(held).group_by("scope", "where").agg(last_held=pl.col("order").max())
        entries = entries.join(last_held, on=["scope", "where"], how="left", maintain_order="left")
        free &= (pl.col("order") > pl.col("last_held")).fill_null(True)
    return entries.select(free).to_series()


class _Read(NamedTuple):
    rules: np.ndarray
    conditions: np.ndarray
    keys: np.ndarray  # beside each rule: the key of its exact auction or auction list, or NONE
    filed: pl.DataFrame  # the rows that need more than their key to be filed


def _filing(part: Part, start: int, wanted: pl.Expr) -> pl.DataFrame:
    return part.live().select(_FILING_COLUMNS).with_row_index("row", start).filter(wanted).collect()


def _read_part(part: Part, start: int, conditions: _Conditions) -> _Read:
    exact = pl.col("key") != 0
    filed = ~exact | (pl.col("origin") != "generated") | pl.col("pinned")  # all but the bulk of a huge table
    entries = part.rows.select(*_RULE_COLUMNS, exact=exact, filed=filed, listed=pl.col("scope") == "list").collect()
    rules, keys = _rules(entries), np.where(entries["exact"].to_numpy(), entries["key"].to_numpy(), NONE)
    if len(part.dead):
        live = np.delete(np.arange(part.stored), part.dead)
        rules, keys = rules.take(live), keys.take(live)
    source = part if entries["filed"].any() else Part(part.rows.clear(), 0)
    return _Read(rules, conditions.records(entries["conditions"]), keys, _filing(source, start, filed))


def _read_parts(parts: Sequence[Part], conditions: _Conditions) -> _Read:
    starts = np.cumsum([0, *(part.size for part in parts[:-1])]).tolist()
    if len(parts) == 1:
        read = _read_part(parts[0], 0, conditions)
    else:
        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            rules, records, keys, filed = zip(
                *pool.map(_read_part, parts, starts, [conditions] * len(parts)), strict=True
            )
            for later, first in zip(rules[1:], np.cumsum([len(some) for some in records]).tolist(), strict=False):
                later["first"] += first
            all_rules, all_records, all_keys = pool.map(_joined, (rules, records, keys))
        read = _Read(all_rules, all_records, all_keys, pl.concat(filed))
    # Whether an entry may change depends on the pinned ones in its list, so those lists are taken whole.
    held = read.filed.filter(pl.col("key") != 0, pl.col("pinned") | (pl.col("origin") == "person"))["key"]
    if len(held):
        beside = pl.col("key").is_in(held.implode())
        more = [
            _filing(part, start, beside)
            for part, start in zip(parts, starts, strict=True)
            if pl.Series(read.keys[start : start + part.size]).is_in(held.implode()).any()
        ]
        read = read._replace(filed=pl.concat([read.filed, *more]).unique("row").sort("row"))
    return read


def _exact_lists(keys: np.ndarray, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows for exact auctions by key, rank and row; each list's key and length. Quickest if nearly in order."""
    rows = np.argsort(keys, kind="stable")[np.count_nonzero(keys == NONE) :]
    keys, ranks = keys[rows], ranks[rows]
    follows = keys[1:] == keys[:-1]
    firsts = np.flatnonzero(np.concatenate([[len(rows) > 0], ~follows]))
    lengths = np.diff(firsts, append=len(rows))
    unranked = np.zeros(len(firsts), bool)
    unranked[np.searchsorted(firsts, np.flatnonzero(follows & (ranks[1:] < ranks[:-1])), side="right") - 1] = True
    places = np.flatnonzero(np.repeat(unranked, lengths))
    rows[places] = rows[places[np.lexsort((ranks[places], keys[places]))]]
    return rows, keys[firsts], lengths


def build_index(table: pl.DataFrame | Sequence[Part], model: Model) -> Index:
    """Index entries that have at least MATCHER_COLUMNS. Rows keep their numbers."""
    known = _Conditions()
    parts = [Part(table.lazy(), len(table))] if isinstance(table, pl.DataFrame) else table
    rules, conditions, keys, entries = _read_parts(parts, known)
    rules["group"][entries["row"].to_numpy()] *= changeable(entries).to_numpy()

    patterns = _Patterns()
    authored = entries.filter((pl.col("origin") != "generated") | (pl.col("scope") == "pattern"))
    rules["meaning"][authored["row"].to_numpy()] = [patterns.add(entry) for entry in authored.iter_rows(named=True)]
    nodes, edges = patterns.arrays()

    situated = entries.select("row", "where").filter(entries["scope"] == "situation")
    filed = np.array(patterns.lists, np.int64).reshape(-1, 2)
    lists = np.concatenate([_lookup(situated["where"], situation_index, np.int64), filed[:, 0]])
    rows = np.concatenate([situated["row"].to_numpy(), filed[:, 1]])
    exact_rows, exact_keys, exact_sizes = _exact_lists(keys, rules["rank"])
    sizes = [np.bincount(lists, minlength=node_list(len(nodes), 0)), exact_sizes]

    return Index(
        rules,
        conditions,
        known.honour_weights(),
        np.array(list(patterns.meanings), MEANING),
        np.concatenate([rows[np.lexsort((rules["rank"][rows], lists))], exact_rows]).astype(np.uint32),
        np.cumsum(np.concatenate([[0], *sizes])).astype(np.uint32),
        nodes,
        edges,
        key_table(exact_keys),
        key_table(model.keys),
        np.array(model.pictures, np.float32, order="C"),
        np.array(model.picture_weights, np.float64, order="C").view(PICTURE_WEIGHTS).ravel(),
        np.array(model.trick_weights, np.float64, order="C"),
    )
