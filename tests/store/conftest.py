import pytest

from bidforge.bidding.database import Database
from bidforge.bidding.entry import EXACT, Condition, Entry, to_frame
from bidforge.store.candidates import ADD, Candidate
from bidforge.store.workspace import Workspace


def _entry(name, **fields):
    usual = {"tier": EXACT, "order": 1.0, "scope": "auction", "where": "P", "call": "1NT", "origin": "generated"}
    return Entry(id=name, **usual | {"conditions": (Condition("hcp", 15, 17),)} | fields)


@pytest.fixture
def entry():
    return _entry


@pytest.fixture
def frame():
    return lambda *names, **fields: to_frame(_entry(name, **fields) for name in names)


@pytest.fixture
def candidate():
    def make(name, parent=1):
        entry = _entry(f"entry-{name}", boards=7, gain=0.5)
        return Candidate(id=name, run="run", seed=2**63 - 1, parent=parent, method="rollouts", change=ADD, entry=entry)

    return make


@pytest.fixture
def workspace(tmp_path, frame):
    """Version 1 has the entries a, b and c."""
    workspace = Workspace(tmp_path / "work [1]")  # a name that would be misread as a pattern
    workspace.create(Database(frame("a", "b", "c")), "sayc", {"drury": True})
    return workspace


@pytest.fixture(params=["truncated", "altered", "emptied"])
def damage(request):
    def spoil(path):
        data = bytearray(path.read_bytes())
        data[len(data) // 2] ^= 1
        path.write_bytes({"truncated": data[: len(data) // 3], "altered": data, "emptied": b""}[request.param])
        return path

    return spoil
