"""Answering calls to a ref's code. Requests come on standard input, until that ends."""

from __future__ import annotations

import importlib
import io
import os
import pickle
import random
import sys
import traceback
from contextlib import nullcontext
from typing import Any

import numpy as np

from .export import Exporter
from .rules import Rules


def main() -> None:
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    root = Rules.load().root
    while requests.peek(1):
        reply = _answer(root, **pickle.load(requests))
        sys.stdout.flush()
        sys.stderr.flush()
        pickle.dump(reply, replies)
        replies.flush()


def _answer(
    root: str, call: bytes, variables: dict[str, str], generators: Any, options: Any
) -> dict[str, Any]:
    os.environ.clear()
    os.environ.update(variables)
    exporter = Exporter(root)
    reply: dict[str, Any] = {}
    try:
        function, arguments, keywords = _Loader(io.BytesIO(call)).load()
        _set_generators(*generators)
        sklearn = sys.modules.get("sklearn")
        with sklearn.config_context(**options) if sklearn else nullcontext():
            result = function(*arguments, **keywords)
        # Whatever it returns, a method may change its object. Else only None hints at an edit.
        given = [*arguments, *keywords.values()]
        edited = {
            place: each
            for place, each in enumerate(given)
            if result is None or each is result or exporter.owns(type(each).__module__)
        }
        outcome = result, edited
    except Exception as error:
        reply["traceback"] = traceback.format_exc()
        outcome = exporter.exportable(error), {}
    try:
        reply["outcome"] = exporter.export(outcome)
    except Exception as error:
        reply["unsendable"] = str(error)
    reply["modules"] = [name for name in list(sys.modules) if exporter.owns(name)]
    return reply | {"generators": (random.getstate(), np.random.get_state())}


def _set_generators(of_python: Any, of_numpy: Any, of_torch: bytes | None) -> None:
    """Draw what the code would draw in the caller's process."""
    random.setstate(of_python)
    np.random.set_state(of_numpy)
    if torch := sys.modules.get("torch"):
        if of_torch is None:
            torch.manual_seed(int(of_numpy[1][0]))
        else:
            torch.set_rng_state(torch.tensor(list(of_torch), dtype=torch.uint8))


class _Loader(pickle.Unpickler):
    def persistent_load(self, handle: Any) -> Any:
        return _find if handle == "find" else pickle.loads(handle)


def _find(module: str, name: str) -> tuple[str, Any]:
    """Give the object of this name, or else the kind of thing that is absent, with details."""
    try:
        found = importlib.import_module(module)
    except ModuleNotFoundError as error:
        if f"{module}.".startswith(f"{error.name}."):
            return "module", None
        raise
    if not Exporter(Rules.load().root).owns(module):
        return "module", None
    for part in name.split("."):
        if not hasattr(found, part):
            return "name", (part, [each for each in dir(found) if not each.startswith("_")])
        found = getattr(found, part)
    return "found", found
