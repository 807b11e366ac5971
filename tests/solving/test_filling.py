import signal
import subprocess
import sys

import psutil
import pytest

from bidforge.solving.bank import Bank, shipped_bank

SOLVE = """
import sys
from bidforge.cli import main
from bidforge.solving import filling
filling.SAVE_SECONDS = 0
sys.exit(main(["solve", "--minutes", "10", "--workers", "1", "--json", "--workspace", sys.argv[1]]))
"""


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGTERM, 130), (signal.SIGKILL, -9)], ids=["SIGTERM", "SIGKILL"])
def test_a_stopped_solve_keeps_its_deals_and_leaves_no_worker(tmp_path, stop, status):
    with psutil.Popen([sys.executable, "-c", SOLVE, tmp_path], stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline() == "saved 1 deals\n"
        assert len(process.children()) == 1
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()  # it ends only once the worker has
    assert process.returncode == status
    assert len(Bank(tmp_path / "bank")) > len(shipped_bank())
