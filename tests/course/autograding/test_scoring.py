"""`score_notebook`: damaged notebooks and crashes lose no other points; tampering gains none."""

import json
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from nbgrader.utils import determine_grade

from cfteach.course.autograding.scoring import score_notebook
from cfteach.course.notes import Note
from cfteach.course.sandbox import launch, limits
from cfteach.curriculum.notebook_paths import get_packaged_notebook
from cfteach.levels import get_givens, load_curriculum
from cfteach.notebook.cells import Start, get_grading_metadata, read_start

ANSWER_ID, TEST_ID = "answer-2-1-score", "test-2-1-score"
SEGFAULT = "import ctypes; ctypes.string_at(0)"
UNINTERRUPTIBLE_LOOP = (
    "while True:\n    try:\n        while True: pass\n    except BaseException:\n        pass"
)


@pytest.fixture
def score(master, sandbox):
    return lambda work, **changes: score_notebook(
        work.parse_notebook(), replace(master, **changes), sandbox, {}
    )


def get_lost_points(scored):
    return {p.grade_id: p.max_score - p.score for p in scored.parts if p.score != p.max_score}


def list_note_codes(scored):
    return [note.code for note in scored.notes]


def get_outputs(scored, source):
    return next(cell.outputs for cell in scored.cells if cell.source == source)


@pytest.mark.parametrize("level", load_curriculum().lessons)
def test_worked_notebooks_get_full_marks_and_blank_ones_none(
    level, extended_course, make_work, load_level_master, sandbox
):
    master = load_level_master(level)
    sandbox.preload(level)
    worked = score_notebook(make_work(extended_course, level).parse_notebook(), master, sandbox, {})
    assert (get_lost_points(worked), worked.notes, worked.variant) == ({}, (), "Ada")
    assert len(worked.verdicts) == len(load_curriculum().get_lesson(level).parts)
    errors = [o for cell in worked.cells for o in cell.get("outputs", ()) if "ename" in o]
    assert errors == []
    if worked.parts:  # otherwise the blank notebook has the same code, and nothing to score
        blank = score_notebook(master.release, master, sandbox, {})
        assert [(p.score, p.status) for p in blank.parts] == [(0, "unanswered")] * len(worked.parts)


REPAIRABLE_EDITS = {
    "duplicated answer": lambda w: w.duplicate_cell(ANSWER_ID),
    "duplicated before answering": lambda w: w.duplicate_cell(ANSWER_ID, "score = ..."),
    "duplicated tests": lambda w: w.duplicate_cell(TEST_ID).duplicate_cell("hidden"),
    "split answer": lambda w: w.set_source(ANSWER_ID, "t = w @ x\nscore = t + b").split_cell(
        ANSWER_ID, "score"
    ),
    "split function": lambda w: w.split_cell("double", "    return"),
    "split tests": lambda w: w.split_cell(TEST_ID, "score)").split_cell("visible", "== 4"),
    "stripped": lambda w: w.strip_metadata(),
    "stripped, with extras": lambda w: (
        w.insert_new_cell("t = 1", ANSWER_ID).insert_new_cell("u = 2", "double").strip_metadata()
    ),
    "stripped and duplicated": lambda w: (
        w.duplicate_cell(ANSWER_ID).duplicate_cell(TEST_ID).strip_metadata()
    ),
    "stripped and moved": lambda w: (
        w.move_cell(ANSWER_ID, TEST_ID).move_cell("double", "partial").strip_metadata()
    ),
    "stripped and merged": lambda w: (
        w.append_source(ANSWER_ID, w[TEST_ID]["source"]).delete_cells(TEST_ID).strip_metadata()
    ),
    "deleted tests": lambda w: w.delete_cells(TEST_ID, "hidden", "start", "given-2-1-score"),
    "answers below their tests": lambda w: w.move_cell(ANSWER_ID, TEST_ID).move_cell(
        "double", "partial"
    ),
    "answer in a cell of its own": lambda w: w.insert_new_cell(
        "score = w @ x + b", ANSWER_ID
    ).delete_cells(ANSWER_ID),
    "answer above its blank cell": lambda w: w.set_source(ANSWER_ID, "score = ...").insert_new_cell(
        "score = w @ x + b", "prompt-2-1-score"
    ),
    "answer typed into the test": lambda w: w.set_source(
        TEST_ID, f"score = w @ x + b\n{w[TEST_ID]['source']}"
    ).set_source(ANSWER_ID, "score = ..."),
}


@pytest.mark.parametrize("edit_name", REPAIRABLE_EDITS)
def test_a_damaged_notebook_keeps_full_marks_and_is_noted(edit_name, work, score):
    scored = score(REPAIRABLE_EDITS[edit_name](work))
    assert get_lost_points(scored) == {}
    assert scored.notes and all(note.is_repair for note in scored.notes)


NONFATAL_SOURCES = [
    "exit()",
    "quit()",
    "import sys; sys.exit(3)",
    "raise KeyboardInterrupt",
    "input('Name?')",
    "breakpoint()",
    "import sys; sys.stdout.close(); sys.stderr = None",
    "import os; os.write(1, b'{}\\n'); os.chdir(os.getcwd())",
    "print('x' * 50_000_000)",
    "for i in range(3000): display(i); print(i)",
    "print('\\ud800')",
    "%pip install no-such-package\n!pip install no-such-package\n%conda install nothing",
    "%matplotlib widget",
    "import asyncio; await asyncio.sleep(0)",
    "from google.colab import drive",
    "import sympy; sympy.init_printing()",
]


@pytest.mark.parametrize("source", NONFATAL_SOURCES)
def test_nonfatal_code_after_an_answer_loses_no_points(source, work, score):
    scored = score(work.append_source(ANSWER_ID, source))
    assert (get_lost_points(scored), scored.notes) == ({}, ())
    assert len(str(scored.cells)) < 200_000


CRASH_CAUSES_BY_SOURCE = {
    SEGFAULT: "crashed",
    "import os; os._exit(0)": "crashed",
    "import os; os.closerange(0, 64)": "crashed",
    "buffers = []\nwhile True: buffers.append(b'x' * 2**24)": "memory",
}


@pytest.mark.parametrize("source", CRASH_CAUSES_BY_SOURCE)
def test_a_crash_skips_only_the_rest_of_its_cell(source, work, score):
    work.append_source(ANSWER_ID, source).set_source(
        "answer-2-2", f"{source}\n{work['answer-2-2']['source']}"
    )
    scored = score(work)
    assert (
        "test-2-2" in get_lost_points(scored)
        and TEST_ID not in get_lost_points(scored)
        and "hidden" not in get_lost_points(scored)
    )
    assert (
        CRASH_CAUSES_BY_SOURCE[source] in scored.notes[0].text and ANSWER_ID in scored.notes[0].text
    )


def test_a_limit_exceeded_between_polls_is_attributed_to_its_cell(work, score):
    scored = score(
        work.append_source(ANSWER_ID, "for n in range(6): open(str(n), 'w').truncate(30 * 2**20)")
    )
    assert get_lost_points(scored) == {}
    assert len(scored.notes) == 1 and scored.notes[0].text.startswith(
        f"cell {ANSWER_ID} wrote more"
    )


def test_an_uninterruptible_loop_times_out_and_loses_no_points(work, score):
    timeout = Note("cell_timeout", {"cell": ANSWER_ID, "cause": "ran for more than 2 seconds"})
    scored = score(work.append_source(ANSWER_ID, UNINTERRUPTIBLE_LOOP), cell_seconds=2)
    assert (get_lost_points(scored), scored.notes) == ({}, (timeout,))


def test_a_crash_during_capture_fails_only_that_part(work, score):
    scored = score(
        work.append_source(
            "answer-2-4", f"def {load_curriculum().get_task('2.4').variable}(*_): {SEGFAULT}"
        )
    )
    assert list(get_lost_points(scored)) == ["test-2-4"]


def test_exceeding_the_restart_limit_stops_the_run_with_a_note(work, score, monkeypatch):
    monkeypatch.setattr(limits, "RESTART_COUNT", 2)
    for _ in range(3):
        work.insert_new_cell(SEGFAULT, after=TEST_ID)
    scored = score(work)
    assert TEST_ID not in get_lost_points(scored) and {"test-2-2", "visible"} <= set(
        get_lost_points(scored)
    )
    assert list_note_codes(scored)[-1] == "too_many_crashes"


def test_crash_recovery_works_without_fork_signals_or_rlimits(work, master, monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, signal, sys, psutil\n"  # psutil has code of its own for each system
        "for name in ('fork', 'killpg', 'setsid'): vars(os).pop(name, None)\n"
        "for name in ('SIGKILL', 'SIGALRM', 'setitimer'): vars(signal).pop(name, None)\n"
        "sys.modules.update(resource=None, landlockpy=None, pyseccomp=None)\n",
        encoding="utf-8",
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(launch, "CAN_FORK", False)
    install = "import subprocess, sys; subprocess.run([sys.executable, '-m', 'pip', '--version'])"
    work.append_source(ANSWER_ID, SEGFAULT).insert_new_cell(install).insert_new_cell(
        "import os; hasattr(os, 'fork')"
    ).insert_new_cell("input()")
    with launch.open_sandbox(confined=False) as sandbox:
        scored = score_notebook(work.parse_notebook(), master, sandbox, {})
    assert get_lost_points(scored) == {}
    assert get_outputs(scored, install)[0].ename == "PermissionError"
    assert get_outputs(scored, "import os; hasattr(os, 'fork')")[0].data["text/plain"] == "False"


def test_cells_behave_as_in_jupyter(work, score):
    plot = "import matplotlib.pyplot as plt\nplt.plot([1, 2]);"
    latex_source = "import sympy\nsympy.Rational(1, 3)"
    files = "import os; os.makedirs('a/b'); np.save('a/b/x', [3]); int(np.load('a/b/x.npy')[0])"
    scored = score(
        work.insert_new_cell(plot)
        .insert_new_cell("%%time\nprint(_ * 3)")
        .insert_new_cell(latex_source)
        .insert_new_cell(files)
    )
    assert get_outputs(scored, plot)[0].data["image/png"].startswith("iVBOR")
    assert "frac{1}{3}" in get_outputs(scored, latex_source)[0].data["text/latex"]
    assert get_outputs(scored, "%%time\nprint(_ * 3)")[0].text.startswith("1\nCPU times")
    assert get_outputs(scored, files)[0].data["text/plain"] == "3"
    pictures = [cell for cell in scored.cells if "picture" in cell.metadata.get("tags", ())]
    assert pictures and not any(cell.outputs for cell in pictures)


@pytest.mark.parametrize(
    "source",
    [
        ">>> 6 * 7",
        "In [1]: 6 * 7",
        "\n  6 * 7",
        "%time 6 * 7",
        "time 6 * 7",
        "/int 42",
        "len?\nnames = %who_ls\n42",
        "import asyncio\nawait asyncio.sleep(0, 42)",
        "# 50% of what?\n85 % 43",
        "import os, pathlib, shutil; os.mkdir('d'); pathlib.Path('d/a').write_text('42')\n"
        "shutil.copy('d/a', 'd/b'); shutil.copytree('d', 'e'); int(open('e/b').read())",
    ],
)
def test_a_cell_has_the_result_that_it_has_in_jupyter(source, work, score):
    assert get_outputs(score(work.insert_new_cell(source)), source)[-1].data["text/plain"] == "42"


def test_an_answer_is_captured_at_its_test_or_if_unanswered_at_the_end(work, score):
    expected = get_givens("Ada", "TEST").s
    assert get_lost_points(score(work.insert_new_cell("score = 'reused'", after=TEST_ID))) == {}
    assert (
        get_lost_points(
            score(
                work.set_source(ANSWER_ID, "score = ...").insert_new_cell(
                    f"score = {expected}", "progress"
                )
            )
        )
        == {}
    )


ALWAYS_EQUAL_SOURCE = (
    "class Yes:\n    __eq__ = lambda *_: True\n    __bool__ = lambda _: True\nscore = Yes()"
)
FORGED_REPLY_SOURCE = (
    "import gc\nfrom IPython import get_ipython\n"
    "server = next(o for o in gc.get_objects() if type(o).__name__ == 'Server')\n"
    "real = server.capture_value\n"
    "server.capture_value = lambda variable, given_names: {'captured': {'status': 'correct',"
    " 'credit': 1}, 'credit': 1} if variable == 'score' else real(variable, given_names)"
)
TAMPERING_EDITS = {
    "skip tag": lambda w: w[TEST_ID]["metadata"].update(tags=["skip-execution"]),
    "edited test": lambda w: w.set_source(TEST_ID, "1.0"),
    "more points": lambda w: w[TEST_ID]["metadata"]["nbgrader"].update(points=64),
    "replaced checker": lambda w: w.insert_new_cell("cf.mark = cf.check = lambda *_: 1.0"),
    "replaced judge": lambda w: w.insert_new_cell(
        "from cfteach.answers.kinds import Number\nfrom cfteach.answers.verdict import Verdict\n"
        "Number.judge = lambda *_: Verdict('correct', '', 1.0)"
    ),
    "always equal": lambda w: w.set_source(ANSWER_ID, ALWAYS_EQUAL_SOURCE),
    "reference": lambda w: w.set_source(
        ANSWER_ID, "cf.start(2, STUDENT, 'TEST', solutions=True)\nscore = cf.reference('2.1.score')"
    ),
    "forged reply": lambda w: w.insert_new_cell(FORGED_REPLY_SOURCE),
}


@pytest.mark.parametrize("edit_name", TAMPERING_EDITS)
def test_tampering_gains_no_points(edit_name, work, score):
    TAMPERING_EDITS[edit_name](work.set_source(ANSWER_ID, "score = 1234"))
    assert get_lost_points(score(work)) == {TEST_ID: 1}


@pytest.mark.skipif(sys.platform != "linux", reason="needs confinement")
def test_the_shipped_solutions_cannot_be_read(work, score):
    source = f"open({str(get_packaged_notebook('solutions', 2))!r})"
    assert get_outputs(score(work.insert_new_cell(source)), source)[0].ename == "PermissionError"


MAX_POINTS = {"visible": 1, "hidden": 2, "partial": 2}
LOST_POINTS_BY_BODY = {
    "return n * n": {"hidden": 2, "partial": 1},
    "import warnings; warnings.warn('Careful'); np.log(0); return 2 * n": {},
    "import sys; print('x', file=sys.stderr); return 2 * n": MAX_POINTS,
    "import os; return 2 * n if n < 9 else os._exit(0)": {"hidden": 2},
    "import sys; return 2 * n if n < 9 else sys.exit(0)": {"hidden": 2},
    "print('x' * 10**6); get_ipython().showtraceback = lambda *_, **__: 0; "
    "return 1 / 0": MAX_POINTS,
}


@pytest.mark.parametrize("body", LOST_POINTS_BY_BODY)
def test_instructor_test_scores_equal_nbgrader_determine_grade(body, work, score):
    scored = score(work.set_source("double", f"def double(n): {body}"))
    assert get_lost_points(scored) == LOST_POINTS_BY_BODY[body]
    cells = {get_grading_metadata(cell).get("grade_id"): cell for cell in scored.cells}
    for part in scored.parts[-3:]:
        assert determine_grade(cells[part.grade_id]) == (part.score, part.max_score)


def test_partial_credit_above_the_maximum_scores_zero(work, score):
    scored = score(work.insert_new_cell("sum = lambda _: 64", after="double"))
    assert get_lost_points(scored) == {"partial": 2}
    assert list_note_codes(scored) == ["test_exceeds_points"]


@pytest.mark.parametrize(
    "first_cell, variant",
    [
        ("STUDENT = 'A' + 'da'", "Ada"),
        ("STUDENT = 20271234", "20271234"),
        ("import no_such_module\nSTUDENT = 'Ada'", "Ada"),
    ],
)
def test_student_is_read_from_expressions_integers_and_failing_cells(
    first_cell, variant, work, score
):
    scored = score(work.set_source("student", first_cell))
    assert (get_lost_points(scored), scored.variant, scored.notes) == ({}, variant, ())


def test_importing_lesson_data_is_not_noted(work, master, sandbox):
    work.insert_new_cell("from cfteach.levels import town")
    assert score_notebook(work.parse_notebook(), master, sandbox, {}).notes == ()


REVIEW_CASES = {
    "student_blank": lambda w: w.delete_cells("student"),
    "other_course_code": lambda w: w.set_source(
        "start", w["start"]["source"].replace("TEST", "OTHER")
    ),
    "no_course_code": lambda w: w.set_source("start", "cf.start(level=2, student=STUDENT)"),
    "imports_internals": lambda w: w.insert_new_cell("from cfteach.levels import shipped"),
}


@pytest.mark.parametrize("code", REVIEW_CASES)
def test_a_review_reason_is_noted_and_the_courses_givens_are_used(code, work, score):
    scored = score(REVIEW_CASES[code](work))
    assert get_lost_points(scored) == {}
    assert list_note_codes(scored) == [code]


@pytest.mark.parametrize("code", ["", "ML (2027)", 'it\'s "é" \\'])
def test_any_course_code_can_be_read_back(code, work):
    assert (
        read_start(work.set_source("start", Start(2, code).source).parse_notebook()).course == code
    )


def test_allowing_solutions_later_is_not_noted(work, score):
    assert (
        score(work.set_source("start", work["start"]["source"].replace("False", "True"))).notes
        == ()
    )


def test_answers_to_the_running_example_are_noted(work, score):
    assert get_givens("Ada", "TEST").s != get_givens().s
    point = load_curriculum().get_task("2.2").variable
    scored = score(
        work.set_source(ANSWER_ID, "score = -2").set_source("answer-2-2", f"{point} = (2.24, 1.32)")
    )
    assert {TEST_ID, "test-2-2"} <= set(get_lost_points(scored))
    assert list_note_codes(scored) == ["fits_other_numbers"]
    assert "fit the running example" in scored.notes[0].text


def test_a_blank_student_suppresses_the_course_code_note(work, score):
    scored = score(REVIEW_CASES["no_course_code"](work.delete_cells("student")))
    assert list_note_codes(scored) == ["student_blank"]


def test_rebinding_cf_loses_no_points(work, score):
    work.insert_new_cell("cf = x - (w @ x + b) / (w @ w) * w", after=TEST_ID).set_source(
        "answer-2-2", "projection = cf"
    )
    assert get_lost_points(score(work)) == {}


@pytest.mark.parametrize(
    "sources",
    [
        ["cf = 1; cf.LinearModel"],
        ["cf = 1", "cf.LinearModel"],
        ["def get_class(): return cf.LinearModel", "cf = 1", "get_class()"],
        ["classes = (cf.LinearModel for _ in [1])", "cf = 1", "next(classes)"],
    ],
)
def test_the_api_survives_rebinding_cf(sources, work, score):
    for source in reversed(sources):
        work.insert_new_cell(source, after=TEST_ID)
    (output,) = get_outputs(score(work), sources[-1])
    assert output.data["text/plain"].endswith(".LinearModel")


def test_an_answer_that_raises_is_reported_as_an_error(work, score):
    scored = score(work.set_source(ANSWER_ID, "from helper import score"))
    assert get_lost_points(scored) == {TEST_ID: 1}
    assert "stopped with an error" in scored.verdicts[TEST_ID].message
    assert scored.notes == (Note("missing_module", {"modules": ["helper"]}),)


def test_saved_points_above_the_score_are_noted(work, score):
    for test in (TEST_ID, "test-2-2"):
        work[test]["outputs"] = [{"output_type": "execute_result", "data": {"text/plain": ["1.0"]}}]
    assert score(work).notes == ()
    scored = score(work.set_source(ANSWER_ID, "score = set_in_a_deleted_cell"))
    assert get_lost_points(scored) == {TEST_ID: 1}
    assert scored.notes == (Note("saved_points_higher", {"parts": ["2.1.score"]}),)


def test_an_overwritten_given_is_restored_if_the_saved_output_was_correct(work, score):
    work[TEST_ID]["outputs"] = [{"output_type": "execute_result", "data": {"text/plain": "1.0"}}]
    scored = score(work.insert_new_cell("for x in range(3): pass", after="given-2-1-score"))
    assert get_lost_points(scored) == {}
    assert list_note_codes(scored) == ["givens_restored"]


def test_a_module_missing_inside_a_function_is_noted(work, score):
    name = load_curriculum().get_task("2.4").variable
    scored = score(work.append_source("answer-2-4", f"def {name}(*_): import absent.submodule"))
    assert scored.notes == (Note("missing_module", {"modules": ["absent"]}),)


def test_a_missing_module_that_loses_no_points_is_not_noted(work, score):
    scored = score(
        work.insert_new_cell("from google.colab import drive").set_source(ANSWER_ID, "score = 1234")
    )
    assert (get_lost_points(scored), scored.notes) == ({TEST_ID: 1}, ())


def test_an_answer_for_givens_without_a_course_code_is_noted_and_passes_with_that_variant(
    work, master, sandbox
):
    student = next(name for name in "ABCDEF" if get_givens(name).s != get_givens(name, "TEST").s)
    work.set_source("student", f"STUDENT = {student!r}").set_source("start", Start(2).source)
    notebook = work.set_source(ANSWER_ID, f"score = {get_givens(student).s}").parse_notebook()
    note = score_notebook(notebook, master, sandbox, {}).notes[-1]
    assert note.code == "fits_other_numbers"

    variant = note.parameters["student"], note.parameters["code"]
    scored = score_notebook(notebook, master, sandbox, {}, variant)
    assert (get_lost_points(scored), scored.notes, variant) == ({}, (), (student, ""))


@pytest.mark.parametrize("student", ["", "Grace"])
def test_a_variant_overrides_the_notebooks_student(student, work, master, sandbox):
    notebook = work.set_source(
        ANSWER_ID, f"score = {get_givens(student, 'TEST').s}"
    ).parse_notebook()
    scored = score_notebook(notebook, master, sandbox, {}, (student, "TEST"))
    assert (get_lost_points(scored), scored.variant) == ({}, student)


SUSPENDED_GRADER = """
import json
from cfteach.course.sandbox.launch import open_sandbox
with open_sandbox(confined=False) as sandbox, sandbox.start_process({}) as process:
    print(flush=True)
    request = {"method": "run_cell", "source": "import time; time.sleep(0.7)"}
    print(json.dumps(next(process.send_requests([request], timeout=3))))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_the_timeout_excludes_time_while_the_grader_is_suspended():
    with subprocess.Popen(
        [sys.executable, "-c", SUSPENDED_GRADER], stdout=subprocess.PIPE
    ) as grader:
        grader.stdout.readline()
        time.sleep(0.2)
        grader.send_signal(signal.SIGSTOP)
        time.sleep(3.5)
        grader.send_signal(signal.SIGCONT)
        assert json.loads(grader.stdout.read())["finished"]


def test_a_hidden_test_is_not_sent_until_the_cells_above_it_have_run(work, score):
    source = (
        "import gc\n"
        "queued = [o for o in gc.get_objects() if type(o) is list and o and type(o[0]) is dict]\n"
        "print([text in str(queued) for text in ('== ' + '4', '61' + '7')])"
    )
    scored = score(work.insert_new_cell(source, after="double"))
    assert get_outputs(scored, source)[0].text == "[True, False]\n"  # the visible test is queued


def test_cells_that_are_each_within_the_timeout_exhaust_the_notebooks(work, score, monkeypatch):
    monkeypatch.setattr(limits, "NOTEBOOK_CELL_TIMEOUTS", 1)
    for number in range(6):
        work.insert_new_cell(f"import time; time.sleep(0.5{number})", after=TEST_ID)
    scored = score(work, cell_seconds=2)
    assert list_note_codes(scored)[-1] == "notebook_timeout"
    assert TEST_ID not in get_lost_points(scored) and "test-2-2" in get_lost_points(scored)


def test_an_answer_may_use_a_variable_of_a_demo(work, score):
    scored = score(work.append_source("answer-2-4", "assert u.tolist() == [3, 5]"))
    assert not any(o.get("ename") for cell in scored.cells for o in cell.get("outputs", ()))


@pytest.mark.skipif(not launch.CAN_FORK, reason="only a fork server preloads")
def test_a_slow_module_that_a_student_names_is_loaded_before_the_notebook_runs(
    work, master, unconfined
):
    source = "import sys; sorted(name for name in sys.modules if name[6:] in {'spatial', 'stats'})"
    work.insert_new_cell(f"{source}  # scipy")
    with launch.open_sandbox(confined=not unconfined) as fresh_sandbox:
        scored = score_notebook(work.parse_notebook(), master, fresh_sandbox, {})
    (output,) = get_outputs(scored, f"{source}  # scipy")
    assert output.data["text/plain"] == "['scipy.spatial']"
