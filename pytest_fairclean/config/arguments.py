"""From TOML values to the arguments of calls, checked against the signatures.

The key says what a string is. Under a key that takes code it is a name to look up, and under any
other it stays text. A table is a call, unless its key takes a mapping.
"""

import inspect
import re
from collections.abc import Callable, Collection, Mapping
from inspect import Parameter
from typing import Any

import pandas as pd

from ..errors import UsageError, unknown
from ..settings import MODELS, Settings
from ..stats.metrics import metric_named, rates_named
from .calls import Call, Imported, is_plain, made, under
from .names import EXPORTS, exported, imported, is_target, variants_of
from .text import literal

IMPORT = "import"

# The signatures say which keys are valid, but call all of these `Any`.
_TAKE_CODE = {
    *("cleaning", "cleanings", "system", "baseline", "detector", "repair", "step"),
    *("model", "models", "learn", "formula"),
}
_BY_OWN_NAME = {"cleanings", "models", "sensitive"}
"""The keys of their tables are the user's words, and the values may be calls."""
_BY_COLUMN = {"na_values", "date_format", "dtype", "converters"}
TABLES_OF_COLUMNS = {"sensitive", *_BY_COLUMN}
_SLOW_TO_MAKE = {"Dataset", "Cleaned", "Project"}

_READERS = pd.read_csv, pd.read_excel, pd.read_parquet
_SIMPLE_TYPES: dict[str, tuple[str, tuple[type, ...]]] = {
    "bool": ("true or false", (bool,)),
    "int": ("a whole number", (int,)),
    "float": ("a number", (int, float)),
    "str": ("text", (str,)),
}


def parameters_of(function: Callable[..., Any], skip: int = 0) -> dict[str, Parameter]:
    """List a public function's keys, with those that it passes on. `skip` drops the first few."""
    found: dict[str, Parameter] = {}
    for parameter in list(inspect.signature(function).parameters.values())[skip:]:
        if parameter.kind is Parameter.VAR_KEYWORD:
            found = found | {n: p for n, p in _passed_on(function, parameter) if n not in found}
        else:
            found[parameter.name] = parameter
    return found


def _passed_on(function: Callable[..., Any], rest: Parameter) -> list[tuple[str, Parameter]]:
    if rest.name == "read_options":
        # pandas' annotations are not ours to enforce.
        names = [name for each in _READERS for name in list(inspect.signature(each).parameters)[1:]]
        return [(n, Parameter(n, Parameter.KEYWORD_ONLY, default=None)) for n in names]
    # Otherwise they are settings, or a method's changes to the arguments of its class.
    owner = function.__qualname__.partition(".")[0]
    taker = Settings if rest.name == "settings" else exported(owner)
    return [
        (name, each.replace(kind=Parameter.KEYWORD_ONLY, default=None))
        for name, each in inspect.signature(taker).parameters.items()
    ]


def call_of(function: Callable[..., Any], given: Any, skip: int = 0) -> Call:
    """Check a call of a public name. `given` is a table of arguments, or else the first one."""
    parameters = parameters_of(function, skip)
    table = _as_table(given, parameters)
    variants = variants_of(function)
    require_keys(table, [*parameters, *variants])
    values = arguments({k: v for k, v in table.items() if k not in variants}, parameters)
    call = _bound(function, values, parameters)
    if isinstance(function, type) and function.__name__ not in _SLOW_TO_MAKE and is_plain(values):
        made(call, {})  # Its own checks of the values then come before any work too.
    for name in filter(variants.__contains__, table):
        with under(name):
            call = call_of(variants[name], table[name], skip=1).on(call)
    return call


def arguments(table: Mapping[str, Any], parameters: Mapping[str, Parameter]) -> dict[str, Any]:
    """Read each value of a table as its parameter takes it."""
    require_keys(table, parameters)
    values = {}
    for key, value in table.items():
        with under(key):
            values[key] = argument(value, parameters[key])
    return values


def argument(value: Any, parameter: Parameter) -> Any:
    """Read one value as a parameter takes it."""
    name = parameter.name
    types = _types_of(parameter)
    read = _code if name in _TAKE_CODE else _plain
    if name in ("model", "models"):
        read = _model
    if isinstance(value, dict) and name in _BY_OWN_NAME:
        if name in _TAKE_CODE and (calls := list(filter(_is_call, value))):
            raise UsageError(
                f"This table gives each candidate a name, and {calls[0]!r} names code. Put the "
                "candidates in a list, or give each a name of your own."
            )
        return {key: _under(key, read, each) for key, each in value.items()}
    if isinstance(value, dict) and ("Mapping" in types or name in _BY_COLUMN):
        return value
    _require_type(value, types)
    if "Rate" in types:
        _require_measures(value, rates_named if name == "rate" else metric_named)
    return read(value)


def require_keys(table: Mapping[str, Any], valid: Collection[str]) -> None:
    for key in table:
        if key not in valid:
            if not valid:
                raise UsageError(f"Unknown key {key!r}. This takes no arguments.")
            raise unknown("key", key, valid)


def _under(key: str, read: Callable[[Any], Any], value: Any) -> Any:
    with under(key):
        return read(value)


def _model(value: Any) -> Any:
    if isinstance(value, list):
        return [_model(each) for each in value]
    if isinstance(value, str) and ":" not in value:
        if value not in MODELS:
            error = unknown("model", value, MODELS)
            raise UsageError(f'{error} Write your own as "package.module:name".')
        return value
    return _code(value)


def _code(value: Any) -> Any:
    if isinstance(value, list):
        return [_code(each) for each in value]
    if isinstance(value, str) and ":" in value:
        found = imported(value)
        if isinstance(found, type) and hasattr(found, "fit"):
            raise UsageError(f"This is a class. To make one, write {literal({value: {}})}.")
        return Imported(found)
    if isinstance(value, str):
        return _plain({value: {}})
    if not (isinstance(value, dict) and value):
        raise UsageError(
            f'This takes a name such as "MissingValues" or "package.module:name", not '
            f"{literal(value)}. No cleaning is written as []."
        )
    return _plain(value)


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(each) for each in value]
    if not isinstance(value, dict):
        return value
    if not value:
        return None
    if len(value) > 1:
        raise UsageError(
            f"This table has the keys {', '.join(value)}, but a call has one, with the arguments "
            'inside it, as in { Predictions = { source = "score", threshold = 0.8 } }.'
        )
    ((name, given),) = value.items()
    if name == IMPORT:
        return Imported(imported(given))
    if ":" in name:
        function = imported(name)
        with under(name):
            return _foreign_call(function, given)
    function = exported(name)
    with under(name):
        return call_of(function, given)


def _foreign_call(function: Any, given: Any) -> Call:
    """Check a call of other code, as far as its signature goes. Its strings stay text."""
    if not callable(function):
        raise UsageError(f'This cannot be called. To pass it as it is, write {IMPORT} = "...".')
    try:
        parameters = dict(inspect.signature(function).parameters)
    except ValueError:  # compiled code may have no signature
        parameters = {"keywords": Parameter("keywords", Parameter.VAR_KEYWORD)}
    named = {n: each for n, each in parameters.items() if each.kind is not Parameter.VAR_KEYWORD}
    if not (named or isinstance(given, dict)):
        return Call(function, [_foreign(given)])
    table = _as_table(given, named)
    if named == parameters:
        require_keys(table, named)
    return _bound(function, {k: _under(k, _foreign, v) for k, v in table.items()}, named)


def _foreign(value: Any) -> Any:
    if isinstance(value, list):
        return [_foreign(each) for each in value]
    if isinstance(value, dict) and value and not any(map(_is_import, value)):
        return {key: _foreign(each) for key, each in value.items()}
    return _plain(value)


def _is_import(key: str) -> bool:
    """Tell whether a key imports something. No parameter can have such a name."""
    return key == IMPORT or is_target(key)


def _is_call(key: str) -> bool:
    return _is_import(key) or key in EXPORTS


def _as_table(given: Any, parameters: Mapping[str, Parameter]) -> dict[str, Any]:
    if isinstance(given, dict) and not any(map(_is_import, given)):
        return given
    if not parameters:
        raise UsageError(f"This takes no arguments, so write {{}} in place of {literal(given)}.")
    return {next(iter(parameters)): given}


def _bound(
    function: Callable[..., Any], values: dict[str, Any], parameters: Mapping[str, Parameter]
) -> Call:
    """Pass values by keyword, but for those that Python takes by position only."""
    kinds = [each.kind for each in parameters.values()]
    by_position: set[Any] = {Parameter.POSITIONAL_ONLY}
    if Parameter.VAR_POSITIONAL in kinds:
        by_position.add(Parameter.POSITIONAL_OR_KEYWORD)
    args = []
    kwargs = dict(values)
    for name, parameter in parameters.items():
        if parameter.kind is Parameter.VAR_POSITIONAL:
            rest = kwargs.pop(name, [])
            args += rest if isinstance(rest, list) else [rest]
        elif name not in values and parameter.default is Parameter.empty:
            raise UsageError(f"The key {name!r} is missing.")
        elif parameter.kind in by_position:
            args.append(kwargs.pop(name, parameter.default))
    return Call(function, args, kwargs)


def _types_of(parameter: Parameter) -> set[str]:
    """Name the types in an annotation, which may be a class, a union or text."""
    annotation = parameter.annotation
    text = annotation.__name__ if isinstance(annotation, type) else str(annotation)
    return set(re.findall(r"\w+\b(?!\.\w)", text))


def _require_type(value: Any, types: set[str]) -> None:
    """Refuse such values as "false", which Python would take for true."""
    if value == {} or not types <= {*_SIMPLE_TYPES, "None"}:
        return
    allowed = [_SIMPLE_TYPES[name] for name in sorted(types - {"None"})]
    if not (isinstance(value, dict) or any(type(value) in kinds for _, kinds in allowed)):
        wanted = " or ".join(words for words, _ in allowed)
        raise UsageError(f"This takes {wanted}, not {literal(value)}.")


def _require_measures(value: Any, look_up: Callable[[Any], Any]) -> None:
    for each in value if isinstance(value, list) else [value]:
        if not isinstance(each, dict):
            look_up(each)
