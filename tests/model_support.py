"""One fixed split of a table, for tests of what a model gets and gives."""

from dataclasses import replace

import numpy as np

from pytest_fairclean import Dataset
from pytest_fairclean.cleaning.table import Table
from pytest_fairclean.data.dataset import parsed
from pytest_fairclean.evaluation.execution.cache import Cache
from pytest_fairclean.evaluation.fitting.model_data import ModelData
from pytest_fairclean.models.factory import model_of
from pytest_fairclean.settings import Settings

from .support import dataset


class Holdout:
    """The first `n_train` rows train, by default two thirds, and the rest are scored."""

    def __init__(self, source, n_train=None, wide=None, **settings):
        data = parsed(source if isinstance(source, Dataset) else dataset(source))
        rows = np.arange(len(data))
        training = rows < (2 * len(data) // 3 if n_train is None else n_train)
        table = replace(Table.of(data, 0), training=training, folds=rows % 5, wide=wide)
        if wide is not None:
            table = replace(table, features=table.features[[]])
        self.train = data.raw[training]
        self.test = data.raw[~training]
        self.data = ModelData(table, rows[~training], Settings(**settings))
        self.model = model_of(Settings(**settings), data, len(data))

    def scored(self, model=None):
        return self.data.scores(model or self.model, Cache())

    @property
    def key(self):
        return self.data.key(self.model)

    @property
    def notes(self):
        return "; ".join(self.data.notes(self.model))
