"""A column is read after a cleaning as it was before."""

import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import MissingValues, audit

from ..support import dataset, loans, quick


@pytest.mark.parametrize(
    ("words", "options"),
    [
        (["01/02/2024", "03/04/2024", "05/01/2024"], {"date_format": "%d/%m/%Y"}),
        (["12.500", "987", "1.200"], {"decimal": ","}),
    ],
)
def test_sorting_keeps_a_reading_that_the_user_settled(words, options):
    data = dataset(loans().assign(x=np.resize(words, 900)), **options)
    assert audit(data, lambda frame: frame.sort_values("debt")).flags.empty
    decisions = quick(data, lambda frame: frame.sort_values("debt")).predictions
    np.testing.assert_allclose(decisions["cleaned_score"], decisions["baseline_score"], atol=1e-4)


def test_a_detector_finds_its_column_in_a_header_with_spaces():
    frame = loans().add_prefix(" ")
    flags = audit(dataset(frame), MissingValues(columns=["job"])).flags
    assert len(flags) == pd.isna(frame[" job"]).sum()
