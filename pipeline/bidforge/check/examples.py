"""Finding test hands: for each authored entry, an auction and an ordinary-looking hand that reach it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, product
from pathlib import Path

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Entry, to_frame
from bidforge.bidding.model import Model
from bidforge.bidding.patterns import ANYWHERE, OPENING, parse_pattern
from bidforge.bidding.position import Position
from bidforge.bridge.calls import CALL_NAMES, PASS, format_calls, parse_calls
from bidforge.bridge.cards import BIDDER_VULNERABILITY, format_hand, seen_from
from bidforge.check import trust
from bidforge.check.probing import Calls, HandSieve, Spot, ask, tested_call, varied_hands
from bidforge.check.sightings import Sightings
from bidforge.errors import AuctionError
from bidforge.files import atomic
from bidforge.systems.hands import HANDS_SUFFIX, Example, auctions_along, format_examples, read_examples
from bidforge.systems.loading import System, load_system, system_path

POOL_SIZE, RARE_SIZE = 20_000, 200_000  # hands
WAYS = 6  # auctions tried for one pattern from one start


def _plainest(calls: Calls) -> tuple[int, Calls]:
    return len(calls), calls


class _Search:
    def __init__(self, system: System, models: Sequence[Model]) -> None:
        self.entries = system.entries
        self.book = Database(to_frame(system.entries))
        self.others = [replace(self.book, model=model) for model in models]
        self.pool = HandSieve(self.book, POOL_SIZE, seed=0)
        self.tagged: dict[str, list[Calls]] = defaultdict(list)  # auctions that end in a call with this tag

    @cached_property
    def rare_hands(self) -> np.ndarray:
        return varied_hands(RARE_SIZE, np.random.default_rng(1))

    @cached_property
    def sightings(self) -> Sightings:
        return Sightings(self.book)

    def note(self, entry: Entry) -> None:
        """Learn from an entry with a working test hand where patterns can go on from."""
        if entry.tag and (call := tested_call(self.book, entry)) is not None:
            self.tagged["@" + entry.tag].append((*parse_calls(entry.test_auction), call))

    def _auctions(self, entry: Entry) -> Iterator[Calls]:
        """The auctions that the entry's own line suggests."""
        anchor, steps = parse_pattern(entry.where)
        if entry.test_auction:
            yield tuple(parse_calls(entry.test_auction))
        if anchor == ANYWHERE:
            return
        starts = [(PASS,) * passes for passes in range(4)] if anchor == OPENING else self.tagged[anchor]
        ways = [
            list(islice(auctions_along(list(start), steps), WAYS)) for start in sorted(set(starts), key=_plainest)[:12]
        ]
        yield from (tuple(way[turn]) for turn in range(WAYS) for way in ways if turn < len(way))

    def _spots(self, row: int, auctions: Iterable[Calls]) -> Iterator[Spot]:
        entry = self.entries[row]
        for calls, vul in product(auctions, (0,) if entry.where[:1] == ANYWHERE else (0, 3, 1, 2)):
            try:
                position = Position(self.book, calls)
            except AuctionError:
                continue
            if not position.over and (entry.optional or row in position.rows()):
                yield Spot(calls, seen_from(len(calls), vul))

    def _at(self, row: int, spot: Spot, hands: np.ndarray) -> Entry | None:
        entry = self.entries[row]
        for database in (self.book, *self.others):
            hands = hands[ask(database, spot, hands, row)[0] < 0]
            if not entry.optional:
                hands = hands[ask(database, spot, hands)[1] == row]
        if not len(hands):
            return None
        # The flattest of the first few: freak hands make poor examples.
        lengths = np.bitwise_count(hands[:5].view(np.uint16).reshape(-1, 4)).astype(int)
        hand = format_hand(hands[(lengths**2).sum(axis=1).argmin()])
        vul = BIDDER_VULNERABILITY[seen_from(len(spot.calls), spot.vul)]
        found = replace(entry, test_hand=hand, test_auction=format_calls(spot.calls), test_vul=vul)
        if entry.optional:
            call = tested_call(self.book, found)
            defined = call is not None and Position(self.book, spot.then(call).calls).definition(len(spot.calls))
            return found if defined and defined.id == entry.id else None
        return found

    def find(self, row: int) -> Entry | None:
        """The entry with a test hand: if possible, one that would have made this seat's earlier calls."""
        entry = self.entries[row]

        def along() -> Iterable[Calls]:
            return self._auctions(entry)

        def seen() -> Iterable[Calls]:
            return () if entry.test_auction else sorted(self.sightings.of(row), key=_plainest)

        def anyone(_: Spot) -> np.ndarray:
            return self.pool.hands

        for auctions, hands, most in (
            (along, self.pool.holders, 16),
            (along, anyone, 48),
            (seen, self.pool.holders, 4),
            (seen, anyone, 64),
            (along, lambda _: self.rare_hands, 2),
        ):
            for spot in islice(self._spots(row, auctions()), most):
                if found := self._at(row, spot, hands(spot)):
                    return found
        return None


def find_hands(
    system: System, models: Sequence[Model], hopeless: set[str], general: bool = False
) -> tuple[list[Example], list[Entry]]:
    """New rows for the entries whose test hands miss, and the entries for which none was found.

    General rules are passed over unless `general` is set.
    """
    search = _Search(system, models)
    missing = {
        p.entry.id for database in (search.book, *search.others) for p in trust.test_hand_faults(database, general)
    }
    missing -= hopeless
    for entry in system.entries if missing else ():
        if entry.id not in missing and entry.test_hand:
            search.note(entry)
    waiting, rows = [row for row, entry in enumerate(system.entries) if entry.id in missing], []
    # An entry that goes on from a tag waits until an entry that sets the tag has its auction.
    while waiting:
        anchors = {row: system.entries[row].where.partition(" ")[0] for row in waiting}
        ready = [
            row
            for row in waiting
            if anchors[row] != ANYWHERE and (anchors[row][:1] != "@" or search.tagged[anchors[row]])
        ]
        for row in ready or [row for row in waiting if anchors[row] == ANYWHERE] or list(waiting):
            waiting.remove(row)
            if found := search.find(row):
                search.note(found)
                missing.remove(found.id)
                call = CALL_NAMES[tested_call(search.book, found) or PASS]
                rows.append(Example(found.id, found.test_auction, call, found.test_hand, found.test_vul))
    return rows, [entry for entry in system.entries if entry.id in missing]


def write_test_hands(
    name_or_path: str | Path, switches: bool = False, models: Sequence[Model] = ()
) -> tuple[int, list[Entry]]:
    """Bring a system's hands file up to date, as the system stands and then, if asked, with each switch thrown.

    Hands must also work with each of `models`. Returns how many were found, and the entries that none reaches.
    """
    path = system_path(name_or_path).with_suffix(HANDS_SUFFIX)
    kept = {(example.id, example.switch): example for example in read_examples(path)}
    count, used, unreached = 0, set(), dict[str, Entry]()

    def save() -> None:
        with atomic(path) as temporary:
            rows = sorted(kept.values(), key=lambda row: (row.switch, row.auction, row.call, row.id))
            temporary.write_text(format_examples(rows), "utf-8")

    conventions = load_system(name_or_path).conventions.values() if switches else ()
    for setting in ({}, *({known.name: not known.on} for known in conventions)):
        system, label = load_system(name_or_path, setting), "".join("-+"[on] + name for name, on in setting.items())
        # The shipped general rules are tested in the system that they were written for.
        is_home = not setting and path == system_path("sayc").with_suffix(HANDS_SUFFIX)
        rows, failed = find_hands(system, models, set(unreached), is_home)
        for row in rows:
            # A row needs no switch if its entry exists only with one.
            switch = label if row.id in used else ""
            kept[row.id, switch] = row._replace(switch=switch)
        count += len(rows)
        used |= {entry.id for entry in system.entries}
        unreached |= {entry.id: entry for entry in failed}
        if rows:
            save()
    if switches and kept:
        kept = {key: row for key, row in kept.items() if row.id in used}
        save()
    return count, list(unreached.values())
