"""What all results share: printing, saving, and turning a check into a pass or a failure."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from ..context import current, using
from ..errors import CheckFailed, UsageError
from ..report.environment import commit_at, new_run
from ..report.formats.files import require_report_path, write_report
from ..report.records.checks import Check
from ..report.records.conversion import normalized
from ..report.records.privacy import totals_only, without_small_groups
from ..report.records.run import Entry
from ..report.records.shortening import shortened
from ..report.wording import text
from .judging.acceptance import with_acceptances, with_offers

_R = TypeVar("_R", bound="Result")
_P = ParamSpec("_P")
_T = TypeVar("_T")


def uses(method: Callable[Concatenate[_R, _P], _T]) -> Callable[Concatenate[_R, _P], _T]:
    """Make a call of a result's method count as using the result, even a call that is refused."""

    @wraps(method)
    def counted(self: _R, /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        __tracebackhide__ = True
        self._is_used = True
        return method(self, *args, **kwargs)

    return counted


class Result:
    """What a call returns. It can be asserted on, printed, saved, or shown in a notebook."""

    asserted = False
    _is_used = False
    """Whether it was asserted on or read. pytest fails a test that leaves its result unused."""

    def __bool__(self) -> bool:
        # `assert result` would otherwise always pass.
        self._is_used = True
        raise UsageError(
            f"A {type(self).__name__} is neither true nor false. Call one of its assert_ methods."
        )

    def __str__(self) -> str:
        """Give the message of the default assertion, which is neither raised nor reported."""
        self._is_used = True
        try:
            return text.message(self._default_record())
        except UsageError as error:  # the default metrics may not apply, as without labels
            return f"{self!r}\n{error}"

    def _repr_html_(self) -> str | None:
        from ..report.formats.html import fragment

        self._is_used = True
        try:
            check = totals_only(self._default_record())
        except UsageError:
            return None
        return fragment(_entry("", check), check)

    @uses
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a report of the default assertion, with default arguments. Nothing is asserted.

        Args:
            path: A file whose suffix is .html, .md or .json. Missing folders are made. An
                earlier report is replaced, and any other file is refused.
        """
        file = Path(path).expanduser()
        require_report_path(file)
        entry = _entry(repr(self).strip("<>"), totals_only(self._default_record()))
        run = new_run(commit_at(Path.cwd(), [file]))
        write_report(file, replace(run, checks=[entry]))

    def _default_check(self) -> Check:
        """Make the check that is printed and saved."""
        raise NotImplementedError

    def _check_of(self, assertion: Callable[[], None]) -> Check:
        """Take the check that an assertion makes, which is neither raised nor reported."""
        checks: list[Check] = []
        quiet = replace(current(), on_check=checks.append, explain=False)
        asserted = self.asserted
        with using(quiet), suppress(CheckFailed):
            assertion()
        self.asserted = asserted
        return checks[-1]

    def _default_record(self) -> Check:
        return _prepared(self._default_check())

    def _conclude(self, check: Check) -> None:
        """Apply accepted risks to an assertion's check, report it, and raise if it fails."""
        __tracebackhide__ = True
        check = _prepared(with_acceptances(check, current().accepted_risks))
        self.asserted = True
        current().on_check(check)
        if not check.passed:
            raise CheckFailed(text.message(check))


def _prepared(check: Check) -> Check:
    return without_small_groups(normalized(shortened(with_offers(check))))


def _entry(test: str, check: Check) -> Entry:
    outcome = "passed" if check.passed else "failed"
    return Entry(test=test, outcome=outcome, headline=text.headline(check), check=check)
