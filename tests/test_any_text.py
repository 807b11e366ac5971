"""Whatever text the parsers that we wrote are given, they return a result or a BidforgeError, and soon."""

import random
import re
import signal
from contextlib import contextmanager, suppress

import pytest

from bidforge.bidding.entry import parse_entry_call
from bidforge.bidding.patterns import parse_pattern
from bidforge.bridge.auction import parse_auction
from bidforge.bridge.cards import parse_deal, parse_hand, parse_seat, parse_vulnerability
from bidforge.check.expectations import read_expectations
from bidforge.cli import main
from bidforge.errors import BidforgeError
from bidforge.exchange.reading import read_boards
from bidforge.files import read_text
from bidforge.match.sources import file_boards
from bidforge.simulation.choices import parse_contracts
from bidforge.systems.language import parse_conditions
from bidforge.systems.loading import load_system

TRIES = 300
HAND = "AK2.KQ2.A432.J32"
DEAL = f"N:{HAND} QJT.AJT.KQJ.AKQT 987.987.T98.9876 6543.6543.765.54"
SYSTEM = """system Mine
convention relay on "Asks"; rivals puppet
convention puppet off "Asks more"; needs relay
switch relay on
define strong = hcp 15-17, balanced; unless puppet
opening
  1NT: strong; tag nt; hand AK2.KQ2.A432.J32; vul we  "Balanced"
  1M: M 5+, points(4,3,2,1,0.5) 12+, M > OM; share 50%; hand 32.AKQ52.K432.32  "Five {M}"
after 1x P or 1x X; for y < x; when hcp 6+
  2y: y 5+; forcing round; agrees y; auction 1x P
  remove 2y
  game partner: partner 4+; optional
[relay; last]
after @nt P|X|2C..2S
  2C: hcp 8+; artificial; shows hearts spades; hand K852.Q764.K43.32
"""
PBN = f"""[Board "1"]
[Dealer "N"]
[Vulnerable "None"]
[Deal "{DEAL}"]
[Auction "N"]
1NT =1= X {{a remark}} Pass AP
[Note "1:strong"]
[OptimumResultTable "Declarer;Denomination\\2R;Result\\2R"]
N NT 7
"""
LIN = "qx|o1|md|3S987H987DT98C9876,S6543H6543D765C54,SAK2HKQ2DA432CJ32,|sv|o|ah|Board 1|mb|1N|an|strong|mb|d|mb|p|\n"
ODD = [
    *"\0\n\r\t\"'\\#;:,.|()[]{}@*=<>-+%/ ",
    "ß",
    "İ",
    "ı",
    "²",
    "٣",
    "ſ",
    "\u212a",
    "♠",
    "\ufeff",
    "\u2028",
    "..",
    "or",
]
ODD += ["inf", "nan", "1e999", "-1", "0", "9" * 30, "9" * 5000, "any", "x", "OM", "z", "include a", "extends mine"]


@contextmanager
def soon(text):
    """A guard against a hang, far above what any case takes: not a measure of speed."""

    def stop(*_):
        pytest.fail(f"no answer for {text[:300]!r}")

    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, 20)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def mangled(sample, rng):
    pieces = re.findall(r"\w+|\W", sample) if rng.random() < 0.7 else list(sample)
    for _ in range(rng.choice([1, 1, 2, 4])):
        start = rng.randrange(len(pieces) + 1)
        end = start + rng.choice([0, 1, 1, 2, 6])
        repeated = pieces[start:end] * rng.choice([2, 9, 300])
        pieces[start:end] = rng.choice(
            [[], [rng.choice(ODD)], [rng.choice(ODD)], [rng.choice([*pieces, ""])], repeated]
        )
    return "".join(pieces)


def survives(parse, sample):
    parse(sample)
    rng = random.Random(sample)
    for _ in range(TRIES):
        text = mangled(sample, rng)
        try:
            with soon(text), suppress(BidforgeError):
                parse(text)
        except Exception as error:
            raise AssertionError(f"{error!r} for {text[:1000]!r}") from error


@pytest.mark.parametrize(
    ("parse", "sample"),
    [
        (parse_hand, "♠AKx ♥KQ10 ♦A432 ♣J32"),
        (parse_hand, "AKQJT98.void.A432.J3"),
        (parse_deal, DEAL),
        (parse_auction, "(P) 1H (1S) X (Rdbl) 2♣ (Pass)"),
        (parse_seat, "North"),
        (parse_vulnerability, "they"),
        (parse_entry_call, "double-jump partner"),
        (parse_pattern, "@nt P|X 2C..2S bid any"),
        (parse_conditions, "hcp 15-17, not balanced, hearts >= spades, points(4.5,3,1.5,0.75,0) 15+, fit.tricks 9.5+"),
        (lambda text: parse_contracts(text, [], 0, 0), "3NT 4H-N 5DX-E"),
    ],
)
def test_typed_text(parse, sample):
    survives(parse, sample)


@pytest.mark.parametrize(
    ("read", "name", "sample"),
    [
        (load_system, "mine.bids", SYSTEM),
        (read_boards, "club.pbn", PBN),
        (read_boards, "club.lin", LIN),
        (read_expectations, "cases.csv", f'Cases\nhand,auction,expected,vul,note\n{HAND},P P,1NT/1D,we,"a, b"\n'),
        (lambda path: file_boards(path, 1, 0, print), "deals.txt", f"# solved\n{DEAL} {'67' * 10}\n"),
    ],
    ids=["system", "pbn", "lin", "cases", "solved"],
)
def test_saved_files(tmp_path, monkeypatch, read, name, sample):
    monkeypatch.setattr("bidforge.systems.hands.read_examples", lambda path: ())  # SAYC's hands, read every time

    def parse(text):
        (tmp_path / name).write_bytes(text.encode())
        read(tmp_path / name)

    survives(parse, sample)


@pytest.mark.parametrize("command", ["deal --patience inf", "deal --patience nan", f"review list --limit {10**30}"])
def test_a_number_without_bounds_is_refused(command, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    assert "must be" in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_comes_back_as_it_was_saved(tmp_path, encoding):
    rng, words = random.Random(0), ["1NT", ",", " ", "\n", "Zoë’s", "–", "€", "\u00a0", "½"]
    words += ["♣", "→", "Łukasz", "北京"] * (encoding != "cp1252")
    for _ in range(100):
        text = "".join(rng.choices(words, k=rng.choice([0, 1, 3, 50])))
        (tmp_path / "saved").write_bytes(text.encode(encoding))
        assert read_text(tmp_path / "saved", 1) == text
