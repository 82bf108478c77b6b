"""Tell whether cleaning your data makes a model less fair.

Names are imported on first use, because pytest loads this package in every run.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .cleaning.functions import Cleaned as Cleaned
    from .cleaning.labels import FlipLabels as FlipLabels
    from .cleaning.labels import LabelErrors as LabelErrors
    from .cleaning.missing import MissingValues as MissingValues
    from .cleaning.outliers import IQROutliers as IQROutliers
    from .cleaning.outliers import IsolationForestOutliers as IsolationForestOutliers
    from .cleaning.outliers import SDOutliers as SDOutliers
    from .cleaning.pairing import Cleaning as Cleaning
    from .cleaning.protocols import Detector as Detector
    from .cleaning.protocols import LabelDetector as LabelDetector
    from .cleaning.protocols import Repair as Repair
    from .cleaning.repairs import Clip as Clip
    from .cleaning.repairs import DropRows as DropRows
    from .cleaning.repairs import Impute as Impute
    from .cleaning.schema import SchemaViolations as SchemaViolations
    from .cleaning.shapley import ShapleyLabelErrors as ShapleyLabelErrors
    from .cleaning.standard import standard_cleanings as standard_cleanings
    from .cleaning.training_only import TrainingOnly as TrainingOnly
    from .data.dataset import Dataset as Dataset
    from .data.injection import inject_errors as inject_errors
    from .errors import CleaningError as CleaningError
    from .errors import DataError as DataError
    from .errors import FaircleanError as FaircleanError
    from .errors import UsageError as UsageError
    from .errors import WorkerError as WorkerError
    from .plugin.fixture import Fairclean as Fairclean
    from .results.audit import Audit as Audit
    from .results.audit import audit as audit
    from .results.comparison import Comparison as Comparison
    from .results.comparison import compare as compare
    from .results.explanation import Explanation as Explanation
    from .results.search import FairCleaningSearch as FairCleaningSearch
    from .results.sweep import Sweep as Sweep
    from .results.sweep import sweep as sweep
    from .stats.metrics import Rate as Rate

_EXPORTS = {
    "cleaning.functions": ["Cleaned"],
    "cleaning.labels": ["FlipLabels", "LabelErrors"],
    "cleaning.missing": ["MissingValues"],
    "cleaning.outliers": ["IQROutliers", "IsolationForestOutliers", "SDOutliers"],
    "cleaning.pairing": ["Cleaning"],
    "cleaning.protocols": ["Detector", "LabelDetector", "Repair"],
    "cleaning.repairs": ["Clip", "DropRows", "Impute"],
    "cleaning.schema": ["SchemaViolations"],
    "cleaning.shapley": ["ShapleyLabelErrors"],
    "cleaning.standard": ["standard_cleanings"],
    "cleaning.training_only": ["TrainingOnly"],
    "data.dataset": ["Dataset"],
    "data.injection": ["inject_errors"],
    "errors": ["CleaningError", "DataError", "FaircleanError", "UsageError", "WorkerError"],
    "plugin.fixture": ["Fairclean"],
    "results.audit": ["Audit", "audit"],
    "results.comparison": ["Comparison", "compare"],
    "results.explanation": ["Explanation"],
    "results.search": ["FairCleaningSearch"],
    "results.sweep": ["Sweep", "sweep"],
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
