"""Running a repaired notebook in the sandbox, and judging its answers outside.

When a cell crashes, hangs or exceeds a limit, its process is killed and the notebook is run again
in a new one, which stops that cell just before the failing statement. A crash then has the effect
of an exception, on every platform, and a notebook that does not crash is run once.

The first pass sends requests in batches, since two processes that alternate evict each other from
the CPU's caches. Later passes send one at a time, which shows the cell that exceeds a limit.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, get_args

from nbformat import NotebookNode

from cfteach.answers.kinds.base import ValueKind
from cfteach.answers.verdict import Kind, Status, Verdict
from cfteach.course.autograding import outputs
from cfteach.course.autograding.demos import count_required_statements
from cfteach.course.autograding.master import Master
from cfteach.course.autograding.outputs import Output
from cfteach.course.autograding.repair import Author
from cfteach.course.notes import MAX_LISTED_ITEMS, Note
from cfteach.course.sandbox import limits
from cfteach.course.sandbox.launch import Message, ProcessStopped, Sandbox
from cfteach.curriculum.part import Part
from cfteach.notebook.cells import (
    Role,
    find_marked_part_id,
    get_grade_id,
    get_role,
    is_answer,
    is_test,
    make_answer_id,
    split_start_cell,
)
from cfteach.notebook.givens import explain_altered_givens

ANSWER_RAISED = Verdict(
    "incorrect",
    "Your cell stopped with an error. To see it, restart the kernel and run all cells.",
)
MAX_MODULE_NAME_LENGTH = 60

_ReplyHandler = Callable[[int, Message], None]


class _QueuedRequest(NamedTuple):
    cell_index: int
    request: Message
    handle_reply: _ReplyHandler


@dataclass
class Execution:
    """The result of one pass through a notebook. The dicts are keyed by cell index."""

    student: str  # the STUDENT that selected the givens
    outputs: dict[int, list[Output]] = field(default_factory=dict)
    finished: set[int] = field(default_factory=set)  # cells that ran to their end
    parts: dict[int, Part] = field(default_factory=dict)  # by test cell, as are the next two
    answers: dict[int, Any] = field(default_factory=dict)  # as captured
    verdicts: dict[int, Verdict] = field(default_factory=dict)
    reported_verdicts: dict[int, Verdict] = field(default_factory=dict)  # untrusted; no credit
    missing_modules: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    remaining_output_bytes: int = limits.NOTEBOOK_OUTPUT_BYTES


@dataclass
class Runner:
    """Runs one notebook, restarting it after each crash."""

    cells: list[NotebookNode]
    master: Master
    student: str = ""  # used if no cell sets STUDENT
    authors: Sequence[Author] = ()  # of each cell; by default the course wrote them all
    runs_demos: bool = False  # whether to run the lesson's pictures and demos in full
    resets_givens: bool = False  # whether to assign the givens again before each answer
    forces_student: bool = False  # whether `student` overrides the notebook's STUDENT
    stops: dict[int, ProcessStopped] = field(default_factory=dict)  # by cell index

    def run(self, sandbox: Sandbox, files: Mapping[Path, Path]) -> Execution:
        """Return the last pass. `files` maps paths in the scratch directory to files to copy."""
        self.demo_limits = {} if self.runs_demos else count_required_statements(self.cells)
        self.remaining_seconds = self.master.cell_seconds * limits.NOTEBOOK_CELL_TIMEOUTS
        for restart_count in range(limits.RESTART_COUNT + 1):
            self.execution, self.is_batched = Execution(self.student), not restart_count
            self.queue: list[_QueuedRequest] = []
            self.unjudged: dict[int, Message] = {}  # replies with an answer, by test cell
            try:
                with sandbox.start_process(files) as self.process:
                    self._run_cells()
                    self._capture_late_answers()
                break
            except ProcessStopped as stop:
                if stop.is_timeout or not self.is_batched:
                    self._record_stop(stop)
            if self.remaining_seconds <= 0:
                self.execution.notes.append(Note("notebook_timeout"))
                break
        else:
            self.execution.notes.append(Note("too_many_crashes"))
        self._judge_answers()
        self.execution.notes[:0] = self._describe_stops()
        return self.execution

    def _record_stop(self, stop: ProcessStopped) -> None:
        # If the same cell fails again, run at least one statement fewer next time.
        if previous := self.stops.get(self.current_index):
            stop.statement_count = min(stop.statement_count, previous.statement_count - 1)
        self.stops[self.current_index] = stop

    def _describe_stops(self) -> list[Note]:
        """Return notes on the first few stopped cells, timeouts first."""
        stops = sorted(self.stops.items(), key=lambda item: not item[1].is_timeout)
        return [
            Note(
                "cell_timeout" if stop.is_timeout else "cell_crashed",
                {"cell": get_grade_id(self.cells[index]) or str(index + 1), "cause": str(stop)},
            )
            for index, stop in stops[:MAX_LISTED_ITEMS]
        ]

    def _run_cells(self) -> None:
        """Run the cells, and capture each part's answer at its test cell."""
        given_indices = []
        for index, cell in enumerate(self.cells):
            if cell["cell_type"] != "code":
                continue
            role = get_role(cell)
            if role is Role.GIVEN:
                given_indices.append(index)
            elif self.resets_givens and is_answer(cell):
                for given_index in given_indices:
                    self._execute_cell(given_index, Role.GIVEN)
            if part := self.master.find_tested_part(cell):
                self.execution.parts[index] = part
                self._capture_answer(index)
            elif self._should_run(index, role):
                self._execute_cell(index, role)
        self._flush_requests()

    def _capture_late_answers(self) -> None:
        """Capture each unanswered part again, since its answer may be assigned further down."""
        self._judge_answers()
        parts, verdicts = self.execution.parts, self.execution.verdicts
        indices = [index for index in parts if verdicts[index].status == "unanswered"]
        for index in indices:
            self._capture_answer(index)
        self._flush_requests()
        self._judge_answers()
        for index in indices:
            if verdicts[index].status == "unanswered" and self._has_answer_raised(parts[index]):
                verdicts[index] = ANSWER_RAISED

    def _has_answer_raised(self, part: Part) -> bool:
        """Return True if the student filled in the part's cell, and it did not run to its end."""
        answer_id = make_answer_id(part.id)
        return any(
            index not in self.execution.finished and get_grade_id(self.cells[index]) == answer_id
            for index, author in enumerate(self.authors)
            if author is Author.STUDENT
        )

    def _should_run(self, index: int, role: Role) -> bool:
        if self.authors and self.authors[index] is Author.PLACEHOLDER:
            return False
        # The progress cell would not see the verdicts, which are computed outside the sandbox.
        return role not in (Role.SETUP, Role.PROGRESS)

    def _execute_cell(self, index: int, role: Role) -> None:
        cell, stop = self.cells[index], self.stops.get(index)
        max_statements = max(0, stop.statement_count - 1) if stop else self.demo_limits.get(index)
        request = {"method": "run_cell", "source": cell["source"], "max_statements": max_statements}
        if max_statements == 0:
            self._store_outputs(index, {})
        elif role is Role.START:
            self._execute_start_cell(index, request)
        else:
            if get_grade_id(cell) in self.master.hidden_grade_ids:
                self._flush_requests()  # or earlier cells could read this one, and print it
            self._queue_request(index, request, self._store_outputs)
        if is_test(cell) and (part_id := find_marked_part_id(cell)):
            request = {"method": "get_verdict", "part_id": part_id}
            self._queue_request(index, request, self._store_reported_verdict)

    def _execute_start_cell(self, index: int, request: Message) -> None:
        """Run the start cell at once, since later requests depend on the STUDENT it reports."""

        def store_student(index: int, reply: Message) -> None:
            self._store_outputs(index, reply)
            if isinstance(reply.get("student"), str):
                self.execution.student = reply["student"]

        before, after = split_start_cell(self.cells[index]) or ("", "")  # the instructor's lines
        request |= {
            "method": "run_start_cell",
            "source": "\n".join([before, self.master.start, after]),
            "student": self.student,
            "is_forced": self.forces_student,
        }
        self._queue_request(index, request, store_student)
        self._flush_requests()

    def _store_outputs(self, index: int, reply: Message) -> None:
        execution = self.execution
        cell_outputs = outputs.sanitize_outputs(reply.get("outputs"), index + 1)
        execution.remaining_output_bytes -= len(json.dumps(cell_outputs))
        if execution.remaining_output_bytes < 0:
            cell_outputs = outputs.truncate_outputs(
                cell_outputs if is_test(self.cells[index]) else cell_outputs[-1:]
            )
        if stop := self.stops.get(index):
            cell_outputs.append(outputs.make_error_output("Stopped", f"This cell {stop}."))
        elif reply.get("finished") is True:
            execution.finished.add(index)
        execution.outputs[index] = cell_outputs

    def _store_reported_verdict(self, index: int, reply: Message) -> None:
        """Record the sandbox's verdict on a part that only the notebook defines, for display."""
        if index in self.execution.finished and reply.get("status") in get_args(Status):
            message = outputs.sanitize_text(reply.get("message"))
            self.execution.reported_verdicts[index] = Verdict(reply["status"], message)

    def _capture_answer(self, index: int) -> None:
        """Request the answer to the part whose test cell is at `index`."""
        if stop := self.stops.get(index):
            message = f"When it was checked, your answer {stop}."
            self.execution.verdicts[index] = Verdict("incorrect", message)
            return
        part = self.execution.parts[index]
        request: Message = {"given_names": self.master.visible_givens[part.id]}
        if isinstance(self._get_kind(part), ValueKind):  # the sandbox then needs no reference
            request |= {"method": "capture_value", "variable": part.variable}
        else:
            request |= {"method": "capture_part", "part_id": part.id}
            request |= {"student": self.execution.student, "course": self.master.code}
        self._queue_request(index, request, self.unjudged.__setitem__)

    def _judge_answers(self) -> None:
        """Record a verdict on each answer that has been captured since the last call."""
        execution = self.execution
        for index, reply in self.unjudged.items():
            part, answer = execution.parts[index], reply.get("captured")
            verdict = self._get_kind(part).judge(answer)
            if isinstance(altered := reply.get("altered"), list):
                names = [name for name in self.master.visible_givens[part.id] if name in altered]
                verdict = explain_altered_givens(verdict, names)
            execution.answers[index], execution.verdicts[index] = answer, verdict
        self.unjudged.clear()

    def _get_kind(self, part: Part) -> Kind:
        master = self.master
        return part.get_kind(master.curriculum.get_givens(self.execution.student, master.code))

    def _queue_request(self, index: int, request: Message, handle_reply: _ReplyHandler) -> None:
        self.queue.append(_QueuedRequest(index, request, handle_reply))
        if not self.is_batched:
            self._flush_requests()

    def _flush_requests(self) -> None:
        """Send the queued requests as one batch, and pass each reply to its handler."""
        batch, self.queue = self.queue, []
        requests, start_time = [queued.request for queued in batch], self.process.elapsed_seconds
        replies = self.process.send_requests(
            requests, self.master.cell_seconds, self.remaining_seconds
        )
        try:
            for self.current_index, _, handle_reply in batch:
                reply = next(replies)
                handle_reply(self.current_index, reply)
                if isinstance(modules := reply.get("missing_modules"), list):
                    self.execution.missing_modules = _sanitize_module_names(modules)
        finally:
            self.remaining_seconds -= self.process.elapsed_seconds - start_time


def _sanitize_module_names(names: list[Any]) -> list[str]:
    return [
        name[:MAX_MODULE_NAME_LENGTH]
        for name in map(str, names[:MAX_LISTED_ITEMS])
        if name.replace(".", "_").isidentifier()
    ]
