"""The settings of a run, as a TOML profile gives them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Work(_Settings):
    """A fixed amount of work in place of a time limit: one seed then gives one database on any number of workers."""

    rounds: int = Field(ge=1, le=100_000)
    boards: int = Field(60_000, ge=100, le=2_000_000)  # a round
    deals: int = Field(0, ge=0, le=100_000)  # to solve a round
    lists: int = Field(40, ge=1, le=100_000)  # auction lists to fit a round
    optima: int = Field(0, ge=0, le=10_000)  # ten-deal optima a round


class Profile(_Settings):
    minutes: float = Field(3.0, gt=0, le=10_080)
    work: Work | None = None
    seed: int | None = Field(None, ge=0, lt=2**63)  # a fresh one for each run if not given
    system: str | None = None  # a name or a file; the workspace's own if not given
    from_scratch: bool = False
    method: Literal["rollouts", "classic"] = "rollouts"
    scoring: Literal["imps", "matchpoints", "total-points"] | None = None  # the workspace's own if not given
    merge: Literal["auto", "review"] = "auto"
    boards_file: str | None = None  # a PBN or LIN file to find gaps in
    auctions: list[str] = Field([], max_length=10_000)  # to fit lists for before any others
    situation_share: float = Field(0.2, ge=0, le=1)  # of the time, for the situation lists
    solve_share: float = Field(0.08, ge=0, le=0.9)  # of the time, for solving new deals
    optimum_share: float = Field(0.03, ge=0, le=0.9)  # for the worked examples on candidates
    false_discovery_rate: float = Field(0.1, gt=0, le=0.5)
    max_situation_entries: int = Field(5000, ge=1)
    workers: int | None = Field(None, ge=1, le=1024)  # one a core if not given
    dask_address: str | None = None  # a Dask scheduler to run the tasks on
