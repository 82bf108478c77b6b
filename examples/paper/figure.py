"""Figure 1: whose rows each detector flags."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from tqdm import tqdm

from pytest_fairclean import audit, standard_cleanings

from .datasets import Source

DETECTORS = {each.detector.name: each.detector for each in standard_cleanings()}


def audit_all(sources: dict[str, Source]) -> pd.DataFrame:
    tables = []
    for name, source in tqdm(sources.items(), "Figure 1", unit="data set"):
        data = source.dataset(features=source.audited)
        for title, detector in DETECTORS.items():
            tables.append(audit(data, detector).table().assign(dataset=name, detector=title))
    return pd.concat(tables, ignore_index=True)


def draw(flagged: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(13, 4.4), layout="constrained")
    panels = figure.subplots(1, len(DETECTORS), sharey=True)
    for panel, (title, rows) in zip(panels, flagged.groupby("detector", sort=False), strict=True):
        places, stars = np.arange(len(rows)), np.where(rows["p_value"] < 0.05, " *", "")
        for shift, column, label, colour, marks in [
            (-0.2, "reference_rate", "privileged", "#0072b2", [""] * len(rows)),
            (0.2, "rate", "disadvantaged", "#e69f00", stars),
        ]:
            percents = 100 * rows[column]
            bars = panel.barh(places + shift, percents, 0.4, label=label, color=colour)
            texts = [f"{value:.1f}{mark}" for value, mark in zip(percents, marks, strict=True)]
            panel.bar_label(bars, texts, padding=2, fontsize=8)
        panel.set_yticks(places, rows["dataset"] + ", " + rows["attribute"])
        panel.set(title=title, xlabel="% of rows flagged")
        panel.margins(x=0.25)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].invert_yaxis()
    legend = panels[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=2, title="* G-test, p < 0.05")
    return figure
