"""A ref is copied rightly under git's less usual settings, and the repository stays as it is."""

import shutil

import pytest

from pytest_fairclean import Project, UsageError, from_git

from ...git_support import commit, git, write
from ..repositories import COMMANDS, flat, gate, require, state_of, verdict

READER = {"shared.py": "def read(name): return open(name).read()"}


def read_on_main(name, **options):
    return from_git("main", "shared:read", **options)(name)


def test_line_endings_that_git_converts(repo):
    commit(repo, READER | {"cap.txt": "1\n"})
    git(repo, "config", "core.autocrlf", "true")
    assert read_on_main("cap.txt") == "1\n"


def test_a_linked_work_tree_with_a_sparse_checkout(repo, tmp_path):
    commit(repo, READER | {"deep/cap.txt": "1"})
    git(repo, "worktree", "add", tmp_path / "linked", "-b", "change")
    git(tmp_path / "linked", "sparse-checkout", "set", "--sparse-index", "other")
    assert read_on_main("deep/cap.txt", repo=tmp_path / "linked") == "1"


def test_a_submodule_that_has_moved(repo, tmp_path):
    commit(tmp_path / "library", {"cap.txt": "1"})
    commit(repo, READER)
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "library", "old")
    commit(repo, {})
    git(repo, "checkout", "-b", "change")
    git(repo, "mv", "old", "new")
    git(repo, "commit", "-m", "Move")
    before = state_of(repo)
    assert read_on_main("old/cap.txt") == "1"
    assert state_of(repo) == before

    clone = tmp_path / "clone"
    git(tmp_path, "clone", repo, clone)
    with pytest.raises(UsageError, match="git submodule update --init"):
        read_on_main("old/cap.txt", repo=clone)
    git(clone, "checkout", "main")
    git(clone, "-c", "protocol.file.allow=always", "submodule", "update", "--init")
    git(clone, "checkout", "change")
    assert read_on_main("old/cap.txt", repo=clone) == "1"


@pytest.fixture
def origin(repo, tmp_path, monkeypatch):
    """A repository with LFS, of which `repo` is a clone without the objects."""
    require(shutil.which("git-lfs"), "git-lfs")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    git(tmp_path, "lfs", "install", "--skip-repo")
    origin = tmp_path / "origin"
    origin.mkdir()
    monkeypatch.chdir(origin)
    files = {
        ".gitattributes": "*.bin filter=lfs -text",
        "cap.bin": "99",
        "unread.bin": "x" * 5000,
        "rules.py": "import subprocess\nCAP = int(subprocess.check_output(['cat', 'cap.bin']))",
    }
    flat(origin, READER | files)
    monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", "1")
    git(tmp_path, "clone", origin.as_uri(), repo)
    monkeypatch.chdir(repo)
    (repo / "models").mkdir()
    return origin


def lose_the_unread_object(folder):
    (lost,) = [path for path in folder.glob(".git/lfs/objects/*/*/*") if path.stat().st_size > 99]
    return lost, lost.rename(folder.parent / "lost")


def test_only_the_lfs_objects_that_a_program_reads_are_fetched(origin, repo):
    place, lost = lose_the_unread_object(origin)
    write(repo, {"cap.bin": "0"})
    before = state_of(repo)
    assert read_on_main("cap.bin") == "99"
    assert verdict(gate(Project(**COMMANDS))) == "worse"
    assert state_of(repo) == before

    with pytest.raises(UsageError, match=r"reads unread\.bin.*`git lfs fetch --all`"):
        read_on_main("unread.bin")
    lost.rename(place)
    git(repo, "lfs", "fetch", "--all")
    place.unlink()
    assert read_on_main("unread.bin") == "x" * 5000


def test_an_lfs_object_that_is_here_needs_no_remote(origin):
    assert read_on_main("cap.bin", repo=origin) == "99"
