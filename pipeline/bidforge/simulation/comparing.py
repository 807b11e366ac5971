"""Our auctions beside those recorded in a user's file."""

import numpy as np
import polars as pl

from bidforge.bidding.database import Database
from bidforge.bridge.auctions import board_frame
from bidforge.bridge.boards import Boards
from bidforge.bridge.scoring import scores, swings
from bidforge.exchange.reading import BoardFile
from bidforge.simulation.rollout import own_calls
from bidforge.solving.solver import par_scores
from bidforge.statistics import by_deal

_FINISHED = pl.col("recorded").str.ends_with(" P P P")


def _contract(frame: pl.DataFrame) -> pl.Series:
    return frame.select(pl.concat_str("contract", "declarer", separator=" by ", ignore_nulls=True)).to_series()


def compare(database: Database, file: BoardFile, solved: Boards | None = None) -> pl.DataFrame:
    """One row a record, with scores if the solved boards are given. docs/boards.md lists the columns."""
    boards, recorded = file.boards, file.recorded
    auctions = database.play(boards)
    theirs, ours = board_frame(boards, recorded), board_frame(boards, auctions)
    agreed = recorded.board_of_call()[own_calls(database, boards, recorded) == recorded.calls]
    frame = ours.select(
        pl.Series("board", [record.label for record in file.records]),
        pl.Series("line", [record.line for record in file.records]),
        "dealer",
        "vul",
        "deal",
        recorded=theirs["auction"],
        ours="auction",
        recorded_contract=_contract(theirs),
        our_contract=_contract(ours),
        calls=np.diff(recorded.starts),
        calls_agreed=np.bincount(agreed, minlength=len(boards)),
    )
    needing_an_end = ["recorded_contract"]
    if solved is not None:
        before, after = (scores(made.contracts, solved.vul, solved.tricks) for made in (recorded, auctions))
        imps = swings(after - before).astype(np.int64)
        frame = frame.with_columns(recorded_score=before, our_score=after, par=par_scores(solved), imps=imps)
        needing_an_end += ["recorded_score", "imps"]
    return frame.with_columns(pl.when(_FINISHED).then(pl.col(needing_an_end)))


def side_by_side(frame: pl.DataFrame) -> pl.Series:
    """Each row of a comparison as a few lines of text."""

    def signed(name: str) -> pl.Expr:
        number = pl.col(name) if name in frame.columns else pl.lit(None, pl.Int64)
        return pl.when(number > 0).then(pl.format("+{}", number)).otherwise(number.cast(pl.String))

    def spaced(*parts: pl.Expr) -> pl.Expr:
        return pl.concat_str(parts, separator="  ", ignore_nulls=True).str.strip_chars_end()

    width = pl.max_horizontal(pl.col("recorded", "ours").str.len_chars())
    name = pl.when(pl.col("board") == "").then(pl.format("Line {}", "line")).otherwise(pl.format("Board {}", "board"))
    heading = pl.format("{}: dealer {}, vul {}  {}", name, "dealer", "vul", "deal")
    recorded = pl.format("  recorded  {}", pl.col("recorded").str.pad_end(width))
    ours = pl.format("  ours      {}", pl.col("ours").str.pad_end(width))
    lines = (
        spaced(heading, pl.format("par {}", signed("par"))),
        pl.when(pl.col("calls") > 0).then(spaced(recorded, pl.col("recorded_contract"), signed("recorded_score"))),
        spaced(ours, pl.col("our_contract"), signed("our_score"), pl.format("{} IMPs", signed("imps"))),
    )
    return frame.select(pl.concat_str(lines, separator="\n", ignore_nulls=True)).to_series()


def summary(frame: pl.DataFrame) -> list[str]:
    """Agreement over the whole file and, if it was scored, the IMPs."""

    def share(part: int, whole: int) -> str:
        return f"{part:,} of {whole:,} ({part / whole:.0%})"

    finished = frame.filter(_FINISHED)
    lines = [f"Boards: {len(frame):,}, of which {len(finished):,} with a finished auction"]
    if calls := int(frame["calls"].sum()):
        lines.append(f"Same call, given the recorded auction so far: {share(int(frame['calls_agreed'].sum()), calls)}")
    if len(finished):
        for what, left, right in (("auction", "recorded", "ours"), ("contract", "recorded_contract", "our_contract")):
            lines.append(f"Same {what}: {share(int((finished[left] == finished[right]).sum()), len(finished))}")
    if "par" in frame.columns:
        scored = finished if len(finished) else frame
        deal = scored["deal"].rank("dense").to_numpy()
        for whose, column in (("recorded", "recorded_score"), ("ours", "our_score"))[not len(finished) :]:
            distance = by_deal(np.abs(swings((scored[column] - scored["par"]).to_numpy())), deal)
            lines.append(f"IMPs a board from par, {whose}: {distance:.2f}")
        if len(finished):
            lines.append(f"IMPs a board to North-South in our auctions: {by_deal(finished['imps'].to_numpy(), deal)}")
        lines.append("Scores are North-South's, by double dummy, which flatters slams. Margins are 95%.")
    return [line.replace(" ±inf", "") for line in lines]
