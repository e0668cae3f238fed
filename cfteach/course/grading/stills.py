"""The outputs of a lesson's pictures and demos, computed once for all feedback pages."""

import json
from contextlib import suppress
from multiprocessing.process import BaseProcess
from pathlib import Path

from cfteach.course.autograding.running import Runner
from cfteach.course.files import PRIVATE, compute_digest, digest_package, write_atomically
from cfteach.course.grading import pool
from cfteach.course.grading.releases import build_handout_master
from cfteach.course.layout import Course
from cfteach.course.sandbox.launch import Sandbox
from cfteach.curriculum.level import Level
from cfteach.errors import CourseError
from cfteach.notebook import cells


class StillsCache:
    """A file for each level, which a background process writes while grading goes on."""

    def __init__(self, course: Course, sandbox: Sandbox) -> None:
        self.course, self.sandbox = course, sandbox
        self._paths: dict[Level, Path] = {}
        self._processes: dict[Level, BaseProcess] = {}

    def start_drawing(self, level: Level) -> None:
        """Start to write the file of `level`, unless it is up to date. Idempotent."""
        if level in self._paths:
            return
        version = compute_digest(digest_package(), self.course.get_handout_path(level))[:16]
        self._paths[level] = path = self.course.root / PRIVATE / "stills" / f"{version}.json"
        if not path.exists():
            arguments = self.course.root, level, self.sandbox, path
            self._processes[level] = pool.start_process(_draw_in_background, *arguments)

    def wait_for_file(self, level: Level) -> Path:
        """Return the path of the finished file: JSON with the MIME bundles by cell id."""
        self.start_drawing(level)
        if process := self._processes.pop(level, None):
            process.join()
        if not self._paths[level].exists():  # again, so that any error is raised here
            _draw_stills(self.course, level, self.sandbox, self._paths[level])
        return self._paths[level]

    def close(self) -> None:
        """Kill the processes whose files were not needed."""
        for process in self._processes.values():
            process.kill()
            process.join()


def _draw_in_background(root: Path, level: Level, sandbox: Sandbox, path: Path) -> None:
    with suppress(CourseError, OSError):
        _draw_stills(Course(root), level, sandbox, path)


def _draw_stills(course: Course, level: Level, sandbox: Sandbox, path: Path) -> None:
    master = build_handout_master(course, level)
    lesson_cells = [cell for cell in master.restored_cells if not cells.is_test(cell)]
    execution = Runner(lesson_cells, master, runs_demos=True).run(sandbox, master.files)
    stills = {
        cell.id: [
            output.get("data") or {"text/plain": output["text"]}
            for output in execution.outputs.get(index, [])
            if output["output_type"] != "error"
        ]
        for index, cell in enumerate(lesson_cells)
        if cells.is_demo(cell)
    }
    write_atomically(path, json.dumps(stills))
