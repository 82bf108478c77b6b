"""A dependency between columns, and how users write one."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

from ....data.columns.tidy import as_list
from ....errors import UsageError


class Rule(NamedTuple):
    """Rows that agree in all of `left` must agree in `right`."""

    left: tuple[Hashable, ...]
    right: Hashable

    def __str__(self) -> str:
        return f"{', '.join(map(str, self.left))} -> {self.right}"


def stated_rules(rules: Any) -> list[Rule]:
    """Read the argument of `BrokenDependencies`."""
    if not isinstance(rules, Mapping) or not rules:
        raise UsageError(
            "rules= maps columns to those that they determine, as in {'zip': 'city'} or "
            f"{{('a', 'b'): ['c', 'd']}}, and is not {rules!r}. Leave it out to have rules found."
        )
    stated = []
    for key, value in rules.items():
        left, rights = tuple(as_list(key)), as_list(value)
        if not left or not rights or any(right in left for right in rights):
            raise UsageError(
                f"The rule {key!r}: {value!r} needs columns on both sides, and none on both."
            )
        stated += [Rule(left, right) for right in rights]
    return list(dict.fromkeys(stated))
