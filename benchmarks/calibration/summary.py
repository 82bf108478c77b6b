"""From the scored checks of all samples to the figures in docs/verdicts.md."""

import numpy as np
import pandas as pd
from scipy import stats

SCENARIO = ["world", "cleaning", "attribute", "metric"]
PAPER_METRICS = ["equal_opportunity", "predictive_parity", "accuracy"]
PASSING = ["not worse", "better", "unchanged"]
ALPHA = 0.05


def scenarios(checks: pd.DataFrame) -> pd.DataFrame:
    """For each scenario: how often each interval misses, and the rows Nadeau-Bengio needs."""
    checks = checks[(checks["verdict"] != "unchanged")].dropna(subset=["low", "truth"])
    columns = {"samples": ("sample", "nunique")}
    for name, prefix in ("ours", ""), ("t-test", "t_"), ("Nadeau-Bengio", "nb_"):
        low, high = checks[f"{prefix}low"], checks[f"{prefix}high"]
        missed = (checks["truth"] < low - 1e-12) | (checks["truth"] > high + 1e-12)
        checks = checks.assign(**{name: missed, f"{prefix}width": high - low})
        columns |= {name: (name, "mean"), f"{prefix}width": (f"{prefix}width", "mean")}
    table = checks.groupby(SCENARIO).agg(**columns)
    table["rows ratio"] = (table["nb_width"] / table["width"]) ** 2
    # The chance of this many misses if the true rate were 7.5%.
    table["p"] = stats.binom.sf(
        round(table["ours"] * table["samples"]) - 1, table["samples"], 0.075
    )
    return table


def coverage(table: pd.DataFrame, by) -> pd.DataFrame:
    misses = dict.fromkeys(["ours", "t-test", "Nadeau-Bengio"], "mean")
    grouped = table.groupby(by)
    return grouped.agg(misses | {"rows ratio": "median"}).assign(scenarios=grouped.size())


def wrong_verdicts(checks: pd.DataFrame) -> pd.DataFrame:
    """Per world and attribute, for assertions on that attribute alone."""
    per_sample = ["world", "attribute", "cleaning", "sample"]
    harmless = checks[(checks["cleaning"] == "harmless") & checks["metric"].isin(PAPER_METRICS)]
    overall = harmless[harmless["attribute"] == ""].drop(columns="attribute")
    gaps = harmless[harmless["attribute"] != ""]
    harmless = pd.concat([gaps, gaps[per_sample].drop_duplicates().merge(overall)]).groupby(
        per_sample
    )
    # Holm's first step decides whether anything at all is called worse.
    alarm = harmless["p_value"].min() < ALPHA / harmless.size()
    passes = harmless["verdict"].agg(lambda verdicts: verdicts.isin(PASSING).all())

    # With rule_out at the true worsening, a gate passes if every interval ends below it.
    gates = checks[checks["attribute"] != ""].fillna({"high": np.inf})
    gates = gates.groupby([*per_sample, "metric"])[["high", "truth"]].max()
    gates = gates[gates["truth"] > 0.005]
    by = ["world", "attribute"]
    return pd.DataFrame(
        {
            "harmless called worse": alarm.groupby(by).mean(),
            "harmless passes": passes.groupby(by).mean(),
            "harmful passes": (gates["high"] < gates["truth"]).groupby(by).mean(),
            "harmful gates": gates.groupby(by).size(),
        }
    )


def rows_needed(checks: pd.DataFrame) -> pd.DataFrame:
    """Each forecast over the size at which half of the samples really get a verdict."""
    checks = checks[checks["is_plain"] & (checks["attribute"] != "crossed")]
    forecasts = []
    for _, same in checks.groupby(SCENARIO[1:]):
        decided = (same["high"] < 0.03) | (same["low"] > 0)
        share = decided.groupby(same["rows"]).mean()
        if len(share) < 3 or not share.iloc[0] < 0.5 < share.iloc[-1]:
            continue
        odds = stats.norm.ppf(share.cummax().clip(0.02, 0.98))
        truth = np.exp(np.interp(0, odds, np.log(share.index)))
        asking = same[~decided & same["rows_needed"].notna() & (same["rows"] < truth)]
        forecasts.append(asking.assign(ratio=asking["rows_needed"] / truth))
    forecasts = pd.concat(forecasts)
    forecasts["within a factor of two"] = forecasts["ratio"].astype(float).between(0.5, 2)
    return forecasts


def report(checks: pd.DataFrame) -> None:
    table = scenarios(checks)
    print(coverage(table, lambda _: "all").round(3), end="\n\n")
    levels = table.index.to_frame()
    few_people = (levels["cleaning"] == "handful") | (levels["attribute"] == "rare")
    for by in few_people.rename("few people"), *SCENARIO:
        print(coverage(table, by).round(3), end="\n\n")
    print(f"Beyond simulation error above 7.5% (p < 0.05): {(table['p'] < ALPHA).sum()}")
    print(table.nsmallest(8, "p")[["samples", "ours", "p"]].round(4), end="\n\n")
    wrong = wrong_verdicts(checks)
    gates = wrong["harmful gates"]
    print(wrong.round(3))
    counts = pd.DataFrame({"harmful passes": wrong["harmful passes"] * gates, "of": gates})
    small = wrong.index.to_frame()["attribute"].isin(["rare", "crossed"])
    print(counts.groupby(small.rename("small groups")).sum(), end="\n\n")
    forecasts = rows_needed(checks)
    columns = {"ratio": "median", "within a factor of two": "mean", "sample": "size"}
    print(forecasts.groupby("rows").agg(columns), forecasts.agg(columns), sep="\n")
