"""Whether the model reads the columns that are open."""

from collections.abc import Callable, Hashable, Iterator, Sequence

from ...cleaning.column_names import summarised
from ...errors import FaircleanError, listing
from ...evaluation.trial import Trial
from ...report.wording.words import some
from ..judging.readings import Alternative, Readings
from ..judging.reasons import Objection


def column_readings(
    trial: Trial, read: Callable[[Trial], Readings]
) -> Iterator[Alternative | Objection]:
    """Try the model with each set of columns that it may or may not read."""
    for columns, other in trial.with_columns.items():
        names = _described(trial, columns)
        question = _ask_for_features(trial)
        if isinstance(other, Trial):
            yield Alternative(
                read(other), f"if the model reads {names}", "if it does not", question
            )
        else:
            cause = str(other) if isinstance(other, FaircleanError) else type(other).__name__
            reason = f"the model may read {names}, and trying that failed ({cause})"
            yield Objection(reason, question)


def _described(trial: Trial, names: Sequence[Hashable]) -> str:
    data = trial.data
    origins = trial.origins
    described = some(summarised(names, origins))
    sources = [origins[name] for name in names if origins.get(name) in data.hidden]
    if sources:
        return f"{described} (made from the withheld {listing(dict.fromkeys(sources))})"
    return described


def _ask_for_features(trial: Trial) -> str:
    names = _described(trial, trial.doubtful_columns)
    return (
        f"say whether the model reads {names}: list all that it reads in "
        "Dataset(features=...), or what it does not in Dataset(ignore=...)."
    )
