"""A run's progress on standard error: plain lines, and on a terminal a bar with the time left below them."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

REDRAW_SECONDS = 0.5
tqdm.set_lock(threading.RLock())  # its own is shared between processes, and on macOS starts one that outlives us


def say(line: str) -> None:
    tqdm.write(line, file=sys.stderr)


def time_left(elapsed: float, share: float) -> str:
    if share >= 1:
        return "finishing"
    return f"{tqdm.format_interval(round(elapsed / share - elapsed))} left" if share else "starting"


@contextmanager
def progress_bar(started: float, share_done: Callable[[], float], status: Callable[[], str]) -> Iterator[None]:
    """Keep a bar up to date from a thread. `started` is a reading of `time.monotonic`."""
    layout, ended = "{percentage:3.0f}%|{bar:24}| {desc}", threading.Event()
    with tqdm(total=1, file=sys.stderr, disable=None, leave=False, dynamic_ncols=True, bar_format=layout) as bar:

        def redraw() -> None:
            while not bar.disable and not ended.is_set():
                bar.n = min(share_done(), 1)
                bar.set_description_str(f"{time_left(time.monotonic() - started, bar.n)}  {status()}")
                ended.wait(REDRAW_SECONDS)

        drawing = threading.Thread(target=redraw, daemon=True)
        drawing.start()
        try:
            yield
        finally:
            ended.set()
            drawing.join()
