"""The typed record of a check, from which every message and report is rendered.

Field names are the keys of the JSON report, but for those of an audit's findings. Rates,
gaps and limits are shares. A figure that is undefined may be given as NaN, and reaches the
renderers as None.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from .findings import Finding, LooserBound
from .reasons import Figure
from .scores import AdjustedGap, CalibrationCurve, ThresholdCurve
from .subgroups import SubgroupSummary


@dataclass(frozen=True, kw_only=True)
class GroupRate:
    group: str
    rows: int
    favorable: int
    baseline: Figure
    cleaned: Figure
    judged: bool
    people: int | None = None
    """How many people the rows belong to. None if each row is one."""


@dataclass(frozen=True, kw_only=True)
class RateTable:
    attribute: str | None
    rate: str
    higher_is_better: bool
    groups: list[GroupRate]
    opinion: str | None = None
    """The `opinion` of the findings that these rates are behind."""


@dataclass(frozen=True, kw_only=True)
class GroupShare:
    attribute: str
    group: str
    share: float


@dataclass(frozen=True, kw_only=True)
class Share:
    """A share of rows, in all and by group."""

    share: float = 0.0
    groups: list[GroupShare] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class ColumnShare(Share):
    column: str


@dataclass(frozen=True, kw_only=True)
class ChangeSummary:
    """How the cleaned side's data differs from the baseline's."""

    columns: list[ColumnShare] = field(default_factory=list)
    changed: Share = field(default_factory=Share)
    dropped: Share = field(default_factory=Share)
    restored: Share = field(default_factory=Share)
    """Rows that only the baseline drops."""
    relabelled: Share = field(default_factory=Share)
    added_rows: int = 0
    added_columns: list[str] = field(default_factory=list)
    removed_columns: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Switches:
    """How many of a group lose or gain a favorable decision, in an average repeat."""

    attribute: str
    group: str
    rows: int
    lost: float
    gained: float
    wrongly_lost: Figure
    wrongly_gained: Figure


@dataclass(frozen=True, kw_only=True)
class Remainder:
    """The worsening that is left when part of a cleaning is undone."""

    worsening: Figure
    low: Figure
    high: Figure
    verdict: str


@dataclass(frozen=True, kw_only=True)
class UndoneColumn(Remainder):
    column: str
    effect: Figure
    shift: Figure


@dataclass(frozen=True, kw_only=True)
class Stage(Remainder):
    stage: str


@dataclass(frozen=True, kw_only=True)
class ExplainedFinding(Remainder):
    metric: str
    attribute: str | None
    group: str | None
    reference: str | None


@dataclass(frozen=True, kw_only=True)
class RowCount:
    group: str
    favorable: bool
    rows: int


@dataclass(frozen=True, kw_only=True)
class HeaviestRows:
    """Who makes up the training rows that weigh most against a metric."""

    rows: int
    changed: float
    changed_overall: float
    groups: list[RowCount]


@dataclass(frozen=True, kw_only=True)
class ExplanationSummary:
    """Totals only. Without further fits, there are just the `decisions`."""

    decisions: list[Switches] = field(default_factory=list)
    finding: ExplainedFinding | None = None
    columns: list[UndoneColumn] = field(default_factory=list)
    responsible: list[str] = field(default_factory=list)
    without_responsible: Remainder | None = None
    stages: list[Stage] = field(default_factory=list)
    training_rows: HeaviestRows | None = None
    scale: float | None = None
    """As in `Check`."""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class ViolationSummary:
    check: str
    columns: list[str]
    rows: int | None
    """None for a fault of the whole table."""
    first_rows: list[int]


@dataclass(frozen=True, kw_only=True)
class ColumnSummary:
    """A row of `Dataset.describe()`."""

    column: str
    role: str
    kind: str
    missing: int
    why: str


@dataclass(frozen=True, kw_only=True)
class DataSummary:
    name: str
    rows: int
    label: str
    """Empty for data without labels."""
    fingerprint: str
    columns: list[ColumnSummary] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class SystemRecord:
    """What one side ran, in enough detail to tell it from any other version."""

    name: str
    cleaning: list[str]
    """Each step with its parameters."""
    model: str | None
    """With its parameters."""
    settings: dict[str, str] = field(default_factory=dict)
    code_hash: str | None = None
    """Of the team's own code. None if the system has none."""
    commits: list[str] = field(default_factory=list)
    """Those from which `from_git` took its code."""
    libraries: dict[str, str] = field(default_factory=dict)
    columns: list[str] = field(default_factory=list)
    """Those that the model saw."""


@dataclass(frozen=True, kw_only=True)
class AcceptedRisk:
    """The arguments of an `accepted_risk` marker."""

    metric: str
    attribute: str | None = None
    group: str | None = None
    reference: str | None = None
    column: str | None = None
    threshold: float | None = None
    adjusted: bool | None = None
    up_to: float
    gap: float | None = None
    until: str
    """The last day on which it holds, as YYYY-MM-DD."""
    by: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class ImpactRatio:
    """A row of `impact_ratios()`."""

    attribute: str
    group: str
    people: int
    selected: int | float | None
    """With several repeats, the mean over them."""
    unscored: int = 0
    """Those who get no score. `people` includes them only if they get a decision all the same."""
    rate: Figure
    impact_ratio: Figure
    low: Figure
    high: Figure


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Whom one side gives the favorable outcome. With no cut-off, its own decisions stand."""

    score: str
    """What the cut-off is on, as in "P(good)"."""
    threshold: float | None
    selection_rate: float | None
    higher_is_better: bool
    share: float


@dataclass(frozen=True, kw_only=True)
class Accuracies:
    baseline: Figure
    cleaned: Figure


@dataclass(frozen=True, kw_only=True)
class Check:
    """What every assertion records."""

    kind: str
    assertion: str
    subject: str
    passed: bool
    verdict: str
    data: DataSummary
    settings: dict[str, Any]
    limits: dict[str, float] = field(default_factory=dict)
    looser_bounds: list[LooserBound] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """Notes that matter even when the check passes."""
    scale: float | None = None
    """For amounts, the standard deviation that is the unit of all figures and limits."""
    limits_in: str | None = None
    """For amounts, the unit in which the team writes limits: "label" or "sd"."""
    systems: list[SystemRecord] = field(default_factory=list)
    accepted_risks: list[AcceptedRisk] = field(default_factory=list)
    """The markers that let one of its findings pass."""
    offered_risks: list[AcceptedRisk] = field(default_factory=list)
    """The markers that would let it pass."""
    findings_left_out: dict[str, int] = field(default_factory=dict)
    """By verdict, how many of the mildest findings a large record does not hold."""
    subgroups: list[SubgroupSummary] = field(default_factory=list)
    """Those that a search found, the clearest first. Other failures hold the worst one."""


@dataclass(frozen=True, kw_only=True)
class AssessmentCheck(Check):
    """A limit on one system, whose figures stand under `cleaned`."""

    kind: str = "assessment"
    findings: list[Finding]
    """The gravest first."""
    rates: list[RateTable]
    accuracy: Accuracies
    mae: Accuracies | None = None
    """For amounts, in place of `accuracy`."""
    models: list[str] = field(default_factory=list)
    """The models that the verdict rests on, a second opinion's included."""
    is_trained: bool = True
    """False for frozen models and stored predictions, which have no folds and no seed."""
    selections: list[Selection] = field(default_factory=list)
    """The baseline's first. Empty for amounts."""
    impact_ratios: list[ImpactRatio] = field(default_factory=list)
    thresholds: list[float] = field(default_factory=list)
    """Those that the assertion names. Rates and selections are at the gravest finding's."""
    by_threshold: ThresholdCurve | None = None
    calibration: list[CalibrationCurve] = field(default_factory=list)
    controls: list[str] = field(default_factory=list)
    adjusted: bool = False
    """Whether the findings are of gaps among people with like `controls`."""
    adjusted_gaps: list[AdjustedGap] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class ComparisonCheck(AssessmentCheck):
    kind: str = "comparison"
    baseline: str
    sides: list[str] = field(default_factory=lambda: ["baseline", "cleaned"])
    """What tables and plots call the two sides."""
    differences: list[str] = field(default_factory=list)
    """How the systems differ apart from their cleanings, as in "threshold 0.8 -> 0.78"."""
    changes: ChangeSummary
    explanation: ExplanationSummary


@dataclass(frozen=True, kw_only=True)
class SchemaCheck(Check):
    kind: Literal["schema"] = "schema"
    splits: int
    failing_splits: int
    violations: list[ViolationSummary]


@dataclass(frozen=True, kw_only=True)
class CandidateSummary(Finding):
    """A candidate of a sweep, with its gravest finding."""

    cleaning: str
    model: str
    safe: bool
    chosen: bool = False
    accuracy: Figure
    accuracy_change: Figure
    mae: Figure = None
    mae_change: Figure = None
    largest_gap: Figure = None
    largest_gap_high: Figure = None
    """If fairness is preferred, with a bound that holds for all candidates at once."""
    settings: dict[str, Any] = field(default_factory=dict)
    """Those in which the candidates differ."""


@dataclass(frozen=True, kw_only=True)
class SweepCheck(Check):
    kind: Literal["sweep"] = "sweep"
    baseline: str
    metrics: list[str]
    chances: int
    """How many distinct candidates the intervals allow for."""
    prefer: str = "accuracy"
    candidates: list[CandidateSummary]
    thresholds: list[float] = field(default_factory=list)
    adjusted: bool = False
    """Both as for a comparison."""
