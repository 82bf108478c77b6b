"""The global options that a test has set, so that its code runs the same in other workers."""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

_PANDAS_SECTIONS = ("compute", "future", "mode")
"""The other options only change how things are shown or written."""


@dataclass(frozen=True)
class LibraryOptions:
    scikit_learn: dict[str, Any]
    pandas: dict[str, Any]
    numpy_errors: Any
    warning_filters: list[Any]

    @classmethod
    def current(cls) -> "LibraryOptions":
        """Read the options of this process."""
        return cls(_sklearn_options(), _pandas_options(), np.geterr(), list(warnings.filters))

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Set the options, and put the earlier ones back afterwards."""
        earlier = _pandas_options()
        with (
            _with_sklearn_options(self.scikit_learn),
            np.errstate(**self.numpy_errors),
            warnings.catch_warnings(),
        ):
            _set_pandas_options(self.pandas)
            set_warning_filters(self.warning_filters)
            try:
                yield
            finally:
                _set_pandas_options(earlier)


def with_this_threads_options(job: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Make `job` run under the options that numpy and scikit-learn keep for each thread."""
    errors = np.geterr()
    config = _sklearn_options()

    def run(item: Any) -> Any:
        with np.errstate(**errors), _with_sklearn_options(config):
            return job(item)

    return run


def set_warning_filters(filters: Sequence[Any]) -> None:
    """Replace the filters with those of an earlier `warnings.filters`."""
    warnings.resetwarnings()
    warnings.filters[:] = filters  # type: ignore[index]


def _sklearn_options() -> dict[str, Any]:
    sklearn = sys.modules.get("sklearn")  # slow to import, and until then it has no options set
    return sklearn.get_config() if sklearn else {}


def _with_sklearn_options(options: dict[str, Any]) -> AbstractContextManager[Any]:
    if not options:
        return nullcontext()
    import sklearn

    return sklearn.config_context(**options)


def _pandas_options() -> dict[str, Any]:
    names = [
        f"{section}.{name}"
        for section in _PANDAS_SECTIONS
        for name in dir(getattr(pd.options, section))
    ]
    with warnings.catch_warnings(action="ignore"):  # some are deprecated
        return {name: pd.get_option(name) for name in names}


def _set_pandas_options(options: dict[str, Any]) -> None:
    with warnings.catch_warnings(action="ignore"):
        for name, value in _pandas_options().items():
            if options.get(name, value) != value:
                pd.set_option(name, options[name])
