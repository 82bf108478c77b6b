"""Running pairs of systems under the protocol that the settings name."""

from collections.abc import Sequence

from ..checks.judging.readings import Readings
from ..checks.unsaid.trials import read_trials
from ..data.parsed import ParsedData
from ..evaluation.evaluate import Pair
from ..evaluation.trial import Trial
from ..paper.protocol import read_paper_trials
from ..scratch.mirror import mirrored


def judged_trials(data: ParsedData, pairs: Sequence[Pair]) -> list[tuple[Trial, Readings]]:
    """Give each pair its trial, and the readings that it is judged on."""
    is_paper = pairs[0][1].settings.protocol == "paper"
    with mirrored([(spec.given, spec.settings.model) for pair in pairs for spec in pair]):
        return (read_paper_trials if is_paper else read_trials)(data, pairs)
