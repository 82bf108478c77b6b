"""Sending a job to other processes once, with the team's own code inside it."""

import io
import pickle
import sys
import threading
import uuid
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from ...arrays import Array, digest
from ...authorship import is_teams

_unpacked: dict[bytes, Any] = {}
_unpacking = threading.Lock()


def pack(job: object) -> Array:
    """Pickle a job into an array, which joblib maps into memory, and Dask scatters, just once."""
    buffer = io.BytesIO()
    buffer.write(uuid.uuid4().bytes)
    pickler = _ByValue(buffer, protocol=pickle.HIGHEST_PROTOCOL)
    try:
        pickler.dump(job)
    finally:
        for module in pickler.registered:
            cloudpickle.unregister_pickle_by_value(module)
    return np.frombuffer(buffer.getbuffer(), dtype=np.uint8)


def hash_of_pickle(value: object) -> str:
    """Hash an object with the team's code in it, and the variables that this code reads."""
    return digest(pack(value)[16:])


def unpack(parcel: Array) -> Any:
    """Load the job in a parcel, once for each process."""
    token = parcel[:16].tobytes()
    with _unpacking:
        if token not in _unpacked:
            _unpacked.clear()
            _unpacked[token] = pickle.loads(parcel[16:].data)
        return _unpacked[token]


class _ByValue(cloudpickle.Pickler):  # type: ignore[misc]
    """Sends project code itself. By name, a worker might import another conftest.py, or none."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.registered: list[ModuleType] = []
        self._seen = set(cloudpickle.list_registry_pickle_by_value())

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            self._consider(value.__name__)
        elif isinstance(value, type | FunctionType):
            self._consider(value.__module__)
        return super().reducer_override(value)

    def _consider(self, name: str) -> None:
        if name in self._seen:
            return
        self._seen.add(name)
        module = sys.modules.get(name)
        is_source = str(getattr(module, "__file__", None)).endswith(".py")
        if module and is_source and is_teams(module):
            cloudpickle.register_pickle_by_value(module)
            self.registered.append(module)
