"""A mistake in a file is named, with its place, when the file is read. No data exists here."""

import tomllib

import pytest

from pytest_fairclean import Audit, UsageError
from pytest_fairclean.config.checks import read_checks
from pytest_fairclean.config.text import assignment

from .support import DATA, written

AUDIT = 'audit = "MissingValues"\n'
CLEAN = "assert_clean = true\n"
COMPARE = "compare = []\n"
GATE = "assert_not_worse = true\n"
CHECK = f'[[check]]\nname = "ours"\n{AUDIT}{CLEAN}'


def mistake(path):
    with pytest.raises(UsageError) as raised:
        read_checks(path)
    return str(raised.value)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('audti = "MissingValues"\n' + CLEAN, "'audti'. Did you mean 'audit'?"),
        (AUDIT + "assert_claen = true", "'assert_claen'. Did you mean 'assert_clean'?"),
        (AUDIT + GATE, "Unknown key 'assert_not_worse'"),
        (AUDIT, "Nothing is asserted"),
        (COMPARE + GATE + "against_truth = {}", "against_truth: Nothing is asserted"),
        (CLEAN, "exactly one of the keys"),
        (AUDIT + COMPARE + CLEAN, "exactly one of the keys"),
        (AUDIT + "assert_clean = false", "assert_clean: Write true"),
        (AUDIT + "assert_clean = []", "assert_clean: Write true"),
        (AUDIT + "assert_no_disparity.tolerence = 0.1", "Did you mean 'tolerance'?"),
        (AUDIT + 'assert_no_disparity.tolerance = "2%"', 'tolerance: This takes a number, not "2%'),
        (AUDIT + "assert_no_disparity.tolerance = 2", "Write 2% as 0.02"),
        (CLEAN + 'audit = "MisingValues"', "audit: Unknown name 'MisingValues'. Did you mean 'Mis"),
        (CLEAN + "audit.IQROutliers.colums = []", "IQROutliers: Unknown key 'colums'. Did you"),
        (CLEAN + "audit.LabelErrors = 3", "takes no arguments"),
        (CLEAN + "audit = 3", "This takes a name"),
        (CLEAN + 'audit = "team.clean"', '"package.module:name"'),
        (CLEAN + 'audit = "no_such_module:clean"', "There is no module 'no_such_module'"),
        (CLEAN + 'audit = "json:lods"', "Did you mean 'loads'?"),
        (CLEAN + 'audit = "src/team.py:clean"', "An import is written as"),
        (GATE + 'compare.Cleaning.detector = "MissingValues"', "The key 'repair' is missing"),
        (GATE + 'compare = { Predictions = "score", threshold = 0.5 }', "a call has one"),
        (GATE + 'compare.Impute = "maen"', "Did you mean 'mean'?"),
        (GATE + "compare = {}", "No cleaning is written as []"),
        (COMPARE + 'assert_not_worse = "equal_oportunity"', "Did you mean 'equal_opportunity'?"),
        (COMPARE + 'assert_gap_below = "accuracy_parity"', "The key 'limit' is missing"),
        (COMPARE + "assert_not_worse.thresholds = [true]", "must be a number"),
        (COMPARE + "assert_not_worse.adjusted = true", "data.controls"),
        (COMPARE + "assert_not_worse.rule_out_people = -1", "rule_out_people must be"),
        (COMPARE + "assert_not_worse = { tolerance = 0.1, rule_out = 0.05 }", "cannot be below"),
        (AUDIT + "assert_no_subgroup_hit.by = 10", "Write 2% as 0.02"),
        (COMPARE + GATE + "sede = 1", "Did you mean 'seed'?"),
        (COMPARE + GATE + "folds = 1", "folds must be"),
        (COMPARE + GATE + 'model = "logreg"', "model: Unknown model 'logreg'. Did you mean 'log-"),
        (COMPARE + GATE + 'model."sklearn.svm:SVC".kernal = "rbf"', "Did you mean 'kernel'?"),
        (COMPARE + GATE + 'model = "sklearn.svm:SVC"', 'write { "sklearn.svm:SVC" = {} }'),
        (COMPARE + GATE + 'data.lable = "y"', "data: Unknown key 'lable'. Did you mean 'label'?"),
        (COMPARE + GATE + 'data.intersect = "false"', "intersect: This takes true or false"),
        (COMPARE + GATE + "data.sensitive.age.Band = [1]", "age: Unknown name 'Band'. Did you"),
        (COMPARE + GATE + "data.sensitive.age.Bands = [2, 1]", "rising order"),
        (COMPARE + GATE + 'data.inject_errors.kind = "missing"', "The key 'rate' is missing"),
        (COMPARE + GATE + r'data.source = "data\new.csv"', "a backslash escapes"),
        ('sweep = [[]]\nassert_any_safe = true\nmodels."sklearn.svm:SVC" = {}', "names code"),
        ('sweep.import = "json:loads"\nassert_any_safe = true', "names code"),
    ],
)
def test_a_mistake_in_a_check(keys, message, tmp_path):
    text = mistake(written(tmp_path, f'{DATA}{CHECK}[[check]]\nname = "second"\n{keys}'))
    assert text.startswith("fairclean.toml > check 'second'")
    assert message in text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "There is no check"),
        (DATA + CHECK.replace("[[check]]", "[check]"), "double brackets"),
        (DATA + CHECK.replace("check", "checks"), "Did you mean 'check'?"),
        (CHECK, "There is no data"),
        (DATA + "skiprow = 1\n" + CHECK, "data: Unknown key 'skiprow'. Did you mean 'skiprows'?"),
        ("[settings]\nalpha = 5\n" + DATA + CHECK, "settings: alpha must be"),
        (DATA + CHECK + CHECK, "check 2: Another check has the name 'ours'"),
        (DATA + CHECK.replace('name = "ours"', ""), "check 1: It needs a name"),
        (DATA + CHECK.replace("ours", "a::b"), "pytest cannot select"),
        (DATA.replace("loans", r"C:\Users\loans") + CHECK, "a backslash escapes"),
        (DATA.replace('"yes"', "\u201cyes\u201d") + CHECK, "curly quotes"),
        (DATA.replace("= ", "=\N{NO-BREAK SPACE}") + CHECK, "no-break space"),
        (DATA + CHECK.replace("true", "True"), "assert_clean = True\nText needs quotes"),
    ],
)
def test_a_mistake_in_the_file(text, message, tmp_path):
    assert message in mistake(written(tmp_path, text))


def test_a_file_that_was_saved_on_windows(tmp_path):
    text = (DATA + CHECK).replace("ours", "Größe").replace("\n", "\r\n")
    path = tmp_path / "fairclean.toml"
    path.write_bytes(text.encode("utf-8-sig"))
    assert [check.name for check in read_checks(path)] == ["Größe"]
    for encoding in "utf-16", "cp1252":
        path.write_bytes(text.encode(encoding))
        assert "Save it as UTF-8" in mistake(path)


def test_another_folders_module_is_not_taken_for_ours(tmp_path):
    paths = []
    for name in "first", "second":
        (tmp_path / name).mkdir()
        (tmp_path / name / "tidy.py").write_text("def clean(frame): return frame")
        paths.append(written(tmp_path / name, DATA + CHECK.replace("MissingValues", "tidy:clean")))
    assert read_checks(paths[0])
    assert read_checks(paths[0])
    assert "has already imported" in mistake(paths[1])


def test_a_new_assertion_needs_no_word_here(tmp_path, monkeypatch):
    def assert_few(self, *, most: int) -> None:
        pass

    monkeypatch.setattr(Audit, "assert_few", assert_few, raising=False)
    (check,) = read_checks(written(tmp_path, f"{DATA}{CHECK}assert_few.most = 3"))
    assert check.assertions[-1].kwargs == {"most": 3}
    assert "'most'?" in mistake(written(tmp_path, f"{DATA}{CHECK}assert_few.mots = 3"))


def test_any_text_is_written_as_itself():
    for text in "", "plain", "a.b", "".join(map(chr, range(0x2100))) + "\U0001f600":
        value = {text: [text, 1, 0.5, True]}
        assert tomllib.loads(assignment(text, value)) == {text: value}
