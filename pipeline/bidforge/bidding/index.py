"""Entries laid out as the flat arrays that the matcher reads."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from bidforge.bidding.entry import EXACT, FIXED, FORCING, KEY_MASK, KEY_MULTIPLIER, LAST_RESORT, parse_entry_call
from bidforge.bidding.features import PUBLIC, ROLE_INDEX, ROLES, feature
from bidforge.bidding.model import Model
from bidforge.bidding.patterns import ANYWHERE, OPENING, parse_pattern, token_calls
from bidforge.bidding.pictures import PICTURE_WEIGHTS
from bidforge.bidding.situations import SITUATIONS, situation_index
from bidforge.compiled import inlined

NONE = -1
TIER_WIDTH = 1e9  # an entry's rank is its tier times this, plus its order
TOLERANCE = 0.004  # fractional features are rounded to tenths, which binary numbers only come near
OPENING_NODE, ANYWHERE_NODE = 0, 1
# Lists are numbered: one a situation, three a pattern node, then one an exact auction.
ORDINARY, FALLBACKS, DEFINITIONS = range(3)
FIRST_NODE_LIST = len(SITUATIONS)
# Groups of entries that a choice can leave out. An entry that runs may not change belongs to neither.
GENERATED_EXACT, GENERATED_SITUATION = 1, 2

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
        ("convention", "i4"),  # NONE for generated entries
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
MATCHER_COLUMNS = (
    *("tier", "order", "scope", "where", "key", "call", "conditions", "share", "origin", "pinned"),
    *("artificial", "forcing", "shows", "agrees", "tag", "optional", "convention"),
)


class Index(NamedTuple):
    rules: np.ndarray  # RULE, one a row of the entries
    conditions: np.ndarray  # CONDITION
    honour_weights: np.ndarray  # float64 [Condition.weights, honour]
    meanings: np.ndarray  # MEANING
    members: np.ndarray  # uint32 rows, list after list, each in rank order
    list_starts: np.ndarray  # uint32
    nodes: np.ndarray  # NODE
    edges: np.ndarray  # EDGE
    exact_keys: np.ndarray  # a key table of the exact auctions that have entries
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
    return np.int64((np.uint64(key) + np.uint64(number)) * np.uint64(KEY_MULTIPLIER) & np.uint64(KEY_MASK))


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


def _lookup(column: pl.Series, convert: Callable[[str], Any], dtype: Any) -> np.ndarray:
    """Convert a column of text that has few distinct values."""
    names = column.unique().cast(pl.String).to_list()
    return np.array([convert(name) for name in names], dtype)[column.cast(pl.Enum(names)).to_physical().to_numpy()]


def _conditions(lists: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    flat = lists.filter(lists.list.len() > 0).explode().struct.unnest()
    weights = [(0.0,) * 5]

    def template(name: str) -> tuple:
        known = feature(name)
        if known.weights:
            weights.append(known.weights)
        return 0, 0, known.slot, len(weights) - 1 if known.weights else 0, known.role, known.stage, known.public

    conditions = _lookup(flat["feature"], template, CONDITION)
    conditions["low"] = flat["low"].to_numpy() - TOLERANCE
    conditions["high"] = flat["high"].to_numpy() + TOLERANCE
    return conditions, np.array(weights)


class _Patterns:
    """The patterns and meanings of the authored entries. Patterns share a tree; an edge is a set of calls."""

    def __init__(self) -> None:
        self.roots = {OPENING: OPENING_NODE, ANYWHERE: ANYWHERE_NODE}
        self.children: list[dict[int, int]] = [{}, {}]
        self.defines: dict[int, int] = defaultdict(int)
        self.conventions: dict[str, int] = {}
        self.meanings: dict[tuple, int] = {(NONE, NONE, 0, NONE, 0, False, False): 0}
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
            first = FIRST_NODE_LIST + 3 * node
            if not entry["optional"]:
                self.lists.append((first + (FALLBACKS if entry["tier"] == LAST_RESORT else ORDINARY), entry["row"]))
            role, call = parse_entry_call(entry["call"])
            if entry["tier"] != LAST_RESORT and (role == FIXED or ROLES[role].stage == PUBLIC):
                self.lists.append((first + DEFINITIONS, entry["row"]))
                self.defines[node] |= 1 << call if role == FIXED else token_calls("bid")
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


def build_index(entries: pl.DataFrame, model: Model) -> Index:
    """Index entries that have at least MATCHER_COLUMNS. Rows keep their numbers."""
    entries = entries.select(MATCHER_COLUMNS).with_row_index("row")
    rules = _rules(entries)
    kind = np.where(entries["tier"].to_numpy() == EXACT, GENERATED_EXACT, GENERATED_SITUATION)
    rules["group"] = kind * changeable(entries).to_numpy()

    patterns = _Patterns()
    authored = entries.drop("conditions").filter((pl.col("origin") != "generated") | (pl.col("scope") == "pattern"))
    rules["meaning"][authored["row"].to_numpy()] = [patterns.add(entry) for entry in authored.iter_rows(named=True)]
    nodes, edges = patterns.arrays()

    situated = entries.select("row", "where").filter(entries["scope"] == "situation")
    filed = np.array(patterns.lists, np.int64).reshape(-1, 2)
    lists = np.concatenate([_lookup(situated["where"], situation_index, np.int64), filed[:, 0]])
    rows = np.concatenate([situated["row"].to_numpy(), filed[:, 1]])
    exact = entries.select("row", "key", rank=rules["rank"]).filter(entries["scope"] == "auction").sort("key", "rank")
    runs = exact["key"].rle().struct.unnest()
    sizes = [np.bincount(lists, minlength=FIRST_NODE_LIST + 3 * len(nodes)), runs["len"].to_numpy()]

    conditions, honour_weights = _conditions(entries["conditions"])
    return Index(
        rules,
        conditions,
        honour_weights,
        np.array(list(patterns.meanings), MEANING),
        np.concatenate([rows[np.lexsort((rules["rank"][rows], lists))], exact["row"].to_numpy()]).astype(np.uint32),
        np.cumsum(np.concatenate([[0], *sizes])).astype(np.uint32),
        nodes,
        edges,
        key_table(runs["value"].to_numpy()),
        key_table(model.keys),
        np.array(model.pictures, np.float32, order="C"),
        np.array(model.picture_weights, np.float64, order="C").view(PICTURE_WEIGHTS).ravel(),
        np.array(model.trick_weights, np.float64, order="C"),
    )
