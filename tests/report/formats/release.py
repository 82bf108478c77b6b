"""A lender's release, as fourteen checks of every kind, mostly on stored scores."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from pytest_fairclean import (
    Cleaning,
    Dataset,
    Impute,
    MissingValues,
    Predictions,
    assess,
    audit,
    compare,
    sweep,
)
from pytest_fairclean.context import Context, using
from pytest_fairclean.errors import CheckFailed
from pytest_fairclean.report.records.checks import AcceptedRisk
from pytest_fairclean.report.records.run import Commit, Entry, Run
from pytest_fairclean.report.wording.text import headline

CODE = r"@pytest|\w=|--fairclean|assert_|\s\.[a-z]+|\w\(\)"
"""What a signer should never have to read."""
RACES = {"White": 0.6, "Black": 0.2, "Hispanic": 0.14, "Asian": 0.045, "Native": 0.015}
RISK = AcceptedRisk(
    metric="disparity",
    attribute="sex",
    up_to=0.12,
    until="2099-06-30",
    by="model risk",
    reason="the new application form fills these cells from June",
)


def applicants(rows=8000):
    """Release 4 scores women lower, the refit is harmless, and women's incomes go missing."""
    rng = np.random.default_rng(0)
    merit = rng.normal(size=rows)
    is_female = rng.random(rows) < 0.45
    month = np.arange(rows) * 8 // rows + 1

    def chance(shift):
        return 1 / (1 + np.exp(-1.5 * merit - 0.5 - shift))

    is_missing = rng.random(rows) < 0.03 + 0.015 * month * is_female
    return pd.DataFrame(
        {
            "sex": np.where(is_female, "female", "male"),
            "race": rng.choice(list(RACES), rows, p=list(RACES.values())),
            "month": month,
            "tenure": rng.integers(0, 30, rows),
            "income": np.where(is_missing, np.nan, 40 + 8 * merit),
            "repaid": rng.random(rows) < chance(0),
            "release 3": chance(0),
            "release 4": chance(-0.6 * is_female),
            "refit": chance(0.01),
            "noisy": chance(rng.normal(0, 0.4, rows)),
            "partial": np.where(is_female & (rng.random(rows) < 0.2), np.nan, chance(0)),
        }
    )


def release_run(folder):
    frame = applicants()
    scores = {
        name: Predictions(frame.pop(name), threshold=0.6, name=name) for name in frame.columns[6:]
    }
    frame.to_csv(source := folder / "loans.csv", index=False)
    roles = {"label": "repaid", "favorable": True, "sensitive": {"sex": "male", "race": None}}
    loans = Dataset(source, controls=["tenure"], **roles)
    by_sex = Dataset(source, **roles | {"sensitive": {"sex": "male"}})
    missing = audit(by_sex, MissingValues())
    monthly = audit(Dataset(source, time="month", **roles), MissingValues())
    old = scores["release 3"]
    new, refit, noisy, partial = (
        compare(loans, scores[name], baseline=old) for name in list(scores)[1:]
    )
    fills = {how: Cleaning(MissingValues(), Impute(how)) for how in ("mean", "median")}
    choice = sweep(by_sex, fills, model="log-reg", folds=2, repeats=1, n_jobs=1)
    assertions = {
        "the_release_against_production": new.assert_not_worse,
        "other_cut_offs": lambda: new.assert_not_worse(thresholds=[0.5, 0.6, 0.7]),
        "like_tenure": lambda: new.assert_not_worse("demographic_parity", adjusted=True),
        "calibration": lambda: new.assert_not_worse("calibration_parity"),
        "subgroups": new.assert_no_subgroup_hit,
        "four_fifths_rule": lambda: assess(loans, old).assert_ratio_above(
            "demographic_parity", 0.8
        ),
        "the_monthly_refit": refit.assert_not_worse,
        "each_group": refit.assert_no_group_worse,
        "the_vendor_score": lambda: noisy.assert_not_worse("equal_opportunity", rule_out=0.02),
        "the_score_with_blanks": partial.assert_not_worse,
        "the_choice_of_filling": choice.assert_any_safe,
        "missing_incomes_by_group": missing.assert_no_disparity,
        "missing_incomes_in_all": lambda: missing.assert_clean(0.1),
        "missing_incomes_by_month": monthly.assert_no_drift,
    }
    return Run(
        created="2030-01-15T09:30:00+00:00",
        versions={},
        title="Loan approvals, release 4",
        signers=["Model owner", "Head of model risk"],
        git=Commit(commit="31b0f63a9c21" * 3, dirty=False),
        checks=[_entry(name, assertion) for name, assertion in assertions.items()],
    )


def _entry(name, assertion):
    checks = []
    risks = [RISK] * name.endswith("by_group")
    with using(Context(on_check=checks.append, accepted_risks=risks)), suppress(CheckFailed):
        assertion()
    (check,) = checks
    entry = Entry(test=f"test_loans.py::test_{name}", outcome="passed", headline=headline(check))
    return replace(entry, check=check, outcome="passed" if check.passed else "failed")
