"""Running pairs of systems under the protocol that the settings name."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from ..checks.judging.small_groups import announce_small_groups
from ..checks.systems.stages import Stage, Stages
from ..checks.systems.stopping import ComparisonStages
from ..data.parsed import ParsedData
from ..evaluation.study import Pair
from ..paper.protocol import read_paper_trials
from ..scratch.mirror import mirrored
from ..search.candidates import Candidate, Grid


def comparison_stages(data: ParsedData, pair: Pair, spare_equal: bool) -> ComparisonStages:
    """Begin to run a pair under the default protocol."""
    announce_small_groups(data, pair[1].settings)
    with _mirrored([pair]):
        stages = ComparisonStages(data, pair, spare_equal)
        stages.leave()
    return stages


def candidates_of(data: ParsedData, grid: Grid) -> list[Candidate]:
    """Run a sweep's pairs under the default protocol."""
    announce_small_groups(data, grid.pairs[0][1].settings)
    with _mirrored(grid.pairs):
        stages = Stages(data, grid.pairs)
        candidates = grid.candidates(stages.usual, stages)
        stages.leave()
    return candidates


def paper_stages(data: ParsedData, pairs: Sequence[Pair]) -> list[Stage]:
    """Run each pair under the paper's protocol."""
    with _mirrored(pairs):
        return [Stage(*each) for each in read_paper_trials(data, pairs)]


def _mirrored(pairs: Sequence[Pair]) -> AbstractContextManager[None]:
    return mirrored([(spec.given, spec.settings.model) for pair in pairs for spec in pair])
