"""No report says anything of one person."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.preprocessing import OneHotEncoder

from pytest_fairclean import MissingValues, SchemaViolations, assess, audit, sweep
from pytest_fairclean.context import Context, using
from pytest_fairclean.report.formats import html, json_report, markdown, plots
from pytest_fairclean.report.records.privacy import totals_only
from pytest_fairclean.report.records.run import Entry, Run
from pytest_fairclean.report.wording.text import headline

from ...support import FILL, dataset, last_check, loans, quick


def with_a_small_group(size, repaid, income):
    frame = loans()
    frame.loc[: size - 1, ["sex", "repaid", "income"]] = "Loner", repaid, income
    return frame


def mentions(value):
    """Every sentence and every record that is about the small group."""
    if isinstance(value, dict) and "Loner" in value.values():
        return [value]
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return [found for part in parts for found in mentions(part)]
    return [value] if isinstance(value, str) and "Loner" in value else []


def checks_of(frame, **roles):
    data = dataset(frame, sensitive=["sex"], **roles)
    result = quick(data, lambda rows: rows.dropna(subset="income"), n_jobs=1, dropped="score")
    assertions = [result.assert_not_worse, result.assert_no_group_worse]
    return [
        last_check(each) for each in [*assertions, audit(data, MissingValues()).assert_no_disparity]
    ]


@pytest.mark.parametrize("roles", [{"min_group_size": 0}, {"min_group_size": 30}])
def test_what_is_said_of_a_small_group_does_not_depend_on_its_members(roles):
    def said(repaid, income):
        found = mentions(checks_of(with_a_small_group(9, repaid, income), **roles))
        return json.dumps(found)

    assert said("yes", np.nan) == said("no", 20.0)
    assert "withheld for groups of under 10 people: Loner (sex, 9 people)" in said("no", 20.0)


def test_a_group_of_ten_is_reported():
    groups = checks_of(with_a_small_group(10, "yes", np.nan))[-1]["groups"]
    assert [each["rate"] for each in groups if each["group"] == "Loner"] == [1]


MARK = "Zq7x"
NUMBER = 7_310_000


def marked(seed, levels):
    """Applicants whose every cell, but for sex and the label, can be recognised."""
    rng = np.random.default_rng(seed)
    frame = loans(240, seed=seed)
    frame["job"] = MARK + frame["job"]
    frame["debt"] = NUMBER + frame["debt"].round()
    frame["income"] += NUMBER
    frame["employer"] = [f"{MARK} firm {i}" for i in rng.integers(levels, size=240)]
    frame["name"] = [f"{MARK} person {i}" for i in range(240)]
    return frame


def encoders(frame):
    names = sorted(frame["employer"].unique())
    learnt = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    listed = OneHotEncoder(categories=[names], sparse_output=False)
    return [
        lambda rows: pd.get_dummies(rows, columns=["employer", "name"]),
        lambda rows: rows.join(rows.pop("employer").str.get_dummies()),
        *(
            make_column_transformer((each, ["employer"]), remainder="passthrough")
            for each in (learnt, listed)
        ),
    ]


def failing_schema(frame):
    cell = frame["name"].iloc[3]
    checks = [pa.Check.notin([cell]), pa.Check.isin([cell]), pa.Check(lambda s: s.map(float) > 0)]
    return pa.DataFrameSchema(
        {
            "name": pa.Column(str, checks),
            "employer": pa.Column(int, coerce=True),
            "debt": pa.Column(float, pa.Check.equal_to(frame["debt"].iloc[0]), unique=True),
            "job": pa.Column(pd.CategoricalDtype([cell]), coerce=True),
        }
    )


def reports_of(assertions):
    """The three formats as the plugin makes them, and all that their plots would show."""
    checks = []
    for assertion in assertions:
        with using(Context(on_check=checks.append, explain=True)), suppress(AssertionError):
            assertion()
    assert len(checks) == len(assertions)
    # A subgroup is named by common values and round numbers, which have tests of their own.
    checks = [replace(check, subgroups=[]) for check in checks]
    entries = [
        Entry(test="t", outcome="failed", headline=headline(check), check=check)
        for check in map(totals_only, checks)
    ]
    run = Run(created="", versions={}, checks=entries)
    draw = mock.Mock(return_value="")
    with mock.patch.multiple(plots, forest=draw, bars=draw, scatter=draw):
        return [
            json_report.render(run),
            markdown.render(run, 10**7),
            html.render(run),
            str(draw.mock_calls),
        ]


@pytest.mark.parametrize("which", range(4))
@settings(max_examples=2, derandomize=True, deadline=None, database=None, phases=[Phase.generate])
@given(seed=st.integers(0, 1000), levels=st.integers(2, 60))
def test_no_cell_of_a_column_that_is_not_sensitive_reaches_a_report(which, seed, levels):
    frame = marked(seed, levels)
    data, encoder, schema = dataset(frame), encoders(frame)[which], failing_schema(frame)
    few = {"folds": 2, "repeats": 1, "n_jobs": 1, "model": "log-reg"}
    result, violations = quick(data, encoder, **few), audit(data, SchemaViolations(schema))
    assertions = [
        result.assert_not_worse,
        result.assert_improves,
        result.assert_no_group_worse,
        lambda: result.assert_gap_below("equal_opportunity", 0.01),
        lambda: quick(data, FILL, baseline=encoder, **few).assert_not_worse(),
        lambda: quick(data, FILL, **few).assert_schema(schema),
        lambda: assess(data, encoder, **few).assert_ratio_above("demographic_parity", 0.9),
        sweep(data, [encoder, FILL], **few).assert_any_safe,
        audit(data, encoder).assert_no_disparity,
        violations.assert_clean,
        violations.assert_no_disparity,
    ]
    for report in reports_of(assertions):
        assert not re.findall(rf".{{0,80}}(?:{MARK}|(?<![\w.])7,?310,?\d{{3}}).{{0,20}}", report)
