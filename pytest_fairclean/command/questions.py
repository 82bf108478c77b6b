"""From the command's arguments, and the user's answers, to the arguments of `Dataset`."""

import inspect
import os
import sys
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from ..data.columns.conventions import Conventions
from ..data.columns.tidy import as_list
from ..data.dataset import Dataset, parsed
from ..data.groups.attributes import MAX_CODES
from ..data.groups.rules import Bands
from ..data.parsed import ParsedData
from ..data.roles.labels import read_label
from ..data.roles.stated import column_named, require_columns
from ..data.sources.reading import read_source
from ..errors import FaircleanError, UsageError, listing

_T = TypeVar("_T")
_FEW = 20
"""Among more numbers than this, "age=40" is more likely to mean a bound than a value."""


@dataclass(frozen=True)
class Start:
    """A table, and the arguments that are shown to read it."""

    source: str
    """Its path from the folder of the test."""
    arguments: dict[str, Any]
    data: ParsedData
    left_out: list[Hashable]
    """The columns that have no role, and yet are no features."""


def described(
    file: str | None,
    label: str | None,
    favorable: list[str] | None,
    sensitive: Sequence[str | None] | None,
    options: dict[str, Any],
    folder: Path,
) -> Start:
    """Read a table, and settle the roles of its columns for a test in `folder`."""
    own = inspect.signature(Dataset).parameters
    if both := {"source", "label", "favorable", "sensitive"} & set(options):
        raise UsageError(f"{listing(both)} is not for --set. See fairclean init --help.")
    for_reader = {key: value for key, value in options.items() if key not in own}

    def read(name: str) -> tuple[Path, pd.DataFrame]:
        return Path(name).expanduser(), read_source(name, for_reader, own, options.get("na_values"))

    path, raw = _settled(file, read, "FILE", "Which file holds your data?")
    columns = f"The columns are {listing(raw.columns, 50)}."
    column = _settled(
        label, partial(_column, raw), "--label", f"{columns} Which does your model predict?"
    )
    if not favorable:
        values = listing(raw[column].value_counts().index.tolist())
        question = f"{column!r} has {values}. Which value is good for the person?"
        if options.get("task") == "regression":
            question = f"Is a 'higher' or a 'lower' {column!r} good for the person?"
        outcome = partial(_outcome, raw[column], options)
        favorable = [_settled(None, outcome, "--favorable", question)]
    question = f"{columns} Which make the groups to compare? Separate them with commas."
    rules: dict[Hashable, Any] = {}
    coded = [column_named(raw, name) for name in as_list(options.get("categorical"))]
    for each in sensitive or [None]:
        rules |= _settled(each, partial(_rules, raw, coded), "--sensitive", question)
    arguments = {
        "label": column,
        "favorable": favorable[0] if len(favorable) == 1 else favorable,
        "sensitive": rules if any(each is not None for each in rules.values()) else list(rules),
        **options,
    }
    if options.get("task") == "regression":
        arguments.setdefault("limits_in", "sd")
    data = parsed(Dataset(path, **arguments))
    if data.features.shape[1] == 0:
        raise UsageError(f"{path} has no column for a model to read. {columns}")
    arguments["features"] = arguments.pop("features", data.features.columns.tolist())
    return Start(_seen_from(folder, path), arguments, data, data.identifiers)


def _settled(given: str | None, read: Callable[[str], _T], flag: str, question: str) -> _T:
    """Read what was given. If nothing was, ask until the answer is good."""
    if given is not None:
        return read(given)
    if not sys.stdin.isatty():
        raise UsageError(f"{flag} is missing. {question}")
    print(question)
    while True:
        if answer := input("> ").strip():
            try:
                return read(answer)
            except FaircleanError as error:
                print(error)


def _column(raw: pd.DataFrame, text: str) -> Hashable:
    name = column_named(raw, text)
    name = next((each for each in raw.columns if str(each) == name), name)  # one named 2024
    require_columns(raw, [name], is_file=True)
    return name


def _outcome(labels: pd.Series, options: dict[str, Any], text: str) -> str:
    """Refuse an answer that `Dataset` would refuse as `favorable=`."""
    conventions = Conventions()
    tidy = {labels.name: conventions.infer(labels, labels.name, False)[1]}
    task = options.get("task", "classification")
    read_label(labels.to_frame(), labels.name, text, task, conventions, tidy)
    return text


def _rules(raw: pd.DataFrame, coded: list[Hashable], text: str) -> dict[Hashable, Any]:
    """Read "sex=Male,age". A column's whole name is never split."""
    rules: dict[Hashable, Any] = {}
    for part in [text] if text in raw.columns else map(str.strip, text.split(",")):
        name, _, privileged = (part, "", "") if part in raw.columns else part.partition("=")
        column = _column(raw, name if name in raw.columns else name.strip())
        value = privileged.strip() or None
        rules[column] = value if column in coded else _rule(raw[column], value)
    return rules


def _rule(cells: pd.Series, privileged: str | None) -> str | Bands | None:
    if cells.dtype.kind in "Mm":
        return privileged
    numbers = pd.to_numeric(cells, errors="coerce").dropna()
    count = numbers.nunique()
    if privileged is None:
        return _thirds(numbers) if count > MAX_CODES else None
    if count > _FEW:
        name = cells.name
        raise UsageError(
            f"{name}={privileged} would compare people of exactly {privileged} with all others, "
            f"and {name!r} has {count:,} numbers. To cut it there, pass --sensitive {name}, and "
            f"give it Bands with the edge {privileged} in the file that is written. If the numbers "
            f"are codes, add --set categorical={name}."
        )
    return privileged


def _thirds(numbers: pd.Series) -> Bands:
    """Cut a column of many numbers into thirds, since each number is too small a group."""
    edges = numbers.quantile([1 / 3, 2 / 3], interpolation="higher")
    above_least = numbers[numbers > numbers.min()].min()
    return Bands(sorted({float(max(edge, above_least)) for edge in edges}))


def _seen_from(folder: Path, path: Path) -> str:
    """Give a path that still works when the folder is checked out elsewhere, if there is one."""
    if path.absolute().is_relative_to(Path.cwd()):
        path = Path(os.path.relpath(path, folder.resolve()))
    return path.as_posix()
