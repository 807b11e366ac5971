"""The measured part of a database: what calls show, and the weights of the trick count."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from bidforge.bidding.pictures import CONTEXTS, HEIGHTS, MEAN, PICTURE_CLASSES, PICTURE_WEIGHTS, VARIANCE
from bidforge.bidding.state import A_NEW_SUIT, A_PASS, A_RAISE, A_REBID, A_TRANSFER, KINDS, QUANTITIES
from bidforge.bidding.terms import Length, Point, Trump, Whole
from bidforge.bidding.tricks import FIRST_TRUMP_TERM, TRICK_TERMS
from bidforge.bidding.weight_names import FORMAT_1_NAMES, NAMES, in_present_order
from bidforge.errors import BidforgeError

MODEL_SCHEMA = pl.Schema({"part": pl.String(), "key": pl.Int64(), "numbers": pl.List(pl.Float32)})


@dataclass(frozen=True)
class Model:
    """Every number is a float32 value, so a stored model bids exactly like the one that was fitted."""

    picture_weights: np.ndarray  # float32 [class, the numbers of one PICTURE_WEIGHTS record]
    trick_weights: np.ndarray  # float32 [set of weights, term]
    keys: np.ndarray  # int64, rising: the auctions that have a picture of their own
    pictures: np.ndarray  # float32 [auction, mean or variance, quantity], of the seat that called last
    frequencies: np.ndarray  # float32 [auction]: the share of boards that start with it

    def to_frame(self) -> pl.DataFrame:
        """The rows of numbers, then a row `part:name` for each weight, whose key is its place in that part's rows."""
        measured = np.column_stack([self.pictures.reshape(len(self.keys), 2 * QUANTITIES), self.frequencies])
        parts = (
            ("picture_weights", np.arange(PICTURE_CLASSES), self.picture_weights),
            ("trick_weights", np.arange(len(self.trick_weights)), self.trick_weights),
            ("pictures", self.keys, measured),
        )
        frames = [
            pl.DataFrame({"key": keys, "numbers": numbers})
            .select(pl.lit(part).alias("part"), "key", "numbers")
            .cast(MODEL_SCHEMA)
            for part, keys, numbers in parts
            if len(keys)
        ]
        labels: list[Any] = [
            (f"{part}:{name}", place, []) for part, names in NAMES.items() for place, name in enumerate(names)
        ]
        return pl.concat([*frames, pl.DataFrame(labels, MODEL_SCHEMA, orient="row")])

    @staticmethod
    def from_frame(frame: pl.DataFrame) -> Model:
        def read(part: str, width: int) -> tuple[np.ndarray, np.ndarray]:
            rows = frame.filter(pl.col("part") == part).sort("key")
            if (rows["numbers"].list.len() != width).any():
                raise BidforgeError(f"the stored {part} do not have {width} numbers a row")
            return rows["key"].to_numpy(), rows["numbers"].list.to_array(width).to_numpy().reshape(-1, width)

        def read_weights(part: str) -> np.ndarray:
            labels = frame.filter(pl.col("part").str.starts_with(f"{part}:")).sort("key")["part"]
            names = labels.str.strip_prefix(f"{part}:").to_list() or FORMAT_1_NAMES[part]
            return in_present_order(part, names, read(part, len(names))[1])

        picture_weights, trick_weights = read_weights("picture_weights"), read_weights("trick_weights")
        keys, measured = read("pictures", 2 * QUANTITIES + 1)
        if len(picture_weights) != PICTURE_CLASSES or len(trick_weights) != 4:
            raise BidforgeError("the stored weights are incomplete")
        return Model(picture_weights, trick_weights, keys, measured[:, :-1].reshape(-1, 2, QUANTITIES), measured[:, -1])


def unmeasured_model() -> Model:
    """Before any self-play: a bid shows its suit and some values, and 20 HCP with eight trumps take eight tricks."""
    weights = np.zeros((len(KINDS), HEIGHTS, CONTEXTS), PICTURE_WEIGHTS)
    hcp, lengths = weights["points"][..., 0, :, :], weights["lengths"]
    for height in range(HEIGHTS):
        hcp[A_PASS + 1 :, height, :, MEAN, Point.SPREAD] = 0.6 + 0.4 * height
    hcp[A_PASS, ..., MEAN, Point.SPREAD] = -0.5
    hcp[A_PASS + 1 :, ..., VARIANCE, Point.SPREAD] = -4
    for kind, cards, pull in ((A_NEW_SUIT, 4.8, 0.8), (A_TRANSFER, 5.3, 0.8), (A_REBID, 6, 0.7), (A_RAISE, 3.6, 0.6)):
        lengths[kind, ..., MEAN, Length.FOCUS] = pull * (cards - 3.25)
        lengths[kind, ..., MEAN, Length.FOCUS_BY_LENGTH] = -pull
        lengths[kind, ..., VARIANCE, Length.FOCUS_BY_SPREAD] = -0.6
    tricks = np.zeros((4, TRICK_TERMS), np.float32)
    tricks[:, Whole.CONSTANT] = 8.1, 6.1, 5.0, 6.1
    tricks[:, Whole.STRENGTH] = 4.0, 4.8, -4.0, -4.8
    tricks[:, FIRST_TRUMP_TERM + Trump.FIT] = 0.9, 0, -0.9, 0
    return Model(
        weights.view(np.float64).reshape(PICTURE_CLASSES, -1).astype(np.float32),
        tricks,
        np.empty(0, np.int64),
        np.empty((0, 2, QUANTITIES), np.float32),
        np.empty(0, np.float32),
    )
