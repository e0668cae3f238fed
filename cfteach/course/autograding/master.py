"""The master: the released notebook of one level, against which submissions are graded."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from nbformat import NotebookNode

from cfteach.course.sandbox import limits
from cfteach.curriculum.curriculum import Curriculum
from cfteach.curriculum.level import Level
from cfteach.curriculum.part import Part
from cfteach.levels import load_curriculum
from cfteach.notebook import cells


@dataclass(frozen=True)
class Master:
    """Everything that scoring needs to know about one level of one course.

    Attributes
    ----------
    level : int or str
    code : str
        The course code; empty for someone who studies alone.
    release : NotebookNode
        The notebook as it was handed out.
    start : str
        The source of the cell that starts the lesson.
    originals : mapping
        Each grade id's source and checksum from before hidden tests were removed.
    files : mapping
        Data files to copy beside the notebook, from relative path to full path.
    cell_seconds : float
        The timeout for one cell.
    curriculum : Curriculum
    """

    level: Level
    code: str
    release: NotebookNode
    start: str
    originals: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    files: Mapping[Path, Path] = field(default_factory=dict)
    cell_seconds: float = limits.CELL_SECONDS
    curriculum: Curriculum = field(default_factory=load_curriculum, repr=False)

    @cached_property
    def parts(self) -> dict[str, Part]:
        """The parts that are judged outside the sandbox, by the grade id of their test cell."""
        return {
            cells.get_grade_id(cell): part
            for cell in self.release.cells
            if cells.is_test(cell) and (part := cells.find_part(cell, self.curriculum))
        }

    @cached_property
    def indices_by_cell_id(self) -> dict[str | None, int]:
        return {cell["id"]: i for i, cell in enumerate(self.release.cells) if cell.get("id")}

    @cached_property
    def indices_by_grade_id(self) -> dict[str, int]:
        grade_ids = map(cells.get_grade_id, self.release.cells)
        return {grade_id: index for index, grade_id in enumerate(grade_ids) if grade_id}

    @cached_property
    def visible_givens(self) -> dict[str, list[str]]:
        """The names of the givens that each part's exercise has shown, by part id."""
        return {part.id: self.curriculum.list_visible_givens(part) for part in self.parts.values()}

    @cached_property
    def hidden_grade_ids(self) -> set[str]:
        """The grade ids of the cells that have code which was not handed out."""
        pairs = zip(self.restored_cells, self.release.cells, strict=True)
        return {cells.get_grade_id(cell) for cell, public in pairs if cell.source != public.source}

    def find_tested_part(self, cell: NotebookNode) -> Part | None:
        """Return the part whose test cell is `cell`, or None for any other cell."""
        return self.parts.get(cells.get_grade_id(cell))

    @cached_property
    def restored_cells(self) -> list[NotebookNode]:
        """The release's cells with any hidden tests restored. They are shared: do not modify."""
        return list(map(self._restore_cell, range(len(self.release.cells))))

    def _restore_cell(self, index: int) -> NotebookNode:
        released = self.release.cells[index]
        cell_id = released.get("id", f"cell-{index}")
        cell = cells.make_cell(released.cell_type, released.source, cell_id)
        cell.metadata.update(released.metadata)
        if attachments := released.get("attachments"):
            cell.attachments = attachments
        if grading_metadata := cells.get_grading_metadata(released):
            cell.metadata.nbgrader = NotebookNode(grading_metadata)
            if original := self.originals.get(cells.get_grade_id(released)):
                cell.source, cell.metadata.nbgrader.checksum = original
        return cell
