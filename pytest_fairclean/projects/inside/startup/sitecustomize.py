"""Python imports this as it starts, since its folder is on PYTHONPATH in a copy."""

import sys

sys.pycache_prefix = None  # it is there to show the Pythons that never import this

# ruff: noqa: E402
import importlib
import importlib.util
import os
import traceback
from importlib.machinery import PathFinder

_HERE = os.path.dirname(os.path.abspath(__file__))


def _start() -> None:
    sys.path[:] = [entry for entry in sys.path if entry != _HERE]
    source = os.path.join(os.path.dirname(_HERE), "__init__.py")
    spec = importlib.util.spec_from_file_location("fairclean_inside", source)
    assert spec
    sys.modules[spec.name] = package = importlib.util.module_from_spec(spec)
    package.__path__.append(os.path.normpath(os.path.join(_HERE, "../../../scratch")))
    importlib.import_module("fairclean_inside.start").start()


def _run_the_one_that_we_hide() -> None:
    spec = PathFinder.find_spec(__name__)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


try:
    _start()
except Exception:  # Python would go on, with no guard
    traceback.print_exc()
    os._exit(1)
_run_the_one_that_we_hide()
