import base64
import re

import numpy as np
import pytest

from pytest_fairclean import (
    IQROutliers,
    MissingValues,
    Predictions,
    Unreadable,
    UsageError,
    audit,
    compare,
)
from pytest_fairclean.checks.subgroups import search
from pytest_fairclean.context import Context, using
from pytest_fairclean.data.dataset import parsed
from pytest_fairclean.data.groups.conditions import conditions_of
from pytest_fairclean.data.whole_table import whole_table
from pytest_fairclean.report.formats import html, json_report, markdown
from pytest_fairclean.report.records.run import Entry, Run
from pytest_fairclean.report.signing.results import Result, result_of
from pytest_fairclean.report.wording.text import headline, message

from ...nightly_support import blank, older_spanish, overlap, patients, table
from ...report_support import parse_report
from ...support import last_check


def with_blanks(rate, rows=4000):
    frame, rng = patients(rows)
    blank(frame, "pulse", np.where(older_spanish(frame), rate, 0.03), rng)
    return frame


def with_decisions(loss, rows=4000):
    frame, rng = patients(rows)
    frame["old"] = rng.random(rows) < 0.7
    flipped = frame["old"] ^ (rng.random(rows) < 0.03)
    frame["new"] = flipped & (rng.random(rows) >= loss * older_spanish(frame))
    return frame


def stored(source, **roles):
    data = table(source, favorable=True, **roles)
    return compare(data, Predictions("new"), baseline=Predictions("old"))


def shown_as(failing_assertion):
    checks = []
    with using(Context(on_check=checks.append)), pytest.raises(AssertionError):
        failing_assertion()
    return result_of(Entry(test="t", outcome="failed", headline="", check=checks[0]))


@pytest.mark.parametrize("typos", [1, 60])
def test_typos_do_not_keep_their_column_from_describing_who_is_hit(typos):
    frame = with_blanks(0.48)
    ages = frame["age"].astype(str)
    typed = frame.assign(age=ages.mask(frame.index < typos, ages + "o"))
    result = audit(table(typed), [MissingValues(), Unreadable()])
    (rows,) = result.subgroups()["rows"]
    assert overlap(rows, older_spanish(frame)) > 0.9


def test_an_audit_that_passes_by_sex_finds_who_is_hit():
    frame = with_blanks(0.48)
    result = audit(table(frame), MissingValues())
    result.assert_no_disparity(0.02)
    (found,) = result.subgroups().itertuples()
    inside, is_blank = frame.index.isin(found.rows), frame["pulse"].isna()
    assert overlap(found.rows, older_spanish(frame)) > 0.9
    assert found.people == inside.sum()
    assert (found.rate, found.rest_rate) == pytest.approx(
        (is_blank[inside].mean(), is_blank[~inside].mean())
    )
    assert found.low < 0.45 < found.high
    with pytest.raises(AssertionError, match=f"hits a subgroup: where {found.subgroup}"):
        result.assert_no_subgroup_hit()
    with pytest.raises(AssertionError, match=f"subgroup +where {found.subgroup}"):
        result.assert_clean()
    result.assert_no_subgroup_hit(by=0.6)


def test_a_pass_bounds_every_large_subgroup():
    frame = with_blanks(0.03)
    blank(frame, "pulse", 0.03 * (frame["language"] == "es"), np.random.default_rng(1))
    check = last_check(audit(table(frame), MissingValues()).assert_no_subgroup_hit, 0.1)
    large, small = check["ruled_out"]
    assert check["passed"]
    assert 0.03 < large["most"] < 0.12 < small["most"]
    assert f"up to {100 * large['most']:.1f}" in check["headline"]


@pytest.mark.parametrize("columns", [None, ["sex", "pulse"]])
def test_too_few_rows_are_no_pass(columns):
    frame = with_blanks(0.48, rows=120 if columns is None else 12)
    result = audit(table(frame[columns or frame.columns]), MissingValues())
    assert last_check(result.assert_no_subgroup_hit)["verdict"] == "inconclusive"
    assert shown_as(result.assert_no_subgroup_hit) == Result.UNSURE


def test_a_failure_against_an_earlier_batch_names_no_subgroup():
    new, old = table(with_blanks(0.9)), table(with_blanks(0.03, 300))
    result = audit(new, MissingValues(), baseline=old)
    check = last_check(result.assert_no_disparity)
    assert (check["passed"], check["subgroups"]) == (False, [])
    assert len(result.subgroups()) == len(last_check(result.assert_clean)["subgroups"]) == 1


def test_a_mostly_blank_column_hides_no_subgroup():
    frame = with_blanks(0.48)
    blank(frame, "mass", 0.97, np.random.default_rng(1))
    assert audit(table(frame), MissingValues()).subgroups()["column"].tolist() == ["pulse"]


def test_outliers_are_not_explained_by_their_own_column():
    frame, rng = patients()
    frame["mass"] *= np.where(rng.random(len(frame)) < 0.05, 10, 1)
    audit(table(frame), IQROutliers()).assert_no_subgroup_hit()


def test_a_large_failure_is_searched_in_a_sample(monkeypatch):
    monkeypatch.setattr(search, "GLANCE_CELLS", 7000)
    with pytest.raises(AssertionError, match=r"in\s+a\s+sample\s+of\s+1,000\s+rows"):
        audit(table(with_blanks(0.9)), MissingValues()).assert_clean()


@pytest.mark.parametrize("loss", [0, 0.6])
def test_stored_predictions_are_searched_in_columns_that_they_never_read(loss, tmp_path):
    frame = with_decisions(loss)
    frame.to_parquet(tmp_path / "decisions.parquet")
    result = stored(tmp_path / "decisions.parquet", features=["mass"], entity=False)
    assert "language" not in result._data.raw
    failure = last_check(result.assert_gap_below, "demographic_parity", 0.0001)
    assert len(failure["subgroups"]) == bool(loss)
    assert last_check(result.assert_no_subgroup_hit)["passed"] == (not loss)
    for found in result.subgroups().itertuples():
        assert overlap(found.rows, older_spanish(frame)) > 0.9
        assert found.rate == pytest.approx(
            frame["old"][found.rows].mean() - frame["new"][found.rows].mean()
        )


def test_a_source_that_comes_in_another_order_is_matched_row_for_row():
    frame, _ = patients(300)
    part = parsed(table(frame[["sex", "pulse", "mass"]]))
    whole, places = whole_table(table(frame.sample(frac=1, random_state=0)), part)
    assert whole.raw["age"].to_numpy()[places].tolist() == frame["age"].tolist()


def test_a_hit_that_depends_on_what_is_unsaid_asks():
    frame = with_decisions(0)
    frame["new"] = frame["new"].astype("boolean").mask(older_spanish(frame))
    with pytest.raises(AssertionError, match=r"Cannot tell.*are denied.*dropped="):
        stored(frame).assert_no_subgroup_hit()
    assert shown_as(stored(frame).assert_no_subgroup_hit) == Result.QUESTION


def test_trained_models_are_averaged_over_four_repeats_and_a_failure_adds_no_fit(fits):
    frame, rng = patients(2500)
    frame["ok"] = frame["pulse"] + rng.normal(0, 3, len(frame)) > 66
    data = table(frame, label="ok", favorable=True, features=["pulse", "mass"])

    def garble(rows):
        return rows.assign(pulse=rows["pulse"].mask(older_spanish(rows), 55))

    result = compare(data, garble, model="log-reg", folds=2, repeats=1, n_jobs=1)
    before = len(fits)
    with pytest.raises(AssertionError, match=r"from\s+1\s+repeat"):
        result.assert_not_worse("accuracy")
    assert len(fits) == before
    check = last_check(result.assert_no_subgroup_hit)
    assert (check["verdict"], check["refits"], len(fits)) == ("worse", 4, 4 * before)
    assert overlap(result.subgroups()["rows"][0], older_spanish(frame)) > 0.8


def test_wrong_arguments_are_refused():
    result = audit(table(with_blanks(0.03, 200)), MissingValues())
    for arguments in {"by": 5}, {"by": 0.2, "rule_out": 0.1}:
        with pytest.raises(UsageError):
            result.assert_no_subgroup_hit(**arguments)
    data = table(patients(200)[0], task="regression", favorable="higher")
    with pytest.raises(UsageError, match="no meaning for amounts"):
        compare(data, Predictions("mass"), baseline=Predictions("pulse")).subgroups()


def test_no_format_shows_an_identifier_a_rare_value_or_a_few_people():
    frame, rng = patients(2800, nights=7)
    frame["email"] = [f"Zq7x{row}@example.org" for row in frame.index]
    frame["patient_id"] = 7_310_000 + frame.index
    frame["salary"] = rng.normal(40_000, 5_000, len(frame)).round()
    # Nine people have nine rows each, all with errors. So have the only Zq7x speakers.
    frame["person"] = [f"Zq7x{row // 9 if row < 81 else row}" for row in frame.index]
    frame.loc[:80, ["language", "salary"]] = "Zq7x", 7_319_999
    frame["ward"] = np.where(frame.index < 81, "Zq7x ward", "general")
    is_hit = (frame.index < 81) | (older_spanish(frame) & (frame["night"].dt.day > 3))
    frame["pulse"] = frame["pulse"].mask(is_hit)
    frame["old"], frame["new"] = rng.random(len(frame)) < 0.9, rng.random(len(frame)) < 0.9
    frame["new"] &= ~is_hit
    roles = {"entity": "person", "time": "night"}
    errors, change = audit(table(frame, **roles), MissingValues()), stored(frame, **roles)
    checks = []
    with using(Context(on_check=checks.append)):
        for result in errors, change:
            with pytest.raises(AssertionError):
                result.assert_no_subgroup_hit()
        with pytest.raises(AssertionError):
            errors.assert_clean()
        errors.assert_no_drift(0.1)
    entries = [Entry(test="t", outcome="failed", headline=headline(c), check=c) for c in checks]
    run = Run(created="", versions={}, checks=entries)
    page = html.render(run)
    plots = b"".join(map(base64.b64decode, re.findall(r'base64,([^"]+)', page))).decode()
    page = re.sub(r'base64,[^"]+', "", page)
    stored_json = json_report.render(run)
    for report in stored_json, markdown.render(run), page, plots, "".join(map(message, checks)):
        assert "language = es" in report
        assert not re.findall(r"Zq7x|(?<![\w.])7,?31\d,?\d{3}", report)
    found = [each for check in parse_report(stored_json)["checks"] for each in check["subgroups"]]
    assert min(each["people"] for each in found) >= 10
    assert "Trend of the share flagged" in page


def test_a_grave_subgroup_within_a_mild_one_is_not_excused():
    frame, rng = patients(8000)
    rates = np.where(older_spanish(frame), 0.9, np.where(frame["age"] > 45, 0.3, 0.01))
    blank(frame, "pulse", rates, rng)
    found = audit(table(frame), MissingValues()).subgroups(by=0.5)
    assert overlap(found["rows"][0], older_spanish(frame)) > 0.8


@pytest.mark.parametrize("rows", [100, 240, 3000])
def test_a_cut_is_no_nearer_to_one_persons_number_than_to_those_of_ten(rows):
    frame, rng = patients(rows)
    frame["pay"] = 7_310_000 + rng.lognormal(4, 1, rows).round()
    (pay,) = (c for c in conditions_of(parsed(table(frame)), np.arange(rows)) if c.column == "pay")
    cuts = {int(name.split()[-1]) for name in pay.names}
    assert len(cuts) > 4
    for cut in cuts:
        step = max(each for each in (1, 5, 10, 50, 100, 500, 1000) if cut % each == 0)
        assert (abs(frame["pay"] - cut) <= step / 2).sum() >= 10
