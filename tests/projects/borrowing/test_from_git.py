"""Each repository's helper gives 1 on main and 2 in the work tree, so a mix-up shows."""

import copy
import importlib
import importlib.util
import pickle
import subprocess
import sys
from textwrap import dedent

import cloudpickle
import numpy as np
import pytest
from joblib.externals.loky import ProcessPoolExecutor
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from pytest_fairclean import System, UsageError, compare, from_git
from pytest_fairclean.checks.describing.provenance import describe_system
from pytest_fairclean.evaluation.execution.pickling import pack, unpack

from ...git_support import commit, git, write
from ...support import QUICK, assert_same, dataset, loans, quick

PIPELINE = """
    import importlib, importlib.resources, pkgutil
    from pathlib import Path

    import lending.helper
    from lending.helper import *

    def star(): return value()
    def dotted(): return lending.helper.value()
    def lazy():
        from lending.late import value
        return value()
    def lazy_dotted():
        import os, lending.late
        return lending.late.value()
    def renamed():
        import lending.late as late
        return late.value()
    def relative():
        from . import late
        return late.value()
    def other_top_level():
        import shared
        return shared.value()
    def by_name(): return importlib.import_module("lending.late").value()
    def by_builtin(): return __import__("lending.late").late.value()
    def through_a_library(): return pkgutil.resolve_name("lending.late:value")()
    def data_file(): return int(Path(__file__).with_name("value.txt").read_text())
    def resource(): return int((importlib.resources.files("lending") / "value.txt").read_text())
    def make():
        def inner():
            import lending.late
            return lending.late.value()
        return inner
    closure = make()
    anonymous = lambda: importlib.import_module("lending.late").value()
"""
ESTIMATORS = """
    from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    from lending.pipeline import closure, lazy

    class Scale(TransformerMixin, BaseEstimator):
        def fit(self, X, y=None):
            self.fitted_ = True
            return self
        def transform(self, X): return X * lazy()

    steps = make_pipeline(Scale(), FunctionTransformer(lambda X: X * closure()))

    class Fill(Scale):
        def transform(self, X):
            from lending.late import value
            return X.fillna({"income": 50 * value()})

    class Wrapped(ClassifierMixin, BaseEstimator):
        def __init__(self, inner, columns=("income", "debt")):
            self.inner = inner
            self.columns = columns
        def fit(self, X, y):
            self.inner_ = clone(self.inner).fit(self._numbers(X), y)
            return self
        def _numbers(self, X): return X[list(self.columns)].fillna(50 * lazy())
        @property
        def classes_(self): return self.inner_.classes_
        def predict(self, X): return self.inner_.predict(self._numbers(X))
        def predict_proba(self, X): return self.inner_.predict_proba(self._numbers(X))

    def make_model(): return make_pipeline(Fill(), Wrapped(RandomForestClassifier(3)))
    def plain_model(): return LogisticRegression(C=lazy())
"""
WAYS = [
    *("star", "dotted", "lazy", "lazy_dotted", "renamed", "relative", "other_top_level"),
    *("by_name", "by_builtin", "through_a_library", "data_file", "resource", "closure"),
    "anonymous",
]


def gives(number):
    return f"def value(): return {number}\n"


def helpers(number, root=""):
    files = dict.fromkeys(["lending/helper.py", "lending/late.py", "shared.py"], gives(number))
    files |= {"lending/value.txt": str(number), "lending/pipeline.py": PIPELINE}
    files["lending/estimators.py"] = ESTIMATORS
    return {root + name: text for name, text in files.items()}


@pytest.fixture
def lending(repo, monkeypatch):
    commit(repo, helpers(1) | {"lending/__init__.py": "", ".gitattributes": "*.txt export-ignore"})
    write(repo, helpers(2))
    monkeypatch.syspath_prepend(repo)
    return repo


def results(load):
    return {way: load(way)() for way in WAYS}


def module_of(name):
    return "lending.pipeline" if name in WAYS else "lending.estimators"


def on_main(name):
    return from_git("main", f"{module_of(name)}:{name}")


def today(name):
    return getattr(importlib.import_module(module_of(name)), name)


def test_every_way_to_reach_a_helper_gives_the_refs_and_leaves_todays(lending):
    git(lending, "add", "shared.py")
    status = git(lending, "status", "--porcelain")
    index = (lending / ".git/index").read_bytes()
    results(today)
    before = {name: module for name, module in sys.modules.items() if name.startswith("lending")}
    assert results(on_main) == dict.fromkeys(WAYS, 1)
    assert {name: sys.modules[name] for name in sys.modules if name.startswith("lending")} == before
    assert results(today) == dict.fromkeys(WAYS, 2)
    assert (lending / ".git/index").read_bytes() == index
    assert git(lending, "status", "--porcelain") == status


def test_a_report_names_the_commit_and_hashes_its_code(lending):
    before, after = (describe_system("", load("lazy"), None, {}, []) for load in (on_main, today))
    assert before.commits == [git(lending, "rev-parse", "main").strip()]
    assert after.commits == []
    assert before.code_hash is not None


@pytest.mark.parametrize(
    ("code", "change"),
    [
        ("int(open('value.txt').read())", {"value.txt": "2"}),
        ("int(subprocess.check_output(['cat', 'value.txt']))", {"value.txt": "2"}),
        ("len(glob.glob('*.txt'))", {"added.txt": ""}),
        ("runpy.run_path('shared.py')['value']()", {"shared.py": gives(2)}),
    ],
)
def test_files_in_the_working_folder_are_the_refs(repo, code, change):
    script = f"import glob, runpy, subprocess\ndef value(): return {code}"
    commit(repo, {"script.py": script, "value.txt": "1", "shared.py": gives(1)})
    write(repo, change)
    assert from_git("main", "script:value")() == 1


def test_an_ignored_file_is_not_used_until_it_is_included(repo):
    commit(repo, {"shared.py": "def read(path): return open(path).read()", ".gitignore": "built"})
    write(repo, {"built": "today's"})
    read = from_git("main", "shared:read")
    with pytest.raises(FileNotFoundError, match=r"from_git\(include="):
        read("built")
    with pytest.raises(UsageError, match=r"opens .*built in the work tree.*include=\['built'\]"):
        read(str(repo / "built"))
    for path in "built", repo / "built":
        assert from_git("main", "shared:read", include=["built"])(path) == "today's"


def test_a_package_inside_a_project_folder_of_its_name(repo, monkeypatch):
    commit(repo, {"shop/setup.py": "", "shop/shop/__init__.py": "", "shop/shop/prep.py": gives(1)})
    monkeypatch.syspath_prepend(repo)
    for module in "shop.shop.prep", "shop.prep":
        assert from_git("main", f"{module}:value")() == 1


def test_an_installed_sibling_package_is_the_refs(repo, tmp_path, monkeypatch):
    sibling = {"acme/__init__.py": "", "acme/rules.py": gives(1)}
    write(repo / "libs/acme/python", sibling)
    commit(repo, {"script.py": "from acme.rules import value"})
    write(tmp_path / "site-packages", sibling | {"acme/rules.py": gives(2)})
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    assert from_git("main", "script:value")() == 1


@pytest.mark.parametrize(
    ("root", "installed"),
    [
        ("src/", "editable"),
        ("src/", "copied inside"),
        ("packages/lending/src/", "copied"),
        ("python/", "not"),
    ],
)
def test_layouts_and_installs(repo, monkeypatch, root, installed):
    package = {f"{root}lending/__init__.py": ""}
    commit(repo, helpers(1, root) | package)
    write(repo, helpers(2, root))
    folder = {
        "editable": repo / root,
        "copied": repo.parent / "site-packages",
        "copied inside": repo / ".venv/site-packages",
    }.get(installed)
    if folder:
        write(folder, helpers(2) | {"lending/__init__.py": ""})
        monkeypatch.syspath_prepend(folder)
        assert today("lazy")() == 2
    assert results(on_main) == dict.fromkeys(WAYS, 1)


def test_a_namespace_package_with_an_installed_part(repo, monkeypatch):
    code = """
        import acme.common, library
        from acme import ours
        value = acme.common.value(), library.value(), ours.value()
    """
    commit(repo, {"acme/use.py": code, "acme/ours.py": gives(1), "library/notes.py": ""})
    write(repo, {"acme/ours.py": gives(2)})
    installed = repo / ".venv/site-packages"
    write(installed, {"acme/common.py": gives(7), "library/__init__.py": gives(8)})
    monkeypatch.syspath_prepend(installed)
    monkeypatch.syspath_prepend(repo)
    assert from_git("main", "acme.use:value") == (7, 8, 1)
    assert importlib.import_module("acme.use").value == (7, 8, 2)


def test_a_script_that_extends_sys_path(repo):
    code = """
        import os, sys
        sys.path.insert(0, os.path.join(os.path.dirname(__file__), "tools"))
        def value():
            import shared
            return shared.value()
    """
    commit(repo, {"script.py": code, "tools/shared.py": gives(1)})
    path = list(sys.path)
    assert from_git("main", "script:value")() == 1
    assert sys.path == path
    assert "shared" not in sys.modules


def test_a_folder_that_a_call_puts_on_sys_path_is_not_open_to_todays_code(repo, monkeypatch):
    code = """
        import os, sys
        def value():
            sys.path.insert(0, os.path.dirname(__file__))
            import shared
            return shared.value()
    """
    commit(repo, {"script.py": code, "shared.py": gives(1)})
    write(repo, {"shared.py": gives(2)})
    monkeypatch.syspath_prepend(repo)
    value = from_git("main", "script:value")
    assert [value(), value()] == [1, 1]
    assert importlib.import_module("shared").value() == 2


def test_a_submodule_is_as_the_ref_pinned_it(repo):
    commit(repo / "library", {"__init__.py": gives(1)})
    commit(repo, {"script.py": "from library import value"})
    commit(repo / "library", {"__init__.py": gives(2)})
    assert from_git("main", "script:value")() == 1


def test_two_refs_side_by_side(lending):
    commit(lending, helpers(3))
    earlier = from_git("main~1", "lending.pipeline:lazy")
    assert (earlier(), on_main("lazy")(), earlier()) == (1, 3, 1)


@pytest.mark.parametrize("module", ["shared", "lending.late", "acme.new"])
def test_a_module_that_only_the_branch_has_is_not_used(repo, monkeypatch, module):
    commit(repo, {"lending/__init__.py": "", "script.py": f"def load(): import {module}"})
    write(repo, helpers(2) | {"acme/new.py": ""})
    monkeypatch.syspath_prepend(repo)
    importlib.import_module(module)
    with pytest.raises(ModuleNotFoundError):
        from_git("main", "script:load")()


def test_transformers_and_estimators(lending):
    """One test, as each repository's process takes a while to import scikit-learn."""
    assert today("steps").fit_transform(np.ones((1, 1))) == 4
    steps = on_main("steps")
    for each in steps, clone(steps), copy.deepcopy(steps), pickle.loads(cloudpickle.dumps(steps)):
        assert each.fit_transform(np.ones((1, 1))) == 1

    def run(parcel):
        return [clone(steps).fit_transform(np.ones((1, 1))).item() for steps in unpack(parcel)]

    with ProcessPoolExecutor(1) as pool:
        assert pool.submit(run, pack([steps, on_main("Scale")()])).result() == [1, 1]

    def written_out(frame):
        return frame.fillna({"income": 50})

    result = quick(loans(), today("Fill")(), baseline=on_main("Fill")(), n_jobs=1)
    assert_same(result, quick(loans(), today("Fill")(), baseline=written_out))
    assert (result.predictions["baseline"] != result.predictions["cleaned"]).any()

    plain = on_main("plain_model")()
    assert (type(plain), plain.C) == (LogisticRegression, 1)

    # The same unseeded forest inside the team's class, here and in the ref's process.
    old = System(model=on_main("make_model")())
    write(lending, helpers(1) | {"notes.txt": ""})
    git(lending, "add", "notes.txt")
    del sys.modules["lending.late"]
    decided = compare(
        dataset(), System(model=today("make_model")()), baseline=old, n_jobs=1, **QUICK
    ).predictions
    np.testing.assert_array_equal(decided["baseline_score"], decided["cleaned_score"])


def test_a_stored_object_gets_the_refs_class(repo, monkeypatch):
    code = """
        import pickle
        class Model:
            def predict(self): return self.base + {}
        def load(): return pickle.load(open("model.pkl", "rb"))
    """
    write(repo, {"shared.py": code.format(2)})
    monkeypatch.syspath_prepend(repo)
    model = importlib.import_module("shared").Model()
    model.base = 10
    (repo / "model.pkl").write_bytes(pickle.dumps(model))
    commit(repo, {"shared.py": code.format(1)})
    assert from_git("main", "shared:load")().predict() == 11


SHAPES = """
    import enum, functools, os, random, threading
    import duckdb, numpy as np, pandas as pd, polars as pl

    FEATURES = ["income", "debt"]
    LOCK = threading.Lock()
    class Level(enum.Enum): LOW = 1
    class Problem(KeyError): pass

    def sorts(frame): return frame.sort_values("debt").fillna({"income": 50})
    def in_place(frame): frame["income"] = frame["income"].fillna(50)
    def eager(frame: pl.DataFrame): return frame.with_columns(pl.col("income").fill_null(50))
    def lazy(frame: "pl.LazyFrame"): return frame.with_columns(pl.col("income").fill_null(50))
    def query(rows: duckdb.DuckDBPyRelation):
        return rows.project("* replace (coalesce(income, 50) as income)")
    def reads(path): return pd.read_csv(path).fillna({"income": 50})
    def splits(train, test):
        return [part.fillna(train[["income"]].mean()) for part in (train, test)]
    def draws(frame): return frame.fillna({"income": 50 * random.random() + np.random.rand()})
    @functools.lru_cache
    def cached(): return os.environ["STAGE"]
    def fails(): raise Problem("which")
    def exits(): print("bye", flush=True); os._exit(1)
"""


def test_functions_of_every_shape_give_what_they_give_here(repo, monkeypatch):
    commit(repo, {"shared.py": SHAPES})
    write(repo, {"shared.py": SHAPES + "    # changed"})
    monkeypatch.syspath_prepend(repo)
    here = importlib.import_module("shared")

    def there(name):
        return from_git("main", f"shared:{name}")

    for name in "sorts", "in_place", "eager", "lazy", "query", "reads", "splits", "draws":
        decided = quick(loans(), getattr(here, name), baseline=there(name)).predictions
        np.testing.assert_array_equal(decided["baseline_score"], decided["cleaned_score"], name)
    assert there("FEATURES") == here.FEATURES
    monkeypatch.setenv("STAGE", "late")
    assert there("cached")() == "late"
    with pytest.raises(KeyError, match="Problem: 'which'"):
        there("fails")()
    for name in "LOCK", "Level", "Level.LOW":
        with pytest.raises(UsageError, match=r"use Project\(\.\.\.\)\.at\('main'\)"):
            there(name)
    with pytest.raises(UsageError, match=r"(?s)ended its process.*bye"):
        there("exits")()


def test_the_clean_head_is_no_baseline_for_its_own_code(repo, monkeypatch):
    code = "def clean(frame): return frame.fillna({{'income': {}}})"
    commit(repo, {"shared.py": code.format(50)})
    commit(repo, {"shared.py": code.format(0)})
    monkeypatch.syspath_prepend(repo)
    clean = importlib.import_module("shared").clean
    with pytest.raises(UsageError, match=r"compared with itself.*HEAD\^1"):
        quick(loans(), clean, baseline=from_git("main", "shared:clean"))
    quick(loans(), clean, baseline=from_git("HEAD^1", "shared:clean"))
    quick(loans(), baseline=from_git("main", "shared:clean"))  # against other code


def test_a_fresh_process_that_could_import_todays_code_runs_the_refs(lending):
    jobs = [cloudpickle.dumps(on_main(way)) for way in reversed(WAYS)]
    code = """
        import pickle, sys
        sys.path[:0] = sys.argv[1:]
        import lending.late
        print([pickle.loads(job)() for job in pickle.load(sys.stdin.buffer)])
    """
    command = [sys.executable, "-B", "-c", dedent(code), *sys.path]
    run = subprocess.run(command, input=pickle.dumps(jobs), capture_output=True, check=False)
    assert run.stdout.decode().strip() == str([1] * len(WAYS)), run.stderr.decode()


@pytest.mark.parametrize(
    ("ref", "target", "message"),
    [
        ("mian", "lending.pipeline:lazy", "no ref 'mian'. Its refs include: main"),
        ("--all", "lending.pipeline:lazy", "no ref '--all'"),
        ("main", "lending.pipelin:lazy", "no module 'lending.pipelin' at main"),
        ("main", "lendin.pipeline:lazy", "no module 'lendin.pipeline' at main"),
        ("main", "numpy.linalg:norm", "no module 'numpy.linalg' at main"),
        ("main", "lending.pipeline:lasy", "at main: 'lasy'. Did you mean 'lazy'"),
        ("main", "lending/pipeline.py", "package.module:name"),
    ],
)
def test_what_does_not_exist(lending, ref, target, message):
    with pytest.raises(UsageError, match=message):
        from_git(ref, target)


def test_no_repository(repo, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(repo.parent))
    with pytest.raises(UsageError, match=r"no git repository[\s\S]*repo="):
        from_git("main", "lending.pipeline:lazy")


def test_an_error_in_the_refs_module_is_not_taken_for_a_missing_module(repo):
    commit(repo, {"script.py": "import not_installed"})
    with pytest.raises(ModuleNotFoundError, match="not_installed") as raised:
        from_git("main", "script:value")
    assert "as it was at main" in raised.value.__notes__[-1]


def test_a_shallow_clone_is_told_a_command_that_works(lending):
    git(lending, "checkout", "-b", "feature")
    git(lending, "commit", "-am", "Change the helpers")
    shallow = lending.parent / "shallow"
    git(lending, "clone", "--depth=1", lending.as_uri(), shallow)
    with pytest.raises(UsageError, match=r"shallow clone.*fetch-depth: 0") as raised:
        from_git("origin/main", "lending.helper:value", repo=shallow)
    git(shallow, *str(raised.value).split("`")[1].split()[1:])
    for ref in "origin/main", "main":
        assert from_git(ref, "lending.helper:value", repo=shallow)() == 1
