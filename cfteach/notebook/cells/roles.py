"""Classifying a cell by its id and nbgrader metadata. A submitted cell may hold any JSON."""

import ast
import hashlib
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from nbformat import NotebookNode

from cfteach.curriculum.curriculum import Curriculum
from cfteach.curriculum.part import Part, Task
from cfteach.notebook.cell_ids import Role

GRADING_FLAGS = ("grade", "solution", "locked", "task")
MAX_PARSED_CHARACTERS = 1_000_000  # a start cell holds an instructor's packed definitions
MAX_CACHED_CHARACTERS = 2_000

_NOTEBOOK_ROLES = {
    role.value: role for role in (Role.SETUP, Role.STUDENT, Role.START, Role.PROGRESS, Role.NEXT)
}
_PART_ROLES = {role.value: role for role in (Role.GIVEN, Role.PROMPT, Role.ANSWER, Role.TEST)}
_PROMPT_LABEL = re.compile(r"\*\*Part ([\w.]+)\*\*")


def make_lesson_id(source: str) -> str:
    """Return a content-derived id, which edits to other cells of the lesson do not change."""
    return "lesson-" + hashlib.sha256(source.encode()).hexdigest()[:8]


def make_student_cell_id(index: int | str) -> str:
    return f"own-{index}"


def get_grading_metadata(cell: NotebookNode) -> dict[str, Any]:
    """Return a cell's nbgrader metadata, or {} if none of `GRADING_FLAGS` is set."""
    # Grading calls this thousands of times a notebook, and a NotebookNode's methods are slow.
    metadata = dict.get(cell["metadata"], "nbgrader")
    if isinstance(metadata, dict):
        for flag in GRADING_FLAGS:
            if dict.get(metadata, flag):
                return metadata
    return {}


def get_grade_id(cell: NotebookNode) -> str:
    return str(get_grading_metadata(cell).get("grade_id", ""))


def is_answer(cell: NotebookNode) -> bool:
    """Return whether `cell` is an nbgrader solution cell, generated or added by an instructor."""
    return bool(get_grading_metadata(cell).get("solution"))


def is_test(cell: NotebookNode) -> bool:
    """Return whether `cell` is an autograded test cell, generated or added by an instructor."""
    is_graded = bool(get_grading_metadata(cell).get("grade"))
    return cell["cell_type"] == "code" and is_graded and not is_answer(cell)


def is_locked(cell: NotebookNode) -> bool:
    """Return whether nbgrader restores `cell` from the master notebook before grading."""
    return bool(get_grading_metadata(cell)) and not is_answer(cell)


def is_picture(cell: NotebookNode) -> bool:
    return _has_tag(cell, "picture")


def is_demo(cell: NotebookNode) -> bool:
    """Return whether `cell` is a picture, or a lesson's `demo` block that nobody has edited."""
    return is_picture(cell) or (_has_tag(cell, "demo") and _matches_lesson_id(cell))


def is_student_cell(cell: NotebookNode) -> bool:
    """Return whether a repaired notebook's `cell` is an answer or was added by the student."""
    return is_answer(cell) or str(cell.get("id")).startswith(make_student_cell_id(""))


def get_role(cell: NotebookNode) -> Role:
    cell_id = get_grade_id(cell) or str(cell.get("id"))
    prefix, _, suffix = cell_id.partition("-")
    if prefix != "lesson":
        return (_PART_ROLES if suffix else _NOTEBOOK_ROLES).get(prefix, Role.OTHER)
    if is_picture(cell):
        return Role.PICTURE
    return Role.CODE if cell["cell_type"] == "code" else Role.PROSE


def get_part_id(cell: NotebookNode | str) -> str | None:
    """Return the part id in a cell's grade id, or in a grade id. The part need not exist."""
    grade_id = cell if isinstance(cell, str) else get_grade_id(cell)
    prefix, _, suffix = grade_id.partition("-")
    return suffix.replace("-", ".") if prefix in _PART_ROLES and suffix else None


def find_task(cell: NotebookNode | str, curriculum: Curriculum) -> Task | None:
    return curriculum.find_task(part_id) if (part_id := get_part_id(cell)) else None


def find_part(cell: NotebookNode, curriculum: Curriculum) -> Part | None:
    """Return the autograded part that `cell` answers or tests, if any."""
    task = find_task(cell, curriculum) if get_role(cell) in (Role.ANSWER, Role.TEST) else None
    return task if isinstance(task, Part) and cell["cell_type"] == "code" else None


def read_points(cells: Iterable[NotebookNode], curriculum: Curriculum) -> dict[str, float]:
    """Return the points of each task that `cells` ask, by id and in notebook order."""
    points: dict[str, float] = {}
    for cell in cells:
        if (is_answer(cell) or is_test(cell)) and (task := find_task(cell, curriculum)):
            points[task.id] = points.get(task.id, 0) + get_grading_metadata(cell).get("points", 0)
    return points


def find_marked_part_id(cell: NotebookNode) -> str | None:
    """Return the part id that the source of `cell` passes to `cf.mark`, ignoring metadata."""
    call = find_api_call(cell, "mark")
    return str(evaluate_literal(call.args[0])) if call and call.args else None


def list_part_ids(notebook: NotebookNode) -> set[str]:
    """Return the part ids in grade ids and, as editors may strip those, in cell sources."""
    labels = (_PROMPT_LABEL.match(cell["source"]) for cell in notebook.cells)
    part_ids = (get_part_id(cell) or find_marked_part_id(cell) for cell in notebook.cells)
    return {label[1] for label in labels if label} | set(filter(None, part_ids))


def read_saved_points(cell: NotebookNode) -> float:
    """Return the score in a test cell's saved output, or 0. It is untrusted, so not a mark."""
    try:
        return float("".join(cell["outputs"][-1]["data"]["text/plain"]))
    except (LookupError, TypeError, ValueError):
        return 0.0


def is_unchanged(cell: NotebookNode) -> bool:
    """Return whether `cell` matches its own checksum or content-derived id, in any edition."""
    if metadata := get_grading_metadata(cell):
        return _compute_checksum(cell) == metadata.get("checksum")
    return _matches_lesson_id(cell)


def is_filled(cell: NotebookNode) -> bool:
    return is_answer(cell) and not is_unchanged(cell)


def find_api_call(cell: NotebookNode, function_name: str) -> ast.Call | None:
    """Return the first top-level statement `cf.<function_name>(...)` in `cell`, if any."""
    source = cell["source"]
    if cell["cell_type"] != "code" or len(source) > MAX_PARSED_CHARACTERS:
        return None
    if f".{function_name}(" not in source:
        return None
    is_short = len(source) <= MAX_CACHED_CHARACTERS
    return (_parse_api_call if is_short else _parse_api_call.__wrapped__)(source, function_name)


@lru_cache(maxsize=256)  # generated cells are the same for a whole class
def _parse_api_call(source: str, function_name: str) -> ast.Call | None:
    try:
        statements = ast.parse(re.sub(r"(?m)^[%!]", "#", source)).body  # magics become comments
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    for statement in statements:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("cf" | "cfteach"), attribute)) as call):
                if attribute == function_name:
                    return call
    return None


def evaluate_literal(node: ast.expr | None) -> Any:
    """Return the value of `node`, or None if it is not a literal."""
    try:
        return node and ast.literal_eval(node)
    except (ValueError, TypeError, RecursionError):
        return None


def _has_tag(cell: NotebookNode, tag: str) -> bool:
    tags = cell["metadata"].get("tags")
    return isinstance(tags, list) and tag in tags


def _matches_lesson_id(cell: NotebookNode) -> bool:
    return str(cell.get("id")).startswith(make_lesson_id(cell["source"]))


def _compute_checksum(cell: NotebookNode) -> str:
    """Equal to `nbgrader.utils.compute_checksum`; nbgrader is slow to import, or absent."""
    metadata = get_grading_metadata(cell)
    is_graded, points = bool(metadata.get("grade")), metadata.get("points")
    is_read_only = not is_answer(cell) and (is_graded or bool(metadata.get("locked")))
    fields = [cell.source, cell.cell_type, is_graded, is_answer(cell), is_read_only]
    fields.append(get_grade_id(cell))
    if is_graded and isinstance(points, int | float) and points < 1e300:
        fields.append(float(points))
    data = "".join(map(str, fields)).encode(errors="replace")
    return hashlib.md5(data, usedforsecurity=False).hexdigest()
