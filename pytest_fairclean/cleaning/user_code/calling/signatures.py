"""What a team's function expects to be given, read from its signature and never from its body."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from ....data.sources.handing import libraries_for
from ....errors import UsageError
from ....models.team.estimators import name_of

Arguments: TypeAlias = Literal["table", "X, y", "train, test", "X_train, X_test"]
Form: TypeAlias = str
"""How a table is handed over: as "path", or in a library such as "pandas" or "polars-lazy"."""

AS_A_PROJECT = (
    "To run a script or a stage as it is, with the files that it reads and writes, use "
    "Project(train=..., data=..., predict=...)."
)

_PATH_NAME = re.compile(
    r"(?i)(path|file|filename|fname|csv|url|location|file_name)$|^(path|file)_to"
)
_LABEL_NAME = re.compile(r"(?i)y|y_\w+|labels")
_TRAIN_WORD = re.compile(r"(x|df)?train(ing|set|df|data)?")
_TEST_WORD = re.compile(r"(x|df)?(test|val|valid|validation)(ing|set|df|data)?")
_ANNOTATIONS = {
    "polars": "pl.DataFrame",
    "polars-lazy": "pl.LazyFrame",
    "duckdb": "duckdb.DuckDBPyRelation",
}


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
    if len(positional) > 1 and all(each in positional[:2] for each in required):
        first, second = positional[:2]
        if _LABEL_NAME.fullmatch(second.name) and (training_only or len(required) == 2):
            return "X, y"
        is_split = _has_word(first, _TRAIN_WORD) and _has_word(second, _TEST_WORD)
        # A default path would bring in rows that are not the data's.
        needs_both = len(required) == 2 or (_is_path(first) and isinstance(second.default, str))
        if is_split and needs_both and training_only:
            name = _pasteable_name(function)
            raise UsageError(
                f"{name} takes (train, test), so pass it without TrainingOnly. If it resamples, "
                f"take that out of it, and pass:\n    [{name}, TrainingOnly(SMOTE())]"
            )
        if is_split and needs_both:
            return "X_train, X_test" if first.name[0] in "xX" else "train, test"
    if not positional or isinstance(positional[0].default, int | float):
        raise _takes_no_table(function, parameters, required)
    if others := [each for each in required if each is not positional[0]]:
        raise _needs_more(function, positional[0], others)
    return "table"


def _has_word(parameter: inspect.Parameter, word: re.Pattern[str]) -> bool:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", parameter.name)
    return any(word.fullmatch(each.lower()) for each in words)


def _takes_no_table(
    function: Callable[..., Any],
    parameters: list[inspect.Parameter],
    required: list[inspect.Parameter],
) -> UsageError:
    name = _pasteable_name(function)
    if path := next((each for each in parameters if _PATH_NAME.search(each.name)), None):
        unfilled = "".join(f", {each.name}=..." for each in required if each is not path)
        given = _as_annotated(path, "path")
        return UsageError(
            f"{name} does not take the data first. If it reads the data from {path.name}, pass:\n"
            f"    lambda path: {name}({path.name}={given}{unfilled})\n{AS_A_PROJECT}"
        )
    return UsageError(
        f"{name} takes no table, so it cannot be given the data. {AS_A_PROJECT} Or give it a first "
        "parameter for the frame or the file's path. If it returns one table that keeps an "
        f"identifying column, you can also pass:\n    Cleaned({name}(), id=...)"
    )


def _needs_more(
    function: Callable[..., Any], first: inspect.Parameter, others: list[inspect.Parameter]
) -> UsageError:
    wrapper = Wrapper(function, "table")
    names = ", ".join(each.name for each in [first, *others])
    unfilled = ", ".join(_passed(each, "...") for each in others)
    filled = wrapper.returning(f"{wrapper.name}({wrapper.parameters[0]}, {unfilled})")
    text = f"{wrapper.name} needs more than a table: ({names}). Fill in the rest, and pass:{filled}"
    if len(others) > 1 or _annotated_form(function, first):
        return UsageError(text)
    output = _passed(others[0], _as_annotated(others[0], "path + '.csv'"))
    call = f"{wrapper.name}({_as_annotated(first, 'path')}, {output})"
    return UsageError(
        f"{text}\nIf it reads one file and writes another, read that back, as for CSV:\n"
        f"    lambda path: ({call}, pd.read_csv(path + '.csv'))[1]\n{AS_A_PROJECT}"
    )


def _passed(parameter: inspect.Parameter, value: str) -> str:
    return value if parameter.kind is parameter.POSITIONAL_ONLY else f"{parameter.name}={value}"


def _as_annotated(parameter: inspect.Parameter, path: str) -> str:
    return f"Path({path})" if _is_typed_as_path(parameter) else path


@dataclass(frozen=True)
class Wrapper:
    """Writes, for an error, one line of code that gets what `function` would get."""

    function: Callable[..., Any]
    arguments: Arguments

    @property
    def name(self) -> str:
        return _pasteable_name(self.function)

    @property
    def parameters(self) -> list[str]:
        is_path = forms_of(self.function, "pandas")[0] == "path"
        if self.arguments == "table":
            return ["path" if is_path else "frame"]
        suffix = "_path" if is_path and self.arguments != "X, y" else ""
        return [name + suffix for name in self.arguments.split(", ")]

    @property
    def call(self) -> str:
        return f"{self.name}({', '.join(self.parameters)})"

    def returning(self, expression: str) -> str:
        """Put the wrapper on a line of its own. A lambda has no room for an annotation."""
        first, *rest = self.parameters
        form = forms_of(self.function, "pandas")[0]
        annotation = "Path" if wants_path_object(self.function) else _ANNOTATIONS.get(form)
        if annotation is None:
            return f"\n    lambda {', '.join(self.parameters)}: {expression}"
        parameters = ", ".join([f"{first}: {annotation}", *rest])
        return f"\n    def cleaning({parameters}): return {expression}"

    def without_split(self, training_rows: str | None = None) -> str:
        """Wrap a function of two tables as one of a single table, which it gets as the second."""
        wrapper = Wrapper(self.function, "X, y" if self.arguments.startswith("X") else "table")
        rows = wrapper.parameters[0]
        is_pandas = forms_of(self.function, "pandas")[0] == "pandas"
        first = (training_rows or rows) + (".copy()" if is_pandas else "")
        return wrapper.returning(f"{self.name}({first}, {rows})[1]")


def _pasteable_name(function: Callable[..., Any]) -> str:
    name = name_of(function)
    return name if name.isidentifier() else "your_function"


def forms_of(function: Callable[..., Any], source_library: str) -> list[Form]:
    """List the forms in which the function may want its table, likeliest first."""
    parameter = next(iter(_parameters(function) or ()), None)
    if parameter is not None:
        if form := _annotated_form(function, parameter):
            return [form]
        if _is_path(parameter):
            return ["path", *libraries_for(source_library)]
    return [*libraries_for(source_library), "path"]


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
    return any(map(_is_typed_as_path, (_parameters(function) or [])[:1]))


def _is_typed_as_path(parameter: inspect.Parameter) -> bool:
    return bool(re.search(r"\bPath\b", repr(parameter.annotation)))


def _is_path(parameter: inspect.Parameter) -> bool:
    is_typed = re.search(r"\b(str|Path|PathLike)\b", repr(parameter.annotation))
    return bool(is_typed or isinstance(parameter.default, str) or _PATH_NAME.search(parameter.name))
