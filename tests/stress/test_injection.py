import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import (
    Cleaning,
    DataError,
    DropRows,
    Impute,
    MissingValues,
    SDOutliers,
    TrainingOnly,
    UsageError,
    audit,
    inject_errors,
    sweep,
)
from pytest_fairclean.data.dataset import parsed
from pytest_fairclean.data.generated import applicants
from pytest_fairclean.stress.injection import KINDS

from ..support import FILL, QUICK, dataset, loans, quick

FRAME = applicants(1000)
FEMALE = FRAME["sex"] == "female"


@pytest.fixture(scope="module")
def clean():
    return dataset(FRAME)


@pytest.mark.parametrize("kind", KINDS)
def test_errors_are_seeded_and_leave_the_source_alone(clean, kind):
    data, again, other = (inject_errors(clean, kind, rate=0.1, seed=seed) for seed in (1, 1, 2))
    assert parsed(data).raw.equals(parsed(again).raw)
    assert not parsed(data).raw.equals(parsed(other).raw)
    assert parsed(clean).raw.equals(FRAME)
    assert (
        len({parsed(data).fingerprint, parsed(other).fingerprint, parsed(clean).fingerprint}) == 3
    )


# Those two change a column's type or the number of rows, and have tests of their own.
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in ("typos", "duplicates")])
def test_errors_are_remembered(clean, kind):
    data = inject_errors(clean, kind, rate=0.1, seed=1)
    for name, wrong in parsed(data).truth.wrong.items():
        np.testing.assert_array_equal(wrong, parsed(data).raw[name] != FRAME[name])
    read_afresh = dataset(parsed(data).raw)
    pd.testing.assert_frame_equal(parsed(data).features, parsed(read_afresh).features)
    np.testing.assert_array_equal(parsed(data).labels, parsed(read_afresh).labels)


@pytest.mark.parametrize("rate", [{"female": 0.2}, {"sex": {"female": 0.2, "male": 0}}])
def test_a_rate_by_group_is_exact(clean, rate):
    missing = parsed(
        inject_errors(clean, "missing", rate=rate, columns=["income", "job"])
    ).raw.isna()
    assert missing[FEMALE].sum()[["income", "job"]].tolist() == [round(0.2 * FEMALE.sum())] * 2
    assert missing.sum().sum() == 2 * round(0.2 * FEMALE.sum())


def test_each_kind_hits_the_values_that_it_names(clean):
    def hit(kind, name):
        spoiled = parsed(inject_errors(clean, kind, rate=0.2, columns=name)).raw[name]
        return FRAME[name][spoiled != FRAME[name]], spoiled[spoiled != FRAME[name]]

    mean, spread = FRAME["income"].mean(), FRAME["income"].std(ddof=0)
    assert abs(hit("missing", "income")[0].mean() - mean) < spread / 4
    assert hit("missing_high", "income")[0].mean() > mean + spread / 2
    assert hit("missing_low", "income")[0].mean() < mean - spread / 2
    assert hit("outliers", "income")[1].between(mean + 5 * spread, mean + 10 * spread).all()
    assert set(hit("labels", "repaid")[0]) == {"yes", "no"}
    assert set(hit("favorable_labels", "repaid")[0]) == {"yes"}
    assert set(hit("unfavorable_labels", "repaid")[0]) == {"no"}


@pytest.mark.parametrize("dtype", ["int64", "Int64", "uint8", "float32", "str", "category"])
@pytest.mark.parametrize("kind", ["missing", "outliers"])
def test_numbers_may_be_stored_in_any_way(kind, dtype):
    frame = FRAME.assign(income=(FRAME["income"] * 2.5).astype(int).astype(dtype))
    data = inject_errors(dataset(frame.set_axis([7] * 1000)), kind, rate=0.1, columns="income")
    spoiled = parsed(data).features["income"][parsed(data).truth.wrong["income"]]
    assert len(spoiled) == 100
    assert spoiled.isna().all() if kind == "missing" else (spoiled > 240).all()


def test_injections_add_up_and_copies_of_a_person_stay_together():
    twice = dataset(pd.concat([FRAME, FRAME]))
    data = inject_errors(twice, "missing", rate=0.1, columns="income")
    data = inject_errors(data, "outliers", rate=0.1, columns="income")
    assert parsed(data).truth.wrong["income"].sum() == 200 + 180
    folds = quick(data).predictions.sort_values("row")["fold"].to_numpy()
    np.testing.assert_array_equal(folds[:1000], folds[1000:])


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("mising", {}, "Did you mean 'missing'"),
        ("missing", {"rate": 20}, "from 0 to 1"),
        ("missing", {"rate": {"Female": 0.1}}, "Did you mean 'female'"),
        ("missing", {"rate": {"gender": {"female": 0.1}}}, "Unknown sensitive column"),
        ("missing", {"rate": {}}, "groups of one sensitive column"),
        ("missing", {"columns": ["incom"]}, "Did you mean 'income'"),
        ("missing", {"columns": ["sex"]}, "applies to features"),
        ("missing", {"columns": []}, "applies to features"),
        ("missing", {"seed": -1}, "seed must be"),
        ("outliers", {"columns": ["job"]}, "features of numbers"),
        ("labels", {"columns": ["income"]}, "the label alone"),
    ],
)
def test_bad_arguments_are_refused(clean, kind, options, message):
    with pytest.raises(UsageError, match=message):
        inject_errors(clean, kind, **{"rate": 0.1} | options)


def test_a_stress_test_without_stress_is_refused(clean):
    with pytest.raises(DataError, match="comes to no cell"):
        inject_errors(clean, "missing", rate=0.0001)
    with pytest.raises(DataError, match="one outcome"):
        inject_errors(clean, "favorable_labels", rate=1)


def test_a_truth_is_matched_by_id_or_by_index():
    truth = FRAME.assign(key=range(1000))
    dirty = truth.assign(debt=truth["debt"].mask(FEMALE, 0))
    shuffled = truth.sample(frac=1, random_state=0)
    for data in dataset(dirty, truth=truth), dataset(dirty, id="key", truth=shuffled):
        assert {name for name, wrong in parsed(data).truth.wrong.items() if wrong.any()} == {"debt"}
        np.testing.assert_array_equal(parsed(data).truth.wrong["debt"], FEMALE)
    for wrong, roles, message in [
        (shuffled, {}, "in order"),
        (truth.head(990), {"id": "key"}, "lacks the rows"),
        (truth.drop(columns="debt"), {}, "lacks 'debt'"),
        (truth.assign(debt="high"), {}, "words in truth"),
        (truth.assign(repaid="ja"), {}, "Spell the labels alike"),
    ]:
        with pytest.raises(DataError, match=message):
            dataset(dirty, truth=wrong, **roles)


def test_an_audit_gives_precision_and_recall_by_group(clean):
    data = inject_errors(clean, "outliers", rate={"female": 0.2, "male": 0.02}, columns="income")
    data = inject_errors(data, "labels", rate=0.1)  # which this detector does not answer for
    numbers = parsed(data).raw[["income", "savings"]]
    flags, wrong = (
        (numbers - numbers.mean()).abs() > 3 * numbers.std(),
        numbers.ne(FRAME[[*numbers]]),
    )
    found = (flags & wrong).any(axis=1)
    result = audit(data, SDOutliers(columns=["income", "savings"]))
    table = result.table().iloc[0]
    for prefix, group in ("", FEMALE), ("reference_", ~FEMALE):
        hits = found[group].sum()
        assert table[f"{prefix}precision"] == pytest.approx(hits / flags[group].any(axis=1).sum())
        assert table[f"{prefix}recall"] == pytest.approx(hits / wrong[group].any(axis=1).sum())
    assert 0 < table["recall"] < 1
    assert result.table(by_column=True)["precision"].tolist() == [1, 0]
    with pytest.raises(AssertionError, match=r"precision +recall"):
        result.assert_no_disparity()
    assert "recall" not in audit(clean, SDOutliers()).table()


@pytest.mark.parametrize("subject", [MissingValues(), FILL, Cleaning(MissingValues(), DropRows())])
def test_gaps_that_the_truth_has_too_count_neither_way(subject):
    data = inject_errors(dataset(loans()), "missing", rate=0.1, columns="income")
    assert (audit(data, subject).table().filter(regex="precision|recall") == 1).all(axis=None)


def test_the_repairs_error_by_group(clean):
    data = inject_errors(clean, "missing", rate=0.2, columns=["income", "job", "debt"])

    def fill(people):
        people = people.fillna({"income": 50, "job": "clerk"})
        return people.assign(savings=people["savings"].clip(upper=5))

    errors = quick(data, fill).repair_errors().set_index(["column", "group"])
    gone = parsed(data).raw.isna()[FEMALE]
    offsets = 50 - FRAME["income"][FEMALE][gone["income"]]
    assert errors.loc[("income", "female"), "errors":].tolist() == pytest.approx(
        [len(offsets), 0, offsets.abs().mean(), offsets.mean(), 0]
    )
    wrong_job = (FRAME["job"][FEMALE][gone["job"]] != "clerk").mean()
    assert errors.loc[("job", "female"), "error"] == pytest.approx(wrong_job)
    assert errors.loc[("debt", "female"), "unrepaired"] == gone["debt"].sum()
    assert errors.loc[("savings", "male"), "spoiled"] == (FRAME["savings"][~FEMALE] > 5).sum()


def test_flipped_labels_are_trained_on_but_not_scored_against(clean):
    data = inject_errors(clean, "favorable_labels", rate={"female": 0.5})

    def restore(people):
        return people.assign(repaid=FRAME["repaid"])

    result = quick(data, TrainingOnly(restore))
    np.testing.assert_array_equal(
        result.predictions.sort_values("row")["label"], parsed(clean).labels
    )
    assert result.table("accuracy")["verdict"][0] == "better"
    labels = result.repair_errors().set_index("group").loc["female"]
    assert labels["errors"] == (parsed(data).labels != parsed(clean).labels).sum()
    assert labels["unrepaired"] == labels["error"] == labels["spoiled"] == 0
    assert (result.distance_from_truth()["cleaned_distance"] == 0).all()


def test_a_sweep_scores_against_the_true_labels_too(clean):
    data = inject_errors(clean, "labels", rate=0.2)
    swept = sweep(data, [[]], **QUICK).table("accuracy")
    assert swept["cleaned"][0] == quick(data, []).table("accuracy")["cleaned"][0]


def test_the_model_of_the_truth_is_the_model_of_the_clean_data(clean):
    data = inject_errors(clean, "missing_high", rate={"female": 0.4}, columns="income")
    result, ideal = quick(data, Cleaning(MissingValues(), Impute())), quick(clean, [])
    distance = result.distance_from_truth()
    np.testing.assert_allclose(distance["truth"], ideal.table()["baseline"])
    for side in "baseline", "cleaned":
        expected = (result.table()[side] - ideal.table()["baseline"]).abs()
        np.testing.assert_allclose(distance[f"{side}_distance"], expected)
        differs = result.predictions[side] != ideal.predictions["baseline"]
        women = differs[FEMALE.to_numpy()[result.predictions["row"]]].mean()
        assert distance[f"{side}_disagreement"].tolist() == [women, women, differs.mean()]


def test_a_gate_against_the_truth_sees_harm_that_both_sides_share():
    clean = dataset(applicants(2000))
    data = inject_errors(clean, "favorable_labels", rate=0.6)
    result = quick(data, [])
    result.assert_not_worse("accuracy")
    gate = result.against_truth()
    with pytest.raises(AssertionError, match="against the truth"):
        gate.assert_not_worse("accuracy")
    assert gate.explain("accuracy").responsible == ["(labels)"]


@pytest.mark.parametrize("method", ["repair_errors", "distance_from_truth", "against_truth"])
def test_without_a_truth_the_error_says_how_to_give_one(clean, method):
    with pytest.raises(UsageError, match="inject_errors"):
        getattr(quick(clean), method)()
