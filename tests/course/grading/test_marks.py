"""A mark is final and right, or pending and withheld. Each test goes through the command line."""

import json
import shutil
import sys
import zipfile
from contextlib import nullcontext

import pytest

from cfteach.course.grading import batch, jobs, submitted
from cfteach.course.layout import Course
from cfteach.course.sandbox import launch
from cfteach.errors import CourseError
from cfteach.levels import load_curriculum
from tests.course.grading.instructor import (
    QUIZ_CODE,
    QUIZ_LESSON,
    WRONG_A,
    WRONG_B,
    Instructor,
    write_quiz_notebook,
)

A, WHY = "test-quiz-a", "answer-quiz-why"
needs_fork = pytest.mark.skipif(not launch.CAN_FORK, reason="only a forked worker sees patches")


def append_config(instructor, line):
    with (instructor.root / "nbgrader_config.py").open("a") as file:
        file.write(f"{line}\n")


def set_due_date(instructor):
    append_config(instructor, 'c.LateSubmissionPlugin.penalty_method = "zero"')
    with instructor.open_gradebook() as gradebook:
        gradebook.update_or_create_assignment("quiz", duedate="2027-03-01 12:00:00 UTC")


def write_blackboard_zip(instructor, title, day, files=None, **answers_by_student):
    entries = {}
    for student, answers in answers_by_student.items():
        prefix = f"{title}_{student}_attempt_{day}-10-00-00_"
        entries[prefix + "quiz.ipynb"] = write_quiz_notebook(instructor.root, student, **answers)
        entries |= {prefix + name: content for name, content in (files or {}).items()}
    return instructor.write_zip(entries)


def test_an_unmarked_answer_withholds_the_mark_and_its_feedback(instructor):
    download = instructor.write_canvas_zip(1, s1={}, s2={"why": None})
    instructor.run_grade(download, "--gradebook", instructor.write_canvas_export([1, 2]))
    assert instructor.read_uploads() == {"2": 3}
    assert list(instructor.read_row("1").items())[-1] == (
        "pending",
        "a written answer is unmarked (quiz.why)",
    )
    assert instructor.output.index("1 written answer to mark") < instructor.output.index("Marks:")
    with zipfile.ZipFile(instructor.root / "return/quiz-canvas.zip") as archive:
        assert len(archive.namelist()) == 1

    instructor.run_grade(None, "--include-pending")
    assert instructor.read_uploads() == {"1": 3, "2": 3}
    instructor.set_score("1", WHY, 1.5)
    assert instructor.run_grade() == 0
    assert instructor.read_uploads() == {"1": 4.5, "2": 3}


def test_a_mark_and_comment_belong_to_the_answer_that_was_marked(instructor):
    instructor.submit_quiz("ann", why="First.")
    instructor.run_grade()
    instructor.set_score("ann", WHY, 2)
    instructor.set_comment("ann", WHY, "Well argued.")

    instructor.submit_quiz("ann", why="Second.")
    instructor.run_grade()
    assert instructor.read_mark("ann") == (3, 0, "pending")
    assert "changed since it was marked" in instructor.read_row("ann")["pending"]
    assert "Well argued" not in instructor.read_page("ann")

    instructor.submit_quiz("ann", why=None)
    instructor.run_grade()
    assert instructor.read_mark("ann") == (3, 0, "final")

    instructor.submit_quiz("ann", why="  First.\n")
    instructor.run_grade()
    assert instructor.read_mark("ann") == (3, 2, "final")
    assert "Well argued" in instructor.read_page("ann")


@pytest.mark.parametrize("failing_write", [1, 2, 3])
def test_a_failed_write_in_submitted_loses_neither_lateness_nor_side_files(
    instructor, monkeypatch, failing_write
):
    set_due_date(instructor)
    answers = {"a": "from mine import twice\ndouble = twice(n)", "why": None}
    module = {"mine.py": "def twice(n): return 2 * n"}
    download = write_blackboard_zip(instructor, "Quiz", "2027-03-05", module, ann=answers)
    writes = []

    def write_until_full(path, content, write=submitted.write_atomically):
        writes.append(path)
        if len(writes) == failing_write:
            raise CourseError("No space left on device.")
        write(path, content)

    monkeypatch.setattr(submitted, "write_atomically", write_until_full)
    instructor.run_grade(download, exit_code=1)
    assert instructor.run_grade() == 1
    assert instructor.read_mark("ann") == (3, 0, "final")
    assert "penalty of 3" in instructor.read_row("ann")["notes"]
    names = {path.name for path in instructor.get_submitted_path("ann").parent.iterdir()}
    assert names == {"quiz.ipynb", "mine.py", "timestamp.txt"}


def test_a_missing_module_is_pending_until_it_is_installed(instructor, tmp_path, monkeypatch):
    (libraries := tmp_path / "libraries").mkdir()
    code = f"import sys; sys.path.append({str(libraries)!r}); import rare_module\ndouble = 2 * n"
    instructor.submit_quiz("ann", a=code, why=None)
    with launch.open_sandbox(confined=False) as sandbox:  # which can read `libraries`
        monkeypatch.setattr("cfteach.course.grade.open_sandbox", lambda **_: nullcontext(sandbox))
        instructor.run_grade()
        assert instructor.read_mark("ann") == (1, 0, "pending")
        assert "imports rare_module" in instructor.output and "Install it" in instructor.output
        assert instructor.run_grade() == 0

        (libraries / "rare_module.py").touch()
        monkeypatch.setattr(sys, "path", [*sys.path, str(libraries)])
        assert instructor.run_grade() == 1
    assert instructor.read_mark("ann") == (3, 0, "final")


def test_a_timeout_is_pending_until_it_happens_again(instructor):
    append_config(instructor, "c.Execute.timeout = 1")
    instructor.submit_quiz("ann", a="import time; time.sleep(60)\ndouble = 2 * n", why=None)
    instructor.run_grade()
    assert instructor.read_mark("ann") == (1, 0, "pending")
    assert instructor.run_grade() == 1
    assert instructor.read_mark("ann") == (1, 0, "final")
    assert instructor.run_grade() == 0


@pytest.mark.parametrize("settled_by", ["--resubmitted", "attempt = 1", "attempt = 2"])
def test_a_lower_attempt_is_pending_until_one_is_chosen(instructor, settled_by):
    homework = instructor.write_canvas_zip(10, s1={"why": None}, s2={"why": None, "a": WRONG_A})
    other = instructor.write_canvas_zip(20, s1={"why": None, "b": WRONG_B}, s2={"why": None})
    instructor.run_grade(homework, "--gradebook", instructor.write_canvas_export([1, 2]))
    for download in (other, homework):
        instructor.run_grade(download)
        assert instructor.read_uploads() == {"2": 3}
        assert "attempt 2 scores 2 automatic points, less than attempt 1's 3" in instructor.output
        assert "attempt = 1 under [quiz.students.1]" in instructor.output

    if settled_by == "--resubmitted":
        instructor.run_grade(other, settled_by)
    else:
        instructor.write_adjustments(settled_by, "1")
        instructor.run_grade()
    assert instructor.read_uploads() == {"1": 3 if settled_by == "attempt = 1" else 2, "2": 3}
    is_second = WRONG_B in instructor.get_submitted_path("1").read_text()
    assert is_second == (settled_by != "attempt = 1")


def test_the_right_download_undoes_marks_that_rose_or_fell(instructor):
    right, wrong = {"why": None}, {"why": None, "a": WRONG_A}
    homework = instructor.write_canvas_zip(10, s1=wrong, s2=right)
    exam = instructor.write_canvas_zip(20, s1=right, s2=wrong)
    instructor.run_grade(homework, "--gradebook", instructor.write_canvas_export([1, 2]))
    instructor.run_grade(exam)
    instructor.write_adjustments("reviewed = 2", "2")
    instructor.run_grade(homework, "--resubmitted")
    assert "total 3 -> 1" in instructor.output and "withdrew" in instructor.output
    instructor.run_grade(None, "--resubmitted")
    assert instructor.read_uploads() == {"1": 1, "2": 3}
    assert WRONG_A in instructor.get_submitted_path("1").read_text()
    instructor.run_grade(exam)
    assert instructor.read_uploads() == {"1": 3}


def test_the_right_download_undoes_a_wrong_one_but_no_instructors_choice(instructor):
    blank, wrong = {"why": None}, {"why": None, "a": WRONG_A}
    homework = write_blackboard_zip(instructor, "Homework", "2027-03-01", a=wrong, b=wrong, c=wrong)
    instructor.run_grade(homework)
    instructor.submit_quiz("b", why=None)
    instructor.run_grade(
        write_blackboard_zip(instructor, "Exam", "2027-03-02", a=blank, c=blank, d=blank)
    )
    instructor.write_adjustments("attempt = 2", "c")
    instructor.run_grade(homework, "--resubmitted")
    assert instructor.read_mark("a") == (1, 0, "final")
    assert instructor.read_mark("b") == instructor.read_mark("c") == (3, 0, "final")
    assert instructor.read_mark("d") == (3, 0, "pending")


def test_a_reopened_moodle_assignment_gives_one_total(instructor):
    def grade_assignment(participant, *options, **answers):
        notebook = write_quiz_notebook(instructor.root, "ann", why=None, **answers)
        entry = f"Ann Ash_{participant}_assignsubmission_file/quiz.ipynb"
        (worksheet := instructor.root.parent / f"grades{participant}.csv").write_text(
            "Identifier,Full name,Email address,Grade,Maximum Grade\n"
            f"Participant {participant},Ann Ash,ann@example.org,,5\n"
        )
        download = instructor.write_zip({entry: notebook})
        instructor.run_grade(download, "--gradebook", worksheet, *options)
        return (instructor.root / "totals.csv").read_text("utf-8-sig").splitlines()[1:]

    grade_assignment(77)
    assert grade_assignment(177, "--resubmitted", b=WRONG_B) == [
        'ann@example.org,Ann Ash,2,2,5,"quiz counts 177, not 77"'
    ]


def test_another_assignment_is_pending_for_everyone_in_it(instructor):
    blank = {"why": None}
    instructor.run_grade(write_blackboard_zip(instructor, "Homework", "2027-03-01", ann=blank))
    other = write_blackboard_zip(instructor, "Exam", "2027-03-02", ann=blank, bob=blank)
    instructor.run_grade(other)
    assert instructor.read_mark("ann") == instructor.read_mark("bob") == (3, 0, "pending")
    instructor.run_grade(other, "--resubmitted")
    assert instructor.read_mark("ann") == instructor.read_mark("bob") == (3, 0, "final")


@needs_fork
def test_an_upgrade_changes_no_mark_until_a_regrade(instructor, monkeypatch):
    instructor.submit_quiz("ann", why=None)
    instructor.run_grade()

    def score_strictly(notebook, *arguments, score=jobs.score_against_releases):
        next(cell for cell in notebook.cells if cell.id == "answer-quiz-b").source = WRONG_B
        return score(notebook, *arguments)

    monkeypatch.setattr(jobs, "score_against_releases", score_strictly)
    monkeypatch.setattr(batch, "digest_package", lambda: "a later version")
    instructor.run_command("build")
    for name in (".cfteach", "autograded", "feedback", "attempts"):
        shutil.rmtree(instructor.root / name)
    assert instructor.run_grade() == 0
    assert instructor.read_mark("ann") == (3, 0, "final") and instructor.read_page("ann")
    assert instructor.run_grade(None, "--regrade") == 1
    assert "total 3 -> 2 (regrading)" in instructor.output


@pytest.mark.parametrize(
    "replacements",
    [
        {"2 * g.n": "3 * g.n", "2 * n": "3 * n"},
        {"range(10, 1000)": "range(10, 1001)"},
        {'"n"': '"m"', "g.n": "g.m", "* n": "* m", "= n": "= m"},
    ],
    ids=["key", "options", "name"],
)
def test_correcting_a_custom_part_costs_nobody(instructor, replacements):
    first_handout = (instructor.root / "release/quiz/quiz.ipynb").read_bytes()
    givens = Course(instructor.root).curriculum.get_givens
    typed = {s: f"double = {2 * getattr(givens(s, 'TEST'), 'quiz.n')}" for s in ("ann", "bob")}
    instructor.submit_quiz("ann", a=typed["ann"], why=None)
    instructor.run_grade()

    for path in (instructor.root / "parts").glob("quiz.*"):
        for old, new in replacements.items():
            path.write_text(path.read_text().replace(old, new))
    instructor.run_command("build")
    shutil.rmtree(instructor.root / ".cfteach")
    instructor.submit_quiz("bob", a=typed["bob"], why=None, handout=first_handout)
    instructor.submit_quiz("cyd", a=WRONG_A, why=None, handout=first_handout)
    instructor.run_grade()
    for student in ("ann", "bob"):
        assert instructor.read_mark(student) == (3, 0, "final")
        assert instructor.read_row(student)["notes"] == ""
    assert instructor.read_mark("cyd") == (1, 0, "final")


def test_the_old_key_is_wrong_in_a_corrected_handout(instructor):
    first_handout = (instructor.root / "release/quiz/quiz.ipynb").read_bytes()
    (instructor.root / "parts/quiz.py").write_text(QUIZ_CODE.replace("2 * g.n", "3 * g.n"))
    (instructor.root / "parts/quiz.md").write_text(QUIZ_LESSON.replace("2 * n", "3 * n"))
    instructor.run_command("build")
    instructor.submit_quiz("ann")
    instructor.submit_quiz("bob", a="double = 3 * n", handout=first_handout)
    instructor.run_grade()
    assert (instructor.read_mark("ann")[0], instructor.read_mark("bob")[0]) == (1, 3)


def test_answers_that_fit_other_numbers_are_pending_until_those_are_chosen(instructor):
    instructor.submit_quiz("ann", a="double = 20", b="successor = 11", why=None)
    instructor.run_grade()
    assert instructor.read_mark("ann") == (0, 0, "pending")
    assert "fill in STUDENT last" in instructor.read_page("ann")
    assert (setting := 'variant = { student = "", code = "" }') in instructor.output
    instructor.write_adjustments(setting, "ann")
    instructor.run_grade()
    assert instructor.read_mark("ann") == (3, 0, "final")
    instructor.write_adjustments("")
    assert instructor.run_grade() == 0
    assert instructor.read_mark("ann") == (0, 0, "pending")


@pytest.mark.parametrize("has_handed_in", [True, False])
def test_typing_a_classmates_id_is_pending_for_that_student_alone(instructor, has_handed_in):
    work = {"s1004": {"student": "1011", "why": None}, "s1005": {"student": "Al", "why": None}}
    work |= {"s1011": {"why": None}} if has_handed_in else {}
    export = instructor.write_canvas_export([1004, 1005, 1011])
    instructor.run_grade(instructor.write_canvas_zip(1, **work), "--gradebook", export)
    assert instructor.read_uploads().keys() == {name[1:] for name in work} - {"1004"}
    statuses = {
        row["status"] for (each, _), row in instructor.read_rows().items() if each != "1004"
    }
    assert statuses == {"graded"}
    instructor.write_adjustments("reviewed = true", "1004")
    instructor.run_grade()
    assert instructor.read_uploads()["1004"] == 3


def test_a_file_that_cannot_be_graded_is_pending_until_reviewed(instructor):
    files = {"x_1_5_quiz.pdf": b"%PDF", "y_2_6_quiz.pdf": b"%PDF"}
    files["z_3_7_quiz.ipynb"] = write_quiz_notebook(instructor.root, "3", why=None)
    export = instructor.write_canvas_export([1, 2, 3])
    instructor.run_grade(instructor.write_zip(files), "--gradebook", export)
    assert instructor.read_uploads() == {"3": 3}
    assert "quiz.pdf" in instructor.read_row("1")["pending"]

    instructor.write_adjustments(
        "[quiz.students.1]\nreviewed = true\n"
        '[quiz.students.2]\nreviewed = true\npoints = { "quiz.a" = 2, "quiz.why" = 0.5 }'
    )
    instructor.run_grade()
    assert instructor.read_uploads() == {"1": 0, "2": 2.5, "3": 3}
    assert "2.5" in instructor.read_page("2")

    shutil.rmtree(instructor.root / "submitted/1")
    instructor.submit_quiz("2", why=None)
    instructor.run_grade()
    assert instructor.read_uploads() == {"2": 3, "3": 3}


def test_reviewed_dismisses_the_notes_of_one_attempt(instructor):
    instructor.submit_quiz("ann", a="import no_such_module", why=None)
    instructor.run_grade()
    instructor.write_adjustments("reviewed = true", "ann")
    instructor.submit_quiz("ann", a="import no_such_module as other", why=None)
    instructor.run_grade()
    assert instructor.read_mark("ann") == (1, 0, "pending")
    assert "written for another attempt" in instructor.output
    instructor.write_adjustments("reviewed = 2", "ann")
    instructor.run_grade()
    assert (instructor.read_row("ann")["status"], instructor.read_mark("ann")[2]) == (
        "graded",
        "final",
    )


def test_points_belong_to_their_answer_and_deleting_a_line_undoes_it(instructor):
    instructor.submit_quiz("ann", a=WRONG_A, b=WRONG_B)
    instructor.submit_quiz("bob", a=WRONG_A, b=WRONG_B)
    instructor.run_grade()
    instructor.write_adjustments(
        '[quiz]\nfull_credit = ["quiz.b", "quiz.why"]\n'
        '[quiz.students.ann]\npoints = { "quiz.a" = 0.5 }\ncomment = "Regraded on request."'
    )
    assert instructor.run_grade() == 0
    assert [instructor.read_mark(s) for s in ("ann", "bob")] == [(1.5, 2, "final"), (1, 2, "final")]
    assert "quiz.a 0 -> 0.5 (adjustment)" in instructor.output
    assert "Regraded on request." in instructor.read_page("ann")
    with instructor.open_gradebook() as gradebook:
        assert gradebook.find_submission("quiz", "ann").score == 3.5

    for answer, expected in [(f"{WRONG_A}  # still", 1.5), (None, 3)]:
        instructor.submit_quiz("ann", a=answer)
        instructor.run_grade()
        assert instructor.read_mark("ann")[0] == expected
    assert "were given for another answer" in instructor.output

    instructor.write_adjustments("")
    instructor.run_grade()
    assert instructor.read_mark("bob") == (0, 0, "pending")


def test_late_penalties_follow_the_due_date_and_extensions(instructor):
    set_due_date(instructor)
    for student in ("ann", "bob"):
        path = instructor.submit_quiz(student, why=None)
        path.with_name("timestamp.txt").write_text("2027-03-02 12:00:00 UTC")
    instructor.run_grade()
    assert "penalty of 3" in instructor.read_row("ann")["notes"]
    with instructor.open_gradebook() as gradebook:
        assert gradebook.find_submission("quiz", "ann").late_submission_penalty == 3
        gradebook.grant_extension("quiz", "ann", days=2)
    instructor.write_adjustments("due = 2027-03-02T13:00:00+01:00", "bob")
    assert instructor.run_grade() == 0
    assert instructor.output.count("total 0 -> 3 (late penalty)") == 2

    path.with_name("timestamp.txt").write_text("2027-03-02 12:00:01 UTC")
    assert instructor.run_grade() == 0
    assert "bob, quiz: total 3 -> 0 (late penalty)" in instructor.output
    assert instructor.read_mark("bob")[2] == "final"


def test_a_note_is_printed_once_and_a_harmless_repair_never(instructor):
    for student, answer in [("ann", None), ("bob", WRONG_A)]:
        path = instructor.submit_quiz(student, a=answer)
        path.write_text(path.read_text().replace('mark(\\"quiz.b\\"', 'mark(\\"quiz.a\\"'))
    instructor.run_grade()
    assert [instructor.read_row(s)["status"] for s in ("ann", "bob")] == ["graded", "review"]
    assert instructor.output.count("repaired") == 1
    instructor.run_grade()
    assert "repaired" not in instructor.output and "repaired" in instructor.read_row("bob")["notes"]


def test_submitted_is_restored_if_lost_and_keeps_an_instructors_files(instructor):
    instructor.run_grade(instructor.write_canvas_zip(1, s1={"a": WRONG_A}))
    path = instructor.get_submitted_path("1")
    path.with_name("notes.md").write_text("Spoke to them.")
    assert instructor.run_grade(instructor.write_canvas_zip(2, s1={})) == 1
    assert sorted(each.name for each in path.parent.iterdir()) == ["notes.md", "quiz.ipynb"]
    content = path.read_bytes()
    shutil.rmtree(instructor.root / "submitted")
    assert instructor.run_grade(instructor.root) == 0
    assert path.read_bytes() == content and instructor.read_mark("1")[0] == 3


def test_the_quiz_key_survives_the_loss_of_the_private_directory(course, tmp_path):
    (roster := tmp_path / "names.txt").write_text("Ann Lee\nBob Ray\n")
    keys = []
    for _ in range(2):
        Instructor(course).run_command("quiz", "2.2", "--roster", roster)
        keys.append({path: path.read_bytes() for path in course.glob("quiz*/**/*.*")})
        shutil.rmtree(course / ".cfteach")
    assert keys[0] == keys[1] != {}


def test_a_stray_file_in_submitted_is_pending_until_it_is_deleted(instructor):
    instructor.submit_quiz("ann")
    (stray := instructor.root / "submitted/syllabus.pdf").write_text("%PDF")
    instructor.run_grade()
    assert "its level is unknown" in instructor.read_row("syllabus")["pending"]
    stray.unlink()
    instructor.run_grade()
    assert list(instructor.read_rows()) == [("ann", "quiz")]


def test_a_pdf_for_one_level_withholds_the_column_that_it_shares(course, make_work, shared_sandbox):
    (course / "course.toml").write_text('[level1]\ncolumn = "HW"\n[level2]\ncolumn = "HW"')
    instructor, files = Instructor(course), {"x_1_12_level2.pdf": "%PDF"}
    for student, level in [(1, 1), (2, 1), (2, 2)]:
        work = make_work(course, level, str(student))
        files[f"x_{student}_{student}{level}_level{level}.ipynb"] = json.dumps(work.notebook)
    export = instructor.write_canvas_export([1, 2], title="HW", maximum=100)
    part_ids = {n: [task.id for task in load_curriculum().lessons[n].tasks] for n in (1, 2)}
    instructor.write_adjustments(
        "".join(f"[level{n}]\nfull_credit = {part_ids[n]}\n" for n in part_ids)
    )
    instructor.run_grade(instructor.write_zip(files), "--gradebook", export)
    assert instructor.read_uploads() == {"2": 100}
    assert "level2.pdf" in instructor.read_rows()["1", "2"]["pending"]


def test_work_in_the_public_notebook_is_pending_until_its_numbers_are_chosen(instructor):
    givens = Course(instructor.root).curriculum.get_givens("ann", "")
    path = instructor.submit_quiz("ann", a=f"double = {2 * getattr(givens, 'quiz.n')}", why=None)
    path.write_text(path.read_text().replace('course=\\"TEST\\"', 'course=\\"\\"'))
    instructor.run_grade()
    assert instructor.read_mark("ann") == (1, 0, "pending")
    assert "another copy of the notebook" in instructor.read_page("ann")
    instructor.write_adjustments('variant = { student = "ann", code = "" }', "ann")
    instructor.run_grade()
    assert instructor.read_mark("ann") == (3, 0, "final")


def test_a_late_resubmission_that_the_penalty_lowers_is_pending(instructor):
    set_due_date(instructor)
    for day, answers in [("2027-02-20", {"b": WRONG_B}), ("2027-03-05", {})]:
        instructor.run_grade(write_blackboard_zip(instructor, "Quiz", day, ann=answers))
    assert "0 automatic points after its late penalty, less than attempt 1's 2" in instructor.output
