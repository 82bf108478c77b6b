"""Train the income model on data/census.csv, and save it."""

import tomllib
from pathlib import Path

import joblib
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

settings = tomllib.loads(Path("settings.toml").read_text("utf-8"))
people = pd.read_csv("data/census.csv")
encoder = OneHotEncoder(
    min_frequency=settings["rarest_level"], handle_unknown="infrequent_if_exist"
)
columns = make_column_transformer(
    (StandardScaler(), ["age", "education-num", "capital-gain", "hours-per-week"]),
    (encoder, ["workclass", "occupation", "relationship"]),
)
model = make_pipeline(columns, LogisticRegression(max_iter=1000))
joblib.dump(model.fit(people, people.pop("income") == ">50K"), "model.joblib")
