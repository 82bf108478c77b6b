"""Refusing a change to a file that neither side's copy holds."""

from ...errors import UsageError
from ..copies.snapshot import Snapshot


def refuse_hidden_changes(
    snapshot: Snapshot, data: str | None = None, *, data_is_stated: bool = False
) -> None:
    """Refuse a changed `.env`, and a changed `data` file unless `at` was given it."""
    for name in snapshot.hidden_changes:
        differs = f"{name} is tracked by git, and differs from that of {str(snapshot.commit)[:12]}."
        if name != data:
            raise UsageError(
                f"{differs} Copies leave it out as it may hold secrets, so its change would not be "
                f"judged. To give each side its own, pass include=[{name!r}]."
            )
        if not data_is_stated:
            raise UsageError(
                f"{differs} Both sides train on the Dataset's rows in its place, so its change "
                "would not be judged. To judge only the rest of the change, say so with "
                f"at(ref, data={name!r})."
            )
