"""A reader who follows a page of the manual gets what it shows. CONTRIBUTING.md has the rules."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

# pytester restores sys.modules after a run, and these cannot be loaded twice.
import matplotlib.backends.backend_svg  # noqa: F401
import pandera.pandas  # noqa: F401
import pytest

import pytest_fairclean
import pytest_fairclean.report.formats.plots
from examples import practice
from pytest_fairclean.command.main import main

from .conftest import ROOT

MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
OTHER_PAGES = [*ROOT.glob("C*.md"), *ROOT.glob("benchmarks/**/*.md"), *ROOT.glob("examples/*/*.md")]
SET_UP = ROOT / "docs" / "how-to" / "index.md"
TUTORIAL = ROOT / "docs" / "tutorial.md"
BLOCK = re.compile(r"(?ms)(<!-- not run: [^\n]+ -->\n)?^```(\S+)\n(.*?)^```$")
RUN_BY = re.compile(r"<!-- run by (\S+) -->")
FILE_NAME = re.compile(r"# (\S+\.(?:py|toml|ini))\n")
FIGURE = re.compile(r"[+-]?\d[\d,]*(?:\.\d+)?")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page, language):
    found = BLOCK.findall((ROOT / page).read_text("utf-8"))
    return [text for _, kind, text in found if kind == language]


def steps(page):
    """List the language and text of each block that is to be followed here."""
    text = page.read_text("utf-8")
    if RUN_BY.search(text):
        return []
    return [(kind, block) for not_run, kind, block in BLOCK.findall(text) if not not_run]


def save(text):
    """Write a block to the file that it names, or else add it to the page's own tests."""
    if named := FILE_NAME.match(text):
        Path(named[1]).write_text(text, "utf-8")
    else:
        with open("test_page.py", "a", encoding="utf-8") as file:
            file.write(f"{text}\n\n")


def run(pytester, command, shown=""):
    """Run a line of a console block. It must succeed, unless the page shows that it fails."""
    program, *arguments = shlex.split(command, comments=True)
    if program == "fairclean":
        assert main(arguments) == 0
    elif program == "python":
        runpy.run_path(*arguments)
    elif program == "pytest":
        result = pytester.runpytest("-W", "error", *arguments)
        fails = re.search(r"\d+ failed", shown)
        assert result.ret == (pytest.ExitCode.TESTS_FAILED if fails else pytest.ExitCode.OK)
        assert unprinted(shown, result.outlines) == []


def unprinted(shown, printed):
    """List the lines of `shown` that the output lacks, in this order."""
    lines = iter(printed)
    expected = [line for line in shown.splitlines() if line.strip() not in ("", "...")]
    return [line for line in expected if not any(holds(each, line) for each in lines)]


def holds(line, part):
    """Tell whether a line holds some text. Last digits vary with the libraries' versions."""
    words = [r"\s+".join(map(re.escape, each.split())) for each in FIGURE.split(part)]
    found = re.search(rf"\s*({FIGURE.pattern})\s*".join(words).replace(r"p\s+=", "p [<=]"), line)
    return bool(found) and figures(found.groups()) == pytest.approx(
        figures(FIGURE.findall(part)), rel=0.03, abs=0.3
    )


def figures(texts):
    return [float(each.replace(",", "")) for each in texts]


def follow(page, pytester):
    todo = steps(page)
    for (kind, text), (next_kind, next_text) in zip(todo, [*todo[1:], ("", "")], strict=True):
        if kind in ("python", "toml", "ini"):
            save(text)
        elif kind == "console":
            for command in text.splitlines():
                run(pytester, command, shown=next_text if next_kind == "text" else "")
    if Path("test_page.py").exists():
        run(pytester, "pytest test_page.py")


@pytest.fixture(scope="module")
def practice_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual") / "practice"
    practice.make(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for text in blocks(SET_UP, "python"):
            save(text)
        exec(blocks(TUTORIAL, "python")[0], {})  # writes adult.csv
    return folder


def has_code(page):
    return any(kind in ("python", "toml", "console") for kind, _ in steps(page))


@pytest.mark.parametrize("page", list(filter(has_code, MANUAL)), ids=name_of)
def test_a_page_does_what_it_says(page, pytester, request):
    if page != TUTORIAL:  # which starts in an empty folder
        folder = request.getfixturevalue("practice_folder")
        shutil.copytree(folder, pytester.path, dirs_exist_ok=True)
    follow(page, pytester)


@pytest.mark.parametrize(
    ("shown", "is_found"),
    [
        ("gap   8.4   12.6\n...\n1 failed", True),
        ("gap 8.3 12.8", True),
        ("gap 8.4 14.6", False),
        ("gap 8.4 -12.6", False),
        ("loss 8.4 12.6", False),
        ("1 failed\ngap 8.4 12.6", False),
        ("2 failed", False),
    ],
)
def test_shown_output_must_have_been_printed(shown, is_found):
    assert (unprinted(shown, ["E  gap  8.4  12.6", "== 1 failed in 2s =="]) == []) == is_found


def test_the_other_pages_are_run_where_they_say():
    for page in MANUAL:
        for test in RUN_BY.findall(page.read_text("utf-8")):
            assert page.name in (ROOT / test).read_text("utf-8")


def test_the_examples_pass(examples_run):
    result, _ = examples_run
    assert result.returncode == 0, result.stdout
    assert "not worse" in result.stdout


@pytest.mark.parametrize("page", [*MANUAL, *OTHER_PAGES], ids=name_of)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", BLOCK.sub("", page.read_text("utf-8")))
    return [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_reference_has_every_public_name():
    page = (ROOT / "docs" / "reference" / "api.md").read_text("utf-8")
    listed = re.findall(r"\.\. auto(?:class|function|exception):: (\w+)", page)
    assert sorted(listed) == sorted(pytest_fairclean.__all__)
