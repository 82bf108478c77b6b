"""What stands in for your repository and your data. In your own, only the test is needed."""

import shutil
import subprocess
from pathlib import Path

import pytest

from pytest_fairclean import Dataset


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    """The folder `income` as a repository, with a change to its settings that is not committed."""
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("income"), tmp_path / "income"))
    git = ["git", "-c", "user.name=Example", "-c", "user.email=team@example.com"]
    for command in "init -b main", "add .", "commit --no-gpg-sign -m Start":
        subprocess.run([*git, *command.split()], check=True, capture_output=True)
    Path("settings.toml").write_text("rarest_level = 0.005\n")


@pytest.fixture
def people(census):
    """Adult, with every second person held out."""
    roles = {"label": "income", "favorable": ">50K", "sensitive": {"sex": "Male"}, "id": "id"}
    return Dataset(census, **roles, test=lambda people: people.index % 2 == 0)
