"""Reading a JSON report as a strict consumer would."""

import json
from importlib.resources import files

from jsonschema import Draft202012Validator

SCHEMA = json.loads(files("pytest_fairclean").joinpath("report/report.schema.json").read_text())


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def parse_report(text):
    report = json.loads(text, parse_constant=_refuse)
    Draft202012Validator(SCHEMA).validate(report)
    return report


def read_report(path):
    return parse_report(path.read_text("utf-8"))
