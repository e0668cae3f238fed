"""The whole command on a shipped level, and nbgrader's own tools on what it writes."""

import csv
import errno
import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from datetime import datetime

import filelock
import nbformat
import psutil
import pytest
from nbconvert import HTMLExporter
from nbgrader.converters import Autograde, GenerateFeedback
from nbgrader.coursedir import CourseDirectory
from nbgrader.plugins import CsvExportPlugin
from nbgrader.utils import determine_grade, is_grade

from cfteach.course import store
from cfteach.course.grading import jobs, pool
from cfteach.course.layout import Course
from cfteach.course.sandbox import launch
from cfteach.notebook.notebook_file import read_student_name
from tests.course.grading.instructor import WRONG_A, Instructor

WHY, SCORE = "answer-2-3-why", "answer-2-1-score"
SCRIPT = "<script>alert(617617)</script> and <img src=x onerror=alert(617617)>"


def find_grade(gradebook, cell, student):
    return gradebook.find_grade(cell, "level2", "level2", student)


def run_converter(converter, instructor, student):
    config = Course(instructor.root).config
    directory = CourseDirectory(
        config=config, assignment_id=instructor.notebook, student_id=student
    )
    converter(directory, config=config, force=True).start()


def read_autograded(instructor, student):
    return nbformat.read(Course(instructor.root).get_autograded_path(student, 2), as_version=4)


def count_lost_points(row):
    return float(row["auto_max"]) - float(row["auto_score"])


@pytest.fixture(scope="module")
def first_run(extended_course, make_work, shared_sandbox, tmp_path_factory):
    root = shutil.copytree(extended_course, tmp_path_factory.mktemp("graded") / "course")
    instructor = Instructor(root, "level2")
    path = make_work(root, 2, "Ada").save_notebook(instructor.get_submitted_path("ada"))
    path.with_name("timestamp.txt").write_text("2027-03-02 12:00:00 UTC")
    bob = (
        make_work(root, 2, "Robert").set_source(SCORE, "score = w @ x").duplicate_cell("answer-2-2")
    )
    bob.set_source("double", "def double(n): return n * n").set_source(WHY, f"$a<b$ {SCRIPT}")
    bob.insert_new_cell(
        f"from IPython.display import *\nfor f in HTML, Markdown, Latex: display(f({SCRIPT!r}))"
    )
    bob.insert_new_cell(SCRIPT, kind="raw").save_notebook(instructor.get_submitted_path("bob"))
    copy = make_work(root, 2, " robert ").set_source(WHY, "YOUR ANSWER HERE")
    copy.save_notebook(instructor.get_submitted_path("copy"))
    instructor.submit_file("cut", b'{"cells": [')
    instructor.run_grade()
    return instructor


@pytest.fixture
def graded(first_run, tmp_path):
    return Instructor(shutil.copytree(first_run.root, tmp_path / "course"), "level2")


def test_each_student_has_a_row_with_the_right_status(first_run):
    ada, bob, copy, cut = map(first_run.read_row, ("ada", "bob", "copy", "cut"))
    assert (ada["status"], count_lost_points(ada), count_lost_points(bob)) == ("graded", 0, 4)
    assert bob["status"] == copy["status"] == "review"
    assert "duplicated" in bob["notes"] and "shared" in bob["notes"] and "shared" in copy["notes"]
    assert (cut["status"], cut["auto_score"]) == ("failed", "")
    assert "cut short" in cut["pending"]


def test_nbgrader_reads_the_same_marks_from_the_notebooks_and_the_gradebook(first_run):
    with first_run.open_gradebook() as gradebook:
        for student in ("ada", "bob", "copy"):
            nbformat.validate(notebook := read_autograded(first_run, student))
            for cell in filter(is_grade, notebook.cells):
                grade = find_grade(gradebook, cell.metadata.nbgrader.grade_id, student)
                assert determine_grade(cell) == (grade.auto_score, grade.max_score)
            total = gradebook.find_submission("level2", student).score
            assert total == first_run.read_mark(student)[0]
        assert gradebook.find_submission("level2", "ada").timestamp == datetime(2027, 3, 2, 12)
        assert find_grade(gradebook, WHY, "ada").needs_manual_grade
        assert find_grade(gradebook, "task", "ada").needs_manual_grade
        assert not find_grade(gradebook, WHY, "copy").needs_manual_grade
    assert first_run.read_comment("copy", WHY) == "No response."


def test_feedback_has_mistakes_and_pictures_but_no_hidden_test_or_script(first_run):
    html = first_run.read_page("bob")
    assert "forgot-bias" in html and "drawn for the running example" in html
    assert "data:image/png" in html and "&lt;script&gt;" in html
    assert "double(617)" not in html and "<script>alert" not in html
    assert "first entry: 3.0" in html  # a demo's output


def test_nbgraders_pages_show_scripts_inert_and_are_replaced_by_the_next_run(graded):
    original = graded.read_page("bob")
    run_converter(GenerateFeedback, graded, "bob")
    exported, _ = HTMLExporter().from_notebook_node(read_autograded(graded, "bob"))
    for html in (graded.read_page("bob"), exported):
        assert "617617" in html and html != original
        assert "<script>alert" not in html and not re.search(r"<img[^>]*onerror", html)
    assert graded.run_grade() == 0
    assert graded.read_page("bob") == original


def test_a_module_is_used_and_a_name_stays_one_field_in_nbgraders_export(
    graded, make_work, tmp_path
):
    directory = tmp_path / "moodle/=King, Jr._77_assignsubmission_file"
    work = make_work(graded.root, 2, "King").set_source(
        SCORE, "from lib.mine import f\nscore = f(w, x) + b"
    )
    work.save_notebook(directory / "a.ipynb")
    (directory / "lib").mkdir()
    (directory / "lib/mine.py").write_text("def f(w, x): return w @ x")
    assert graded.run_grade(directory.parent) == 1
    king = graded.read_row("77")
    assert (king["status"], count_lost_points(king)) == ("graded", 0)
    with graded.open_gradebook() as gradebook:
        CsvExportPlugin(to=str(tmp_path / "export.csv"), student=["77"]).export(gradebook)
    with (tmp_path / "export.csv").open() as file:
        row = next(each for each in csv.DictReader(file) if each["assignment"] == "level2")
    assert (row["last_name"], float(row["score"])) == ("'=King Jr.", float(king["auto_max"]))


def test_formgraders_edits_reach_every_output_and_run_nothing(graded):
    page = graded.root / "feedback/bob/level2/level2.html"
    graded.run_grade()
    modification_time = page.stat().st_mtime_ns
    graded.set_score("ada", WHY, 1.5)
    graded.set_score("ada", "task", 1, extra_credit=0.25)
    graded.set_score("ada", "visible", 0)
    graded.set_comment("ada", WHY, "Say why it is the normal.")
    graded.set_comment("ada", "double", "Neat code.")
    assert graded.run_grade() == 0
    assert graded.read_mark("ada")[1:] == (2.75, "final")
    assert count_lost_points(graded.read_row("ada")) == 1
    assert all(text in graded.read_page("ada") for text in ("is the normal.", "Neat code."))
    assert page.stat().st_mtime_ns == modification_time


def test_marks_given_after_plain_nbgrader_autograde_are_imported(instructor):
    instructor.submit_quiz("ann", why="First.")
    instructor.run_grade()
    instructor.submit_quiz("ann", why="Second.")
    run_converter(Autograde, instructor, "ann")
    instructor.set_score("ann", "answer-quiz-why", 1.5)
    instructor.set_score("ann", "test-quiz-a", 1)
    assert instructor.run_grade() == 1
    assert instructor.read_mark("ann") == (2, 1.5, "final")


def test_a_changed_data_file_is_graded_again_and_a_changed_score_is_restored(graded):
    with graded.open_gradebook() as gradebook:
        find_grade(gradebook, "visible", "bob").auto_score = 64
        gradebook.db.commit()
    assert graded.run_grade() == 0
    with graded.open_gradebook() as gradebook:
        assert find_grade(gradebook, "visible", "bob").auto_score == 1
    (graded.root / "source/level2/data/inputs.txt").write_text("0 2 0 2")
    assert graded.run_grade() == 3
    assert count_lost_points(graded.read_row("bob")) == 3


def test_the_marks_cover_the_whole_course_whatever_was_downloaded(graded, make_work, tmp_path):
    before = graded.read_rows()
    (directory := tmp_path / "one").mkdir()
    (directory / "eve.ipynb").write_text("")
    assert graded.run_grade(directory) == graded.run_grade() == 0
    assert graded.read_row("eve")["status"] == "failed"

    path = make_work(graded.root, 1, "Eve").save_notebook(directory / "eve.ipynb")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes())
    assert graded.run_grade(directory) == 1
    after = graded.read_rows()
    eve = after.pop(("eve", "1"))
    assert after == before
    assert (eve["status"], count_lost_points(eve)) == ("graded", 0)


def test_a_test_that_was_edited_but_not_built_gets_a_warning(graded, first_run):
    assert "Warning" not in first_run.output
    source = graded.root / "source/level2/level2.ipynb"
    source.write_bytes(source.read_bytes().replace(b"double(617)", b"double(618)"))
    assert graded.run_grade() == 0
    assert "was edited, but is graded as last generated" in graded.output


def test_a_setting_that_was_not_built_gets_a_warning(instructor):
    instructor.submit_quiz("ann")
    settings = (path := instructor.root / "course.toml").read_text()
    for line in ["", 'skip = ["quiz.b"]', 'points = {"quiz.a" = 5}', 'skip = ["quiz.z"]']:
        path.write_text(settings + line)
        instructor.run_grade()
        assert ("Warning" in instructor.output) == bool(line)


@pytest.mark.skipif(not launch.CAN_FORK, reason="only a forked worker sees the patches")
def test_a_fault_in_cfteach_on_one_submission_stops_no_other(instructor):
    def score_or_raise(notebook, *arguments, score=jobs.score_against_releases):
        return 1 / 0 if read_student_name(notebook) == "dee" else score(notebook, *arguments)

    for student in ("dee", "eve"):
        instructor.submit_quiz(student)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jobs, "score_against_releases", score_or_raise)
        patch.setattr(jobs, "write_feedback", lambda *_: 1 / 0)
        assert instructor.run_grade() == 2
    assert instructor.read_row("dee")["status"] == "failed"
    assert "no feedback page" in instructor.read_row("eve")["notes"]
    assert instructor.run_grade() == 1
    assert {row["status"] for row in instructor.read_rows().values()} == {"graded"}


def test_a_release_that_was_run_and_saved_is_still_graded(graded):
    path, before = Course(graded.root).get_release_path(2), graded.read_mark("ada")
    release = nbformat.read(path, 4)
    for cell in (cell for cell in release.cells if cell.cell_type == "code"):
        cell.outputs = [nbformat.v4.new_output("execute_result", {"text/plain": "1.0"})]
    nbformat.write(release, path)
    assert graded.run_grade(None, "--regrade") > 0
    assert graded.read_mark("ada") == before


def test_a_broken_release_keeps_its_marks_and_stops_no_other_level(graded, make_work):
    before = graded.read_rows()
    make_work(graded.root, 1, "Eve").save_notebook(
        graded.root / "submitted/eve/level1/level1.ipynb"
    )
    make_work(graded.root, 2, "Eve").save_notebook(graded.get_submitted_path("eve"))
    Course(graded.root).get_release_path(2).write_text("{")
    graded.run_grade(exit_code=1)
    assert re.search(r"level 2 has no readable release.*cfteach build", graded.output)
    after = graded.read_rows()
    assert after.pop(("eve", "1"))["status"] == "graded"
    assert "no usable release" in after.pop(("eve", "2"))["pending"]
    assert after == before and graded.read_page("ada")


def test_an_instructors_other_assignment_is_left_alone(instructor):
    instructor.submit_quiz("ada")
    instructor.run_grade()
    with instructor.open_gradebook() as gradebook:
        gradebook.add_assignment("ps1")
        gradebook.add_notebook("ps1", "ps1")
        gradebook.add_grade_cell("q", "ps1", "ps1", max_score=5, cell_type="code")
        gradebook.add_submission("ps1", "ada")
        gradebook.find_grade("q", "ps1", "ps1", "ada").auto_score = 4
        gradebook.db.commit()
    instructor.run_grade()
    with instructor.open_gradebook() as gradebook:
        assert gradebook.find_submission("ps1", "ada").score == 4 and "ps1" not in instructor.output


def test_a_locked_or_damaged_gradebook_gets_one_line(instructor, monkeypatch):
    monkeypatch.setattr(store, "DB_TIMEOUT_SECONDS", 0.01)
    with closing(sqlite3.connect(instructor.root / "gradebook.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        instructor.run_grade(exit_code=1)
    assert re.fullmatch(r"Error: Cannot use .*gradebook.db: .*locked.*\n", instructor.output)
    (instructor.root / "gradebook.db").write_text("Not a database. " * 99)
    instructor.run_grade(exit_code=1)
    assert re.fullmatch(r"Error: Cannot use .*damaged\?\n", instructor.output)


def test_the_store_is_only_appended_to(instructor):
    instructor.submit_quiz("ann", a=WRONG_A)
    instructor.run_grade()
    with closing(sqlite3.connect(instructor.root / "gradebook.db")) as database:
        for table in ("cfteach_event", "cfteach_blob"):
            for action in ("UPDATE", "DELETE"):
                database.execute(
                    f"CREATE TRIGGER {action}_{table} BEFORE {action} ON {table} "
                    "BEGIN SELECT RAISE(ABORT, 'not append-only'); END"
                )
        instructor.submit_quiz("ann")
        instructor.build_with_settings('skip = ["quiz.b"]')
        instructor.run_grade(None, "--regrade")
        (before,) = database.execute("SELECT count(*) FROM cfteach_event")
        instructor.run_grade()
        assert list(database.execute("SELECT count(*) FROM cfteach_event")) == [before]


def test_it_grades_in_any_directory_and_without_locks(instructor, monkeypatch):
    def refuse_lock(*_, **__):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(filelock.FileLock, "acquire", refuse_lock)
    name = "é [1] {x} 100%41 #2" + " why?*" * (os.name != "nt")
    instructor.root = instructor.root.rename(instructor.root.with_name(name))
    instructor.submit_quiz("dee")
    instructor.run_grade()
    assert instructor.read_mark("dee")[0] == 3
    assert list(instructor.root.parent.iterdir()) == [instructor.root]


def test_it_grades_where_there_is_no_fork(instructor, monkeypatch):
    monkeypatch.setattr(launch, "CAN_FORK", False)
    monkeypatch.setattr(pool, "CAN_FORK", False)
    monkeypatch.setattr("cfteach.course.grade.open_sandbox", launch.open_sandbox)
    instructor.submit_quiz("dee")
    instructor.run_grade(None, "--unconfined", "--jobs", "1")
    assert instructor.read_mark("dee")[0] == 3 and "Correct" in instructor.read_page("dee")


def halve_number(_, number):
    return os._exit(1) if number == 3 else number / 2


@pytest.mark.skipif(not launch.CAN_FORK, reason="a spawned worker cannot import this file")
def test_a_job_that_kills_its_worker_stops_no_other():
    results = dict(pool.run_calls(None, range(9), lambda n: (halve_number, n), worker_count=2))
    assert isinstance(results.pop(3), BrokenProcessPool)
    assert results == {n: n / 2 for n in range(9) if n != 3}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.skipif(sys.platform != "linux", reason="promised on Linux only")
def test_a_killed_run_leaves_nothing_and_one_that_waited_finishes_its_work(instructor, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    instructor.submit_quiz("dee", a="open('begun', 'w')\nwhile True: pass")
    root = instructor.root
    command = [sys.executable, "-m", "cfteach", "grade", root / "submitted", "--course", root]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    variables = os.environ | {"PYTHONUNBUFFERED": "1"}

    with subprocess.Popen(command, env=variables | {"TMPDIR": str(temporary)}, **options) as first:
        wait_until(lambda: list(temporary.glob("*/*/begun")))
        descendants = psutil.Process(first.pid).children(recursive=True)
        with subprocess.Popen([*command, "--resubmitted"], env=variables, **options) as second:
            assert "Waiting for another" in second.stdout.readline()
            instructor.submit_quiz("dee")
            first.send_signal(signal.SIGKILL)
            wait_until(lambda: all(map(has_exited, descendants)))
            assert second.wait() == 0
    assert len(descendants) >= 3 and not list(temporary.iterdir())
    assert instructor.read_mark("dee")[0] == 3
    assert json.loads((root / "autograded/dee/quiz/quiz.ipynb").read_bytes())["cells"]
