"""Measuring a database's model from its own play: what calls show, and how many tricks hands take."""

from dataclasses import dataclass, replace

import numpy as np

from bidforge.bidding import features as f
from bidforge.bidding.database import Database
from bidforge.bidding.evaluation import new_mind
from bidforge.bidding.index import NONE, Index
from bidforge.bidding.matcher import choose
from bidforge.bidding.model import Model
from bidforge.bidding.pictures import CONTEXTS, LEAST_VARIANCE, MEAN, PICTURE_CLASSES, PICTURE_WEIGHTS, VARIANCE
from bidforge.bidding.play import deal_in, hear_call, make_call, sit_down
from bidforge.bidding.state import (
    LENGTH_TERMS,
    PICTURE_HCP,
    PICTURE_SHORTNESS,
    POINT_TERMS,
    QUANTITIES,
    SIDE_TERMS,
    TABLE,
    TRUMP_TERMS,
    WHOLE_TERMS,
)
from bidforge.bidding.tricks import (
    FIRST_SIDE_TERM,
    FIRST_TRUMP_TERM,
    OUR_NOTRUMP,
    OUR_SUIT,
    THEIR_NOTRUMP,
    THEIR_SUIT,
    TRICK_TERMS,
)
from bidforge.bridge.auction import is_over
from bidforge.bridge.boards import Boards
from bidforge.bridge.cards import NOTRUMP
from bidforge.compiled import Record, as_int, inlined, kernel
from bidforge.simulation.opponents import STRAY, VARIED
from bidforge.simulation.trying import stray_call

LOOK_AHEAD = 4  # calls past the last measured auction that may become measured in one step
NEW_AUCTION_BOARDS = 5  # sightings in one step that give an auction a picture of its own
ESTIMATE_BOARDS = 10  # what the regression's picture is worth against those sightings
RAREST_AUCTION = 1.2e-5  # of boards
CLEARLY_WRONG = 25.0  # chi-squared over the six means of a picture: luck gives as much to 1 in 3,000
CLASS_RIDGE = 25.0  # samples' worth of pull from a class of calls towards the others of its kind

TRICK_ROW = np.dtype([("terms", "f4", TRICK_TERMS), ("tricks", "f4"), ("weights", "i4")])
_QUANTITY_SLOTS = (f.LENGTH, f.LENGTH + 1, f.LENGTH + 2, f.LENGTH + 3, f.HCP, f.DISTRIBUTION)
OBSERVED = np.dtype(
    [
        ("key", "i8"),
        ("picture", "f4", (2, QUANTITIES)),  # as the model has it now
        ("count", "f4"),
        ("errors", "f4", (2, QUANTITIES)),  # the sums of the hands' differences from its mean, and of their squares
    ]
)
# Least-squares sums for a class: the terms times themselves, then times the errors of the picture.
CLASS_SUMS = np.dtype(
    [("points", "f4", (POINT_TERMS + 4, POINT_TERMS)), ("lengths", "f4", (LENGTH_TERMS + 2, LENGTH_TERMS))]
)


@dataclass(frozen=True)
class Observations:
    boards: int
    observed: np.ndarray  # OBSERVED
    classes: np.ndarray  # CLASS_SUMS [class]


@kernel
def write_trick_rows(table: Record, mind: Record, tricks: np.ndarray, rows: np.ndarray, count: int) -> int:
    """Add a regression row for each side in each strain that it might play in. Returns the new count."""
    me = table["turn"]
    for strain in range(5):
        for theirs in range(2):
            fit = mind["values"][me, f.FIT_LENGTH + strain]
            if count == len(rows) or (strain != NOTRUMP and (13 - fit if theirs else fit) < 6.3):
                continue
            row = rows[count]
            count += 1
            row["tricks"] = 0.5 * tricks[strain, me ^ theirs] + 0.5 * tricks[strain, me ^ theirs ^ 2]
            row["weights"] = ((OUR_SUIT, OUR_NOTRUMP), (THEIR_SUIT, THEIR_NOTRUMP))[theirs][strain // NOTRUMP]
            for term in range(WHOLE_TERMS):
                row["terms"][term] = mind["whole"][term]
            for term in range(TRUMP_TERMS):
                row["terms"][FIRST_TRUMP_TERM + term] = 0 if strain == NOTRUMP else mind["trump"][term, strain]
            for term in range(SIDE_TERMS):
                total = 0.0
                for suit in range(4):
                    total += mind["side"][term, suit] * (suit != strain)
                row["terms"][FIRST_SIDE_TERM + term] = total
    return count


@inlined
def _write_errors(table: Record, mind: Record, seat: int, quantity: int, line: np.ndarray, at: int) -> None:
    error = mind["values"][seat, _QUANTITY_SLOTS[quantity]] - table["mean"][seat, quantity]
    line[at + MEAN], line[at + VARIANCE] = error, error * error - table["variance"][seat, quantity]


@inlined
def _add_products(sums: np.ndarray, line: np.ndarray) -> None:
    for row in range(sums.shape[0]):
        factor = line[row]
        if factor:
            for term in range(sums.shape[1]):
                sums[row, term] += factor * line[term]


@inlined
def _add_to_class(table: Record, mind: Record, seat: int, sums: Record, line: np.ndarray) -> None:
    for suit in range(4):
        for term in range(LENGTH_TERMS):
            line[term] = mind["length_terms"][term, suit]
        _write_errors(table, mind, seat, suit, line, LENGTH_TERMS)
        _add_products(sums["lengths"], line)
    for term in range(POINT_TERMS):
        line[term] = mind["point_terms"][term]
    _write_errors(table, mind, seat, PICTURE_HCP, line, POINT_TERMS)
    _write_errors(table, mind, seat, PICTURE_SHORTNESS, line, POINT_TERMS + 2)
    _add_products(sums["points"], line)


@kernel
def _observe(
    index: Index,
    tables: np.ndarray,
    minds: np.ndarray,
    boards: tuple[np.ndarray, np.ndarray, np.ndarray],
    matchpoints: bool,
    seed: int,
    out: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
) -> int:
    hands, dealers, vuls = boards
    observed, places, classes, line = out
    table, mind, count = tables[0], minds[0], 0
    np.random.seed(seed)
    for board in range(len(hands)):
        deal_in(mind, hands[board], vuls[board], matchpoints)
        usual = True
        sit_down(table, mind, dealers[board])
        while not is_over(table):
            seat, call = table["turn"], choose(index, table, mind, as_int(0), as_int(NONE))
            if np.random.random() < STRAY * VARIED:  # so that the regression knows calls that we never make
                usual = False
                hear_call(index, table, mind, stray_call(index, table, mind, call))
            else:
                make_call(index, table, mind, call, mind["meaning"])
            if table["unmeasured"]:
                _add_to_class(table, mind, seat, classes[mind["picture_class"]], line)
            if not usual or table["unmeasured"] > LOOK_AHEAD or count == len(observed):
                continue
            slot = (table["key"] >> 31) * len(places) >> 32
            while places[slot] != NONE and observed[places[slot]]["key"] != table["key"]:
                slot = (slot + 1) % len(places)
            if places[slot] == NONE:
                places[slot] = count
                count += 1
            row = observed[places[slot]]
            row["key"] = table["key"]
            row["count"] += 1
            for quantity in range(QUANTITIES):
                error = mind["values"][seat, _QUANTITY_SLOTS[quantity]] - table["mean"][seat, quantity]
                row["picture"][MEAN, quantity] = table["mean"][seat, quantity]
                row["picture"][VARIANCE, quantity] = table["variance"][seat, quantity]
                row["errors"][0, quantity] += error
                row["errors"][1, quantity] += error * error
    return count


def observe(database: Database, boards: Boards, seed: int = 0) -> Observations:
    """Bid the boards, and compare each caller's hand with the picture of it."""
    observed, classes = np.zeros(6 * len(boards), OBSERVED), np.zeros(PICTURE_CLASSES, CLASS_SUMS)
    out = (observed, np.full(2 * len(observed), NONE, np.int32), classes, np.zeros(32, np.float32))
    given = (boards.hands, boards.dealer, boards.vul)
    scratch = np.zeros(1, TABLE), new_mind()
    observed = observed[: _observe(database.index, *scratch, given, database.matchpoints, seed, out)]
    # Most new auctions are seen once, and would only slow the merge.
    kept = (observed["count"] > 1) | np.isin(observed["key"], database.model.keys)
    return Observations(len(boards), observed[kept], classes)


def trick_sums(rows: np.ndarray) -> np.ndarray:
    """Least-squares sums by set of weights: the terms times themselves, then times the tricks."""
    sums = []
    for weights in range(4):
        chosen = rows[rows["weights"] == weights]
        line = np.column_stack([chosen["terms"], chosen["tricks"]]).astype(np.float64)
        sums.append(line.T @ line[:, :-1])
    return np.array(sums)


def _solve(gram: np.ndarray, targets: np.ndarray, ridge: float) -> np.ndarray:
    return np.linalg.solve(gram + ridge * np.eye(gram.shape[-1]), targets.swapaxes(-1, -2)).swapaxes(-1, -2)


def _move_weights(weights: np.ndarray, sums: np.ndarray, step: float) -> np.ndarray:
    """A step of ridge regression on the errors: first for each kind of call, then for each class within it."""
    size = weights.shape[-1]
    by_kind = weights.reshape(-1, CONTEXTS, weights[0].size // size, size)
    sums = sums.astype(np.float64).reshape(len(by_kind), CONTEXTS, -1, size)
    gram, errors = sums[:, :, :size], sums[:, :, size:]
    shared = _solve(gram.sum(1), errors.sum(1), CLASS_RIDGE)[:, None]
    apart = by_kind - np.median(by_kind, axis=1, keepdims=True)
    own = _solve(gram, errors - shared @ gram - step * CLASS_RIDGE * apart, CLASS_RIDGE)
    return (by_kind + step * (shared + own)).reshape(weights.shape)


def _move_pictures(model: Model, observed: np.ndarray, boards: int, memory: float) -> tuple[np.ndarray, ...]:
    old = np.zeros(len(model.keys), OBSERVED)
    old["key"], old["picture"] = model.keys, model.pictures
    every = np.concatenate([old, observed])
    order = np.argsort(every["key"], kind="stable")
    every = every[order]
    first = np.flatnonzero(np.diff(every["key"], prepend=-1))
    count, errors = np.add.reduceat(every["count"], first), np.add.reduceat(every["errors"], first)
    before = np.concatenate([model.frequencies, np.zeros(len(observed))])[order[first]]
    frequency = np.where(before > 0, (before * memory + count) / (memory + boards), count / boards)
    prior = np.maximum(before * memory, ESTIMATE_BOARDS)[:, None]
    shift = errors[:, 0] / (prior + count[:, None])
    picture = every["picture"][first]
    variance = (prior * picture[:, VARIANCE] + errors[:, 1]) / (prior + count[:, None]) - shift * shift
    picture[:, MEAN] += shift
    picture[:, VARIANCE] = np.maximum(variance, LEAST_VARIANCE)
    kept = (frequency >= RAREST_AUCTION) & ((before > 0) | (count >= NEW_AUCTION_BOARDS))
    return every["key"][first][kept], picture[kept], frequency[kept]


def _coarse(numbers: np.ndarray) -> np.ndarray:
    """Eleven significant bits are plenty, and halve the stored model."""
    return ((np.array(numbers, np.float32).view(np.uint32) + 0x1000) & 0xFFFFE000).view(np.float32)


def remeasure(model: Model, seen: list[Observations], tricks: np.ndarray, step: float) -> Model:
    """The model moved a share `step` of the way to what was observed. `tricks` is a total of trick_sums."""
    boards = sum(part.boards for part in seen)
    weights = np.array(model.picture_weights, np.float64, order="C").view(PICTURE_WEIGHTS).ravel()
    for field in ("points", "lengths"):
        weights[field] = _move_weights(weights[field], np.sum([part.classes[field] for part in seen], axis=0), step)
    gram, counts = tricks[:, :-1], model.trick_weights[:, None].astype(np.float64)
    counts += step * _solve(gram, tricks[:, -1:] - counts @ gram, 30.0)
    observed = np.concatenate([part.observed for part in seen])
    keys, pictures, frequencies = _move_pictures(model, observed, boards, boards * (1 - step) / step)
    flat = weights.view(np.float64).reshape(PICTURE_CLASSES, -1)
    return Model(_coarse(flat), _coarse(counts[:, 0]), keys, _coarse(pictures), _coarse(frequencies))


def mended(model: Model, seen: list[Observations]) -> tuple[Model, float]:
    """The model with new pictures just where the old are clearly wrong, and how many of those a board meets."""
    boards, observed = sum(part.boards for part in seen), np.concatenate([part.observed for part in seen])
    keys, first, place = np.unique(observed["key"], return_index=True, return_inverse=True)
    counts = np.bincount(place, observed["count"])
    errors = np.column_stack([np.bincount(place, column) for column in observed["errors"][:, 0].T])
    wrong = (errors**2 / observed["picture"][first, VARIANCE]).sum(1) > CLEARLY_WRONG * counts
    new_keys, pictures, frequencies = _move_pictures(model, observed[wrong[place]], boards, 0)
    kept = ~np.isin(model.keys, new_keys)
    order = np.argsort(every := np.concatenate([model.keys[kept], new_keys]))
    pictures = np.concatenate([model.pictures[kept], _coarse(pictures)])[order]
    frequencies = np.concatenate([model.frequencies[kept], _coarse(frequencies)])[order]
    moved = counts[np.isin(keys, new_keys)].sum() / boards
    return replace(model, keys=every[order], pictures=pictures, frequencies=frequencies), float(moved)
