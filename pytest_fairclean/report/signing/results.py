"""Sort what became of each check by what it means to a signer, whatever pytest made of it."""

from enum import Enum

from ..records.audits import AuditCheck
from ..records.checks import Check, SweepCheck
from ..records.conversion import findings_of
from ..records.nightly import SubgroupCheck, TrendCheck
from ..records.reasons import Degenerate, Disagreement, Question, Saturated
from ..records.run import Entry
from ..wording import passes

_ASKING = Degenerate, Disagreement, Question, Saturated
"""The reasons that more rows would not remove."""
_SET_ASIDE = "set aside by min_group_size in "


class Result(Enum):
    """From the gravest to the mildest. A tone is "bad", "open" or "good"."""

    HARM = "Harm found", "bad", "a gap or a loss is beyond its limit, by more than chance explains"
    ERRORS = "Data errors", "bad", "the data breaks the rules that were set for it"
    QUESTION = "Open question", "open", "the team must settle a doubt before there is a verdict"
    UNSURE = "Too little evidence", "open", "the data neither shows harm nor rules it out"
    NO_GAIN = "No gain shown", "open", "an improvement was required, and was not shown"
    CRASHED = "Crashed", "open", "an error left no verdict"
    SKIPPED = "Skipped", "open", "a test that does not run gives no verdict"
    UNJUDGED = "Not judged", "open", "figures were computed, and held to no limit"
    ACCEPTED = "Accepted risk", "open", "the limit is not met, and the risk is listed below"
    PASSED = "Passed", "good", "the limit is met. That alone does not show that a system is fair"

    def __init__(self, label: str, tone: str, meaning: str) -> None:
        self.label = label
        self.tone = tone
        self.meaning = meaning


_WITHOUT_CHECK = {
    "error": Result.CRASHED,
    "skipped": Result.SKIPPED,
    "not asserted": Result.UNJUDGED,
}


def result_of(entry: Entry) -> Result:
    """Tell what an entry shows. A failure that its test expects or catches shows the same."""
    check = entry.check
    if check is None:
        return _WITHOUT_CHECK[entry.outcome]
    if check.passed:
        return Result.ACCEPTED if check.accepted_risks else Result.PASSED
    if check.verdict == "not clean":
        return Result.ERRORS
    if check.verdict in ("worse", "disparate", "beyond limit"):
        return Result.HARM
    if _asks(check):
        return Result.QUESTION
    return Result.NO_GAIN if check.assertion == "assert_improves" else Result.UNSURE


def _asks(check: Check) -> bool:
    if isinstance(check, SubgroupCheck | TrendCheck):
        return bool(check.questions)
    if isinstance(check, AuditCheck) and check.blind:
        return True
    findings = check.candidates if isinstance(check, SweepCheck) else findings_of(check)
    return any(isinstance(reason, _ASKING) for each in findings[:1] for reason in each.reasons)


def groups_set_aside(check: Check | None) -> list[str]:
    """List by attribute the groups that a check did not judge, as in "race: Inuit (40 rows)"."""
    notes = check.notes if check else []
    return [note.partition(_SET_ASIDE)[2] for note in notes if _SET_ASIDE in note]


def _has_unbounded(check: Check) -> bool:
    """Tell whether a group has no finding. In an audit, a small one can still fail by itself."""
    is_audit = isinstance(check, AuditCheck)
    return not is_audit and any(each.rule_out is None for each in check.looser_bounds)


def remark_on(entry: Entry) -> str:
    """Give what a reader must know beside the result, if anything."""
    if entry.outcome == "xfailed":
        return "expected to fail"
    if entry.outcome == "caught":
        return "allowed to fail"
    check = entry.check
    if check and check.passed and (check.warnings or passes.clear_loss(check)):
        return "with a warning"
    if check and check.passed and (groups_set_aside(check) or _has_unbounded(check)):
        return "not for all groups"
    return "on a rerun" if entry.reruns else ""
