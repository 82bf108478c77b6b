import pandas as pd
import pytest

from pytest_fairclean import UsageError
from pytest_fairclean.projects.processes.scores_file import read_scores


def read(folder, lines):
    (folder / "scores.csv").write_text("\n".join(lines.split()))
    return read_scores(folder / "scores.csv", pd.RangeIndex(2), "it").iloc[:, -1].tolist()


@pytest.mark.parametrize("lines", [".2 .7", "score .2 .7", "0 .2 .7", "0,1 .8,.2 .3,.7"])
def test_a_header_is_optional(tmp_path, lines):
    assert read(tmp_path, lines) == [0.2, 0.7]


@pytest.mark.parametrize("lines", [".5 .2 .7", "1 0 0", "yes no yes", ".5,.5 .8,.2 .3,.7"])
def test_a_score_too_many_is_no_header(tmp_path, lines):
    with pytest.raises(UsageError, match="3 lines for 2 rows"):
        read(tmp_path, lines)


@pytest.mark.parametrize("lines", ["id,score a,.2 b,.7", ",score 7,.2 8,.7"])
def test_an_index_beside_the_scores(tmp_path, lines):
    with pytest.raises(UsageError, match=r"the columns .*'score'.*index=False"):
        read(tmp_path, lines)
