"""What a report says of the code, parameters and libraries behind a system."""

import importlib.util
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from pytest_fairclean import Cleaning, Dataset, Impute, SDOutliers, System, assess
from pytest_fairclean.checks.describing.provenance import describe_system
from pytest_fairclean.settings import Settings

MODULE = """
import pandas as pd

CAP = 100

def capped(column):
    return pd.Series(column).clip(upper=CAP)

class Step:
    def transform(self, frame):
        return clean(frame)

def clean(frame):
    return frame.assign(debt=capped(frame["debt"]))

def unrelated():
    return 1
"""


def described(cleaning=None, model=None):
    return describe_system("new", cleaning, model, Settings(threshold=0.7), ["debt", 3])


def test_parameters_are_given_where_they_are_not_the_default():
    model = make_pipeline(SimpleImputer(strategy="median"), RandomForestClassifier(max_depth=3))
    record = described([[Cleaning(SDOutliers(2.5), Impute())]], model)
    assert len(record.cleaning) == 1
    assert "=2.5)" in record.cleaning[0]
    assert "SimpleImputer(strategy='median')" in record.model
    assert "RandomForestClassifier(max_depth=3)" in record.model
    assert (record.settings, record.columns) == ({"threshold": "0.7"}, ["debt", "3"])
    assert (record.libraries, record.code_hash) == ({"scikit-learn": sklearn.__version__}, None)


def test_no_listed_value_and_no_fitted_state_is_recorded():
    frame = pd.DataFrame({"name": ["SECRET a", "SECRET b"]})
    encoder = OneHotEncoder(categories=[frame["name"].tolist()])
    transformer = make_column_transformer((encoder, ["name"]))
    before = described(transformer)
    assert described(transformer.fit(frame)) == before
    assert "['name']" in before.cleaning[0]
    others = [partial(pd.DataFrame.replace, to_replace={"SECRET a": 1}, value=frame)]
    assert "SECRET" not in str([before, described(others)])


def test_the_hash_follows_the_code_that_runs_and_no_other(tmp_path, monkeypatch):
    def records(source):
        name = f"team{len(list(tmp_path.iterdir()))}"
        (path := tmp_path / f"{name}.py").write_text(source)
        spec = importlib.util.spec_from_file_location(name, path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, name, module)
        spec.loader.exec_module(module)
        return described(module.clean), described(model=module.Step())

    def hashes(source):
        return {each.code_hash for each in records(source)}

    assert all(each.libraries == {"pandas": pd.__version__} for each in records(MODULE))
    forests = [RandomForestClassifier(max_depth=depth) for depth in (3, 5)]
    assert len({described(described, forest).code_hash for forest in forests}) == 1
    assert hashes(MODULE) == hashes(MODULE.replace("return 1", "return 2"))
    assert not hashes(MODULE) & hashes(MODULE.replace("100", "200"))
    assert not hashes(MODULE) & hashes(MODULE.replace("upper", "lower"))


class Client:
    def __init__(self, url, options=None, columns=None):
        self.url = url
        self.options = options
        self.columns = columns

    def __call__(self, rows):
        return rows["x"]

    def __repr__(self):
        return f"Client({self.url})"


class InstalledClient(BaseEstimator, Client):
    __module__ = "pytest"


class Imputer(SimpleImputer):
    pass


def score(rows, word=None):
    return rows["x"]


@pytest.mark.parametrize(
    "make",
    [
        Client,
        InstalledClient,
        lambda text: Client(text.encode(), [Client(text), text, SimpleImputer()], [text]),
        lambda text: Client(1, {text: 1}, {text: 1}) if "1" in text else Client(text),
        lambda text: partial(score, word=text),
        lambda text: partial(pd.read_sql, con=text),
        lambda text: Imputer(fill_value=text),
        lambda text: make_pipeline(FunctionTransformer(Client(text), kw_args={"word": text})),
    ],
)
def test_text_outside_a_known_estimator_is_hashed(make):
    first, again, other = (described(model=make(f"PLANTED{n}")) for n in (1, 1, 2))
    assert "PLANTED" not in str([first, other])
    assert first == again
    assert first.model != other.model


@pytest.mark.parametrize("model", [Client("PLANTED"), partial(score, word="PLANTED")])
def test_no_report_holds_a_secret(model, tmp_path):
    frame = pd.DataFrame({"sex": ["m", "f"] * 100, "x": np.linspace(0, 1, 200)})
    data = Dataset(frame, favorable=True, sensitive={"sex": "m"})
    result = assess(data, System(model=model, refit=False))
    for suffix in "md", "html", "json":
        result.save(tmp_path / f"report.{suffix}")
    texts = [repr(result), str(result), *(path.read_text() for path in tmp_path.iterdir())]
    assert "PLANTED" not in "".join(texts)


def test_a_stand_in_gives_its_own_commit_and_hash():
    def stand_in(code_hash):
        client = Client("PLANTED")
        client.__fairclean_origin__ = {"commit": "abc", "code_hash": code_hash, "name": "clean"}
        return described(client)

    assert (stand_in("1").commits, stand_in("1").cleaning) == (["abc"], ["clean"])
    assert stand_in("1").code_hash != stand_in("2").code_hash
