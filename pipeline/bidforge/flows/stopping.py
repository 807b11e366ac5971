"""Stopping promptly on Ctrl-C, on SIGTERM, and when the scheduler that started a run has gone."""

import multiprocessing
import os
import signal
import socket
import sys
import threading
import time

GRACE_SECONDS = 3
_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def stop_on_signals() -> None:
    """Raise KeyboardInterrupt on either signal, and exit shortly afterwards whatever the main thread is doing.

    Python runs handlers only between bytecodes, so a long compiled call or a slow server would delay them. Exiting
    at any moment is safe: every stored file is whole or absent, and children follow their parent.
    """
    alarm, bell = socket.socketpair()
    bell.setblocking(False)
    signal.set_wakeup_fd(bell.detach())
    for number in _SIGNALS:
        signal.signal(number, signal.default_int_handler)

    def watch() -> None:
        while alarm.recv(1)[0] not in _SIGNALS:
            pass
        time.sleep(GRACE_SECONDS)
        try:
            print("bidforge: stopped", file=sys.stderr, flush=True)
        finally:
            os._exit(128 + signal.SIGINT)

    threading.Thread(target=watch, daemon=True).start()


def stop_with_parent() -> None:
    """If `multiprocessing` started this process, as Prefect's scheduler does, exit when the parent ends."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
