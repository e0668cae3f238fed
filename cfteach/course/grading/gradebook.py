"""nbgrader's tables, read and written with SQL.

nbgrader's own classes take most of a second to import, commit after every cell and search unindexed
columns. Here every lookup uses an index, so that time grows linearly with the class.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache, cached_property
from typing import Any, NamedTuple
from uuid import uuid4

import sqlalchemy as sql
from sqlalchemy import select

from cfteach.course.layout import Course
from cfteach.course.tables import escape_formula
from cfteach.curriculum.level import Level, get_notebook_name
from cfteach.notebook.cells import find_task


def _declare_table(name: str, columns: str, **typed_columns: Any) -> sql.TableClause:
    untyped: Iterator = map(sql.column, columns.split())
    typed = (sql.column(column, kind) for column, kind in typed_columns.items())
    return sql.table(name, *untyped, *typed)


STUDENT = _declare_table("student", "id last_name")
ASSIGNMENT = _declare_table("assignment", "id name", duedate=sql.DateTime)
NOTEBOOK = _declare_table("notebook", "id name assignment_id")
CELL = _declare_table("base_cell", "id name notebook_id")
GRADED_CELLS = [_declare_table(name, "id max_score") for name in ("grade_cells", "task_cells")]
COMMENTED_CELLS = [_declare_table(name, "id") for name in ("solution_cells", "task_cells")]
SOURCE_CELL = _declare_table("source_cell", "name source checksum notebook_id")
SUBMITTED_ASSIGNMENT = _declare_table(
    "submitted_assignment",
    "id assignment_id student_id",
    timestamp=sql.DateTime,
    extension=sql.Interval,
)
SUBMITTED_NOTEBOOK = _declare_table(
    "submitted_notebook", "id assignment_id notebook_id late_submission_penalty"
)
GRADE = _declare_table(
    "grade",
    "id notebook_id cell_id auto_score manual_score extra_credit",
    needs_manual_grade=sql.Boolean,
)
COMMENT = _declare_table("comment", "id notebook_id cell_id auto_comment manual_comment")


class GradeRow(NamedTuple):
    id: str = ""  # empty for a row that is yet to be inserted
    auto_score: float | None = None
    manual_score: float | None = None
    extra_credit: float | None = None
    needs_manual_grade: bool = True


class CommentRow(NamedTuple):
    id: str = ""  # empty for a row that is yet to be inserted
    auto_comment: str | None = None
    manual_comment: str | None = None


@dataclass
class SubmissionRows:
    """nbgrader's rows for one student's notebook. The dictionaries are by grade id."""

    id: str  # of the submitted_notebook row; random
    assignment_id: str  # of the submitted_assignment row
    timestamp: datetime | None = None
    extension: timedelta | None = None
    penalty: float | None = None
    grades: dict[str, GradeRow] = field(default_factory=dict)
    comments: dict[str, CommentRow] = field(default_factory=dict)


class AssignmentGradebook:
    """One level's part of nbgrader's tables. No method commits.

    Attributes
    ----------
    points : dict
        The points of each graded cell, by grade id.
    due : datetime or None
        The due date, in naive UTC.
    """

    def __init__(
        self, connection: sql.Connection, course: Course, level: Level, notebook_row: tuple
    ) -> None:
        self.connection, self.course, self.level = connection, course, level
        self._notebook_id, self._assignment_id, self.due = notebook_row
        graded_cells = self._read_cells(GRADED_CELLS)
        self.points: dict[str, float] = {cell.name: cell.max_score for cell in graded_cells}
        self.graded_cell_ids = {cell.name: cell.id for cell in graded_cells}
        self.commented_cell_ids = {cell.name: cell.id for cell in self._read_cells(COMMENTED_CELLS)}

    @cached_property
    def originals(self) -> dict[str, tuple[str, str]]:
        """Each cell's source and checksum from before its hidden tests were removed."""
        query = select(SOURCE_CELL).filter_by(notebook_id=self._notebook_id)
        cells = sorted(self.connection.execute(query).all())
        return {cell.name: (cell.source, cell.checksum) for cell in cells}

    @cached_property
    def part_ids(self) -> dict[str, str | None]:
        """Each graded cell's part id; None for an nbgrader cell that the instructor added."""
        tasks = {grade_id: find_task(grade_id, self.course.available) for grade_id in self.points}
        return {grade_id: task.id if task else None for grade_id, task in tasks.items()}

    @property
    def written_ids(self) -> list[str]:
        """The grade ids of the manually graded cells."""
        return [grade_id for grade_id in self.points if grade_id in self.commented_cell_ids]

    def get_label(self, grade_id: str) -> str:
        """Return the name by which an instructor knows a graded cell."""
        return self.part_ids.get(grade_id) or grade_id

    def compute_late_penalty(self, student: str, score: float, seconds_late: float) -> float:
        """Apply the course's nbgrader LateSubmissionPlugin; the result is from 0 to `score`."""
        if seconds_late <= 0:
            return 0.0
        penalty = self._late_plugin.late_submission_penalty(student, score, seconds_late)
        return max(min(penalty or 0.0, score), 0.0)

    def read_submissions(self) -> dict[str, SubmissionRows]:
        """Return the rows of every submission of this level, by student."""
        assignment, notebook = SUBMITTED_ASSIGNMENT.c, SUBMITTED_NOTEBOOK.c
        query = (
            select(assignment.student_id, notebook.id, assignment.id, assignment.timestamp)
            .add_columns(assignment.extension, notebook.late_submission_penalty)
            .where(notebook.assignment_id == assignment.id)
            .where(notebook.notebook_id == self._notebook_id)
            .where(assignment.assignment_id == self._assignment_id)
        )
        by_student = {row[0]: SubmissionRows(*row[1:]) for row in self.connection.execute(query)}
        by_id = {submission.id: submission for submission in by_student.values()}
        for grade_id, row in self._read_rows(GRADE, self.graded_cell_ids):
            if submission := by_id.get(row[1]):
                submission.grades[grade_id] = GradeRow(row[0], *row[3:])
        for grade_id, row in self._read_rows(COMMENT, self.commented_cell_ids):
            if submission := by_id.get(row[1]):
                submission.comments[grade_id] = CommentRow(row[0], *row[3:])
        return by_student

    def add_submission(self, student: str, name: str) -> SubmissionRows:
        """Insert a student's submission, without grades or comments."""
        # `nbgrader export` writes a name into its CSV file without quoting it.
        unquoted = escape_formula(" ".join(re.split(r'[\s,"]+', name)).strip())
        last_name = unquoted.encode(errors="replace").decode() if name != student else None
        self._find_or_insert(STUDENT, {"id": student}, last_name=last_name)
        assignment_id = self._find_or_insert(
            SUBMITTED_ASSIGNMENT, {"assignment_id": self._assignment_id, "student_id": student}
        )
        notebook_id = self._find_or_insert(
            SUBMITTED_NOTEBOOK, {"notebook_id": self._notebook_id, "assignment_id": assignment_id}
        )
        return SubmissionRows(notebook_id, assignment_id)

    def update_submission(
        self,
        submission: SubmissionRows,
        timestamp: datetime | None,
        penalty: float | None,
        grades: Mapping[str, GradeRow],
        comments: Mapping[str, CommentRow],
    ) -> None:
        """Write the values that differ from those in `submission`, and update it to match."""
        if timestamp != submission.timestamp:
            update = SUBMITTED_ASSIGNMENT.update().filter_by(id=submission.assignment_id)
            self.connection.execute(update, {"timestamp": timestamp})
        if penalty != submission.penalty:
            update = SUBMITTED_NOTEBOOK.update().filter_by(id=submission.id)
            self.connection.execute(update, {"late_submission_penalty": penalty})
        submission.timestamp, submission.penalty = timestamp, penalty
        self._write_rows(GRADE, self.graded_cell_ids, submission.id, submission.grades, grades)
        self._write_rows(
            COMMENT, self.commented_cell_ids, submission.id, submission.comments, comments
        )

    @cached_property
    def _late_plugin(self) -> Any:
        from nbgrader.preprocessors import AssignLatePenalties  # slow to import

        preprocessor = AssignLatePenalties(config=self.course.config)
        preprocessor.init_plugin()
        return preprocessor.plugin_inst

    def _read_cells(self, tables: list[sql.TableClause]) -> list[sql.Row]:
        in_notebook = CELL.c.notebook_id == self._notebook_id
        queries = (select(CELL.c.name, t).where(in_notebook, CELL.c.id == t.c.id) for t in tables)
        return [cell for query in queries for cell in self.connection.execute(query)]

    def _read_rows(self, table: Any, cell_ids: dict[str, str]) -> list[tuple[str, sql.Row]]:
        grade_ids = {cell_id: grade_id for grade_id, cell_id in cell_ids.items()}
        rows = self.connection.execute(select(table).where(table.c.cell_id.in_(grade_ids))).all()
        return [(grade_ids[row[2]], row) for row in rows]

    def _find_or_insert(self, table: Any, where: dict[str, str], **defaults: Any) -> str:
        row_id = self.connection.scalar(_select_id(table, *where), where)
        if row_id is None:
            row = {"id": uuid4().hex} | where | defaults
            self.connection.execute(table.insert(), row)
            row_id = row["id"]
        return row_id

    def _write_rows(
        self,
        table: Any,
        cell_ids: Mapping[str, str],
        notebook_id: str,
        current: dict[str, Any],
        expected: Mapping[str, Any],
    ) -> None:
        """Insert or update the `expected` rows that differ from `current`, by grade id."""
        updates, inserts = [], []
        for grade_id, row in expected.items():
            existing = current.get(grade_id)
            if existing and existing[1:] == row[1:]:
                continue
            current[grade_id] = row = row._replace(id=existing.id if existing else uuid4().hex)
            values = row._asdict()
            if existing:
                updates.append({"row_id": values.pop("id"), **values})
            else:
                inserts.append(
                    {"notebook_id": notebook_id, "cell_id": cell_ids[grade_id], **values}
                )
        if updates:
            self.connection.execute(table.update().filter_by(id=sql.bindparam("row_id")), updates)
        if inserts:
            self.connection.execute(table.insert(), inserts)


@cache
def _select_id(table: Any, *column_names: str) -> sql.Select:
    """Return a query for a row's id, with a parameter for each of `column_names`."""
    return select(table.c.id).filter_by(**{name: sql.bindparam(name) for name in column_names})


def load_gradebooks(connection: sql.Connection, course: Course) -> dict[Level, AssignmentGradebook]:
    """Return the gradebook of each level that was ever released; other assignments are ignored."""
    query = (
        select(NOTEBOOK.c.name, NOTEBOOK.c.id, ASSIGNMENT.c.id, ASSIGNMENT.c.duedate)
        .where(NOTEBOOK.c.assignment_id == ASSIGNMENT.c.id)
        .where(ASSIGNMENT.c.name == NOTEBOOK.c.name)
    )
    rows = {row[0]: row[1:] for row in connection.execute(query)}
    return {
        level: AssignmentGradebook(connection, course, level, rows[get_notebook_name(level)])
        for level in course.available.lessons
        if get_notebook_name(level) in rows
    }
