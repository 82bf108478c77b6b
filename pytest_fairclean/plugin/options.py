"""Flags and ini keys."""

from typing import Any

import pytest

INI_KEYS: dict[str, tuple[type, str]] = {
    "model": (str, "log-reg, knn, xgboost or linear (default: log-reg and a second opinion)"),
    "folds": (int, "folds of each repeat (default 5)"),
    "repeats": (int, "repeats of the cross-validation (default: as many as the intervals need)"),
    "seed": (int, "seed of all randomness (default 0)"),
    "alpha": (float, "significance level (default 0.05)"),
    "threshold": (float, "probability from which a decision is favorable (default 0.5)"),
    "selection_rate": (float, "share of people who get the favorable decision"),
    "class_weight": (str, "'balanced', to weigh both outcomes alike in training"),
    "dropped": (str, "what becomes of dropped test rows: score, baseline or deny"),
    "refit": (bool, "false scores a fitted model as it is; true trains a fresh copy of it"),
    "max_rows": (int, "use a sample of at most this many rows"),
    "min_group_size": (int, "list smaller groups without judging them"),
    "n_jobs": (int, "fits to run at once (default: all cores)"),
    "cache_dir": (str, "folder of stored fits (default: inside pytest's cache)"),
}
REPORT_KEYS = ("title", "signers", "step_summary")
_FLAGS = ("seed", "n_jobs", "model", "max_rows")


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("fairclean", "fairness of data cleaning")
    for name, (kind, text) in INI_KEYS.items():
        ini_type: Any = "string" if kind is str else kind.__name__
        parser.addini(f"fairclean_{name}", text, type=ini_type, default=None)
        if name in _FLAGS:
            flag = f"--fairclean-{name.replace('_', '-')}"
            group.addoption(flag, type=kind, metavar=name.upper(), help=text)
    group.addoption(
        "--fairclean-explain",
        action="store_true",
        help="make the extra fits that say why a failing cleaning hurts",
    )
    group.addoption(
        "--fairclean-report",
        action="append",
        default=[],
        metavar="PATH",
        help="write a report, as .json, .md or .html (may be repeated)",
    )
    group.addoption(
        "--fairclean-report-details",
        action="store_true",
        help="let reports hold row numbers and error messages, which can identify a person",
    )
    parser.addini("fairclean_title", "the title of reports")
    parser.addini("fairclean_signers", "who signs a report, one to a line", type="linelist")
    parser.addini(
        "fairclean_step_summary",
        "add the report to the step summary in GitHub Actions (default true)",
        type="bool",
        default=True,
    )


def any_given(config: pytest.Config) -> bool:
    """Tell whether the run has any of our flags or ini keys."""
    flags = [f"fairclean_{name}" for name in ("report", "explain")]
    try:
        return bool(
            any(map(config.getoption, flags)) or given_settings(config) or misspelt_keys(config)
        )
    except (TypeError, ValueError):  # a value of the wrong type, which the hooks will report
        return True


def given_settings(config: pytest.Config) -> dict[str, Any]:
    """Read the settings that flags and ini keys give. A flag beats an ini key."""
    ini = {name: config.getini(f"fairclean_{name}") for name in INI_KEYS}
    flags = {name: config.getoption(f"fairclean_{name}") for name in _FLAGS}
    if ini["cache_dir"]:
        ini["cache_dir"] = config.rootpath / ini["cache_dir"]
    return {name: value for name, value in [*ini.items(), *flags.items()] if value is not None}


def misspelt_keys(config: pytest.Config) -> list[str]:
    # pytest only warns of them, and has no public way to list them.
    unknown: list[str] = getattr(config, "_get_unknown_ini_keys", list)()
    return [key for key in unknown if key.startswith("fairclean")]
