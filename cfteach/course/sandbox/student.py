"""The request handler in a student's process. A batch of requests is one line of JSON.

Each reply is a line of JSON, and an empty line is sent between two statements. Nothing here is
trusted once a cell has run.
"""

import gc
import json
import os
import shutil
import sys
import tempfile
import traceback
from collections.abc import Callable
from itertools import chain, count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.random import seed  # here, or each forked process would import it again

import cfteach
from cfteach.answers.capture import capture_answer
from cfteach.course.sandbox.shell import Shell
from cfteach.curriculum.level import Level
from cfteach.levels import get_givens, load_curriculum
from cfteach.notebook import api, session
from cfteach.notebook.givens import find_altered_givens


def enter_scratch_directory(scratch: Path) -> None:
    """Make `scratch` the working, home and temporary directory, and add it to `sys.path`."""
    os.chdir(scratch)
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)
    sys.path.append(str(scratch))
    seed()  # or every forked process would draw the same numbers


def reject_subprocesses(event: str, _: object) -> None:
    """An audit hook that blocks subprocesses, so that unconfined and confined marks agree."""
    if event in {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork"}:
        raise PermissionError("Other programs are not run in grading.")


class MissingModuleRecorder:
    """The last finder on `sys.meta_path`. It records what the student's code fails to import."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.scratch = str(Path.cwd())

    def find_spec(self, name: str, *_: object) -> None:
        importers = (frame.f_globals for frame, _ in traceback.walk_stack(sys._getframe(1)))
        importer = next(g for g in importers if "importlib" not in str(g.get("__name__")))
        is_side_file = str(importer.get("__file__")).startswith(self.scratch)
        if (is_side_file or importer.get("__name__") == "__main__") and name not in self.names:
            self.names.append(name)


class Server:
    """Dispatches each request, {"method": name, **arguments}, to the method of that name."""

    def __init__(self, shell: Shell, replies: BinaryIO) -> None:
        self.shell, self.replies = shell, replies
        self.missing_modules = MissingModuleRecorder()

    def serve(self, requests: BinaryIO) -> None:
        gc.enable()
        sys.modules["pip"] = None  # type: ignore[assignment]
        # Changing a file's mode or times is denied, which would make shutil's copies fail.
        shutil.copymode = shutil.copystat = lambda *_, **__: None
        sys.meta_path.append(self.missing_modules)
        # With these defined, an error in the first cell affects that cell only.
        self.shell.user_ns.update(STUDENT="", np=np, cf=cfteach, cfteach=cfteach)
        self._send_line(json.dumps({"pid": os.getpid()}))
        for request in chain.from_iterable(map(json.loads, requests)):
            reply = getattr(self, request.pop("method"))(**request)
            self._send_line(json.dumps(reply | {"missing_modules": self.missing_modules.names}))

    def run_cell(self, source: str, max_statements: int | None = None) -> dict[str, Any]:
        """Run a cell, or only its first `max_statements` statements."""
        statement_numbers = count(1)

        def report_statement() -> bool:
            if (number := next(statement_numbers)) > 1:
                self._send_line("")
            return max_statements is None or number <= max_statements

        finished = self.shell.execute_cell(source, report_statement)
        return {"finished": finished, "outputs": self.shell.outputs}

    def run_start_cell(
        self, source: str, student: str, is_forced: bool, max_statements: int | None = None
    ) -> dict[str, Any]:
        """Run the cell that selects the givens, and report the STUDENT that selected them.

        `student` is used if no cell has set STUDENT, or if `is_forced`.
        """
        if is_forced or not self.shell.user_ns.get("STUDENT"):
            self.shell.user_ns["STUDENT"] = student
        return self.run_cell(source, max_statements) | {"student": session.current.student}

    def capture_value(self, variable: str, given_names: list[str]) -> dict[str, Any]:
        """Serialize an answer that is a value."""
        return self._report_answer(capture_answer, variable, given_names)

    def capture_part(
        self, part_id: str, student: str, course: str, given_names: list[str]
    ) -> dict[str, Any]:
        """Serialize any other answer, such as a function's results on its part's cases."""
        part = api.find_automatic_part(part_id)
        kind = part.get_kind(session.current.curriculum.get_givens(student, course))
        return self._report_answer(kind.capture, part.variable, given_names)

    def get_verdict(self, part_id: str) -> dict[str, Any]:
        """Report the status and message of this process's latest verdict on a part, if any."""
        verdict = session.current.verdicts.get(part_id)
        return {"status": verdict.status, "message": verdict.message} if verdict else {}

    def _report_answer(
        self, capture: Callable[[object], Any], variable: str, given_names: list[str]
    ) -> dict[str, Any]:
        """Report an answer, and which of the givens in `given_names` have other values now."""
        namespace = self.shell.user_ns
        return {
            "captured": capture(namespace.get(variable, ...)),
            "altered": find_altered_givens(session.current.givens, given_names, namespace),
        }

    def _send_line(self, line: str) -> None:
        self.replies.write(line.encode() + b"\n")
        self.replies.flush()


def preload_lesson(shell: Shell, level: Level, blank_path: Path) -> None:
    """Run the blank notebook once, so that forked processes inherit its imports and caches."""
    for cell in json.loads(blank_path.read_bytes())["cells"]:
        if cell["cell_type"] == "code" and "picture" not in cell["metadata"].get("tags", ()):
            shell.execute_cell("".join(cell["source"]), lambda: True)
    for part in load_curriculum().get_lesson(level).parts:
        kind = part.get_kind(get_givens())
        kind.capture(kind.reference)
    shell.reset()
    session.current = session.Session()
