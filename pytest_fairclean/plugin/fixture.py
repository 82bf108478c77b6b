"""The one fixture."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pytest

import pytest_fairclean as library

if TYPE_CHECKING:
    from .. import Audit, Comparison, Dataset, Sweep


class Fairclean:
    """The package's calls. Their settings come from the test's markers, flags and ini keys."""

    def compare(
        self, data: Dataset, cleaning: Any, *, baseline: Any = None, **settings: Any
    ) -> Comparison:
        """Train and score models with `cleaning` and with `baseline` on the same splits."""
        return library.compare(data, cleaning, baseline=baseline, **settings)

    def audit(self, data: Dataset, detector: Any, **settings: Any) -> Audit:
        """Count, by group, the rows that a detector flags or that a cleaning changes or drops."""
        return library.audit(data, detector, **settings)

    def sweep(
        self,
        data: Dataset,
        cleanings: Iterable[Any],
        *,
        models: Any = None,
        baseline: Any = None,
        **settings: Any,
    ) -> Sweep:
        """Compare every cleaning, under every model, with one shared baseline."""
        return library.sweep(data, cleanings, models=models, baseline=baseline, **settings)

    def __repr__(self) -> str:
        return "<fairclean>"


@pytest.fixture(scope="session")
def fairclean() -> Fairclean:
    """Check whether a cleaning makes a model less fair."""
    return Fairclean()
