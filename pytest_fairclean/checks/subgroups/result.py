"""The table of subgroups and its assertion, which audits and comparisons share."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, ClassVar

import pandas as pd

from ...errors import UsageError
from ...report.records.nightly import SubgroupCheck
from ...report.records.subgroups import RuledOut
from ...report.wording.words import points
from ...settings import require_share
from ...stats.subgroup_bounds import SHARES
from ...stats.verdicts import INCONCLUSIVE
from ..result import Result, uses
from .search import Search

_COLUMNS = ["subgroup", "column", "people", "rate", "rest_rate", "low", "high", "rows"]
_MARGIN = 0.2
_PASS = "no subgroup hit"
_NOTHING_TO_SEARCH = (
    "no column describes a subgroup of a tenth of the rows; bring more rows, or columns that are "
    "neither identifiers nor in ignore="
)


class HasSubgroups(Result):
    """A result that can be searched for the people who are hit hardest."""

    _least_hit: ClassVar[float]
    _verdict_on_a_hit: ClassVar[str]

    @uses
    def subgroups(self, by: float | None = None) -> pd.DataFrame:
        """List the people who are hit hardest, by one or two conditions on any columns.

        `rate` is the share that is flagged, or that loses the favorable decision less the share
        that gains it. `low` and `high` bound `rate - rest_rate`, and allow for the search. `rows`
        holds source positions. Trained models are refitted until there are four repeats.

        Args:
            by: The least difference from the rest: 0.05 in an audit, and 0.10 in a comparison.
        """
        by = self._checked(by)
        hits = self._search().hits(by)
        rows = [vars(each.summary) | {"rows": each.rows} for each in hits]
        return pd.DataFrame(rows, columns=_COLUMNS)

    @uses
    def assert_no_subgroup_hit(
        self, by: float | None = None, *, rule_out: float | None = None
    ) -> None:
        """Fail if `subgroups` finds any, or if the rows are too few to search.

        A pass does not rule out `by`. It rules out `rule_out` in large subgroups, and its message
        gives the most that large and small ones may be hit.

        Args:
            by: As for `subgroups`.
            rule_out: A difference that must be ruled out in each subgroup that has a tenth of the
                rows or more. By default, `by` + 0.20.
        """
        __tracebackhide__ = True
        self._require_verdict_on_subgroups()
        by = self._checked(by)
        if rule_out is None:
            rule_out = round(by + _MARGIN, 12)
        else:
            require_share("rule_out", rule_out)
        if rule_out < by:
            raise UsageError(f"rule_out ({rule_out}) cannot be below by ({by}).")
        search = self._search()
        found = [each.summary for each in search.hits(by)]
        verdict = self._verdict_on_a_hit
        ruled_out: list[RuledOut] = []
        questions: list[str] = []
        shortfall = None
        if not found:
            bounds = [search.ruled_out()]
            questions += self._obstacles()
            for condition, question, other in self._other_searches():
                if hits := other.hits(by):
                    found += [replace(each.summary, caveat=condition) for each in hits[:1]]
                    questions.append(f"a subgroup is hit {condition}; {question}")
                else:
                    bounds.append(other.ruled_out())
            ruled_out = [] if found else _widest(bounds)
            shortfall = None if questions else _too_wide(ruled_out, rule_out)
            verdict = INCONCLUSIVE if questions or shortfall else _PASS
        check = SubgroupCheck(
            assertion="assert_no_subgroup_hit",
            passed=verdict == _PASS,
            verdict=verdict,
            limits={"by": by, "rule_out": rule_out},
            subgroups=found,
            searched=search.columns,
            ruled_out=ruled_out,
            questions=list(dict.fromkeys(questions)),
            shortfall=shortfall,
            **self._search_description(),
        )
        self._conclude(check)

    def _checked(self, by: float | None) -> float:
        if by is None:
            return self._least_hit
        require_share("by", by)
        return float(by)

    def _require_verdict_on_subgroups(self) -> None:
        """Refuse a result whose subgroups can be listed, and not judged."""

    def _search(self) -> Search:
        raise NotImplementedError

    def _other_searches(self) -> Iterable[tuple[str, str, Search]]:
        """Give each other reading of what was left unsaid: its condition, question and search."""
        return ()

    def _obstacles(self) -> list[str]:
        """Say why finding no subgroup would show nothing."""
        raise NotImplementedError

    def _search_description(self) -> dict[str, Any]:
        raise NotImplementedError


def _widest(bounds: list[list[RuledOut]]) -> list[RuledOut]:
    """Keep, for each size, the bound that holds under every reading."""
    ordered = sorted((each for own in bounds for each in own), key=lambda b: (-b.share, b.most))
    return list({each.share: each for each in ordered}.values())


def _too_wide(ruled_out: list[RuledOut], rule_out: float) -> str | None:
    if not ruled_out or ruled_out[0].share != SHARES[0]:
        return _NOTHING_TO_SEARCH
    if ruled_out[0].most < rule_out:
        return None
    return (
        f"these rows do not rule out {points(rule_out)} points in subgroups of a tenth of them; "
        "bring more rows, or raise rule_out="
    )
