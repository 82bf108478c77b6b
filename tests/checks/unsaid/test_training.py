"""Harm that shows only if the model, or the columns that it reads, are as the team has them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from pytest_fairclean import (
    CheckFailed,
    Cleaning,
    CleaningError,
    Dataset,
    DropRows,
    MissingValues,
    Predictions,
    System,
    UsageError,
    assess,
    audit,
    compare,
    sweep,
)

FAST = {"folds": 2, "repeats": 1}
PARITY = "demographic_parity"


def people(bias=0.0, rows=5000):
    """Both sexes earn alike. Past decisions favored men by `bias`."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["pay", "debt"])
    frame["sex"] = rng.choice(["m", "f"], rows)
    merit = 2 * frame.pay - frame.debt + bias * ((frame.sex == "m") - 0.5)
    return frame.assign(good=(merit + rng.logistic(size=rows) > 0) * 1)


def described(frame, **roles):
    return Dataset(frame, **{"label": "good", "favorable": 1, "sensitive": {"sex": "m"}} | roles)


def four_fifths(data, system, **settings):
    assess(data, system, **settings).assert_ratio_above(PARITY, 0.8)


def test_a_model_that_only_the_baseline_names_serves_both_sides():
    frame = people().assign(pay=lambda f: f.pay + 0.6 * (f.sex == "m"))
    frozen = LogisticRegression().fit(frame[["pay", "debt"]], frame.good)
    old = System(model=frozen, refit=False)

    def in_other_units(table):
        return table.assign(pay=table.pay * 10)

    expected = frozen.predict(in_other_units(frame)[["pay", "debt"]]) == 1
    result = compare(described(frame, test=True), in_other_units, baseline=old)
    assert result.predictions.cleaned.tolist() == expected.tolist()
    table = sweep(described(frame, test=True), [in_other_units], baseline=old).table(PARITY)
    assert table.cleaned.tolist() == result.table(PARITY).cleaned.tolist()


def test_a_system_is_not_compared_with_itself():
    with pytest.raises(UsageError, match="compared with itself"):
        compare(described(people()), System(threshold=0.8))


@pytest.mark.parametrize("kept", ["shift", "sex"])
def test_a_refitted_model_may_read_what_the_new_cleaning_keeps(kept):
    frame = people(bias=2).assign(shift=lambda f: (f.sex == "m") * 1.0 + f.debt / 9)
    fitted = LogisticRegression().fit(frame[["pay", "debt"]], frame.good)

    def keeping(*names):
        return lambda table: pd.get_dummies(table[["pay", "debt", "good", *names]])

    def gate(new):
        settings = {"model": fitted, "refit": True} | FAST
        compare(described(frame), new, baseline=keeping(), **settings).assert_not_worse(PARITY)

    with pytest.raises(CheckFailed, match="refitted model"):
        gate(keeping(kept))
    gate(keeping())


def test_a_backup_of_a_column_does_not_hide_what_is_done_to_it():
    def dock(frame):
        return frame.assign(pay=frame.pay.where(frame.sex == "m", -1), pay_before=frame.pay)

    with pytest.raises(CheckFailed, match="reads pay_before"):
        compare(described(people()), dock, model="log-reg", **FAST).assert_not_worse(PARITY)


@pytest.mark.parametrize("also_reads_debt", [True, False])
def test_a_backup_does_not_stand_for_a_stated_feature_that_has_another_successor(also_reads_debt):
    def rework(frame):
        pay = frame.pay.clip(upper=-1) + also_reads_debt * frame.debt / 10
        return frame.assign(pay_before=frame.pay, reworked=pay).drop(columns="pay")

    def verdict(system):
        data = described(people(), features=["pay", "debt"])
        return compare(data, system, model="log-reg", **FAST).table("accuracy")["verdict"].item()

    with pytest.raises(CleaningError, match=r"its copy 'pay_before'.*features="):
        verdict(rework)
    with pytest.raises(CheckFailed, match="reads pay_before"):
        compare(described(people()), rework, model="log-reg", **FAST).assert_not_worse("accuracy")
    assert verdict(System(rework, features=["reworked", "debt"])) == "worse"
    assert verdict(System(rework, features=["pay_before", "debt"])) == "unchanged"


def test_a_stored_baseline_may_be_a_feature_of_the_new_model():
    frame = people(bias=3).assign(bureau=lambda f: f.pay + (f.sex == "m"))
    for roles in {"features": ["pay", "debt", "bureau"]}, {"ignore": ["sex"]}:
        old = Predictions("bureau", threshold=0)
        result = compare(
            described(frame, **roles), [], baseline=old, model=LogisticRegression(), **FAST
        )
        with pytest.raises(CheckFailed):
            result.assert_ratio_above(PARITY, 0.8)


@pytest.mark.parametrize("row", range(4))
def test_one_rare_value_does_not_close_a_sensitive_column(row):
    frame = people(bias=3)
    frame.loc[row, "sex"] = "x"
    text = make_column_selector(dtype_exclude="number")
    encoder = make_column_transformer((OneHotEncoder(), text), remainder="passthrough")
    with pytest.raises(CheckFailed, match="read sex"):
        four_fifths(
            described(frame), System(model=make_pipeline(encoder, LogisticRegression())), **FAST
        )


def test_a_changed_sensitive_column_is_tried_without_the_others():
    frame = people()
    frame["age"] = 40 + 8 * frame.pop("pay")
    data = described(frame, sensitive={"sex": "m", "age": lambda age: age > 40})

    def to_pension(table):
        return table.assign(age=table.age - np.where(table.sex == "m", 60, 65))

    table = compare(data, to_pension, model=LogisticRegression(), **FAST).table(PARITY)
    assert table.query("attribute == 'sex'").verdict.tolist() == ["inconclusive"]


def test_a_model_may_read_free_text():
    frame = people(bias=3)
    frame["letter"] = [f"I wrote to {sex}x on day {day}" for day, sex in enumerate(frame.sex)]

    def words(table):
        texts = table.get("letter", pd.Series("", table.index))
        counts = CountVectorizer(vocabulary=["mx"]).transform(texts).toarray()
        return np.c_[table[["pay", "debt"]], counts]

    model = make_pipeline(FunctionTransformer(words), LogisticRegression())
    with pytest.raises(CheckFailed, match="letter"):
        four_fifths(described(frame), System(model=model), **FAST)


def test_a_threshold_is_tried_on_the_class_that_the_cleaning_makes_positive():
    frame = people().assign(pay=lambda f: f.pay + 0.6 * (f.sex == "m"))
    system = System(lambda table: table.assign(good=1 - table.good), threshold=0.1)
    with pytest.raises(CheckFailed, match="higher_is_better"):
        four_fifths(described(frame), system, model="log-reg", **FAST)


def test_without_labels_either_decision_may_be_the_favorable_one():
    frame = people().assign(flag=lambda f: (f.pay > np.where(f.sex == "m", -1.2, -1.8)) * 1)
    with pytest.raises(CheckFailed, match="favorable="):
        four_fifths(Dataset(frame, sensitive=["sex"]), Predictions("flag"))
    four_fifths(Dataset(frame, sensitive=["sex"], favorable=1), Predictions("flag"))


def test_a_dropped_look_alike_is_another_person():
    frame = people().round()
    settings = {"dropped": "deny", "model": "log-reg"} | FAST
    result = compare(described(frame, entity=False), lambda t: t.drop_duplicates(), **settings)
    assert result.predictions.cleaned.mean() < 0.1


@pytest.mark.parametrize("cleaning", [SimpleImputer(), Cleaning(MissingValues(), DropRows())])
def test_an_audited_step_gets_the_columns_that_are_no_features(cleaning):
    frame = people().assign(age=lambda f: (40 + f.debt).mask((f.sex == "f") & (f.pay > 0.5)))
    data = described(frame, sensitive={"sex": "m", "age": lambda age: age > 40})
    assert audit(data, cleaning).flags.index.equals(frame.index[frame.age.isna()])


def test_dummies_that_are_named_by_a_cell_alone_are_only_counted():
    frame = people().assign(illness=lambda f: np.resize(["flu", "flu|gout", "gout"], len(f)))
    frame.loc[0, "illness"] = "flu|leprosy"

    def encode(table):
        return table.join(table.pop("illness").str.get_dummies())

    assert "leprosy" not in str(compare(described(frame), encode, model="log-reg", **FAST))
