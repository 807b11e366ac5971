import os
import subprocess
import sys

import pytest

from bidforge import compiled

KERNEL = """
from bidforge.compiled import kernel

@kernel
def twice(number):
    return 2 * number

print(twice(21))
"""


@pytest.mark.parametrize("spare_is_private", [True, False])
def test_kernels_are_never_cached_outside_a_fingerprint_without_a_home(tmp_path, spare_is_private):
    (tmp_path / "home").touch()  # not even root can write below a file
    (tmp_path / "script.py").write_text(KERNEL)
    spare = tmp_path / f"bidforge-cache-{os.getuid()}"
    spare.mkdir()
    spare.chmod(0o700 if spare_is_private else 0o777)
    settings = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "NUMBA_"))}
    settings |= {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, tmp_path / "script.py"], env=settings, text=True) == "42\n"
    kept = [path.relative_to(tmp_path).parts[:2] for path in tmp_path.rglob("*.nbi")]
    assert kept == [(spare.name, compiled._fingerprint("__main__"))] * spare_is_private


@pytest.mark.parametrize(
    "line",
    [
        "from bidforge.inner.callee import thing",
        "from bidforge.inner import callee as c",
        "from bidforge.inner import (\n    other,\n    callee,\n)",
    ],
)
def test_a_change_to_any_imported_module_changes_the_fingerprint(tmp_path, monkeypatch, line):
    monkeypatch.setattr(compiled, "_SOURCE_ROOT", tmp_path)
    for name in ("_source", "_imports", "_fingerprint"):
        monkeypatch.setattr(compiled, name, getattr(compiled, name).__wrapped__)
    (tmp_path / "bidforge" / "inner").mkdir(parents=True)
    (tmp_path / "bidforge" / "caller.py").write_text(line + "\n")
    found = set()
    for value in (1, 2):
        (tmp_path / "bidforge" / "inner" / "callee.py").write_text(f"thing = {value}\n")
        found.add(compiled._fingerprint("bidforge.caller"))
    assert len(found) == 2
