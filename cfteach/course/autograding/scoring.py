"""`score_notebook`, which every grading command calls to compute a notebook's automatic marks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, from_dict

from cfteach.answers.verdict import Status, Verdict
from cfteach.course.autograding import diagnosis, outputs
from cfteach.course.autograding.master import Master
from cfteach.course.autograding.repair import Author, repair_notebook
from cfteach.course.autograding.running import Execution, Runner
from cfteach.course.notes import Note
from cfteach.course.results import PartResult
from cfteach.course.sandbox.launch import Sandbox
from cfteach.curriculum.curriculum import EDITION
from cfteach.notebook.cells import (
    Start,
    find_marked_part_id,
    get_grade_id,
    get_grading_metadata,
    is_answer,
    is_test,
    read_start,
)
from cfteach.notebook.notebook_file import UnreadableNotebook, read_student_name

MAX_NAME_LENGTH = 200
NOT_RUN = Verdict("unanswered", "The notebook was stopped before this part.")


@dataclass(frozen=True)
class Scored:
    """A notebook after repair, execution and judging."""

    cells: list[NotebookNode]  # repaired and run; the parts' test cells have no outputs yet
    written_by_student: list[NotebookNode]  # a subset of `cells`
    parts: tuple[PartResult, ...]
    verdicts: dict[str, Verdict]  # on the curriculum's parts, by grade id
    answers: dict[str, Any]  # the captured JSON that each verdict is about, by grade id
    variant: str  # the STUDENT that selected the givens
    notes: tuple[Note, ...]

    @property
    def score(self) -> float:
        return sum(part.score for part in self.parts)

    @property
    def written_cells(self) -> list[NotebookNode]:
        """The answer cells that a person marks."""
        answers = filter(is_answer, self.cells)
        return [cell for cell in answers if get_grading_metadata(cell).get("points")]

    @property
    def filled(self) -> set[str]:
        """The grade ids of the answers that are not blank."""
        return {get_grade_id(cell) for cell in self.written_by_student if is_answer(cell)}


def score_notebook(
    notebook: NotebookNode,
    master: Master,
    sandbox: Sandbox,
    files: Mapping[Path, Path],
    variant: tuple[str, str] | None = None,
) -> Scored:
    """Repair, run and judge a notebook.

    Parameters
    ----------
    notebook : NotebookNode
        The submission, from `read_notebook`.
    master : Master
    sandbox : Sandbox
    files : mapping
        The student's side files, from relative path to full path.
    variant : (student, course code), optional
        Selects the givens, in place of the notebook's STUDENT and the master's code.

    Raises
    ------
    UnreadableNotebook
        If the notebook is of a later edition than this cfteach.
    """
    start = read_start(notebook)
    if start and start.edition > EDITION:
        raise UnreadableNotebook("it needs a newer cfteach than this one")
    cells, authors, notes = repair_notebook(notebook, master)
    student = read_student_name(notebook)
    if variant:
        student, code = variant
        lesson = master.curriculum.lessons[master.level]
        master = replace(master, code=code, start=Start.from_lesson(lesson, code).source)

    student_cells = [
        cell for cell, author in zip(cells, authors, strict=True) if author is Author.STUDENT
    ]
    sandbox.preload_imports("".join(c["source"] for c in student_cells if c["cell_type"] == "code"))
    files = {**files, **master.files}
    make_runner = partial(Runner, cells, master, student, authors, forces_student=bool(variant))
    execution = make_runner().run(sandbox, files)
    regressed_parts = diagnosis.list_regressed_parts(notebook, execution)
    if regressed_parts and not execution.notes:
        # The student may have overwritten a given and then rerun its cell, out of order.
        retry = make_runner(resets_givens=True).run(sandbox, files)
        if _sum_credit(retry) > _sum_credit(execution):
            execution, regressed_parts = retry, diagnosis.list_regressed_parts(notebook, retry)
            notes.append(Note("givens_restored"))

    results, verdicts = [], {}
    for index, cell in enumerate(cells):
        if cell["cell_type"] != "code":
            continue
        cell["execution_count"] = index + 1
        cell["outputs"] = from_dict(execution.outputs.get(index, []))
        if part := master.find_tested_part(cell):
            verdict = verdicts[get_grade_id(cell)] = execution.verdicts.get(index, NOT_RUN)
            results.append(_score_part(cell, part.id, verdict))
        elif is_test(cell):
            results.append(_score_nbgrader_test(cell, index, execution, notes))

    notes += execution.notes
    if not variant:
        notes += diagnosis.diagnose_variant(
            start.course if start else master.code, master, execution
        )
    if regressed_parts:
        notes.append(Note("saved_points_higher", {"parts": regressed_parts}))
    notes += diagnosis.diagnose_errors(master, execution, results, student_cells)
    return Scored(
        cells=cells,
        written_by_student=student_cells,
        parts=tuple(results),
        verdicts=verdicts,
        answers={get_grade_id(cells[i]): answer for i, answer in execution.answers.items()},
        variant=execution.student[:MAX_NAME_LENGTH].encode(errors="replace").decode(),
        notes=tuple(notes),
    )


def _sum_credit(execution: Execution) -> float:
    return sum(verdict.credit for verdict in execution.verdicts.values())


def _score_part(cell: NotebookNode, part_id: str, verdict: Verdict) -> PartResult:
    points = float(get_grading_metadata(cell)["points"])
    return PartResult(
        get_grade_id(cell),
        part_id,
        points * verdict.credit,
        points,
        verdict.status,
        verdict.mistake,
        verdict.message,
    )


def _score_nbgrader_test(
    cell: NotebookNode, index: int, execution: Execution, notes: list[Note]
) -> PartResult:
    """Score an ordinary test cell as nbgrader does, but give 0 unless it ran to its end.

    An error output is added to such a cell, so that nbgrader reads the same score from it.
    """
    from nbgrader.utils import determine_grade  # slow to import, and only these cells need it

    grade_id, points = get_grade_id(cell), float(get_grading_metadata(cell)["points"])
    failure = None if index in execution.finished else "This test did not run to its end."
    try:
        score = float(determine_grade(cell)[0] or 0.0)
    except ValueError:
        score, failure = 1.0, "This test gave more than its points."
        notes.append(Note("test_exceeds_points", {"cell": grade_id}))
    if failure and score:
        cell.outputs.insert(0, from_dict(outputs.make_error_output("NoMarks", failure)))
        score = 0.0
    verdict = execution.reported_verdicts.get(index) or Verdict(
        _infer_status(cell, score, points), ""
    )
    part_id = find_marked_part_id(cell)
    return PartResult(grade_id, part_id, score, points, verdict.status, None, verdict.message)


def _infer_status(cell: NotebookNode, score: float, points: float) -> Status:
    errors = {output.get("ename") for output in cell.outputs} - {None}
    if "NotImplementedError" in errors:  # what nbgrader's blank answer raises
        return "unanswered"
    return "correct" if score == points and not errors else "partial" if score else "incorrect"
