"""The text of a first test, in Python or in TOML. The user's words appear only as literals."""

from dataclasses import dataclass
from typing import Any

from ..config.text import assignment, literal
from ..data.columns.tidy import as_list
from ..data.groups.rules import Bands
from ..errors import UsageError
from .questions import Start

STAND_IN = "a stand-in model (not yours)"
_FEATURES = "Keep the columns that your model reads. Add a sensitive column if it reads that."

_PYTHON = '''\
"""Fairness checks. The limits are a start: set those that your team can defend."""

from pathlib import Path

import pytest

from pytest_fairclean import {names}


@pytest.fixture(scope="session")
def data():
    return Dataset(
        Path(__file__).parent / {source},
{arguments}
        # {note}
        features=[
{features}
        ],
    )


def test_missing_cells_fall_evenly(fairclean, data):
    fairclean.audit(data, MissingValues()).assert_no_disparity(tolerance=0.02)


# This shows what a simple model learns from the data. A pass says nothing of your own model.
# To judge yours, put it in model=, and change the two names.
def test_the_gap_of_a_stand_in_model(fairclean, data):
    system = System(model="{gate.model}", name="{stand_in}")
    fairclean.assess(data, system).assert_gap_below("{gate.metric}", {gate.limit})


# To gate your own cleaning, import it and your model, and take these lines into use.
# def test_our_cleaning(fairclean, data):
#     fairclean.compare(data, clean, model=model).assert_not_worse()
'''

_TOML = """\
# Fairness checks. The limits are a start: set those that your team can defend.

[data]
source = {source}
{arguments}
# {note}
features = [
{features}
]

[[check]]
name = "missing cells fall evenly"
audit = "MissingValues"
assert_no_disparity = {{ tolerance = 0.02 }}

# This shows what a simple model learns from the data. A pass says nothing of your own model.
# To judge yours, write model = "package.module:name", and change the two names.
# For a column of its scores, write assess.Predictions = {{ source = "score", threshold = 0.5 }}.
[[check]]
name = "the gap of a stand-in model"
assess.System = {{ model = "{gate.model}", name = "{stand_in}" }}
assert_gap_below = {{ metric = "{gate.metric}", limit = {gate.limit} }}

# To gate your own cleaning, name it and your model, and take these lines into use.
# [[check]]
# name = "our cleaning"
# compare = "pipeline:clean"
# model = "pipeline:model"
# assert_not_worse = true
"""


@dataclass(frozen=True)
class Gate:
    """What the first test asks of the stand-in model."""

    model: str
    metric: str
    limit: float


def gate_for(start: Start) -> Gate:
    """Allow a gap of 10 points, or for amounts a fifth of a standard deviation."""
    data = start.data
    if data.task.has_outcomes:
        return Gate("log-reg", "equal_opportunity", 0.1)
    unit = 1 if data.limits_in == "sd" else data.labels[data.rows].std()
    return Gate("linear", "bias_parity", float(f"{0.2 * unit:.2g}"))


def as_python(start: Start) -> str:
    """Write the test for pytest to import."""
    arguments = dict(start.arguments)
    features = arguments.pop("features")
    has_bands = any(isinstance(each, Bands) for each in rules_of(start).values())
    return _PYTHON.format(
        names="Bands, " * has_bands + "Dataset, MissingValues, System",
        source=_python(start.source),
        arguments="\n".join(f"        {key}={_python(each)}," for key, each in arguments.items()),
        features="\n".join(f"            {_python(each)}," for each in as_list(features)),
        note=_FEATURES,
        stand_in=STAND_IN,
        gate=gate_for(start),
    )


def as_toml(start: Start) -> str:
    """Write the same checks as `fairclean.toml`."""
    arguments = dict(start.arguments)
    features = arguments.pop("features")
    if rules := rules_of(start):
        arguments["sensitive"] = {
            str(name): {"Bands": edges_of(rule)} if isinstance(rule, Bands) else rule
            for name, rule in rules.items()
        }
    return _TOML.format(
        source=literal(start.source),
        arguments="\n".join(assignment(*each) for each in arguments.items()),
        features="\n".join(f"    {literal(each)}," for each in as_list(features)),
        note=_FEATURES,
        stand_in=STAND_IN,
        gate=gate_for(start),
    )


def rules_of(start: Start) -> dict[Any, Any]:
    """Give the rule of each sensitive column, unless none has one."""
    sensitive = start.arguments["sensitive"]
    return sensitive if isinstance(sensitive, dict) else {}


def edges_of(bands: Bands) -> list[float]:
    return [int(edge) if edge.is_integer() else edge for edge in bands.edges]


def _python(value: Any) -> str:
    match value:
        case str():
            return literal(value) if value.isprintable() else repr(value)
        case Bands():
            return f"Bands({edges_of(value)})"
        case list() | tuple():
            return f"[{', '.join(map(_python, value))}]"
        case dict():
            return f"{{{', '.join(f'{_python(k)}: {_python(v)}' for k, v in value.items())}}}"
        case None | int() | float():
            return str(value)
    raise UsageError(f"{value!r} cannot be written into a test. Make it text.")
