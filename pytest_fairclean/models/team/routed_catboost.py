"""CatBoost's estimators, made to ask for row weights. Metadata routing would pass them none."""

from typing import Any

import catboost  # type: ignore[import-untyped]
from sklearn.utils.metadata_routing import MetadataRequest


class _AsksForWeights:
    def get_metadata_routing(self) -> Any:
        request = MetadataRequest(owner=type(self).__name__)
        request.fit.add_request(param="sample_weight", alias=True)
        return request


class CatBoostClassifier(_AsksForWeights, catboost.CatBoostClassifier):  # type: ignore[misc]
    pass


class CatBoostRegressor(_AsksForWeights, catboost.CatBoostRegressor):  # type: ignore[misc]
    pass


ROUTED = {
    catboost.CatBoostClassifier: CatBoostClassifier,
    catboost.CatBoostRegressor: CatBoostRegressor,
}
