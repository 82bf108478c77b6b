"""Running a TOML file's checks in this process."""

from contextlib import suppress

from pytest_fairclean import CheckFailed
from pytest_fairclean.config.checks import read_checks
from pytest_fairclean.context import Context, using
from pytest_fairclean.report.formats.json_report import as_stored
from pytest_fairclean.settings import Settings

DATA = """
[data]
source = "loans.csv"
label = "repaid"
favorable = "yes"
sensitive = { sex = "male" }
"""


def written(folder, text):
    path = folder / "fairclean.toml"
    path.write_text(text, "utf-8")
    return path


def records(*actions):
    """The JSON data of the checks that some functions make, on few splits."""
    checks = []
    with using(Context(Settings(folds=2, repeats=1, n_jobs=1), on_check=checks.append)):
        for action in actions:
            with suppress(CheckFailed):
                action()
    return list(map(as_stored, checks))


def records_of(path):
    return records(*(lambda each=each: each.run({}) for each in read_checks(path)))
