"""How a Project's commands are run: how often, with which seeds and files, and how they end."""

import io
import os
import re
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from pytest_fairclean import Project, UsageError, assess, compare
from pytest_fairclean.context import Context, using
from pytest_fairclean.evaluation.execution.parallel import cores

from ...git_support import commit, git, write
from ..repositories import COMMANDS, FLAT, flat, gate, people, state_of, table, verdict

UNSEEDED = """
    import json, learning, random
    import numpy as np
    rows = learning.read("data.csv")
    rows = random.sample(rows, 200)
    rows = [rows[i] for i in np.random.permutation(200)[:100]]
    rows = list(np.random.default_rng().choice(rows, 50))
    rows = [json.loads(row) for row in list(set(map(json.dumps, rows)))[:30]]
    json.dump({"cap": 99, "weights": learning.learn(rows, 99)}, open("models/m.json", "w"))
"""


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_unseeded_training_draws_the_same_on_both_sides(repo):
    project = flat(repo, {"train.py": UNSEEDED})
    holdout = table(test=lambda rows: rows.index % 2 == 0)
    results = [
        compare(holdout, project, baseline=project.at("main"), repeats=1, seed=seed)
        for seed in (0, 1)
    ]
    for result in results:
        scores = result.predictions
        np.testing.assert_array_equal(scores["baseline_score"], scores["cleaned_score"])
        assert verdict(result) != "worse"
    assert not results[0].predictions.equals(results[1].predictions)


def test_equal_sides_train_once_and_nothing_is_kept_for_the_next_call(repo, tmp_path):
    count = tmp_path / "count"
    project = flat(repo, train=f"echo >> {count}; python train.py")
    commit(repo, {})
    git(repo, "commit", "--allow-empty", "-m", "Change nothing")
    for calls in 1, 2:
        assert verdict(gate(project, table(), baseline=project.at("HEAD^1"))) == "unchanged"
        assert len(count.read_text()) == calls * 3  # two folds and the proof


@pytest.mark.skipif(cores(None) < 2, reason="needs two cores")
def test_splits_run_side_by_side(repo, tmp_path):
    seen = tmp_path / "seen"
    wait = f"echo >> {seen}; until [ $(wc -l < {seen}) -ge 2 ]; do sleep 0.05; done"
    assess(table(), flat(repo, train=f"{wait}; python train.py", timeout=60), folds=2, repeats=1)
    assert len(seen.read_text()) == 3


def test_the_rows_are_written_as_the_source_has_them(repo):
    people().to_csv(repo / "data.csv", sep=";", index=False)
    files = {"learning.py": FLAT["learning.py"].replace("(file))", "(file, delimiter=';'))")}
    project = flat(repo, files)
    write(repo, {"rules.py": "CAP = 0"})
    assert verdict(gate(project, table("data.csv"))) == "worse"


def test_a_time_out_ends_the_commands_children(repo, tmp_path):
    pids = tmp_path / "pids"
    train = f"sleep 300 & echo $! >> {pids}; sleep $WAIT; python train.py"
    with pytest.raises(UsageError, match=r"after 1 seconds.*raise timeout="):
        gate(flat(repo, train=train, timeout=1, env={"WAIT": "300"}))
    gate(Project(**COMMANDS | {"train": train}, timeout=100, env={"WAIT": "0"}))
    wait_for(lambda: all(has_ended(int(pid)) for pid in pids.read_text().split()))


GATE = """
import signal, sys, time
from tests.projects.repositories import COMMANDS, Project, gate
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    gate(Project(**COMMANDS | {"train": sys.argv[1]}))
except KeyboardInterrupt:  # as in a notebook, which lives on
    time.sleep(300)
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_every_process_and_the_next_run_removes_the_copies(repo, tmp_path, ending):
    flat(repo)
    before = state_of(repo)
    pids = tmp_path / "pids"
    temporary = tmp_path / "tmp"
    variables = os.environ | {"TMPDIR": str(temporary)}
    command = [sys.executable, "-c", GATE, f"sleep 300 & echo $! >> {pids}; wait"]
    with subprocess.Popen(command, env=variables) as process:
        try:
            wait_for(lambda: pids.exists() and pids.read_text())
            process.send_signal(ending)
            wait_for(lambda: all(has_ended(int(pid)) for pid in pids.read_text().split()))
        finally:
            process.kill()
    assert state_of(repo) == before
    assert list(temporary.rglob("data.csv"))
    write(temporary, {"fairclean-failed-earlier/data.csv": ""})
    code = "from pytest_fairclean.projects.copies.copy import lent_copy\nwith lent_copy(): pass"
    subprocess.run([sys.executable, "-c", code], env=variables, check=True)
    assert not list(temporary.iterdir())


def test_a_terminal_shows_the_time_left(repo):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    project = flat(repo, train="sleep 0.6; python train.py")
    with using(Context(terminal=(terminal := Terminal()))):
        assess(table(), project, folds=2, repeats=1, n_jobs=1)
    assert re.search(r"1/2 \[\d\d:\d\d<\d\d:\d\d", terminal.getvalue())


def test_training_by_a_function_that_imports_each_sides_code(repo):
    def train():
        import learning
        import rules

        learning.train("data.csv", "models/m.json", rules.CAP)

    project = flat(repo, train=train)
    write(repo, {"rules.py": "CAP = 0"})
    assert verdict(gate(project)) == "worse"
