"""The pytest layer.

pytest loads this module in every run, so it only declares things. The hooks are loaded once a run
turns out to use us.
"""

import sys
from pathlib import Path

import pytest

from . import options
from .coverage import LEFT_OUT, LeftOut, holds_checks
from .fixture import fairclean
from .root_folder import pytest_load_initial_conftests

__all__ = ["fairclean", "pytest_load_initial_conftests"]

MARKERS = {
    "fairclean": "(**settings): settings for this test's calls, such as model='knn'.",
    "must_not_worsen": "(*metrics, tolerance=0, rule_out=None, thresholds=None, adjusted=False): "
    "fail unless each comparison that this test makes is shown not to worsen the metrics.",
    "accepted_risk": "(metric, *, attribute=None, group=None, reference=None, gap=None, up_to, "
    "until, by, reason): let findings on the metric pass until a date, while their intervals stay "
    "within up_to.",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_options(parser)


def pytest_configure(config: pytest.Config) -> None:
    for name, description in MARKERS.items():
        config.addinivalue_line("markers", name + description)
    config.stash[LEFT_OUT] = LeftOut(config)
    config.pluginmanager.register(config.stash[LEFT_OUT], "fairclean-left-out")
    # xdist's controller collects nothing, so it cannot tell.
    if options.any_given(config) or config.getoption("dist", "no") != "no":
        _activate(config)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not holds_checks(file_path):
        return None
    from .toml_files import ChecksFile

    return ChecksFile.from_parent(parent, path=file_path)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_finish(session: pytest.Session) -> None:
    if "pytest_fairclean.data" in sys.modules or any(map(asks_for_us, session.items)):
        _activate(session.config, uncollected=session.testsfailed)


def asks_for_us(item: pytest.Item) -> bool:
    """Tell whether a test has one of our markers, or our fixture."""
    marked = any(mark.name in MARKERS for mark in item.iter_markers())
    return marked or "fairclean" in getattr(item, "fixturenames", ())


def _activate(config: pytest.Config, uncollected: int = 0) -> None:
    if config.pluginmanager.has_plugin("fairclean-run"):
        return
    from .collector import Collector
    from .hooks import Hooks
    from .reports import Reports

    config.pluginmanager.register(Hooks(config), "fairclean-run")
    if not hasattr(config, "workerinput") and not config.getoption("collectonly", False):
        collector = Collector(uncollected)
        config.pluginmanager.register(collector, "fairclean-collector")
        config.pluginmanager.register(Reports(config, collector), "fairclean-reports")
