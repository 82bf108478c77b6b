"""What an audit can say beyond who is flagged: the kinds of label error, precision and recall."""

from ...arrays import Array
from ...evaluation.flags.flagging import DROPPED, Flagged
from ...evaluation.flags.hits import Hits, hits_of
from .disparities import Grouping


class FlagQuality:
    """Figures by group. Kinds of error need a detector of labels, and the others a known truth."""

    def __init__(self, flagged: Flagged) -> None:
        data = flagged.data
        self._label_errors: dict[str, Array] = {}
        if flagged.of_labels:
            self._label_errors["wrongly_favorable"] = flagged.rows() & data.labels
            self._label_errors["wrongly_unfavorable"] = flagged.rows() & ~data.labels
        self._hits: dict[str | None, Hits] = {}
        if data.truth is not None:
            hits = hits_of(data.truth, flagged.columns, DROPPED if flagged.is_cleaning else None)
            self._hits = {None if name is None else str(name): each for name, each in hits.items()}

    @property
    def names(self) -> list[str]:
        return [*self._label_errors, *(["precision", "recall"] if self._hits else [])]

    def rates(self, grouping: Grouping, column: str | None) -> dict[str, Array]:
        """Give each figure as a share, for one column or for whole rows."""
        errors = {kind: grouping.shares(rows).rate for kind, rows in self._label_errors.items()}
        return errors | self._accuracy(grouping, column)

    def totals(self, grouping: Grouping) -> dict[str, Array]:
        """Give the figures of whole rows, with the label errors counted."""
        errors = {kind: grouping.shares(rows).flagged for kind, rows in self._label_errors.items()}
        return errors | self._accuracy(grouping, None)

    def _accuracy(self, grouping: Grouping, column: str | None) -> dict[str, Array]:
        if not self._hits:
            return {}
        return self._hits[column].accuracy(lambda rows: grouping.shares(rows).rate)
