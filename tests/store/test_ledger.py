from dataclasses import replace

import pytest

from bidforge.errors import BidforgeError
from bidforge.store.candidates import ACCEPTED, REJECTED, WAITING, Verdict
from bidforge.store.workspace import Workspace


def test_candidates_come_back_as_written(workspace, candidate):
    first, second = candidate("x"), replace(candidate("y"), optimum="4♠")
    workspace.add_candidates([first, second])
    workspace.add_candidates([])
    assert workspace.load_candidates(["y", "x"]) == [second, first]
    workspace.add_candidates([first])  # as a repeated task would
    assert workspace.candidates().collect()["id"].to_list() == ["y", "x"]
    with pytest.raises(BidforgeError, match="no candidate 'z'"):
        workspace.load_candidates(["z"])


def test_the_verdict_stored_last_stands(workspace, candidate):
    workspace.add_candidates([candidate("x"), candidate("y")])
    verdicts = [
        Verdict(candidate="x", verdict=verdict, reason="why", parent=2, frequency=0.25, gain=2.0)
        for verdict in (WAITING, REJECTED, ACCEPTED)
    ]
    for verdict in [*verdicts, verdicts[0]]:
        Workspace(workspace.path).add_verdicts([verdict])
        rows = workspace.candidates().select("verdict", "parent", "verdict_parent", "entry_gain", "expected_gain")
        assert rows.collect().rows() == [(verdict.verdict, 1, 2, 0.5, 0.5), (None, 1, None, 0.5, 0)]
    assert workspace.verdicts("x") == [*verdicts, verdicts[0]]
    assert workspace.verdicts("y") == []
