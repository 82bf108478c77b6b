import os
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_fairclean.scratch.folders import new_folder, temporary_folder

HOLDS_A_COPY = """
import sys
from pytest_fairclean.scratch.folders import new_folder
path = new_folder("data") / "people.csv"
path.write_text("a secret")
print(path, flush=True)
sys.stdin.read()
"""


def start(temporary):
    return subprocess.Popen(
        [sys.executable, "-c", HOLDS_A_COPY],
        env={**os.environ, "TMPDIR": str(temporary)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def copy_of(process):
    return Path(process.stdout.readline().strip())


def test_the_next_run_removes_what_a_killed_run_left_and_spares_a_live_one(tmp_path):
    with start(tmp_path) as killed, start(tmp_path) as live:
        left, in_use = copy_of(killed), copy_of(live)
        killed.kill()
        killed.wait()
        assert left.exists()
        with start(tmp_path) as following:
            copy_of(following)
            assert not left.exists()
        assert in_use.exists()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
def test_only_the_user_can_read_a_folder():
    assert new_folder("data").stat().st_mode & 0o077 == 0


def test_a_temporary_folder_ends_with_its_block():
    with temporary_folder("data") as folder:
        Path(folder, "people.csv").touch()
    assert not Path(folder).exists()
