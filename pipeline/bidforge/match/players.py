"""The names by which users choose who plays: versions, files, shipped systems and outside engines."""

import re
import sys
from dataclasses import replace
from importlib import import_module
from importlib.machinery import SourceFileLoader
from operator import attrgetter
from pathlib import Path
from types import ModuleType

import polars as pl

from bidforge.bidding.bidder import Bidder
from bidforge.bidding.database import Database
from bidforge.bidding.entry import make_id, to_frame
from bidforge.errors import BidforgeError, did_you_mean
from bidforge.match.duplicate import Player
from bidforge.match.engines import EPBOT_SYSTEMS, EPBot, PythonEngine
from bidforge.store.checks import baseline_for
from bidforge.store.opening import SHIPPED, Single, Store, open_database
from bidforge.store.workspace import Workspace
from bidforge.systems.loading import SHIPPED_SYSTEMS, load_system, shipped_name

DATABASES = (
    f"current, previous, a version number, book, {', '.join(SHIPPED_SYSTEMS)}, a workspace, a snapshot or a .bids file"
)
ENGINES = "epbot:LIBRARY, epbot-2over1:LIBRARY or module:object"
_WORDS = ("current", "previous", "book", "shipped", *SHIPPED_SYSTEMS)
_VERSION = re.compile(r"v?(\d{1,9})")
_EPBOT = re.compile(rf"epbot(?:-({'|'.join(EPBOT_SYSTEMS)}))?(?::(.*))?", re.IGNORECASE)
_PYTHON = re.compile(r"(.+\.py|[\w.]+):([\w.]+)")


def with_system(database: Database, system: str | Path) -> Database:
    """The database with another book, or an edited one. Its other entries and what calls show stay as they are."""
    own = str(database.info.get("system", ""))
    same = str(system) == own or Path(system).resolve() == Path(own).resolve()
    book = to_frame(load_system(system, (database.info.get("switches") or {}) if same else {}).entries)
    kept = database.entries.filter(pl.col("origin") != "book")
    return replace(database, entries=pl.concat([book.join(kept, on="id", how="anti", maintain_order="left"), kept]))


def version_named(name: str, workspace: Store) -> int | None:
    """The workspace's version that a name stands for, if it stands for one."""
    if number := _VERSION.fullmatch(name.lower()):
        return int(number[1])
    if name.lower() == "previous":
        if workspace.current() < 2:
            raise BidforgeError(f"{workspace} has no previous version")
        return workspace.current() - 1
    return workspace.current() if name.lower() == "current" else None


def _or_bare_book(workspace: Store, version: int, baseline: int) -> str:
    return str(baseline) if baseline else "book" if version == workspace.current() else f"book:{version}"


def version_before(workspace: Store, version: int) -> str:
    """The name of the newest earlier version that is kept; or of the version's own bare book, if there is none."""
    kept = workspace.kept() if isinstance(workspace, Workspace) else []
    return _or_bare_book(workspace, version, max((number for number in kept if number < version), default=0))


def default_baseline(workspace: Store, version: int) -> str:
    """The name of the last earlier version that passed the check; or of the version's own bare book."""
    baseline = baseline_for(workspace, version) if isinstance(workspace, Workspace) else 0
    return _or_bare_book(workspace, version, baseline)


def database_named(name: str, workspace: Store) -> Database:
    """One of DATABASES. `WORKSPACE@N` is a version of another workspace, and `book:NAME` the book of any of them."""
    word, path = name.lower(), Path(name)
    if (version := version_named(name, workspace)) is not None:
        return workspace.database(version)
    if word == "book" or word.startswith("book:"):
        return database_named(name[len("book:") :] or "current", workspace).book()
    if word == "shipped" or shipped_name(word):
        return Single(shipped_name(word) or "sayc", SHIPPED).database()
    if name and path.exists():
        return with_system(workspace.database(), path) if path.suffix.lower() == ".bids" else open_database(path)
    folder, _, number = str(path).rpartition("@")
    if folder and Path(folder).exists():
        other = Workspace(folder)
        if (version := version_named(number, other)) is not None:
            return other.database(version)
    raise BidforgeError(f"{name!r} is not a file, a folder or a version{did_you_mean(word, _WORDS)}: use {DATABASES}")


def _script(path: Path) -> ModuleType:
    """A file as a module of its own, since two players may come from files of the same name."""
    loader = SourceFileLoader(f"player_{make_id(path.resolve())}", str(path))
    module = sys.modules[loader.name] = ModuleType(loader.name)
    module.__file__ = loader.path
    loader.exec_module(module)
    return module


def _python_player(module: str, attribute: str) -> Player:
    """An object from the user's code. A class or a function is called to make it."""
    name = f"{module}:{attribute}"
    sys.path.insert(0, str(Path(module).parent.resolve()))  # for a module's name, that is the current folder
    try:
        bidder = attrgetter(attribute)(_script(Path(module)) if module.endswith(".py") else import_module(module))
        if isinstance(bidder, type) or (callable(bidder) and not hasattr(bidder, "bid")):
            bidder = bidder()
    except Exception as error:  # the user's code may raise anything
        raise BidforgeError(f"cannot load {name}: {type(error).__name__}: {error}") from error
    return bidder.database if type(bidder) is Bidder else PythonEngine(bidder, name)


def player_named(name: str, workspace: Store, scoring: str = "imps") -> Player:
    """One of DATABASES or ENGINES, told which of the SCORING_FORMS it plays for."""
    if epbot := _EPBOT.fullmatch(name):
        if not epbot[2]:
            raise BidforgeError("EPBot is not included: give the path of its library, as in epbot:./libEPBot.so")
        return EPBot(epbot[2], (epbot[1] or "sayc").lower(), scoring == "matchpoints")
    python = None if name.lower().startswith("book:") or Path(name).exists() else _PYTHON.fullmatch(name)
    player = _python_player(*python.groups()) if python else database_named(name, workspace)
    return replace(player, scoring=scoring) if isinstance(player, Database) else player


def label(name: str, workspace: Store) -> str:
    """What reports call the player with this name."""
    if (version := version_named(name, workspace)) is not None:
        return (
            f"version {version}"
            if version
            else Path(workspace.name).name
            if isinstance(workspace, Single)
            else "shipped"
        )
    if epbot := _EPBOT.fullmatch(name):
        return f"EPBot {epbot[1] or ''}".strip()
    return name
