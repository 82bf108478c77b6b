"""Hooks: give each test its context, and put what it did on its reports."""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from ..context import Context, current, using
from ..errors import CheckFailed, FaircleanError, unknown
from ..settings import Settings
from . import markers, options, terminal
from .journal import PACKAGE, Journal, forget_properties


class _PytestCache:
    """A folder in pytest's cache, made only when a fit asks for it."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def __fspath__(self) -> str:
        try:
            return str(self._config.cache.mkdir("fairclean"))
        except OSError:  # a read-only checkout, where the cache stays in memory
            return str(self._config.rootpath / ".pytest_cache")

    def __reduce__(self) -> tuple[type[Path], tuple[str]]:
        """Workers get the path, as pytest's configuration cannot be sent."""
        return Path, (self.__fspath__(),)


@dataclass
class _Test:
    """What a test, or a fixture that tests share, has made."""

    record: Callable[[Any], None]
    results: list[Any] = field(default_factory=list)
    context: Context = field(default_factory=Context)

    def on_result(self, result: Any) -> None:
        self.results.append(result)
        self.record(result)


_TEST = pytest.StashKey[_Test]()


class Run:
    def __init__(self, config: pytest.Config) -> None:
        self.config, self.settings = config, _settings_of_run(config)
        self.journal = Journal(config.getoption("fairclean_report_details"))
        self._shared: dict[pytest.FixtureRequest, _Test] = {}

    def _test(self, item: pytest.Item) -> _Test:
        return item.stash.setdefault(_TEST, _Test(self.journal.result_recorder(item.nodeid)))

    def _context(self, item: pytest.Item) -> Context:
        test = self._test(item)
        test.context = Context(
            self._settings(item),
            test.on_result,
            partial(self.journal.record_check, item),
            terminal.Terminal(self.config),
            explain=self.config.getoption("fairclean_explain"),
        )
        return test.context

    def _settings(self, node: Any) -> Settings:
        if self.settings.cache_dir is None and hasattr(self.config, "cache"):
            self.settings = replace(self.settings, cache_dir=_PytestCache(self.config))
        return markers.settings_for(node, self.settings)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        forget_properties(item)
        markers.validate(item)
        with using(self._context(item)):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, request: pytest.FixtureRequest
    ) -> Generator[None, object, object]:
        if request.scope == "function":
            return (yield)
        fixture = self._shared[request] = _Test(self.journal.result_recorder(_fixture_id(request)))
        request.addfinalizer(partial(self._shared.pop, request))

        # A shared fixture must not take on the markers of whichever test comes first.
        settings = self._settings(request.node)
        with using(replace(current(), settings=settings, on_result=fixture.on_result)):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        with using(self._context(item)):
            yield
            # Only the request knows of fixtures that were fetched with getfixturevalue.
            used = getattr(getattr(item, "_request", item), "fixturenames", ())
            makers = [each for request, each in self._shared.items() if request.fixturename in used]
            markers.enforce(item, [r for each in [*makers, self._test(item)] for r in each.results])

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None]:
        test = self._test(item)
        try:
            with using(test.context):
                return (yield)
        finally:
            test.results.clear()
            del item.stash[_TEST]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.excinfo and call.excinfo.errisinstance((CheckFailed, FaircleanError)):
            self._shorten(item, call.excinfo, report)
        if page := self.journal.page(item, call.excinfo):
            report.fairclean = page  # type: ignore[attr-defined]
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


def _settings_of_run(config: pytest.Config) -> Settings:
    try:
        for key in options.misspelt_keys(config):
            valid = [f"fairclean_{name}" for name in [*options.INI_KEYS, "step_summary"]]
            raise unknown("ini key", key, valid)
        return Settings().overridden(options.given_settings(config))
    except (FaircleanError, TypeError, ValueError) as error:
        raise pytest.UsageError(f"fairclean: {error}") from None


def _fixture_id(request: pytest.FixtureRequest) -> str:
    case = f"[{getattr(request, 'param_index', 0)}]" if hasattr(request, "param") else ""
    return f"{request.node.nodeid} fixture {request.fixturename}{case}".lstrip(". ")


def _is_users(path: Path) -> bool:
    return not path.is_relative_to(PACKAGE) and not {"_pytest", "pluggy", "joblib"} & set(
        path.parts
    )
