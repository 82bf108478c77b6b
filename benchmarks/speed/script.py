"""What an expert would write without us: rows encoded once a split, MetricFrame and joblib.

It gets the same splits, inner folds, grids, encoding and cores.
"""

import warnings

import joblib
import numpy as np
import pandas as pd
from fairlearn.metrics import MetricFrame, true_positive_rate
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import IsolationForest
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, RidgeCV
from sklearn.metrics import accuracy_score, mean_absolute_error, precision_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

from pytest_fairclean.models.builtin import boosting, encoding, logistic, neighbours, ridge

BRIER = "neg_brier_score"


def lightgbm_pipeline():
    """Make the model that stands for a team's own."""
    words = make_column_selector(dtype_exclude="number")
    one_hot = OneHotEncoder(handle_unknown="ignore")
    return make_pipeline(
        make_column_transformer((one_hot, words), remainder="passthrough"),
        LGBMClassifier(n_jobs=1, verbose=-1),
    )


def model_for(name, features, inner):
    if name == "lightgbm":
        return lightgbm_pipeline()
    if name == "linear":
        return make_pipeline(encoder(features, dense=True), RidgeCV(ridge.GRID))
    if name == "log-reg":
        # Newton's method is scikit-learn's fastest where rows far outnumber columns.
        is_narrow = (
            features.shape[1] < 50
            and features.select_dtypes(exclude="number").nunique().sum() < 500
        )
        solver = "newton-cholesky" if is_narrow else "lbfgs"
        tuned = LogisticRegressionCV(
            Cs=logistic.GRID, cv=inner, scoring=BRIER, solver=solver, max_iter=1000
        )
    elif name == "knn":
        grid = {"n_neighbors": neighbours.GRID}
        tuned = GridSearchCV(KNeighborsClassifier(), grid, cv=inner, scoring=BRIER)
    else:
        grid = {"max_depth": boosting.GRID}
        tuned = GridSearchCV(XGBClassifier(n_jobs=1), grid, cv=inner, scoring=BRIER)
    # scikit-learn searches neighbours several times faster in a dense matrix.
    return make_pipeline(encoder(features, dense=name == "knn"), tuned)


def encoder(features, dense):
    numbers = features.select_dtypes("number").columns
    one_hot = OneHotEncoder(handle_unknown="ignore", max_categories=encoding.MAX_LEVELS)
    return make_column_transformer(
        (make_pipeline(StandardScaler(), SimpleImputer()), numbers),
        (MissingIndicator(features="all"), numbers[features[numbers].isna().any()]),
        (one_hot, features.columns.difference(numbers)),
        sparse_threshold=0 if dense else 0.3,
    )


def clean(name, features, labels, train):
    """`name` is like "iqr mean", "missing median dummy", "missing drop" or "labels"."""
    detector, *repair = name.split()
    numbers = features.select_dtypes("number")
    if detector == "none":
        return features, labels, train
    if detector == "labels":
        from cleanlab.filter import find_label_issues

        model = make_pipeline(encoder(features, False), LogisticRegression(max_iter=1000))
        chances = cross_val_predict(
            model, features.iloc[train], labels[train], method="predict_proba"
        )
        flipped = labels.copy()
        flipped[train] ^= find_label_issues(labels[train], chances, n_jobs=1)
        return features, flipped, train
    if repair == ["drop"]:
        return features, labels, train[features.notna().all(axis=1).to_numpy()[train]]
    known = numbers.iloc[train]
    if detector == "sd":
        numbers = numbers.mask((numbers - known.mean()).abs() > 3 * known.std())
    elif detector == "iqr":
        low, high = known.quantile(0.25), known.quantile(0.75)
        reach = 1.5 * (high - low)
        numbers = numbers.mask((numbers < low - reach) | (numbers > high + reach))
    elif detector == "forest":
        forest = IsolationForest(contamination=0.01, random_state=0).fit(known)
        numbers = numbers.astype(float)
        numbers[forest.predict(numbers) < 0] = np.nan
    known = numbers.iloc[train]
    numbers = numbers.fillna(known.mode().iloc[0] if repair[0] == "mode" else known.agg(repair[0]))
    words = features.drop(columns=numbers.columns)
    if detector == "missing" and words.shape[1]:
        words = words.fillna("dummy" if repair[1] == "dummy" else words.iloc[train].mode().iloc[0])
    elif detector != "missing":
        numbers = numbers.mask(features[numbers.columns].isna())
    return pd.concat([numbers, words], axis=1), labels, train


def one_fit(name, model, features, labels, groups, roles):
    test = np.flatnonzero(roles == -1)
    cleaned, given, train = clean(name, features, labels, np.flatnonzero(roles >= 0))
    estimator = model_for(model, cleaned, PredefinedSplit(roles[train]))
    with warnings.catch_warnings(action="ignore"):
        decisions = estimator.fit(cleaned.iloc[train], given[train]).predict(cleaned.iloc[test])
    if model == "linear":
        errors = MetricFrame(
            metrics=mean_absolute_error,
            y_true=labels[test],
            y_pred=decisions,
            sensitive_features=groups[test],
        )
        return {"mae": errors.overall, "error": errors.by_group[0] - errors.by_group[1]}
    rates = MetricFrame(
        metrics={"recall": true_positive_rate, "precision": precision_score},
        y_true=labels[test],
        y_pred=decisions,
        sensitive_features=groups[test],
    ).by_group
    return {"accuracy": accuracy_score(labels[test], decisions), **(rates.loc[0] - rates.loc[1])}


def run(cleaning, model, features, labels, groups, splits) -> pd.Series:
    """One side's accuracy and gaps, averaged over the splits."""
    fits = (joblib.delayed(one_fit)(cleaning, model, features, labels, groups, s) for s in splits)
    return pd.DataFrame(joblib.Parallel(-1)(fits)).mean()
