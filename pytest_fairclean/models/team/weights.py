"""Fitting a team's estimator with row weights, wherever its classifier sits."""

from typing import Any

from ...arrays import Array
from ...errors import UsageError
from .estimators import estimators_in, is_a, members_of, name_of, pipeline_steps


def fit_weighted(estimator: Any, features: Any, target: Any, weights: Array | None) -> None:
    """Fit an unfitted copy, as a script would pass it `sample_weight`."""
    if weights is None:
        estimator.fit(features, target)
        return
    import sklearn

    argument = weight_argument(estimator)
    is_routing = sklearn.get_config()["enable_metadata_routing"]
    if argument is not None and not is_routing:
        estimator.fit(features, target, **{argument: weights})
        return
    with sklearn.config_context(enable_metadata_routing=True):
        _request_weights(estimator)
        estimator.fit(features, target, sample_weight=weights)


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
    if is_a(estimator, "VotingClassifier", "StackingClassifier", "CalibratedClassifierCV"):
        is_direct = all(weight_argument(member) == "sample_weight" for member in members)
        return "sample_weight" if is_direct else None
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    if members:
        inner = weight_argument(members[0])
        return inner if is_a(estimator, "BaseSearchCV") else None
    raise UsageError(
        "weight= and class_weight= need a model whose fit takes sample_weight, "
        f"and that of {name_of(estimator)} does not."
    )


def _request_weights(estimator: Any) -> None:
    """Route the weights to the classifiers, wherever the team has not said where they go."""
    from sklearn.metrics import get_scorer

    for part in estimators_in(estimator):
        if isinstance(getattr(part, "scoring", None), str):
            part.scoring = get_scorer(part.scoring).set_score_request(sample_weight=True)
        if not hasattr(part, "get_metadata_routing"):
            continue
        requests = part._get_metadata_request()
        for method in "fit", "score":
            if getattr(requests, method).requests.get("sample_weight", False) is None:
                wanted = hasattr(part, "predict")
                getattr(part, f"set_{method}_request")(sample_weight=wanted)
