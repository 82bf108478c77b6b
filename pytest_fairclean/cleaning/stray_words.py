"""Words among numbers stop a call that needs the numbers, unless `Unreadable()` looks for them."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import is_dataclass, replace

from ..data.columns.specs import refuse_doubts
from ..data.columns.tidy import as_list
from ..data.dataset import parsed
from ..data.parsed import ParsedData
from ..data.roles.stated import column_named
from .builtin.dependencies.detector import BrokenDependencies
from .builtin.duplicates import Duplicates
from .builtin.schema import SchemaViolations
from .builtin.unreadable import Unreadable


def parsed_for(
    data: object,
    *subjects: object,
    argument: str = "The first argument",
    only: Iterable[Hashable] | None = None,
) -> ParsedData:
    """Return a call's `Dataset` in its parsed form, as `parsed` does.

    Args:
        data: What the call was given.
        subjects: The call's detectors, cleanings or systems, or lists of them.
        argument: What errors call `data`.
        only: As for `parsed`.
    """
    table = parsed(data, argument, unreadable_ok=True, only=only)
    if not (subjects and all(map(_needs_no_numbers, subjects))):
        watched = _watched(table, subjects)
        unwatched = (spec for name, spec in table.specs.items() if name not in watched)
        refuse_doubts(spec for spec in unwatched if spec.lenient)
    return table


def _needs_no_numbers(subject: object) -> bool:
    parts = subject if isinstance(subject, list | tuple) and subject else [subject]
    kinds = BrokenDependencies | Duplicates | SchemaViolations
    return all(isinstance(part, kinds) for part in parts)


def expecting_typos(data: ParsedData, cleaning: object) -> ParsedData:
    """Have any word read as missing, in the columns of new rows that `cleaning` searches."""
    watched = _watched(data, cleaning)
    specs = {
        name: replace(spec, lenient=True, strays=None) if name in watched else spec
        for name, spec in data.specs.items()
    }
    return replace(data, conventions=replace(data.conventions, specs=specs))


def _watched(data: ParsedData, subject: object) -> set[Hashable]:
    return {
        column_named(data.raw, name)
        for detector in _detectors_in(subject)
        for name in as_list(detector.columns) or [*data.features, *data.sensitive]
    }


def _detectors_in(subject: object) -> Iterator[Unreadable]:
    if isinstance(subject, Unreadable):
        yield subject
    elif isinstance(subject, list | tuple | Mapping):
        for part in subject.values() if isinstance(subject, Mapping) else subject:
            yield from _detectors_in(part)
    elif is_dataclass(subject):  # a Cleaning, or a System
        for name in "detector", "cleaning":
            yield from _detectors_in(getattr(subject, name, None))
