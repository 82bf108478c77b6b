"""The pytest layer. It loads in every pytest run, so it imports no numeric library until used."""

from .fixture import fairclean
from .hooks import pytest_addoption, pytest_configure

__all__ = ["fairclean", "pytest_addoption", "pytest_configure"]
