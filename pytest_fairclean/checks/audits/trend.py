"""The trend of how an audit's flags fall on the groups."""

from collections.abc import Iterator

import pandas as pd

from ...evaluation.flags.flagging import Flagged, outvoted_by
from ...report.wording.units import Units
from ...settings import Settings
from ..judging.groups import finer_attributes, judged_groups
from ..result import Result, uses
from ..trends.courses import Followed, Timeline
from ..trends.result import drift_check, drift_limits, trend_table
from ..trends.verdicts import drifts_of
from .description import describe_audit
from .one_batch import require_one_batch

_EARLIEST = 0.1
"""The share of the rows that says what is right, since a growing error takes over a majority."""


class AuditTrend(Result):
    """Follows whole rows, and each column and detector, which the others could mask."""

    _flagged: Flagged
    _earlier: Flagged | None
    _settings: Settings

    @uses
    def trend(self) -> pd.DataFrame:
        """List each pair of groups' flagged shares in each period of `Dataset(time=)`.

        `low` and `high` bound the `difference`, which is `rate - reference_rate`. `column` is
        missing for whole rows. A period with under ten people of either group is left out.
        """
        timeline = self._timeline()
        return trend_table(timeline, self._followed(timeline), Units()).drop(columns="of")

    @uses
    def assert_no_drift(self, tolerance: float = 0, *, rule_out: float | None = None) -> None:
        """Fail if a disparity has clearly grown or changed sides, slowly or at a step.

        A steady disparity passes, however large. A pass gives the most that any may have grown.

        Args:
            tolerance: A growth that is acceptable, as a share: 0.02 is 2 points.
            rule_out: A growth that must be ruled out. By default, none has to be.
        """
        __tracebackhide__ = True
        require_one_batch("assert_no_drift", self._earlier)
        flagged = self._flagged
        limits = drift_limits(tolerance, rule_out, Units())
        timeline = self._timeline()
        drifts = drifts_of(timeline, self._followed(timeline), limits, self._settings.alpha)
        questions = list(filter(None, [flagged.why_incomplete]))
        description = describe_audit(flagged, self._settings)
        self._conclude(drift_check(flagged.data, timeline, drifts, limits, questions, description))

    def _timeline(self) -> Timeline:
        return Timeline(self._flagged.data, self._flagged.weighty_rows, self._settings.alpha)

    def _followed(self, timeline: Timeline) -> Iterator[Followed]:
        data = self._flagged.data
        rows = self._flagged.weighty_rows
        rate = f"share {self._flagged.verb}"
        outvoted = outvoted_by(self._flagged, timeline.earliest(_EARLIEST), self._settings)
        groupings = [(each, False) for each in data.attributes]
        groupings += [(each, True) for each in finer_attributes(data, rows)]
        for attribute, is_finer in groupings:
            flagged = self._flagged.apart_from(attribute.name)
            judged = judged_groups(data, attribute, rows, self._settings)
            places = flagged.telling_places()
            sets = {place.name: flagged.at(place, flagged.empty_columns) for place in places}
            sets |= {f"{name} by the earliest rows": flags for name, flags in outvoted.items()}
            for name, flags in sets.items():
                yield Followed(rate, attribute, judged, flags[rows], column=name, is_finer=is_finer)
