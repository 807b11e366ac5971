"""Fixtures that every test folder shares."""

import pytest
from threadpoolctl import threadpool_limits

# Importing kernels here keeps them compiled, even if the first test runs a command that would interpret them.
from bidforge.bidding.database import Database
from bidforge.bidding.entry import BOOK, Condition, Entry, to_frame

SLOWEST_FOLDERS = ("flows", "generate", "check", "web")


def pytest_xdist_auto_num_workers(config):
    """The whole suite runs on every core, and a chosen part of it in one process."""
    return 0 if config.getoption("file_or_dir") else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A folder stays in one process, which makes its fixtures once. The slowest start first."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.parent.name))
    items.sort(key=lambda item: item.path.parent.name not in SLOWEST_FOLDERS)


@pytest.fixture(scope="session", autouse=True)
def _private_workspace(tmp_path_factory):
    """No test sees or changes the user's own workspace."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BIDFORGE_WORKSPACE", str(tmp_path_factory.mktemp("default") / "workspace"))
        yield


@pytest.fixture(scope="session", autouse=True)
def _one_blas_thread():
    """As in a real run. Sums then round alike on any machine, and small products are quicker."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def book():
    """The authored SAYC book alone, with nothing measured."""
    from bidforge.systems.loading import load_system

    return Database(to_frame(load_system("sayc").entries), info={"system": "sayc"})


@pytest.fixture(scope="session")
def shipped():
    from bidforge.store.opening import shipped_database

    return shipped_database()


@pytest.fixture(scope="session")
def deals():
    """2,000 solved deals."""
    from bidforge.solving.bank import shipped_bank

    return shipped_bank().sample(2000, seed=0)


@pytest.fixture(scope="session")
def database_of():
    """Build a small book from `(pattern, call, {feature: (low, high)}, {other fields})`, the last two optional.

    Entry `n` has the id `en` and the source `book.bids:n`, counting from 1.
    """

    def entry(number, where, call, ranges=(), fields=()):
        conditions = tuple(Condition(name, *ends) for name, ends in dict(ranges).items())
        usual = {"id": f"e{number}", "tier": BOOK, "order": number, "scope": "pattern", "source": f"book.bids:{number}"}
        return Entry(**usual | dict(fields), where=where, call=call, conditions=conditions)

    return lambda *lines: Database(to_frame(entry(number, *line) for number, line in enumerate(lines, 1)))
