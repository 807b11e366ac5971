"""Finding the conditions under which a call gains most, on histograms of samples.

A change is judged by its total gain less a multiple of the noise in that total, so that a few lucky
samples cannot buy a condition.
"""

import math
from typing import NamedTuple

import numpy as np

from bidforge.compiled import allocating, as_int, inlined, kernel
from bidforge.generate.search.rules import BARRED, MISSING, TOP_BIN, UNAVAILABLE

MAX_RULES = 62  # in a list: one bit each of a sample's `matches`
TOTAL, SQUARES = range(2)
_LOWEST_BIT = np.zeros(67, np.int8)  # powers of two differ modulo 67
_LOWEST_BIT[[(1 << bit) % 67 for bit in range(63)]] = range(63)


class Demands(NamedTuple):
    """What a change must gain: in standard errors, and for `condition` in the units of the samples."""

    add_bound: float
    move_bound: float
    keep_bound: float  # below zero, a bound stays until it is shown to lose
    move_rule: float
    condition: float


class Samples(NamedTuple):
    """The samples of one list, and what the list as it stands does with each."""

    bins: np.ndarray  # uint8 [sample, feature]
    columns: np.ndarray  # the same as [feature, sample]
    values: np.ndarray  # int16 [action, sample]
    base: np.ndarray  # int16: the value if no rule matches
    matches: np.ndarray  # int64: a bit for each rule that matches
    first: np.ndarray  # int8: the first of them, or the number of rules
    current: np.ndarray  # int16: its value
    failures: np.ndarray  # uint8 scratch space
    prices: np.ndarray  # these four are the Vocabulary's
    families: np.ndarray
    narrowest: np.ndarray
    room: np.ndarray


_CUT = Demands(2.0, 0.0, 0.0, 0.0, 0.0)
_CHEAP_CUTS = 0.15  # how far a search prefers to start from conditions that are cheap to read


@kernel
def count_failures(pool: Samples, action: int, low: np.ndarray, high: np.ndarray) -> None:
    """How many of a rule's conditions each sample fails. A call that cannot be made counts as two."""
    failures, values = pool.failures, pool.values[action]
    for sample in range(len(failures)):
        failures[sample] = 2 * (values[sample] == UNAVAILABLE)
    for feature in range(len(low)):
        if high[feature] != MISSING:
            column, least, most = pool.columns[feature], low[feature], high[feature]
            for sample in range(len(failures)):
                failures[sample] += (column[sample] < least) | (column[sample] > most)


@kernel
def insert_rule(pool: Samples, place: int, action: int) -> None:
    """Put the rule whose failures were counted last into the list."""
    ahead, values = (1 << place) - 1, pool.values[action]
    for sample in range(len(values)):
        hit, matches, first = pool.failures[sample] == 0, pool.matches[sample], pool.first[sample]
        pool.matches[sample] = matches & ahead | (matches & ~ahead) << 1 | as_int(hit) << place
        takes = hit & (first >= place)
        pool.first[sample] = place if takes else first + (first >= place)
        pool.current[sample] = values[sample] if takes else pool.current[sample]


@kernel
def remove_rule(pool: Samples, place: int, actions: np.ndarray) -> None:
    """Take a rule out of the list. `actions` are those of the rules that remain."""
    ahead = (1 << place) - 1
    for sample in range(len(pool.first)):
        matches = pool.matches[sample] & ahead | pool.matches[sample] >> 1 & ~ahead
        pool.matches[sample] = matches
        if pool.first[sample] == place:
            first = _LOWEST_BIT[(matches & -matches) % 67] if matches else len(actions)
            pool.first[sample] = first
            pool.current[sample] = pool.values[actions[first], sample] if matches else pool.base[sample]
        else:
            pool.first[sample] -= pool.first[sample] > place


@inlined
def _score(gain: float, squares: float, errors: float) -> float:
    return gain - errors * math.sqrt(max(squares, 0.0))


@kernel
def _best_bounds(
    sums: np.ndarray, low: int, high: int, demands: Demands, narrowest: int, prices: np.ndarray
) -> tuple[float, int, int]:
    """The best change to one feature's bounds, from its histogram: (score, low, high)."""
    best, best_low, best_high, saved = 0.0, low, high, 0.0
    fresh = high == MISSING
    top = min(high, TOP_BIN)
    # A first condition on a feature also gives up the samples that lack it.
    lost, lost_squares = (-sums[MISSING, TOTAL], sums[MISSING, SQUARES]) if fresh else (0.0, 0.0)
    outside, outside_squares = sums[MISSING, TOTAL], sums[MISSING, SQUARES]
    for upper in (False, True):
        bound, inward = (top, -1) if upper else (low, 1)
        unset = bound == (TOP_BIN if upper else 0)
        if prices[as_int(upper)] == BARRED:
            continue
        cost = demands.condition * prices[as_int(upper)]
        saving = cost if demands.keep_bound > 0 else 0.0  # a trusted bound may just have met no samples
        gain, squares = lost, lost_squares
        for step in range(top - low - narrowest):
            dropped = sums[bound + inward * step]
            if dropped[SQUARES]:
                gain, squares = gain - dropped[TOTAL], squares + dropped[SQUARES]
                score = (
                    _score(gain, squares, demands.add_bound) - cost
                    if unset
                    else _score(gain, squares, demands.move_bound)
                )
                if score > best:
                    moved = bound + inward * (step + 1)
                    best, best_low, best_high = score, low if upper else moved, moved if upper else top
        if unset:
            continue
        gain = squares = 0.0
        for step in range(1, (TOP_BIN - bound if upper else bound) + 1):
            moved = bound - inward * step
            if sums[moved, SQUARES]:
                gain, squares = gain + sums[moved, TOTAL], squares + sums[moved, SQUARES]
                if _score(gain, squares, demands.move_bound) > best:
                    best = _score(gain, squares, demands.move_bound)
                    best_low, best_high = low if upper else moved, moved if upper else top
        outside, outside_squares, saved = outside + gain, outside_squares + squares, saved + saving
        if (low > 0 if upper else top < TOP_BIN) and _score(gain, squares, -demands.keep_bound) + saving > best:
            best = _score(gain, squares, -demands.keep_bound) + saving
            best_low, best_high = low if upper else 0, TOP_BIN if upper else top
    if not fresh and _score(outside, outside_squares, -demands.keep_bound) + saved > best:
        return _score(outside, outside_squares, -demands.keep_bound) + saved, 0, MISSING
    return best, best_low, best_high


@kernel
def _has_room(pool: Samples, action: int, high: np.ndarray, feature: int) -> bool:
    """Whether a rule tests a feature already, or may begin to."""
    if high[feature] != MISSING:
        return True
    tested = 0
    for other in range(len(high)):
        if high[other] != MISSING:
            tested += 1
            if pool.families[other] == pool.families[feature]:
                return False
    return tested < pool.room[action]


@allocating
def tune(
    pool: Samples, action: int, low: np.ndarray, high: np.ndarray, place: int, rules: int, demands: Demands, moves: int
) -> tuple[int, float, float, int]:
    """Improve in place the bounds of a rule that is not in the list, and find where it belongs.

    Returns its place, its gain there, the sum of the squared gains, and the number of samples that it takes.
    Leaves its failures counted.
    """
    sums, by_place = np.empty((len(low), MISSING + 1, 2), np.float32), np.empty((rules + 2, 3))
    values, near = pool.values[action], np.empty(len(pool.first) + 1, np.int32)
    open_to = np.flatnonzero(np.minimum(pool.prices[action, :, 0], pool.prices[action, :, 1]) < BARRED).astype(
        np.uint32
    )
    for move in range(moves + 1):
        count_failures(pool, action, low, high)
        count = 0
        for sample in range(len(values)):
            near[count] = sample
            count += pool.failures[sample] < 2
        by_place[:] = 0
        for sample in near[:count]:
            if pool.failures[sample] == 0:
                gain = float(values[sample] - pool.current[sample])
                row = by_place[pool.first[sample]]
                row[TOTAL], row[SQUARES], row[2] = row[TOTAL] + gain, row[SQUARES] + gain * gain, row[2] + 1
        for other in range(rules, -1, -1):
            for part in range(3):
                by_place[other, part] += by_place[other + 1, part]
        start, best = place, 0.0
        for other in range(rules + 1):
            noise = abs(by_place[other, SQUARES] - by_place[start, SQUARES])
            score = _score(by_place[other, TOTAL] - by_place[start, TOTAL], noise, demands.move_rule)
            if score > best:
                place, best = other, score
        if move == moves:
            break

        sums[:] = 0
        tested = np.flatnonzero(high != MISSING).astype(np.uint32)
        for sample in near[:count]:
            if pool.first[sample] < place or values[sample] == pool.current[sample]:
                continue
            change, bins = np.float32(values[sample] - pool.current[sample]), pool.bins[sample]
            if pool.failures[sample] == 0:
                for feature in open_to:
                    sums[feature, bins[feature], TOTAL] += change
                    sums[feature, bins[feature], SQUARES] += change * change
            else:
                for feature in tested:
                    if not low[feature] <= bins[feature] <= high[feature]:
                        sums[feature, bins[feature], TOTAL] += change
                        sums[feature, bins[feature], SQUARES] += change * change
        best, chosen, bounds = 0.0, -1, (0, 0)
        for feature in open_to:
            if not _has_room(pool, action, high, as_int(feature)):
                continue
            least, most = as_int(low[feature]), as_int(high[feature])
            score, least, most = _best_bounds(
                sums[feature], least, most, demands, pool.narrowest[feature], pool.prices[action, feature]
            )
            if score > best:
                best, chosen, bounds = score, as_int(feature), (least, most)
        if chosen < 0:
            break
        low[chosen], high[chosen] = bounds
    return place, by_place[place, TOTAL], by_place[place, SQUARES], int(by_place[place, 2])


@allocating
def peel(
    pool: Samples, among: np.ndarray, action: int, features: np.ndarray, low: np.ndarray, high: np.ndarray
) -> float:
    """Look for a corner of these samples where the action gains, and narrow the bounds to it.

    While the action loses on the whole, each cut keeps the part that does best against the mean. Returns the
    corner's gain in standard errors.
    """
    values, sums = pool.values[action], np.empty((len(features), MISSING + 1, 2), np.float32)
    inside, count = np.empty(len(among) + 1, np.int32), 0
    for sample in among:
        inside[count] = sample
        count += (values[sample] != UNAVAILABLE) & (values[sample] != pool.current[sample])
    for cut in range(7):
        total = squares = 0.0
        for sample in inside[:count]:
            gain = float(values[sample] - pool.current[sample])
            total, squares = total + gain, squares + gain * gain
        if count < 12:
            return 0.0
        if total > 0 and (cut == 6 or total * total > 9 * squares):
            return total / math.sqrt(squares)
        sums[:] = 0
        stride = 1 + count // 4000 if total < -4 * math.sqrt(squares) else 1  # the first cuts are easy to see
        for sample in inside[:count:stride]:
            change, bins = np.float32(values[sample] - pool.current[sample] - min(total, 0) / count), pool.bins[sample]
            for place in range(len(features)):
                sums[place, bins[features[place]], TOTAL] += change
                sums[place, bins[features[place]], SQUARES] += change * change
        best, chosen, least, most = 0.0, -1, 0, 0
        for place in range(len(features)):
            if not _has_room(pool, action, high, features[place]):
                continue
            prices = pool.prices[action, features[place]]
            score, below, above = _best_bounds(sums[place], as_int(0), as_int(MISSING), _CUT, as_int(0), prices)
            score /= 1 + _CHEAP_CUTS * prices[as_int(below == 0)]
            left = min(as_int(high[features[place]]), above) - max(as_int(low[features[place]]), below)
            if score > best and left >= pool.narrowest[features[place]]:
                best, chosen, least, most = score, features[place], below, above
        if chosen < 0:
            return total / math.sqrt(squares)
        low[chosen], high[chosen] = max(low[chosen], least), min(high[chosen], most)
        kept = 0
        for sample in inside[:count]:
            inside[kept] = sample
            kept += least <= pool.bins[sample, chosen] <= most
        count = kept
    return 0.0
