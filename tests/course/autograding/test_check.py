"""`cfteach check` and JupyterLab's Validate button."""

import subprocess
import sys

import pytest

from cfteach.course.autograding.check import check_notebooks
from cfteach.course.autograding.scoring import score_notebook
from cfteach.course.autograding.validate import validate_notebook
from cfteach.course.sandbox import launch
from cfteach.curriculum.notebook_paths import get_packaged_notebook
from cfteach.levels import get_givens

pytestmark = pytest.mark.usefixtures("shared_sandbox")


def parse_table(text):
    lines = [line.split() for line in text.splitlines() if line.startswith("  ")]
    return {name: marks for _, name, marks, *_ in lines}


def test_full_marks_give_exit_status_0_without_importing_nbgrader():
    code = (
        "import sys; from cfteach.course.autograding.check import check_notebooks\n"
        "print(check_notebooks(sys.argv[1:]), 'nbgrader' in sys.modules)"
    )
    command = [sys.executable, "-X", "utf8", "-c", code, get_packaged_notebook("solutions", 1)]
    lines = subprocess.check_output(command, encoding="utf-8").splitlines()
    assert lines[-1] == "0 False"


def test_check_matches_the_grader_and_reports_the_crash(work, master, sandbox, tmp_path, capsys):
    # A literal, so it is correct only if the course code is read from the notebook.
    work.set_source("answer-2-1-score", f"score = {get_givens('Ada', 'TEST').s}")
    work.append_source("answer-2-2", "import os; os._exit(0)").delete_cells(
        "answer-2-3-formula", "partial"
    )
    work.set_source("double", "def double(n): return n").duplicate_cell("test-2-2")
    assert check_notebooks([work.save_notebook(tmp_path / "mine.ipynb")]) == 1
    text = capsys.readouterr().out
    graded = score_notebook(work.parse_notebook(), master, sandbox, {}).parts
    marks = {p.part_id or p.grade_id: f"{p.score:g}/{p.max_score:g}" for p in graded}
    del marks["partial"], marks["hidden"]
    assert marks.items() <= parse_table(text).items()
    assert (marks["2.1.score"], marks["2.3.formula"], marks["visible"]) == ("1/1", "0/1", "0/1")
    assert "crashed" in text and "hidden tests" in text


def test_an_unreadable_file_fails_the_check_and_other_files_are_still_marked(
    tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr(launch, "CAN_FORK", False)  # as on Windows, where it needs no flag
    monkeypatch.setattr("cfteach.course.autograding.check.open_sandbox", launch.open_sandbox)
    (tmp_path / "empty.ipynb").touch()
    (tmp_path / "other.ipynb").write_text('{"cells": []}')
    paths = [
        tmp_path / "empty.ipynb",
        tmp_path / "other.ipynb",
        get_packaged_notebook("solutions", 1),
    ]
    assert check_notebooks(paths) == 1
    text = capsys.readouterr().out
    assert "the file is empty" in text and "not one of this course's" in text
    assert parse_table(text)["1.1"] == "1/1"


def test_a_side_file_is_importable_and_noted_only_if_needed(
    pristine_course, make_work, tmp_path, capsys
):
    (tmp_path / "mine.py").write_text("def f(w, x): return w @ x")
    work = make_work(pristine_course)
    plain = work.save_notebook(tmp_path / "plain.ipynb")
    work.set_source("answer-2-1-score", "from mine import f\nscore = f(w, x) + b")
    assert check_notebooks([plain, work.save_notebook(tmp_path / "helped.ipynb")]) == 0
    first, second = capsys.readouterr().out.split("helped.ipynb")
    assert "mine.py" not in first and "need files beside the notebook (mine.py)" in second


def list_validation_failures(path):
    return {f["source"]: f["raw_error"] for f in validate_notebook(path)["value"].get("failed", ())}


@pytest.mark.parametrize(("answer", "failed"), [("w @ x + b", []), ("99", ["Part 2.1.score"])])
def test_the_validate_button_agrees_with_the_check(
    pristine_course, make_work, tmp_path, answer, failed
):
    work = make_work(pristine_course).set_source("answer-2-1-score", f"score = {answer}")
    path = work.save_notebook(tmp_path / "mine.ipynb")
    assert check_notebooks([path]) == bool(failed)
    assert list(list_validation_failures(path)) == failed


def test_validate_names_a_function_that_raises_and_a_blank_answer(
    pristine_course, make_work, tmp_path
):
    work = make_work(pristine_course).set_source("answer-2-2", "projection = ...")
    work.set_source("answer-2-4", "def project(w, b, x):\n    raise KeyError(1)")
    failures = list_validation_failures(work.save_notebook(tmp_path / "mine.ipynb"))
    assert "KeyError" in failures["Part 2.4"] and "Not answered" in failures["Part 2.2"]


def test_blank_written_answers_and_cell_errors_are_reported(
    pristine_course, make_work, tmp_path, capsys
):
    work = make_work(pristine_course).set_source("answer-2-3-why", "YOUR ANSWER HERE")
    path = work.insert_new_cell("# My table\nrows = 1 / 0").save_notebook(tmp_path / "mine.ipynb")
    assert list_validation_failures(path) == {
        "Part 2.3.why": "This written answer is blank.",
        "rows = 1 / 0": "This cell stopped with ZeroDivisionError: division by zero",
    }
    assert check_notebooks([path]) == 0  # the automatic marks are full
    text = capsys.readouterr().out
    assert "Blank: 2.3.why" in text and "`rows = 1 / 0` stopped with ZeroDivisionError" in text


def test_a_deleted_givens_cell_loses_no_points(pristine_course, make_work, tmp_path):
    work = make_work(pristine_course)
    work.delete_cells(*[cell["id"] for cell in work.cells if cell["id"].startswith("given-")])
    assert check_notebooks([work.save_notebook(tmp_path / "mine.ipynb")]) == 0
