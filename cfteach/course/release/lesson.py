"""Converting a lesson's Markdown file to an nbgrader source notebook with worked answers."""

import ast
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path

import jupytext
from nbformat import NotebookNode, v4

from cfteach.course.files import read_text
from cfteach.course.release.portable_markdown import make_markdown_portable
from cfteach.curriculum.curriculum import Curriculum
from cfteach.curriculum.givens import Givens
from cfteach.curriculum.lesson import Lesson
from cfteach.curriculum.part import Part, Task
from cfteach.errors import CourseError
from cfteach.notebook import cells
from cfteach.notebook.kernel import list_assigned_names

BLOCK_TAGS = ("try", "demo")
NOTEBOOK_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def make_source_notebook(path: Path, lesson: Lesson, curriculum: Curriculum) -> NotebookNode:
    """Return the lesson at `path` as a notebook, with its opening and closing cells."""
    body = make_lesson_cells(path, lesson.tasks, curriculum.get_givens())
    if not body or cells.get_role(body[0]) is not cells.Role.PROSE:
        raise CourseError(f"{path} must open with a title in Markdown.")
    opening = [
        cells.make_setup_cell(lesson.level),
        cells.make_student_cell(),
        cells.make_start_cell(cells.Start.from_lesson(lesson)),
    ]
    closing = [cells.make_progress_cell()]
    if next_lesson := curriculum.get_next_lesson(lesson.level):
        closing.append(cells.make_next_cell(next_lesson))
    all_cells = [body[0], *opening, *body[1:], *closing]
    return v4.new_notebook(cells=all_cells, metadata=NOTEBOOK_METADATA, nbformat_minor=5)


def make_lesson_cells(
    path: Path, tasks: Sequence[Task], example: Givens, reserved_ids: Iterable[str] = ()
) -> list[NotebookNode]:
    """Return the cells for a Markdown file, with each `part="…"` block expanded.

    Parameters
    ----------
    path : Path
        The jupytext Markdown file.
    tasks : sequence of Task
        The tasks that it must ask, in order.
    example : Givens
        The numbers for model answers.
    reserved_ids : iterable of str
        Ids of other cells in the same notebook.
    """
    jupytext_format = {"extension": ".md", "split_at_heading": True}
    blocks = jupytext.reads(read_text(path), fmt=jupytext_format).cells
    asked_ids = [str(block.metadata.part) for block in blocks if "part" in block.metadata]
    _validate_task_order(path, asked_ids, [task.id for task in tasks])
    given_cells = _make_given_cells(blocks, tasks)
    lesson_cells: list[NotebookNode] = []
    used_ids, remaining_tasks = set(reserved_ids), iter(tasks)
    for block in blocks:
        declared = [*block.metadata, *block.metadata.get("tags", [])]
        tags = [tag for tag in BLOCK_TAGS if tag in declared]
        if block.cell_type == "code" and "try" not in tags:
            _validate_syntax(path, block.source)
        if "part" in block.metadata:
            task = next(remaining_tasks)
            if task.id in given_cells:
                lesson_cells.append(given_cells[task.id])
            answer = _get_worked_answer(task, block.source, example)
            lesson_cells += cells.make_task_cells(task, answer)
        else:
            cell_id = _allocate_cell_id(block.source, used_ids)
            lesson_cells.append(
                cells.make_lesson_cell(block.cell_type, block.source, cell_id, tags)
            )
    for cell in lesson_cells:
        if cell.cell_type == "markdown":
            cell.source = make_markdown_portable(cell.source, path.with_suffix(""))
    return lesson_cells


def _make_given_cells(
    blocks: Sequence[NotebookNode], tasks: Sequence[Task]
) -> dict[str, NotebookNode]:
    """Return one given cell for each section, by the id of the first task there with givens.

    An exercise that continues into another section does not show the same givens again.
    """
    sections: list[list[Task]] = [[]]
    remaining_tasks = iter(tasks)
    for block in blocks:
        if "part" in block.metadata:
            sections[-1].append(next(remaining_tasks))
        elif block.cell_type == "markdown" and block.source.startswith("## "):
            sections.append([])

    given_cells = {}
    shown: set[tuple[str, str]] = set()  # pairs of an exercise and a given
    for section in sections:
        uses = [(task, name) for task in section for name in task.uses]
        new_uses = [(task, name) for task, name in uses if (task.exercise, name) not in shown]
        shown.update((task.exercise, name) for task, name in uses)
        if new_uses:
            first_task, names = new_uses[0][0], dict.fromkeys(name for _, name in new_uses)
            given_cells[first_task.id] = cells.make_given_cell(first_task, list(names))
    return given_cells


def _allocate_cell_id(source: str, used_ids: set[str]) -> str:
    """Return the content-derived id, numbered if it is in `used_ids`, and add it to them."""
    cell_id = base_id = cells.make_lesson_id(source)
    number = 1
    while cell_id in used_ids:
        number += 1
        cell_id = f"{base_id}-{number}"
    used_ids.add(cell_id)
    return cell_id


def _validate_task_order(path: Path, asked_ids: list[str], task_ids: list[str]) -> None:
    """Raise CourseError unless the lesson asks each task once, in order."""
    errors = [f"{id} is not in TASKS" for id in asked_ids if id not in task_ids]
    errors += [f'it has no cell with part="{id}"' for id in task_ids if id not in asked_ids]
    errors += [f"{id} comes twice" for id, count in Counter(asked_ids).items() if count > 1]
    errors = errors or [
        f"it has {actual} where TASKS has {expected}"
        for actual, expected in zip_longest(asked_ids, task_ids)
        if actual != expected
    ]
    if errors:
        raise CourseError(f"{path} and its TASKS disagree: {'; '.join(errors)}.")


def _validate_syntax(path: Path, source: str) -> None:
    try:
        ast.parse(source)
    except SyntaxError as error:
        raise CourseError(f"{path} has a line that is not valid Python: {error.text}") from error


def _get_worked_answer(task: Task, source: str, example: Givens) -> str:
    """Return a part's validated `source`, or a written task's model answer."""
    if not isinstance(task, Part):
        if source.strip():
            raise CourseError(
                f"{task.id} is a written part, so its cell in the lesson must be empty."
            )
        return task.working(example)
    if task.variable not in list_assigned_names(source):
        raise CourseError(f"{task.id}: the lesson's cell must assign to {task.variable}.")
    if f"def {task.variable}(" in source and "### BEGIN SOLUTION" not in source:
        raise CourseError(f"{task.id}: put ### BEGIN SOLUTION and ### END SOLUTION in the def.")
    return source
