"""Whether a cleaning has changed what its table says in the sensitive columns."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from ...arrays import digest
from ...cleaning.table import Table
from ...data.roles.identity import first_equal_rows
from ..execution.hashing import hash_raw


def changed_sensitive(table: Table) -> dict[Hashable, str]:
    """Hash each sensitive column that is gone or changed. Other codes for its values are none."""
    changed = {}
    for name in table.data.sensitive:
        if name in table.raw_names and name not in table.written:
            continue
        replacing = [each for each, sources in table.replaced.items() if sources == {name}]
        columns = [table.raw_names[each] for each in (name, *replacing) if each in table.raw_names]
        if not columns:
            changed[name] = "gone"
            continue
        real = np.flatnonzero(table.rows >= 0)
        cells = table.raw[columns].iloc[real]
        if not _says_the_same(table.data.raw[name].iloc[table.rows[real]], cells):
            changed[name] = digest(hash_raw(cells), table.rows)
    return changed


def _says_the_same(old: pd.Series, new: pd.DataFrame) -> bool:
    """Tell whether the same rows are alike. Of a number such as age, the size matters too."""
    if old.dtype.kind in "iuf" and old.nunique() > 2 and new.shape[1] == 1:
        return bool(old.reset_index(drop=True).equals(new.iloc[:, 0].reset_index(drop=True)))
    columns = (column for _, column in new.items())
    return np.array_equal(first_equal_rows([old], len(old)), first_equal_rows(columns, len(old)))
