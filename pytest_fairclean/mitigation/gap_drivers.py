"""A detector of the training rows that drive a gap between groups."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar

import numpy as np

from ..arrays import Array, mask_of
from ..checks.judging.groups import finer_attributes, judged_groups
from ..cleaning.detection import ModelDetector
from ..cleaning.table import Table
from ..data.groups.attributes import Attribute
from ..errors import UsageError, unknown
from ..models.builtin import logistic
from ..models.builtin.influence import Influence, are_graded, margins_of
from ..models.factory import is_frozen
from ..report.wording.words import some, spaced
from ..settings import require_share
from ..stats.estimates import Outcomes
from ..stats.metrics import Rate, fairness_metric_named, is_of_scores
from .gaps import Gaps, Standing
from .ranking import RepairOrder
from .refits import Refits

_MAX_TRIALS = 4
"""How many sets of rows are tried with the real model, at one fit for each inner fold."""

# A report pools the notes of all splits, so they hold no figure of any one.
_NO_GAP = "in one or more training sets, GapDrivers flags nothing, as no gap is clear"
_NO_HELP = "in one or more training sets, GapDrivers flags nothing, as no repair helps"
_PARTLY = "GapDrivers closed less than half of a gap, within its budget and its limit on accuracy"


@dataclass(frozen=True)
class GapDrivers(ModelDetector):
    """Flag the fewest training rows whose repair closes a gap of the model in use.

    Rows are ranked by their influence on the gap, and held-out refits of the model, inside the
    training split, decide how many are flagged. None is if no gap is clear, or no repair helps.
    Sensitive columns are read in training only. Pair it with `DropRows()` or `FlipLabels()`.

    Args:
        metric: A metric of a gap between groups, or a `Rate`.
        attribute: The sensitive attribute whose gaps are to close. By default, all of them.
        budget: The largest share of the training rows that may be flagged.

    Example:
        compare(loans, Cleaning(GapDrivers("equal_opportunity"), DropRows()))
    """

    metric: str | Rate = "equal_opportunity"
    _: KW_ONLY
    attribute: str | None = None
    budget: float = 0.02

    is_thread_safe: ClassVar[bool] = True
    """It is as safe as the model that it fits, which whoever runs it asks as well."""

    def __post_init__(self) -> None:
        if not fairness_metric_named(self.metric).task.has_outcomes:
            raise UsageError(
                f"GapDrivers closes gaps in decisions, and {self.metric!r} is about amounts. "
                "Name a metric such as 'equal_opportunity'."
            )
        if is_of_scores(fairness_metric_named(self.metric)):
            raise UsageError(
                f"GapDrivers closes gaps in decisions, and {self.metric!r} is about scores. "
                "Name a metric such as 'equal_opportunity'."
            )
        require_share("budget", self.budget, below=0.5)

    @property
    def name(self) -> str:
        name = f"drivers of the {spaced(fairness_metric_named(self.metric).name)} gap"
        if self.attribute is not None:
            name += f" by {self.attribute}"
        return name if self.budget == GapDrivers.budget else f"{name} (at most {self.budget:.1%})"

    def flag(self, table: Table, *, flips: bool) -> tuple[Array, list[str]]:
        """Return a mask of the table's rows, and notes. They will be flipped, or else dropped."""
        targets = self._targets(table)
        positions = np.flatnonzero(table.training)
        positions = positions[np.argsort(table.rows[positions], kind="stable")]
        flagged, remark = self._search(table.take(positions), targets, flips)
        names = some(each.name for each in table.data.attributes)
        notes = [f"GapDrivers reads the sensitive {names} in training, to choose rows"]
        if remark:
            notes.append(remark)
        return mask_of(positions[flagged], len(table)), notes

    def _targets(self, table: Table) -> list[str]:
        """Name the attributes whose gaps are to close, and refuse what cannot run."""
        if is_frozen(table.settings):
            raise UsageError(
                "GapDrivers asks what a model learns from each row, and with refit=False nothing "
                "is trained. Pass refit=True, and a model that can be trained."
            )
        names = [each.name for each in table.data.attributes]
        if self.attribute is None:
            return names
        if self.attribute not in names:
            raise unknown("attribute", self.attribute, names)
        return [self.attribute]

    def _search(self, table: Table, targets: list[str], flips: bool) -> tuple[Array, str | None]:
        """Find the rows to flag among training rows, with a remark if the gaps did not close."""
        nothing = np.zeros(len(table), dtype=bool)
        data = table.data
        settings = table.settings
        refits = Refits(table, flips)
        before = refits.after(np.zeros_like(refits.is_held_out))
        others = [each for each in data.attributes if each.name not in targets]
        others += finer_attributes(data, table.rows)
        gaps = Gaps(
            _outcomes(table, before.decisions),
            [_of_rows(each, table) for each in data.attributes if each.name in targets],
            [_of_rows(each, table) for each in others],
            [rate for rate in fairness_metric_named(self.metric).rates if isinstance(rate, Rate)],
            settings.alpha,
        )
        if not gaps.any_clear:
            return nothing, _NO_GAP

        problem = refits.problem
        scores = before.scores
        if not are_graded(scores[table.rows >= 0]):
            scores = logistic.out_of_fold(problem)
        order = RepairOrder(
            problem,
            Influence(problem, margins_of(scores, table.labels), refits.log_reg.c),
            before.decisions,
            refits.is_held_out,
            gaps,
            most=int(self.budget * len(table)),
            flips=flips,
            has_quota=settings.selection_rate is not None,
        )
        count, standing = _best_count(order, refits, gaps)
        if not count:
            return nothing, _NO_HELP
        return order.first(count)[:, -1], _PARTLY if gaps.left(standing) > 0.5 else None


def _best_count(order: RepairOrder, refits: Refits, gaps: Gaps) -> tuple[int, Standing]:
    """Try ever more rows until the gaps close, and step back from too many."""
    standings = {0: gaps.start}
    helpful = [0]
    low = 0
    high = None
    for _ in range(_MAX_TRIALS):
        if high is None:
            order.extend(standings[low])
            count = order.count
        else:
            count = low + round((high - low) * _best_share(gaps, standings[low], standings[high]))
        if count in standings:
            break
        standing = standings[count] = gaps.judged(refits.after(order.first(count)).decisions)
        if not gaps.is_within_bounds(standing):
            high = count
            continue
        low = count
        if gaps.are_helped(standing):
            helpful.append(count)
            if gaps.are_closed(standing):
                break
    best = min(helpful, key=lambda count: gaps.left(standings[count]))
    return best, standings[best]


def _best_share(gaps: Gaps, low: Standing, high: Standing) -> float:
    """Find the point between two standings that leaves the least gap, within the bounds."""
    between = {share: low.towards(high, share) for share in np.linspace(0, 0.9, 46)}
    allowed = [share for share, each in between.items() if gaps.is_within_bounds(each)]
    return float(min(allowed, key=lambda share: gaps.left(between[share])))


def _outcomes(table: Table, decisions: Array) -> Outcomes:
    """Describe held-out decisions. A row that a cleaning made up has no weight."""
    data = table.data
    weights = np.ones(len(table)) if data.weights is None else data.weights[table.rows]
    unused = np.zeros(len(table))
    return Outcomes(
        np.arange(len(table)),
        np.zeros(len(table), dtype=int),
        (decisions, decisions),
        (unused, unused),
        table.labels,
        weights * (table.rows >= 0),
        np.unique(data.person_ids[table.rows], return_inverse=True)[1],
    )


def _of_rows(attribute: Attribute, table: Table) -> Attribute:
    """Give the groups of the table's rows, without those that a check would set aside."""
    data = table.data
    judged = np.append(judged_groups(data, attribute, data.rows, table.settings), False)
    codes = attribute.codes[table.rows]
    return replace(attribute, codes=np.where(judged[codes] & (table.rows >= 0), codes, -1))
