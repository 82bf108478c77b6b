import json

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from benchmarks.explanations import find_planted
from pytest_fairclean import (
    Cleaning,
    Impute,
    IQROutliers,
    MissingValues,
    TrainingOnly,
    UsageError,
    compare,
)
from pytest_fairclean.context import Context, using
from pytest_fairclean.data.generated import applicants
from pytest_fairclean.report.records.conversion import plain

from ..support import QUICK, dataset, loans, quick

METRIC = "equal_opportunity"


@pytest.fixture(scope="module")
def data():
    return dataset(applicants(2000, shift=0).drop(columns="region"))


def cap_women(people):
    people.loc[(people["sex"] == "female") & (people["income"] > 52), "income"] = 45
    return people


def cap_debt(people):
    return people.assign(debt=people["debt"].clip(upper=27))


def harmful(people):
    return cap_debt(cap_women(people))


def worsening(data, cleaning, **settings):
    return quick(data, cleaning, **settings).table(METRIC)["worsening"][0]


def left_by(explanation):
    return explanation.columns.set_index("column")["worsening"].to_dict()


def failure(result, assertion="assert_not_worse", *arguments, explain):
    checks = []
    context = Context(on_check=checks.append, explain=explain)
    with using(context), pytest.raises(AssertionError) as raised:
        getattr(result, assertion)(*arguments or [METRIC])
    return str(raised.value), plain(checks[0])["explanation"]


def test_on_adult_leaving_out_the_named_columns_turns_the_verdict(adult):
    result = compare(adult, Cleaning(IQROutliers(), Impute("mean")), repeats=1)
    assert result.table(METRIC)["verdict"][0] == "worse"
    explanation = result.explain(METRIC)
    changed = set(explanation.columns["column"])
    assert changed == {"age", "education-num", "capital-gain", "capital-loss", "hours-per-week"}
    assert explanation.responsible == ["capital-gain"]
    rest = IQROutliers(columns=sorted(changed - set(explanation.responsible)))
    mended = compare(adult, Cleaning(rest, Impute("mean")), repeats=1)
    mended.assert_not_worse(METRIC)
    assert mended.table(METRIC)["worsening"][0] == left_by(explanation)["capital-gain"]


@pytest.mark.parametrize("seed", range(4))
def test_harm_planted_in_one_of_ten_columns_is_named_first(seed):
    _, is_first = find_planted(seed, repeats=1)
    assert is_first


@pytest.mark.parametrize("own_model", [False, True])
def test_undoing_a_column_equals_a_function_that_leaves_it_alone(data, own_model):
    encoding = make_column_transformer(
        (OneHotEncoder(), ["job"]), (StandardScaler(), make_column_selector(dtype_include="number"))
    )
    settings = (
        {"model": make_pipeline(encoding, LogisticRegression(solver="newton-cg"))}
        if own_model
        else {}
    )
    explanation = quick(data, harmful, **settings).explain(METRIC)
    assert left_by(explanation) == pytest.approx(
        {
            "income": worsening(data, cap_debt, **settings),
            "debt": worsening(data, cap_women, **settings),
        }
    )
    assert explanation.responsible == ["income"]
    assert explanation.stages.set_index("stage")["worsening"].idxmax() == "decided rows"


def test_the_cause_of_a_gap_that_changes_sides_is_named_first():
    def favor_women(people):
        people.loc[people["sex"] == "female", "income"] += 12
        return cap_debt(people)

    result = quick(applicants(2000), favor_women)
    (gap,), first = result.table(METRIC).itertuples(), result.explain(METRIC).columns.iloc[0]
    assert gap.baseline > 0 > gap.cleaned
    assert first["column"] == "income"
    undone = quick(applicants(2000), cap_debt).table(METRIC)["cleaned"][0]
    assert first["shift"] == pytest.approx(undone - gap.cleaned)
    assert "across zero" in str(result.explain(METRIC))


def test_a_column_is_undone_to_the_baselines_values(data):
    def production(people):
        return people.assign(debt=people["debt"].clip(lower=18))

    explanation = quick(data, harmful, baseline=production).explain(METRIC)
    expected = worsening(data, [production, cap_women], baseline=production)
    assert left_by(explanation)["debt"] == pytest.approx(expected)


def test_columns_that_each_do_the_harm_are_named_together(data):
    def twice(people):
        people.loc[(people["sex"] == "female") & (people["debt"] < 19), "debt"] = 25
        return cap_women(people.assign(noise=people["noise"].clip(upper=1)))

    assert set(quick(data, twice).explain(METRIC).responsible) == {"income", "debt"}


def test_each_stage_equals_a_transformer_that_cleans_only_those_rows(data):
    class Cap:
        def __init__(self, training, deciding):
            self.caps = training, deciding

        def fit(self, features, labels):
            return self

        def fit_transform(self, features, labels):
            return features.assign(income=features["income"].clip(upper=self.caps[0]))

        def transform(self, features):
            return features.assign(income=features["income"].clip(upper=self.caps[1]))

    stages = quick(data, Cap(53, 53)).explain(METRIC).stages.set_index("stage")["worsening"]
    assert stages["training rows"] == pytest.approx(worsening(data, Cap(53, None)))
    assert stages["decided rows"] == pytest.approx(worsening(data, Cap(None, 53)))


def drop_good_payers(people):
    return people[(people["repaid"] == "no") | (people["job"] != "nurse")]


def add_good_payers(people):
    extra = people[people["repaid"] == "yes"].head(300)
    return pd.concat([people, extra.assign(income=extra["income"] - 20)])


def relabel(people):
    return people.assign(repaid=people["repaid"].mask(people["job"] == "chef", "no"))


@pytest.mark.parametrize(
    ("step", "name"),
    [
        (drop_good_payers, "(dropped rows)"),
        (add_good_payers, "(added rows)"),
        (relabel, "(labels)"),
    ],
)
def test_rows_and_labels_are_undone_too(data, step, name):
    def cap(people):  # of no one who is dropped, as those come back uncleaned
        return people.assign(debt=people["debt"].mask(people["job"] == "driver", 20))

    explanation = quick(data, [cap, TrainingOnly(step)]).explain(METRIC)
    assert set(left_by(explanation)) == {"debt", name}
    assert left_by(explanation)[name] == pytest.approx(worsening(data, cap))
    stages = quick(data, TrainingOnly(step)).explain(METRIC).stages
    assert stages["worsening"][0] == pytest.approx(worsening(data, TrainingOnly(step)))
    assert stages["verdict"][1] == "unchanged"


def test_denying_dropped_people_is_harm_at_decision_time():
    frame = applicants(2000, shift=0)
    frame.loc[(frame["sex"] == "female") & (frame["noise"] > 0.5), "debt"] = np.nan
    explanation = quick(frame, pd.DataFrame.dropna, dropped="deny").explain(METRIC)
    assert explanation.responsible == ["(dropped rows)"]
    assert (explanation.stages["verdict"] == "worse").tolist() == [False, True]


def test_renamed_recoded_and_encoded_columns_do_not_hide_the_cause():
    def prepare(people):
        people = cap_women(people).rename(columns={"income": "Income"})
        people["debt"] = np.where(people["debt"] > 20, "high", "low")
        return pd.get_dummies(people, columns=["job", "region"])

    people = applicants(2000, shift=0)
    features = [*people.columns.drop(["sex", "repaid"]), "Income"]
    explanation = quick(dataset(people, features=features), prepare).explain(METRIC)
    assert set(left_by(explanation)) == {"income", "debt", "(added and removed columns)"}
    assert explanation.responsible == ["income"]
    assert "stay cleaned in both stages" in " ".join(str(explanation).split())


def test_what_cannot_be_undone_is_said():
    def prepare(people):
        return people.dropna().assign(debt=lambda kept: kept["debt"] / 100)

    explanation = quick(loans(), prepare, dropped="deny").explain(METRIC)
    assert list(left_by(explanation)) == ["debt"]
    assert explanation.stages.empty
    assert "cannot be put back" in " ".join(str(explanation).split())
    wide = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["debt"]))
    assert "wide sparse" in str(quick(loans(), wide).explain(METRIC))


def test_decisions_and_people_follow_from_the_predictions_without_a_fit(fits):
    frame = loans().set_axis(range(1000, 1900)).rename(columns={"repaid": "label"})
    result = quick(dataset(frame, label="label"), cap_women, repeats=2)
    made, explanation = len(fits), result.explain(METRIC)
    decided = result.predictions.assign(
        group=lambda each: frame["sex"].to_numpy()[each["row"]],
        lost=lambda each: each["baseline"] & ~each["cleaned"],
        gained=lambda each: ~each["baseline"] & each["cleaned"],
        wrongly_lost=lambda each: each["lost"] & each["label"],
        wrongly_gained=lambda each: each["gained"] & ~each["label"],
    )
    kinds = ["lost", "gained", "wrongly_lost", "wrongly_gained"]
    expected = decided.groupby("group")[kinds].sum() / 2
    assert explanation.decisions.set_index("group")[kinds].to_dict() == expected.to_dict()
    people = explanation.people
    assert people.groupby("group")["lost"].sum().to_dict() == expected["lost"].to_dict()
    assert people["label (source)"].equals(frame["label"][people.index])
    assert (people.index == people["row"] + 1000).all()
    assert len(fits) == made


def test_a_failure_carries_what_needs_no_fit_and_says_how_to_get_the_rest(data, fits):
    result = quick(data, harmful)
    made = len(fits)
    message, record = failure(result, explain=False)
    assert len(fits) == made
    assert "--fairclean-explain" in message
    assert record["columns"] == record["stages"] == []
    assert f"{record['decisions'][1]['lost']:,.0f}" in message.partition("favorable decisions")[2]


@pytest.mark.parametrize(
    "call",
    [
        ("assert_not_worse", "equalized_odds"),
        ("assert_not_worse", "accuracy"),
        ("assert_not_worse", "roc_auc"),
        ("assert_improves", METRIC),
        ("assert_no_group_worse", "recall"),
        ("assert_gap_below", METRIC, 0.05),
        ("assert_ratio_above", METRIC, 0.95),
    ],
)
def test_when_asked_any_failure_carries_the_whole_explanation(data, call):
    message, record = failure(quick(data, harmful), *call, explain=True)
    assert record["columns"][0]["column"] == "income"
    assert record["responsible"] == ["income"]
    assert (record["training_rows"] is None) == ("roc_auc" in call)
    assert all(part in message for part in ("undoing", "decided rows", "cause"))
    assert "--fairclean-explain" not in message
    assert len(json.dumps(record, allow_nan=False)) < 2000


def test_the_flag_reaches_the_message(pytester):
    pytester.makepyfile(
        f"""
        from pytest_fairclean import Dataset
        from pytest_fairclean.data.generated import applicants

        def clean(people):
            return people.assign(debt=people["debt"].mask(people["sex"] == "female", 30))

        def test_gate(fairclean):
            data = Dataset(applicants(900), label="repaid", favorable="yes", sensitive=["sex"])
            fairclean.compare(data, clean, **{QUICK}).assert_not_worse("{METRIC}")
        """
    )
    run = pytester.runpytest("--fairclean-explain")
    run.assert_outcomes(failed=1)
    run.stdout.fnmatch_lines(["*cause*debt: undone*"])


def test_a_model_that_refuses_a_blend_does_not_hide_the_verdict():
    def mean_or_nothing(features):
        if features["income"].isna().any() != features["debt"].isna().any():
            raise ValueError("a secret cell")
        return features[["income", "debt"]].fillna(0)

    frame = loans().assign(debt=lambda each: each["debt"].mask(each["income"].isna()))
    model = make_pipeline(
        FunctionTransformer(mean_or_nothing), LogisticRegression(solver="newton-cg")
    )
    result = quick(frame, Cleaning(MissingValues(), Impute()), model=model)
    message, _ = failure(result, "assert_gap_below", METRIC, 0.001, explain=True)
    assert "explaining raised ValueError" in message
    assert "secret" not in message


def test_a_group_can_be_chosen_and_bad_input_is_refused():
    result = quick(dataset(applicants(900), sensitive=["sex", "region"]), cap_women)
    assert result.explain(METRIC, attribute="region").people["group"].nunique() == 6
    assert "male and female" in str(result.explain(METRIC, group="female"))
    with pytest.raises(UsageError, match="Did you mean 'equal_opportunity'"):
        result.explain("equal_oportunity")
    with pytest.raises(UsageError, match="Did you mean 'region'"):
        result.explain(METRIC, attribute="regions")
    with pytest.raises(UsageError, match="cannot be valued for roc_auc"):
        _ = result.explain("roc_auc").training_rows


def test_nothing_is_blamed_where_nothing_is_worse(data):
    assert quick(data, cap_debt).explain(METRIC).responsible == []
    assert "is unchanged" in str(quick(data, []).explain(METRIC))
    few = dataset(loans(), min_group_size=500)
    assert "is inconclusive" in str(quick(few).explain(METRIC))


@pytest.mark.parametrize("model", ["log-reg", LogisticRegression(solver="newton-cg")])
def test_the_values_of_rows_foretell_what_dropping_them_does(model):
    features = ["income", "debt", "noise"]
    frame = applicants(6000).assign(noise=lambda each: each["noise"] + 2 * (each["sex"] == "male"))
    data = dataset(frame.assign(id=frame.index), features=features, id="id")
    valued = quick(data, [], model=model).explain(METRIC).training_rows
    assert valued["value"].is_monotonic_decreasing
    assert sorted(valued["row"]) == list(frame.index)
    for rows in valued.head(40), valued.tail(40):

        def drop(train, rows=rows):
            return train[~train["id"].isin(rows["row"])]

        change = worsening(data, TrainingOnly(drop), model=model)
        assert 0.5 < -change / rows["value"].sum() < 2  # the values are of the first order only


def test_among_many_changed_columns_the_harmful_one_is_found_in_few_fits(fits):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 47))).add_prefix("n")
    people = applicants(2000, shift=0).drop(columns="region").join(noise)

    def clean(people):
        return cap_women(people).assign(**{name: people[name].clip(-2, 2) for name in noise})

    result = quick(dataset(people), clean, n_jobs=1)
    fits.clear()
    assert result.explain(METRIC).columns["column"][0] == "income"
    assert len(fits) <= 24 * QUICK["folds"]
