"""Running pytest for a report, reading it as a strict consumer would, and made-up records."""

import json
from importlib.resources import files

from jsonschema import Draft202012Validator

# pytester forgets the modules that a run loads, and compiled ones cannot be loaded twice.
from pydantic import TypeAdapter  # noqa: F401

import pytest_fairclean.plugin.hooks
import pytest_fairclean.plugin.reports  # noqa: F401
from pytest_fairclean.checks.result import Result
from pytest_fairclean.report.records import checks as records

SCHEMA = json.loads(files("pytest_fairclean").joinpath("report/report.schema.json").read_text())

PRELUDE = """
import numpy as np, pandas as pd, pytest
import pytest_fairclean as fc

def people():
    frame = pd.DataFrame({"sex": ["f", "m"] * 500, "ok": [0, 0, 1, 1] * 250})
    frame["x"] = np.arange(1000) / 7
    frame.loc[:100, "x"] = np.nan
    return fc.Dataset(frame, label="ok", favorable=1, sensitive={"sex": "m"})

def gaps():
    return fc.audit(people(), fc.MissingValues())

def passes():
    gaps().assert_clean(0.5)

def fails():
    gaps().assert_clean()

def leaky(frame):
    raise ValueError("cannot read " + "Ann Lee")
"""


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def parse_report(text):
    report = json.loads(text, parse_constant=_refuse)
    Draft202012Validator(SCHEMA).validate(report)
    return report


def read_report(path):
    return parse_report(path.read_text("utf-8"))


def run_with_report(pytester, source, *arguments):
    pytester.makepyfile(test_it=PRELUDE + source)
    # That plugin of pytest 8.4 collects this whole process's garbage five times in each run.
    flags = ["-W", "error", "-p", "no:unraisableexception", *arguments]
    result = pytester.runpytest("--fairclean-report=out/r.json", *flags)
    return result, read_report(pytester.path / "out" / "r.json")


def finding(**changes):
    """A recall gap by sex that grows from 2 to 6 points."""
    return records.Finding(
        **{"metric": "equal_opportunity", "rate": "recall", "attribute": "sex"}
        | {"group": "female", "reference": "male", "baseline": 0.02, "cleaned": 0.06}
        | {"worsening": 0.04, "low": 0.028, "high": 0.052, "p_value": 0.001, "verdict": "worse"}
        | changes
    )


def rate_table(**changes):
    groups = [
        records.GroupRate(group=name, rows=500, favorable=300, baseline=a, cleaned=b, judged=True)
        for name, a, b in [("male", 0.8, 0.8), ("female", 0.78, 0.74)]
    ]
    fields = {"attribute": "sex", "rate": "recall", "higher_is_better": True, "groups": groups}
    return records.RateTable(**fields | changes)


def check_fields(findings):
    return {
        "assertion": "assert_not_worse",
        "subject": "fill",
        "passed": findings[0].verdict not in ("worse", "inconclusive", "disparate", "beyond limit"),
        "verdict": findings[0].verdict,
        "data": records.DataSummary(name="loans", rows=1000, label="repaid", fingerprint="ab" * 8),
        "settings": {"seed": 0, "alpha": 0.05, "model": "log-reg", "splits": "5 folds"},
        "limits": {"tolerance": 0.0, "rule_out": 0.03},
        "findings": list(findings),
    }


def comparison_check(*findings, **changes):
    return records.ComparisonCheck(
        **check_fields(findings)
        | {"baseline": "no cleaning", "rates": [rate_table()], "changes": records.ChangeSummary()}
        | {"accuracy": records.Accuracies(baseline=0.8, cleaned=0.79)}
        | {"explanation": records.ExplanationSummary()}
        | changes
    )


class Given(Result):
    """A result whose assertion makes the check that it was given."""

    def __init__(self, check):
        self._check = check

    def _default_check(self):
        return self._check

    def assert_not_worse(self):
        self._conclude(self._check)
