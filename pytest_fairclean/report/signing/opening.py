"""The first page of a report, which says enough to be signed by itself."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from ..records.checks import AssessmentCheck, Check
from ..records.run import Entry, Run
from ..wording import risks
from ..wording.units import Units
from ..wording.words import Detail, counted, some
from . import glossary, sentences
from .prose import capitalized, listed
from .results import Result, groups_set_aside, remark_on, result_of

_UNDECIDED = Result.QUESTION, Result.UNSURE, Result.NO_GAIN
_NOUNS = {Result.CRASHED: "test", Result.SKIPPED: "test", Result.UNJUDGED: "result"}


@dataclass(frozen=True)
class Line:
    """One check, or one test that gave no verdict."""

    number: int
    entry: Entry
    result: Result
    remark: str
    name: str
    found: str
    system: str


@dataclass(frozen=True)
class Opening:
    title: str
    stamp: str
    """The date and the commit."""
    outcome: str
    tone: str
    counts: list[Detail]
    """How many checks had each result, and what that means."""
    cautions: list[str]
    tested: list[str]
    lines: list[Line]
    """The gravest first."""
    risks: list[str]
    terms: list[Detail]
    signers: list[str]
    """One is blank if the team named nobody."""


def opening(run: Run) -> Opening:
    order = list(Result)
    entries = sorted(run.entries, key=lambda each: order.index(result_of(each)))
    lines = [line_of(entry, number) for number, entry in enumerate(entries, 1)]
    counts = Counter(each.result for each in lines)
    outcome, tone = _outcome(run, counts)
    return Opening(
        title=run.title,
        stamp=_stamp(run),
        outcome=outcome,
        tone=tone,
        counts=[_count(*each) for each in counts.items()],
        cautions=list(_cautions(run, lines)),
        tested=list(_tested(run, lines)),
        lines=lines,
        risks=list(_risks(lines)),
        terms=glossary.basic_terms(" ".join(f"{each.found} {each.system}" for each in lines)),
        signers=run.signers or [""],
    )


def line_of(entry: Entry, number: int) -> Line:
    return Line(
        number=number,
        entry=entry,
        result=result_of(entry),
        remark=remark_on(entry),
        name=sentences.name_of(entry.test),
        found=sentences.found_by(entry),
        system=sentences.system_of(entry.check) if entry.check else "",
    )


def _count(result: Result, count: int) -> Detail:
    return f"{result.label} ({counted(count, _NOUNS.get(result, 'check'))})", result.meaning


def _stamp(run: Run) -> str:
    date = f"Run on {run.created[:10]} (UTC)"
    if run.git is None:
        return f"{date}. No commit is on record, as the code was not in a git repository."
    changes = "plus changes that were not committed" if run.git.dirty else "with no other changes"
    return f"{date}, on commit {run.git.commit[:12]}, {changes}."


def _outcome(run: Run, counts: Counter[Result]) -> tuple[str, str]:
    """Give the gravest thing that is true of the run, and its tone."""
    total = counted(len(run.checks), "check")
    is_broken = run.cut_short or counts[Result.CRASHED]
    is_whole = not (is_broken or run.coverage.is_partial or run.unchecked)
    rest = "" if is_whole else ", and not everything was checked"
    if harms := counts[Result.HARM]:
        return f"Harm was found in {harms:,} of {total}{rest}", "bad"
    if errors := counts[Result.ERRORS]:
        return f"Errors in the data were found in {errors:,} of {total}{rest}", "bad"
    if undecided := sum(counts[each] for each in _UNDECIDED):
        return f"No answer was reached in {undecided:,} of {total}{rest}", "open"
    if is_broken:
        return "Incomplete: not every check could be made", "open"
    if not run.checks:
        return "Nothing was checked", "open"
    if accepted := counts[Result.ACCEPTED]:
        return f"{accepted:,} of {total} passed only by an accepted risk{rest}", "open"
    if not is_whole:
        return f"Partial run: {total} passed{rest}", "open"
    passed = "The one check passed" if len(run.checks) == 1 else f"All {total} passed"
    if run.other_failures:
        return f"{passed}, but other tests failed", "open"
    if any(map(remark_on, run.checks)):
        return f"{passed}, with remarks", "open"
    return passed, "good"


def _cautions(run: Run, lines: Sequence[Line]) -> Iterator[str]:
    """Say what the counts leave out."""
    coverage = run.coverage
    if excused := [each for each in lines if each.entry.outcome in ("xfailed", "caught")]:
        yield (
            f"The team's tests expect or allow the failure of {_numbers(excused)}. "
            "That does not make it an accepted risk."
        )
    by_groups: dict[str, list[Line]] = {}
    for each in lines:
        for groups in dict.fromkeys(groups_set_aside(each.entry.check)):
            by_groups.setdefault(groups, []).append(each)
    for groups, own in by_groups.items():
        yield f"Set aside as too small, and not judged in {_numbers(own)}, by {groups}."
    by_bounds: dict[tuple[str, str], list[Line]] = {}
    for each in lines:
        if (check := each.entry.check) and check.passed:
            for bounds in _small_groups(check):
                by_bounds.setdefault(bounds, []).append(each)
    for (how, groups), own in by_bounds.items():
        yield f"{how} in {_numbers(own)}, by {groups}."
    if run.cut_short:
        yield f"Checks may be missing, as the run was cut short: {run.cut_short}."
    left_out = []
    if coverage.deselected:
        left_out.append(f"{counted(coverage.deselected, 'test')} that the run deselected")
    if files := coverage.skipped_files:
        left_out.append(
            f"{counted(len(files), 'file')} of tests that it skipped ({some(files, 3)})"
        )
    if coverage.only_last_failed:
        left_out.append("the tests that passed last time")
    if left_out:
        yield f"Not run, with any checks that they hold: {listed(left_out)}."
    if run.other_failures:
        yield f"{counted(run.other_failures, 'other test')} failed in the same run."


def _small_groups(check: Check) -> Iterator[tuple[str, str]]:
    """Say, by attribute, who is held to a looser bound, the loosest first, and who to none."""
    amount = Units.of(check).amount
    for attribute in dict.fromkeys(each.attribute for each in check.looser_bounds):
        own = [each for each in check.looser_bounds if each.attribute == attribute]
        loosest: dict[str, str] = {}
        for each in sorted(own, key=lambda each: -(each.rule_out or 0)):
            if each.rule_out:
                loosest.setdefault(each.group, f"{amount(each.rule_out)} for {each.group}")
        if loosest:
            yield "Small groups have a looser limit", f"{attribute}: {some(loosest.values())}"
        if unbounded := [each.group for each in own if each.rule_out is None]:
            how = "Too small for a limit of their own, and pooled with others"
            yield how, f"{attribute}: {listed(unbounded)}"


def _tested(run: Run, lines: Sequence[Line]) -> Iterator[str]:
    judged = [each.check for each in run.checks if isinstance(each.check, AssessmentCheck)]
    if judged:
        yield f"How people fare under {listed(each.subject for each in judged)}."
    by_data: dict[str, list[Line]] = {}
    for each in lines:
        if each.entry.check:
            by_data.setdefault(_data(each.entry.check), []).append(each)
    for data, own in by_data.items():
        yield f"Data of {_numbers(own)}: {data}."
    if paths := run.coverage.paths:
        yield f"Only the tests in {listed(paths)} were run."
    if ignored := run.coverage.ignored:
        yield f"Any tests in {listed(ignored)} were left out."


def _data(check: Check) -> str:
    data = check.data
    text = f"{counted(data.rows, 'row')} of {data.name}"
    if attributes := [each.column for each in data.columns if "sensitive" in each.role]:
        text += f", grouped by {listed(attributes)}"
    return f"{text} (outcome: {data.label})" if data.label else text


def _risks(lines: Sequence[Line]) -> Iterator[str]:
    by_risk: dict[str, list[Line]] = {}
    for each in lines:
        if check := each.entry.check:
            for risk in check.accepted_risks:
                by_risk.setdefault(risks.described(risk, check), []).append(each)
    for text, own in by_risk.items():
        yield f"{capitalized(_numbers(own))}: {text}"


def _numbers(lines: Iterable[Line]) -> str:
    """Name checks by their numbers, with a range for those that follow each other."""
    numbers = [each.number for each in lines]
    spans = []
    for _, group in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *others = (number for _, number in group)
        spans.append(f"{first}\N{EN DASH}{others[-1]}" if others else str(first))
    return f"check{'s' * (len(numbers) > 1)} {some(spans, 12)}"
