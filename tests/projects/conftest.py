import sys
import tempfile

import pytest

from pytest_fairclean.scratch.folders import new_folder

TEAM_MODULES = "lending", "shared", "acme", "library", "rules", "learning", "shop", "serve"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """An empty working folder. Copies that fail are kept beside it."""
    new_folder("tests")  # so that the process's own folder outlasts this test's
    folder = tmp_path / "repo"
    folder.mkdir()
    (tmp_path / "tmp").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield folder
    for name in list(sys.modules):
        if name.partition(".")[0] in TEAM_MODULES:
            del sys.modules[name]
