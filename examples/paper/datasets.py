"""The five data sets of Guha et al. (ICDE 2023), with the columns that the authors used."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pytest_fairclean import Dataset

NAMES = ("adult", "folk", "credit", "german", "heart")

ADULT_COLUMNS = """age workclass fnlwgt education education-num marital-status occupation
relationship race sex capital-gain capital-loss hours-per-week native-country income""".split()  # noqa: SIM905
GERMAN_COLUMNS = """status month credit_history purpose credit_amount savings employment
investment_as_income_percentage personal_status other_debtors residence_since property age
installment_plans housing number_of_credits skill_level people_liable_for telephone foreign_worker
credit""".split()  # noqa: SIM905


@dataclass(frozen=True)
class Source:
    frame: pd.DataFrame
    roles: dict
    """The arguments of `Dataset`, but for `features`."""
    audited: list[str]
    """The columns of the paper's error audit."""
    not_modelled: list[str]

    @property
    def modelled(self) -> list[str]:
        return [name for name in self.audited if name not in self.not_modelled]

    def dataset(self, **changes) -> Dataset:
        """As the paper's models see it."""
        return Dataset(self.frame, **{"features": self.modelled, **self.roles, **changes})


def load(name: str, folder: Path) -> Source:
    frame, roles, unused, not_modelled = _READERS[name](Path(folder))
    # Every row is another person, even where two happen to be equal.
    frame = frame.assign(id=range(len(frame)))
    audited = [column for column in frame if column not in (*unused, "id", roles["label"])]
    return Source(frame, roles | {"id": "id"}, audited, [*roles["sensitive"], *not_modelled])


def _adult(folder):
    parts = [
        pd.read_csv(folder / file, names=ADULT_COLUMNS, skipinitialspace=True, comment="|")
        for file in ("adult.data", "adult.test")
    ]
    frame = pd.concat(parts, ignore_index=True)
    frame["income"] = frame["income"].str.rstrip(".")
    roles = {"label": "income", "favorable": ">50K", "sensitive": {"sex": "Male", "race": "White"}}
    return frame, roles, ["fnlwgt", "education-num"], ["age"]


def _folk(folder):
    roles = {"label": "PINCP", "favorable": 1, "sensitive": {"SEX": 1, "RAC1P": 0}}
    roles["categorical"] = ["COW", "SCHL", "MAR", "OCCP", "POBP", "RELP", "SEX", "RAC1P"]
    return pd.read_parquet(folder / "acs-income-ca.parquet"), roles, [], ["AGEP"]


def _credit(folder):
    roles = {"label": "SeriousDlqin2yrs", "favorable": 0, "sensitive": {"age": lambda a: a > 30}}
    return pd.read_csv(folder / "cs-training.csv.zip", index_col=0), roles, [], []


def _german(folder):
    frame = pd.read_csv(
        folder / "german.data", sep=" ", names=GERMAN_COLUMNS, na_values=["A65", "A124"]
    )
    roles = {"label": "credit", "favorable": 1, "sensitive": {"age": lambda age: age > 25}}
    return frame, roles, [], ["personal_status"]


def _heart(folder):
    roles = {"label": "cardio", "favorable": 1, "sensitive": {"gender": 1}}
    roles["categorical"] = ["gender", "smoke", "alco", "active"]
    return pd.read_csv(folder / "cardio.csv", sep=";"), roles, [], ["age"]


_READERS = dict(zip(NAMES, (_adult, _folk, _credit, _german, _heart), strict=True))
