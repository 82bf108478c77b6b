"""Teams' own cleanings work unchanged, and the five rules hold for them."""

from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline as sampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, TargetEncoder

from pytest_fairclean import (
    Cleaned,
    Cleaning,
    CleaningError,
    DropRows,
    FlipLabels,
    Impute,
    LabelErrors,
    MissingValues,
    TrainingOnly,
    UsageError,
)
from pytest_fairclean.cleaning.plan import plan_of
from pytest_fairclean.cleaning.table import Table
from pytest_fairclean.data.dataset import parsed

from ...support import FILL, assert_same, dataset, last_check, loans, quick

NUMBERS = ["income", "debt", "savings", "noise"]


def fill(frame):
    return frame.fillna({"income": 50.0})


@pytest.fixture(scope="module")
def filled():
    return quick(loans(), fill)


def features_after(cleaning, data=None):
    return plan_of(cleaning, Table.of(parsed(data or dataset()), 0)).start.features


def in_place(frame):
    frame.loc[frame["income"].isna(), "income"] = 50.0
    return frame


def with_lookup(frame):
    lookup = pd.DataFrame({"sex": ["female", "male"], "title": ["Ms", "Mr"]})
    return lookup.merge(fill(frame), on="sex")


def rebuilt_from_arrays(frame):
    numbers = pd.DataFrame(fill(frame)[NUMBERS].to_numpy(), columns=NUMBERS)
    return numbers.assign(job=frame["job"].to_numpy())


LIKE_FILL = {
    "in place": in_place,
    "sorts": lambda f: fill(f).sort_values("debt"),
    "sorts and resets": lambda f: fill(f).sort_values("debt").reset_index(drop=True),
    "sorts, resets and sorts": lambda f: (
        fill(f).sort_values("debt", ignore_index=True).sort_values("noise")
    ),
    "shuffles without a seed": lambda f: fill(f).sample(frac=1).reset_index(drop=True),
    "keeps the old index as a column": lambda f: fill(f).sort_values("debt").reset_index(),
    "merges a lookup table": with_lookup,
    "rebuilds the frame": rebuilt_from_arrays,
    "maps the label": lambda f: fill(f).assign(repaid=f["repaid"].map({"yes": 1, "no": 0})),
    "renames the label": lambda f: fill(f).rename(columns={"repaid": "target"}),
    "recodes the label anew": lambda f: fill(f).assign(y=f.pop("repaid") == "no"),
    "drops the label": lambda f: fill(f).drop(columns="repaid"),
    "drops duplicates": lambda f: fill(f).drop_duplicates().reset_index(drop=True),
    "renames every column": lambda f: fill(f).rename(columns=str.upper),
    "drops the sensitive column": lambda f: fill(f).drop(columns="sex"),
    "a list": [lambda f: f.sort_values("debt"), fill],
}


@pytest.mark.parametrize("form", LIKE_FILL)
def test_what_else_a_function_does_changes_nothing(filled, form):
    frame = loans()
    assert_same(quick(dataset(frame, ignore=["sex", "index"]), LIKE_FILL[form]), filled)
    pd.testing.assert_frame_equal(frame, loans())


def test_groups_stay_as_they_were_when_a_function_rewrites_the_sensitive_column(filled):
    assert_same(quick(dataset(ignore=["sex"]), lambda f: fill(f).assign(sex="male")), filled)


@pytest.mark.parametrize("index", [range(900), [0] * 900, range(900, 0, -1)], ids=str)
def test_rule_4_rows_are_matched_by_identity(index):
    def clean(frame):
        return frame[frame["debt"] < 25].sort_values("noise").reset_index(drop=True).dropna()

    data = dataset(loans().set_axis(list(index)))
    table = plan_of(clean, Table.of(parsed(data), 0)).start
    np.testing.assert_array_equal(
        table.features["noise"], parsed(data).features["noise"][table.rows]
    )
    assert_same(quick(data, clean), quick(loans(), lambda f: f[f["debt"] < 25].dropna()))


def test_rule_4_rows_that_cannot_be_traced_need_an_id():
    def clean(frame):
        kept = (2 * frame[NUMBERS]).join(frame["key"])
        return kept.dropna().reset_index(drop=True)

    frame = loans().assign(key=[f"k{number}" for number in range(900, 0, -1)])
    with pytest.raises(CleaningError, match=r"clean returns cannot be matched.*Dataset\(id="):
        quick(frame, clean)
    assert_same(
        quick(dataset(frame, id="key"), clean), quick(loans(), lambda f: 2 * f[NUMBERS].dropna())
    )


def test_duplicates_that_are_dropped_share_the_decision_of_the_copy_that_is_kept():
    frame = pd.concat([loans(), loans().head(200)], ignore_index=True)
    result = quick(
        frame, lambda f: pd.get_dummies(fill(f)).drop_duplicates().reset_index(drop=True)
    )
    scores = result.predictions.set_index("row")["cleaned_score"].sort_index()
    np.testing.assert_array_equal(scores[:200], scores[900:])


def test_a_function_sees_the_raw_data():
    frame = loans().fillna({"job": "?"}).assign(debt=lambda f: f["debt"].map("{:.6f} $".format))

    def clean(frame):
        debt = frame["debt"].str.rstrip(" $").astype(float)
        return frame.assign(debt=debt, job=frame["job"].replace("?", "clerk"))

    assert_same(quick(frame, clean), quick(loans(), lambda f: f.fillna({"job": "clerk"})))


def test_caps_and_codes_are_the_same_in_training_and_test_rows():
    def clean(frame):
        cap = frame["savings"].quantile(0.9)
        return frame.assign(
            savings=frame["savings"].clip(upper=cap), job=pd.factorize(frame["job"])[0]
        )

    scores = quick(loans(), clean).predictions["cleaned_score"]
    np.testing.assert_array_equal(scores, quick(clean(loans()), []).predictions["baseline_score"])


def test_dummies_of_the_label_and_of_sensitive_columns_are_no_features():
    jobs = ["job_chef", "job_clerk", "job_driver", "job_nurse"]
    assert list(features_after(pd.get_dummies)) == [*NUMBERS, *jobs]
    notes = last_check(quick(loans(), pd.get_dummies).assert_not_worse)["notes"]
    assert "2 columns from repaid" in notes[0]


def test_dummies_of_a_feature_stay_although_a_non_feature_implies_them():
    data = dataset(
        loans().assign(code=lambda f: pd.factorize(f["job"])[0]), features=["debt", "job"]
    )
    assert "job_chef" in features_after(pd.get_dummies, data)


def test_added_columns_are_features_although_an_id_implies_them():
    data = dataset(loans().assign(key=range(900)), id="key")
    added = features_after(
        lambda f: f.assign(ratio=f["debt"] / f["savings"], copy=f["key"] / 7), data
    )
    assert list(added) == [*NUMBERS, "job", "ratio"]


def by_class(frame):
    return frame.assign(
        income=frame["income"].fillna(frame.groupby("repaid")["income"].transform("mean"))
    )


@pytest.mark.parametrize(
    ("cleaning", "message"),
    [
        (by_class, r"by_class leaks the label 'repaid' into 'income'.*TrainingOnly"),
        ([Cleaning(MissingValues(columns=["job"]), Impute()), by_class], "into 'income'"),
        (lambda f: f.assign(hint=f["debt"] * (f["repaid"] == "yes")), "into 'hint'"),
        (
            lambda f: f.assign(repaid=f["repaid"].mask(f["debt"] > 30, "no")),
            "single rows.*TrainingOnly",
        ),
    ],
)
def test_rule_2_a_test_label_never_reaches_the_features(cleaning, message, fits):
    with pytest.raises(CleaningError, match=message):
        quick(loans(), cleaning, dropped="score")
    assert not fits


def test_rule_2_a_label_does_not_decide_whether_a_test_row_is_cleaned():
    with pytest.raises(CleaningError, match="because of their label"):
        quick(
            loans(), lambda f: fill(f[(f["repaid"] == "yes") | (f["debt"] > 15)]), dropped="score"
        )


@pytest.mark.parametrize("features", [["income"], ["income", "debt"], NUMBERS[:3], NUMBERS])
def test_rule_2_holds_where_all_the_leaking_rows_are_alike(features):
    frame = loans().dropna().assign(key=lambda f: f.index)
    frame.loc[frame.index[::5], NUMBERS] = np.nan

    def by_outcome(f):
        return f.assign(income=f["income"].fillna(f["repaid"].map({"yes": 90, "no": 10})))

    with pytest.raises(CleaningError, match="leaks the label"):
        quick(dataset(frame, id="key", features=features), by_outcome)


@pytest.mark.parametrize("levels", ["ab", "cd", "ef", "gh", "ij", "kl"])
def test_rule_2_holds_where_the_features_have_few_values(levels):
    """Swapping the two classes whole would not move a mean by class."""
    frame = loans().assign(key=range(900))
    frame["kind"] = np.where(frame["debt"] > 20, *levels)

    def nudged(f):
        is_first = f["kind"] == levels[0]
        return f.assign(share=is_first + is_first.groupby(f["repaid"]).transform("mean"))

    with pytest.raises(CleaningError, match="leaks the label"):
        quick(dataset(frame, id="key", features=["kind", "share"]), nudged)


@pytest.mark.parametrize(
    "cleaning",
    [
        Cleaning(LabelErrors(), FlipLabels()),
        TrainingOnly(lambda f: f.assign(repaid=f["repaid"].mask(f["debt"] > 22, "no"))),
    ],
)
def test_rule_2_only_training_labels_are_changed(cleaning, fits):
    predictions = quick(loans(), cleaning, n_jobs=1).predictions
    np.testing.assert_array_equal(
        predictions["label"], (loans()["repaid"] == "yes")[predictions["row"]]
    )
    assert (fits[0].labels != fits[1].labels).any()


class Recorder:
    """scikit-learn cannot clone it."""

    seen: ClassVar[list] = []

    def __init__(self, value):
        self.filler = value

    def fit(self, features, labels):
        self.seen.append((features, labels))

    def transform(self, features):
        return features.fillna({"income": self.filler})


def test_rule_1_a_transformer_learns_from_training_rows_alone(filled):
    Recorder.seen.clear()
    result, frame = quick(loans(), Recorder(50.0), n_jobs=1), loans()
    assert_same(result, filled)
    for fold, (features, labels) in enumerate(Recorder.seen[1:]):  # the first fit is repeated
        train = frame.drop(index=result.predictions.query(f"fold == {fold}")["row"])
        assert list(features) == [*NUMBERS, "job"]
        assert features["debt"].tolist() == train["debt"].tolist()
        assert labels.tolist() == train["repaid"].tolist()
    assert fold == 2


@pytest.mark.parametrize("names", [True, False])
def test_a_column_transformer_does_what_the_built_in_repair_does(names):
    transformer = make_column_transformer(
        (SimpleImputer(), NUMBERS), (SimpleImputer(strategy="most_frequent"), ["job"])
    )
    if not names:  # a step without get_feature_names_out leaves the output nameless
        transformer = make_pipeline(transformer, Nameless())
    frame = loans().astype({"job": object})
    scores = [quick(frame, each).predictions["cleaned_score"] for each in (transformer, FILL)]
    np.testing.assert_allclose(*scores, atol=1e-3)


class Nameless(TransformerMixin, BaseEstimator):
    def fit(self, features, labels):
        self.fitted_ = True
        return self

    def transform(self, features):
        return features


def test_a_wide_sparse_output_is_used_whole(fits):
    frame = loans().assign(shop=[f"s{i % 300}" for i in range(900)])
    encoder = OneHotEncoder(handle_unknown="ignore")
    transformer = make_column_transformer((SimpleImputer(), NUMBERS), (encoder, ["shop"]))
    result = quick(frame, transformer, n_jobs=1)
    assert fits[1].features.extra.shape[1] > 250
    assert result.table("accuracy")["cleaned"][0] > 0.65


def test_a_target_encoder_does_not_leak():
    frame = loans().assign(shop=[f"s{i % 450}" for i in range(900)])
    result = quick(dataset(frame, features=["shop"]), TargetEncoder())
    assert result.table("accuracy")["cleaned"][0] < 0.58


def test_a_transformer_that_loses_its_rows_is_refused():
    class Sorter(Recorder):
        def transform(self, features):
            return features.sort_values("debt").reset_index(drop=True)

    with pytest.raises(CleaningError, match="Sorter returns cannot be matched"):
        quick(loans(), Sorter(0))


def drop_and_rescale(frame):
    return frame.dropna().assign(debt=lambda f: f["debt"] / 100)


def test_rule_3_dropped_rows_are_scored_as_they_came():
    result = quick(loans(), lambda f: f.dropna(), dropped="score")
    assert sorted(result.predictions["row"]) == list(range(900))
    assert result.predictions["cleaned_score"].between(0, 1).all()
    assert_same(result, quick(loans(), Cleaning(MissingValues(), DropRows())))


def test_rule_3_the_user_says_what_becomes_of_rows_that_the_model_cannot_read():
    incomplete = loans().isna().any(axis=1)
    denied, kept, scored = (
        quick(loans(), drop_and_rescale, dropped=way)
        .predictions.set_index("row")
        .sort_index()[incomplete]
        for way in ("deny", "baseline", "score")
    )
    assert not denied["cleaned"].any()
    assert kept["cleaned"].equals(kept["baseline"])
    assert scored["cleaned_score"].between(0, 0.01).all()  # raw debts look a hundred times too high


def test_rule_5_changes_are_measured_by_column_and_group():
    frame = loans()
    result = quick(frame, lambda f: fill(f).dropna(), dropped="deny")
    changes = last_check(result.assert_not_worse)["changes"]
    (column,) = changes["columns"]
    expected = {
        "income": (column, frame["income"].isna() & frame["job"].notna()),
        "rows": (changes["dropped"], frame["job"].isna()),
    }
    assert column["column"] == "income"
    for measured, rows in expected.values():
        assert measured["share"] == pytest.approx(rows.mean())
        by_group = {each["group"]: each["share"] for each in measured["groups"]}
        assert by_group == pytest.approx(rows.groupby(frame["sex"]).mean().to_dict())


@pytest.mark.parametrize(
    ("cleaning", "message"),
    [
        (lambda f: None, "<lambda> returned None"),
        (lambda f: f.head(0), "<lambda> returned no rows"),
        (lambda f: f.to_dict(), "<lambda> returned a dict"),
        (lambda f: pd.concat([f, f.head(5)]), "adds or repeats rows"),
        (
            lambda f: f.assign(debt=np.random.default_rng().random(len(f))),
            "another result each time",
        ),
        (TrainingOnly(fill), "fill changes values of 'income'"),
        (TrainingOnly(lambda f: fill(f).reset_index(drop=True)), "changes values of 'income'"),
        (TrainingOnly(lambda f: f.drop(columns="debt")), "removes the columns 'debt'"),
        (TrainingOnly(lambda f: f.assign(repaid=1)), "values that it did not have: 1"),
    ],
)
def test_a_cleaning_that_cannot_be_checked_is_refused(cleaning, message, fits):
    with pytest.raises(CleaningError, match=message):
        quick(loans(), cleaning)
    assert not fits


@pytest.mark.parametrize("cleaning", [MissingValues(), Impute(), SimpleImputer, "clean", None])
def test_what_is_no_cleaning(cleaning):
    with pytest.raises(UsageError, match="leaning"):
        quick(loans(), cleaning)


def test_a_cleaning_that_raises_shows_its_own_traceback():
    def broken(frame):
        return frame["salary"]

    with pytest.raises(KeyError, match="salary") as error:
        quick(loans(), broken)
    assert "broken" in [entry.name for entry in error.traceback]


@pytest.mark.parametrize("sampler", [RandomUnderSampler(), RandomOverSampler(), SMOTE()], ids=str)
def test_samplers_balance_the_training_rows_alone(sampler, fits):
    frame = loans().dropna().drop(columns="job")
    frame = frame[(frame["repaid"] == "yes") | (frame.index % 3 == 0)]
    result = quick(frame, TrainingOnly(sampler), n_jobs=1)
    assert fits[0].labels.mean() > 0.6
    assert fits[1].labels.mean() == 0.5
    assert len(result.predictions) == len(frame)


def test_training_only_may_drop_add_and_relabel_at_once(fits):
    def rework(frame):
        made_up = frame.tail(10).assign(debt=1.0)
        kept = frame.iloc[100:].assign(repaid="yes")
        return pd.concat([frame.iloc[50:100], kept, made_up], ignore_index=True)

    quick(loans(), TrainingOnly(rework), n_jobs=1)
    assert fits[1].n_train == 600 - 50 + 10
    assert fits[1].labels.sum() >= 500


def test_a_table_cleaned_elsewhere(filled, tmp_path):
    frame = loans().assign(key=[f"K{i}" for i in range(900)])
    fill(frame).sample(frac=1, random_state=0).to_parquet(path := tmp_path / "clean.parquet")
    assert_same(quick(frame, Cleaned(path, id="key")), filled)
    with pytest.raises(CleaningError, match="900 rows whose 'key' is not in the data"):
        quick(frame, Cleaned(frame.assign(key=range(900)), id="key"))


def test_the_baseline_can_be_any_cleaning(filled):
    result = quick(loans(), FILL, baseline=fill)
    np.testing.assert_array_equal(result.predictions["baseline"], filled.predictions["cleaned"])
    assert set(quick(loans(), fill, baseline=in_place).table()["verdict"]) == {"unchanged"}


def with_target(frame):
    return frame.assign(target=frame["repaid"] == "yes")


def by_target(frame):
    means = frame.groupby("target")["income"].transform("mean")
    return frame.assign(income=frame["income"].fillna(means))


@pytest.mark.parametrize("second", [by_target, Cleaning(MissingValues(), Impute(by="target"))])
@pytest.mark.parametrize("first", [with_target, lambda f: with_target(f).drop(columns="repaid")])
def test_rule_2_a_copy_of_the_label_cannot_carry_it_to_a_later_step(first, second):
    with pytest.raises(CleaningError, match="label"):
        quick(loans(), [first, second])


def with_women(column, value):
    return lambda f: f.assign(**{column: f[column].mask(f["sex"] == "female", value)})


def fill_labels(frame):
    return frame.fillna({"repaid": "no"})


@pytest.mark.parametrize(
    ("cleaning", "message"),
    [
        (lambda f: f.assign(repaid=f["repaid"].mask(f["debt"] > 25, f["repaid"] + "?")), "single"),
        (with_women("repaid", None), "single rows"),
        (fill_labels, "fills in missing labels"),
        (TrainingOnly(fill_labels), "fills in missing labels"),
        (with_women("weight", 0.01), "changes the weights"),
    ],
)
def test_a_change_that_no_split_would_see_is_refused(cleaning, message):
    frame = loans().assign(weight=1.0, repaid=lambda f: f["repaid"].mask(f.index < 50))
    with pytest.raises(CleaningError, match=message):
        quick(dataset(frame, weight="weight"), cleaning)


def test_recoding_a_label_that_has_gaps():
    frame = loans().assign(repaid=lambda f: f["repaid"].mask(f.index < 50))
    recoded = quick(frame, lambda f: fill(f).assign(repaid=f["repaid"].map({"yes": 1, "no": 0})))
    assert_same(recoded, quick(frame, [fill, TrainingOnly(lambda f: f)]))


def test_those_whom_the_baseline_drops_keep_the_other_sides_decision():
    result = quick(loans(), fill, baseline=drop_and_rescale, dropped="baseline")
    dropped = result.predictions.set_index("row").sort_index()[loans().isna().any(axis=1)]
    assert dropped["baseline"].equals(dropped["cleaned"])
    assert dropped["baseline"].nunique() == 2


def test_features_made_from_text_ranks_or_a_persons_rows_are_not_lost():
    frame = loans().assign(
        person=np.arange(900) // 3, remark=lambda f: "owes " + f["debt"].astype(str)
    )

    def engineer(frame):
        return frame.assign(
            remark=frame["remark"].str[5:].astype(float),
            rank=frame["debt"].rank().astype(int),
            usual=frame.groupby("person")["debt"].transform("mean"),
            customer=frame["person"] + 1,
        )

    table = plan_of(engineer, Table.of(parsed(dataset(frame, entity="person")), 0)).start
    assert list(table.features) == [*NUMBERS, "job", "rank"]
    assert set(table.open_columns) == {"sex", "remark", "usual", "customer"}


def test_what_a_verdict_does_not_cover_is_said():
    check = last_check(quick(loans(), lambda f: f[f["sex"] == "male"]).assert_not_worse)
    assert "100% of the rows of 'female' (sex) are dropped" in check["warnings"]
    check = last_check(quick(dataset(ignore=["sex"]), with_women("sex", "f")).assert_not_worse)
    assert check["notes"] == ["changed by <lambda>, but not among the features: 'sex'"]


def test_an_imbalanced_learn_pipeline_runs_as_its_steps():
    data, steps = dataset(features=NUMBERS), [SimpleImputer(), SMOTE()]
    assert_same(quick(data, sampling_pipeline(*steps)), quick(data, steps))
    with pytest.raises(UsageError, match="without TrainingOnly"):
        TrainingOnly(sampling_pipeline(*steps))
    model = sampling_pipeline(*steps, LogisticRegression())
    with pytest.raises(UsageError, match="through a sampler"):
        quick(data, model=model, class_weight="balanced")
