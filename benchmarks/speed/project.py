"""A gate on a large repository, beside the commands that it runs.

python -m benchmarks.speed.project
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from pytest_fairclean import Dataset, Project, compare
from pytest_fairclean.data.generated import applicants

FILES = 5_000
DATA_FILES = 10
MEGABYTES = 500
ROWS = 50_000
FOLDS = 5
TRAIN = """
import joblib, pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
rows = pd.read_csv("data/loans.csv")
model = HistGradientBoostingClassifier(max_iter={}, early_stopping=False)
joblib.dump(model.fit(rows[["income", "debt", "savings"]], rows["repaid"]), "model.joblib")
"""
PREDICT = """
import sys, joblib, numpy as np, pandas as pd
model = joblib.load("model.joblib")
rows = pd.read_csv(sys.argv[1])
np.savetxt(sys.argv[2], model.predict_proba(rows[model.feature_names_in_])[:, 1])
"""
COMMANDS = {"train": "python train.py", "predict": "python predict.py {rows} {scores}"}


def build(folder: Path) -> None:
    """Commit the files, with data that does not compress, and then change the training."""
    for number in range(FILES - DATA_FILES):
        path = folder / f"package_{number // 50}" / f"module_{number}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"VALUE = {number}\n" * 200)
    (folder / "data").mkdir()
    for number in range(DATA_FILES):
        size = MEGABYTES * 10**6 // DATA_FILES
        (folder / "data" / f"{number}.bin").write_bytes(np.random.default_rng(number).bytes(size))
    (folder / "train.py").write_text(TRAIN.format(300))
    (folder / "predict.py").write_text(PREDICT)
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "core.compression=0"]
    for command in "init -b main", "add .", "commit --no-gpg-sign -m Start":
        subprocess.run([*git, *command.split()], cwd=folder, check=True, capture_output=True)
    (folder / "train.py").write_text(TRAIN.format(301))


def commands_alone(folder: Path, rows: pd.DataFrame) -> float:
    """Time what the gate runs: on each side, every fold and once more for the proof."""
    is_test = np.arange(len(rows)) % FOLDS == 0
    rows[~is_test].to_csv(folder / "data/loans.csv", index=False)
    rows[is_test].to_csv(folder / "rows.csv", index=False)
    line = " && ".join(COMMANDS.values()).format(rows="rows.csv", scores="scores.csv")
    variables = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    started = time.perf_counter()
    for _ in range(2 * (FOLDS + 1)):
        subprocess.run(line, shell=True, cwd=folder, env=variables, check=True)
    return time.perf_counter() - started


def main() -> None:
    rows = applicants(ROWS)
    data = Dataset(rows, label="repaid", favorable="yes", sensitive={"sex": "male"})
    with tempfile.TemporaryDirectory() as name:
        build(folder := Path(name))
        os.chdir(folder)
        started = time.perf_counter()
        project = Project(**COMMANDS, data="data/loans.csv")
        # One split at a time, as the commands are timed.
        compare(data, project, baseline=project.at("main"), repeats=1, n_jobs=1).table()
        gate = time.perf_counter() - started
        alone = commands_alone(folder, rows)
        os.chdir(folder.parent)
    print(f"gate {gate:.1f} s, its commands alone {alone:.1f} s: {gate / alone:.2f} times")


if __name__ == "__main__":
    main()
