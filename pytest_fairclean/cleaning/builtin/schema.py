"""A detector of the cells that break a pandera schema."""

import copy
import warnings
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ...authorship import library_of
from ...data.sources.reading import is_path
from ...errors import DataError, UsageError
from .schema_frames import PandasFrame, PolarsFrame, SchemaFrame
from .schema_rules import Violation as Violation
from .schema_rules import broken_rules


class SchemaViolations:
    """Flag the cells that break a pandera schema.

    The data is judged as it is: the schema's defaults and parsers mend nothing first. A check
    across columns flags the cells that it reads. A rule with no rows of its own, such as a check
    of a mean or a missing column, fails the whole table.

    Args:
        schema: A `DataFrameSchema` or `DataFrameModel`, for pandas or polars, or the path of a
            YAML schema.
        columns: Count only the violations of these columns. By default, all count.
    """

    name = "schema violations"

    def __init__(self, schema: Any, *, columns: Sequence[Hashable] | None = None) -> None:
        self.columns = columns
        self.schema = copy.deepcopy(_load(schema))

    def __repr__(self) -> str:
        return f"SchemaViolations({self.schema.name or '...'})"

    @property
    def reads_across_columns(self) -> bool:
        """Whether one column's flags may depend on another column."""
        checks = [check for column in self.schema.columns.values() for check in column.checks]
        groups = any(check.groupby is not None for check in checks)
        # A polars check gets the whole frame, even if it belongs to one column.
        custom = any(not check.is_builtin_check(check.name) for check in checks)
        sees_all = custom and _is_for_polars(self.schema)
        return bool(
            self.schema.checks or self.schema.unique or self.schema.dtype or groups or sees_all
        )

    def violations(self, raw: pd.DataFrame) -> list[Violation]:
        """List the rules that a frame breaks, each with the positions of its failing rows."""
        frame: SchemaFrame = PandasFrame(raw)
        if _is_for_polars(self.schema):
            frame = PolarsFrame.from_pandas(raw, self.schema)
        with warnings.catch_warnings(action="ignore"):  # pandera's own, and `raise_warning=`
            return broken_rules(self.schema, frame) or _other_failures(self.schema, frame)


def _other_failures(schema: Any, frame: SchemaFrame) -> list[Violation]:
    """Let pandera validate, so that a kind of rule that we do not know cannot pass."""
    from pandera.config import ValidationDepth, config_context
    from pandera.errors import SchemaError, SchemaErrors

    try:
        # An environment variable can switch pandera off, which must not pass a gate.
        with config_context(True, ValidationDepth.SCHEMA_AND_DATA):
            schema.validate(frame.native, lazy=True)
    except (SchemaError, SchemaErrors) as failure:
        errors = getattr(failure, "schema_errors", [failure])
        reasons = dict.fromkeys(getattr(error.reason_code, "name", "an error") for error in errors)
        return [Violation(f"pandera reports {reason}", (), None) for reason in reasons]
    return []


def is_schema(candidate: Any) -> bool:
    """Tell whether an object or class is pandera's, without importing it."""
    kind = candidate if isinstance(candidate, type) else type(candidate)
    return any(library_of(each) == "pandera" for each in kind.__mro__)


def _is_for_polars(schema: Any) -> bool:
    return any(kind.__module__.startswith("pandera.api.polars") for kind in type(schema).__mro__)


def _load(schema: Any) -> Any:
    import pandera.pandas as pa

    if is_path(schema):
        return _read_yaml(Path(schema))
    if isinstance(schema, type) and hasattr(schema, "to_schema"):
        schema = schema.to_schema()
    if isinstance(schema, pa.DataFrameSchema) or (
        _is_for_polars(schema) and hasattr(schema, "columns")
    ):
        return schema
    raise UsageError(
        "A schema is a DataFrameSchema or DataFrameModel from pandera.pandas or pandera.polars, "
        f"or the path of a YAML file, not {type(schema).__name__}."
    )


def _read_yaml(path: Path) -> Any:
    import pandera.pandas as pa

    if not path.is_file():
        raise DataError(f"There is no schema file at {path.absolute()}.")
    try:
        with warnings.catch_warnings(action="ignore"):  # from what older pandera imports here
            schema = pa.DataFrameSchema.from_yaml(path)
    except Exception as error:  # YAML and pandera raise many kinds
        raise DataError(f"Cannot read {path} as a pandera schema: {error}") from error
    if not (schema.columns or schema.checks):
        raise DataError(f"The schema in {path} has no columns and no checks.")
    return schema
