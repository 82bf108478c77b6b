"""The trend of how an audit's flags fall on the groups."""

from collections.abc import Iterator

import pandas as pd

from ...evaluation.flags.flagging import Flagged
from ...report.wording.units import Units
from ...settings import Settings
from ..audits.description import describe_audit
from ..audits.one_batch import require_one_batch
from ..judging.groups import judged_groups
from ..result import Result, uses
from .courses import Followed, Timeline
from .result import drift_check, drift_limits, drifts_of, trend_table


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
        return trend_table(self._timeline(), self._followed(), Units()).drop(columns="of")

    @uses
    def assert_no_drift(self, tolerance: float = 0, *, rule_out: float | None = None) -> None:
        """Fail if a disparity has clearly grown or changed sides, slowly or in the latest period.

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
        drifts = drifts_of(timeline, self._followed(), limits, self._settings.alpha)
        questions = list(filter(None, [flagged.why_incomplete]))
        description = describe_audit(flagged, self._settings)
        self._conclude(drift_check(flagged.data, timeline, drifts, limits, questions, description))

    def _timeline(self) -> Timeline:
        return Timeline(self._flagged.data, self._flagged.weighty_rows, self._settings.alpha)

    def _followed(self) -> Iterator[Followed]:
        data = self._flagged.data
        rows = self._flagged.weighty_rows
        for attribute in data.attributes:
            flagged = self._flagged.apart_from(attribute.name)
            judged = judged_groups(data, attribute, rows, self._settings)
            for place in flagged.telling_places():
                flags = flagged.at(place, flagged.empty_columns)[rows]
                yield Followed(f"share {flagged.verb}", attribute, judged, flags, column=place.name)
