"""The record of a check on two equal systems, for which nothing was fitted."""

from dataclasses import replace
from typing import TypeVar

from ...report.records.checks import (
    Accuracies,
    AssessmentCheck,
    ComparisonCheck,
    ExplanationSummary,
)

_C = TypeVar("_C", bound=AssessmentCheck)


def without_figures(check: _C) -> _C:
    """Keep the verdicts and what was run, and drop all that stands on decisions."""
    assert isinstance(check, ComparisonCheck)
    return replace(
        check,
        findings=[replace(each, baseline=None, cleaned=None, gap=None) for each in check.findings],
        rates=[],
        selections=[],
        accuracy=Accuracies(baseline=None, cleaned=None),
        mae=check.mae and Accuracies(baseline=None, cleaned=None),
        explanation=ExplanationSummary(),
        looser_bounds=[],
        warnings=[],
    )
