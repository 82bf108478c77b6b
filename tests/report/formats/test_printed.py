"""The report as its signer gets it: on paper, with every kind of check, and with no code."""

import re
from dataclasses import replace

import pytest

from pytest_fairclean.report.formats import html, markdown
from pytest_fairclean.report.signing.opening import opening

from .release import CODE, RISK


@pytest.fixture(scope="module")
def report(release):
    return html.render(release)


@pytest.fixture
def page(browser, report):
    page = browser.new_page(offline=True)
    page.set_content(report)
    return page


def printed_pages(page, paper):
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper)))


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_fourteen_checks_print_to_ten_pages_and_the_first_can_be_signed_alone(release, page, paper):
    assert len(release.checks) == page.locator(".card").count() == 14
    assert 2 < printed_pages(page, paper) <= 10

    page.add_style_tag(content="main > :not(.opening), footer { display: none }")
    assert printed_pages(page, paper) == 1
    text = page.inner_text("body")
    expected = [release.title, "2030-01-15", release.git.commit[:12], "8,000 rows of loans.csv"]
    expected += ["Harm was found", RISK.by, RISK.until, RISK.reason, *release.signers, "Signature"]
    assert [each for each in expected if each not in text] == []
    assert page.locator(".lines li:visible").count() == 14


def test_each_line_on_a_model_has_its_system_and_cut_off(release):
    lines = {each.name: each for each in opening(release).lines}
    release = lines["The release against production"]
    assert release.system.startswith("release 4, against release 3; cut-off 0.6, which selects 4")
    assert release.found.endswith("with female lower.")
    assert lines["Other cut offs"].system.endswith("cut-off at 0.5, 0.6 and 0.7")
    assert [name for name, line in lines.items() if "cut-off" not in line.system] == [
        name for name in lines if name.startswith("Missing incomes")
    ]


def test_the_details_follow_the_lines_with_the_failures_first(page):
    results = page.locator(".lines .result").all_inner_texts()
    assert [each.split(",")[0] for each in page.locator(".badge").all_inner_texts()] == results
    assert list(dict.fromkeys(results)) == [
        *("Harm found", "Open question", "Too little evidence", "Accepted risk", "Passed")
    ]


def test_the_details_hold_no_code_though_the_messages_do(release, page):
    assert len(set(re.findall(CODE, markdown.render(release)))) > 5
    assert re.findall(CODE, " ".join(page.locator(".opening, .card").all_inner_texts())) == []


def test_the_newer_kinds_of_figure_are_printed(page):
    page.emulate_media(media="print")
    text = " ".join(page.locator(".card").all_inner_texts())
    expected = ["points for Native", "at 0.7", "adjusted", "Subgroups against", "Trend of"]
    assert [each for each in expected if each not in text] == []


def test_markdown_has_the_same_opening(release, page):
    first_page, _ = markdown.render(release).replace("\\", "").split("### 1. ")
    parts = page.locator(".opening :is(h1, .found, .result, tbody th), .outcome h2")
    assert [each for each in parts.all_inner_texts() if each not in first_page] == []
    assert RISK.reason in first_page


def test_a_title_and_signers_stay_text(browser, release):
    words = "<script>alert(1)</script> | [a](b)"
    release = replace(release, title=words, signers=[words], checks=[])
    page = browser.new_page(offline=True)
    page.set_content(html.render(release))
    assert page.locator("h1, .signatures tbody th").all_inner_texts() == [words] * 2
    assert markdown.render(release).count(markdown.escaped(words)) == 2
