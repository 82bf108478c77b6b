"""What a team's function expects to be given, read from its signature."""

import inspect
import re
from collections.abc import Callable, Iterable
from types import CodeType, FunctionType
from typing import Any, Literal, TypeAlias, TypeVar

import pandas as pd

from ...data.sources.polars_tables import to_polars
from ...errors import FaircleanError, UsageError
from ...models.team.estimators import name_of

Arguments: TypeAlias = Literal["table", "X, y", "train, test", "X_train, X_test"]
Form: TypeAlias = str
"""How a table is handed over: "pandas", "polars", "polars-lazy", "duckdb" or "path"."""

T = TypeVar("T")

_PATH_NAME = re.compile(
    r"(?i)(path|file|filename|fname|csv|url|location|file_?name)$|^(path|file)_to"
)
_OUTPUT_NAME = re.compile(r"(?i)^(out|dest|dst|save)")
_LABEL_NAME = re.compile(r"(?i)y|y_\w+|labels")


def arguments_of(function: Callable[..., Any], *, training_only: bool = False) -> Arguments:
    """Tell which tables the function takes. Refuse any other signature with a wrapper that fits."""
    parameters = _parameters(function)
    if parameters is None:
        return "table"
    positional = [each for each in parameters if each.kind < each.KEYWORD_ONLY]
    required = [
        each
        for each in parameters
        if each.default is each.empty and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]
    names = [each.name.lower() for each in positional[:2]]
    if len(names) == 2 and all(each in positional[:2] for each in required):
        if _LABEL_NAME.fullmatch(names[1]) and (training_only or len(required) == 2):
            return "X, y"
        is_split = "train" in names[0] and re.search("test|val", names[1])
        # A default path would bring in rows that are not the data's.
        needs_both = len(required) == 2 or isinstance(positional[1].default, str)
        if is_split and needs_both and not training_only:
            return "X_train, X_test" if names[0].startswith("x") else "train, test"
    name = name_of(function)
    if not positional:
        raise UsageError(
            f"{name}() takes no table, so it cannot be given the data. Give it a parameter for "
            f"the frame or the file's path, or judge its result with Cleaned({name}(), id=...)."
        )
    if others := [each.name for each in required if each is not positional[0]]:
        first = "path" if _is_path(positional[0]) else "frame"
        given = ", ".join(f"{other}=..." for other in others)
        if first == "path" and len(others) == 1 and _OUTPUT_NAME.search(others[0]):
            raise UsageError(
                f"{name} writes its result to a file. It gets a temporary copy, so pass: "
                f"lambda path: ({name}(path, path), pd.read_csv(path))[1]"
            )
        raise UsageError(
            f"{name} needs more than a table: ({', '.join(each.name for each in required)}). "
            f"Fill in the rest, and pass: lambda {first}: {name}({first}, {given})"
        )
    return "table"


def forms_of(function: Callable[..., Any], source_library: str) -> list[Form]:
    """List the forms in which the function may want its table, likeliest first."""
    parameter = next(iter(_parameters(function) or ()), None)
    if parameter is not None:
        if form := _annotated_form(function, parameter):
            return [form]
        if _is_path(parameter):
            return ["path", "pandas"]
    forms = list(dict.fromkeys([source_library, "pandas"]))
    if names_in(function) & {"read_csv", "read_table", "read_parquet", "read_excel", "scan_csv"}:
        forms.append("path")
    return forms


def first_that_works(forms: Iterable[Form], attempt: Callable[[Form], T]) -> T:
    """Try each form until the team's code takes one. If none, raise the likeliest's error."""
    errors = []
    for form in forms:
        try:
            return attempt(form)
        except FaircleanError:
            raise
        except Exception as error:
            errors.append(error)
    raise errors[0]


def in_library(frame: pd.DataFrame, form: Form) -> Any:
    """Copy a frame into the library that the team's code is written for."""
    if form == "pandas":
        return frame.copy()
    if form == "duckdb":
        import duckdb

        return duckdb.from_df(frame.reset_index(drop=True))
    converted = to_polars(frame)
    return converted.lazy() if form == "polars-lazy" else converted


def names_in(function: Any, depth: int = 2) -> set[str]:
    """Collect the names that a function uses, and those of the functions that it wraps or calls."""
    function = inspect.unwrap(getattr(function, "func", function))
    code = getattr(function, "__code__", None)
    if not isinstance(code, CodeType):
        return set()
    names = {*code.co_names, *code.co_varnames, *code.co_cellvars}
    if depth:
        variables = inspect.getclosurevars(function)
        for value in (*variables.nonlocals.values(), *variables.globals.values()):
            if isinstance(value, FunctionType):
                names |= names_in(value, depth - 1)
    return names


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter] | None:
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):  # written in C
        return None


def _annotation(function: Callable[..., Any], parameter: inspect.Parameter) -> str:
    """Give the annotation as text, with the module that it comes from if that can be found."""
    annotation = parameter.annotation
    if isinstance(annotation, str):
        root = getattr(function, "__globals__", {}).get(annotation.partition(".")[0])
        return f"{root!r} {annotation}"
    return repr(annotation)


def _annotated_form(function: Callable[..., Any], parameter: inspect.Parameter) -> Form | None:
    annotation = _annotation(function, parameter)
    if re.search(r"\b(pandas|pd)\b.*DataFrame", annotation):
        return "pandas"
    if re.search(r"\b(polars|pl)\b.*DataFrame", annotation):
        return "polars"
    if "LazyFrame" in annotation:
        return "polars-lazy"
    return "duckdb" if "DuckDBPyRelation" in annotation else None


def wants_path_object(function: Callable[..., Any]) -> bool:
    """Tell whether the function's first parameter is annotated as a `Path`."""
    parameter = next(iter(_parameters(function) or ()), None)
    return bool(parameter and re.search(r"\bPath\b", repr(parameter.annotation)))


def _is_path(parameter: inspect.Parameter) -> bool:
    is_typed = re.search(r"\b(str|Path|PathLike)\b", repr(parameter.annotation))
    return bool(is_typed or isinstance(parameter.default, str) or _PATH_NAME.search(parameter.name))
