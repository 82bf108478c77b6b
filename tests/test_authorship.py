"""Telling the team's code from a library's, wherever each lies."""

import importlib
import json
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer

from pytest_fairclean import MissingValues
from pytest_fairclean.authorship import code_in, is_ours, is_teams, library_of


class Imputer(SimpleImputer):
    pass


@pytest.fixture
def package(tmp_path, monkeypatch):
    def load(name, record=None, text=""):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text(f"def clean(frame): ...\n{text}")
        if record:
            (tmp_path / "any_name-1.dist-info").mkdir()
            (tmp_path / "any_name-1.dist-info" / "RECORD").write_text(record)
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setitem(sys.modules, name, None)
        del sys.modules[name]
        return importlib.import_module(name)

    return load


def test_libraries_are_named_and_all_else_is_the_teams():
    values = [SimpleImputer(), SimpleImputer, np.log, pd.DataFrame.dropna, pd, json.loads, len]
    names = ["sklearn", "sklearn", "numpy", "pandas", "pandas", "json", "builtins"]
    assert list(map(library_of, values)) == names
    assert all(map(is_teams, [Imputer, Imputer(), lambda: None, eval("lambda: None", {})]))
    assert is_ours(MissingValues())


@pytest.mark.parametrize(
    ("record", "expected"), [("tool/__init__.py,,", False), ("tool.pth,,", True), (None, True)]
)
def test_a_package_is_a_library_where_an_installer_put_it(package, record, expected):
    assert is_teams(package("tool", record).clean) is expected


def test_a_bundled_copy_of_a_known_library_is_no_code_of_the_teams(package):
    copy = package("pandas", text=f"__version__ = {pd.__version__!r}")
    assert library_of(copy.clean) == "pandas"


def test_code_is_found_however_deep_it_is_held():
    held = {"steps": [partial(map, SimpleImputer(fill_value=Imputer()))]}
    assert [each for each in code_in(held) if is_teams(each)] == [Imputer]
