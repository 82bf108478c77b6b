"""Refusing a change to a file that the two sides' copies do not differ in."""

from ...errors import UsageError, listing
from ..copies.snapshot import Snapshot
from ..recipe import Recipe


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


def refuse_todays_model(recipe: Recipe, snapshot: Snapshot) -> None:
    """Refuse a ref that trains nothing and gets today's ignored files, unless `at` named them."""
    if recipe.train is None and snapshot.included and "include" in recipe.inherited:
        names = listing(snapshot.included, 3)
        raise UsageError(
            f"{recipe.title} trains nothing, and would get today's {names}. "
            "If that holds the model, both sides would serve the same one. Pass train= and data= "
            "so that each trains its own, or commit the model. If the files are the same for both, "
            f"say so with at(ref, include={list(recipe.include)!r})."
        )
