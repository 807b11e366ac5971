from pathlib import Path

import pytest

from bidforge.errors import BidforgeError
from bidforge.flows.profiles import load_profile
from bidforge.generate.profile import Profile, Work

CONFIGS = Path(__file__).parents[2] / "configs"


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "run.toml").write_bytes(text.encode(encoding))
        return tmp_path / "run.toml"

    return save


def test_the_default_profile_file_states_the_defaults():
    assert load_profile(CONFIGS / "default.toml") == load_profile() == Profile()


@pytest.mark.parametrize("path", sorted(set(CONFIGS.glob("*.toml")) - {CONFIGS / "default.toml"}), ids=lambda p: p.stem)
def test_the_other_shipped_profiles_load(path):
    assert load_profile(path) != Profile()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_files_saved_on_windows(saved, encoding):
    path = saved("# Zoë's\r\nseed = 4\r\n[work]\r\nrounds = 2\r\n", encoding)
    assert load_profile(path) == Profile(seed=4, work=Work(rounds=2))


def test_choices_may_have_capitals(saved):
    assert load_profile(saved("method = 'Classic'\nscoring = 'IMPs'")) == Profile(method="classic", scoring="imps")


def test_flags_override_the_file(saved):
    path = saved("seed = 4\nfrom_scratch = true\n[work]\nrounds = 2")
    assert load_profile(path, seed=0, minutes=5.0, from_scratch=None) == Profile(seed=0, minutes=5, from_scratch=True)


def test_files_are_found_from_the_profile_and_flags_from_here(saved, tmp_path, monkeypatch):
    (tmp_path / "club").mkdir()
    (tmp_path / "club/night.pbn").touch()
    monkeypatch.chdir(tmp_path / "club")
    path = saved("system = 'ours.bids'\nboards_file = 'club\\night.pbn'")
    assert load_profile(path).system == str(tmp_path / "ours.bids")
    assert load_profile(path).boards_file == str(tmp_path / "club/night.pbn")
    assert load_profile(path, system="theirs.bids").system == str(tmp_path / "club/theirs.bids")
    assert load_profile(path, system="goren").system == "goren"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("minuts = 3", "run.toml: unknown key 'minuts' (did you mean 'minutes'?)"),
        ("[work]\nround = 3", "unknown key 'work.round' (did you mean 'rounds'?)"),
        ("[work]\nrounds = 3\nseed = 1", "seed belongs above [work]"),
        ("rounds = 3", "rounds belongs under [work]"),
        ("[work]\nboards = 500", "work.rounds is missing"),
        ("work = 3", "work should be a table"),
        ("minutes = 0", "minutes should be greater than 0, not 0"),
        ("minutes = nan", "minutes should be a finite number"),
        ("minutes = true", "minutes should be a valid number, not True"),
        ("method = 'best'", "method should be 'rollouts' or 'classic', not 'best'"),
        ("method = classic", "line 1"),
        ("minutes = 3\n[work]\nrounds = 1", "either minutes or [work]"),
        ("boards_file = 'absent.pbn'", "absent.pbn"),
        ("solve_share = 0.6\noptimum_share = 0.6", "must add up to"),
    ],
)
def test_a_fault_gets_one_line(saved, text, message):
    with pytest.raises(BidforgeError) as caught:
        load_profile(saved(text))
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)
