"""The subgroups whose rows an audit flags most often."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...arrays import Array
from ...cleaning.builtin.missing import MissingValues
from ...cleaning.builtin.unreadable import Unreadable
from ...data.groups.conditions import conditions_of
from ...evaluation.flags.flagging import Flagged, Place
from ...report.records.findings import Finding
from ...report.records.subgroups import SubgroupSummary
from ...settings import Settings
from ...stats.subgroups import LEAST_FOR_FLAGS
from ..subgroups.result import HasSubgroups
from ..subgroups.search import GLANCE_COLUMNS, Search, Target, glanced_at, sample_caveat
from .description import describe_audit
from .disparities import DISPARATE
from .one_batch import require_one_batch


class AuditSubgroups(HasSubgroups):
    """Searches whole rows, and each column and detector, which the others could mask."""

    _flagged: Flagged
    _earlier: Flagged | None
    _settings: Settings
    _least_hit = LEAST_FOR_FLAGS
    _verdict_on_a_hit = DISPARATE

    def _require_verdict_on_subgroups(self) -> None:
        require_one_batch("assert_no_subgroup_hit", self._earlier)

    def _search(self) -> Search:
        return self._search_in(self._flagged.weighty_rows, self._flagged.telling_places())

    def _obstacles(self) -> list[str]:
        return list(filter(None, [self._flagged.why_incomplete]))

    def _search_description(self) -> dict[str, Any]:
        return describe_audit(self._flagged, self._settings) | {"verb": self._flagged.verb}

    def _glance(self, findings: Sequence[Finding]) -> list[SubgroupSummary]:
        """Find the worst subgroup for a failure's message, in little time."""
        if findings and self._earlier is not None:  # the worst hit need not be those that grew
            return []
        flagged = self._flagged
        width = flagged.data.raw.shape[1]
        if width > GLANCE_COLUMNS or not flagged.rows().any():
            return []
        failing = [each.column for each in findings[:1]]
        whole, *others = flagged.telling_places()
        places = [whole, *(each for each in others if str(each) in failing)]
        rows = self._flagged.weighty_rows
        sampled = glanced_at(flagged.data, rows, width, self._settings.seed)
        hits = self._search_in(sampled, places).hits(self._least_hit)
        return [replace(each.summary, caveat=sample_caveat(sampled, rows)) for each in hits[:1]]

    def _search_in(self, rows: Array, places: list[Place]) -> Search:
        flagged = self._flagged
        conditions = conditions_of(flagged.data, rows, missing=False) if len(rows) else []
        targets = []
        for place in places:
            circular = _flagged_for_their_values(flagged, place)
            others = [each for each in conditions if each.column not in circular]
            flags = flagged.at(place, flagged.empty_columns)[rows]
            targets.append(Target(others, flags, column=place.name))
        return Search(flagged.data, rows, targets, self._settings.alpha)


def _flagged_for_their_values(flagged: Flagged, place: Place) -> set[object]:
    """Name the columns that would explain their own flags, as high incomes do income's outliers."""
    columns = {
        name
        for part in flagged.parts or [flagged]
        if place.detector in (None, part.name)
        and not isinstance(part.subject, MissingValues | Unreadable)  # their cells have no value
        for name, flags in part.columns.items()
        if place.column in (None, name) and flags.any()
    }
    return {*columns} - {*flagged.data.sensitive}
