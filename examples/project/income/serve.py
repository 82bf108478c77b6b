"""Score people with the saved model."""

import joblib


def predict(people):
    return joblib.load("model.joblib").predict_proba(people)[:, 1]
