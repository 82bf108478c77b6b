"""Note the tests that a run leaves out, so that its report cannot read as if it covered them."""

import os
from pathlib import Path
from typing import Any

import pytest

_DESELECTED = "fairclean_deselected"


def holds_checks(path: Path) -> bool:
    """Tell whether a file is named as the TOML files that we collect are."""
    return f".{path.name.lower()}".endswith(".fairclean.toml")


class LeftOut:
    """Listens to collection, which is over before we know whether a run uses us."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._deselected = 0
        self._skipped_files: set[str] = set()

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        self._deselected += len(items)
        getattr(self._config, "workeroutput", {})[_DESELECTED] = self._deselected

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped:
            self._skipped_files.add(report.nodeid)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """Take the count from xdist's workers, each of which collects every test."""
        theirs = getattr(node, "workeroutput", {}).get(_DESELECTED, 0)
        self._deselected = max(self._deselected, theirs)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._config.args_source is self._config.ArgsSource.TESTPATHS:
            for name in self._unreached():
                line = f"fairclean: {name} was not run. Add it to pytest's testpaths."
                terminalreporter.line(line, yellow=True)

    def _unreached(self) -> list[str]:
        """List the root folder's files of checks that lie outside the paths of this run."""
        config = self._config
        start = config.invocation_params.dir
        paths = [(start / each.partition("::")[0]).resolve() for each in config.args]
        files = sorted(filter(holds_checks, config.rootpath.resolve().glob("*")))
        return [each.name for each in files if not any(map(each.is_relative_to, paths))]

    def fields(self) -> dict[str, Any]:
        """Give the fields of the run's `Coverage`."""
        config = self._config
        named = config.args if config.args_source is config.ArgsSource.ARGS else []
        ignored = [*(config.getoption("ignore") or []), *(config.getoption("ignore_glob") or [])]
        return {
            "paths": [path for path in map(self._from_root, named) if path != os.curdir],
            "ignored": [*map(self._from_root, ignored)],
            "deselected": self._deselected,
            "skipped_files": sorted({*self._skipped_files, *self._unreached()}),
            "only_last_failed": config.getoption("lf", False),
        }

    def _from_root(self, argument: str) -> str:
        path, separator, test = argument.partition("::")
        whole = self._config.invocation_params.dir / path
        root = self._config.rootpath
        shown = whole.relative_to(root).as_posix() if whole.is_relative_to(root) else whole.name
        return shown + separator + test


LEFT_OUT = pytest.StashKey[LeftOut]()
