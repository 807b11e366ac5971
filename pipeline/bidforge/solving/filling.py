"""Fill a bank with newly solved random deals."""

import math
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count as numbers
from itertools import islice

from bidforge.bridge.boards import Deals, random_hands
from bidforge.jobs.workers import Workers
from bidforge.solving.bank import Bank
from bidforge.solving.solver import solve

SAVE_SECONDS = 10
_AHEAD = 32  # deals queued for each worker: a hard deal takes as long as dozens of easy ones


def fill(
    bank: Bank,
    count: int | None,
    seed: int,
    workers: int,
    seconds: float = math.inf,
    progress: Callable[[int], None] = lambda added: None,
) -> int:
    """Solve `count` deals, or until the time is up, and say how many were added. Even Ctrl-C saves what is solved.

    The deals follow from the seed and the bank's size, so a repeated run goes on to new ones.
    They do not depend on the number of workers.
    """
    size = len(bank)
    deals = islice((deal for batch in numbers() for deal in random_hands(256, [seed, size, batch])), count)
    started = saved = time.monotonic()
    solved: list[Deals] = []
    added = 0

    def save() -> None:
        nonlocal added, saved
        if solved:
            added += bank.add(Deals.concat(solved))
            solved.clear()
            progress(added)
        saved = time.monotonic()

    with ThreadPoolExecutor(workers) as threads, Workers(workers) as pool:
        try:
            queue = deque(threads.submit(pool.call, solve, deal) for deal in islice(deals, _AHEAD * workers))
            while queue and time.monotonic() < started + seconds:
                solved.append(queue.popleft().result())
                queue.extend(threads.submit(pool.call, solve, deal) for deal in islice(deals, 1))
                if time.monotonic() > saved + SAVE_SECONDS:
                    save()
        finally:
            save()
    return added
