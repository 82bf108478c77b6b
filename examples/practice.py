"""Make the folder in which the manual's how-to pages run: python examples/practice.py FOLDER

It holds a made-up lender's tables, its stored model, and a git repository with a branch `main`.
"""

import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from pytest_fairclean.data.generated import applicants

FEATURES = ["income", "debt", "savings"]
CITIES = np.array(["Fresno", "Merced", "Modesto", "Salinas", "Stockton", "Visalia"])
PIPELINE_ON_MAIN = """\
from sklearn.linear_model import LogisticRegression

FEATURES = ["income", "debt", "savings"]
THRESHOLD = 0.5
model = LogisticRegression()


def clean(frame):
    return frame.fillna({"debt": 19})
"""


def loans(rows: int, seed: int) -> pd.DataFrame:
    """Applicants who repay alike in every group. A few of their debts are missing."""
    rng = np.random.default_rng([seed, 1])
    frame = applicants(rows, seed=seed, shift=0)[[*FEATURES, "sex", "repaid"]]
    area = rng.integers(30, size=rows)
    return frame.assign(
        debt=frame["debt"].mask(rng.random(rows) < 0.03),
        age=rng.integers(18, 75, size=rows),
        zip=93200 + area,
        city=CITIES[area % len(CITIES)],
        month=np.arange(rows) * 12 // rows + 1,
        credit_limit=100 * frame["income"] - 50 * frame["debt"] + rng.normal(0, 500, size=rows),
    ).round(2)


def make(folder: Path) -> None:
    folder.mkdir()
    past = loans(5000, seed=0).dropna()
    model = LogisticRegression().fit(past[FEATURES], past["repaid"])
    joblib.dump(model, folder / "model.joblib")

    year = loans(20_000, seed=1)
    year["score"] = model.predict_proba(year[FEATURES].fillna(20))[:, 1].round(4)
    year.to_csv(folder / "loans.csv", index_label="loan_id")
    year.fillna({"debt": 20}).to_csv(folder / "cleaned.csv", index_label="loan_id")

    def new_applicants(rows: int, seed: int) -> pd.DataFrame:
        return loans(rows, seed).drop(columns=["repaid", "month", "credit_limit"])

    new_applicants(5000, seed=2).to_csv(folder / "january.csv", index=False)
    new_applicants(5000, seed=3).to_csv(folder / "february.csv", index=False)
    (folder / "nights").mkdir()
    for seed, night in enumerate(pd.date_range("2026-03-01", periods=14), start=4):
        batch = new_applicants(1000, seed).assign(night=night)
        batch.to_csv(folder / "nights" / f"{night:%Y-%m-%d}.csv", index=False)

    (folder / "lending").mkdir()
    (folder / "lending" / "pipeline.py").write_text(PIPELINE_ON_MAIN)
    (folder / ".gitignore").write_text("*.csv\n*.html\n*.joblib\n__pycache__/\n")
    git = ["git", "-C", folder, "-c", "user.name=Example", "-c", "user.email=team@example.com"]
    for command in "init -b main", "add .", "commit --no-gpg-sign -m Start", "switch -c change":
        subprocess.run([*git, *command.split()], check=True, capture_output=True)


if __name__ == "__main__":
    make(Path(sys.argv[1]))
