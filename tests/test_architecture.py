import ast
import inspect

import pytest

import pytest_fairclean

from .conftest import ROOT

PACKAGE = ROOT / "pytest_fairclean"
CORE = [
    *["scratch", "data", "models", "cleaning", "evaluation"],
    *["stats", "report", "checks", "config", "plugin"],
]
FEATURES = ["explain", "stress", "mitigation", "search", "paper", "projects", "command"]


def imported_by(folder):
    """The package's folders, and the other packages, that a folder's modules import."""
    names = set()
    for path in (PACKAGE / folder).rglob("*.py"):
        parents = path.relative_to(PACKAGE).parts[:-1]
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                names.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                above = parents[: len(parents) - node.level + 1] if node.level else ()
                targets = [node.module] if node.module else [alias.name for alias in node.names]
                names.update([*above, *target.split(".")][0] for target in targets)
    return names


def test_every_folder_has_its_place():
    folders = {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
    assert folders <= {*CORE, *FEATURES, "api"}
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    assert [name for name in folders if f"`{name}`" not in page] == []


def test_the_tests_have_the_packages_folders():
    tests = ROOT / "tests"
    folders = {path.parent.relative_to(tests) for path in tests.rglob("test_*.py")}
    assert [str(each) for each in folders if not (PACKAGE / each).is_dir()] == ["differential"]


@pytest.mark.parametrize("layer", CORE)
def test_the_core_imports_only_from_its_left(layer):
    assert not imported_by(layer) & {*CORE[CORE.index(layer) + 1 :], *FEATURES, "api"}


@pytest.mark.parametrize("folder", [*CORE[:-1], *FEATURES, "api"])
def test_only_the_plugin_knows_pytest(folder):
    assert not imported_by(folder) & {"pytest", "plugin"}


@pytest.mark.parametrize("feature", FEATURES)
def test_a_feature_does_not_import_the_api(feature):
    assert "api" not in imported_by(feature)


@pytest.mark.parametrize("module", ["evidence", "gates", "readings"])
def test_judging_knows_nothing_of_training(module):
    source = (PACKAGE / "checks" / "judging" / f"{module}.py").read_text("utf-8")
    assert not any(f"..{layer}" in source for layer in ("models", "cleaning", "evaluation"))


def test_every_exported_name_is_there_for_python_and_for_editors():
    source = (PACKAGE / "__init__.pyi").read_text("utf-8")
    for name in pytest_fairclean.__all__:
        assert getattr(pytest_fairclean, name).__name__ == name
        assert f"import {name} as {name}" in source


@pytest.mark.parametrize("name", pytest_fairclean.__all__)
def test_every_public_call_and_class_explains_its_arguments(name):
    value = getattr(pytest_fairclean, name)
    text = inspect.getdoc(value)
    assert text
    is_returned = name in ("Assessment", "Audit", "Choice", "Comparison", "Explanation", "Sweep")
    if not (is_returned or name.endswith(("Error", "Failed", "Detector", "Repair"))):
        assert [each for each in inspect.signature(value).parameters if each not in text] == []


def test_a_dataset_shows_only_what_is_public():
    assert [name for name in dir(pytest_fairclean.Dataset) if name[0] != "_"] == ["describe"]
