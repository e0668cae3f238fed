"""The work on one submission that needs no database, and so runs in a worker process."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from nbformat import NotebookNode

from cfteach.answers.kinds.base import ValueKind
from cfteach.course.autograding import outputs
from cfteach.course.autograding.master import Master
from cfteach.course.autograding.scoring import Scored
from cfteach.course.autograding.versions import (
    ReleasedMasters,
    build_released_masters,
    score_against_releases,
)
from cfteach.course.files import read_json, write_atomically
from cfteach.course.grading.answers import compute_credit, digest_answers
from cfteach.course.grading.gradebook import load_gradebooks
from cfteach.course.grading.releases import build_master, read_handouts
from cfteach.course.layout import Course
from cfteach.course.notes import Note
from cfteach.course.records import AutogradeResult
from cfteach.course.reports.feedback_page import preload_feedback, write_feedback
from cfteach.course.results import Result
from cfteach.course.sandbox.launch import Sandbox
from cfteach.course.sandbox.side_files import RECEIPT_FILES
from cfteach.course.store import open_store
from cfteach.curriculum.level import Level
from cfteach.errors import CourseError
from cfteach.notebook import cells
from cfteach.notebook.notebook_file import UnreadableNotebook, parse_notebook
from cfteach.notebook.verdicts import format_verdict, render_verdict

STILL_CAPTION = "*This picture is drawn for the running example. Your own numbers may differ.*"
_read_stills = cache(read_json)


class ExecutedNotebook(NamedTuple):
    """The two blobs of an AutogradeResult."""

    content: bytes  # the notebook as Formgrader gets it, with students' Markdown sanitized
    raw_sources: bytes | None  # JSON: the source of each sanitized cell as typed, by cell index

    def parse_as_typed(self) -> NotebookNode:
        notebook = json.loads(self.content, object_hook=NotebookNode)
        for index, source in json.loads(self.raw_sources or b"{}").items():
            notebook.cells[int(index)].source = source
        return notebook


@dataclass(frozen=True)
class Jobs:
    """The context that workers share, with a method for each kind of job."""

    course: Course
    masters: Mapping[Level, Master]
    released_masters: Mapping[Level, ReleasedMasters]
    sandbox: Sandbox

    def __reduce__(self) -> tuple:
        """A curriculum cannot be pickled, so a spawned worker loads its own."""
        return _reload_jobs, (self.course.root, list(self.masters), self.sandbox)

    def preload_levels(self, levels: Collection[Level]) -> None:
        """Load what the jobs need once, before the fork, while the sandbox preloads too."""
        for level in levels:
            self.sandbox.preload(level)
        for level in levels:
            preload_feedback(self.masters[level].restored_cells)
        for part in (part for level in levels for part in self.masters[level].parts.values()):
            with suppress(Exception):  # a custom part; grading will report its fault
                kind = part.get_kind(self.course.curriculum.get_givens())
                if isinstance(kind, ValueKind):
                    mistake = next(iter(kind.declared), None)
                    render_verdict(kind.check(mistake.value if mistake else kind.reference))

    def autograde_attempt(
        self, level: Level, inputs: AutogradeResult, content: bytes, side_files: Mapping[str, bytes]
    ) -> tuple[AutogradeResult, ExecutedNotebook | None]:
        """Run and score the notebook `content`; return `inputs` with the outcome filled in."""
        try:
            scored, release = self._score_notebook(level, inputs, content, side_files)
            executed = _serialize_notebook(scored, self.masters[level])
        except UnreadableNotebook as error:
            return replace(inputs, failure=Note("not_gradable", {"cause": str(error)})), None
        except (CourseError, OSError):
            raise  # the fault is in the course or the machine, so it would affect everyone
        except Exception as error:
            return replace(inputs, failure=Note("grader_error", {"cause": f"{error!r:.200}"})), None
        credits = {p.grade_id: compute_credit(p.score, p.max_score) for p in scored.parts}
        # Only a value has a reading. A function's captured results depend on cfteach's trials.
        values = {
            grade_id: json.dumps(scored.answers.get(grade_id), sort_keys=True)
            for grade_id, verdict in scored.verdicts.items()
            if verdict.reading
        }
        answer_ids = {cells.get_grade_id(cell) for cell in scored.cells if cells.is_answer(cell)}
        result = replace(
            inputs,
            parts=scored.parts,
            answers=digest_answers(scored.cells, credits, values),
            blank=tuple(sorted(answer_ids - scored.filled)),
            variant=scored.variant,
            notes=scored.notes,
            release=release,
        )
        return result, executed

    def write_student_files(
        self, result: Result, executed: ExecutedNotebook | None, stills_path: Path
    ) -> str | None:
        """Write a student's autograded notebook and feedback page.

        Returns the error if the page could not be rendered, and otherwise None.
        """
        assert result.level is not None
        notebook_path = self.course.get_autograded_path(result.student, result.level)
        page_path = self.course.get_feedback_path(result.student, result.level)
        submitted_directory = self.course.submitted / result.student / notebook_path.parent.name
        if executed:
            master = self.masters.get(result.level)
            for name, original in master.files.items() if master else ():
                write_atomically(notebook_path.parent / name, original.read_bytes())
            _copy_receipts(submitted_directory, notebook_path.parent)
            write_atomically(notebook_path, executed.content)
        try:
            notebook = executed.parse_as_typed() if executed else NotebookNode(cells=[])
            _add_comments_and_stills(notebook, result, _read_stills(stills_path))
            write_feedback(page_path, notebook, result, self.course.curriculum)
        except CourseError:
            raise  # a write failed
        except Exception as error:  # no submission stops the batch
            return f"{error!r:.200}"
        _copy_receipts(submitted_directory, page_path.parent)
        return None

    def _score_notebook(
        self, level: Level, inputs: AutogradeResult, content: bytes, side_files: Mapping[str, bytes]
    ) -> tuple[Scored, str]:
        with TemporaryDirectory(dir=self.sandbox.home) as directory:
            files = {Path(name): Path(directory, str(i)) for i, name in enumerate(side_files)}
            for path, data in zip(files.values(), side_files.values(), strict=True):
                path.write_bytes(data)
            master, released = self.masters[level], self.released_masters[level]
            return score_against_releases(
                parse_notebook(content),
                master,
                released,
                self.sandbox,
                files,
                inputs.variant_override,
            )


def _reload_jobs(root: Path, levels: list[Level], sandbox: Sandbox) -> Jobs:
    with open_store(course := Course(root)) as store:
        gradebooks = load_gradebooks(store.connection, course)
        masters = {level: build_master(course, level, gradebooks[level]) for level in levels}
        released = {n: build_released_masters(masters[n], read_handouts(store, n)) for n in levels}
    return Jobs(course, masters, released, sandbox)


def _serialize_notebook(scored: Scored, master: Master) -> ExecutedNotebook:
    """Add verdicts and scores to the test cells, as nbgrader expects, and sanitize Markdown."""
    scores = {part.grade_id: part.score for part in scored.parts}
    typed_sources = [cell["source"] for cell in scored.cells]
    for cell in (cell for cell in scored.cells if cell["cell_type"] == "code"):
        if verdict := scored.verdicts.get(grade_id := cells.get_grade_id(cell)):
            card = {
                "text/plain": format_verdict(verdict, final=True),
                "text/html": render_verdict(verdict, final=True),
            }
            score = {"text/plain": repr(float(scores[grade_id]))}
            cell.outputs = [
                outputs.make_display_output(card, cfteach="verdict"),
                outputs.make_result_output(score, cell.execution_count),
            ]
    for cell in scored.written_by_student:
        if cell.cell_type == "markdown":
            outputs.sanitize_cell(cell)
    raw_sources = {
        i: text for i, text in enumerate(typed_sources) if text != scored.cells[i]["source"]
    }
    metadata = master.release.metadata
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": metadata, "cells": scored.cells}
    return ExecutedNotebook(
        json.dumps(notebook, ensure_ascii=False).encode(errors="replace"),
        json.dumps(raw_sources).encode() if raw_sources else None,
    )


def _add_comments_and_stills(notebook: NotebookNode, result: Result, stills: Mapping) -> None:
    for cell in notebook.cells:
        if comment := result.cell_comments.get(cells.get_grade_id(cell)):
            cells.get_grading_metadata(cell)["comment"] = comment
        bundles = stills.get(cell.get("id"))
        if not bundles or not cells.is_demo(cell):
            continue
        if result.variant and cells.is_picture(cell):
            bundles = [*bundles, {"text/markdown": STILL_CAPTION}]
        if not any(output["output_type"] == "error" for output in cell.outputs):
            cell.outputs = [outputs.make_display_output(data, cfteach="still") for data in bundles]


def _copy_receipts(source_directory: Path, target_directory: Path) -> None:
    for name in RECEIPT_FILES:
        source = source_directory / name
        if source.is_file() and not source.is_symlink():
            write_atomically(target_directory / name, source.read_bytes())
        else:
            (target_directory / name).unlink(missing_ok=True)
