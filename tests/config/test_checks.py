"""How a check's own data keys are laid over the file's."""

import pytest

from pytest_fairclean import UsageError
from pytest_fairclean.config.checks import read_checks

from ..support import loans
from .support import records_of, written

FILE = """
[data]
source = "loans.csv"
{}
[[check]]
name = "even"
audit = "MissingValues"
assert_no_disparity = 0.02
data.{}
"""


@pytest.mark.parametrize(
    ("shared", "own", "judged"),
    [
        ('sensitive.sex = "male"', 'sensitive.job.Against = "clerk"', {"sex", "job"}),
        ('sensitive = ["sex"]', 'sensitive.job = "clerk"', {"sex", "job"}),
        ('sensitive = "sex"', 'sensitive.job = "clerk"', {"sex", "job"}),
        ('sensitive.sex = "male"', 'sensitive = ["job"]', {"job"}),
    ],
)
def test_a_table_adds_attributes_and_a_list_replaces_them(shared, own, judged, tmp_path):
    loans(300).to_csv(tmp_path / "loans.csv", index=False)
    (record,) = records_of(written(tmp_path, FILE.format(shared, own)))
    assert {each["attribute"] for each in record["findings"]} == judged


def test_one_columns_markers_do_not_drop_those_of_all_columns(tmp_path):
    text = FILE.format('sensitive = "sex"\nna_values = [-1]', "na_values.debt = [0]")
    with pytest.raises(UsageError, match="na_values: This would drop"):
        read_checks(written(tmp_path, text))
