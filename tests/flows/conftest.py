"""Real processes for the tests of flows: the command line, a Prefect server, and a way to see what they leave."""

import json
import os
import socket
import subprocess
import sys
import time
import tomllib
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from bidforge.flows import QUIET
from bidforge.store.workspace import Workspace

PATIENCE = 600  # seconds; the first run compiles
COMMAND = "import sys; from bidforge.cli import main; sys.exit(main())"
PROFILE = "seed = 7\nfrom_scratch = true\nfalse_discovery_rate = 0.5\nwork = {rounds = 2, boards = 6000}\n"


class Launcher:
    """Starts Python programs as a user without Prefect would, and finds every process that descends from them."""

    def __init__(self, folder):
        self.folder, self._mark = folder, uuid.uuid4().hex
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
        self._environment.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))  # keeps the compiled kernels
        self._environment |= {
            "HOME": str(folder),
            "XDG_STATE_HOME": str(folder / "state"),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")])),
            "LAUNCHED_BY": self._mark,
        }

    def python(self, *words, server=None, folder=None, output=subprocess.PIPE, **variables):
        environment = self._environment | ({"PREFECT_API_URL": server} if server else {}) | variables
        if words[:2] == ("-m", "prefect"):  # Prefect's own commands would report their use
            environment |= {name: value for name, value in QUIET.items() if "LOGGING" not in name}
        pipes = {"stdin": subprocess.PIPE, "stdout": output, "stderr": output}
        command = [sys.executable, *map(str, words)]
        return subprocess.Popen(
            command, env=environment, cwd=folder or self.folder, text=True, process_group=0, **pipes
        )

    def bidforge(self, *words, **options):
        return self.python("-c", COMMAND, *words, **options)

    def generate(self, *words, settings="", **options):
        """Start the small fixed run that the tests compare."""
        (self.folder / "run.toml").write_text(PROFILE + settings)
        return self.bidforge("generate", "--config", "run.toml", "--workspace", "ws", "--json", *words, **options)

    def finish(self, process):
        """The exit status, standard output and standard error."""
        output = process.communicate(timeout=PATIENCE)
        return process.returncode, *output

    def processes(self):
        found = psutil.process_iter(["environ"])
        return [process for process in found if (process.info["environ"] or {}).get("LAUNCHED_BY") == self._mark]

    def until(self, condition, seconds=PATIENCE):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.1)
        return result

    def assert_nothing_left(self):
        self.until(lambda: not self.processes(), seconds=30)


@contextmanager
def _launcher(folder):
    launcher = Launcher(folder)
    try:
        yield launcher
    finally:
        for process in launcher.processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()


@pytest.fixture
def launch(tmp_path):
    with _launcher(tmp_path) as launcher:
        yield launcher


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The address of a running server, standing for the user's own."""
    with _launcher(tmp_path_factory.mktemp("server")) as launcher:
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = free.getsockname()
        words = ("-m", "prefect", "server", "start", "--no-ui", "--host", address[0], "--port", address[1])
        process = launcher.python(*words, output=subprocess.DEVNULL, PREFECT_API_BLOCKS_REGISTER_ON_START="false")

        def listening():
            assert process.poll() is None
            with socket.socket() as probe:
                return probe.connect_ex(address) == 0

        launcher.until(listening)
        yield "http://{}:{}/api".format(*address)


class FinishedRun:
    profile = tomllib.loads(PROFILE)

    def __init__(self, launcher):
        (launcher.folder / "tmp").mkdir()
        process = launcher.generate("--workers", 2, TMPDIR=str(launcher.folder / "tmp"))
        status, output, self.progress = launcher.finish(process)
        assert status == 0, self.progress
        self.home, self.summary, self.left = launcher.folder, json.loads(output), launcher.processes()
        self.workspace = Workspace(launcher.folder / "ws")

    def assert_same_database(self, folder):
        ours, theirs = self.workspace.database(), Workspace(folder).database()
        assert "generated" in ours.entries["origin"]
        assert ours.entries.equals(theirs.entries)
        assert self.workspace.manifest().model == Workspace(folder).manifest().model


@pytest.fixture(scope="session")
def local_run(tmp_path_factory):
    """The small fixed run, on two workers and a private server."""
    with _launcher(tmp_path_factory.mktemp("local")) as launcher:
        return FinishedRun(launcher)
