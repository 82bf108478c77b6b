"""Every kind of check in every format, with names that try to be markup."""

import base64
import re
import warnings
from contextlib import suppress
from xml.etree import ElementTree

import pandera.pandas as pa
import pytest
from jsonschema import Draft202012Validator

from pytest_fairclean import (
    Cleaning,
    Impute,
    IQROutliers,
    MissingValues,
    SchemaViolations,
    assess,
    audit,
    sweep,
)
from pytest_fairclean.context import Context, using
from pytest_fairclean.errors import CheckFailed
from pytest_fairclean.report.formats import charts, html, json_report, markdown, plots
from pytest_fairclean.report.records import run as runs
from pytest_fairclean.report.records.conversion import (
    _KINDS,
    check_from_plain,
    findings_of,
    normalized,
    plain,
)
from pytest_fairclean.report.signing import details
from pytest_fairclean.report.signing.opening import opening
from pytest_fairclean.report.signing.prose import without_advice
from pytest_fairclean.report.wording.text import headline, wording

from ...conftest import ROOT
from ...report_support import SCHEMA, parse_report, read_report
from ...support import FILL, QUICK, dataset, loans, quick
from .release import CODE

STORED = ROOT / "tests" / "report_v1.json"
RELEASED = ROOT / "tests" / "report_v1_every_kind.json"
SCRIPT = "<script>alert(1)</script>"
GROUPS = {"male": f"{SCRIPT}|\n\x1b[31m", "female": r"$\bad{ $ 女 @octocat [a](b)"}


def record_of(assertion, *args):
    checks = []
    with using(Context(on_check=checks.append)), suppress(CheckFailed):
        assertion(*args)
    return checks[-1]


def run_of(checks):
    entries = [
        runs.Entry(
            test=f"t.py::t[{SCRIPT}`]",
            outcome="passed" if check.passed else "failed",
            headline=headline(check),
            check=check,
        )
        for check in map(normalized, checks)
    ]
    return runs.Run(created="2026-01-01T00:00:00+00:00", versions={}, checks=entries)


@pytest.fixture(scope="module")
def every_kind():
    frame = loans().replace({"sex": GROUPS}).rename(columns={"income": SCRIPT})
    frame["band"] = ["rare"] * 3 + ["a", "b", "c"] * 299
    data = dataset(frame, sensitive={"sex": GROUPS["male"], "band": None})
    result, gaps = quick(data, n_jobs=1), audit(data, MissingValues())
    schema = pa.DataFrameSchema({"debt": pa.Column(float, pa.Check.le(25)), "lost": pa.Column()})
    cleanings = {SCRIPT: FILL, "$x^$": Cleaning(IQROutliers(), Impute())}
    checks = [
        record_of(gaps.assert_clean, 0.9),
        record_of(gaps.assert_no_disparity),
        record_of(audit(data, SchemaViolations(schema)).assert_clean),
        record_of(result.assert_improves, "accuracy"),
        record_of(result.assert_no_group_worse),
        record_of(result.assert_gap_below, "equalized_odds", 0.1),
        record_of(result.assert_ratio_above, "demographic_parity", 0.8),
        record_of(assess(data, FILL, n_jobs=1, **QUICK).assert_gap_below, "equal_opportunity", 0.1),
        record_of(result.assert_schema, schema),
        record_of(quick(data, [], n_jobs=1).assert_not_worse),
        record_of(sweep(data, cleanings, n_jobs=1, **QUICK).assert_any_safe),
    ]
    explaining = Context(on_check=checks.append, explain=True)
    with using(explaining), pytest.raises(CheckFailed):
        result.assert_not_worse()
    return run_of(checks)


def opened(browser, path):
    """The page, once it has proved whole, quiet and self-contained at every width."""
    page, events = browser.new_page(offline=True), []
    page.on("request", lambda request: events.append(request.url))
    for event in "console", "pageerror", "dialog":
        page.on(event, lambda happening: events.append(happening))
    page.goto(path.as_uri())
    assert events == [path.as_uri()]
    assert page.evaluate("[...document.images].every(i => i.naturalWidth > 0 && i.alt)")
    assert page.evaluate("[...document.links].every(a => document.querySelector(a.hash))")
    for media, width in ("screen", 1200), ("screen", 360), ("print", 690):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    return page


def plotted_texts(page):
    images = re.findall(r"svg\+xml;base64,([^\"]+)", page)
    roots = [ElementTree.fromstring(base64.b64decode(image)) for image in images]
    return [each.text for root in roots for each in root.findall(".//{*}text")]


def test_the_examples_report_in_a_browser(browser, examples_run):
    _, folder = examples_run
    report, page = read_report(folder / "report.json"), opened(browser, folder / "report.html")
    assert page.inner_text("h1") == "Fairness report"
    assert page.inner_text(".outcome h2") == report["summary"]
    assert report["summary"].startswith("Harm was found")  # though pytest expects those failures
    assert len(page.locator(".card").all()) == len(report["checks"])
    assert re.findall(CODE, " ".join(page.locator(".opening, .card").all_inner_texts())) == []
    passed = [text.startswith("Passed") for text in page.locator(".card .badge").all_inner_texts()]
    assert passed == sorted(passed)
    assert set(passed) == {False, True}
    titles = set(page.locator("figure h4").all_text_contents())
    assert {"Intervals against the limits", "Rates by group, before and after"} <= titles


def test_names_stay_text_in_a_browser(browser, every_kind, tmp_path):
    # The user's style would need LaTeX, and our font has no Chinese glyphs to measure.
    with plots.style.context({"text.usetex": True}), warnings.catch_warnings(action="error"):
        text = html.render(every_kind)
    (path := tmp_path / "report.html").write_bytes(text.encode())
    page = opened(browser, path)
    assert page.locator("script").count() == 0
    assert rf"{SCRIPT}|\n\x1b[31m" in page.inner_text("main")
    assert {f"sex: {GROUPS['female']}", SCRIPT} <= set(plotted_texts(text))
    assert {
        "Fairness against accuracy",
        "Rows flagged, by group",
        "Worsening due to each column",
        "Worsening when only some rows are cleaned",
    } <= set(page.locator("figure h4").all_text_contents())


def test_the_signers_text_loses_all_code_and_no_figure_in_any_kind_of_check(every_kind, release):
    lines = [*opening(every_kind).lines, *opening(release).lines]
    assert {line.entry.check.kind for line in lines} == set(_KINDS)
    for line in lines:
        entry, check = line.entry, line.entry.check
        parts = [*details.details(entry, check), *details.small_print(check)]
        texts = [line.found, line.system, without_advice(entry.headline)]
        texts += [text for _, text in parts]
        assert re.findall(CODE, " ".join(texts)) == []

        message = wording(check).details(check)
        facts = [text for label, text in message if label not in ("next", "look", "accept")]
        said = figures_in([entry.headline, *facts])
        assert said - figures_in(texts) == set()


def figures_in(texts):
    return set(re.findall(r"\d+(?:[.,]\d+)*", " ".join(texts)))


def test_json_is_strict_and_meets_its_schema(every_kind):
    Draft202012Validator.check_schema(SCHEMA)
    report = parse_report(json_report.render(every_kind))
    for entry, stored in zip(every_kind.checks, report["checks"], strict=True):
        assert check_from_plain(plain(entry.check)) == entry.check  # as it crosses from a worker
        assert stored["verdict"] == entry.check.verdict
    assert {check["kind"] for check in report["checks"]} == {
        "comparison",
        "assessment",
        "audit",
        "schema",
        "sweep",
    }
    assert None in [each["low"] for check in report["checks"] for each in check.get("findings", [])]


def keys_in(value, path=()):
    """The path of every key, through lists."""
    if isinstance(value, list):
        return {path}.union(*(keys_in(each, path) for each in value))
    if isinstance(value, dict):
        return {path}.union(*(keys_in(each, (*path, name)) for name, each in value.items()))
    return {path}


@pytest.mark.parametrize("kind", ["comparison", "assessment", "audit", "schema", "sweep"])
def test_a_released_report_stays_valid_and_its_keys_are_still_written(every_kind, kind):
    reports = read_report(RELEASED), parse_report(json_report.render(every_kind))
    then, now = (keys_in([c for c in each["checks"] if c["kind"] == kind]) for each in reports)
    assert ("verdict",) in then
    # What lies in a list or mapping that is empty today cannot be compared.
    lost = {path for path in then - now if len(path) == 1 or path[0] in ("findings", "candidates")}
    assert lost == set()


def test_the_schema_still_admits_a_stored_report_and_refuses_a_broken_one():
    report = read_report(STORED)
    del report["checks"][0]["findings"][0]["low"]
    errors = [error.message for error in Draft202012Validator(SCHEMA).iter_errors(report)]
    assert errors == ["'low' is a required property"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a|b\n\x1b", r"a\|b\\n\\x1b"),
        ("<b>&amp;", r"\<b\>\&amp;"),
        ("![a](b) *c* _d_ `e` $f$ ~g~", r"!\[a\](b) \*c\* \_d\_ \`e\` \$f\$ \~g\~"),
        ("https://a.b www.a.b", r"https\://a.b www\.a.b"),
        ("@ann #12 :smile:", "@&#8203;ann #&#8203;12 :&#8203;smile:"),
        ("a@.b", "a@&#8203;.b"),
        ("rule_out: 3.0% (a-b)", "rule_out: 3.0% (a-b)"),
    ],
)
def test_markdown_escapes(text, expected):
    assert markdown.escaped(text) == expected


def test_names_stay_text_in_markdown(every_kind):
    text = re.sub(r"(?<![\\`])(`+) .* \1", "", markdown.render(every_kind))
    assert not re.search(r"<script>|\x1b|@octocat|(?<!\\)[$\[]", text)
    tables = re.findall(r"(?:^\|.*\n)+", text, re.M)
    widths = [{len(re.findall(r"(?<!\\)\|", row)) for row in t.splitlines()} for t in tables]
    assert {len(each) for each in widths} == {1}


def test_markdown_fits_a_comment_and_keeps_the_failures(every_kind):
    passing, failing = (entry.check for entry in every_kind.checks[:2])
    text = markdown.render(run_of([*[passing] * 500, failing]))
    assert len(text.encode()) <= 65_536
    assert re.search(r"^### 1\. (.*)", text, re.M)[1] == "Too little evidence"
    assert "The lines of the 441 mildest checks are left out" in text
    assert "The rest is left out" in text


def test_the_forest_plots_the_figures_of_the_record(every_kind, monkeypatch):
    drawn = []
    monkeypatch.setattr(plots, "forest", lambda rows, *_: drawn.extend(rows))
    for entry in every_kind.checks:
        if findings_of(entry.check):
            list(charts._forests(entry.check))
    known = [row for row in drawn if row.low is not None]
    assert len(known) > 20
    assert all(row.low <= row.value <= row.high for row in known)


@pytest.mark.parametrize(
    "make",
    [
        lambda data: quick(data, n_jobs=1),
        lambda data: audit(data, MissingValues()),
        lambda data: sweep(data, [FILL], n_jobs=1, **QUICK),
    ],
    ids=["comparison", "audit", "sweep"],
)
def test_a_notebook_shows_a_table_and_a_plot_without_asserting(make):
    result, checks = make(dataset(loans(300))), []
    with using(Context(on_check=checks.append)):
        shown = result._repr_html_()
    assert "<table>" in shown
    assert any(text.startswith("tolerance") for text in plotted_texts(shown))
    assert (checks, result.asserted) == ([], False)
