"""Taking up new versions while requests are answered from the old one."""

import threading
from pathlib import Path

from bidforge.errors import BidforgeError
from bidforge.serve.answers import Answers
from bidforge.shards import log
from bidforge.store.opening import open_database, open_store

PAUSE = 1.0  # seconds between looks


class Watcher:
    """Follows a workspace, or a snapshot or system file that gets replaced."""

    def __init__(self, place: Path) -> None:
        self._place, self._store, self._complaint = place, open_store(place), ""
        self._seen = self._stamp()
        self.answers = Answers(self._store.database())

    def _stamp(self) -> tuple[int, ...]:
        path = self._place.expanduser()
        if not path.is_file():
            return (self._store.current(),)
        file = path.stat()
        return file.st_mtime_ns, file.st_size, file.st_ino

    def look(self) -> None:
        """A version that cannot be read leaves the old one in use, and is tried again at the next look."""
        try:
            if (stamp := self._stamp()) != self._seen:
                self.answers = Answers(open_database(self._place))
                self._seen, self._complaint = stamp, ""
                log.warning("bidforge: now serving version %s", self.answers.version)
        except (BidforgeError, OSError) as error:
            if str(error) != self._complaint:
                log.warning("bidforge: %s; still serving version %s", error, self.answers.version)
            self._complaint = str(error)

    def watch(self, stop: threading.Event) -> None:
        while not stop.wait(PAUSE):
            self.look()
