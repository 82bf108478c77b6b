"""Counting the fits that a call needs in this process, whether or not the cache has them."""

from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch

from pytest_fairclean.evaluation.fitting.model_data import ModelData


@contextmanager
def counted_fits():
    fits = SimpleNamespace(asked=0)
    with patch.object(ModelData, "scores", autospec=True, side_effect=ModelData.scores) as scores:
        yield fits
    fits.asked = scores.call_count
