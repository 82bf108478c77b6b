"""What a report leaves out of a check, as it could point at a person."""

import re

from . import text
from .record import Record

# pandera writes a check's arguments into its name, and these take values of cells.
_LISTED_VALUES = re.compile(r"\b(isin|notin|equal_to|not_equal_to|unique_values_eq)\(.*\)", re.S)


def totals_only(check: Record) -> Record:
    if not check.get("violations"):
        return check
    violations = [
        each | {"check": _LISTED_VALUES.sub(r"\1(...)", each["check"]), "first_rows": []}
        for each in check["violations"]
    ]
    check = check | {"violations": violations}
    return check | {"headline": text.headline(check)}
