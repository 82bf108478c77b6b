"""Word how the two sides' data differ."""

from ..records.checks import ChangeSummary, Share
from .words import Detail, percent, some


def shares(changes: ChangeSummary) -> dict[str, Share]:
    """Return the shares of rows, by what happens to them."""
    return {
        "changed": changes.changed,
        "dropped": changes.dropped,
        "restored": changes.restored,
        "relabelled": changes.relabelled,
    }


def details(changes: ChangeSummary, attribute: str | None) -> list[Detail]:
    """List the changes, split by the groups of `attribute`, or of every attribute."""
    entries = []
    for kind, share in shares(changes).items():
        text = f"{percent(share.share)} of rows{_by_group(share, attribute)}"
        if kind == "changed" and changes.columns:
            listed = some(f"{each.column} ({percent(each.share)})" for each in changes.columns)
            entries.append((kind, f"{text}: {listed}"))
        elif kind == "restored" and share.share:
            entries.append((kind, f"{text}, which only the baseline drops"))
        elif share.share:
            entries.append((kind, text))
    if changes.added_rows:
        entries.append(("added", f"{changes.added_rows:,} training rows per split"))
    for kind, names in ("added", changes.added_columns), ("removed", changes.removed_columns):
        if names:
            entries.append((kind, f"columns {some(names)}"))
    return entries


def _by_group(share: Share, attribute: str | None) -> str:
    figures: dict[str, list[str]] = {}
    for each in share.groups:
        figures.setdefault(each.attribute, []).append(f"{each.group} {percent(each.share)}")
    if attribute in figures:
        figures = {attribute: figures[attribute]}
    text = "; ".join(f"{name}: {some(groups)}" for name, groups in figures.items())
    return f" ({text})" if text else ""
