"""The refusal of `baseline=` by the assertions that judge one table alone."""

from ...errors import UsageError
from ...evaluation.flags.flagging import Flagged


def require_one_batch(assertion: str, earlier: Flagged | None) -> None:
    """Refuse an earlier batch, since a pass would seem to say that nothing has grown since."""
    if earlier is not None:
        raise UsageError(
            f"{assertion} judges one table, and would not compare it with baseline=. Call it on an "
            "audit without baseline=. To follow batches through time, put them into one "
            "Dataset(time=)."
        )
