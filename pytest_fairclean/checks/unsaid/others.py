"""The readings of a trial as plain lists, for checks that are not made of findings."""

from collections.abc import Iterator

from ...evaluation.trial import Trial
from ...report.wording.reasons import worded
from ..judging.evidence import Evidence
from ..judging.obstacles import degenerate
from ..judging.readings import Readings
from .opinions import parts_of


def other_evidence(trial: Trial, readings: Readings) -> Iterator[tuple[str, str, Evidence]]:
    """Yield the other decisions that the team may ship, with their condition and question."""
    parts = {each.name for each in parts_of(trial, readings.evidence)}
    for opinion in readings.opinions:
        if opinion.name not in parts:
            yield opinion.name, opinion.advice, opinion.evidence
    for each in readings.alternatives:
        yield each.condition, each.question, each.readings.evidence
        for condition, question, evidence in other_evidence(trial, each.readings):
            yield f"{each.condition}, {condition}", question, evidence


def objections_to(readings: Readings, *, of_change: bool, needs_labels: bool) -> Iterator[str]:
    """Say why the decisions cannot be taken at their word, and what would settle that."""
    evidence = readings.evidence
    if not (of_change and evidence.is_unchanged):
        for objection in readings.objections:
            if needs_labels or not objection.concerns_labels:
                yield f"{objection.reason}; {objection.advice}"
        for doubt in evidence.doubts:
            if needs_labels or doubt.kind == "inverted" or not evidence.trusts_selections:
                yield "; ".join(filter(None, worded(degenerate(doubt))))
    for alternative in readings.alternatives:
        yield from objections_to(
            alternative.readings, of_change=of_change, needs_labels=needs_labels
        )
