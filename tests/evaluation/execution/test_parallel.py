"""Threads, worker processes and clusters."""

import os
import signal
import subprocess
import sys
import threading
import warnings
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster
from lightgbm import LGBMClassifier
from sklearn import config_context, ensemble, get_config
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import threadpool_info
from xgboost import XGBClassifier

from pytest_fairclean import Cleaning, Impute, IsolationForestOutliers, WorkerError
from pytest_fairclean.evaluation.execution import cache, parallel
from pytest_fairclean.models.team import own

from ...conftest import ROOT
from ...support import FILL, assert_same, loans, quick

several_cores = pytest.mark.skipif(parallel.cores(None) < 2, reason="needs two cores")


@pytest.fixture
def always_processes(monkeypatch):
    monkeypatch.setattr(parallel, "_WORTH_PROCESSES", 0)


@pytest.mark.parametrize(
    "model", ["log-reg", "knn", "xgboost", LogisticRegression(solver="liblinear")], ids=str
)
def test_one_seed_gives_one_result_whatever_n_jobs_is(model, always_processes):
    def run(**settings):
        cache.memory.clear()
        cleaning = Cleaning(IsolationForestOutliers(), Impute())
        return quick(loans(400), cleaning, model=model, **settings).predictions

    alone = run(n_jobs=1)
    pd.testing.assert_frame_equal(run(n_jobs=2), alone, check_exact=True)
    assert not run(seed=1, n_jobs=1).equals(alone)


class Witness:
    """A transformer that writes down where it ran, and with how many threads."""

    def __init__(self, folder, act=None):
        self.folder, self.act, self.home = folder, act, os.getpid()

    def fit(self, features, labels):
        threads = max(pool["num_threads"] for pool in threadpool_info())
        (self.folder / f"{os.getpid()}").write_text(str(threads))
        if self.act and os.getpid() != self.home:
            self.act()

    def transform(self, features):
        return features.fillna({"income": 0})


def test_a_small_job_starts_no_workers(tmp_path):
    quick(loans(200), Witness(tmp_path))
    assert [path.name for path in tmp_path.iterdir()] == [str(os.getpid())]


@several_cores
def test_workers_run_one_thread_each_and_are_no_more_than_the_cores(tmp_path, always_processes):
    quick(loans(200), Witness(tmp_path), folds=6, n_jobs=64)
    assert 1 < len(list(tmp_path.iterdir())) <= 1 + joblib.cpu_count()
    assert {path.read_text() for path in tmp_path.iterdir()} == {"1"}


@several_cores
def test_each_pool_thread_has_one_openmp_thread():
    def look(_):
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "openmp"}

    assert parallel.run_all(look, [0], n_jobs=2, thread_safe=True, title="") == [{1}]


class Surrounded:
    def fit(self, features, labels):
        seen = os.environ["PROFILE"], get_config()["transform_output"]
        Path(os.environ["RECORDS"], f"{os.getpid()}").write_text(" ".join([*seen, Path.cwd().name]))

    def transform(self, features):
        return features


@several_cores
@pytest.mark.parametrize("changes", ["folder", "variable"])
def test_workers_see_what_the_test_has_changed(changes, tmp_path, monkeypatch, always_processes):
    (records := tmp_path / "records").mkdir()
    monkeypatch.setenv("RECORDS", str(records))
    for name, output in ("lax", "default"), ("strict", "pandas"):
        profile = name if changes == "variable" else "same"
        (folder := tmp_path / (name if changes == "folder" else "same")).mkdir(exist_ok=True)
        monkeypatch.chdir(folder)
        monkeypatch.setenv("PROFILE", profile)
        with config_context(transform_output=output):
            quick(loans(200), Surrounded(), folds=6)
        files = list(records.iterdir())
        assert len(files) > 1
        assert {file.read_text() for file in files} == {f"{profile} {output} {folder.name}"}
        for file in files:
            file.unlink()


@several_cores
@pytest.mark.parametrize("strict", [True, False])
def test_workers_have_the_tests_options_and_warning_filters(strict, always_processes):
    def look(_):
        try:
            warnings.warn("careful", UserWarning, stacklevel=1)
        except UserWarning:
            return os.getpid(), (pd.get_option("compute.use_numexpr"), np.geterr()["over"], True)
        return os.getpid(), (pd.get_option("compute.use_numexpr"), np.geterr()["over"], False)

    over = "raise" if strict else "ignore"
    with (
        pd.option_context("compute.use_numexpr", not strict),
        np.errstate(over=over),
        warnings.catch_warnings(action="error" if strict else "ignore", category=UserWarning),
    ):
        results = parallel.run_all(look, range(4), n_jobs=2, thread_safe=False, title="")
    assert len({process for process, _ in results}) > 1
    assert {seen for _, seen in results} == {(not strict, over, strict)}


def test_xdist_workers_share_the_cores(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    monkeypatch.setenv("PYTEST_XDIST_WORKER_COUNT", "4")
    assert [parallel.cores(n) for n in (None, -1, 1, 6)] == [2, 2, 1, 2]


@several_cores
def test_an_error_in_a_worker_comes_with_its_traceback(tmp_path, always_processes):
    def divide_by_zero():
        return 1 / 0

    with pytest.raises(ZeroDivisionError) as error:
        quick(loans(200), Witness(tmp_path, divide_by_zero))
    assert "in divide_by_zero" in str(error.value.__cause__)


@several_cores
def test_a_killed_worker_gives_a_clear_error(tmp_path, always_processes):
    with pytest.raises(WorkerError, match=r"worker process died.*n_jobs"):
        quick(loans(200), Witness(tmp_path, lambda: os._exit(9)))


def test_a_cleaning_that_cannot_be_pickled_runs_here(always_processes):
    lock = threading.Lock()
    assert_same(quick(loans(), [FILL, lambda frame: lock and frame]), quick(loans()))


INTERRUPTED = """
import time
from pytest_fairclean import compare
from pytest_fairclean.evaluation.execution import parallel
from pytest_fairclean.models.builtin import logistic
from tests.support import FILL, dataset

def stall(*_):
    print("stalled", flush=True)
    time.sleep(600)

if {in_processes}:
    import os
    parallel._WORTH_PROCESSES, home = 0, os.getpid()
    compare(dataset(), [FILL, lambda frame: frame if os.getpid() == home else stall()])
logistic.fit = stall
compare(dataset(), FILL)
"""


@several_cores
@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize("in_processes", [False, True])
def test_ctrl_c_does_not_wait_for_fits(in_processes):
    command = [sys.executable, "-c", INTERRUPTED.format(in_processes=in_processes)]

    def allow_interrupts():  # a shell's background jobs inherit "ignore"
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with subprocess.Popen(
        command, cwd=ROOT, stdout=-1, stderr=-1, preexec_fn=allow_interrupts
    ) as run:
        try:
            assert b"stalled" in run.stdout.readline()
            workers = psutil.Process(run.pid).children()
            run.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in run.communicate(timeout=60)[1]
        finally:
            run.kill()
    alive = psutil.wait_procs(workers, timeout=10)[1]
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)


TERMINATED = """
import time
import numpy as np
from pytest_fairclean.evaluation.execution import parallel

parallel._WORTH_PROCESSES = 0
table = np.ones(1_000_000)

def job(item):
    if item:
        print("stalled", table.sum(), flush=True)
        time.sleep(600)

parallel.run_all(job, range(4), n_jobs=2, thread_safe=False, title="")
"""


@several_cores
@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_sigterm_leaves_no_worker_and_no_shared_copy(tmp_path):
    variables = os.environ | {"JOBLIB_TEMP_FOLDER": str(tmp_path)}
    command = [sys.executable, "-c", TERMINATED]
    workers = []
    with subprocess.Popen(command, cwd=ROOT, env=variables, stdout=-1, stderr=-1) as run:
        try:
            assert b"stalled" in run.stdout.readline()
            workers = psutil.Process(run.pid).children()
            assert len(workers) >= 2
            assert list(tmp_path.glob("*/*.pkl"))
            run.terminate()
            run.communicate(timeout=30)  # it returns once no process holds the pipes
        except BaseException:
            for process in run, *workers:
                process.kill()
            raise
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore:`apply_async` is deprecated")  # within joblib 1.5 itself
def test_a_dask_cluster_gets_the_data_once(tmp_path, monkeypatch):
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path / "dask"}
    (witnessed := tmp_path / "witnessed").mkdir()
    scattered, scatter = [], Client.scatter

    def counting(self, data, *args, **kwargs):
        scattered.append(getattr(data, "nbytes", 0))
        return scatter(self, data, *args, **kwargs)

    monkeypatch.setattr(Client, "scatter", counting)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        result = quick(loans(3000), Witness(witnessed), folds=6)
    assert str(os.getpid()) not in [path.name for path in witnessed.iterdir()]
    assert sum(size > 3000 * 4 * 8 for size in scattered) == 1
    assert_same(result, quick(loans(3000), Witness(witnessed), folds=6))


def library_pipeline(last):
    words = make_column_selector(dtype_exclude="number")
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_pipeline(make_column_transformer((encoder, words), remainder=SimpleImputer()), last)


class RandomForestClassifier(ensemble.RandomForestClassifier):
    """A team's class with a library's name."""


@pytest.fixture
def threads_that_fit(monkeypatch):
    """Each fit's thread, and the scikit-learn option that it saw."""
    seen = set()
    fit = own.fit_weighted

    def watched(*arguments):
        seen.add((threading.current_thread(), get_config()["assume_finite"]))
        return fit(*arguments)

    monkeypatch.setattr(own, "fit_weighted", watched)
    return seen


@several_cores
@pytest.mark.parametrize(
    "last",
    [
        LGBMClassifier(n_estimators=10, subsample=0.5, subsample_freq=1, verbose=-1),
        XGBClassifier(n_estimators=10, subsample=0.5),
        ensemble.RandomForestClassifier(10),
        ensemble.GradientBoostingClassifier(n_estimators=10, subsample=0.5),
        ensemble.HistGradientBoostingClassifier(max_iter=10, early_stopping=True),
    ],
    ids=lambda last: type(last).__name__,
)
def test_library_models_run_in_threads_with_the_same_result(last, threads_that_fit):
    def run(n_jobs):
        cache.memory.clear()
        with warnings.catch_warnings(), config_context(assume_finite=True):
            warnings.resetwarnings()
            warnings.simplefilter("ignore")
            return quick(loans(400), FILL, model=library_pipeline(last), n_jobs=n_jobs).predictions

    together = run(2)
    assert len(threads_that_fit) > 1
    assert all(assumes_finite for _, assumes_finite in threads_that_fit)
    pd.testing.assert_frame_equal(together, run(1), check_exact=True)


@pytest.mark.parametrize(
    ("last", "action"),
    [
        (LogisticRegression(solver="liblinear"), "ignore"),
        (RandomForestClassifier(3), "ignore"),
        (ensemble.RandomForestClassifier(3), "error"),
    ],
    ids=["a shared generator", "the team's class", "warnings are errors"],
)
def test_what_threads_could_disturb_stays_in_one(last, action, threads_that_fit):
    cache.memory.clear()
    with warnings.catch_warnings():
        warnings.resetwarnings()
        warnings.simplefilter(action)
        quick(loans(200), FILL, model=library_pipeline(last), n_jobs=2)
    assert {thread for thread, _ in threads_that_fit} == {threading.current_thread()}
