"""Each error's advice works. Code that an error prints is run as it is printed."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.over_sampling import SMOTE
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import TargetEncoder

from pytest_fairclean import Cleaned, Dataset, FaircleanError, Project, TrainingOnly, audit, compare
from pytest_fairclean.cleaning.plan import plan_of

from ....git_support import commit, write
from ....support import dataset, quick
from .test_shapes import (
    EXPECTED,
    NUMBERS,
    ROWS,
    assert_has,
    clean,
    cleaned,
    people,
    source,
    with_polars,
    x_and_y,
)

IMPORTS = {"pd": pd, "pl": pl, "Path": Path, "SMOTE": SMOTE}
IMPORTS |= {"Cleaned": Cleaned, "TrainingOnly": TrainingOnly}
EVERYONE = people()[NUMBERS].fillna(50.0)


def refusal(cleaning, run=cleaned, **roles):
    with pytest.raises(FaircleanError) as error:
        run(cleaning, **roles)
    return str(error.value)


def offered(function, run=cleaned, blank="...", **names):
    """The cleanings that the error for `function` prints, each on an indented line."""
    names = IMPORTS | {function.__name__: function, "your_function": function} | names
    found = []
    for line in re.findall(r"(?m)^    (.*)$", refusal(function, run)):
        code = line.replace("...", blank)
        exec(code if code.startswith("def ") else f"cleaning = {code}", names)
        found.append(names["cleaning"])
    return found


def kept_and_dropped(train):
    train = train.drop(columns="job").fillna({"income": 50.0})
    valid = train["noise"] < 1
    return train[valid], train[~valid]


def with_their_labels(frame):
    kept, dropped = kept_and_dropped(frame)
    return kept[NUMBERS], dropped[NUMBERS], kept["repaid"], dropped["repaid"]


@dataclass
class Sorted:
    good: pd.DataFrame
    bad: pd.DataFrame


def in_polars(frame: pl.DataFrame):
    rest = frame.filter(pl.col("noise") >= 1).drop("job").fill_null(50.0)
    return with_polars(frame), rest


def from_a_path(file: Path):
    return kept_and_dropped(pd.read_csv(file.absolute()))


@pytest.mark.parametrize(
    "function",
    [
        kept_and_dropped,
        with_their_labels,
        in_polars,
        from_a_path,
        lambda frame: dict(zip(["train", "test"], kept_and_dropped(frame), strict=True)),
        lambda frame: Sorted(*kept_and_dropped(frame)),
        lambda X, y: tuple((f[NUMBERS], f["repaid"]) for f in kept_and_dropped(X.assign(repaid=y))),
    ],
)
def test_two_tables_get_a_wrapper_for_each_reading(function):
    first, second, both = offered(function)
    assert_has(cleaned(first), EXPECTED)
    assert_has(cleaned(second), EVERYONE.drop(index=EXPECTED.index))
    assert_has(cleaned(both), EVERYONE)


def test_a_random_cut_of_one_group_is_no_split():
    def thinned(frame):
        goes = (frame["sex"] == "female") & (np.random.default_rng(0).random(len(frame)) < 0.8)
        kept, dropped = frame[~goes], frame[goes]
        return kept[NUMBERS], kept["repaid"], dropped[NUMBERS], dropped["repaid"]

    assert "several ways" in refusal(thinned)


def test_two_versions_of_the_same_rows_get_a_wrapper_each():
    raw, tidy = offered(lambda frame: {"raw": frame, "clean": clean(frame)})
    assert len(cleaned(raw)) == ROWS
    assert_has(cleaned(tidy), EXPECTED)


def test_a_third_table_from_train_and_test():
    def prepare(train, test):
        return clean(train), clean(test), kept_and_dropped(test)[1]

    assert_has(cleaned(offered(prepare)[0]), EXPECTED)


def test_two_tables_from_train_and_test_must_be_its_sides():
    def prepare(train, test):
        return kept_and_dropped(pd.concat([train, test]))

    assert "mixes training and test rows" in refusal(prepare)


@pytest.mark.parametrize(
    "function",
    [
        lambda f: (clean(f), (clean(f)["debt"] > 20).to_numpy()),
        lambda f: (*x_and_y(f), np.linspace(1, 2, len(clean(f)))),
        lambda f: (x_and_y(f)[0], clean(f)["debt"] > 20),
    ],
)
def test_a_vector_that_may_be_labels_or_weights_is_not_ignored(function):
    (without,) = offered(function)
    assert_has(cleaned(without), EXPECTED)


def limited(frame, limit):
    return clean(frame[frame["noise"] < limit])


def separated(path, *, sep):
    return clean(pd.read_csv(path, sep=sep))


def path_comes_second(verbose=False, path="in.csv"):
    return clean(pd.read_csv(path))


@pytest.mark.parametrize(
    ("function", "blank"), [(limited, "1"), (separated, "','"), (path_comes_second, "")]
)
def test_other_parameters_are_filled_in(function, blank):
    assert_has(cleaned(offered(function, blank=blank)[0]), EXPECTED)


def two_files(source, target):
    clean(pd.read_csv(source)).to_csv(target, index=False)


def two_path_objects(source: Path, target: Path, /):
    two_files(source.absolute(), target.absolute())


@pytest.mark.parametrize("stage", [two_files, two_path_objects])
def test_a_stage_from_file_to_file_is_read_back(stage):
    assert_has(cleaned(offered(stage)[-1]), EXPECTED)


def test_a_stage_with_its_own_output_is_read_back(tmp_path):
    def stage(path):
        two_files(path, tmp_path / "out.csv")

    (wrapper,) = offered(stage, blank="output", output=tmp_path / "out.csv")
    assert_has(cleaned(wrapper), EXPECTED)


def test_a_loader_without_a_parameter_is_judged_by_its_result():
    frame = people().assign(key=range(ROWS))

    def load():
        return clean(frame)

    (stored,) = offered(load, blank="'key'")
    assert_has(cleaned(stored, frame, id="key"), EXPECTED)


def stage_of_a_config(config_path):
    two_files(*Path(config_path).read_text().split())


@pytest.mark.parametrize(
    "script",
    ["prepare.py", people, stage_of_a_config, lambda path: None, lambda path: clean(people())],
)
def test_scripts_and_stages_are_pointed_to_project(script):
    with pytest.raises(Exception, match=r"use Project\("):
        cleaned(script)


STAGE = """
import pandas as pd
source, target = open("stage.cfg").read().split()
frame = pd.read_csv(source)
frame["debt"].groupby(frame["repaid"]).{average}().to_csv(target)
"""


def test_a_stage_of_a_config_runs_as_a_project(tmp_path):
    def predict(rows):
        usual = pd.read_csv("usual.csv", index_col=0)["debt"]
        return (rows["debt"] - usual["yes"]).abs() < (rows["debt"] - usual["no"]).abs()

    commit(tmp_path, {"stage.py": STAGE.format(average="mean"), "stage.cfg": "in.csv usual.csv"})
    write(tmp_path, {"stage.py": STAGE.format(average="median")})
    frame = people()
    project = Project(train="python stage.py", data="in.csv", predict=predict, repo=tmp_path)
    data = dataset(frame, test=frame.index >= 160)
    result = compare(data, project, baseline=project.at("main"), repeats=1)
    usual = frame[:160].groupby("repaid")["debt"].median()
    expected = frame["debt"][160:] < usual.mean()
    assert result.predictions.sort_values("row")["cleaned"].tolist() == expected.tolist()


def test_a_path_that_is_tried_last_hides_no_error():
    with pytest.raises(ValueError, match="no such"):
        cleaned(lambda f: f if isinstance(f, str) else int("no such number"))


def fill_both(train, test):
    return clean(train), clean(test)


def fill_features(X_train, X_test):
    return clean(X_train), clean(X_test)


def fill_files(train_path, test_path):
    return fill_both(pd.read_csv(train_path), pd.read_csv(test_path))


@pytest.mark.parametrize("function", [fill_both, fill_features, fill_files])
def test_a_function_of_two_tables_where_there_is_no_split(function, tmp_path):
    def frozen(cleaning):
        return plan_of(cleaning, source(), refit=False).start

    def audited(cleaning):
        return audit(dataset(people()), cleaning)

    people().to_csv(path := tmp_path / "train.csv", index=False)
    rows = path if function is fill_files else people()
    assert_has(frozen(*offered(function, frozen, your_training_rows=rows)), EXPECTED)
    pd.testing.assert_frame_equal(audited(*offered(function, audited)).flags, audited(clean).flags)


def oversample(frame):
    return pd.concat([frame, frame[frame["repaid"] == "no"]])


def test_a_function_that_only_resamples_goes_into_training_only():
    table = cleaned(offered(oversample)[0])
    refused = (people()["repaid"] == "no")[np.arange(ROWS) % 3 > 0]
    assert len(table) == ROWS + refused.sum()


@pytest.mark.parametrize("takes_split", [False, True])
def test_resampling_inside_a_function_becomes_a_step_of_its_own(takes_split):
    resamples = True

    def after_split(train, test):
        train, test = (part.fillna({"income": 50.0}) for part in (train, test))
        features, labels = train[NUMBERS], train["repaid"]
        if resamples:
            features, labels = SMOTE(random_state=0).fit_resample(features, labels)
        return features, test[NUMBERS], labels, test["repaid"]

    def whole(frame):
        return after_split(*train_test_split(frame, random_state=0))

    function = after_split if takes_split else whole
    (steps,) = offered(function)
    assert "TrainingOnly(" in refusal(function, lambda step: cleaned(TrainingOnly(step)))
    resamples = False
    table = cleaned(steps)
    assert table.labels[table.training].mean() == 0.5
    assert (~table.training).sum() == ROWS / 3


def relabel(frame):
    return frame.assign(repaid=frame["repaid"].mask(frame["debt"] > 25, "no"))


def drop_by_label(frame):
    return frame[(frame["repaid"] == "yes") | (frame["debt"] > 18)]


def with_hint(frame):
    return frame.assign(hint=frame["debt"] * (frame["repaid"] == "yes"))


def with_rates(frame):
    rates = (frame["repaid"] == "yes").groupby(frame["job"]).mean()
    return frame.assign(job=frame["job"].map(rates))


def split_unevenly(frame):
    return {"parts": unevenly(*train_test_split(frame, random_state=0))}


def unevenly(train, test):
    return train.fillna({"income": 50.0}), test.fillna({"income": 0.0})


def with_dummies(train, test):
    test = test[test["job"] != "chef"]
    return tuple(pd.get_dummies(part, columns=["job"]) for part in (train, test))


def with_the_same_dummies(train, test):
    train, test = with_dummies(train, test)
    return train, test.reindex(columns=train.columns, fill_value=False)


def sampled(seed):
    return lambda frame: frame.sample(frac=0.9, random_state=np.random.default_rng(seed))


def merging(jobs):
    return lambda frame: frame.merge(pd.DataFrame({"job": jobs, "grade": 1}), how="left")


def doubled(frame):
    return (2 * frame[NUMBERS]).join(frame["key"]).dropna().reset_index(drop=True)


IN_WORDS = {
    "Move that step into TrainingOnly": (relabel, [TrainingOnly(relabel), clean]),
    "because of their label": ([drop_by_label, clean], [TrainingOnly(drop_by_label), clean]),
    "write a transformer": (with_rates, TargetEncoder()),
    "name them in ignore=": (with_hint, with_hint, {"ignore": ["hint"]}),
    "as a function of (train, test)": (split_unevenly, unevenly),
    "reindex the test table": (with_dummies, with_the_same_dummies),
    "Give its random steps a seed": (sampled(None), sampled(0)),
    "make that table's keys unique": (merging(["chef", "chef"]), merging(["chef"])),
    "Dataset(id=...)": (doubled, doubled, {"id": "key"}),
    "[clean, TrainingOnly(...)]": (
        TrainingOnly(lambda frame: oversample(clean(frame))),
        [clean, TrainingOnly(oversample)],
    ),
}


@pytest.mark.parametrize("advice", IN_WORDS)
def test_advice_in_words(advice):
    def judged(cleaning, roles=()):
        frame = people().assign(key=[f"k{row}" for row in range(ROWS)])
        return quick(dataset(frame, **dict(roles)), cleaning, dropped="deny", n_jobs=1)

    refused, *followed = IN_WORDS[advice]
    assert advice in refusal(refused, judged)
    assert len(judged(*followed).predictions) == ROWS


def test_advice_on_amounts():
    amounts = Dataset(
        people().dropna()[[*NUMBERS, "sex"]],
        label="debt",
        task="regression",
        favorable="lower",
        sensitive={"sex": "male"},
    )

    def judged(cleaning, model=None):
        return quick(amounts, cleaning, model=model or LinearRegression(), n_jobs=1)

    def cap(frame):
        return frame.assign(debt=frame["debt"].clip(upper=27))

    def logarithm(frame):
        return frame.assign(debt=np.log(frame["debt"]))

    assert "move that step into TrainingOnly" in refusal(cap, judged)
    assert "TransformedTargetRegressor" in refusal(logarithm, judged)
    model = TransformedTargetRegressor(func=np.log, inverse_func=np.exp)
    for result in judged(TrainingOnly(cap)), judged([], model):
        assert len(result.predictions) == len(people().dropna())
