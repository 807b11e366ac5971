"""Child processes that call functions for their parent, and that cannot outlive it.

Each child reads calls from its standard input. That pipe closes however the parent ends, even by SIGKILL, and the child
then exits. The standard library's pools do not notice a killed parent, and one dead worker breaks all the others.
"""

import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any, Self

from bidforge.errors import BidforgeError

ONE_BLAS_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
ONE_THREAD = ONE_BLAS_THREAD | {"POLARS_MAX_THREADS": "1", "NUMBA_NUM_THREADS": "1"}


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class WorkerLost(BidforgeError):
    """The process that was doing a job has ended."""


class Child:
    """One process, which does one call at a time and keeps its modules' state between calls."""

    def __init__(
        self, environment: Mapping[str, str], folder: Path | None = None, log: IO[bytes] | None = None
    ) -> None:
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import _answer_calls; _answer_calls()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=environment,
            cwd=folder,
            # Ctrl-C reaches the parent alone, which stops things in order. Windows has its own word for that.
            process_group=0,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, function: Callable[..., object], *arguments: object) -> None:
        call = pickle.dumps((function, arguments))
        with suppress(OSError):  # a broken pipe; receive() reports it
            pickle.dump(call, self._process.stdin)
            self._process.stdin.flush()

    def receive(self) -> Any:
        """Wait for the result of the call that was sent, or raise what it raised."""
        try:
            result, error = pickle.load(self._process.stdout)
        except EOFError, pickle.UnpicklingError:
            self.stop()
            status = self._process.returncode
            raise WorkerLost(f"a worker process ended with status {status}; is the machine out of memory?") from None
        if error:
            raise error
        return result

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


class Workers:
    """Single-threaded children that take jobs from any number of threads. One that dies is replaced.

    The first calls `warm_up` at once and the others after it, so that only one of them compiles anything.
    """

    def __init__(self, count: int, warm_up: Callable[[], object] = object) -> None:
        self.count = count
        self._environment = {**os.environ, **ONE_THREAD}
        self._children = [Child(self._environment) for _ in range(count)]
        self._idle: SimpleQueue[int] = SimpleQueue()
        self._open = True
        self._warm = threading.Event()
        for number in range(count):
            threading.Thread(target=self._prepare, args=(number, warm_up), daemon=True).start()

    def _prepare(self, number: int, warm_up: Callable[[], object]) -> None:
        if number:
            self._warm.wait()
        with suppress(Exception):  # the first real job meets the same fault, and reports it
            self._children[number].send(warm_up)
            self._children[number].receive()
        self._idle.put(number)
        self._warm.set()

    def wait_until_warm(self, seconds: float | None = None) -> bool:
        return self._warm.wait(seconds)

    def call[Returned](self, function: Callable[..., Returned], *arguments: object) -> Returned:
        number = self._idle.get()
        try:
            if not self._open:
                raise BidforgeError("the run is stopping")
            if not self._children[number].alive:
                self._children[number] = Child(self._environment)
            self._children[number].send(function, *arguments)
            return self._children[number].receive()
        finally:
            self._idle.put(number)

    def stop(self) -> None:
        self._open = False
        for child in self._children:
            child.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def _answer_calls() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # on Windows, loading a library blocks while standard input is read
    os.dup2(2, 1)  # whatever a job prints must not mix with the replies
    calls: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                calls.put(pickle.load(requests))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            function, arguments = pickle.loads(calls.get())
            reply = pickle.dumps((function(*arguments), None))
        except SystemExit as ending:  # Python's own exit would wait for listen() to let go of its pipe
            print(ending.code or "", file=sys.stderr, flush=True)
            os._exit(1)
        except Exception as error:
            error.add_note(f"In a worker:\n{traceback.format_exc()}")
            reply = pickle.dumps((None, error))
        with suppress(OSError):  # the parent has gone, and listen() is about to exit
            replies.write(reply)
            replies.flush()
