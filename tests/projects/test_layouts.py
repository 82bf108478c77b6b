"""In each layout, a Project decides as its commands do by hand, and a planted harm fails."""

import importlib.util
import json
import subprocess
import sys
import venv

import numpy as np
import pytest

from pytest_fairclean import CheckFailed, Project

from ..git_support import commit, git, write
from .repositories import (
    COMMANDS,
    FLAT,
    LEARNING,
    by_hand,
    flat,
    gate,
    people,
    require,
    state_of,
    table,
    verdict,
)

SHARED = {name: FLAT[name] for name in (".gitignore", "learning.py", "predict.py")}


def training(head, cap):
    return f"import learning\n{head}\nlearning.train('data.csv', 'models/m.json', {cap})\n"


def package(folder):
    return {
        f"{folder}/__init__.py": "",
        f"{folder}/rules.py": "CAP = 99",
        "train.py": training("from lending.rules import CAP", "CAP"),
    }


def notebook(cap):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [cell | {"id": "a", "source": training("", cap)}]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5})


def stored(cap):
    return json.dumps({"cap": cap, "weights": [1.0, 1.0]})


# The files, those with the harm, the arguments, and the folder that an install puts on the path.
LAYOUTS = {
    "flat": (FLAT, {"rules.py": "CAP = 0"}, COMMANDS, ""),
    "src, editable": (
        SHARED | package("src/lending"),
        {"src/lending/rules.py": "CAP = 0"},
        COMMANDS,
        "src",
    ),
    "monorepo, installed": (
        {f"risk/{name}": text for name, text in SHARED.items()}
        | {
            name.replace("train", "risk/train"): x for name, x in package("libs/py/lending").items()
        },
        {"libs/py/lending/rules.py": "CAP = 0"},
        COMMANDS | {"cwd": "risk", "data": "risk/data.csv"},
        "libs/py",
    ),
    "notebook": (
        SHARED | {"train.ipynb": notebook(99)},
        {"train.ipynb": notebook(0)},
        COMMANDS | {"train": "jupyter execute train.ipynb"},
        "",
    ),
    "config": (
        SHARED | {"cap.json": "99", "train.py": training("", "int(open('cap.json').read())")},
        {"cap.json": "0"},
        COMMANDS,
        "",
    ),
    "committed model": (
        SHARED | {".gitignore": "__pycache__", "models/m.json": stored(99)},
        {"models/m.json": stored(0)},
        {"predict": COMMANDS["predict"]},
        "",
    ),
}


def environment_in(repo):
    """Make a real environment inside the work tree. Return its folder of packages."""
    venv.create(repo / ".venv", symlinks=True)
    write(repo, {".venv/.gitignore": "*"})
    return next((repo / ".venv").glob("lib/*/site-packages"))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_decisions_equal_those_by_hand_and_a_harm_fails(repo, tmp_path, layout):
    files, harm, arguments, path = LAYOUTS[layout]
    if layout == "notebook":
        require(all(map(importlib.util.find_spec, ["nbclient", "ipykernel"])), "Jupyter")
    commit(repo, files)
    git(repo, "checkout", "-b", "change")
    commit(repo, harm)
    (repo / arguments.get("cwd", ".") / "models").mkdir(exist_ok=True)
    python = {"python": ".venv/bin/python"} if path else {}
    if "editable" in layout:
        write(environment_in(repo), {"lending.pth": str(repo / path)})
    elif "installed" in layout:
        write(environment_in(repo), {"lending/__init__.py": "", "lending/rules.py": "CAP = 0"})
    before = state_of(repo)

    rows = people()
    result = gate(
        Project(**arguments, **python), table(test=None if "train" in arguments else True)
    )
    with pytest.raises(CheckFailed) as failure:
        result.assert_not_worse("equal_opportunity")
    assert verdict(result) == "worse"
    assert f"files {next(iter(harm))!r}\n" in str(failure.value)
    assert state_of(repo) == before

    folds = list(result.predictions.groupby("fold"))
    for fold, decided in folds[:1] if layout == "notebook" else folds:
        test = rows.iloc[decided["row"]]
        for side, ref in ("baseline", "main"), ("cleaned", "change"):
            clone = tmp_path / f"{side}{fold}"
            scores = by_hand(repo, ref, arguments, rows.drop(test.index), test, clone, path)
            np.testing.assert_allclose(decided[f"{side}_score"], scores, rtol=1e-6)
            np.testing.assert_array_equal(decided[side], scores >= 0.5)


def test_a_change_that_moves_no_score_passes(repo):
    gate(flat(repo)).assert_not_worse()


@pytest.mark.parametrize("kind", ["link", "absolute link", "added", "deleted", "submodule"])
def test_a_harm_in_any_other_kind_of_file_fails(repo, kind):
    caps = "min([int(open(name).read()) for name in glob.glob('caps/*.txt')], default=0)"
    write(repo, {"v1": "99", "v2": "0"})
    (repo / "caps").mkdir()
    start = repo if kind == "absolute link" else ".."
    if "link" in kind:
        (repo / "caps/a.txt").symlink_to(f"{start}/v1")
    else:
        (commit if kind == "submodule" else write)(repo / "caps", {"a.txt": "99"})
    project = flat(repo, {"train.py": training("import glob", caps)})
    if kind == "absolute link":
        write(repo, {"v1": "0"})
    elif kind in ("link", "deleted"):
        (repo / "caps/a.txt").unlink()
        if kind == "link":
            (repo / "caps/a.txt").symlink_to("../v2")
    else:
        write(repo, {"caps/b.txt": "0"})
    assert verdict(gate(project)) == "worse"


def test_an_editable_install_that_maps_a_package_to_another_folder(repo):
    finder = f"""
        import importlib.util, sys
        class Finder:
            def find_spec(self, name, path, target=None):
                if name == "lending":
                    return importlib.util.spec_from_file_location(name, r"{repo}/lib/__init__.py")
        sys.meta_path.append(Finder())
    """
    write(environment_in(repo), {"finder.py": finder, "lending.pth": "import finder"})
    project = flat(repo, package("lib"), python=".venv/bin/python")
    write(repo, {"lib/rules.py": "CAP = 0"})
    assert verdict(gate(project)) == "worse"


@pytest.mark.parametrize(
    "train",
    ["PYTHONPATH=. python train.py", "python {repo}/train.py", [sys.executable, "train.py"]],
)
def test_no_way_to_write_the_command_lets_todays_code_in(repo, train):
    head = f"import sys; sys.path.insert(0, {str(repo / 'src')!r}); from lending.rules import CAP"
    files = package("src/lending") | {"train.py": training(head, "CAP")}
    project = flat(repo, files, train=train.format(repo=repo) if isinstance(train, str) else train)
    write(repo, {"src/lending/rules.py": "CAP = 0"})
    assert verdict(gate(project)) == "worse"


def test_a_library_is_not_taken_for_a_file_of_the_same_name(repo):
    library = {"client/__init__.py": "CAP = 99", "client/api.py": "", "tool.py": "OK = 1"}
    write(environment_in(repo), library)
    files = {
        "tests/fakes/client/__init__.py": "raise SystemExit(1)",
        "scripts/tool.py": "raise SystemExit(1)",
        "train.py": training("import client, tool", "client.CAP"),
    }
    gate(flat(repo, files, python=".venv/bin/python")).assert_not_worse()


@pytest.mark.parametrize("change", [write, commit])
def test_a_committed_output_is_older_than_the_input_that_was_changed_since(repo, change):
    stage = "if [ cap.txt -nt rules.py ]; then echo CAP = $(cat cap.txt) > rules.py; fi"
    project = flat(repo, {"cap.txt": "99"}, train=f"{stage}; python train.py")
    git(repo, "checkout", "-b", "change")
    change(repo, {"cap.txt": "0"})
    assert verdict(gate(project)) == "worse"


def test_the_copy_knows_its_commit(repo):
    commit(repo, {"learning.py": LEARNING})
    project = flat(repo, train="git rev-parse HEAD > models/commit && python train.py")
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()
    predict = f"grep -q {head} models/commit && {COMMANDS['predict']}"
    gate(project.at("main", predict=predict), baseline=project).assert_not_worse()
