"""Refusing an assertion's arguments before there is a result, and so before any fit."""

from collections.abc import Mapping
from typing import Any

from ..settings import require_share
from ..stats.verdicts import Limits
from .judging.limits import require_limits
from .scopes.scope import Scope

_OF_LIMITS = ("tolerance", "rule_out", "rule_out_people")
_OF_SCOPE = ("thresholds", "adjusted")
KEYWORDS = (*_OF_LIMITS, *_OF_SCOPE)
"""Those of `assert_not_worse`."""


def require_arguments(given: Mapping[str, Any], *, are_shares: bool) -> Scope:
    """Check the limits among an assertion's keywords, and read its scope.

    Args:
        given: The keywords.
        are_shares: Whether the limits are known to be shares. Those on amounts may exceed 1.
    """
    require_limits(**{name: given[name] for name in _OF_LIMITS if name in given})
    if are_shares:
        Limits.of(given.get("tolerance", 0), given.get("rule_out"))
        for name in given.keys() & {"limit", "by"}:
            require_share(name, given[name])
    return Scope.of(**{name: given[name] for name in _OF_SCOPE if name in given})
