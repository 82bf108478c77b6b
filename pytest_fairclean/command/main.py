"""The command line, and what `fairclean init` prints."""

import argparse
import ast
import sys
from collections.abc import Sequence
from typing import Any

from ..errors import FaircleanError, UsageError
from .placement import place_for

_SET = "To pass an argument that has no option of its own, use --set, as in --set skiprows=2."


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    given = _parser().parse_args(arguments)
    try:
        _init(given)
    except (FaircleanError, OSError) as error:
        hint = f"\n{_SET}" if "=" in str(error) and "--" not in str(error) else ""
        print(f"fairclean: {error}{hint}", file=sys.stderr)
        return 2
    except (EOFError, KeyboardInterrupt):
        print("\nfairclean: stopped. Nothing was written.", file=sys.stderr)
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="fairclean", description="Fairness checks for pytest.")
    commands = parser.add_subparsers(dest="command", required=True)
    init = commands.add_parser(
        "init",
        help="write a first test for a table",
        description="Write a first test for a table into this folder, or into pytest's testpaths. "
        "Nothing is overwritten. On a terminal, you are asked for what you leave out.",
    )
    init.add_argument("file", nargs="?", metavar="FILE", help="a CSV, Parquet or Excel file")
    init.add_argument("--label", metavar="COLUMN", help="the column that your model predicts")
    init.add_argument(
        "--favorable",
        action="append",
        metavar="VALUE",
        help="the label's value that is good for the person (may be repeated)",
    )
    init.add_argument(
        "--sensitive",
        action="append",
        metavar="A,B",
        help="the columns that make groups; sex=Male names the privileged value",
    )
    init.add_argument("--toml", action="store_true", help="write fairclean.toml, and no Python")
    init.add_argument(
        "--set",
        action="append",
        default=[],
        type=_option,
        metavar="KEY=VALUE",
        help="another argument of Dataset, such as encoding=cp1252 (may be repeated)",
    )
    return parser


def _option(text: str) -> tuple[str, Any]:
    """Read KEY=VALUE. What is no Python literal is text, as the shell takes the quotes off."""
    key, equals, value = text.partition("=")
    if not (equals and key.strip().isidentifier()):
        raise argparse.ArgumentTypeError(f"write KEY=VALUE, not {text!r}")
    try:
        return key.strip(), ast.literal_eval(value)
    except (SyntaxError, TypeError, ValueError):
        return key.strip(), {"true": True, "false": False}.get(value, value)


def _init(given: argparse.Namespace) -> None:
    target = place_for("fairclean.toml" if given.toml else "test_fairness.py")
    if target.exists() or target.is_symlink():
        raise UsageError(f"{target} exists, and is left as it is. Rename it, and run this again.")
    # These take seconds to import, which --help should not wait for.
    from .first_test import as_python, as_toml
    from .questions import described
    from .summary import summary

    roles = given.label, given.favorable, given.sensitive
    start = described(given.file, *roles, dict(given.set), target.parent)
    content = (as_toml if given.toml else as_python)(start).encode()
    with target.open("xb") as file:
        file.write(content)
    # A console may lack the letters of a column's name.
    encoding = sys.stdout.encoding or "utf-8"
    print(summary(start, target).encode(encoding, "backslashreplace").decode(encoding))
