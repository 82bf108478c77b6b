"""Each repository's helper gives 1 on main and 2 in the work tree, so a mix-up shows."""

import copy
import importlib
import importlib.util
import pickle
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import cloudpickle
import numpy as np
import pytest
from joblib.externals.loky import ProcessPoolExecutor
from sklearn.base import clone

from pytest_fairclean import UsageError, from_git
from pytest_fairclean.checks.describing.provenance import describe_system
from pytest_fairclean.evaluation.execution.pickling import pack, unpack

from ..git_support import commit, git, write
from ..support import assert_same, loans, quick

PIPELINE = """
    import importlib, importlib.resources, pkgutil
    from pathlib import Path

    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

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
    return {root + name: text for name, text in files.items()}


@pytest.fixture
def lending(repo, monkeypatch):
    commit(repo, helpers(1) | {"lending/__init__.py": "", ".gitattributes": "*.txt export-ignore"})
    write(repo, helpers(2))
    monkeypatch.syspath_prepend(repo)
    return repo


def results(load):
    return {way: load(way)() for way in WAYS}


def on_main(name):
    return from_git("main", f"lending.pipeline:{name}")


def today(name):
    return getattr(importlib.import_module("lending.pipeline"), name)


@pytest.mark.parametrize("today_first", [True, False])
def test_every_way_to_reach_a_helper_gives_the_refs_and_leaves_todays(lending, today_first):
    git(lending, "add", "shared.py")
    status = git(lending, "status", "--porcelain")
    index = (lending / ".git/index").read_bytes()
    if today_first:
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


def test_a_file_opened_from_the_working_directory_must_be_as_it_was(repo):
    code = "def value(): return int(Path('value.txt').read_text())"
    commit(repo, {"shared.py": f"from pathlib import Path\n{code}", "value.txt": "1"})
    value = from_git("main", "shared:value")
    assert value() == 1
    write(repo, {"value.txt": "2"})
    assert Path("value.txt").read_text() == "2"
    with pytest.raises(UsageError, match=r"opens value\.txt in the work tree"):
        value()


@pytest.mark.parametrize("root", ["src/", "packages/lending/src/", "python/"])
@pytest.mark.parametrize("installed", ["editable", "copied", "copied inside", "not"])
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


def test_an_editable_install_that_maps_a_package_to_another_folder(repo, monkeypatch):
    class Finder:
        def find_spec(self, name, path, target=None):
            if name == "lending":
                return importlib.util.spec_from_file_location(name, repo / "lib/__init__.py")
            return None

    commit(repo, {"lib/__init__.py": "from lending.late import value", "lib/late.py": gives(1)})
    write(repo, {"lib/late.py": gives(2)})
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, Finder()])
    assert from_git("main", "lending:value")() == 1
    assert importlib.import_module("lending").value() == 2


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


def test_a_stored_object_of_todays_class_is_refused_and_plain_data_is_not(lending):
    code = """
        import joblib, pathlib
        def load(name): return joblib.load(pathlib.Path(__file__).with_name(name))
    """
    (lending / "own.pkl").write_bytes(pickle.dumps(today("Scale")()))
    (lending / "plain.pkl").write_bytes(pickle.dumps(Path("a")))
    commit(lending, {"stored.py": code})
    load = from_git("main", "stored:load")
    assert load("plain.pkl") == Path("a")
    with pytest.raises(UsageError, match=r"unpickles lending\.pipeline\.Scale"):
        load("own.pkl")
    assert type(pickle.loads((lending / "own.pkl").read_bytes())) is today("Scale")


def test_copies_of_a_pipeline_keep_the_refs_code(lending):
    assert today("steps").fit_transform(np.ones((1, 1))) == 4
    steps = on_main("steps")
    for each in steps, clone(steps), copy.deepcopy(steps), pickle.loads(cloudpickle.dumps(steps)):
        assert each.fit_transform(np.ones((1, 1))) == 1


@pytest.mark.parametrize("dumps", [cloudpickle.dumps, lambda job: pack(job)[16:].tobytes()])
def test_a_fresh_process_that_could_import_todays_code_runs_the_refs(lending, dumps):
    light = "\n".join(line for line in PIPELINE.splitlines() if "sklearn" not in line)
    commit(lending, helpers(1) | {"lending/pipeline.py": light.partition("class Scale")[0]})
    write(lending, helpers(2))
    # The lambda comes first and alone, so nothing else has prepared the process for it.
    jobs = [dumps(on_main(way)) for way in reversed(WAYS)]
    code = """
        import pickle, sys
        sys.path[:0] = sys.argv[1:]
        import lending.late
        print([pickle.loads(job)() for job in pickle.load(sys.stdin.buffer)])
    """
    command = [sys.executable, "-B", "-c", dedent(code), *sys.path]
    run = subprocess.run(command, input=pickle.dumps(jobs), capture_output=True, check=False)
    assert run.stdout.decode().strip() == str([1] * len(WAYS)), run.stderr.decode()


def test_a_pipeline_in_a_loky_worker(lending):
    def run(parcel):
        return [clone(steps).fit_transform(np.ones((1, 1))).item() for steps in unpack(parcel)]

    with ProcessPoolExecutor(1) as pool:
        assert pool.submit(run, pack([on_main("steps"), on_main("Scale")()])).result() == [1, 1]


def test_a_comparison_equals_one_with_the_old_code_written_out(lending):
    def written_out(frame):
        return frame.fillna({"income": 50})

    result = quick(loans(), today("Fill")(), baseline=on_main("Fill")())
    assert_same(result, quick(loans(), today("Fill")(), baseline=written_out))
    assert (result.predictions["baseline"] != result.predictions["cleaned"]).any()


@pytest.mark.parametrize(
    ("ref", "target", "message"),
    [
        ("mian", "lending.pipeline:lazy", "no ref 'mian'. Its refs include: main"),
        ("--all", "lending.pipeline:lazy", "no ref '--all'"),
        ("main", "lending.pipelin:lazy", "no module 'lending.pipelin' at main"),
        ("main", "lendin.pipeline:lazy", "no module 'lendin.pipeline' at main"),
        ("main", "sklearn.impute:SimpleImputer", "no module 'sklearn.impute' at main"),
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
    assert "as it was at main" in raised.value.__notes__[0]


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
