"""A copy holds its snapshot, and nothing of an earlier one."""

import os
import shutil

import pytest

from pytest_fairclean import UsageError
from pytest_fairclean.projects.copies.copy import Copy, _remove_those_set_aside
from pytest_fairclean.projects.copies.snapshot import take_snapshot

from ...git_support import commit, git, write


def test_a_copy_is_reset_by_writing_only_what_differs(repo):
    commit(repo, {"same": "1", "edited": "1", "gone": "1", "dir/other": "1", ".gitignore": "out/"})
    write(repo, {"dir/other": "2", "out/deep/old": ""})
    head = git(repo, "rev-parse", "HEAD").strip()
    copy = Copy()
    copy.reset(take_snapshot(repo, None))
    untouched = (copy.root / "same").stat().st_ctime_ns
    write(copy.root, {"edited": "2", "new/file": "", "out/model": ""})
    (copy.root / "gone").unlink()
    old = take_snapshot(repo, head)
    copy.reset(old)
    files = [path for path in copy.root.rglob("[!.]*") if ".git" not in path.parts]
    found = {
        str(path.relative_to(copy.root)): path.is_file() and path.read_text() for path in files
    }
    folders = dict.fromkeys(["dir", "out", "out/deep"], False)
    assert found == dict.fromkeys(["same", "edited", "gone", "dir/other"], "1") | folders
    assert (copy.root / "same").stat().st_ctime_ns == untouched
    assert take_snapshot(repo, head).files["same"].source == old.files["same"].source


def test_a_file_that_changes_while_the_gate_runs(repo):
    commit(repo, {"rules.py": "CAP = 99"})
    snapshot = take_snapshot(repo, None)
    write(repo, {"rules.py": "CAP = 0"})
    with pytest.raises(UsageError, match=r"rules\.py was changed while the gate ran"):
        Copy().reset(snapshot)


def test_a_file_that_was_overwritten_with_its_size_and_time_is_reset(repo):
    commit(repo, {"active": "0.5", "candidate": "0.5"})
    write(repo, {"candidate": "0.9"})
    copy = Copy()
    copy.reset(take_snapshot(repo, None))
    shutil.copy2(copy.root / "candidate", copy.root / "active")
    copy.reset(take_snapshot(repo, git(repo, "rev-parse", "HEAD").strip()))
    assert (copy.root / "active").read_text() == "0.5"


def test_a_failed_copy_is_removed_by_the_next_run_and_not_by_another_worker(repo, monkeypatch):
    commit(repo, {"file": ""})
    monkeypatch.setenv("PYTEST_XDIST_TESTRUNUID", "first")
    copy = Copy()
    copy.reset(take_snapshot(repo, None))
    kept = copy.set_aside().folder
    os.utime(kept, (0, 0))  # as if this worker had started later
    for run in "first", "second":
        monkeypatch.setenv("PYTEST_XDIST_TESTRUNUID", run)
        _remove_those_set_aside.__wrapped__()
        assert kept.exists() == (run == "first")
