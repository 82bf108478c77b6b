"""Models that run outside this process. A feature supplies them, as a system's `model`."""

from abc import ABC, abstractmethod

from ..data.parsed import ParsedData
from ..settings import Settings
from .model import Model, TeamModel


class ExternalModel(TeamModel):
    @abstractmethod
    def differences(self, baseline: Model | None) -> list[str]:
        """Say how it differs from the baseline's model, if it can tell more than their names."""

    @abstractmethod
    def stop(self) -> None:
        """End whatever it has running. Any thread may call this."""


class ModelMaker(ABC):
    """A value of `model` that makes its own model."""

    @abstractmethod
    def make(self, settings: Settings, data: ParsedData, experiment: str) -> ExternalModel:
        """Make the model. A key that holds `experiment` is equal only within one call of ours."""
