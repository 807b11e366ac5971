import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from bidforge.bridge.boards import Deals, random_hands
from bidforge.solving import bank as module
from bidforge.solving.bank import Bank, read_deals, shipped_bank, write_deals
from bidforge.solving.solver import solve, whole_deals


def made_up(count, seed):
    return Deals(
        random_hands(count, [seed, 77]), np.random.default_rng(seed).integers(14, size=(count, 5, 4), dtype="u1")
    )


def same(one, other):
    return np.array_equal(one.hands, other.hands) and np.array_equal(one.tricks, other.tricks)


def distinct(deals):
    return set(map(bytes, deals.hands))


@pytest.fixture
def bank(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "BLOCK", 100)
    return Bank(tmp_path / "bank")


def test_deals_are_stored_exactly_and_compactly(tmp_path, deals):
    write_deals(deals, tmp_path / "deals.parquet")
    assert same(read_deals(tmp_path / "deals.parquet"), deals)
    assert (tmp_path / "deals.parquet").stat().st_size < 30 * len(deals)


def test_the_shipped_deals_are_whole_and_different():
    deals = shipped_bank().everything()
    assert whole_deals(deals.hands).all() and len(distinct(deals)) == len(deals)


def test_small_additions_fill_few_shards_and_repeats_are_left_out(bank):
    deals = made_up(250, 1)
    assert [bank.add(deals[max(start - 5, 0) : start + 25]) for start in range(0, 250, 25)] == [25] * 10
    assert bank.add(shipped_bank().sample(5, 1)) == 0
    assert len(bank) == len(shipped_bank()) + 250 and len(list(bank.folder.glob("*.parquet"))) == 3
    assert same(bank.validation(250), deals) and same(bank.validation(30), deals[-30:])


def test_validation_deals_are_kept_out_of_samples_until_they_retire(bank, monkeypatch):
    monkeypatch.setattr(module, "MAX_VALIDATION", 150)
    bank.add(made_up(150, 1))
    held = distinct(bank.validation())
    assert held == distinct(made_up(150, 1))
    fitting = distinct(bank.sample(10**9, 1))
    assert len(fitting) == len(bank) - 150 and not fitting & held
    bank.add(made_up(150, 2))
    assert held <= distinct(bank.sample(10**9, 1))
    assert same(bank.sample(50, 3), bank.sample(50, 3)) and not same(bank.sample(50, 3), bank.sample(50, 4))


def test_a_small_sample_reads_few_shards(bank, monkeypatch):
    bank.add(made_up(5000, 1))
    monkeypatch.setattr(module, "MAX_VALIDATION", 100)
    read, original = [], module.read_or_skip
    monkeypatch.setattr(module, "read_or_skip", lambda path: read.append(path) or original(path))
    assert len(distinct(bank.sample(80, 1))) == 80 and len(read) <= 5


def test_additions_at_once_lose_nothing(bank):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda seed: Bank(bank.folder).add(made_up(30, seed)), range(8)))
    assert distinct(bank.validation(240)) == distinct(Deals.concat([made_up(30, seed) for seed in range(8)]))


def test_a_damaged_shard_is_named_and_blocks_nothing(bank, caplog):
    deals = made_up(160, 1)
    bank.add(deals[:150])
    shard = max(bank.folder.glob("*.parquet"))
    shard.write_bytes(shard.read_bytes()[:-9])
    assert bank.add(deals[150:]) == 10
    assert shard.name in caplog.text and (bank.folder.parent / "damaged" / "bank" / shard.name).exists()
    assert same(bank.validation(110), deals[np.r_[:100, 150:160]])


def test_solve_goes_on_to_new_deals_with_the_same_seed(tmp_path):
    command = [sys.executable, "-c", "from bidforge.cli import main; main()", "solve", "--workspace", tmp_path]
    for workers in "21":
        output = subprocess.check_output([*command, "--deals", "2", "--seed", "5", "--workers", workers, "--json"])
        assert json.loads(output)["added"] == 2
    added = Bank(tmp_path / "bank").validation(4)
    assert np.array_equal(added.hands[:2], random_hands(2, [5, len(shipped_bank()), 0]))
    assert len(distinct(added)) == 4 and same(solve(added.hands[-1:]), added[-1:])
