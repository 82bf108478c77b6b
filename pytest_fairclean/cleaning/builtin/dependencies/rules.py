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
    pairs = list(rules.items()) if isinstance(rules, Mapping) else rules
    if not (isinstance(pairs, list | tuple) and pairs and all(map(_is_pair, pairs))):
        raise UsageError(
            "rules= maps columns to those that they determine, as in {'zip': 'city'} or "
            "{('a', 'b'): ['c', 'd']}, or lists such pairs, as in [[['a', 'b'], 'c']]. "
            f"It is not {rules!r}. Leave it out to have rules found."
        )
    stated = []
    for key, value in pairs:
        left, rights = tuple(as_list(key)), as_list(value)
        if not left or not rights or any(right in left for right in rights):
            raise UsageError(
                f"The rule {key!r}: {value!r} needs columns on both sides, and none on both."
            )
        stated += [Rule(left, right) for right in rights]
    return list(dict.fromkeys(stated))


def _is_pair(given: Any) -> bool:
    return isinstance(given, list | tuple) and len(given) == 2
