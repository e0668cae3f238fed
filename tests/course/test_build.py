import re
import shutil
from pathlib import Path

import nbformat
import pytest
from nbgrader.utils import is_locked

import cfteach
from cfteach.course.release import build
from cfteach.course.release.lesson import make_source_notebook
from cfteach.curriculum import notebook_paths
from cfteach.errors import CourseError
from cfteach.levels import load_curriculum
from cfteach.notebook.cells import make_answer_id, read_start

ROOT = Path(__file__).parents[2]


def copy_level(level: int, target: Path) -> Path:
    for kind in ("solutions", "exercises"):
        shutil.copytree(ROOT / kind / f"level{level}", target / kind / f"level{level}")
    return target / f"solutions/level{level}/level{level}.md"


def replace_in_file(path: Path, old: str, new: str) -> None:
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def read_release_cells(root: Path, level: int) -> dict[str, nbformat.NotebookNode]:
    notebook = nbformat.read(
        notebook_paths.get_notebook_path(root / "exercises", level), as_version=4
    )
    return {cell.id: cell for cell in notebook.cells}


def test_the_committed_notebooks_are_what_the_lessons_give():
    build.verify_notebooks(ROOT)


def test_drift_is_reported_and_then_repaired(tmp_path):
    lesson = copy_level(2, tmp_path)
    before = read_release_cells(tmp_path, 2)
    replace_in_file(lesson, "# Level 2", "# Level two")
    with pytest.raises(CourseError, match="out of date"):
        build.verify_notebooks(tmp_path)
    assert len(build.build_notebooks(tmp_path)) == 2
    assert build.build_notebooks(tmp_path) == []
    assert len(before.keys() - read_release_cells(tmp_path, 2).keys()) == 1


def test_a_lesson_saved_on_windows_builds_the_same_bytes(tmp_path):
    lesson = copy_level(1, tmp_path)
    lesson.write_text(lesson.read_text(encoding="utf-8"), encoding="utf-8-sig", newline="\r\n")
    assert build.build_notebooks(tmp_path) == []


def test_a_solution_left_in_a_release_is_named(tmp_path):
    copy_level(2, tmp_path)
    replace_in_file(
        notebook_paths.get_notebook_path(tmp_path / "exercises", 2), '"score = ..."', '"score = -2"'
    )
    with pytest.raises(CourseError, match="solution left in answer-2-1-score"):
        build.verify_notebooks(tmp_path)


def test_every_answer_in_a_source_notebook_counts_as_a_solution():
    source = nbformat.read(notebook_paths.get_packaged_notebook("solutions", 2), as_version=4)
    assert build.find_leaked_solutions(source) == [
        make_answer_id(t.id) for t in load_curriculum().get_lesson(2).tasks
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('part="2.2"', 'part="2.22"', '2.22 is not in TASKS; it has no cell with part="2.2"'),
        ('part="2.2"', 'part="2.1.score"', "2.1.score comes twice"),
        ("\nscore = ", "\nresult = ", "must assign to score"),
        ('part="2.3.why"\n', 'part="2.3.why"\nx = 1\n', "must be empty"),
        ("### BEGIN SOLUTION", "", "put ### BEGIN SOLUTION"),
        ("\nscore = ", "\nscore = = ", "not valid Python"),
    ],
)
def test_a_faulty_lesson_gets_a_clear_error(tmp_path, old, new, message):
    lesson = copy_level(2, tmp_path)
    replace_in_file(lesson, old, new)
    with pytest.raises(CourseError, match=message):
        make_source_notebook(lesson, load_curriculum().get_lesson(2), load_curriculum())


def test_a_release_has_the_shape_that_students_and_the_grader_expect():
    cells = read_release_cells(ROOT, 2)
    _, first, start, *_, last = (cell for cell in cells.values() if cell.cell_type == "code")
    assert 'STUDENT = ""' in first.source.splitlines() and not is_locked(first)
    assert (is_locked(start), last.source) == (True, "# @title Show your progress\ncf.progress()")
    start_arguments = read_start(nbformat.NotebookNode(cells=list(cells.values())))
    assert start_arguments.parts == {
        task.id: task.points for task in load_curriculum().get_lesson(2).tasks
    }
    assert cells["cfteach_next"].source.endswith("(../level3/level3.ipynb)")
    assert cells["given-2-1-score"].source.endswith('\nw, b, x = cf.given("w", "b", "x")')
    assert cells["answer-2-1-score"].source == "score = ..."
    assert cells["test-2-1-score"].source.endswith('\ncf.mark("2.1.score", score)')
    assert "going further" in cells["prompt-2-5-mad"].source
    locked = {tag: is_locked(c) for c in cells.values() for tag in c.metadata.get("tags", [])}
    assert locked == {"picture": True, "try": False, "demo": False}


@pytest.mark.parametrize("level", load_curriculum().lessons)
def test_generated_code_is_folded_and_a_section_shows_givens_once(level):
    notebook = nbformat.read(notebook_paths.get_packaged_notebook("exercises", level), as_version=4)
    given_count = 0
    for cell in notebook.cells:
        assert not re.search(rf"\bcfteach\.({'|'.join(cfteach.__all__)})\(", cell.source)
        if cell.cell_type == "code" and re.search(r"cf\.(given|mark|start)\(", cell.source):
            assert cell.metadata.jupyter.source_hidden and cell.metadata.cellView == "form"
        given_count = 0 if cell.source.startswith("## ") else given_count + ("given-" in cell.id)
        assert given_count <= 1


def test_a_written_prompt_warns_of_dollar_signs():
    assert "a dollar sign starts a formula" in read_release_cells(ROOT, 2)["prompt-2-3-why"].source
