"""Running the function that a `Project` has for `train` or `predict`."""

import pickle
import sys
import traceback

from .pickling import TablePickler


def main() -> None:
    """Take the call from the file in the first argument, and put its result in any second."""
    try:
        with open(sys.argv[1], "rb") as file:
            results = sys.argv[2:]
            del sys.argv[1:]  # which a script's own parser would refuse
            function = pickle.load(file)
            arguments = pickle.load(file)
        result = function(*arguments)
    except Exception:
        traceback.print_exc()
        sys.exit(1)
    for path in results:
        with open(path, "wb") as output:
            TablePickler(output).dump(result)
