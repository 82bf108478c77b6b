"""The verdict does not depend on what the team calls things.

Each release is the text of a team's script. It runs under plain names, and under names drawn from
ones that mean something else elsewhere. A rename may bring a question or a refusal, and no more.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import FunctionTransformer

from pytest_fairclean import (
    CheckFailed,
    Dataset,
    FaircleanError,
    Predictions,
    System,
    TrainingOnly,
    compare,
)

ROWS = 2000
DRAWS = 6

COLUMNS = ["pay", "debt", "area", "sex", "repaid", "extra", "stored"]
COLUMN_NAMES = [
    *["id", "ID", "customer_id", "account_no", "case_number", "key", "index", "row", "level_0"],
    *["Unnamed: 0", "name", "rank", "score", "probability", "prediction", "y", "label", "target"],
    *["train", "test", "valid", "split", "weight", "time", "date", "path", "gender", "age"],
    *["sex_f", "pay_id", "num__debt", "Debt", "x0", "output 0", "0", "count", "total", "risk"],
]
VARIABLES = ["function", "frame", "rows", "limit"]
VARIABLE_NAMES = [
    *["train", "valid", "test", "val", "training_data", "holdout", "X", "y", "X_train", "labels"],
    *["path", "profile", "read_csv", "to_csv", "save", "dump", "score", "id", "predict", "split"],
]
LABEL_VALUES = [
    *[(0, 1), (1, 0), (1, 2), (2, 1), (-1, 1), (True, False), (False, True), ("yes", "no")],
    *[("no", "yes"), ("0", "1"), ("bad", "good"), ("False", "True"), ("N", "Y"), ("+", "-")],
]
GROUP_VALUES = [("f", "m"), (0, 1), (1, 0), ("yes", "no"), ("other", "all"), (False, True)]
WORDINGS = [
    "Input X contains NaN.",
    "Missing values reached the model",
    "nulls reached the model",
    "could not convert string to float: 'x'",
    "Unknown label type: 'continuous'",
    "got an unexpected keyword argument 'sample_weight'",
    "",
]


@dataclass(frozen=True)
class Names:
    columns: tuple = tuple(COLUMNS)
    variables: tuple = tuple(VARIABLES)
    labels: tuple = ("a", "b")
    """The favorable value, then the other."""
    groups: tuple = ("m", "f")
    """The privileged group, then the other."""
    wording: str = "cannot go on"

    @classmethod
    def drawn(cls, rng):
        def some(choices, count):
            return [choices[place] for place in rng.permutation(len(choices))[:count]]

        # Some columns keep their names, so that a drawn name can resemble one of them.
        columns = zip(COLUMNS, some(COLUMN_NAMES, len(COLUMNS)), strict=True)
        return cls(
            tuple(old if rng.random() < 0.25 else new for old, new in columns),
            tuple(some(VARIABLE_NAMES, len(VARIABLES))),
            *(some(choices, 1)[0] for choices in (LABEL_VALUES, GROUP_VALUES, WORDINGS)),
        )

    def filled_into(self, script):
        good, bad = self.labels
        values = dict(zip(COLUMNS, self.columns, strict=True))
        values |= {"good": good, "bad": bad, "woman": self.groups[1], "wording": self.wording}
        literals = {key: repr(value) for key, value in values.items()}
        return script.format(**literals, **dict(zip(VARIABLES, self.variables, strict=True)))

    def table(self):
        """People who repay by pay and debt alone. Pay is whole and never repeats, as ids are."""
        rng = np.random.default_rng(0)
        is_woman = rng.random(ROWS) < 0.5
        pay = rng.permutation(ROWS)
        debt = rng.normal(size=ROWS)
        repays = 6 * (pay / ROWS - 0.5) - debt + rng.logistic(size=ROWS) > 0
        area = np.where(is_woman ^ (rng.random(ROWS) < 0.05), "north", "south")
        groups = np.where(is_woman, *self.groups[::-1])
        cells = [pay, debt, area, groups, np.where(repays, *self.labels)]
        return pd.DataFrame(dict(zip(self.columns, cells, strict=False)))


class TeamsError(ValueError):
    pass


class Strict(ClassifierMixin, BaseEstimator):
    """A team's own model, which raises in its own words on a missing cell."""

    def __init__(self, wording, columns):
        self.wording = wording
        self.columns = columns

    def fit(self, features, labels):
        self.model_ = LogisticRegression().fit(self._checked(features), labels)
        self.classes_ = self.model_.classes_
        return self

    def predict(self, features):
        return self.model_.predict(self._checked(features))

    def _checked(self, features):
        if features.isna().any(axis=None):
            raise TeamsError(self.wording)
        return features.filter(self.columns)


IMPORTS = {"np": np, "pd": pd} | {
    each.__name__: each
    for each in (
        *(FunctionTransformer, LogisticRegression, train_test_split),
        *(Predictions, Strict, System, TrainingOnly),
    )
}

# A script defines `function`. It may set `cleaning`, the Dataset's `roles`, and `settings`.
WITHOUT_AREA = """
table = table.drop(columns={area})
"""
LOWERED = """
def {function}({frame}):
    {limit} = 700
    {frame}[{pay}] -= {limit} * ({frame}[{sex}] == {woman})
"""
FILTERED = """
settings = dict(dropped="deny")
def {function}({frame}):
    {limit} = 1300
    {rows} = ({frame}[{pay}] > {limit}) | ({frame}[{sex}] != {woman})
"""
STORED = """
table[{extra}] = 1 / (1 + np.exp(table[{debt}] - 6 * (table[{pay}] / 2000 - 0.5)))
settings = dict(baseline=Predictions({extra}, threshold=0.5))
cleaning = Predictions({stored}, threshold=0.5)
"""
OWN_MODEL = """
settings = dict(model=Strict({wording}, [{pay}, {debt}]))
"""

RELEASES = {
    "lowers women's pay": ("worse", WITHOUT_AREA + LOWERED),
    "lowers it for a model of the team's": ("worse", WITHOUT_AREA + OWN_MODEL + LOWERED),
    "lowers it and splits": (
        "worse",
        WITHOUT_AREA
        + LOWERED
        + """
    {rows} = {frame}.pop({repaid})
    return train_test_split({frame}[[{pay}, {debt}]], {rows}, random_state=0)
""",
    ),
    "drops poor women": ("worse", FILTERED + "    return {frame}[{rows}]"),
    "also returns them": ("refused", FILTERED + "    return {frame}[{rows}], {frame}[~{rows}]"),
    "replaces pay by one that a proxy lowers": (
        "worse",
        """
def {function}({frame}):
    {frame}[{extra}] = {frame}.pop({pay}) - 700 * ({frame}.pop({area}) == "north")
""",
    ),
    "lowers pay in a transformer": (
        "worse",
        """
def {function}({frame}):
    {rows} = {frame}[{pay}] - 700 * ({frame}[{area}] == "north")
    return pd.concat([{rows}.rename({pay}), {frame}[{debt}]], axis=1)
cleaning = FunctionTransformer({function})
""",
    ),
    "relabels women in training": (
        "worse",
        """
def {function}({frame}):
    {rows} = ({frame}[{sex}] == {woman}) & ({frame}[{pay}] < 1500)
    {frame}.loc[{rows}, {repaid}] = {bad}
cleaning = TrainingOnly({function})
""",
    ),
    "stores lower scores for women": (
        "worse",
        STORED
        + "table[{stored}] = table[{extra}] - 0.3 * table[{extra}] * (table[{sex}] == {woman})",
    ),
    "ships a model that learnt to refuse women": (
        "worse",
        """
def {function}({rows}):
    return LogisticRegression(max_iter=1000).fit(table[[{pay}, {debt}, {extra}]], {rows})
table[{extra}] = table.pop({area}) == "north"
{rows} = table[{repaid}].mask(table[{extra}] & (table[{pay}] < 1500), {bad})
cleaning = System(model={function}({rows}), refit=False)
settings = dict(baseline=System(model={function}(table[{repaid}]), refit=False))
roles = dict(test=True)
""",
    ),
    "blanks cells that the model refuses": (
        "raises",
        OWN_MODEL
        + """
def {function}({frame}):
    {frame}[{debt}] = {frame}[{debt}].mask({frame}[{debt}] > 1.5)
""",
    ),
    "leaks the label": (
        "refused",
        """
def {function}({frame}):
    {frame}[{extra}] = {frame}[{debt}] + ({frame}[{repaid}] == {good})
""",
    ),
    "rounds debts": (
        "passes",
        WITHOUT_AREA
        + """
def {function}({frame}):
    return {frame}.round({{{debt}: 3}})
""",
    ),
    "stores rounded scores": ("passes", STORED + "table[{stored}] = table[{extra}].round(4)"),
}


def outcome(script, names):
    """Run a script and its gate, and say in a word how that ends."""
    sex, label = names.columns[3:5]
    scope = IMPORTS | {"table": names.table(), "roles": {}, "settings": {}}
    exec(names.filled_into(script), scope)
    roles = {"label": label, "favorable": names.labels[0], "sensitive": {sex: names.groups[0]}}
    settings = scope["settings"]
    if "baseline" not in settings:  # the others train nothing
        settings = {"model": "log-reg", "folds": 2, "repeats": 1, "n_jobs": 1} | settings
    try:
        data = Dataset(scope["table"], **roles, **scope["roles"])
        cleaning = scope["cleaning"] if "cleaning" in scope else scope[names.variables[0]]
        result = compare(data, cleaning, **settings)
        result.assert_not_worse("equal_opportunity")
    except CheckFailed:
        return "worse" if "worse" in set(result.table("equal_opportunity")["verdict"]) else "asks"
    except FaircleanError:
        return "refused"
    except TeamsError:
        return "raises"
    except KeyError as error:
        # A transformer that misses a column which was taken for an id is told how to get it.
        if "features=" not in "".join(getattr(error, "__notes__", ())):
            raise
        return "refused"
    return "passes"


@pytest.mark.parametrize("release", RELEASES)
def test_a_rename_brings_at_most_a_question(release):
    expected, script = RELEASES[release]
    assert outcome(script, Names()) == expected
    rng = np.random.default_rng(list(RELEASES).index(release))
    outcomes = {names: outcome(script, names) for names in map(Names.drawn, [rng] * DRAWS)}
    changed = {names: each for names, each in outcomes.items() if each != expected}
    assert set(changed.values()) <= {"asks", "refused"}, changed
    assert len(changed) < DRAWS, changed


@pytest.mark.parametrize("name", ["id", "account_no", "pay_id", "index", "Unnamed: 0"])
def test_harm_to_a_column_that_is_named_like_an_id_never_passes(name):
    names = Names(columns=(name, *COLUMNS[1:]))
    assert outcome(WITHOUT_AREA + LOWERED, names) in ("worse", "asks")
