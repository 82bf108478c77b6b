from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from examples.paper.repair_by_rules import case
from pytest_fairclean import Duplicates, FaircleanError, Unreadable, audit, inject_errors
from pytest_fairclean.data.dataset import parsed

from ..support import dataset, loans, quick


def varied():
    return loans().assign(
        joined=pd.date_range("2020", periods=900),
        visits=np.arange(900) % 7,
        kind=pd.Categorical(np.resize(["a", "x"], 900)),
        insured=np.arange(900) % 3 == 0,
    )


def test_typos_spoil_the_exact_share_of_every_kind_of_column():
    clean = parsed(dataset(varied()))
    data = inject_errors(dataset(varied()), "typos", rate=0.1)
    wrong = parsed(data).truth.wrong
    for name, cells in clean.features.items():
        assert wrong[name].sum() == round(0.1 * cells.count())
    numbers = ["income", "debt", "savings", "noise", "joined", "visits"]
    expected = np.flatnonzero(np.any([wrong[name] for name in numbers], axis=0))
    assert audit(data, Unreadable()).flags.index.tolist() == expected.tolist()


def test_a_typo_changes_one_character():
    jobs = parsed(inject_errors(dataset(), "typos", rate=1, columns=["job"])).raw["job"].dropna()
    for typed, meant in zip(jobs, loans()["job"].dropna(), strict=True):
        assert sum(a != b for a, b in zip(typed, meant, strict=True)) == 1


def test_copies_keep_their_person_weight_and_known_errors():
    frame = loans().assign(id=range(900), weight=np.arange(900) % 3 + 1)
    data = inject_errors(dataset(frame, id="id", weight="weight"), "missing", rate=0.1)
    for seed in 0, 1:
        data = inject_errors(data, "duplicates", rate=0.1, seed=seed)
    table = parsed(data)
    originals = table.person_ids[900:]
    assert len(table) == 1080
    assert table.raw["id"].is_unique
    assert (originals < 900).all()
    for values in table.weights, table.labels, table.truth.wrong["debt"]:
        assert (values[900:] == values[originals]).all()
    assert audit(data, Duplicates()).table()["recall"].tolist() == [1]


def test_copies_are_of_whole_rows():
    with pytest.raises(FaircleanError, match="Leave out columns="):
        inject_errors(dataset(), "duplicates", rate=0.1, columns=["job"])


def test_a_function_that_reads_the_file_gets_the_injected_errors(tmp_path):
    loans().to_csv(tmp_path / "loans.csv", index=False)
    missing = []

    def load(path):
        frame = pd.read_csv(path)
        missing.append(frame["debt"].isna().sum())
        return frame

    quick(inject_errors(dataset(tmp_path / "loans.csv"), "missing", rate=0.1), load)
    assert set(missing) == {90}


def test_the_study_of_repair_by_rules_gets_the_clean_gap_back(paper_source):
    adult = paper_source("adult")
    row = case(replace(adult, frame=adult.frame.head(3_000)), "exact", "women", "vote", folds=3)
    clean, dirty, repaired = row["Gap: clean, dirty, repaired"].split(", ")
    assert (row["Typos mended"], row["Sound cells changed"]) == ("100%", "0")
    assert clean == repaired != dirty
