"""Whether the class weights or the features that one side states are the other's too."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from ...errors import FaircleanError
from ...evaluation.evaluate import Evaluation
from ...evaluation.systems.specs import SystemSpec
from ...evaluation.trial import Trial
from ..judging.readings import Alternative, Readings
from ..judging.reasons import Objection

_QUESTIONS = {
    "class_weight": "state class_weight= on both sides, or once in the settings. For no weights, "
    "write class_weight={}.",
    "features": "state features= on both sides, as System(features=...), or once in the Dataset.",
}


def shared_training(
    trial: Trial, read: Callable[[Trial], Readings], begun: dict[tuple[str, ...], Evaluation]
) -> Iterator[Alternative | Objection]:
    """Train the side that is silent on these with the other side's.

    `begun` keeps what was run for this pair, so that further splits can be added to it.
    """
    specs = [run.side.spec for run in trial.runs]
    one_sided = [name for name in _QUESTIONS if _is_one_sided(trial, name)]
    for count in range(len(one_sided)):
        for names in combinations(one_sided, count + 1):
            what = " and ".join(names)
            question = " Also ".join(_QUESTIONS[name] for name in names)
            pair = _like(specs[0], specs[1], names), _like(specs[1], specs[0], names)
            try:
                if names not in begun:
                    begun[names] = Evaluation(trial.data, [pair])
                (other,) = begun[names].trials(len(trial.splits))
            except FaircleanError:  # then it is not what the team ships
                continue
            except Exception as error:
                cause = type(error).__name__
                yield Objection(f"both sides may have one {what}, which raised {cause}", question)
                continue
            yield Alternative(read(other), f"if both sides have one {what}", "if not", question)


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
