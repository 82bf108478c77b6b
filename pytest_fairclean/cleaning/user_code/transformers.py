"""A scikit-learn transformer, or any object with fit and transform."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...arrays import Array
from ...authorship import library_of
from ...data.sources.handing import in_library
from ...data.sources.reading import as_frame
from ...errors import CleaningError, UsageError, hint_on_error
from ...models.team.estimators import fresh_copy, name_of, seeded
from ...models.team.libraries import first_that_works
from ..table import Table
from .calling.signatures import Form, forms_of
from .columns.mapping import adopt_output
from .leaks import unrepeatable
from .rows.tracing import marked_index, read_index, same_cells

_MAX_DENSE_COLUMNS = 200


@dataclass(frozen=True)
class Output:
    """What a transformer made of the raw columns `inputs`, for the rows at `positions`."""

    inputs: list[Hashable]
    positions: Array
    frame: pd.DataFrame
    wide: sparse.csr_array | None = None

    def equals(self, other: "Output") -> bool:
        if self.wide is None or other.wide is None:
            return same_cells(self.frame, other.frame)
        is_as_full = self.wide.nnz == other.wide.nnz
        return is_as_full and np.allclose(self.wide.data, other.wide.data, equal_nan=True)

    def beside(self, table: Table) -> tuple[pd.DataFrame, list[Hashable]]:
        """Join the output and the columns that were no input. Also give the output's names."""
        others = table.raw.drop(columns=self.inputs)
        clashing = {name: f"{name} (new)" for name in self.frame.columns if name in others.columns}
        frame = self.frame.rename(columns=clashing).set_axis(others.index)
        outputs = list(frame.columns)
        result = pd.concat([frame, others], axis=1)
        result.attrs = table.raw.attrs
        if outputs == self.inputs:
            return result[table.raw.columns], outputs
        return result, outputs


@dataclass(frozen=True)
class TransformerStep:
    """A transformer of which a fresh copy is fitted on each training split."""

    transformer: Any
    _probed: list[Form] = field(default_factory=list, init=False, compare=False, repr=False)
    """After the first split, the form of table that the transformer takes."""

    @property
    def name(self) -> str:
        steps = getattr(self.transformer, "steps", None)
        if isinstance(steps, list):
            return " + ".join(name_of(step[-1]) for step in steps)
        return name_of(self.transformer)

    def apply(self, table: Table) -> Table:
        return self.adopt(table, self.fit_transform(table)[1])

    def fit_transform(self, table: Table) -> tuple[Any, Output]:
        """Fit a copy on the training rows. Return it, and its output for all rows."""
        if self._probed:
            return self._run(table, self._probed[0])
        forms = [
            form
            for form in forms_of(self.transformer.transform, table.data.source_library)
            if form in ("pandas", "polars", "polars-lazy")
        ]
        form, (fitted, output) = first_that_works(
            forms or ["pandas"], lambda form: (form, self._run(table, form))
        )
        if not _is_library_code(self.transformer) and not output.equals(self._run(table, form)[1]):
            raise unrepeatable(self.name)
        self._probed.append(form)
        return fitted, output

    def _run(self, table: Table, form: Form) -> tuple[Any, Output]:
        fitted = _taking(form, fresh_copy(self.transformer, table.seed))
        features = marked_index(table.raw_features)
        train = np.flatnonzero(table.training)
        test = np.flatnonzero(~table.training)
        labels = None
        if table.data.has_labels:
            labels = table.label_cells().set_axis(features.index).iloc[train]
        with seeded(table.seed), hint_on_error(self._hint(table)):
            if hasattr(fitted, "fit_transform"):  # TargetEncoder, for one, cross-fits here
                output = fitted.fit_transform(features.iloc[train].copy(), labels)
            else:
                fitted.fit(features.iloc[train].copy(), labels)
                output = fitted.transform(features.iloc[train].copy())
            parts = [self._align(fitted, output, features, train)]
            if len(test):
                output = fitted.transform(features.iloc[test].copy())
                parts.append(self._align(fitted, output, features, test))
        return fitted, self._join(parts, list(features.columns))

    def transform(self, fitted: Any, features: pd.DataFrame, seed: int) -> Output:
        """Run a fitted transformer on these raw columns."""
        features = marked_index(features)
        with seeded(seed):
            output = fitted.transform(features.copy())
            part = self._align(fitted, output, features, np.arange(len(features)))
        return self._join([part], list(features.columns))

    def adopt(self, table: Table, output: Output) -> Table:
        """Make the output the table's features."""
        table = table.take(output.positions)
        result, outputs = output.beside(table)
        # A fitted transformer may know only some of the features that the user named.
        named = table.data.named_features or ()
        given = table.feature_names
        unread = [
            table.raw_names[name]
            for name in table.features.columns
            if name in named and table.raw_names[name] not in output.inputs
        ]
        if unread:
            outputs += unread
            outputs = given if set(outputs) == set(given) else outputs
        return replace(adopt_output(self.name, table, result, outputs), wide=output.wide)

    def _hint(self, table: Table) -> str:
        return (
            f"{self.name} gets the features as the source has them: "
            f"{table.listing(table.features.columns)}. To give it another column, such as a "
            "sensitive one, list that in Dataset(features=...)."
        )

    def _join(self, parts: list[tuple[Any, Array]], inputs: list[Hashable]) -> Output:
        outputs, positions = zip(*parts, strict=True)
        if len({tuple(getattr(part, "columns", part.shape[1:])) for part in outputs}) > 1:
            raise CleaningError(
                f"{self.name} gives training and test rows different columns. "
                "Choose the columns in fit, not in transform."
            )
        kept = np.concatenate(positions)
        order = np.argsort(kept)
        if sparse.issparse(outputs[0]):
            wide = sparse.vstack(outputs, format="csr")[order]
            return Output(inputs, kept[order], pd.DataFrame(index=range(len(kept))), wide)
        return Output(inputs, kept[order], pd.concat(outputs).iloc[order])

    def _align(
        self, fitted: Any, output: Any, features: pd.DataFrame, rows: Array
    ) -> tuple[Any, Array]:
        """Give the output as a frame or a wide sparse matrix, with each row's position."""
        if sparse.issparse(output):
            is_wide = output.shape[1] > _MAX_DENSE_COLUMNS
            output = sparse.csr_array(output) if is_wide else output.toarray()
        if isinstance(output, np.ndarray) and output.ndim == 2:
            output = pd.DataFrame(output, columns=_output_names(fitted, output)).infer_objects()
        elif not sparse.issparse(output):
            if (output := as_frame(output)) is None:
                raise CleaningError(
                    f"{self.name} must return a frame, an array or a sparse matrix."
                )
            positions = read_index(output, len(features))
            if output.index.is_unique and np.isin(positions, rows).all():
                return output, positions
            if len(output) == len(rows) and not _keeps_order(fitted, features.iloc[rows]):
                raise self._lost_rows()
        if output.shape[0] != len(rows):
            raise self._lost_rows()
        return output, rows

    def _lost_rows(self) -> CleaningError:
        return CleaningError(
            f"The rows that {self.name} returns cannot be matched to the rows it got. If it drops "
            "or sorts rows, it must keep their index. If it resamples, use TrainingOnly(...)."
        )


class FittedTransformerStep(TransformerStep):
    """A transformer that is used as it is, on the columns that it was fitted on."""

    def _run(self, table: Table, form: Form) -> tuple[Any, Output]:
        features = table.raw[self._columns(table)]
        fitted = _taking(form, self.transformer)
        try:
            with hint_on_error(
                "Nothing is fitted here, so the transformer must be fitted already."
            ):
                return fitted, self.transform(fitted, features, table.seed)
        except AttributeError as error:  # which a NotFittedError is too
            if _is_fitted(self.transformer):
                raise
            raise UsageError(
                f"{self.name} is not fitted, and with refit=False nothing is trained. Pass the "
                "fitted object that the model is deployed with, or refit=True."
            ) from error

    def _columns(self, table: Table) -> list[Hashable]:
        names = list(getattr(self.transformer, "feature_names_in_", table.raw_features.columns))
        if absent := [name for name in names if name not in table.raw.columns]:
            raise CleaningError(
                f"{self.name} was fitted on {table.listing(absent)}, which it does not get here. "
                "Put the step that makes them before it."
            )
        if table.scoring and set(names) & set(table.label_columns.values()):
            raise CleaningError(
                f"{self.name} was fitted on the label {table.data.label!r}, which is unknown when "
                "a decision is made. Fit it without that column."
            )
        return names


def _taking(form: Form, transformer: Any) -> Any:
    return transformer if form == "pandas" else _ForPolars(transformer, form)


@dataclass
class _ForPolars:
    """Lets a transformer that is written for polars take pandas frames."""

    transformer: Any
    form: Form

    def fit_transform(self, features: pd.DataFrame, labels: pd.Series | None) -> Any:
        given = in_library(features, self.form)
        if labels is not None:
            labels = in_library(labels.to_frame("label"), "polars")["label"]
        if hasattr(self.transformer, "fit_transform"):
            return self.transformer.fit_transform(given, labels)
        self.transformer.fit(given, labels)
        return self.transformer.transform(given)

    def transform(self, features: pd.DataFrame) -> Any:
        return self.transformer.transform(in_library(features, self.form))

    def get_feature_names_out(self) -> Any:
        return self.transformer.get_feature_names_out()


def _is_library_code(transformer: Any) -> bool:
    """Tell whether all of it is scikit-learn's, whose every random step has been given a seed."""
    if library_of(transformer) != "sklearn":
        return False
    parts = [
        part for part in transformer.get_params().values() if callable(part) or hasattr(part, "fit")
    ]
    return set(map(library_of, parts)) <= {"sklearn", "numpy", "builtins"}


def _is_fitted(transformer: Any) -> bool:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(transformer)
    except (NotFittedError, AttributeError, TypeError):
        return False
    return True


def _keeps_order(fitted: Any, features: pd.DataFrame) -> bool:
    sample = features.head(200)
    forward, backward = (as_frame(fitted.transform(rows.copy())) for rows in (sample, sample[::-1]))
    return forward is not None and backward is not None and same_cells(forward, backward[::-1])


def _output_names(fitted: Any, output: Array) -> list[str]:
    try:
        names = list(fitted.get_feature_names_out())
    except (AttributeError, TypeError, ValueError):
        names = []
    if len(set(names)) == output.shape[1]:
        return names
    return [f"output {number}" for number in range(output.shape[1])]
