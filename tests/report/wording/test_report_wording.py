"""What messages say of each kind of record."""

from dataclasses import replace

import numpy as np
import pytest

from pytest_fairclean.report.records import checks as records
from pytest_fairclean.report.records.audits import AuditCheck
from pytest_fairclean.report.records.reasons import Question
from pytest_fairclean.report.wording import text

from ...report_support import (
    Given,
    check_fields,
    comparison_check,
    finding,
    rate_table,
    read_report,
)


def said(check):
    return " ".join(str(Given(check)).split())


def assessment():
    findings = [finding(verdict="beyond limit", baseline=None, cleaned=0.7, low=0.65, high=0.75)]
    ratios = [
        records.ImpactRatio(
            attribute="sex", group=name, people=n, selected=k, rate=k / n, impact_ratio=r, **ends
        )
        for name, n, k, r in [("male", 500, 250, 1), ("female", 500, 175, 0.7), ("x", 7, 3, 0.857)]
        for ends in [{"low": r - 0.05, "high": r + 0.05}]
    ]
    return records.AssessmentCheck(
        **check_fields(findings) | {"assertion": "assert_ratio_above", "limits": {"limit": 0.8}},
        rates=[rate_table()],
        accuracy=records.Accuracies(baseline=None, cleaned=None),
        is_trained=False,
        impact_ratios=ratios,
    )


def audit_check(baseline=None, earlier=None, **changes):
    found = finding(
        **{"metric": "disparity", "group_rate": 0.3, "reference_rate": 0.1, "cleaned": 0.2}
        | {"low": 0.1, "high": 0.2, "worsening": 0.15, "size_high": 0.2, "verdict": "disparate"}
        | {"baseline": earlier}
        | changes
    )
    return AuditCheck(
        **check_fields([found]) | {"assertion": "assert_no_disparity"},
        **{"verb": "flagged", "flagged": np.int64(200), "rate": 0.2, "blind": None},
        **{"groups": [], "columns": [], "violations": [], "baseline": baseline},
    )


def test_a_second_opinion_leads_with_its_own_rates():
    opinion = "with boosted trees"
    groups = [replace(each, cleaned=0.5) for each in rate_table().groups]
    rates = [rate_table(), rate_table(opinion=opinion, groups=groups)]
    message = said(comparison_check(finding(opinion=opinion), rates=rates))
    assert message.startswith("With boosted trees, fill worsens equal opportunity for sex")
    assert "50.0%" in message
    assert "74.0%" not in message


def test_only_sides_that_differ_in_their_cleaning_are_told_to_clean_less():
    check = comparison_check(finding())
    assert "clean less" in said(check)
    named = said(replace(check, sides=["main", "branch"], differences=["threshold 0.8 -> 0.7"]))
    assert "favorable main branch change" in named
    assert "differs threshold 0.8 -> 0.7" in named
    stored = said(replace(check, is_trained=False))
    assert not any(words in stored for words in ("clean less", "folds", "seed"))
    assert "clean less" not in named


def test_a_pass_names_its_models_and_its_tolerance():
    check = comparison_check(finding(verdict="not worse"), models=["log-reg", "boosted trees"])
    assert "judged with log-reg and boosted trees." in text.headline(check)
    headline = text.headline(replace(check, limits={"tolerance": 0.1, "rule_out": 0.13}))
    assert "within the tolerance of 10.0 points" in headline
    assert "grows from 2.0 to 6.0" in headline
    assert "does not worsen" not in headline


def test_a_gap_that_prints_alike_on_both_sides_neither_grows_nor_shrinks():
    check = comparison_check(finding(baseline=0.1092, cleaned=0.1088, verdict="inconclusive"))
    assert "stays at 10.9 points" in said(check)


def test_only_a_lopsided_interval_is_explained():
    even = finding(verdict="inconclusive")
    lopsided = replace(even, worsening=0.014, low=-0.043, high=0.043)
    assert "lopsided" not in said(comparison_check(even))
    assert "lopsided" in said(comparison_check(lopsided))


@pytest.mark.parametrize("verdict", ["inconclusive", "worse", "not worse"])
def test_a_reason_and_its_advice_are_said_once(verdict):
    doubt = Question(why="the model guesses", advice="pass dropped=.")
    findings = [finding(metric=name, verdict=verdict, reasons=(doubt,)) for name in "abc"]
    message = said(comparison_check(*findings, passed=False))
    assert [message.count(doubt.why), message.count(doubt.advice)] == [1, 1]
    assert "accepted_risk" not in message


def test_the_supported_limit_comes_first_and_is_offered_only_if_it_would_pass():
    wide = finding(verdict="inconclusive", supported_limit=0.058, rows_needed=4000)
    message = said(comparison_check(wide))
    assert message.index("rule_out=0.06") < message.index("4,000 rows") < message.index("@pytest")
    assert "next" not in said(comparison_check(wide, assertion="assert_improves"))
    message = said(comparison_check(replace(wide, high=0.08)))
    assert "rule_out=" not in message
    assert "limit of 6.0 points, but this result reaches 8.0" in message


def test_an_assessment_has_no_baseline_and_withholds_a_small_groups_rate():
    message = " ".join(str(Given(assessment())).split())
    assert "ratio between male and female (sex) is 0.70, below the limit of 0.80" in message
    assert "female 500 175 35.0% 0.70 0.65 to 0.75 x 7 n/a n/a n/a" in message
    assert not any(words in message for words in ("baseline", "change", "accuracy", "78.0%"))


@pytest.mark.parametrize(
    ("check", "words"),
    [
        (audit_check(column="income"), "30.0% of rows are flagged in income where sex is female"),
        (audit_check(opinion="in the last period"), "In the last period, fill: the groups"),
        (audit_check("May", earlier=0.05), "20.0 points apart, from 5.0 in May"),
    ],
)
def test_an_audit_says_where_it_looked(check, words):
    assert words in text.headline(check)


@pytest.mark.parametrize("check", [assessment(), audit_check("May", earlier=np.nan)])
def test_the_newer_kinds_of_record_save_in_every_format(check, tmp_path):
    for suffix in "json", "md", "html":
        Given(check).save(tmp_path / f"r.{suffix}")
    (stored,) = read_report(tmp_path / "r.json")["checks"][0]["findings"]
    assert (stored["low"], stored["reason"]) == (check.findings[0].low, None)
