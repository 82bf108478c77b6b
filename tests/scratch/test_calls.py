"""Every call that runs the team's code leaves their files as they were."""

import os
from pathlib import Path

import pandera.pandas as pa
import pytest
from sklearn.base import BaseEstimator, TransformerMixin

from pytest_fairclean import (
    Dataset,
    FairCleaningSearch,
    System,
    assess,
    audit,
    compare,
    inject_errors,
    sweep,
)
from pytest_fairclean.data.generated import applicants
from pytest_fairclean.evaluation.execution import parallel

from .test_mirror import contents, write_from_c

QUICK = {"folds": 2, "repeats": 1, "n_jobs": 1}
METRIC = "demographic_parity"


@pytest.fixture(scope="module")
def data():
    frame = applicants(400).drop(columns=["region", "job"])
    return Dataset(frame, label="repaid", favorable="yes", sensitive={"sex": "male"})


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in "scaler.bin", "model.bin":
        (tmp_path / name).write_text("shipped")
    monkeypatch.chdir(tmp_path)
    return tmp_path


class SavingCap(TransformerMixin, BaseEstimator):
    def __init__(self, project):
        self.project = project

    def fit(self, X, y=None):
        write_from_c("scaler.bin")
        write_from_c("new.bin")
        (self.project / "model.bin").write_text("fold")
        return self

    def transform(self, X):
        return X.assign(income=X["income"].clip(upper=60))


def compared(data, step):
    return compare(data, step, model="log-reg", **QUICK)


CALLS = {
    "compare": lambda data, step: compared(data, step).table(),
    "assess": lambda data, step: assess(data, System(step, model="log-reg"), **QUICK),
    "audit": audit,
    "sweep": lambda data, step: sweep(data, [step], models=["log-reg"], **QUICK),
    "explain": lambda data, step: str(compared(data, step).explain(METRIC)),
    "assert_schema": lambda data, step: compared(data, step).assert_schema(pa.DataFrameSchema()),
    "against_truth": lambda data, step: compared(
        inject_errors(data, "missing", rate=0.1), step
    ).against_truth(),
    "repair_errors": lambda data, step: compared(
        inject_errors(data, "missing", rate=0.1), step
    ).repair_errors(),
    "search": lambda data, step: FairCleaningSearch([step], fallback=True, **QUICK).fit(data),
}


@pytest.mark.parametrize("call", CALLS)
def test_the_files_are_as_they_were(data, project, call):
    before = contents(project)
    CALLS[call](data, SavingCap(project))
    assert contents(project) == before


def test_our_relative_paths_keep_their_meaning(data, project):
    def clean(frame):
        return frame.assign(debt=frame["debt"].round(int(Path("digits").read_text())))

    Path("digits").write_text("0")
    compare(data, clean, model="log-reg", cache_dir="fits", **QUICK).save("report.md")
    assert list(Path("fits").iterdir())
    assert Path("report.md").exists()


def test_workers_keep_the_files_too(data, project, monkeypatch, tmp_path_factory):
    def model(train, test):
        write_from_c("scaler.bin")
        if os.getpid() != parent:
            (project / "model.bin").write_text("fold")
            (project / "new.bin").touch()
            (outside / "a worker ran").touch()
        return test["income"] > 50

    parent = os.getpid()
    outside = tmp_path_factory.mktemp("outside")
    monkeypatch.setattr(parallel, "_WORTH_PROCESSES", 0)
    monkeypatch.setattr(parallel, "cores", lambda n_jobs: 2)
    before = contents(project)
    assess(data, System(model=model), folds=4, repeats=1)
    assert contents(project) == before
    assert (outside / "a worker ran").exists()
