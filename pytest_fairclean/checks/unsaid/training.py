"""Other ways in which the sides may be trained: with which class weights, and which features."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from ...errors import UsageError
from ...evaluation.evaluate import Evaluation
from ...evaluation.study import Pair
from ...evaluation.systems.side import Side
from ...evaluation.systems.specs import SystemSpec
from ...evaluation.trial import Trial
from ...report.wording.words import some
from ..judging.obstacles import Objection
from ..judging.readings import Alternative, Readings

_QUESTIONS = {
    "class_weight": "state class_weight= on both sides, or once in the settings. For no weights, "
    "write class_weight={}.",
    "features": "state features= on both sides, as System(features=...), or once in the Dataset.",
}


def other_trainings(
    trial: Trial, read: Callable[[Trial], Readings], begun: dict[str, Evaluation]
) -> Iterator[Alternative | Objection]:
    """Train the sides again in each other way that fits what the team said.

    `begun` keeps what was run for this pair, so that further splits can be added to it.
    """
    for pair, condition, question in other_pairs(trial):
        try:
            if condition not in begun:
                begun[condition] = Evaluation(trial.data, [pair])
            (other,) = begun[condition].trials(len(trial.splits))
        except UsageError:  # such as weights for a model that takes none, which nobody ships
            continue
        except Exception as error:
            yield Objection(f"{condition}, the run raises {type(error).__name__}", question)
        else:
            yield Alternative(read(other), condition, "if not", question)


def other_pairs(trial: Trial) -> list[tuple[Pair, str, str]]:
    """List the other ways to train, each with its condition and the question that settles it."""
    return [*_shared(trial), *_with_all_features(trial)]


def _shared(trial: Trial) -> Iterator[tuple[Pair, str, str]]:
    """Give the side that is silent on its weights or features those of the other side."""
    before, after = (run.side.spec for run in trial.runs)
    one_sided = [name for name in _QUESTIONS if _is_one_sided(trial, name)]
    for count in range(len(one_sided)):
        for names in combinations(one_sided, count + 1):
            yield (
                (_like(before, after, names), _like(after, before, names)),
                f"if both sides have the same {' and '.join(names)}",
                " Also ".join(_QUESTIONS[name] for name in names),
            )


def _with_all_features(trial: Trial) -> Iterator[tuple[Pair, str, str]]:
    """Let a model that is fitted afresh read a column that only the new cleaning keeps."""
    before, after = (run.side for run in trial.runs)
    fitted_on = getattr(after.model, "feature_names", None)
    is_said = after.spec.features or trial.data.named_features is not None
    if is_said or not (fitted_on and after.is_trained):
        return
    had, has = (_source_columns(side) for side in (before, after))
    if kept := [name for name in has - had - set(fitted_on) if name not in trial.data.ignored]:
        yield (
            (before.spec, replace(after.spec, keeps_fitted_columns=False)),
            f"if the refitted model also reads {some(sorted(map(str, kept)))}",
            "say which columns the refitted model reads, in System(features=...).",
        )


def _source_columns(side: Side) -> set[Hashable]:
    """List the source's columns that a side's first functions keep, as they are or recoded."""
    start = side.plan.start
    return set(start.raw_names).union(*start.replaced.values()) & set(start.data.raw.columns)


def _is_one_sided(trial: Trial, name: str) -> bool:
    if name == "features" and trial.data.named_features is not None:
        return False
    specs = [run.side.spec for run in trial.runs]
    return any(
        name in own.unsaid and _stated(other, name)
        for own, other in (specs, specs[::-1])
        if own.predictions is None
    )


def _stated(spec: SystemSpec, name: str) -> object:
    return spec.features if name == "features" else spec.settings.class_weight


def _like(spec: SystemSpec, other: SystemSpec, names: Sequence[str]) -> SystemSpec:
    taken = spec.unsaid.intersection(names)
    if "features" in taken:
        spec = replace(spec, features=other.features)
    if "class_weight" in taken:
        weighted = replace(spec.settings, class_weight=other.settings.class_weight)
        spec = replace(spec, settings=weighted)
    return spec
