"""What code sees in the mirror, and what becomes of its writes."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from pytest_fairclean import Cleaning, Impute, MissingValues, Predictions, System
from pytest_fairclean.scratch import layout
from pytest_fairclean.scratch.mirror import mirrored, mirrored_again, our_folder, working_folder


def code(frame):
    return frame


def contents(folder):
    return {
        str(path.relative_to(folder)): os.readlink(path) if path.is_symlink() else path.read_bytes()
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }


def write_from_c(path):
    pl.DataFrame({"a": [1]}).write_parquet(path)


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    for name in "pyproject.toml", "model.bin", "models/v1/model.bin", "notebooks/a", "../beside":
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("shipped")
    (folder / "latest").symlink_to(folder / "models" / "v1")
    monkeypatch.chdir(folder)
    return folder


WRITES = {
    "overwrite": lambda at: (at / "model.bin").write_text("fold"),
    "truncate": lambda at: os.truncate(at / "model.bin", 2),
    "new": lambda at: (at / "new/deep").mkdir(parents=True) or (at / "new/deep/a").touch(),
    "link": lambda at: (at / "newest").symlink_to("model.bin"),
    "save by renaming": lambda at: shutil.copy(at / "notebooks/a", at / "b").replace(at / "latest"),
    "through their link": lambda at: (at / "latest/model.bin").write_text("fold"),
    "remove": lambda at: (at / "models/v1/model.bin").unlink(),
    "remove their link": lambda at: (at / "latest").unlink(),
    "replace": lambda at: (at / "model.bin").replace(at / "models/v1/model.bin"),
    "remove a folder": lambda at: shutil.rmtree(at / "models"),
}


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("way", ["relative", "absolute", "all linked"])
def test_no_write_from_python_outlasts_a_call(project, monkeypatch, write, way):
    if way == "all linked":
        monkeypatch.setattr(layout, "MOST_ENTRIES", 0)
    before = contents(project.parent)
    with pytest.raises(ZeroDivisionError), mirrored(code):  # noqa: PT012
        WRITES[write](project if way == "absolute" else Path())
        raise ZeroDivisionError
    assert contents(project.parent) == before
    assert Path.cwd() == project
    assert not (project / "new").exists()


def test_writes_from_c_and_new_files_stay_in_the_mirror(project, monkeypatch):
    monkeypatch.chdir("notebooks")
    before = contents(project.parent)
    with mirrored(code):
        assert Path("../../beside").read_text() == "shipped"
        for path in "a", "new", "../model.bin", "../latest/model.bin":
            write_from_c(path)
            assert pl.read_parquet(path).height == 1
        Path("../../beside").write_text("fold")
        Path("../../new").mkdir()
    assert contents(project.parent) == before
    assert not (project.parent / "new").exists()


def test_each_call_sees_the_files_as_they_are_and_copies_only_what_changed(project):
    with mirrored(code):
        Path("model.bin").write_text("fold")
        Path("vocabulary").touch()
        copied = Path("pyproject.toml").stat().st_ctime_ns
    with mirrored_again():
        assert Path("vocabulary").exists()
    Path("models/v1/model.bin").write_text("newer")
    Path("added").touch()
    shutil.rmtree("notebooks")
    with mirrored(code):
        assert sorted(os.listdir()) == sorted(os.listdir(project))
        assert Path("model.bin").read_text() == "shipped"
        assert Path("latest/model.bin").read_text() == "newer"
        assert Path("pyproject.toml").stat().st_ctime_ns == copied


def test_history_environments_and_large_files_are_linked(project, monkeypatch):
    monkeypatch.setattr(layout, "MOST_BYTES", 100)
    for name in ".git/HEAD", "any name/pyvenv.cfg":
        Path(name).parent.mkdir()
        Path(name).touch()
    Path("large").write_text("x" * 101)
    with mirrored(code):
        links = {each.name for each in Path().iterdir() if each.is_symlink()}
        assert links == {".git", "any name", "large", "latest"}
        with open("large", "a") as file:
            file.write("y")
        assert Path("large").read_text() == "x" * 101 + "y"
    assert Path("large").read_text() == "x" * 101
    with pytest.warns(UserWarning, match="large' could not be kept"), mirrored(code):
        write_from_c("large")


def add_a_run(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("create table if not exists runs (a)")
        database.execute("insert into runs values (1)")


def add_a_line(path):
    with open(path, "a") as file:
        file.write("fold")


def run_elsewhere(command):
    subprocess.run(command, shell=True, check=True)


def remove_elsewhere(path):
    run_elsewhere(f"rm {path}")


@pytest.mark.parametrize("write", [write_from_c, add_a_run, add_a_line, remove_elsewhere])
def test_a_write_that_is_not_known_to_be_the_codes_alone_keeps_the_earlier_file(project, write):
    add_a_run("runs")
    before = Path("runs").read_bytes()
    with (  # noqa: PT012, PT031
        pytest.warns(UserWarning, match=r"earlier content is in .*runs\.before-fairclean"),
        pytest.raises(ZeroDivisionError),
        mirrored(code),
    ):
        write(project / "runs")
        raise ZeroDivisionError
    assert Path(".fairclean-kept/runs.before-fairclean").read_bytes() == before
    assert contents(project).get("runs") != before


@pytest.mark.filterwarnings("ignore:Files of your project changed")
def test_the_first_kept_file_outlasts_later_calls(project):
    for number in range(3):  # older pandas opens it from Python, and it is put back
        with mirrored(code):
            pd.DataFrame({"a": [number]}).to_parquet(project / "model.bin")
    files = contents(project)
    assert files.get(".fairclean-kept/model.bin.before-fairclean", files["model.bin"]) == b"shipped"


def test_what_others_write_meanwhile_stays(project):
    with mirrored(code):
        run_elsewhere(f"cd {project} && echo more >> notebooks/a && echo new > notes")
    with pytest.warns(UserWarning, match="earlier content is in"), mirrored(code):  # noqa: PT031
        (project / "model.bin").write_text("fold")
        run_elsewhere(f"cd {project} && echo edited > saving && mv saving model.bin")
    texts = [Path(name).read_text() for name in ("notebooks/a", "notes", "model.bin")]
    assert texts == ["shippedmore\n", "new\n", "edited\n"]
    assert {path.read_text() for path in project.rglob("*.before-*")} == {"shipped"}


@pytest.mark.parametrize("most", [0, 5])
def test_a_folder_with_too_many_files(project, monkeypatch, most):
    monkeypatch.setattr(layout, "MOST_ENTRIES", most)
    add_a_run("models/runs.db")
    before = contents(project)
    with mirrored(code):
        assert Path("models").is_symlink()
        add_a_run("models/runs.db")
    assert contents(project) == before
    with pytest.warns(UserWarning, match=r"v1/model\.bin' could not be kept"), mirrored(code):
        write_from_c("models/v1/model.bin")


def test_the_keys_in_a_home_folder_are_not_copied(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project))
    Path(".netrc").touch()
    with mirrored(code):
        assert Path(".netrc").is_symlink()
        assert not Path("model.bin").is_symlink()


def test_files_outside_the_project_and_our_own_folders_are_written_for_good(project):
    with mirrored(code):
        assert working_folder() == project
        (our_folder("models") / "v1" / "model.bin").write_text("stored")
        (project.parent / "beside").write_text("log")
    assert Path("models/v1/model.bin").read_text() == "stored"
    assert Path("../beside").read_text() == "log"


def test_a_notebook_imports_from_the_real_folder(project, monkeypatch):
    Path("late_import.py").touch()
    monkeypatch.setattr(sys, "path", ["", *sys.path])
    with mirrored(code):
        import late_import
    del sys.modules["late_import"]
    assert (Path(late_import.__file__).parent, sys.path[0]) == (project, "")


def test_there_is_a_mirror_only_for_code_that_may_write(project):
    pipeline = make_pipeline(SimpleImputer(), LogisticRegression())
    built_in = System(Cleaning(MissingValues(), Impute()), model="knn")
    with mirrored(pipeline, built_in, Predictions(pl.Series([0.5]), threshold=0.5)):
        assert Path.cwd() == project
    with mirrored(System(model=make_pipeline(FunctionTransformer(code), pipeline))):
        assert Path.cwd() != project


SAVES = """
import sys
from pathlib import Path
from pytest_fairclean.scratch.mirror import mirrored
path = Path("model.bin").absolute()
with mirrored(lambda: None):
    path.write_text("fold")
    print(flush=True)
    sys.stdin.read()
"""


def test_two_workers_that_overwrite_one_file_put_back_the_original(project):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", SAVES], **pipes) as other:
        other.stdout.readline()
        with mirrored(code):
            (project / "model.bin").write_text("another fold")
            other.communicate()
    assert Path("model.bin").read_text() == "shipped"


def test_the_file_that_a_killed_run_overwrote_is_put_beside_it_and_never_over_a_newer(project):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", SAVES], **pipes) as killed:
        killed.stdout.readline()
        killed.kill()
    Path("model.bin").write_text("retrained")
    with mirrored(code):
        (project / "model.bin").write_text("fold")
    assert Path("model.bin").read_text() == "retrained"
    assert Path("model.bin.before-fairclean").read_text() == "shipped"


def test_a_temporary_file_in_the_project_backs_nothing_up(project, monkeypatch):
    with mirrored(code):
        monkeypatch.setattr(shutil, "copy2", lambda *_, **__: pytest.fail("a file was copied"))
        tempfile.NamedTemporaryFile(dir=project).close()


def test_the_systems_folders_are_not_copied():
    root = Path(Path.cwd().anchor)
    assert layout.layout_around(root).folders == {str(root)}
