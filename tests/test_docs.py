"""The manual's code runs, and its examples do what it says."""

import re

import numpy as np
import pytest

from pytest_fairclean.data.generated import applicants

from .conftest import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_the_readme_and_the_recipes_pass_on_a_users_csv(pytester):
    rng = np.random.default_rng(0)
    frame = applicants(10_000, shift=0).assign(age=rng.integers(18, 60, size=10_000))
    frame["debt"] = frame["debt"].mask(rng.random(10_000) < 0.03)
    frame.to_csv(pytester.path / "loans.csv", index=False)
    source = "\n\n".join(blocks("README.md", "python") + blocks("docs/recipes.md", "python"))
    pytester.makepyfile(test_cleaning=source)
    result = pytester.runpytest("-W", "error", "-o", "fairclean_repeats=1")
    result.assert_outcomes(passed=source.count("def test_"))


def test_the_examples_pass_and_print_the_message_in_the_readme(examples_run):
    run, _ = examples_run
    assert run.returncode == 0, run.stdout
    assert "not worse" in run.stdout

    def shape(text):  # last digits vary with the libraries' versions
        return re.sub(r"\s+", " ", re.sub(r"(?m)^E\b|p [<=]|[\d,.]*\d", " ", text)).strip()

    assert shape(blocks("README.md", "text")[0]) in shape(run.stdout)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
