"""Fitting a team's estimator with row weights, wherever its classifier sits."""

from typing import Any

from ...arrays import Array
from ...authorship import library_of
from ...errors import UsageError
from .estimators import (
    estimators_in,
    is_search,
    is_sklearn,
    library_parts,
    members_of,
    model_name,
    name_of,
    pipeline_steps,
)


def fit_weighted(estimator: Any, features: Any, target: Any, weights: Array | None) -> None:
    """Fit an unfitted copy, as a script would pass it `sample_weight`."""
    if weights is None:
        estimator.fit(features, target)
        return
    import sklearn

    argument = weight_argument(estimator)
    has_others = len(estimators_in(estimator)) > 1
    if argument is None or (has_others and sklearn.get_config()["enable_metadata_routing"]):
        with sklearn.config_context(enable_metadata_routing=True):
            if (obstacle := _outside_routing(estimator)) is None:
                _request_weights(estimator)
                estimator.fit(features, target, sample_weight=weights)
                return
        if argument is None:
            raise UsageError(
                f"weight= and class_weight= cannot reach {name_of(obstacle)} inside "
                f"{model_name(estimator)}, as it takes no part in scikit-learn's metadata routing. "
                "Give model= a function of (train, test) that passes the weights itself."
            )
    with sklearn.config_context(enable_metadata_routing=False):
        estimator.fit(features, target, **{argument: weights})


def weight_argument(estimator: Any) -> str | None:
    """Name the argument of `fit` for the weights, or None if only metadata routing gets there."""
    from sklearn.utils.validation import has_fit_parameter

    if steps := pipeline_steps(estimator):
        if any(hasattr(step, "fit_resample") for step in steps):
            raise UsageError(
                "weight= and class_weight= cannot follow rows through a sampler in the model. "
                "Put the sampler into both the cleaning and baseline= instead."
            )
        inner = weight_argument(steps[-1])
        return inner and f"{estimator.steps[-1][0]}__{inner}"
    members = members_of(estimator)
    is_ensemble = is_sklearn(
        estimator,
        "VotingClassifier",
        "VotingRegressor",
        "StackingClassifier",
        "StackingRegressor",
        "CalibratedClassifierCV",
    )
    if is_ensemble:
        is_direct = all(weight_argument(member) == "sample_weight" for member in members)
        return "sample_weight" if is_direct else None
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    if members:
        inner = weight_argument(members[0])
        return inner if is_search(estimator) else None
    raise UsageError(
        "weight= and class_weight= need a model whose fit takes sample_weight, "
        f"and that of {name_of(estimator)} does not."
    )


def _outside_routing(estimator: Any) -> Any:
    """Find a model inside that routing would refuse or, worse, leave unweighted."""
    for part in reversed(estimators_in(estimator)):
        try:
            if hasattr(part, "get_metadata_routing"):
                part.get_metadata_routing()
            elif hasattr(part, "predict") and library_of(part) != "catboost":
                return part
        except NotImplementedError:
            return part
    return None


def _request_weights(estimator: Any) -> None:
    """Route the weights to the classifiers, wherever the team has not said where they go."""
    for part in estimators_in(estimator):
        if library_of(part) == "catboost":
            from .routed_catboost import ROUTED

            part.__class__ = ROUTED[type(part)]
        elif hasattr(part, "get_metadata_routing"):
            requests = part._get_metadata_request()
            for method in "fit", "score":
                if _is_unsaid(getattr(requests, method)):
                    wanted = hasattr(part, "predict")
                    getattr(part, f"set_{method}_request")(sample_weight=wanted)
    for part in library_parts(estimator):
        if hasattr(part, "cv") and hasattr(part, "scoring"):
            part.scoring = _weighted_scorer(part.scoring)


def _weighted_scorer(scoring: Any) -> Any:
    from sklearn.metrics import get_scorer, get_scorer_names

    if isinstance(scoring, dict):
        return {name: _weighted_scorer(each) for name, each in scoring.items()}
    if isinstance(scoring, list | tuple):
        return {name: _weighted_scorer(name) for name in scoring}
    if scoring in get_scorer_names():
        scoring = get_scorer(scoring)
    if hasattr(scoring, "set_score_request") and _is_unsaid(scoring.get_metadata_routing().score):
        scoring.set_score_request(sample_weight=True)
    return scoring


def _is_unsaid(method: Any) -> bool:
    return method.requests.get("sample_weight", False) is None
