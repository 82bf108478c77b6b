"""Word what a system ran."""

from ..records.checks import SystemRecord
from .words import Detail, some

_MOST_COLUMNS = 60


def details(system: SystemRecord) -> list[Detail]:
    parts = {
        "cleaning": ", then ".join(system.cleaning) or "none",
        "model": system.model,
        "settings": ", ".join(f"{name}={value}" for name, value in system.settings.items()),
        "columns": some(system.columns, _MOST_COLUMNS),
        "code hash" if system.model or system.cleaning else "hash": system.code_hash,
        "from commit": ", ".join(system.commits),
        "libraries": ", ".join(f"{name} {version}" for name, version in system.libraries.items()),
    }
    return [(label, text) for label, text in parts.items() if text]
