"""Taking the repository's modules from the copy, however they are installed."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from typing import Any

from .rules import Rules, is_within

PROJECT_FILES = "pyproject.toml", "setup.py", "setup.cfg"
_INIT = "__init__.py"


def find_with_later_finders(finder: object, name: str, path: Any) -> ModuleSpec | None:
    """Find what an import would give without `finder`."""
    finders: list[Any] = sys.meta_path
    for other in finders[finders.index(finder) + 1 :]:
        if hasattr(other, "find_spec") and (spec := other.find_spec(name, path)):
            return spec
    return None


class CopyFinder:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._standard_library = os.path.dirname(os.__file__)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        rules = self._rules
        spec = find_with_later_finders(self, name, path)
        if spec is None:
            return None if path else PathFinder.find_spec(name, rules.last_resorts)
        if not (spec.has_location and spec.origin):
            folders = list(spec.submodule_search_locations or ())
            if folders != (relocated := [rules.relocated(each) for each in folders]):
                spec.submodule_search_locations = relocated
            return spec
        if rules.name_in_work_tree(spec.origin):  # an editable install
            ours = rules.relocated(spec.origin)
            if os.path.isfile(ours):
                return spec_from_file_location(name, ours)
            return self._from_copy(name, self._namesakes(name))
        if is_within(spec.origin, rules.root) or self._is_standard(spec.origin):
            return spec
        namesakes = self._namesakes(name)
        sources = [each for each in namesakes if self._is_source_of(spec.origin, each)]
        if sources:
            return self._from_copy(name, sources)
        self._stop_if_changed(name, spec.origin, namesakes)
        return spec

    def _stop_if_changed(self, name: str, installed: str, namesakes: list[str]) -> None:
        """Stop where one installed module would serve for both versions of a changed one."""
        rules = self._rules
        changed = [each for each in namesakes if each in rules.changed_modules]
        then, now = (
            [each for each in changed if os.path.isfile(os.path.join(top, each))]
            for top in (rules.root, rules.work_tree)
        )
        if then and now:
            levels = name.count(".") + 1 + now[0].endswith(_INIT)
            folder = "/".join(now[0].split("/")[:-levels]) or "."
            rules.stop(
                f"It imports {name} from {installed} on both sides, so the change to your own "
                f"{name} ({now[0]}) would not be judged. If that is its source, put {folder!r} on "
                "PYTHONPATH. If the two only share a name, rename yours."
            )

    def _is_standard(self, origin: str) -> bool:
        return is_within(origin, self._standard_library) and "site-packages" not in origin

    def _namesakes(self, name: str) -> list[str]:
        path = "/" + name.replace(".", "/")
        files = self._rules.modules.get(name.rpartition(".")[2], [])
        return [each for each in files if f"/{each}".endswith((f"{path}.py", f"{path}/{_INIT}"))]

    def _is_source_of(self, installed: str, name: str) -> bool:
        """Tell whether an installed module looks like some version of a file in the repository."""
        import filecmp

        versions = [os.path.join(top, name) for top in (self._rules.root, self._rules.work_tree)]
        folders = [os.path.dirname(each) for each in versions]

        def has(file: str) -> bool:
            return any(os.path.exists(os.path.join(folder, file)) for folder in folders)

        levels = [".", ".."]
        if os.path.basename(name) == _INIT:
            levels = ["..", "../.."]
            if os.path.basename(installed) == _INIT and (parts := _parts_of(installed)):
                return 2 * sum(map(has, parts)) >= len(parts)
        if os.path.basename(os.path.normpath(os.path.join(folders[0], levels[0]))) != "src":
            levels.pop()
        if any(has(f"{level}/{file}") for level in levels for file in PROJECT_FILES):
            return True
        return os.path.isfile(versions[0]) and filecmp.cmp(versions[0], installed)

    def _from_copy(self, name: str, candidates: list[str]) -> ModuleSpec | None:
        root = self._rules.root
        found = [each for each in candidates if os.path.isfile(os.path.join(root, each))]
        if not found:
            raise ModuleNotFoundError(f"No module named {name!r} in this version", name=name)
        if len(found) > 1:
            self._rules.stop(
                f"It imports {name}, which is installed, and may be any of {', '.join(found)}. "
                "Put the folder that holds the right one on PYTHONPATH."
            )
        return spec_from_file_location(name, os.path.join(root, found[0]))


def _parts_of(init: str) -> list[str]:
    """List the modules and subpackages of a package."""
    folder = os.path.dirname(init)
    return [
        name
        for name in os.listdir(folder)
        if (name.endswith(".py") and name != _INIT)
        or os.path.isfile(os.path.join(folder, name, _INIT))
    ]
