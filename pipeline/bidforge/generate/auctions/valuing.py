"""What each call is worth with each hand at one auction: the critic's opinion, corrected by rollouts made there."""

from dataclasses import dataclass

import numpy as np

from bidforge.bidding import features as f
from bidforge.bidding.entry import FIXED
from bidforge.bidding.index import GENERATED_MEANING, LISTED_MEANING, NONE
from bidforge.bridge.auction import cheapest_level, is_game, is_legal
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import CALL_SLOTS, PASS, REDOUBLE, level_of, strain_of
from bidforge.compiled import as_int, kernel
from bidforge.generate.auctions.vocabulary import FEATURES, LENGTHS
from bidforge.generate.critic import Critic
from bidforge.generate.samples import ACTION_COST, HOPELESS, SAMPLE, describe
from bidforge.generate.search.rules import IMP, UNAVAILABLE, grid_of, write_bins
from bidforge.simulation.reaching import sit_through
from bidforge.simulation.trying import UNITS, Seating, admitted, is_worth_trying, own_call, view_of
from bidforge.validate.evidence import estimated_gains

CONTENDING = 2.5  # IMPs from the critic's best: a worse call is not rolled out
UNKNOWN = -1.8  # IMPs from the critic's best: the first guess for a call that none of its actions stands for
POOR = -5.0  # for a call that is hopeless or would mislead
NOISE = 30.0  # the variance of a rollout in IMPs, allowing for boards that resemble each other
# How far the critic is likely to be out at one auction: in a call's mean, if it has no opinion, and in each slope.
LEVEL_ERROR, UNKNOWN_ERROR, SLOPE_ERROR = 0.35, 1.2, 0.13
_GRID = grid_of(FEATURES)
_SLOPES = [*LENGTHS, *map(FEATURES.index, ("hcp", "losers", "vulnerable"))]
# Sets of calls are one bit each.
DECISION = np.dtype(
    [
        ("allowed", "i8"),  # a line of an auction list may make them,
        ("natural", "i8"),  # they would not mislead,
        ("plausible", "i8"),  # and they are worth trying
        ("artificial", "i8"),
        ("own", "i8"),  # the database's call
        ("tricks", "f4", 5),  # expected, by strain
        ("bins", "u1", len(FEATURES)),
    ]
)


@kernel
def _inspect(seating: Seating, boards: tuple, auctions: np.ndarray, samples: np.ndarray, decisions: np.ndarray) -> None:
    hands, dealers, vuls = boards
    for board in range(len(hands)):
        sit_through(seating, hands[board], dealers[board], vuls[board], auctions[board])
        view, decision = view_of(seating), decisions[board]
        index, table, mind = seating.sides[view], seating.tables[view], seating.minds[view]
        decision["own"] = own_call(seating)
        describe(index, table, mind, samples[board])
        write_bins(mind, as_int(table["turn"]), _GRID, decision["bins"])
        for strain in range(5):
            decision["tricks"][strain] = mind["values"][table["turn"], f.TRICKS + strain]
        for call in range(CALL_SLOTS):
            if (
                not is_legal(table, call)
                or admitted(index, table, mind, as_int(FIXED), call, as_int(LISTED_MEANING)) < 0
            ):
                continue
            defined = mind["meaning"]
            artificial = defined != NONE and index.meanings[index.rules[defined]["meaning"]]["artificial"]
            decision["allowed"] |= 1 << call
            decision["artificial"] |= as_int(artificial) << call
            if admitted(index, table, mind, as_int(FIXED), call, as_int(GENERATED_MEANING)) == call:
                decision["natural"] |= 1 << call
                usual = (
                    call <= REDOUBLE or is_game(call) or level_of(call) <= cheapest_level(table, strain_of(call)) + 1
                )
                decision["plausible"] |= (
                    as_int((usual or artificial) and is_worth_trying(index, table, mind, call)) << call
                )


def each_call(sets: np.ndarray) -> np.ndarray:
    """Sets of calls as bool [decision, call]."""
    return sets[:, None] >> np.arange(CALL_SLOTS) & 1 == 1


@dataclass(frozen=True)
class Opinion:
    decisions: np.ndarray  # DECISION
    values: np.ndarray  # IMPs [decision, call]
    known: np.ndarray  # bool [decision, call]: the critic has an action for it

    @property
    def regrets(self) -> np.ndarray:
        """What the database's own call loses to the best that the critic knows."""
        own = np.arange(len(self.values)), self.decisions["own"]
        return np.where(self.known[own], -self.values[own], 0)

    @staticmethod
    def concat(parts: list[Opinion]) -> Opinion:
        return Opinion(*(np.concatenate([getattr(part, name) for part in parts]) for name in vars(parts[0])))


def consult(critic: Critic, seating: Seating, boards: Boards, auctions: np.ndarray) -> Opinion:
    """The critic's values for the next call on each board, after its own row of `auctions` (see `padded`)."""
    samples, decisions = np.empty(len(boards), SAMPLE), np.zeros(len(boards), DECISION)
    _inspect(seating, (boards.hands, boards.dealer, boards.vul), auctions, samples, decisions)
    by_option, plausible = critic.values(samples).T, each_call(decisions["plausible"])
    board, option = np.nonzero((by_option != UNAVAILABLE) & (by_option != HOPELESS))
    call = samples["calls"][board, option]
    values, known = np.where(plausible, UNKNOWN, POOR), np.zeros_like(plausible)
    values[board, call], known[board, call] = by_option[board, option] / IMP, True
    return Opinion(decisions, values, known)


def contenders(opinion: Opinion) -> np.ndarray:
    """The calls to roll out, as bool [decision, call]: none where there is no choice to make."""
    close = opinion.values > -CONTENDING
    return close & (close.sum(1, keepdims=True) > 1)


@dataclass(frozen=True)
class Tried:
    """Rollouts, one row for each call that was tried beside the critic's best."""

    decision: np.ndarray
    call: np.ndarray
    gain: np.ndarray  # on that best call, in about the units of IMPs

    @staticmethod
    def of(
        opinion: Opinion, contracts: np.ndarray, boards: Boards, caller: int, form: int, rng: np.random.Generator
    ) -> Tried:
        best = opinion.values.argmax(1)
        at, call = np.nonzero(contenders(opinion) & (np.arange(CALL_SLOTS) != best[:, None]))
        gain = estimated_gains(contracts[at, [call, best[at]]], boards, at, np.full(len(at), caller), form, rng)
        return Tried(at, call, gain * UNITS[form] - ACTION_COST / IMP * (1.0 * (call != PASS) - (best[at] != PASS)))


def _standard(columns: np.ndarray, among: np.ndarray) -> np.ndarray:
    return ((columns - columns[among].mean(0)) / (columns[among].std(0) + 0.3)).clip(-2.5, 2.5)


def corrected(opinion: Opinion, tried: Tried) -> np.ndarray:
    """The values, with each call's moved by a ridge regression of the critic's errors on a few features."""
    values, best = opinion.values.copy(), opinion.values.argmax(1)
    calls, decisions = np.union1d(tried.call, best[tried.decision]), opinion.decisions
    if not len(calls):
        return values
    errors = np.array([LEVEL_ERROR, UNKNOWN_ERROR, *[SLOPE_ERROR] * (len(_SLOPES) + 2)])
    terms = np.empty((len(calls), len(values), len(errors)), np.float32)
    plain, close = decisions["bins"][:, _SLOPES].astype(float), contenders(opinion)
    for place, call in enumerate(calls):
        tricks = decisions["tricks"][:, strain_of(call)] if call > REDOUBLE else decisions["tricks"].max(1)
        slopes = _standard(np.column_stack([plain, tricks, values[:, call]]), close[:, call])
        unknown = ~opinion.known[:, call]
        terms[place, :, 0], terms[place, :, 1], terms[place, :, 2:] = 1, unknown, slopes * (1 + 2 * unknown[:, None])
    terms *= errors.astype(np.float32)

    by_call, rows = np.zeros((len(tried.gain), len(calls), len(errors)), np.float32), np.arange(len(tried.gain))
    for sign, made in ((1, tried.call), (-1, best[tried.decision])):
        places = np.searchsorted(calls, made)
        by_call[rows, places] = sign * terms[places, tried.decision]
    design = by_call.reshape(len(rows), -1)
    surprise = tried.gain - (values[tried.decision, tried.call] - values.max(1)[tried.decision])
    weights = np.linalg.solve(
        design.T @ design + NOISE * np.eye(design.shape[1]), design.T @ surprise.astype(np.float32)
    )
    moves = np.einsum("cdt,ct->dc", terms, weights.reshape(len(calls), -1).astype(np.float32))
    values[:, calls] += moves * (values[:, calls] != POOR)
    return values
