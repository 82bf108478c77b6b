"""A group too small for any pass is named before the fits, and explained in the message."""

import io
import re

import numpy as np
import pytest

from pytest_fairclean.context import Context, using

from ...support import dataset, loans, quick


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_small_group_is_named_before_the_first_fit():
    frame = loans(900, minority=0.1)
    repaying = len(frame.query("sex == 'female' and repaid == 'yes'"))
    terminal = Terminal()
    seen = []

    def model(train, test):
        seen.append(terminal.getvalue())
        return test["debt"] < 20

    with using(Context(terminal=terminal)):
        quick(frame, model=model, n_jobs=1)
    assert f"under 100 people stand behind the recall of female ({repaying})," in seen[0]


@pytest.mark.parametrize(
    ("minority", "kind", "settings"),
    [(0.4, Terminal, {}), (0.1, io.StringIO, {}), (0.1, Terminal, {"min_group_size": 200})],
    ids=["large enough", "no terminal", "set aside"],
)
def test_nothing_is_said_otherwise(minority, kind, settings):
    terminal = kind()
    with using(Context(terminal=terminal)):
        quick(loans(900, minority=minority), **settings)
    assert "fairclean:" not in terminal.getvalue()


@pytest.mark.parametrize(("others", "said"), [(0.4, ""), (0.1, "everyone else")])
def test_of_many_groups_only_everyone_else_must_be_large(others, said):
    frame = loans(900)
    place = frame.index / len(frame)
    frame["race"] = np.select([place < 0.03, place < others], ["c", "b"], "a")
    terminal = Terminal()
    with using(Context(terminal=terminal)):
        quick(dataset(frame, sensitive=["race"]))
    assert re.findall(r"the recall of (.*) \(", terminal.getvalue()) == ([said] if said else [])


def test_the_message_says_that_no_change_could_pass_and_a_larger_limit_does():
    data = dataset(loans(900, minority=0.1))
    result = quick(data, lambda frame: frame.assign(noise=frame["noise"].clip(-2, 2)))
    with pytest.raises(AssertionError, match=r"this rule_out with under about 100 people"):
        result.assert_not_worse("equal_opportunity")
    result.assert_not_worse("equal_opportunity", rule_out=0.25)
