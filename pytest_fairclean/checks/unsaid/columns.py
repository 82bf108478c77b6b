"""Whether the model reads the columns that are open."""

from collections.abc import Callable, Hashable, Iterable, Iterator

from ...cleaning.column_names import summarised
from ...errors import FaircleanError
from ...evaluation.trial import Trial, union
from ...report.wording.words import some
from ..judging.obstacles import Objection
from ..judging.readings import Alternative, Readings, SecondOpinion
from .gathering import evidence_of


def column_readings(
    trial: Trial, read: Callable[[Trial], Readings]
) -> Iterator[Alternative | Objection]:
    """Try the model with each set of columns that it may or may not read."""
    for reading, other in trial.with_columns.items():
        names = _described(trial, reading.names)
        if not isinstance(other, Trial):
            cause = str(other) if isinstance(other, FaircleanError) else type(other).__name__
            reason = f"the model may read {names}, and trying that failed ({cause})"
            yield Objection(reason, _question(trial))
        elif not reading.is_second_opinion:
            condition = f"if the model reads {names}"
            yield Alternative(read(other), condition, "if it does not", _question(trial))


def column_opinions(trial: Trial) -> Iterator[SecondOpinion]:
    """Where no model is named, look for clear harm if it reads every open column."""
    for reading, other in trial.with_columns.items():
        if reading.is_second_opinion and isinstance(other, Trial):
            condition = f"if the model reads {_described(trial, reading.names)}"
            yield SecondOpinion(evidence_of(other), condition, _question(trial))


def _described(trial: Trial, names: Iterable[Hashable]) -> str:
    return some(summarised(names, trial.origins))


def _question(trial: Trial) -> str:
    names = _described(trial, union(reading.names for reading in trial.with_columns))
    return (
        f"say whether the model reads {names}: list all that it reads in System(features=...) "
        "or Dataset(features=...), or what it does not in Dataset(ignore=...)."
    )
