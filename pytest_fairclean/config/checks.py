"""A file's checks: each is one call, such as `compare`, and the assertions on its result."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..checks.arguments import require_arguments
from ..checks.result import Result
from ..context import current, using
from ..data.columns.tidy import as_list
from ..data.dataset import Dataset
from ..errors import CheckFailed, UsageError
from ..settings import Settings
from .arguments import TABLES_OF_COLUMNS, argument, arguments, call_of, parameters_of, require_keys
from .calls import Call, Imported, is_plain, made, under
from .names import exported_functions, inside, methods_of, returned_by, variants_of
from .text import BACKSLASHES, literal, read_toml

RISK = "accepted_risk"
Table = dict[str, Any]


@dataclass(frozen=True)
class Check:
    """One `[[check]]`, ready to run."""

    name: str
    folder: Path
    settings: Table
    """The file's, which count as a `fairclean` marker does."""
    assertions: list[Call]
    accepted_risks: list[Table]

    def run(self, datasets: dict[Call, Any]) -> None:
        """Make every assertion, and raise their failures together.

        Args:
            datasets: The tables that the file's checks have read. This one's are added.
        """
        __tracebackhide__ = True
        known = dict(datasets)
        failures = []
        with inside(self.folder):
            settings = current().settings.overridden(made(self.settings, known))
            with using(replace(current(), settings=settings)):
                for assertion in self.assertions:
                    try:
                        made(assertion, known)
                    except CheckFailed as failure:
                        failures.append(str(failure))
        datasets |= {call: each for call, each in known.items() if call.function is Dataset}
        if failures:
            raise CheckFailed("\n\n".join(failures))


def read_checks(path: Path) -> list[Check]:
    """Read and check a whole file. Its code is imported, but no data is read and nothing runs."""
    with under(path.name), inside(path.parent):
        document = read_toml(path)
        require_keys(document, ["data", "settings", "check"])
        with under("data"):
            data = _Data(_table(document.get("data", {})))
        with under("settings"):
            settings = arguments(_table(document.get("settings", {})), parameters_of(Settings))
            _require_valid(settings)
        tables = document.get("check")
        if not (tables and _is_tables(tables)):
            raise UsageError("There is no check. Begin each with [[check]], in double brackets.")
        checks: dict[str, Check] = {}
        for number, table in enumerate(tables, 1):
            with under(f"check {number}"):
                name = _name(table.get("name"), checks)
            with under(f"check {name!r}"):
                assertions = _assertions_of_check(table, data)
                with under(RISK):
                    risks = _one_or_more(table.get(RISK, []))
                checks[name] = Check(name, path.parent, settings, assertions, risks)
        return list(checks.values())


def _name(name: Any, taken: Mapping[str, Check]) -> str:
    if not (isinstance(name, str) and name.strip()):
        raise UsageError('It needs a name, as in name = "errors fall evenly".')
    if "::" in name or "[" in name or min(name) < " ":
        raise UsageError(
            f"pytest cannot select {name!r}. Leave out '::', '[', tabs and line breaks."
        )
    if name in taken:
        raise UsageError(f"Another check has the name {name!r}. Rename one.")
    return name


class _Data:
    """The file's `[data]`, over which a check may lay keys of its own."""

    def __init__(self, shared: Table) -> None:
        self._shared = shared
        self._calls: dict[str, Call] = {}
        self._steps = _functions_giving(Dataset)
        self._read(shared)

    def over(self, own: Any) -> Table:
        """Lay a check's keys over the file's. A table of columns adds to the file's columns."""
        table = self._shared | _table(own)
        for key in TABLES_OF_COLUMNS & self._shared.keys() & own.keys():
            if own[key] and isinstance(own[key], dict):
                with under(key):
                    table[key] = _by_column(key, self._shared[key]) | own[key]
        return table

    def with_keys(self, own: Any) -> Call:
        """Give the call that makes a `Dataset`. Equal tables share one, and so are read once."""
        table = self.over(own)
        if not table:
            raise UsageError("There is no data. Describe it under [data], as for Dataset.")
        keys = self._read(table)
        call = self._calls.setdefault(literal(keys), call_of(Dataset, keys))
        for name in filter(self._steps.__contains__, table):
            with under(name):
                for each in _one_or_more(table[name]):
                    call = call_of(self._steps[name], each, skip=1).on(call)
        return call

    def _read(self, table: Table) -> Table:
        """Check the keys, and give those of `Dataset` itself."""
        parameters = parameters_of(Dataset)
        require_keys(table, [*parameters, *self._steps])
        own = {key: value for key, value in table.items() if key in parameters}
        arguments(own, parameters)
        source = own.get("source")
        if isinstance(source, str) and any(each < " " for each in source):
            with under("source"):
                raise UsageError(f"The path reads as {source!r}. {BACKSLASHES}")
        return own


def _by_column(key: str, shared: Any) -> Table:
    if isinstance(shared, dict):
        return shared
    if key == "sensitive":
        return {name: {} for name in as_list(shared)}
    raise UsageError(
        f"This would drop the {key} that [data] gives to all columns. Give it by column there too."
    )


def _assertions_of_check(table: Table, data: _Data) -> list[Call]:
    functions = _functions_giving(Result)
    named = [name for name in table if name in functions]
    if len(named) != 1:
        keys = [key for name, each in functions.items() for key in _keys_of(name, each)]
        require_keys(table, [*functions, *keys])
        raise UsageError(f"A check has exactly one of the keys {', '.join(functions)}.")
    function = functions[named[0]]
    require_keys(table, _keys_of(named[0], function))
    result = _call(named[0], function, table, data)
    assertions = _assertions(returned_by(function), table, result)
    for assertion in assertions:
        _require_arguments(assertion, data.over(table.get("data", {})))
    return assertions


def _keys_of(name: str, function: Callable[..., Any]) -> list[str]:
    options = parameters_of(function, skip=2)
    return ["name", name, *_on_results(returned_by(function)), "data", RISK, *options]


def _call(name: str, function: Callable[..., Any], table: Table, data: _Data) -> Call:
    """Check a call such as `compare`, whose own key holds the argument after the data."""
    subject_parameter, *_ = parameters_of(function, skip=1).values()
    parameters = parameters_of(function, skip=2)
    with under("data"):
        dataset = data.with_keys(table.get("data", {}))
    with under(name):
        subject = argument(table[name], subject_parameter)
    variants = variants_of(subject.function) if isinstance(subject, Call) else {}
    if isinstance(subject, Imported):
        variants = variants_of(type(subject.value))
    options = {}
    for key in filter(parameters.__contains__, table):
        value = table[key]
        with under(key):
            if "Dataset" in str(parameters[key].annotation):
                options[key] = data.with_keys(value) if value != {} else None
            elif key == "baseline" and (method := _only_key(value)) in variants:
                with under(method):
                    options[key] = call_of(variants[method], value[method], skip=1).on(subject)
            else:
                options[key] = argument(value, parameters[key])
    _require_valid(options)
    return Call(function, [dataset, subject], options)


def _assertions(kind: type, table: Table, result: Call) -> list[Call]:
    """Check the assertions on a result, and on those that it leads to, as by `against_truth`."""
    methods = _on_results(kind)
    calls = []
    for name in filter(methods.__contains__, table):
        value = table[name]
        with under(name):
            if name in variants_of(kind):
                require_keys(_table(value), methods)
                calls += _assertions(kind, value, Call(methods[name]).on(result))
            elif value is False or value == []:
                raise UsageError("Write true for the default arguments, or leave the key out.")
            else:
                several = value if _is_tables(value) else [{} if value is True else value]
                calls += [call_of(methods[name], each, skip=1).on(result) for each in several]
    if not calls:
        choices = ", ".join(name for name in methods if name not in variants_of(kind))
        raise UsageError(f"Nothing is asserted, so this could never fail. Add one of {choices}.")
    return calls


def _on_results(kind: type) -> dict[str, Any]:
    assertions = {n: each for n, each in methods_of(kind).items() if n.startswith("assert_")}
    return assertions | variants_of(kind)


def _functions_giving(kind: type) -> dict[str, Any]:
    functions = exported_functions().items()
    return {name: each for name, each in functions if issubclass(returned_by(each) or object, kind)}


def _require_valid(options: Table) -> None:
    """Refuse wrong settings among the options, but for those that a call has yet to make."""
    names = parameters_of(Settings).keys() & options.keys()
    Settings().overridden({name: options[name] for name in names if is_plain(options[name])})


def _require_arguments(assertion: Call, data: Table) -> None:
    """Refuse what the assertion would refuse only after the fits, such as 2 for a limit of 2%."""
    given = {name: value for name, value in assertion.kwargs.items() if is_plain(value)}
    with under(assertion.function.__name__):
        scope = require_arguments(given, are_shares=data.get("task") != "regression")
        if scope.adjusted and not data.get("controls"):
            raise UsageError("adjusted = true needs the columns to adjust for, in data.controls.")


def _table(value: Any) -> Table:
    if not isinstance(value, dict):
        raise UsageError(f"This takes a table, as in {{ key = value }}, not {literal(value)}.")
    return value


def _is_tables(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


def _one_or_more(value: Any) -> list[Table]:
    return [_table(each) for each in (value if isinstance(value, list) else [value])]


def _only_key(value: Any) -> str:
    return next(iter(value)) if isinstance(value, dict) and len(value) == 1 else ""
