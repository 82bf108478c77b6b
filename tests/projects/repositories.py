"""Small repositories that train in plain Python. A cap of 0 on `b` harms women, and 99 nobody."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import Dataset, Project, compare

from ..git_support import commit, git, write

LEARNING = """
import csv, json, math

def read(path):
    with open(path) as file:
        return list(csv.DictReader(file))

def features(row, cap):
    return [float(row["a"]), max(-cap, min(cap, float(row["b"])))]

def learn(rows, cap):
    signs = [1 if row["repaid"] == "yes" else -1 for row in rows]
    columns = zip(*(features(row, cap) for row in rows))
    return [sum(map(lambda x, s: x * s, column, signs)) / len(rows) for column in columns]

def train(data, model, cap):
    with open(model, "w") as file:
        json.dump({"cap": cap, "weights": learn(read(data), cap)}, file)

def predict(model, rows, scores):
    with open(model) as file:
        saved = json.load(file)
    with open(scores, "w") as file:
        for row in read(rows):
            total = sum(w * x for w, x in zip(saved["weights"], features(row, saved["cap"])))
            print(1 / (1 + math.exp(0.05 - total)), file=file)
"""
FLAT = {
    ".gitignore": "models/\n__pycache__/\n",
    "learning.py": LEARNING,
    "rules.py": "CAP = 99",
    "train.py": "import learning, rules\nlearning.train('data.csv', 'models/m.json', rules.CAP)\n",
    "predict.py": "import learning, sys\nlearning.predict('models/m.json', *sys.argv[1:])\n",
}
COMMANDS = {
    "train": "python train.py",
    "data": "data.csv",
    "predict": "python predict.py {rows} {scores}",
}


def people(n=1200):
    rng = np.random.default_rng(0)
    is_man = rng.random(n) < 0.5
    merit = rng.normal(size=n).round(9)
    is_repaid = 3 * merit + rng.logistic(size=n) > 0
    return pd.DataFrame(
        {
            "sex": np.where(is_man, "male", "female"),
            "a": np.where(is_man, merit, 0),
            "b": np.where(is_man, 0, merit),
            "repaid": np.where(is_repaid, "yes", "no"),
        }
    )


def table(source=None, **roles):
    source = people() if source is None else source
    return Dataset(source, label="repaid", favorable="yes", sensitive={"sex": "male"}, **roles)


def flat(repo, files=None, **arguments):
    """Commit the flat layout with these further files, and make a harmless change to it."""
    commit(repo, FLAT | {"README": "old"} | (files or {}))
    write(repo, {"README": "new"})
    (repo / "models").mkdir(exist_ok=True)
    return Project(**COMMANDS | arguments)


def gate(project, data=None, **settings):
    """Without `data`, each side trains once and proves it, which is the least there is."""
    if project.model.train:
        settings = {"repeats": 1} | ({} if data is None else {"folds": 2}) | settings
    if data is None:
        data = table(test=lambda rows: rows.index % 2 == 0)
    baseline = settings.pop("baseline", None) or project.at("main")
    return compare(data, project, baseline=baseline, **settings)


def verdict(result):
    return result.table("equal_opportunity")["verdict"].iloc[0]


def by_hand(repo, ref, arguments, train, test, scratch, path=""):
    """Run a project's commands in a clone, with nothing of ours."""
    git(scratch.parent, "clone", repo, scratch)
    git(scratch, "checkout", ref)
    cwd = scratch / arguments.get("cwd", ".")
    (cwd / "models").mkdir(exist_ok=True)
    test.drop(columns="repaid").to_csv(scratch / "rows.csv", index=False)
    commands = [arguments["predict"].format(rows=scratch / "rows.csv", scores=scratch / "out.csv")]
    if "train" in arguments:
        train.to_csv(scratch / arguments["data"], index=False)
        commands.insert(0, arguments["train"])
    variables = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(scratch / path),
        "HOME": str(scratch),
    }
    subprocess.run(" && ".join(commands), shell=True, cwd=cwd, env=variables, check=True)
    return np.loadtxt(scratch / "out.csv")


def state_of(folder):
    """Every name under a folder, `.git` too, with a file's contents and time."""
    return {
        path: path.is_file() and (hashlib.sha256(path.read_bytes()).digest(), path.stat().st_mtime)
        for path in folder.rglob("*")
    }


def require(found, what):
    if not found:
        (pytest.fail if os.environ.get("FAIRCLEAN_REQUIRE_DATA") else pytest.skip)(f"no {what}")
