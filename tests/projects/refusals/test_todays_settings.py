"""A setting that the test imports from the repository must not reach the baseline unseen."""

import importlib

import pandas as pd
import pytest

from pytest_fairclean import Project, System, UsageError, compare, from_git
from pytest_fairclean.evaluation.systems.specs import specify_pair
from pytest_fairclean.projects.refusals.todays_settings import refuse_todays_settings
from pytest_fairclean.settings import Settings

from ...git_support import commit, write
from ..repositories import COMMANDS, flat, gate, people, table, verdict

OWN = {"threshold": 0.55, "columns": ["a"]}
SETTINGS = """
    from types import SimpleNamespace
    POINTS = {0}
    CONFIG = {{"cut": SimpleNamespace(at=[{0} / 1000])}}
    KEPT = 0.45
"""


@pytest.fixture
def shared(repo, monkeypatch):
    flat(repo, {"shared.py": SETTINGS.format(500)})
    write(repo, {"shared.py": SETTINGS.format(800) + "    NEW = 0.65"})
    monkeypatch.syspath_prepend(repo)
    return importlib.import_module("shared")


def check(project, **changes):
    """Run only the check that comes before any training."""
    pair = specify_pair(project, project.at("main", **changes), Settings())
    refuse_todays_settings(None, pair[0])


def test_a_cut_off_of_any_type_from_any_place(shared):
    for value, message in [
        (shared.POINTS, r"today's shared:POINTS, which was 500 "),
        (shared.CONFIG["cut"].at[0], r"""from_git\(ref, "shared:CONFIG"\)\['cut'\]\.at\[0\]"""),
        (shared.NEW, r"shared:NEW, which cannot be read.*write out"),
        (shared.POINTS / 1000, r"computed or read from a file.*at\(ref, threshold=0\.8\)"),
    ]:
        project = Project(**COMMANDS, threshold=value)
        with pytest.raises(UsageError, match=message):
            gate(project)
        check(project, threshold=0.5)
    project = Project(**COMMANDS, threshold=shared.CONFIG["cut"].at[0])
    main = project.at("main", threshold=from_git("main", "shared:CONFIG")["cut"].at[0])
    decided = gate(project, baseline=main).predictions
    assert decided["baseline"].mean() > decided["cleaned"].mean()

    for value in shared.KEPT, 0.5, OWN["threshold"]:
        check(Project(**COMMANDS, threshold=value))


def test_a_module_that_fails_at_the_ref_is_not_taken_to_be_the_same(repo, monkeypatch):
    flat(repo, {"shared.py": "import not_installed\nCUT = 0.5"})
    write(repo, {"shared.py": "CUT = 0.8"})
    monkeypatch.syspath_prepend(repo)
    with pytest.raises(UsageError, match="cannot be read at its commit"):
        gate(Project(**COMMANDS, threshold=importlib.import_module("shared").CUT))


def test_a_function_cannot_carry_todays_values_to_the_ref(repo, monkeypatch):
    serve = """
        import rules
        def predict(rows): return rows["a"] + rows["b"].clip(upper=rules.CAP) > rules.LEAST
        def make(): return lambda rows: rows["a"] > 0
    """
    commit(repo, {"rules.py": "CAP = 99; LEAST = 0.01", "serve.py": serve})
    write(repo, {"rules.py": "CAP = 0; LEAST = 0.01"})
    monkeypatch.syspath_prepend(repo)
    from rules import CAP as LIMIT
    from rules import LEAST
    from serve import make, predict

    loaded = pd.Series([LIMIT])
    computed = [LIMIT + 0.125]

    class Holder:
        held = LIMIT

    def inside(rows, second="b"):
        from rules import CAP

        assert "repaid" not in rows
        return rows[OWN["columns"]].sum(axis=1) + rows[second].clip(upper=CAP) > LEAST

    unseen = table(test=True)
    carriers = {
        "LIMIT": lambda rows: LIMIT,
        "loaded": lambda rows: loaded,
        "computed": lambda rows: computed,
        "held": lambda rows: Holder.held,
        "cap": lambda rows, cap=LIMIT: cap,
        "predict": make(),
    }
    for name, function in carriers.items():
        with pytest.raises(UsageError, match=f"take '{name}' from this process.*loads it inside"):
            gate(Project(predict=function), unseen)
    for function in inside, predict:
        assert verdict(gate(Project(predict=function), unseen)) == "worse"


def test_a_list_of_features(repo, monkeypatch):
    code = "FEATURES = {}\ndef clean(frame): return frame"
    commit(repo, {"shared.py": code.format(["a", "b"])})
    write(repo, {"shared.py": code.format(["a"])})
    monkeypatch.syspath_prepend(repo)
    shared = importlib.import_module("shared")
    data = table(people(5000), features=shared.FEATURES)
    clean = from_git("main", "shared:clean")
    settings = {"model": "log-reg", "folds": 2, "repeats": 1}
    with pytest.raises(UsageError, match=r'features=from_git\(ref, "shared:FEATURES"\)'):
        compare(data, shared.clean, baseline=clean, **settings)
    main = System(clean, features=from_git("main", "shared:FEATURES"))
    branch = System(shared.clean, features=shared.FEATURES)
    assert verdict(compare(data, branch, baseline=main, **settings)) == "worse"
