"""Why a cleaning worsens a metric: in which columns, at which stage, for whom, by which rows."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..checks.describing.switches import describe_switches, switches
from ..checks.judging.evidence import Evidence
from ..checks.judging.gates import Gate
from ..checks.systems.judged import in_label_units
from ..checks.unsaid.gathering import evidence_of
from ..cleaning.column_names import summarised
from ..errors import UsageError
from ..evaluation.trial import Trial
from ..report.records.checks import (
    ExplainedFinding,
    ExplanationSummary,
    HeaviestRows,
    Remainder,
    RowCount,
    Stage,
    UndoneColumn,
)
from ..report.records.conversion import FAILING
from ..report.records.findings import Finding
from ..report.wording import explanation as wording
from ..report.wording.units import Units
from ..stats.metrics import Rate
from ..stats.verdicts import WORSE
from .valuation import decision_costs, value_rows
from .variants import MOST_UNDONE_ALONE, Variants

_FIGURES = ["worsening", "low", "high", "verdict"]
_BATCHES_SEARCHED = 3


class Explanation:
    """What `Comparison.explain` returns. Print it, or read its frames, each made on first use."""

    def __init__(self, variants: Variants, evidence: Evidence, gate: Gate, about: Finding) -> None:
        self._variants = variants
        self._evidence = evidence
        self._gate = gate
        self._about = about
        self._metric = next(each for each in gate.metrics if each.name == about.metric)
        self._data = variants.trial.data
        self._name = variants.trial.cleaned.side.name
        named = [each for each in self._data.attributes if each.name == about.attribute]
        self._attribute = (named or self._data.attributes)[0]

    def __repr__(self) -> str:
        return f"<Explanation: {self._metric.name} after {self._name}>"

    def __str__(self) -> str:
        return wording.text(self._name, self.totals())

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(str(self))

    @cached_property
    def carriers(self) -> pd.DataFrame:
        """The worsening when only the cleaning, the model or the cut-off is changed.

        It is empty unless the sides differ in more than one.
        """
        rows = [vars(each) | {"change": name} for name, each in self._carriers.items()]
        return self._in_label_units(pd.DataFrame(rows, columns=["change", *_FIGURES]))

    @cached_property
    def _carriers(self) -> dict[str, Finding]:
        trials = self._variants.carriers.alone.items()
        return {name: self._measure(trial) for name, trial in trials if trial is not None}

    def _notes_on_carriers(self) -> Iterator[str]:
        units = Units(self._evidence.outcomes.scale)
        each_alone = ", ".join(
            f"the {name} gives {units.amount(each.worsening, '+')} ({each.verdict})"
            for name, each in self._carriers.items()
        )
        harmful = [f"the {name}" for name, each in self._carriers.items() if each.verdict == WORSE]
        if harmful:
            verb = "carries" if len(harmful) == 1 else "carry"
            yield f"{' and '.join(harmful)} {verb} the harm: changed alone, {each_alone}"
        elif each_alone:
            yield f"changed alone, {each_alone}"
        for name in self._variants.carriers.alone:
            if name not in self._carriers:
                yield f"the new {name} does not run with the rest of the baseline"

    @cached_property
    def columns(self) -> pd.DataFrame:
        """Each change undone alone: the `effect` is how much of the worsening that removes.

        They are ranked by `shift`, which is the same unless the gap then changes sides.
        """
        return self._in_label_units(self._columns)

    @cached_property
    def _columns(self) -> pd.DataFrame:
        parts = self._suspects()
        findings = map(self._measure, self._variants.undone([[part] for part in parts]))
        rows = [
            vars(each) | {"column": part, "effect": self._effect(each), "shift": self._shift(each)}
            for part, each in zip(parts, findings, strict=True)
        ]
        frame = pd.DataFrame(rows, columns=["column", "effect", "shift", *_FIGURES])
        return frame.sort_values("shift", ascending=False, kind="stable", ignore_index=True)

    def _suspects(self) -> list[Hashable]:
        """List the parts to undo alone. Many are first undone in batches, to find the heaviest."""
        parts = list(self._variants.parts)
        if len(parts) <= MOST_UNDONE_ALONE:
            return parts
        size = math.isqrt(len(parts) // _BATCHES_SEARCHED)
        batches = [parts[start : start + size] for start in range(0, len(parts), size)]
        shifts = [self._shift(self._measure(each)) for each in self._variants.undone(batches)]
        heaviest = np.argsort(shifts)[-_BATCHES_SEARCHED:]
        return [part for number in sorted(heaviest) for part in batches[number]]

    @cached_property
    def responsible(self) -> list[Hashable]:
        """The columns that must be undone together to lift a verdict of worse, else none."""
        if self._finding.verdict != WORSE:
            return []
        ranked = self.columns["column"].tolist()
        leading = (ranked[: count + 1] for count in range(len(ranked)))
        chosen: list[Hashable] = next((choice for choice in leading if self._suffices(choice)), [])
        # Where two columns each do the harm alone, bystanders may have ranked above them.
        for part in chosen[-2::-1]:
            if self._suffices(rest := [each for each in chosen if each != part]):
                chosen = rest
        return chosen

    @cached_property
    def stages(self) -> pd.DataFrame:
        """The worsening when only the training rows are cleaned, and only the decided rows."""
        return self._in_label_units(self._stages)

    @cached_property
    def _stages(self) -> pd.DataFrame:
        trials = self._variants.stages.items()
        rows = [vars(self._measure(trial)) | {"stage": stage} for stage, trial in trials]
        return pd.DataFrame(rows, columns=["stage", *_FIGURES])

    @cached_property
    def decisions(self) -> pd.DataFrame:
        """By group, how many people lose or gain a favorable decision, in an average repeat."""
        self._require_decisions()
        return pd.DataFrame(map(vars, describe_switches(self._evidence)))

    @cached_property
    def people(self) -> pd.DataFrame:
        """Their source rows, with the share of repeats in which each `lost` and `gained`."""
        self._require_decisions()
        lost, gained = switches(self._evidence)
        rows = np.flatnonzero(lost + gained)
        rows = rows[np.argsort((gained - lost)[rows], kind="stable")]
        return self._with_source(
            rows, self._evidence.outcomes.labels, lost=lost[rows], gained=gained[rows]
        )

    @cached_property
    def training_rows(self) -> pd.DataFrame:
        """Source rows by `value`: about how much of the gap or the loss would go with each."""
        if self._costs is None:
            raise UsageError(
                f"Training rows cannot be valued for {self._metric.name}: that needs a model that "
                "is trained here, a rate of decisions, and enough people to measure it."
            )
        rows, values, changed = value_rows(self._variants.trial, self._costs)
        frame = self._with_source(rows, self._data.labels, value=values, changed=changed)
        return frame.sort_values("value", ascending=False, kind="stable")

    def totals(self) -> ExplanationSummary:
        """Sum up all parts, with nothing about any one person."""
        heaviest = None
        if self._costs is not None:
            heaviest = _heaviest(self.training_rows)
        without = None
        if self.responsible:
            without = Remainder(**_fields(self._without(self.responsible), _FIGURES))
        names = ["metric", "attribute", "group", "reference", *_FIGURES]
        columns = self._columns.assign(column=self._columns["column"].map(self._public_name))
        return ExplanationSummary(
            decisions=describe_switches(self._evidence),
            finding=ExplainedFinding(**_fields(self._finding, names)),
            columns=[UndoneColumn(**row) for row in columns.to_dict("records")],
            responsible=[self._public_name(part) for part in self.responsible],
            without_responsible=without,
            stages=[Stage(**row) for row in self._stages.to_dict("records")],
            training_rows=heaviest,
            scale=self._evidence.outcomes.scale,
            notes=[*self._notes_on_carriers(), *self._variants.notes()],
        )

    def _in_label_units(self, table: pd.DataFrame) -> pd.DataFrame:
        return in_label_units(table, self._evidence.outcomes.scale)

    def _require_decisions(self) -> None:
        self._data.task.require_outcomes(
            "This lists who loses or gains a decision",
            "The comparison's predictions show how each person's amount moves.",
        )

    def _public_name(self, part: Hashable) -> str:
        return summarised([part], self._variants.origins)[0]

    @cached_property
    def _finding(self) -> Finding:
        return self._pick(self._evidence)

    @cached_property
    def _costs(self) -> Array | None:
        finding = self._finding
        rates = [r for r in self._metric.rates if isinstance(r, Rate) and r.name == finding.rate]
        if (
            not rates
            or pd.isna(finding.cleaned)
            or not self._variants.trial.cleaned.side.is_trained
        ):
            return None
        attribute = self._evidence.attribute_of(finding)
        return decision_costs(self._evidence.outcomes, finding, attribute, rates[0])

    def _effect(self, undone: Finding) -> float:
        return (self._finding.worsening or 0) - (undone.worsening or 0)

    def _shift(self, undone: Finding) -> float:
        """Measure how far the signed gap moves back. Its size alone hides a move across zero."""
        whole = self._finding
        if whole.reference is None or undone.rate != whole.rate or whole.cleaned is None:
            return self._effect(undone)
        return np.copysign(1, whole.cleaned) * (whole.cleaned - (undone.cleaned or 0))

    def _pick(self, evidence: Evidence) -> Finding:
        about = self._about
        # A variant may leave a small group with too few people for a finding of its own.
        unmeasured = replace(
            about, cleaned=np.nan, worsening=np.nan, low=np.nan, high=np.nan, verdict="inconclusive"
        )
        return next(
            (f for f in self._gate.judge(evidence) if f.subject == about.subject), unmeasured
        )

    def _measure(self, trial: Trial) -> Finding:
        return self._pick(evidence_of(trial))

    def _without(self, parts: Sequence[Hashable]) -> Finding:
        return self._measure(*self._variants.undone([parts]))

    def _suffices(self, parts: Sequence[Hashable]) -> bool:
        """On few rows nothing may pass, so it is enough there to remove most of the worsening."""
        left = self._without(parts)
        is_small = (left.worsening or 0) <= (self._finding.worsening or 0) / 4
        return left.verdict not in FAILING or (left.verdict != WORSE and is_small)

    def _with_source(self, rows: Array, labels: Array, **columns: Array) -> pd.DataFrame:
        """Put figures about some rows before those rows of the source, under its index."""
        attribute = self._attribute
        groups = np.array([*attribute.groups, None], dtype=object)[attribute.codes[rows]]
        ours = pd.DataFrame({"row": rows, "group": groups, "label": labels[rows], **columns})
        theirs = self._data.raw.iloc[rows].rename(columns={n: f"{n} (source)" for n in ours})
        return pd.concat([ours, theirs.reset_index(drop=True)], axis=1).set_axis(theirs.index)


def _fields(finding: Finding, names: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(finding, name) for name in names}


def _heaviest(valued: pd.DataFrame) -> HeaviestRows:
    """Count who makes up the hundredth of the training rows that weighs most."""
    top = valued.head(max(len(valued) // 100, 10))
    counts = top[["group", "label"]].value_counts()
    return HeaviestRows(
        rows=len(top),
        changed=top["changed"].mean(),
        changed_overall=valued["changed"].mean(),
        groups=[
            RowCount(group=group, favorable=label, rows=rows)
            for (group, label), rows in counts.items()
        ],
    )
