"""The typed record of a whole run, and the words for it."""

from dataclasses import dataclass, field

from ..wording.risks import described
from ..wording.units import Units
from ..wording.words import Detail, counted
from .checks import AcceptedRisk, Check

DEFAULT_TITLE = "Fairness report"

_STANDINGS = [
    *("failed", "error", "xfailed", "caught"),
    *("accepted", "not asserted", "skipped", "passed"),
]
"""From the gravest to the mildest."""


@dataclass(frozen=True, kw_only=True)
class Entry:
    """What became of one assertion. Without a `check`, why a test or result gave no verdict."""

    test: str
    outcome: str
    headline: str
    check: Check | None = None
    reruns: int = 0
    xfail_reason: str | None = None

    @property
    def standing(self) -> str:
        """The outcome, or "accepted" for a pass that rests on an accepted risk."""
        if self.outcome == "passed" and self.check and self.check.accepted_risks:
            return "accepted"
        return self.outcome

    @property
    def label(self) -> str:
        """The verdict, with what became of it where that is not obvious."""
        if self.check is None:
            return self.outcome
        if self.standing in ("passed", "failed"):
            return self.check.verdict
        return f"{self.check.verdict} ({self.standing})"


@dataclass(frozen=True, kw_only=True)
class UnusedRisk(AcceptedRisk):
    """An `accepted_risk` marker that let no finding pass."""

    test: str
    """The test, class or module that has the marker."""


@dataclass(frozen=True, kw_only=True)
class Commit:
    """The state of the git repository that the tests ran in."""

    commit: str
    dirty: bool


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """Which tests a run was asked for, and which it left out. Any of them may hold a check."""

    paths: list[str] = field(default_factory=list)
    """The folders, files and tests that the command named."""
    ignored: list[str] = field(default_factory=list)
    deselected: int = 0
    skipped_files: list[str] = field(default_factory=list)
    only_last_failed: bool = False

    @property
    def is_partial(self) -> bool:
        """Whether tests are known to have been left out of the files that the run was given."""
        picks_tests = self.only_last_failed or any("::" in path for path in self.paths)
        return bool(picks_tests or self.deselected or self.skipped_files)


@dataclass(frozen=True, kw_only=True)
class Run:
    created: str
    versions: dict[str, str]
    title: str = DEFAULT_TITLE
    signers: list[str] = field(default_factory=list)
    coverage: Coverage = field(default_factory=Coverage)
    git: Commit | None = None
    cut_short: str | None = None
    other_failures: int = 0
    checks: list[Entry] = field(default_factory=list)
    unchecked: list[Entry] = field(default_factory=list)
    unused_risks: list[UnusedRisk] = field(default_factory=list)

    @property
    def entries(self) -> list[Entry]:
        """The checks, and those that were not made, with the gravest first."""
        entries = [*self.checks, *self.unchecked]
        return sorted(entries, key=lambda each: _STANDINGS.index(each.standing))

    @property
    def status(self) -> str:
        """Only a whole run in which every check was made and passed is "passed"."""
        standings = {each.standing for each in self.entries}
        applies = {
            "failed": "failed" in standings,
            "error": "error" in standings,
            "incomplete": self.cut_short,
            "empty": not self.checks,
            "passed with exceptions": standings != {"passed"} or self.other_failures,
        }
        return next((name for name, holds in applies.items() if holds), "passed")


def cautions(run: Run) -> list[str]:
    found = []
    if run.cut_short:
        found.append(f"Checks may be missing, as the run was cut short: {run.cut_short}.")
    found += [
        f"The accepted_risk marker of {each.test} matched nothing ({described(each)})."
        for each in run.unused_risks
    ]
    return found


def circumstances(entry: Entry, check: Check) -> list[Detail]:
    """Say what was asked of which data, for a reader who does not have the test at hand."""
    found = []
    if entry.reruns:
        found.append(("reruns", f"the test failed {counted(entry.reruns, 'time')} before"))
    if entry.xfail_reason:
        found.append(("expected", entry.xfail_reason))
    units = Units.of_harm(check)
    limits = ", ".join(f"{name}={units.as_argument(at):g}" for name, at in check.limits.items())
    return [*found, ("check", f"{check.assertion}({limits})"), ("data", data_used(check))]


def data_used(check: Check) -> str:
    data = check.data
    label = f"label {data.label}" if data.label else "no label"
    rows = f"{counted(data.rows, 'row')} of {data.name}"
    return f"{rows}, {label}, fingerprint {data.fingerprint[:12]}"
