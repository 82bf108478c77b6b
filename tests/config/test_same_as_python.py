"""Each kind of check in the examples, in TOML and in Python, gives the same record."""

import importlib
import sys

import joblib
import pandera.pandas as pa
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import pytest_fairclean as fc
from pytest_fairclean.config.names import inside

from ..git_support import commit
from ..support import loans
from .support import DATA, records, records_of, written

TEAM = """
import pandera.pandas as pa

class Loans(pa.DataFrameModel):
    debt: float = pa.Field(lt=28)

def clean(frame):
    return frame.fillna({"income": FILL})

def fit_and_score(train, test):
    return (test["income"] > train["income"].mean()).astype(float)

def is_late(frame):
    return frame["number"] >= 300

def score(rows):
    slope = float(open("slope.txt").read())
    return (rows["debt"] - 20) * slope

def misses(tp, fp, fn, tn):
    return fn / (tp + fp + fn + tn)
"""
PREDICT = """
import csv, sys
rows = csv.DictReader(open(sys.argv[1]))
print("score", *(int(float(row["debt"]) < LIMIT) for row in rows), sep="\\n", file=open(sys.argv[2], "w"))
"""  # noqa: E501
TRAIN = """
import csv
rows = csv.DictReader(open("loans.csv"))
signs = [(float(row["debt"]) - 20) * (1 if row["repaid"] == "yes" else -1) for row in rows]
print(sum(signs) / len(signs), file=open("slope.txt", "w"))
"""
COMMAND = f"{sys.executable} predict.py {{rows}} {{scores}}"
OUTLIERS = '{ Cleaning = { detector = { IQROutliers = 0.5 }, repair = { Impute = "median" } } }'
NUMBERS = ["debt", "savings"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    frame = loans(600).assign(number=range(600), score=lambda each: 1 - each["debt"] / 40)
    frame["Rate"] = frame["debt"].round().astype(int)  # a column with the name of an export
    frame.to_csv(folder / "loans.csv", index=False)
    region = frame["job"].str[0].mask(frame.index % 40 == 0, "elsewhere")
    frame.assign(region=region).to_csv(folder / "nights.csv", index=False)
    frame[:300].to_csv(folder / "january.csv", index=False)
    frame.fillna({"income": 0}).to_csv(folder / "cleaned.csv", index=False, sep=";")
    pa.DataFrameSchema({"debt": pa.Column(checks=pa.Check.lt(28))}).to_yaml(folder / "schema.yaml")
    model = LogisticRegression().fit(frame[NUMBERS], frame["repaid"] == "yes")
    joblib.dump(model, folder / "model.joblib")
    (folder / "train.py").write_text(TRAIN)
    commit(folder, {"team.py": TEAM + "FILL = 0", "predict.py": "LIMIT = 18" + PREDICT})
    (folder / "team.py").write_text(TEAM + "FILL = 50")
    (folder / "predict.py").write_text("LIMIT = 22" + PREDICT)
    return folder


def data(source="loans.csv", **changes):
    roles = {"label": "repaid", "favorable": "yes", "sensitive": {"sex": "male"}}
    return fc.Dataset(source, **{"features": ["income", *NUMBERS]} | roles | changes)


def team():
    return importlib.import_module("team")


def outliers():
    return fc.Cleaning(fc.IQROutliers(0.5), fc.Impute("median"))


def a_function():
    """
    compare = "team:clean"
    model = "log-reg"
    seed = 3
    assert_not_worse = { metrics = ["equal_opportunity", "accuracy"], tolerance = 0.01 }
    """
    result = fc.compare(data(), team().clean, model="log-reg", seed=3)
    yield lambda: result.assert_not_worse("equal_opportunity", "accuracy", tolerance=0.01)


def several_assertions():
    """
    compare = ["team:clean", OUTLIERS]
    baseline = "team:clean"
    model = "log-reg"
    assert_not_worse = ["equal_opportunity", "predictive_parity"]
    assert_no_group_worse = true
    assert_gap_below = [
        { metric = "equal_opportunity", limit = 0.01 },
        { metric = { Rate = { name = "misses", formula = "team:misses" } }, limit = 0.5 },
    ]
    """
    result = fc.compare(data(), [team().clean, outliers()], baseline=team().clean, model="log-reg")
    yield lambda: result.assert_not_worse("equal_opportunity", "predictive_parity")
    yield result.assert_no_group_worse
    yield lambda: result.assert_gap_below("equal_opportunity", 0.01)
    yield lambda: result.assert_gap_below(fc.Rate("misses", team().misses), 0.5)


def amounts():
    """
    data.label = "noise"
    data.task = "regression"
    data.favorable = "higher"
    data.limits_in = "label"
    compare = "team:clean"
    model = "linear"
    assert_gap_below = { metric = "bias_parity", limit = 2 }
    """
    hours = data(label="noise", task="regression", favorable="higher", limits_in="label")
    result = fc.compare(hours, team().clean, model="linear")
    yield lambda: result.assert_gap_below("bias_parity", 2)


def a_schema_class():
    """
    audit.SchemaViolations = { import = "team:Loans" }
    assert_clean = true
    """
    yield fc.audit(data(), fc.SchemaViolations(team().Loans)).assert_clean


def a_schema_file():
    """
    compare.Cleaning = { detector = { SchemaViolations = "schema.yaml" }, repair = "Clip" }
    model = "log-reg"
    assert_schema = "schema.yaml"
    """
    cleaning = fc.Cleaning(fc.SchemaViolations("schema.yaml"), fc.Clip())
    yield lambda: fc.compare(data(), cleaning, model="log-reg").assert_schema("schema.yaml")


def groups():
    """
    data.sensitive = { sex = {}, job = { Against = "clerk" }, Rate = { Bands = [18, 22] } }
    data.na_values = { Rate = [20] }
    audit = "MissingValues"
    assert_no_disparity = 0.01
    """
    rules = {"sex": None, "job": fc.Against("clerk"), "Rate": fc.Bands([18, 22])}
    result = fc.audit(data(sensitive=rules, na_values={"Rate": [20]}), fc.MissingValues())
    yield lambda: result.assert_no_disparity(0.01)


def an_earlier_batch():
    """
    audit = "MissingValues"
    baseline = { source = "january.csv" }
    assert_no_disparity = { tolerance = 0.03 }
    """
    result = fc.audit(data(), fc.MissingValues(), baseline=data("january.csv"))
    yield lambda: result.assert_no_disparity(tolerance=0.03)


def a_stored_model_without_labels():
    """
    data = { label = {}, favorable = true }
    assess.System = { cleaning = "team:clean", model."joblib:load" = "model.joblib", refit = false }
    assert_ratio_above = { metric = "demographic_parity", limit = 0.8 }
    """
    system = fc.System(team().clean, model=joblib.load("model.joblib"), refit=False)
    result = fc.assess(data(label=None, favorable=True), system)
    yield lambda: result.assert_ratio_above("demographic_parity", 0.8)


def stored_scores():
    """
    assess = { Predictions = { source = "score", threshold = 0.5 } }
    assert_ratio_above = { metric = "demographic_parity", limit = 0.8 }
    """
    result = fc.assess(data(), fc.Predictions("score", threshold=0.5))
    yield lambda: result.assert_ratio_above("demographic_parity", 0.8)


def gap_drivers():
    """
    compare.Cleaning = { detector.GapDrivers = "equal_opportunity", repair = "DropRows" }
    model = "log-reg"
    assert_improves = "equal_opportunity"
    """
    cleaning = fc.Cleaning(fc.GapDrivers("equal_opportunity"), fc.DropRows())
    yield lambda: fc.compare(data(), cleaning, model="log-reg").assert_improves("equal_opportunity")


def a_pipeline():
    """
    compare.Cleaned = { source = "cleaned.csv", id = "number", sep = ";" }
    assert_not_worse = true
    [[check.model."sklearn.pipeline:make_pipeline".steps]]
    "sklearn.compose:make_column_transformer" = [
        [{ "sklearn.impute:SimpleImputer" = { strategy = "median" } }, ["income", "debt"]],
    ]
    [[check.model."sklearn.pipeline:make_pipeline".steps]]
    "sklearn.tree:DecisionTreeClassifier" = { max_depth = 3, class_weight = { yes = 2, no = 1 } }
    """
    model = make_pipeline(
        make_column_transformer([SimpleImputer(strategy="median"), ["income", "debt"]]),
        DecisionTreeClassifier(max_depth=3, class_weight={"yes": 2, "no": 1}),
    )
    cleaned = fc.Cleaned("cleaned.csv", id="number", sep=";")
    yield fc.compare(data(), cleaned, model=model).assert_not_worse


def a_pull_request():
    """
    data.test = { import = "team:is_late" }
    compare.System = { cleaning = "team:clean", model = "team:fit_and_score", name = "branch" }
    baseline.System.cleaning.from_git = { ref = "main", target = "team:clean" }
    assert_not_worse = true
    """
    branch = fc.System(team().clean, model=team().fit_and_score, name="branch")
    main = fc.System(fc.from_git("main", "team:clean"))
    yield fc.compare(data(test=team().is_late), branch, baseline=main).assert_not_worse


def a_project():
    """
    compare.Project = { predict = 'COMMAND', threshold = 0.5 }
    baseline = { at = "main" }
    assert_not_worse = "demographic_parity"
    """
    project = fc.Project(predict=COMMAND, threshold=0.5)
    result = fc.compare(data(), project, baseline=project.at("main"))
    yield lambda: result.assert_not_worse("demographic_parity")


def a_project_at_a_ref():
    """
    assess.Project = { predict = 'COMMAND', at = { ref = "main", threshold = 0.5 } }
    assert_gap_below = { metric = "demographic_parity", limit = 0.1 }
    """
    result = fc.assess(data(), fc.Project(predict=COMMAND).at("main", threshold=0.5))
    yield lambda: result.assert_gap_below("demographic_parity", 0.1)


def a_project_that_trains():
    """
    assert_gap_below = { metric = "equal_opportunity", limit = 0.1 }
    [check.assess.Project]
    train = "python train.py"
    data = "loans.csv"
    predict = { import = "team:score" }
    threshold = 0
    """
    project = fc.Project(
        train="python train.py", data="loans.csv", predict=team().score, threshold=0
    )
    yield lambda: fc.assess(data(), project).assert_gap_below("equal_opportunity", 0.1)


def a_nightly_audit():
    """
    data.time = "number"
    audit = ["MissingValues", "Duplicates", { BrokenDependencies.rules = { job = "region" } }]
    data.source = "nights.csv"
    assert_no_disparity = { tolerance = 0.02 }
    assert_no_subgroup_hit = true
    assert_no_drift = 0.02
    """
    detectors = [fc.MissingValues(), fc.Duplicates(), fc.BrokenDependencies({"job": "region"})]
    result = fc.audit(data("nights.csv", time="number"), detectors)
    yield lambda: result.assert_no_disparity(tolerance=0.02)
    yield result.assert_no_subgroup_hit
    yield lambda: result.assert_no_drift(0.02)


def controls_and_cut_offs():
    """
    data.controls = ["savings"]
    compare = "team:clean"
    model = "log-reg"
    assert_not_worse = { metrics = "equal_opportunity", thresholds = [0.4, 0.6], rule_out_people = 5 }
    assert_gap_below = { metric = "demographic_parity", limit = 0.1, adjusted = true }
    """  # noqa: E501
    result = fc.compare(data(controls=["savings"]), team().clean, model="log-reg")
    limits = {"thresholds": [0.4, 0.6], "rule_out_people": 5}
    yield lambda: result.assert_not_worse("equal_opportunity", **limits)
    yield lambda: result.assert_gap_below("demographic_parity", 0.1, adjusted=True)


def a_sweep():
    """
    sweep = { ours = "team:clean", harsh = OUTLIERS }
    models = ["log-reg", { "sklearn.tree:DecisionTreeClassifier" = { max_depth = 2 } }]
    assert_any_safe = "equal_opportunity"
    """
    models = ["log-reg", DecisionTreeClassifier(max_depth=2)]
    result = fc.sweep(data(), {"ours": team().clean, "harsh": outliers()}, models=models)
    yield lambda: result.assert_any_safe("equal_opportunity")


def injected_errors():
    """
    data.inject_errors = { kind = "missing", rate = { sex = { female = 0.3 } }, columns = ["debt"] }
    compare.Cleaning = { detector = { MissingValues = ["debt"] }, repair = "Impute" }
    model = "log-reg"
    assert_not_worse = "equal_opportunity"
    against_truth.assert_not_worse = "equal_opportunity"
    """
    stressed = fc.inject_errors(data(), "missing", rate={"female": 0.3}, columns=["debt"])
    cleaning = fc.Cleaning(fc.MissingValues(["debt"]), fc.Impute())
    result = fc.compare(stressed, cleaning, model="log-reg")
    yield lambda: result.assert_not_worse("equal_opportunity")
    yield lambda: result.against_truth().assert_not_worse("equal_opportunity")


KINDS = [
    *(a_function, several_assertions, amounts, a_schema_class, a_schema_file, groups),
    *(an_earlier_batch, a_stored_model_without_labels, stored_scores, gap_drivers, a_pipeline),
    *(a_pull_request, a_project, a_project_at_a_ref, a_project_that_trains, a_sweep),
    *(injected_errors, a_nightly_audit, controls_and_cut_offs),
]


@pytest.mark.parametrize("kind", KINDS)
def test_toml_gives_the_record_that_python_gives(kind, folder):
    keys = kind.__doc__.replace("OUTLIERS", OUTLIERS).replace("COMMAND", COMMAND)
    text = f'{DATA}features = ["income", "debt", "savings"]\n[[check]]\nname = "it"\n{keys}'
    from_toml = records_of(written(folder, text))

    assertions = []
    with inside(folder):
        records(lambda: assertions.extend(kind()))
        from_python = records(*assertions)
    assert len(from_toml) == len(assertions)
    assert from_toml == from_python


def test_a_checks_settings_beat_the_files(folder):
    check = '[[check]]\naudit = "MissingValues"\nassert_no_disparity = true\n'
    text = f'[settings]\nalpha = 0.2\n{DATA}{check}name = "a"\n{check}name = "b"\nalpha = 0.1'
    assert [each["settings"]["alpha"] for each in records_of(written(folder, text))] == [0.2, 0.1]
