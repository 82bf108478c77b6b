"""Where a new test must be for a bare `pytest` in this folder to collect it."""

import configparser
import glob
import shlex
import tomllib
from pathlib import Path
from typing import Any

from ..errors import UsageError

_CONFIGURATION = (
    *("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"),
    *("pyproject.toml", "tox.ini", "setup.cfg"),
)
"""In the order in which pytest tries them."""


def place_for(name: str) -> Path:
    """Give a path in the first folder of pytest's `testpaths`, or here if there are none."""
    patterns = _settings().get("testpaths", [])
    patterns = shlex.split(patterns) if isinstance(patterns, str) else patterns
    paths = [Path(path) for each in patterns for path in sorted(glob.glob(each, recursive=True))]
    if not paths or Path() in paths or name in patterns:
        return Path(name)
    for path in paths:
        if path.is_dir():
            return path / name
    raise UsageError(
        f"pytest's testpaths names no folder, so pytest would not run {name}. "
        f"Add {name} to testpaths, and run this again."
    )


def _settings() -> dict[str, Any]:
    for path in filter(Path.is_file, map(Path, _CONFIGURATION)):
        try:
            settings = _section_of(path)
        except (configparser.Error, tomllib.TOMLDecodeError, UnicodeError) as error:
            raise UsageError(f"{path} cannot be read, so mend it first: {error}") from None
        if settings is not None or "pytest" in path.name:
            return settings or {}
    return {}


def _section_of(path: Path) -> Any:
    """Read pytest's part of a file, or give None if it has none."""
    text = path.read_text("utf-8-sig")
    if path.name == "pyproject.toml":
        table = tomllib.loads(text).get("tool", {}).get("pytest")
        return table and table.get("ini_options", table)
    if path.suffix == ".toml":
        return tomllib.loads(text).get("pytest")
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    section = "tool:pytest" if path.suffix == ".cfg" else "pytest"
    return dict(parser[section]) if section in parser else None
