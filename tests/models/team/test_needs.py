"""What we take scikit-learn's estimators to need, held to what they do."""

import ast
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.experimental import enable_halving_search_cv, enable_iterative_imputer  # noqa: F401
from sklearn.utils import all_estimators

import pytest_fairclean
from pytest_fairclean.models.team.estimators import is_sklearn, seeded
from pytest_fairclean.models.team.needs import Fate, Needs


def test_every_class_that_we_name_is_a_public_one():
    named = {
        argument.value
        for path in Path(pytest_fairclean.__file__).parent.rglob("*.py")
        if "is_sklearn(" in (source := path.read_text())
        for call in ast.walk(ast.parse(source))
        if isinstance(call, ast.Call) and getattr(call.func, "id", None) == "is_sklearn"
        for argument in call.args[1:]
    }
    assert "FrozenEstimator" in named
    assert named <= {"TransformerMixin", *dict(all_estimators())}


def test_a_teams_class_of_the_same_name_is_not_taken_for_one():
    assert not is_sklearn(type("FrozenEstimator", (), {})(), "FrozenEstimator")


@pytest.mark.filterwarnings("ignore")
def test_gaps_are_filled_only_for_estimators_that_fail_on_them():
    frame = pd.DataFrame({"a": [np.nan, *range(19)], "b": range(20)})
    refusing = []
    able = []
    for name, kind in all_estimators(["classifier", "regressor"]):
        try:
            estimator = kind()
        except TypeError:  # a wrapper
            continue
        if Needs(estimator).fates("gaps", frame)["a"] != Fate.REFUSED:
            continue
        try:
            estimator.fit(frame, [0, 1] * 10)
            able.append(name)
        except (ValueError, TypeError):
            refusing.append(name)
    assert "LogisticRegression" in refusing
    assert not able


def test_torch_and_tensorflow_get_the_seed_if_they_are_loaded(monkeypatch):
    states = {"torch": "the test's", "tensorflow": None}

    def setter(library):
        return lambda state: states.update({library: state})

    torch = SimpleNamespace(
        get_rng_state=lambda: states["torch"],
        set_rng_state=setter("torch"),
        manual_seed=setter("torch"),
    )
    tensorflow = SimpleNamespace(random=SimpleNamespace(set_seed=setter("tensorflow")))
    monkeypatch.setitem(sys.modules, "torch", torch)
    monkeypatch.setitem(sys.modules, "tensorflow", tensorflow)
    with seeded(7):
        assert states == {"torch": 7, "tensorflow": 7}
    assert states["torch"] == "the test's"
