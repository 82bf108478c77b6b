"""What a Project refuses or stops. Each test then follows the advice."""

import re
import socket
import subprocess
import sys

import numpy as np
import pytest

from pytest_fairclean import Dataset, Project, UsageError, assess, compare

from ...git_support import commit, git, write
from ..repositories import COMMANDS, FLAT, flat, gate, people, state_of, table, verdict


def before_training(code):
    return {"train.py": f"import os, shutil, socket, sqlite3\n{code}\n{FLAT['train.py']}"}


def run(project, data=None):
    """One training and its proof."""
    settings = {"repeats": 1} if project.model.train else {}
    return assess(data or table(test=lambda rows: rows.index % 2 == 0), project, **settings)


def test_a_project_that_reads_another_file(repo):
    people().to_csv(repo / "data.csv", index=False)
    with pytest.raises(UsageError, match=r"does not learn from the rows in raw\.csv.*Set data="):
        run(flat(repo, data="raw.csv"))
    run(Project(**COMMANDS))


def test_only_the_baseline_serves_a_model_that_its_training_did_not_write(repo):
    stale = {
        "served.json": '{"cap": 99, "weights": [1, 1]}',
        "predict.py": FLAT["predict.py"].replace("models/m.json", "served.json"),
    }
    project = flat(repo, stale)
    write(repo, {"predict.py": FLAT["predict.py"]})
    with pytest.raises(UsageError, match=r"repo at main does not learn.*load the model that"):
        gate(project)
    predict = f"cp models/m.json served.json && {COMMANDS['predict']}"
    gate(project, baseline=project.at("main", predict=predict)).assert_not_worse()


def test_a_stage_that_is_skipped_as_its_output_is_committed(repo):
    people().to_csv(repo / "clean.csv", index=False)
    files = {"train.py": FLAT["train.py"].replace("data.csv", "clean.csv")}
    with pytest.raises(UsageError, match="every stage, with no cache"):
        run(flat(repo, files, train="test -f clean.csv || cp data.csv clean.csv; python train.py"))
    run(Project(**COMMANDS | {"train": "cp data.csv clean.csv; python train.py"}))


@pytest.mark.parametrize("is_frozen", [False, True])
def test_scores_in_another_order(repo, is_frozen):
    by_key = "(head -1 {rows}; tail -n +2 {rows} | sort) > sorted.csv; "
    arguments = {"train": None, "data": None} if is_frozen else {}
    files = {"m.json": '{"cap": 99, "weights": [1, 1]}'}
    if is_frozen:
        files["predict.py"] = FLAT["predict.py"].replace("models/", "")
    project = flat(
        repo, files, predict=by_key + "python predict.py sorted.csv {scores}", **arguments
    )
    with pytest.raises(UsageError, match="keep the order of the rows"):
        run(project)
    run(Project(**COMMANDS | arguments))


def test_amounts_are_proved_too(repo):
    code = """
        import learning, sys
        rows = learning.read(sys.argv[1])
        slope = sum(float(row["a"]) * float(row["y"]) for row in learning.read("data.csv"))
        print(*(slope / 300 * float(row["a"]) for row in rows), sep="\\n")
    """
    project = flat(repo, {"fit.py": code}, train="true", predict="python fit.py {rows} > {scores}")
    rows = people().drop(columns="repaid")
    rows["y"] = rows["a"] + np.random.default_rng(1).normal(size=len(rows))
    data = Dataset(
        rows, label="y", task="regression", favorable="higher", sensitive={"sex": "male"}
    )
    assess(data, project, folds=2, repeats=1)
    write(repo, {"fit.py": code.replace("slope / 300", "1")})
    with pytest.raises(UsageError, match="does not learn"):
        assess(data, project, folds=2, repeats=1)


def test_a_connection_is_stopped_though_the_script_catches_errors(repo):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        code = f"""
try:
    if not os.environ.get("OFFLINE"):
        socket.create_connection({server.getsockname()}).close()
except BaseException:
    pass"""
        with pytest.raises(UsageError, match=r"connect to 127\.0\.0\.1:.*env=.*network=True"):
            run(flat(repo, before_training(code)))
        run(Project(**COMMANDS, env={"OFFLINE": "1"}))
        with pytest.raises(BlockingIOError):
            server.accept()
        run(Project(**COMMANDS, network=True))
        server.accept()[0].close()


@pytest.mark.parametrize(
    "code",
    [
        "open(OUT + '/model', 'w')",
        "open('linked/model', 'a')",
        "os.remove(OUT + '/model')",
        "os.replace('README', OUT + '/model')",
        "os.mkdir(OUT + '/new')",
        "shutil.rmtree(OUT)",
        "sqlite3.connect(OUT + '/runs.db')",
        "os.system('python -c \"open(\\'linked/model\\', \\'w\\')\"')",
    ],
)
def test_a_write_outside_the_copy_is_stopped(repo, tmp_path, code):
    outside = tmp_path / "registry"
    write(outside, {"model": "shipped"})
    (repo / "linked").symlink_to(outside)
    project = flat(repo, before_training(f"OUT = {str(outside)!r}\n{code}"))
    before = state_of(outside), state_of(repo)
    with pytest.raises(UsageError, match=r"tried to write to .*registry.*env=.*writable="):
        run(project)
    assert (state_of(outside), state_of(repo)) == before


def test_the_advice_on_writing(repo, tmp_path):
    outside = tmp_path / "logs"
    outside.mkdir()
    code = f"open(os.environ.get('LOGS', {str(outside)!r}) + '/log', 'w')"
    with pytest.raises(UsageError, match=re.escape(f"writable=[{str(outside)!r}]")):
        run(flat(repo, before_training(code)))
    run(Project(**COMMANDS, env={"LOGS": "."}))
    assert not any(outside.iterdir())
    run(Project(**COMMANDS, writable=[outside]))
    assert (outside / "log").exists()


def test_our_rows_never_go_through_a_link_to_the_teams_data(repo, tmp_path):
    write(tmp_path / "store", {"raw.csv": "theirs", "other.txt": "needed"})
    (repo / "data").symlink_to(tmp_path / "store")
    files = {
        "train.py": "open('data/other.txt')\n" + FLAT["train.py"].replace("data.", "data/raw.")
    }
    run(flat(repo, files, data="data/raw.csv"))
    assert (tmp_path / "store/raw.csv").read_text() == "theirs"


def test_it_gets_no_secret_and_a_home_of_its_own(repo, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "secret")
    code = """
assert "API_TOKEN" not in os.environ and not os.path.exists(".env")
assert os.environ["STAGE"] == "test" and os.listdir(os.path.expanduser("~")) == []
open(os.path.expanduser("~/.cache"), "w")"""
    project = flat(repo, before_training(code) | {".env": "KEY=1"}, env={"STAGE": "test"})
    write(repo, {"local/.env": "untracked"})
    run(project.at("main"))


@pytest.mark.parametrize("change", ["edited", "deleted"])
def test_a_tracked_env_file_that_changes(repo, change):
    rules = "import os\nCAP = int(open('.env').read()) if os.path.exists('.env') else 0"
    project = flat(repo, {"rules.py": rules, ".env": "99"})
    write(repo, {".env": "0"}) if change == "edited" else git(repo, "rm", ".env")
    with pytest.raises(UsageError, match=r"\.env is tracked.*include=\['\.env'\]"):
        gate(project)
    assert verdict(gate(Project(**COMMANDS, include=[".env"]))) == "worse"


def test_a_tracked_data_file_that_changes(repo):
    project = flat(repo, {"data.csv": "old rows"})
    write(repo, {"data.csv": "new rows", "rules.py": "CAP = 0"})
    with pytest.raises(UsageError, match=r"data\.csv is tracked.*at\(ref, data='data\.csv'\)"):
        gate(project)
    assert verdict(gate(project, baseline=project.at("main", data="data.csv"))) == "worse"


def test_a_cache_in_a_writable_folder_is_not_shared(repo, tmp_path):
    (cache := tmp_path / "cache").mkdir()
    code = f"""
path = os.environ.get("CACHE", {str(cache)!r}) + "/result"
os.path.exists(path) or open(path, "w").close()
open(path).close()"""
    with pytest.raises(UsageError, match=r"reads .*result, which lies in writable=.*env="):
        run(flat(repo, before_training(code), writable=[cache]))
    run(Project(**COMMANDS, writable=[cache], env={"CACHE": "."}))


def test_a_python_that_never_gets_our_rules_and_imports_todays_code(repo):
    rules = f"import sys; sys.path.append({str(repo / 'src')!r}); from shared import CAP"
    train = f"PYTHONPATH={{}}. {sys.executable} train.py"
    project = flat(repo, {"rules.py": rules, "src/shared.py": "CAP = 99"}, train=train.format(""))
    write(repo, {"src/shared.py": "CAP = 0"})
    before = state_of(repo)
    with pytest.raises(UsageError, match=r"imported code from .*src, in the work tree.*PYTHONPATH"):
        gate(project)
    assert state_of(repo) == before
    assert verdict(gate(Project(**COMMANDS | {"train": train.format("$PYTHONPATH:")}))) == "worse"


def test_an_ignored_model_is_not_served_on_both_sides(repo):
    project = flat(repo, train=None, data=None)
    write(repo, {"models/m.json": '{"cap": 0, "weights": [1, 1]}', "rules.py": "CAP = 0"})
    with pytest.raises(UsageError, match="is made with train= and data="):
        gate(project)
    project = Project(predict=COMMANDS["predict"], include="models/m.json")
    with pytest.raises(UsageError, match=r"today's 'models/m\.json'.*train= and data=.*include="):
        gate(project)
    gate(project, baseline=project.at("main", include=["models/m.json"])).assert_not_worse()
    assert verdict(gate(Project(**COMMANDS))) == "worse"


def test_an_ignored_file_is_absent_until_it_is_included(repo):
    files = before_training("open('models/lookup.txt')")
    project = flat(repo, files)
    write(repo, {"models/lookup.txt": "", "rules.py": "CAP = 0"})
    with pytest.raises(UsageError, match=r"(?s)include= names it.*FileNotFoundError"):
        gate(project)
    result = gate(Project(**COMMANDS, include=["models/*.txt", "*.py"]))
    assert verdict(result) == "worse"  # as a file that git tracks stays the ref's
    assert "main ran with today's 'models/lookup.txt'" in str(result)


def test_a_ref_that_reads_todays_file_by_its_absolute_path(repo):
    rules = f"CAP = int(open({str(repo / 'cap.txt')!r}).read())"
    project = flat(repo, {"rules.py": rules, "cap.txt": "99"})
    gate(project).assert_not_worse()
    write(repo, {"cap.txt": "0"})
    with pytest.raises(UsageError, match=r"at main.*opens .*cap\.txt in the work tree.*relative"):
        gate(project)
    commit(repo, {"rules.py": "CAP = int(open('cap.txt').read())", "cap.txt": "99"})
    write(repo, {"cap.txt": "0"})
    assert verdict(gate(project)) == "worse"


def test_an_installed_package_with_two_possible_sources(repo, tmp_path, monkeypatch):
    versions = [tmp_path / "site-packages", repo / "one", repo / "two"]
    for folder in versions:
        write(folder, {"lending/__init__.py": "", "lending/rules.py": "CAP = 99"})
    monkeypatch.setenv("PYTHONPATH", str(versions[0]))
    with pytest.raises(UsageError, match=r"one/lending.*two/lending.*PYTHONPATH"):
        run(flat(repo, {"rules.py": "from lending.rules import CAP"}))
    run(Project(**COMMANDS, env={"PYTHONPATH": "one"}))


@pytest.mark.parametrize(
    ("installed", "source"),
    [
        ({"shared.py": "CAP = 50"}, "shared.py"),
        ({f"shared/{name}.py": "CAP = 50" for name in ("__init__", "a")}, "shared/__init__.py"),
    ],
)
def test_an_installed_namesake_of_a_changed_module(repo, tmp_path, monkeypatch, installed, source):
    write(tmp_path / "site-packages", installed)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    project = flat(repo, {"rules.py": "from shared import CAP", f"libs/{source}": "CAP = 99"})
    write(repo, {f"libs/{source}": "CAP = 0"})
    with pytest.raises(UsageError, match=r"on both sides.*put 'libs' on PYTHONPATH.*rename"):
        gate(project)
    assert verdict(gate(Project(**COMMANDS, env={"PYTHONPATH": "libs"}))) == "worse"
    (repo / "libs" / source).rename(repo / "libs/other.py")
    run(project.at("main"))


def test_a_failing_command_shows_its_output_and_can_be_repeated(repo):
    code = "print('read', len(open('data.csv').readlines()), 'lines'); raise SystemExit(3)"
    project = flat(repo, before_training(code), train="python train.py --key hunter2")
    before = state_of(repo)
    with pytest.raises(UsageError, match=r"(?s)train= failed with status 3.*read 601") as raised:
        run(project)
    assert "hunter2" not in str(raised.value)
    assert state_of(repo) == before
    command = str(raised.value).splitlines()[-1]
    again = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
    assert (again.returncode, again.stdout) == (3, "read 601 lines\n")


def test_the_clean_head_is_not_compared_with_itself(repo):
    project = flat(repo)
    commit(repo, {"rules.py": "CAP = 0"})
    write(repo, {"report.html": "", "notes.py": ""})
    with pytest.raises(UsageError, match=r'compared with itself.*"HEAD\^1".*`git add`'):
        gate(project)
    assert verdict(gate(project, baseline=project.at("HEAD^1"))) == "worse"
    git(repo, "add", "notes.py")
    gate(project).assert_not_worse("accuracy")


def test_the_clean_head_may_be_compared_under_another_cut_off(repo):
    project = flat(repo, threshold=0.5)
    commit(repo, {})
    decided = gate(project, baseline=project.at("HEAD", threshold=0.4)).predictions
    assert decided["baseline"].mean() > decided["cleaned"].mean()


def test_a_project_needs_a_baseline(repo):
    with pytest.raises(UsageError, match=r"on both sides\. Pass baseline="):
        compare(table(), flat(repo))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"data": None}, "train= and data= go together"),
        ({"predict": "python predict.py"}, r"\{rows\} \{scores\}"),
        ({"predict": lambda: 1}, "takes the test rows"),
        ({"train": lambda rows: 1}, "takes no arguments"),
        ({"train": 3}, "takes a command or a function"),
        ({"data": "../data.csv"}, "outside the repository"),
        ({"data": "models"}, "is a folder"),
        ({"data": "typo.csv"}, "started at the top .* training rows in data='typo.csv'"),
        ({"cwd": "absent"}, "no folder 'absent'"),
        ({"include": "absent"}, "holds no such file"),
        ({"env": {"N": 1}}, "takes text"),
        ({"python": "no-python"}, "is no program"),
        ({"timeout": 0}, "above 0"),
        ({"network": "no"}, "True or False"),
        ({"predict": "echo said # {rows} {scores}"}, r"(?s)wrote nothing.*`> {scores}`.*said"),
        ({"predict": "echo 1 > {scores} # {rows}"}, "1 lines for 600 rows"),
        ({"trian": "make"}, "Did you mean 'train'"),
    ],
)
def test_bad_arguments(repo, changes, message):
    with pytest.raises(UsageError, match=message):
        run(flat(repo, python=sys.executable).at("main", **changes))
