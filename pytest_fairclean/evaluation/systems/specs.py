"""The two kinds of system that users describe, and how their open settings are filled in."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from ...errors import UsageError
from ...models.team.estimators import is_fitted
from ...settings import Settings
from .cut_off import CutOff

SYSTEM_SETTINGS = ("model", "threshold", "selection_rate", "class_weight", "dropped", "refit")


@dataclass(frozen=True, eq=False)
class System:
    """A cleaning, a model and a cut-off, which together turn rows into decisions.

    What is left out comes from the call's settings. A baseline first takes it from the other
    side, but for the cleaning and the name.

    Args:
        cleaning: A function, transformer, `Cleaning`, `Cleaned`, `TrainingOnly` or a list of them.
        model: "log-reg", "knn", "xgboost", a classifier or Pipeline, or a function
            `(train, test)` that returns scores or decisions.
        threshold: The score of the favorable outcome from which a decision is favorable.
        selection_rate: Accept this top share of the rows instead.
        class_weight: "balanced", or label value -> weight.
        dropped: What becomes of people whom the cleaning drops: "score" (as they came),
            "baseline" (they keep the baseline's decision) or "deny".
        refit: False uses `model` and any transformers as they were fitted. A function then takes
            `(rows)`. True trains a fresh copy of a fitted model.
        features: The columns of its cleaned table that the model reads, and no others.
        name: What messages and reports call this system.

    Example:
        compare(loans, System(clean, model=v2, name="new"), baseline=System(clean, model=v1))
    """

    cleaning: Any = None
    _: KW_ONLY
    model: Any = None
    threshold: float | None = None
    selection_rate: float | None = None
    class_weight: str | Mapping[Any, float] | None = None
    dropped: str | None = None
    refit: bool | None = None
    features: Sequence[Hashable] | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.cleaning, System | Predictions):
            raise UsageError("A System's first argument is its cleaning, not another system.")
        if isinstance(self.features, str):
            raise UsageError(f"features= takes a list of columns: write [{self.features!r}].")
        CutOff(self.threshold, self.selection_rate)


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    """Scores or decisions that were made elsewhere. A missing one is a dropped person.

    Args:
        source: The name of a column of the data, which is then no feature, or an array or Series
            in the order of the data's rows.
        threshold: A score at or above it is favorable.
        selection_rate: Accept this top share of the rows instead. With neither, the values are
            decisions: the label's own values, or True for favorable.
        name: What messages and reports call this system. By default, the column's name.

    Example:
        assess(applicants, Predictions("score", threshold=650))
    """

    source: Any
    _: KW_ONLY
    threshold: float | None = None
    selection_rate: float | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        CutOff(self.threshold, self.selection_rate)

    def __repr__(self) -> str:
        return f"<Predictions: {self.name or self.column or 'an array'}>"

    @property
    def column(self) -> Any:
        """The name of the data's column that holds the predictions, if one does."""
        return self.source if isinstance(self.source, str | int) else None


@dataclass(frozen=True, eq=False)
class SystemSpec:
    """A system with all of its settings filled in."""

    given: System | Predictions
    settings: Settings
    cut_off: CutOff
    features: tuple[Hashable, ...] | None = None
    """The columns of its cleaned table that the model reads, if the system says."""

    @property
    def cleaning(self) -> Any:
        return self.given.cleaning if isinstance(self.given, System) else None

    @property
    def predictions(self) -> Predictions | None:
        return self.given if isinstance(self.given, Predictions) else None


def own_settings(system: Any) -> dict[str, Any]:
    """Return the settings that a system states itself. A plain cleaning states none."""
    if not isinstance(system, System | Predictions):
        return {}
    values = {name: getattr(system, name, None) for name in SYSTEM_SETTINGS}
    return {name: value for name, value in values.items() if value is not None}


def specify(system: Any, settings: Settings, like: SystemSpec | None = None) -> SystemSpec:
    """Fill in what a system or plain cleaning leaves out, from `like` or else from `settings`."""
    if not isinstance(system, System | Predictions):
        system = System(system)
    own = own_settings(system)
    cut_off = CutOff(settings.threshold, settings.selection_rate)
    if like is not None:
        if _needs_training(own.get("model")):
            own = {"refit": settings.refit} | own
        settings = like.settings
        cut_off = like.cut_off
    if "threshold" in own or "selection_rate" in own:
        cut_off = CutOff(system.threshold, system.selection_rate)
    if isinstance(system, System):
        settings = settings.overridden(own | vars(cut_off))
    features = getattr(system, "features", None)
    return SystemSpec(system, settings, cut_off, None if features is None else tuple(features))


def _needs_training(model: Any) -> bool:
    return isinstance(model, str) or (hasattr(model, "fit") and not is_fitted(model))


def specify_pair(system: Any, baseline: Any, settings: Settings) -> tuple[SystemSpec, SystemSpec]:
    """Fill in both sides of a comparison, and return the baseline first."""
    if own_settings(baseline).get("dropped") == "baseline":
        raise UsageError("A baseline has no other decision to keep. Use dropped='score' or 'deny'.")
    cleaned = specify(system, settings)
    pair = specify(baseline, settings, like=cleaned), cleaned
    trained = [side for side in pair if side.predictions is None]
    if len(trained) == 1 and trained[0].settings.model is None:
        raise UsageError(
            "Stored predictions need something real to be compared with. Pass other Predictions "
            "or a System that names its model= as the other side, or judge them alone with assess."
        )
    return pair
