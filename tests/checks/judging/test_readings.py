"""When readings disagree the headline asks, and every open question is asked at once."""

import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import Dataset, Predictions, compare
from pytest_fairclean.checks.judging.obstacles import Objection
from pytest_fairclean.checks.judging.readings import Alternative, Readings, SecondOpinion
from pytest_fairclean.checks.systems.comparison import BaseComparison

from ...support import last_check

ROWS = 4000


def stored(denied):
    """A release that turns down this share of all women, who were selected before."""
    place = np.arange(ROWS) // 2 / (ROWS // 2)
    frame = pd.DataFrame({"sex": ["m", "f"] * (ROWS // 2), "old": place < 0.5})
    frame["new"] = frame["old"] & ~((frame["sex"] == "f") & (place < denied))
    frame.loc[[ROWS - 2, ROWS - 1], "new"] = True
    data = Dataset(frame, sensitive={"sex": "m"}, favorable=True)
    return compare(data, Predictions("new"), baseline=Predictions("old"))


HARMLESS, HARMFUL = 0, 0.2


def reading(denied, *alternatives, opinions=(), objections=()):
    return Readings(stored(denied)._readings.evidence, alternatives, opinions, objections)


def way(name, readings):
    return Alternative(readings, f"if {name}", f"if not {name}", f"say whether {name}.")


def trees(denied):
    return [SecondOpinion(reading(denied).evidence, "with trees", "name the model.")]


def judged(readings):
    check = last_check(BaseComparison(stored(0)._trial, readings).assert_not_worse)
    advice = " ".join(each["advice"] or "" for each in check["findings"])
    return check["verdict"], check["headline"], advice


@pytest.mark.parametrize(("main", "other"), [(HARMFUL, HARMLESS), (HARMLESS, HARMFUL)])
def test_harm_under_one_reading_alone_is_a_question_whichever_gives_the_figures(main, other):
    verdict, headline, advice = judged(reading(main, way("a", reading(other))))
    assert verdict == "inconclusive"
    assert headline.startswith("Cannot tell whether new worsens")
    assert all(words in headline for words in ("if a, ", "if not a, ", "to 20.0", "to 0.0"))
    assert advice == "say whether a."


@pytest.mark.parametrize(("denied", "expected"), [(HARMFUL, "worse"), (HARMLESS, "not worse")])
def test_readings_that_agree_ask_nothing(denied, expected):
    verdict, _, advice = judged(reading(denied, way("a", reading(denied))))
    assert (verdict, advice) == (expected, "")


def test_every_open_question_is_asked_at_once():
    objections = [Objection("it saw the rows", "give test=."), Objection("it leaks", "mend it.")]
    alternatives = [
        way(name, reading(denied, objections=objections))
        for name, denied in [("a", HARMFUL), ("b", HARMLESS), ("c", HARMFUL)]
    ]
    _, _, advice = judged(reading(HARMLESS, *alternatives, objections=objections))
    assert advice == "give test=. Also mend it. Also say whether a. Also say whether c."


def test_harm_that_takes_two_answers_asks_for_both():
    inner = reading(HARMLESS, way("b", reading(HARMFUL)))
    verdict, headline, advice = judged(reading(HARMLESS, way("a", inner)))
    assert (verdict, advice) == ("inconclusive", "say whether a. Also say whether b.")
    assert "if a and if b, the selection rate gap goes from 0.0 to 20.0" in headline


def test_a_question_that_holds_under_every_answer_to_another_is_asked_alone():
    denied = way("b", reading(HARMFUL))
    _, _, advice = judged(reading(HARMLESS, way("a", reading(HARMLESS, denied)), denied))
    assert advice == "say whether b."


@pytest.mark.parametrize(
    ("main", "other", "expected"),
    [
        (HARMFUL, HARMFUL, "worse"),
        (HARMFUL, HARMLESS, "inconclusive"),
        (HARMLESS, HARMFUL, "inconclusive"),
        (HARMLESS, HARMLESS, "not worse"),
    ],
)
def test_a_second_opinion_must_hold_under_each_reading_too(main, other, expected):
    alternative = way("a", reading(HARMLESS, opinions=trees(other)))
    verdict, _, advice = judged(reading(HARMLESS, alternative, opinions=trees(main)))
    assert (verdict, "say whether a." in advice) == (expected, expected == "inconclusive")
