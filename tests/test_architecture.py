import ast

import pytest

import pytest_fairclean

from .conftest import ROOT

LAYERS = ["data", "models", "cleaning", "evaluation", "stats", "report", "results", "plugin"]


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_a_layer_imports_only_from_its_left(layer):
    imported = set()
    for path in (ROOT / "pytest_fairclean" / layer).glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level != 1:
                imported.add((node.module or "").partition(".")[0])
            elif isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
    assert not imported & {"pytest", *LAYERS[LAYERS.index(layer) + 1 :]}


def test_every_exported_name_is_there_for_python_and_for_editors():
    source = (ROOT / "pytest_fairclean" / "__init__.py").read_text("utf-8")
    for name in pytest_fairclean.__all__:
        assert getattr(pytest_fairclean, name).__name__ == name
        assert f"import {name} as {name}" in source
