"""A submission runs only those statements of a demo that its other cells may need."""

import pytest

from cfteach.course.autograding.demos import count_required_statements
from cfteach.course.autograding.running import Runner
from cfteach.levels import load_curriculum
from cfteach.notebook import cells

DEMO = "import math\nfirst = 1\nfor second in [2]: pass\nprint(first)"
LEVELS_WITH_DEMOS = [2, 3, 4, 5, "models", "blackbox", "society"]


def make_demo(source):
    return cells.make_lesson_cell("code", source, cells.make_lesson_id(source), ["try", "demo"])


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("y = firstly", 0),
        ("y = math.pi", 1),
        ("y = eval('first')", 2),
        ("def f(): return second", 3),
        ("%time first + second", 3),
    ],
)
def test_a_demo_runs_up_to_the_last_name_that_another_cell_mentions(answer, expected):
    answer_cell = cells.make_cell("code", answer, "own-1")
    assert count_required_statements([make_demo(DEMO), answer_cell]) == {0: expected}
    assert count_required_statements([answer_cell, make_demo(DEMO)]) == {1: expected}


@pytest.mark.parametrize(("answer", "expected"), [("third", {0: 2, 1: 1}), ("y", {0: 0, 1: 0})])
def test_a_demo_runs_if_a_required_statement_of_another_needs_it(answer, expected):
    notebook = [make_demo(DEMO), make_demo("third = first"), cells.make_cell("code", answer, "a")]
    assert count_required_statements(notebook) == expected


def test_a_demo_that_was_edited_or_has_a_magic_runs_in_full():
    edited = make_demo(DEMO)
    edited.source += "\ndata.clear()"
    assert count_required_statements([edited, make_demo("%time 1")]) == {}


@pytest.mark.parametrize("level", LEVELS_WITH_DEMOS)
def test_each_shipped_demo_shows_every_student_the_same_and_affects_no_answer(
    level, extended_course, make_work, load_level_master, sandbox
):
    master = load_level_master(level)
    worked = make_work(extended_course, level).parse_notebook().cells
    demo_indices = [i for i, c in enumerate(worked) if "demo" in c.metadata.get("tags", ())]
    for cell in filter(cells.is_picture, worked):
        cell.source = ""
    sandbox.preload(level)

    def run_cells(student, runs_demos):
        runner = Runner(worked, master, student, runs_demos=runs_demos, forces_student=True)
        return runner.run(sandbox, {})

    full, other, shortened = run_cells("Ada", True), run_cells("Bo", True), run_cells("Ada", False)
    assert demo_indices and full.answers == shortened.answers
    for index in demo_indices:
        assert index in full.finished and full.outputs[index] == other.outputs[index] != []
        assert shortened.outputs[index] == []


def test_only_the_tested_levels_have_demos(load_level_master):
    levels = [
        level
        for level in load_curriculum().lessons
        if any("demo" in c.metadata.get("tags", ()) for c in load_level_master(level).release.cells)
    ]
    assert levels == LEVELS_WITH_DEMOS
