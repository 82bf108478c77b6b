"""Give each test its context, and put what it did on its reports."""

from __future__ import annotations

import inspect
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
from .recorder import PACKAGE, Recorder, forget_properties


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
    due_at_teardown: list[Any] = field(default_factory=list)
    """Results that a fixture may still assert on after its `yield`."""
    has_passed: bool = False

    def on_result(self, result: Any) -> None:
        self.results.append(result)
        self.record(result)


_TEST = pytest.StashKey[_Test]()


class Hooks:
    """The hooks around each test. Under xdist, they run in the workers."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.settings = _settings_of_run(config)
        self.recorder = Recorder(config.getoption("fairclean_report_details"))
        self._shared: dict[pytest.FixtureRequest, _Test] = {}

    def _test(self, item: pytest.Item) -> _Test:
        return item.stash.setdefault(_TEST, _Test(self.recorder.result_recorder(item.nodeid)))

    def _context(self, item: pytest.Item) -> Context:
        test = self._test(item)
        test.context = Context(
            self._settings(item),
            test.on_result,
            partial(self.recorder.record_check, item),
            terminal.Terminal(self.config),
            explain=self.config.getoption("fairclean_explain"),
            accepted_risks=[risk for _, risk in markers.risks_for(item)],
            before_comparing=partial(markers.require_possible, item),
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
        self, fixturedef: pytest.FixtureDef[object], request: pytest.FixtureRequest
    ) -> Generator[None, object, object]:
        if request.scope == "function":
            test = self._test(request.node)
            earlier = len(test.results)
            value = yield
            if inspect.isgeneratorfunction(fixturedef.func):
                test.due_at_teardown += test.results[earlier:]
            return value
        # Its results need no use: the tests that use them may be deselected, or in other workers.
        fixture = _Test(self.recorder.result_recorder(_fixture_id(request)))
        self._shared[request] = fixture
        request.addfinalizer(partial(self._shared.pop, request))

        # A shared fixture must not take on the markers of whichever test comes first.
        context = replace(
            current(),
            settings=self._settings(request.node),
            on_result=fixture.on_result,
            accepted_risks=[risk for _, risk in markers.risks_for(request.node)],
        )
        with using(context):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        test = self._test(item)
        with using(self._context(item)):
            yield
            # Only the request knows of fixtures that were fetched with getfixturevalue.
            used = getattr(getattr(item, "_request", item), "fixturenames", ())
            makers = [each for request, each in self._shared.items() if request.fixturename in used]
            markers.enforce(item, [r for each in [*makers, test] for r in each.results])
        # Only a test that came this far can show that a marker is not needed.
        self.recorder.record_risks(markers.risks_for(item))
        markers.require_unexpired(test.context.accepted_risks)
        markers.require_used([each for each in test.results if each not in test.due_at_teardown])

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None]:
        test = self._test(item)
        try:
            with using(test.context):
                yield
            if test.has_passed:
                markers.require_used(test.results)
        finally:
            test.due_at_teardown.clear()
            test.results.clear()
            del item.stash[_TEST]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.when == "call":
            self._test(item).has_passed = report.passed
        if call.excinfo and call.excinfo.errisinstance((CheckFailed, FaircleanError)):
            self._shorten(item, call.excinfo, report)
        if events := self.recorder.take(item, call.excinfo):
            report.fairclean = events  # type: ignore[attr-defined]
        return report

    def _shorten(self, item: pytest.Item, error: Any, report: pytest.TestReport) -> None:
        """Show only where the test made the call, as our message says the rest."""
        if self.config.getoption("fulltrace", False):
            return
        style = "no" if self.config.getoption("tbstyle", "") == "no" else "short"
        own = users_frames(error)
        report.longrepr = error.getrepr(
            style=style if own else "value", tbfilter=lambda _: own or error.traceback
        )


def _settings_of_run(config: pytest.Config) -> Settings:
    try:
        for key in options.misspelt_keys(config):
            valid = [f"fairclean_{name}" for name in [*options.INI_KEYS, *options.REPORT_KEYS]]
            raise unknown("ini key", key, valid)
        return Settings().overridden(options.given_settings(config))
    except (FaircleanError, TypeError, ValueError) as error:
        raise pytest.UsageError(f"fairclean: {error}") from None


def _fixture_id(request: pytest.FixtureRequest) -> str:
    case = f"[{getattr(request, 'param_index', 0)}]" if hasattr(request, "param") else ""
    return f"{request.node.nodeid} fixture {request.fixturename}{case}".lstrip(". ")


def users_frames(error: pytest.ExceptionInfo[BaseException]) -> Any:
    """Give the part of a traceback that is neither ours nor pytest's."""
    return error.traceback.filter(lambda entry: _is_users(Path(entry.path)))


def _is_users(path: Path) -> bool:
    return not path.is_relative_to(PACKAGE) and not {"_pytest", "pluggy", "joblib"} & set(
        path.parts
    )
