"""Which way a score runs, and whether a cut-off that one side states is the other's too."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from ...data.columns.cells import factorize
from ...data.parsed import ParsedData
from ...evaluation.systems.cut_off import CutOff
from ...evaluation.systems.direction import direction_by_labels
from ...evaluation.systems.side import Side
from ...evaluation.trial import Run, Trial
from ...models.outputs import LabelValues
from ..judging.obstacles import Objection
from ..judging.readings import Alternative, Readings

Reader = Callable[[Trial], Readings]

_ASK_FOR_DIRECTION = (
    "say which way the scores run: higher_is_better=True if a score at or above the threshold is "
    "favorable, or higher_is_better=False if it is a risk, and one below it is."
)


def shared_cut_off(trial: Trial, read: Reader) -> Iterator[Alternative]:
    """Try the side that states no cut-off with that of the side that does."""
    for stating, silent in trial.runs, trial.runs[::-1]:
        cut_off = stating.side.cut_off
        if not (cut_off and "cut_off" in silent.side.spec.unsaid and _has_scores(silent)):
            continue
        if silent.side.gives_raw_scores:  # whose direction is a fact about them
            cut_off = replace(cut_off, higher_is_better=silent.side.cut_off.higher_is_better)
        yield Alternative(
            read(_recut(trial, {silent: cut_off})),
            f"if both sides have {cut_off}",
            "if only one has",
            "state the cut-off on both sides, or once in the settings. A classifier's own is "
            "threshold=0.5.",
        )


def other_direction(trial: Trial, read: Reader) -> Iterator[Alternative | Objection]:
    """Try the scores as risks, where neither the team nor the labels say that they are not."""
    as_risks = {
        run: replace(run.side.cut_off, higher_is_better=False)
        for run in dict.fromkeys(trial.runs)
        if _may_be_risk(trial, run)
    }
    if as_risks:
        yield _as_risk(read(_recut(trial, as_risks)))
    yield from _other_favorable_decision(trial, read)
    # Scores that were turned round by mistake must not be mended by us.
    turned = [run.side.name for run in trial.runs if _is_turned_by_labels(run.side)]
    if turned and any(_rises(run) for run in trial.runs):
        yield Objection(
            f"the scores of {turned[0]} fall with the favorable outcome, and the other side's rise",
            _ASK_FOR_DIRECTION,
        )


def at_threshold(trial: Trial, threshold: float) -> Trial:
    """Cut both sides' scores at one threshold, each in its own direction."""
    cut_offs = {
        run: CutOff(threshold, None, run.side.cut_off.higher_is_better) for run in trial.runs
    }
    return _recut(trial, cut_offs)


def as_risk_at(
    trial: Trial, threshold: float, read: Callable[[tuple[bool, bool]], Readings]
) -> Iterator[Alternative]:
    """Try a threshold as one on the risk, where the estimators' own cut-offs left no doubt.

    `read` gets, for each side, whether it keeps its direction.
    """
    recut = at_threshold(trial, threshold)
    before, after = (
        new.side.gives_raw_scores or not _may_be_risk(recut, new) or _may_be_risk(trial, old)
        for old, new in zip(trial.runs, recut.runs, strict=True)
    )
    if not (before and after):
        yield _as_risk(read((before, after)))


def _as_risk(readings: Readings) -> Alternative:
    condition = "if the score is a risk, and a low one is favorable"
    return Alternative(readings, condition, "if a high one is", _ASK_FOR_DIRECTION)


def _other_favorable_decision(trial: Trial, read: Reader) -> Iterator[Alternative]:
    """Try decisions the other way round, where nothing says which of the two is favorable."""
    data = trial.data
    if data.has_labels or data.favorable_outputs or not data.task.has_outcomes:
        return
    runs = {
        run: run if _has_scores(run) else replace(run, output=run.output.turned_round())
        for run in trial.runs
    }
    if any(old is not new for old, new in runs.items()):
        said = replace(data, favorable_outputs=frozenset({"0"}))
        yield Alternative(
            read(Trial(said, runs[trial.baseline], runs[trial.cleaned])),
            "if 0 or False is the favorable decision",
            "if 1 or True is",
            "say which decision is good for the person, in Dataset(favorable=...).",
        )


def _has_scores(run: Run) -> bool:
    return not np.isnan(run.output.scores).any()


def _rises(run: Run) -> bool:
    return run.side.cut_off.higher_is_better and _has_scores(run)


def _is_turned_by_labels(side: Side) -> bool:
    return side.settings.higher_is_better is None and not side.cut_off.higher_is_better


def _may_be_risk(trial: Trial, run: Run) -> bool:
    side = run.side
    data = trial.data
    is_said = side.settings.higher_is_better is not None
    if is_said or not (data.task.has_outcomes and _has_scores(run)):
        return False
    if _may_run_either_way(run):
        return True
    if side.model is None or side.cut_off.threshold in (None, 0.5):
        return False
    if not all(each.side.cut_off.higher_is_better for each in trial.runs):
        return not side.gives_raw_scores
    return not _favors_positive_class(side, data)


def _may_run_either_way(run: Run) -> bool:
    """Tell whether a side's scores are plain numbers whose direction no label shows."""
    data = run.side.plan.start.data
    rows = run.splits.layout.row
    return run.side.gives_raw_scores and not direction_by_labels(data, rows, run.output.scores)


def _favors_positive_class(side: Side, data: ParsedData) -> bool:
    """Tell whether the class that sorts last, on which scripts put a threshold, is favorable."""
    if not data.has_labels:
        classes = getattr(side.settings.model, "classes_", None)
        return classes is None or LabelValues.of(data).read(np.asarray(classes), side.name)[-1]
    table = side.plan.start  # whose label a function may have recoded
    known = np.flatnonzero(table.has_label)
    codes, values = factorize(table.raw_label().iloc[known])
    last = np.asarray(values, dtype=None if values.dtype.kind in "biuf" else str).argsort()[-1]
    return bool(table.labels[known[(codes == last).argmax()]])


def _recut(trial: Trial, cut_offs: Mapping[Run, CutOff]) -> Trial:
    """Give some of a trial's sides another cut-off. That takes no fit."""

    def alike(other: Trial) -> Trial:
        pairs = dict(zip(other.runs, trial.runs, strict=True))
        recut = {
            own: _with_cut_off(own, cut_offs[main]) if main in cut_offs else own
            for own, main in pairs.items()
        }
        return replace(
            other,
            baseline=recut[other.baseline],
            cleaned=recut[other.cleaned],
            second_model=other.second_model and alike(other.second_model),
            with_columns={
                columns: alike(each) if isinstance(each, Trial) else each
                for columns, each in other.with_columns.items()
            },
        )

    return alike(trial)


def _with_cut_off(run: Run, cut_off: CutOff) -> Run:
    side = run.side
    output = run.output
    spec = replace(side.spec, unsaid=side.spec.unsaid - {"cut_off"})
    if cut_off.higher_is_better != side.cut_off.higher_is_better:
        stated = replace(side.settings, higher_is_better=cut_off.higher_is_better)
        spec = replace(spec, settings=stated)
        if _may_run_either_way(run):
            output = output.turned_round()
    return replace(run, side=replace(side, spec=spec, cut_off=cut_off), output=output)
