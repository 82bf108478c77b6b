"""A setting that the test imports from the repository must not reach the baseline unseen."""

import importlib

import pytest

from pytest_fairclean import Project, System, UsageError, compare, from_git

from ...git_support import commit, write
from ..repositories import COMMANDS, flat, gate, table, verdict


def test_a_threshold(repo, monkeypatch):
    flat(repo, {"shared.py": "THRESHOLD = 0.5\nKEPT = 0.45"})
    write(repo, {"shared.py": "THRESHOLD = 0.6\nKEPT = 0.45"})
    monkeypatch.syspath_prepend(repo)
    shared = importlib.import_module("shared")
    gate(Project(**COMMANDS, threshold=shared.KEPT)).assert_not_worse()

    project = Project(**COMMANDS, threshold=shared.THRESHOLD)
    with pytest.raises(UsageError, match=r"today's shared:THRESHOLD, which was 0\.5"):
        gate(project)
    main = project.at("main", threshold=from_git("main", "shared:THRESHOLD"))
    decided = gate(project, baseline=main).predictions
    assert decided["baseline"].mean() > decided["cleaned"].mean()


def test_a_list_of_features(repo, monkeypatch):
    code = "FEATURES = {}\ndef clean(frame): return frame"
    commit(repo, {"shared.py": code.format(["a", "b"])})
    write(repo, {"shared.py": code.format(["a"])})
    monkeypatch.syspath_prepend(repo)
    shared = importlib.import_module("shared")
    data = table(features=shared.FEATURES)
    clean = from_git("main", "shared:clean")
    settings = {"model": "log-reg", "folds": 2, "repeats": 1}
    with pytest.raises(UsageError, match=r'features=from_git\(ref, "shared:FEATURES"\)'):
        compare(data, shared.clean, baseline=clean, **settings)
    main = System(clean, features=from_git("main", "shared:FEATURES"))
    branch = System(shared.clean, features=shared.FEATURES)
    assert verdict(compare(data, branch, baseline=main, **settings)) == "worse"
