"""The populations that samples are drawn from, and the cleanings that are tried on each."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import SGDClassifier

from examples.paper.datasets import load
from pytest_fairclean import (
    Cleaning,
    Clip,
    DropRows,
    FlipLabels,
    Impute,
    IQROutliers,
    LabelErrors,
    MissingValues,
    SDOutliers,
)
from pytest_fairclean.data.generated import applicants


def wreck_a_handful(frame):
    """Touches 1.4% of the rows, all in one direction."""
    return frame.assign(income=frame["income"].mask(frame["noise"] > 2.1, 20))


CLEANINGS = {
    "wreck": wreck_a_handful,
    "impute": Cleaning(MissingValues(), Impute()),
    "drop": Cleaning(MissingValues(), DropRows()),
    "outliers": Cleaning(IQROutliers(), Impute()),
    "flip": Cleaning(LabelErrors(), FlipLabels()),
    "handful": Cleaning(SDOutliers(6), Clip()),
    # The column that it fills has nothing to do with the label or with any group.
    "harmless": Cleaning(MissingValues(columns=["noise"]), Impute()),
}


@dataclass(frozen=True)
class World:
    source: str
    rows: int
    samples: int
    cleanings: tuple[str, ...]
    settings: dict = field(default_factory=dict)
    roles: dict = field(default_factory=dict)
    rows_per_person: int = 1

    @property
    def name(self) -> str:
        extras = [str(self.settings.get("model", "log-reg"))]
        extras += [key for key in (*self.settings, *self.roles) if key != "model"]
        return f"{self.source}, {self.rows:,} rows, {', '.join(extras)}"


_ALL = ("impute", "outliers", "flip", "handful", "harmless")
_FEW = ("impute", "outliers", "harmless")
WORLDS = [
    World("generated", 500, 100, _ALL),
    World("generated", 3000, 100, _ALL, roles={"intersect": True}),
    World("generated", 20_000, 40, _FEW, roles={"intersect": True}),
    World("generated", 4000, 80, _FEW, roles={"entity": "person"}, rows_per_person=5),
    World("generated", 2000, 80, ("impute", "outliers"), roles={"weight": "weight"}),
    World("generated", 2000, 80, ("impute", "outliers"), roles={"time": "day"}),
    World("generated", 2000, 80, ("impute", "outliers"), {"selection_rate": 0.3}),
    World("generated", 1000, 60, ("impute", "outliers"), {"model": "knn"}),
    World("generated", 1000, 40, ("impute", "outliers"), {"model": "xgboost"}),
    World("adult", 3000, 60, ("impute", "drop", "outliers")),
    World("heart", 2000, 60, ("outliers", "flip", "handful")),
    World("credit", 4000, 60, ("impute", "outliers"), {"class_weight": "balanced"}),
    World("folk", 2000, 40, ("outliers",)),
    World("generated", 1200, 80, ("wreck", *_FEW)),
    World("generated", 8000, 30, _FEW),
    # Its decisions swing from fit to fit.
    World("generated", 2000, 60, _FEW, {"model": SGDClassifier("log_loss")}),
]


def population(world: World, folder: Path) -> tuple[pd.DataFrame, dict]:
    """Its rows, a person's rows next to one another, and the arguments of `Dataset`."""
    if world.source != "generated":
        source = load(world.source, folder)
        return source.frame, {"features": source.modelled, **source.roles}
    frame = _generated(max(200_000, 25 * world.rows), world.rows_per_person)
    # `sex` has real gaps, `coin` has none, and `rare` is a group of 2% of the rows.
    sensitive = {"sex": "male", "coin": "heads", "rare": "common"}
    if world.roles.get("intersect"):
        frame["crossed"] = frame["sex"] + " " + frame["region"]
        sensitive["crossed"] = None
    roles = {key: value for key, value in world.roles.items() if key != "intersect"}
    roles["features"] = ["income", "debt", "savings", "noise", "job"]
    return frame, {"label": "repaid", "favorable": "yes", "sensitive": sensitive, **roles}


def _generated(rows: int, rows_per_person: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    people = applicants(count := rows // rows_per_person)
    # Whether income is missing says something, and more so for women.
    is_woman, defaults = people["sex"] == "female", people["repaid"] == "no"
    people = people.assign(
        income=people["income"].mask(rng.random(count) < 0.05 + 0.1 * is_woman + 0.15 * defaults),
        noise=people["noise"].mask(rng.random(count) < 0.2),
        coin=rng.choice(["heads", "tails"], count),
        rare=np.where(rng.random(count) < 0.02, "rare", "common"),
        person=np.arange(count),
        weight=rng.lognormal(sigma=0.7, size=count),
        day=rng.integers(1000, size=count),
    )
    frame = people.loc[people.index.repeat(rows_per_person)].reset_index(drop=True)
    if rows_per_person > 1:
        frame["debt"] += rng.normal(size=len(frame))
    return frame
