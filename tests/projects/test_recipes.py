"""The manual's recipes, each on a repository whose branch harms women."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from pytest_fairclean import CheckFailed, Fairclean, Project, UsageError
from pytest_fairclean.context import Context, using
from pytest_fairclean.report.environment import commit_at
from pytest_fairclean.settings import Settings

from ..git_support import commit, git, write
from ..test_docs import blocks
from .repositories import COMMANDS, FLAT, LEARNING, flat, gate, require, table, verdict
from .test_layouts import notebook, training

SERVE = """
import json, learning
def predict(rows):
    saved = json.load(open("models/m.json"))
    first, second = saved["weights"]
    return first * rows["a"] + second * rows["b"].clip(-saved["cap"], saved["cap"]) > 0.05
"""
PREPARE = """
import csv, sys
cap = float({cap})
with open("data/raw.csv") as raw, open("data/clean.csv", "w") as clean:
    print("a,b,repaid", file=clean)
    for row in csv.DictReader(raw):
        b = max(-cap, min(cap, float(row["b"])))
        print(float(row["a"]), b, row["repaid"], sep=",", file=clean)
"""
FIT_STAGE = """
import json, sys
sys.path.append(".")
import learning
learning.train("data/clean.csv", "models/m.json", float(open(sys.argv[1]).read().split()[1]))
"""
MODEL = """
class Model:
    def predict_proba(self, rows):
        import numpy as np
        chance = 1 / (1 + np.exp(0.05 - rows.to_numpy() @ self.weights))
        return np.column_stack([1 - chance, chance])
"""
FIT = """
import learning, model, pickle
fitted = model.Model()
fitted.weights = learning.learn(learning.read("data/clean.csv"), 99)
pickle.dump(fitted, open("model.pkl", "wb"))
"""
R = {
    "train.R": """
        source("cap.R")
        rows <- read.csv("data/raw.csv")
        model <- glm(repaid == "yes" ~ a + pmax(-cap, pmin(cap, b)), binomial, rows)
        saveRDS(model, "models/m.rds")
    """,
    "predict.R": """
        source("cap.R")
        files <- commandArgs(TRUE)
        scores <- predict(readRDS("models/m.rds"), read.csv(files[1]), type = "response")
        write.csv(data.frame(score = scores), files[2], row.names = FALSE)
    """,
}
RECIPES = {
    "test_a_training_script": lambda cap: {
        "lending/train.py": training("", cap).replace("data.csv", "data/raw.csv"),
        "lending/serve.py": SERVE,
    },
    "test_a_notebook": lambda cap: {
        "train.ipynb": notebook(cap).replace("data.csv", "data/raw.csv"),
        "predict.py": FLAT["predict.py"],
    },
    "test_stages": lambda cap: {
        "params.yaml": f"cap: {cap}",
        "stages/prepare.py": PREPARE.format(cap="open(sys.argv[1]).read().split()[1]"),
        "stages/fit.py": FIT_STAGE,
        "stages/score.py": f"import sys; sys.path.append('.')\n{FLAT['predict.py']}",
    },
    "test_without_serving_code": lambda cap: {
        "clean.py": PREPARE.format(cap=cap),
        "model.py": MODEL,
        "fit.py": FIT,
    },
    "test_in_r": lambda cap: R | {"cap.R": f"cap <- {cap + 0.01}"},
}


def recipe(name):
    names = {"__name__": "test_gate"}
    exec("\n".join(blocks("docs/how-to/repository.md", "python")), names)
    assert {each for each in names if each.startswith("test_")} == RECIPES.keys()
    with using(Context(Settings(repeats=1))):
        names[name](Fairclean(), table(test=lambda rows: rows.index % 2 == 0))


def branch(repo, on_main, on_branch):
    commit(repo, {".gitignore": "models/\ndata/", "learning.py": LEARNING} | on_main)
    git(repo, "update-ref", "refs/remotes/origin/main", "main")
    write(repo, on_branch)
    (repo / "models").mkdir()


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_finds_the_harm(repo, name):
    if "notebook" in name:
        require(all(map(importlib.util.find_spec, ["nbclient", "ipykernel"])), "Jupyter")
    if name.endswith("_r"):
        require(shutil.which("Rscript"), "R")
    branch(repo, RECIPES[name](99), RECIPES[name](0))
    with pytest.raises(CheckFailed, match=r"(?s)worse.*differs +files '"):
        recipe(name)


def test_a_cleaning_that_learns_from_the_test_rows_trips_the_recipes_check(repo):
    files = RECIPES["test_without_serving_code"]
    learning = PREPARE.format(cap="len(open('data/raw.csv').readlines()) / 1000")
    branch(repo, files(99) | {"clean.py": learning}, {"fit.py": FIT + "# changed"})
    with pytest.raises(UsageError, match="values are different"):
        recipe("test_without_serving_code")


def workflow_steps():
    return yaml.safe_load(blocks("docs/how-to/pull-request.md", "yaml")[-1])["jobs"]["fairness"][
        "steps"
    ]


def baseline_for(event, before):
    """Evaluate the workflow's expression, whose && and || are Python's `and` and `or`."""
    (text,) = [step["env"]["BASELINE"] for step in workflow_steps() if "env" in step]
    text = text.strip("${} ").replace("&&", "and").replace("||", "or")
    return eval(re.sub(r"github\.(event\.)?", "", text), {"event_name": event, "before": before})


def test_the_github_recipe_on_a_push_a_pull_request_and_its_rerun(repo):
    def job(event, before):
        project = Project(**COMMANDS)
        return verdict(gate(project, baseline=project.at(baseline_for(event, before))))

    flat(repo)
    before = git(repo, "rev-parse", "HEAD").strip()
    commit(repo, {"rules.py": "CAP = 0"})
    commit(repo, {"README": "a later commit of the same push"})
    assert job("push", before) == "worse"

    git(repo, "checkout", "-b", "typo")
    commit(repo, {"README": "typo"})
    git(repo, "checkout", "main")
    commit(repo, {"rules.py": "CAP = 99"})  # mended after the merge commit below was made
    git(repo, "checkout", "--detach", "main^1")
    git(repo, "merge", "--no-ff", "typo", "-m", "Merge")
    assert job("pull_request", before) in ("unchanged", "not worse")

    git(repo, "checkout", "-b", "harm", "main")
    commit(repo, {"rules.py": "CAP = 0"})
    harmful = git(repo, "rev-parse", "HEAD").strip()
    commit(repo, {"README": "pushed to the pull request later"})
    git(repo, "checkout", "--detach", "main")
    git(repo, "merge", "--no-ff", "harm", "-m", "Merge")
    assert job("pull_request", harmful) == "worse"


def test_the_github_recipes_cache_leaves_a_clone_clean(repo, tmp_path):
    test = "def test_it(cache): (cache.mkdir('fairclean') / 'fit').touch()"
    commit(repo, {"test_it.py": test})
    variables = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    subprocess.run([sys.executable, "-B", "-m", "pytest"], env=variables, check=True)
    git(repo, "clone", repo, tmp_path / "next")
    (path,) = {
        step["with"]["path"] for step in workflow_steps() if "/cache" in step.get("uses", "")
    }
    shutil.copytree(repo / path, tmp_path / "next" / path)
    assert not commit_at(tmp_path / "next").dirty
