"""The two kinds of system that users describe, and how their open settings are filled in."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from ...errors import UsageError
from ...models.external import ModelMaker
from ...models.team.estimators import is_fitted
from ...settings import Settings
from .cut_off import CutOff

SYSTEM_SETTINGS = (
    *("model", "refit", "class_weight", "dropped"),
    *("threshold", "selection_rate", "higher_is_better"),
)
ONLY_BLANKS_ARE_APPROVED = (
    "dropped='approve' is for the blanks in Predictions. For the people whom a cleaning drops, "
    "use 'score', 'baseline' or 'deny'."
)


@dataclass(frozen=True, eq=False)
class System:
    """A cleaning, a model and a cut-off, which together turn rows into decisions.

    What is left out comes from the call's settings. A side that names no model takes the
    other side's. A cut-off, `class_weight` or `features` that just one side states is tried both
    ways: on that side alone, and on both.

    Args:
        cleaning: A function, transformer, `Cleaning`, `Cleaned`, `TrainingOnly` or a list of them.
        model: "log-reg", "knn", "xgboost", or for amounts "linear". Or an estimator, a Pipeline,
            a `Trainer`, or a function `(train, test)` that returns scores or decisions.
        threshold: The score of the favorable outcome from which a decision is favorable.
        selection_rate: Accept this top share of the rows instead.
        higher_is_better: False if the threshold, and a model function's scores, are of the
            unfavorable outcome. A risk below the threshold is then favorable.
        class_weight: "balanced", label value -> weight, or `{}` for none.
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
    higher_is_better: bool | None = None
    class_weight: str | Mapping[Any, float] | None = None
    dropped: str | None = None
    refit: bool | None = None
    features: Sequence[Hashable] | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.cleaning, System | Predictions):
            raise UsageError("A System's first argument is its cleaning, not another system.")
        if self.dropped == "approve":
            raise UsageError(ONLY_BLANKS_ARE_APPROVED)
        if isinstance(self.features, str):
            raise UsageError(f"features= takes a list of columns: write [{self.features!r}].")
        CutOff(self.threshold, self.selection_rate)


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    """Scores or decisions that were made elsewhere. A missing one is a dropped person.

    Args:
        source: The name of a column of the data, or an array or Series in the order
            of the data's rows.
        threshold: A score at or above it is favorable.
        selection_rate: Accept this top share of the rows instead. With neither, the values are
            decisions: the label's own values, or True for favorable.
        higher_is_better: False if the scores are risks, so that one below the threshold is
            favorable. Left out, the labels settle it. Without labels, both ways are tried.
        dropped: What became of the people without a value: "deny", "approve" or "baseline".
        name: What messages and reports call this system. By default, the column's name.

    Example:
        assess(applicants, Predictions("score", threshold=650))
    """

    source: Any
    _: KW_ONLY
    threshold: float | None = None
    selection_rate: float | None = None
    higher_is_better: bool | None = None
    dropped: str | None = None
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
    unsaid: frozenset[str] = frozenset()
    """Those of "cut_off", "class_weight" and "features" that may be the other side's."""
    follows_other_side: bool = False
    """Whether it is a plain baseline, which runs under the other side's settings."""
    other_has_cut_off: bool = False
    keeps_fitted_columns: bool = True
    """Whether a model that is fitted afresh reads the columns of its last fit."""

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
    own = own_settings(system)
    is_plain = not isinstance(system, System | Predictions)
    if is_plain:
        system = System(system)
    unsaid = {"cut_off", "class_weight", "features"}
    if like is not None and is_plain:
        settings = like.settings
        unsaid = {"features"}
    elif like is not None and isinstance(system, System):
        own = _inherited(own, like.settings) | own
    settings = settings.overridden(own)
    cut_off = CutOff.of(settings)
    features = None
    if isinstance(system, System) and system.features is not None:
        features = tuple(system.features)
    said = {"cut_off": cut_off or None, "class_weight": settings.class_weight, "features": features}
    unsaid -= {name for name, value in said.items() if value is not None}
    if settings.class_weight == {}:
        settings = replace(settings, class_weight=None)
    if settings.dropped == "approve" and isinstance(system, System):
        settings = replace(settings, dropped=None)
    follows = is_plain and like is not None
    return SystemSpec(system, settings, cut_off, features, frozenset(unsaid), follows)


def _inherited(own: Mapping[str, Any], other: Settings) -> dict[str, Any]:
    """List what a baseline system takes from the other side: the model, and how it is run."""
    if "model" in own:
        return {} if _needs_training(own["model"]) else {"refit": other.refit}
    taken = {"model": other.model, "refit": other.refit}
    if gives_raw_scores(other.model):
        taken["higher_is_better"] = other.higher_is_better
    return taken


def gives_raw_scores(model: Any) -> bool:
    """Tell a function, whose scores may run either way, from a model that has classes."""
    is_function = callable(model) and not (hasattr(model, "fit") or hasattr(model, "predict"))
    return is_function or isinstance(model, ModelMaker)


def _needs_training(model: Any) -> bool:
    return isinstance(model, str) or (hasattr(model, "fit") and not is_fitted(model))


def with_baselines_model(system: Any, baseline: Any, settings: Settings) -> Settings:
    """Give a system the model that only its baseline names, rather than our default one."""
    theirs = own_settings(baseline)
    if "model" in own_settings(system) or settings.model is not None or "model" not in theirs:
        return settings
    if not gives_raw_scores(theirs["model"]):
        theirs.pop("higher_is_better", None)
    shared = theirs.keys() & {"model", "refit", "higher_is_better"}
    return settings.overridden({name: theirs[name] for name in shared})


def specify_pair(system: Any, baseline: Any, settings: Settings) -> tuple[SystemSpec, SystemSpec]:
    """Fill in both sides of a comparison, and return the baseline first."""
    if own_settings(baseline).get("dropped") == "baseline":
        raise UsageError("A baseline has no other decision to keep. Use dropped='score' or 'deny'.")
    cleaned = specify(system, with_baselines_model(system, baseline, settings))
    before = specify(baseline, settings, like=cleaned)
    pair = (
        replace(before, other_has_cut_off=bool(cleaned.cut_off)),
        replace(cleaned, other_has_cut_off=bool(before.cut_off)),
    )
    trained = [side for side in pair if side.predictions is None]
    if len(trained) == 1 and trained[0].settings.model is None:
        raise UsageError(
            "Stored predictions need something real to be compared with. Pass other Predictions "
            "or a System that names its model= as the other side, or judge them alone with assess."
        )
    return pair
