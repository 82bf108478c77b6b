"""Running more of a call's splits after it has returned, as they would have run within it."""

import os
from collections.abc import Iterator
from contextlib import chdir, contextmanager, nullcontext, suppress
from uuid import uuid4

from ...arrays import digest
from ...errors import UsageError
from ...scratch.mirror import mirrored_again, times_renewed, working_folder
from ..study import Study
from .library_options import LibraryOptions
from .pickling import hash_of_pickle


class Occasion:
    """The folder and the options of a call, and what the team's code depended on in it."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._folder = working_folder()
        self._options = LibraryOptions.current()
        self._stamp = self._stamp_now()

    @contextmanager
    def resumed(self) -> Iterator[None]:
        """Go back to the call, unless its systems no longer do what they did."""
        in_folder = chdir(self._folder) if self._folder.is_dir() else nullcontext()
        with in_folder, self._options.applied(), mirrored_again():
            if self._stamp_now() != self._stamp and self._study.has_changed():
                raise UsageError(
                    f"{self._study.sides[-1].name} needs more splits, but it or its baseline no "
                    "longer does what it did at first. A variable, object or file that it reads "
                    "has changed since. Assert before you change that, or pass repeats= (4 or more "
                    "for subgroups) to have every split run at once."
                )
            yield
            self._stamp = self._stamp_now()

    def _stamp_now(self) -> str | None:
        """Hash what the code that is still to run may read, if any of it is the team's."""
        sides = self._study.sides
        code: list[object] = [side.plan.per_split for side in sides if not side.plan.is_thread_safe]
        code += [side.settings.model for side in sides if side.model and side.model.key is None]
        if not code:
            return None
        variables = sorted(each for each in os.environ.items() if each[0] != "PYTEST_CURRENT_TEST")
        with suppress(Exception):  # what cannot be pickled may always have changed
            return digest(hash_of_pickle(code), repr([variables, times_renewed()]))
        return uuid4().hex
