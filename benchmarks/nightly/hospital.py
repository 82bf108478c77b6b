"""The hospital table, the usual benchmark of repair by rules (Rekatsinas et al., VLDB 2017)."""

import re
from pathlib import Path

import pandas as pd

from pytest_fairclean import Dataset


def read(folder: Path, kind: str) -> pd.DataFrame:
    """The "dirty" or the "clean" table, as text."""
    return pd.read_csv(folder / f"hospital_{kind}.csv", dtype=str)


def dataset(frame: pd.DataFrame) -> Dataset:
    """The table has no people, so its rows are put into two made-up groups."""
    halves = frame.assign(half=frame.index % 2)
    return Dataset(halves, sensitive=["half"], features=list(frame), categorical=list(frame))


def rules(folder: Path) -> dict[tuple[str, ...], list[str]]:
    """Its 15 dependencies, from the denial constraints that HoloClean writes them as."""
    stated = {}
    for line in (folder / "hospital_constraints.txt").read_text().split():
        left, right = (re.findall(rf"{side}\(t1\.(\w+)", line) for side in ("EQ", "IQ"))
        stated.setdefault(tuple(left), []).extend(right)
    return stated
