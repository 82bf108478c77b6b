"""Tell whether cleaning your data makes a model less fair.

Names are imported on first use, because pytest loads this package in every run.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .api.comparison import Comparison as Comparison
    from .api.comparison import compare as compare
    from .api.sweep import Choice as Choice
    from .api.sweep import Sweep as Sweep
    from .api.sweep import sweep as sweep
    from .checks.audits.audit import Audit as Audit
    from .checks.audits.audit import audit as audit
    from .checks.systems.assessment import Assessment as Assessment
    from .checks.systems.assessment import assess as assess
    from .cleaning.builtin.labels import FlipLabels as FlipLabels
    from .cleaning.builtin.labels import LabelErrors as LabelErrors
    from .cleaning.builtin.missing import MissingValues as MissingValues
    from .cleaning.builtin.outliers import IQROutliers as IQROutliers
    from .cleaning.builtin.outliers import IsolationForestOutliers as IsolationForestOutliers
    from .cleaning.builtin.outliers import SDOutliers as SDOutliers
    from .cleaning.builtin.repairs import Clip as Clip
    from .cleaning.builtin.repairs import DropRows as DropRows
    from .cleaning.builtin.repairs import Impute as Impute
    from .cleaning.builtin.schema import SchemaViolations as SchemaViolations
    from .cleaning.builtin.shapley import ShapleyLabelErrors as ShapleyLabelErrors
    from .cleaning.detect_repair import Cleaning as Cleaning
    from .cleaning.protocols import Detector as Detector
    from .cleaning.protocols import LabelDetector as LabelDetector
    from .cleaning.protocols import Repair as Repair
    from .cleaning.user_code.functions import Cleaned as Cleaned
    from .cleaning.user_code.training_only import TrainingOnly as TrainingOnly
    from .data.dataset import Dataset as Dataset
    from .errors import CheckFailed as CheckFailed
    from .errors import CleaningError as CleaningError
    from .errors import DataError as DataError
    from .errors import FaircleanError as FaircleanError
    from .errors import UsageError as UsageError
    from .errors import WorkerError as WorkerError
    from .evaluation.systems.specs import Predictions as Predictions
    from .evaluation.systems.specs import System as System
    from .explain.explanation import Explanation as Explanation
    from .git.loading import from_git as from_git
    from .mitigation.gap_drivers import GapDrivers as GapDrivers
    from .plugin.fixture import Fairclean as Fairclean
    from .search.estimator import FairCleaningSearch as FairCleaningSearch
    from .search.standard import standard_cleanings as standard_cleanings
    from .stats.metrics import Rate as Rate
    from .stress.injection import inject_errors as inject_errors

_EXPORTS = {
    "cleaning.user_code.functions": ["Cleaned"],
    "cleaning.builtin.labels": ["FlipLabels", "LabelErrors"],
    "cleaning.builtin.missing": ["MissingValues"],
    "cleaning.builtin.outliers": ["IQROutliers", "IsolationForestOutliers", "SDOutliers"],
    "cleaning.detect_repair": ["Cleaning"],
    "cleaning.protocols": ["Detector", "LabelDetector", "Repair"],
    "cleaning.builtin.repairs": ["Clip", "DropRows", "Impute"],
    "cleaning.builtin.schema": ["SchemaViolations"],
    "cleaning.builtin.shapley": ["ShapleyLabelErrors"],
    "search.standard": ["standard_cleanings"],
    "cleaning.user_code.training_only": ["TrainingOnly"],
    "data.dataset": ["Dataset"],
    "stress.injection": ["inject_errors"],
    "errors": [
        "CheckFailed",
        "CleaningError",
        "DataError",
        "FaircleanError",
        "UsageError",
        "WorkerError",
    ],
    "git.loading": ["from_git"],
    "mitigation.gap_drivers": ["GapDrivers"],
    "plugin.fixture": ["Fairclean"],
    "checks.audits.audit": ["Audit", "audit"],
    "api.comparison": ["Comparison", "compare"],
    "explain.explanation": ["Explanation"],
    "search.estimator": ["FairCleaningSearch"],
    "checks.systems.assessment": ["Assessment", "assess"],
    "evaluation.systems.specs": ["Predictions", "System"],
    "api.sweep": ["Choice", "Sweep", "sweep"],
    "stats.metrics": ["Rate"],
}

if not TYPE_CHECKING:
    __all__ = sorted(name for names in _EXPORTS.values() for name in names)

    def __getattr__(name: str) -> object:
        for module, names in _EXPORTS.items():
            if name in names:
                return getattr(import_module(f".{module}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
