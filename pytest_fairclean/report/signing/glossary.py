"""Explain the words that a report uses, and no others."""

import re

from ..wording.words import Detail

_BASIC = {
    "gap": "the difference between two groups",
    "points": "percentage points",
    "cut-off": "the score that decides who gets the favorable outcome",
    "recall": "of those who truly qualify, the share that is selected",
    "precision": "of those who are selected, the share that truly qualifies",
    "selection rate": "the share that gets the favorable outcome",
    "false positive rate": "of those who do not qualify, the share that is selected",
    "accuracy": "the share of decisions that are right",
    "ratio": "the lower group's rate divided by the higher",
    "flagged": "marked as a likely error in the data",
    "adjusted": "among people who are alike in other respects",
    "bias": "by how much predictions are too high, on average",
    "mae": "the average size of the error",
    "auc": "how well the scores rank those who qualify above those who do not",
    "calibration gap": "how much more the scores underrate one group than another",
    "outcome minus score": "how far the scores fall short of what really happens, on average",
}
_FURTHER = {
    "favorable": "the outcome that is good for the person. To be selected is to be given it, and "
    "to qualify is to have it in truth",
    "before": "what the new system is compared with, on the same people. It is also called the "
    "baseline",
    "equal opportunity": "the groups have the same recall",
    "predictive parity": "the groups have the same precision",
    "demographic parity": "the groups have the same selection rate",
    "equalized odds": "the groups have the same recall and the same false positive rate",
    "bias parity": "the groups have the same bias",
    "error parity": "the groups' errors have the same average size",
    "mean parity": "the groups have the same average prediction",
    "calibration parity": "the groups have the same outcome minus score",
    "impact ratio": "a group's selection rate, divided by the highest group's",
    "disparity": "one group's rows are flagged or changed more often than another's",
    "worsening": "how much a gap grows, or an overall score falls",
    "interval": "the range in which the true figure is likely to lie. Less data makes it wider",
    "p": "how often chance alone would give such a result. Below 0.05 is rare",
    "tolerance": "the harm that the team allows. A clearly larger one fails the check",
    "rule out": "the harm that the data must show to be absent, for the check to pass",
    "inconclusive": "harm is neither shown nor ruled out. The check fails, as that is no "
    "evidence of safety",
    "not worse": "the change adds no harm that matters. The system may be unfair all the same",
    "second opinion": "a further look, with another model or at some of the people",
    "subgroup": "people who share one or two traits, and whom a search found",
    "folds": "parts of the data. Each is judged by a model that was trained on the others",
    "fingerprint": "a code that changes if the data does",
}


def basic_terms(text: str) -> list[Detail]:
    """List the terms of the first page that a text uses."""
    return _used(_BASIC, text)


def all_terms(text: str) -> list[Detail]:
    return sorted(_used(_BASIC | _FURTHER, text))


def _used(terms: dict[str, str], text: str) -> list[Detail]:
    text = text.lower()
    return [each for each in terms.items() if re.search(rf"\b{each[0]}\b(?!\()", text)]
