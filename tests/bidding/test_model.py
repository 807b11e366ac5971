from dataclasses import astuple
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from bidforge.bidding.model import Model
from bidforge.bidding.pictures import PICTURE_WEIGHTS
from bidforge.bidding.terms import Length, Point, Trump, Whole
from bidforge.bidding.tricks import FIRST_TRUMP_TERM, OUR_SUIT
from bidforge.errors import BidforgeError

IS_LABEL = pl.col("part").str.contains(":")


def assert_same(model, other):
    assert all(np.array_equal(*pair) for pair in zip(astuple(model), astuple(other), strict=True))


def test_weights_stored_in_another_order_read_the_same(shipped):
    frame = shipped.model.to_frame()
    backwards = frame.with_columns(
        key=pl.when(IS_LABEL).then(-pl.col("key")).otherwise("key"),
        numbers=pl.when(pl.col("part") == "pictures").then("numbers").otherwise(pl.col("numbers").list.reverse()),
    )
    assert_same(Model.from_frame(frame), shipped.model)
    assert_same(Model.from_frame(backwards), shipped.model)


def test_a_name_gives_the_place_that_the_kernels_read(shipped):
    place = dict(shipped.model.to_frame().filter(IS_LABEL).select("part", "key").iter_rows())
    assert place["trick_weights:trump.ruffs_in_fit"] == FIRST_TRUMP_TERM + Trump.RUFFS_IN_FIT
    record = np.arange(PICTURE_WEIGHTS.itemsize // 8, dtype=float).view(PICTURE_WEIGHTS)[0]
    assert place["picture_weights:shortness_mean.level"] == record["points"][1, 0, Point.LEVEL]
    assert place["picture_weights:length_variance.focus"] == record["lengths"][1, Length.FOCUS]


def test_a_term_that_is_newer_than_the_model_has_no_weight(shipped):
    older = shipped.model.to_frame().filter(pl.col("part") != "trick_weights:whole.constant")
    rest = pl.col("numbers").list.gather(
        [n for n in range(shipped.model.trick_weights.shape[1]) if n != Whole.CONSTANT]
    )
    tricks = older.filter(pl.col("part") == "trick_weights").with_columns(rest)
    read = Model.from_frame(pl.concat([older.filter(pl.col("part") != "trick_weights"), tricks])).trick_weights
    expected = shipped.model.trick_weights.copy()
    expected[:, Whole.CONSTANT] = 0
    assert np.array_equal(read, expected)


def test_an_unknown_term_is_named(shipped):
    frame = shipped.model.to_frame().with_columns(pl.col("part").str.replace("side.void", "side.lead"))
    with pytest.raises(BidforgeError, match=r"'side\.lead'"):
        Model.from_frame(frame)


def test_a_format_1_model_reads_without_names():
    (path,) = (Path(__file__).parents[1] / "store/format-1/master").glob("model-*")
    frame = pl.read_parquet(path)
    assert frame.filter(IS_LABEL).is_empty()
    our_suit = Model.from_frame(frame).trick_weights[OUR_SUIT]
    assert our_suit[[Whole.CONSTANT, Whole.STRENGTH, FIRST_TRUMP_TERM + Trump.FIT]] == pytest.approx([8.1, 4, 0.9])
