"""Hooks: give each test its context, and carry its checks to the summary."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pytest

from ..context import Context, current, using
from ..errors import CheckFailed, FaircleanError
from ..settings import Settings
from . import markers, options, terminal

_PACKAGE = Path(__file__).parents[1]


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_options(parser)


def pytest_configure(config: pytest.Config) -> None:
    for description in markers.DESCRIPTIONS:
        config.addinivalue_line("markers", description)
    config.pluginmanager.register(Run(config), "fairclean-run")


class _PytestCache:
    """A folder in pytest's cache, made only when a fit asks for it."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def __fspath__(self) -> str:
        try:
            return str(self._config.cache.mkdir("fairclean"))
        except OSError:  # a read-only checkout, where the cache stays in memory
            return str(self._config.rootpath / ".pytest_cache")


@dataclass
class _Test:
    results: list[Any] = field(default_factory=list)
    checks: list[dict[str, Any]] = field(default_factory=list)


_TEST = pytest.StashKey[_Test]()


class Run:
    def __init__(self, config: pytest.Config) -> None:
        self.config, self.settings = config, options.settings_of_run(config)
        self.checks: list[dict[str, Any]] = []

    def _context(self, item: pytest.Item) -> Context:
        test = item.stash.setdefault(_TEST, _Test())
        return Context(
            self._settings(item),
            test.results.append,
            test.checks.append,
            terminal.Terminal(self.config),
        )

    def _settings(self, node: Any) -> Settings:
        if self.settings.cache_dir is None and hasattr(self.config, "cache"):
            self.settings = replace(self.settings, cache_dir=_PytestCache(self.config))
        return markers.settings_for(node, self.settings)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        item.stash[_TEST] = _Test()
        markers.validate(item)
        with using(self._context(item)):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, request: pytest.FixtureRequest
    ) -> Generator[None, object, object]:
        if request.scope == "function":
            return (yield)
        # A shared fixture must not take on the markers of whichever test comes first.
        with using(replace(current(), settings=self._settings(request.node))):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        with using(self._context(item)):
            yield
            markers.enforce(item, item.stash[_TEST].results)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.excinfo and call.excinfo.errisinstance((CheckFailed, FaircleanError)):
            self._shorten(item, call.excinfo, report)
        if (test := item.stash.get(_TEST, None)) and test.checks:
            # Each check rides on one report only, as subtests add reports of their own.
            report.fairclean = [check | {"test": item.nodeid} for check in test.checks]  # type: ignore[attr-defined]
            test.checks.clear()
        if test and call.when == "teardown":
            test.results.clear()
        return report

    def _shorten(self, item: pytest.Item, error: Any, report: pytest.TestReport) -> None:
        """Our message says it all, so show only where the test made the call."""
        if self.config.getoption("fulltrace", False):
            return
        style = "no" if self.config.getoption("tbstyle", "") == "no" else "short"
        own = error.traceback.filter(lambda entry: _is_users(Path(entry.path)))
        report.longrepr = error.getrepr(
            style=style if own else "value", tbfilter=lambda _: own or error.traceback
        )

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.checks += getattr(report, "fairclean", [])

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.checks:
            terminal.write_summary(terminalreporter, sorted(self.checks, key=lambda c: c["test"]))


def _is_users(path: Path) -> bool:
    return not path.is_relative_to(_PACKAGE) and not {"_pytest", "pluggy", "joblib"} & set(
        path.parts
    )
