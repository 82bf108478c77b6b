"""Second opinions: another model, finer groups and the last period."""

from collections.abc import Iterator
from dataclasses import replace

from ...arrays import mask_of
from ...evaluation.splitting.splits import periods
from ...evaluation.trial import Trial
from ...report.records.findings import Finding
from ..judging.evidence import Evidence
from ..judging.groups import FINER_GROUPS, finer_attributes, is_finer
from ..judging.readings import SecondOpinion
from .gathering import evidence_of, judged_by_attribute


def second_opinions(trial: Trial, evidence: Evidence) -> Iterator[SecondOpinion]:
    if trial.second_model is not None:
        yield SecondOpinion(
            evidence_of(trial.second_model),
            "with boosted trees",
            "no model was named, so a linear one and boosted trees were both tried. "
            "Pass the one that you ship as model=.",
        )
    yield from parts_of(trial, evidence)


def parts_of(trial: Trial, evidence: Evidence) -> Iterator[SecondOpinion]:
    """Look at people whom the main figures leave out, pool or dilute."""
    data = trial.data
    if finer := finer_attributes(data, evidence.outcomes.scored):

        def is_new(finding: Finding) -> bool:
            return is_finer(data, finding.attribute, finding.group, finding.reference)

        yield SecondOpinion(
            replace(evidence, attributes=finer, judged=judged_by_attribute(trial, finer)),
            FINER_GROUPS,
            "each pooled value, and people with no value, are checked as groups of their own.",
            is_new,
        )
    if data.times is not None:
        rows = trial.splits.tested_rows
        last = trial.splits[-1].test
        if not trial.is_trained:
            period = periods(data.times[rows], trial.settings.folds)
            last = rows[period == period.max()]
        if len(last) < len(rows):
            recent = evidence.outcomes.among(mask_of(last, len(data))[evidence.outcomes.row])
            yield SecondOpinion(
                replace(evidence, outcomes=recent),
                "in the last period",
                "the last period is the nearest to what is to come, so it is checked by itself.",
            )
