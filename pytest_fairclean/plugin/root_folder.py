"""Keep `--fairclean-report PATH`, written with a space, from choosing pytest's root folder.

pytest picks its root folder and ini file before it loads plugins, when it takes a PATH that
exists for a test to run. If that changed its choice, the run would lack the team's settings.
"""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pytest

_FLAG = "--fairclean-report"


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    given = early_config.invocation_params
    joined = _joined(given.args)
    if joined == given.args:
        return
    # xdist's workers parse these again, by which time the report exists.
    early_config.invocation_params = replace(given, args=joined)
    rewritten = [each for each in joined if each not in given.args]
    exists = any((given.dir / each.partition("=")[2]).exists() for each in rewritten)
    if exists and not _has_right_root(early_config):
        raise pytest.UsageError(
            "fairclean: pytest took the report's path for a test's, and so looked for your "
            f"settings in the wrong folder. Write {' '.join(rewritten)}, with '='."
        )


def _joined(arguments: Sequence[str]) -> tuple[str, ...]:
    joined: list[str] = []
    for argument in arguments:
        if joined[-1:] == [_FLAG] and not argument.startswith("-"):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return tuple(joined)


def _has_right_root(config: pytest.Config) -> bool:
    """Make pytest's choice again, from the real paths. In doubt, it is not right."""
    options = config.known_args_namespace
    try:
        from _pytest.config.findpaths import determine_setup  # pytest has no public way

        arguments: dict[str, Any] = {
            "inifile": options.inifilename,
            "override_ini": None,
            "args": options.file_or_dir,
            "rootdir_cmd_arg": options.rootdir or None,
            "invocation_dir": config.invocation_params.dir,
        }
        wanted = inspect.signature(determine_setup).parameters
        root, ini, *_ = determine_setup(**{name: arguments[name] for name in wanted})
    except (ImportError, KeyError):
        return False
    return (root, ini) == (config.rootpath, config.inipath)
