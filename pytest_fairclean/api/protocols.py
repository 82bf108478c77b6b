"""Running pairs of systems under the protocol that the settings name."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from ..checks.judging.readings import Readings
from ..checks.judging.small_groups import announce_small_groups
from ..checks.systems.stages import Stages
from ..checks.unsaid.trials import read_trials
from ..data.parsed import ParsedData
from ..evaluation.evaluate import Pair
from ..evaluation.trial import Trial
from ..paper.protocol import read_paper_trials
from ..scratch.mirror import mirrored


def stages_of(data: ParsedData, pair: Pair, spare_equal: bool) -> Stages:
    """Begin to run a pair under the default protocol."""
    announce_small_groups(data, pair[1].settings)
    with _mirrored([pair]):
        return Stages(data, pair, spare_equal)


def judged_trials(data: ParsedData, pairs: Sequence[Pair]) -> list[tuple[Trial, Readings]]:
    """Give each pair its trial, and the readings that it is judged on."""
    is_paper = pairs[0][1].settings.protocol == "paper"
    with _mirrored(pairs):
        return (read_paper_trials if is_paper else read_trials)(data, pairs)


def _mirrored(pairs: Sequence[Pair]) -> AbstractContextManager[None]:
    return mirrored([(spec.given, spec.settings.model) for pair in pairs for spec in pair])
