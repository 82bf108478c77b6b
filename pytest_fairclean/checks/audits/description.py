"""The fields that all checks on an audit share."""

from typing import Any

from ...errors import listing
from ...evaluation.flags.flagging import Flagged
from ...settings import Settings
from ..describing.description import describe_data
from ..describing.provenance import describe_system
from ..judging.groups import set_aside_notes

SETTINGS = ("seed", "alpha", "max_rows", "min_group_size")


def describe_audit(flagged: Flagged, settings: Settings) -> dict[str, Any]:
    data = flagged.data
    notes = [*flagged.notes, *data.remarks(flagged.among, flagged.looked_at)]
    empty = flagged.empty_columns
    return {
        "subject": flagged.name,
        "data": describe_data(data, flagged.among),
        "settings": {name: getattr(settings, name) for name in SETTINGS},
        "notes": notes + set_aside_notes(data, flagged.among, settings),
        "systems": [describe_system(flagged.name, flagged.subject, None, {}, [])],
        "warnings": [f"empty for everyone: {listing(empty)}"] if empty else [],
    }
