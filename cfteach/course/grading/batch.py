"""Running the jobs for a whole course: autograding what is new, and refreshing students' files."""

import gc
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from cfteach.course.autograding.master import Master
from cfteach.course.autograding.versions import build_released_masters
from cfteach.course.files import compute_digest, digest_package, get_file_stamp
from cfteach.course.grading import pool, releases, review
from cfteach.course.grading.attempts import load_histories
from cfteach.course.grading.course_marks import CourseMarks
from cfteach.course.grading.jobs import ExecutedNotebook, Jobs
from cfteach.course.grading.marks import Mark
from cfteach.course.grading.stills import StillsCache
from cfteach.course.notes import Note
from cfteach.course.records import Attempt, AutogradeResult, Key
from cfteach.course.results import Result
from cfteach.course.sandbox.launch import Sandbox
from cfteach.course.store import Store
from cfteach.curriculum.level import Level
from cfteach.errors import CourseError

tqdm.monitor_interval = 0  # no thread, as workers are forked while a bar is showing

T = TypeVar("T")
RESULTS_PER_COMMIT = 20  # so that a killed run repeats little work


@dataclass(frozen=True)
class StudentFilesState:
    """Digest of what a student's autograded notebook and feedback page were written from."""

    digest: str = ""  # empty if there are no such files


class Batch:
    """The masters of the levels that have submissions, and the workers that use them.

    Attributes
    ----------
    errors : list of str
        About levels that cannot be graded. Their stored marks stand.
    """

    def __init__(
        self, marks: CourseMarks, sandbox: Sandbox, stills: StillsCache, worker_count: int | None
    ) -> None:
        self.marks, self.course, self.store = marks, marks.course, marks.store
        self.stills, self.worker_count = stills, worker_count or pool.count_cores()
        self.errors: list[str] = []
        masters = dict(self._load_masters())
        released = {
            level: build_released_masters(master, releases.read_handouts(self.store, level))
            for level, master in masters.items()
        }
        self.jobs = Jobs(self.course, masters, released, sandbox)
        self.master_digests = {
            level: releases.compute_master_digest(self.course, level, master.restored_cells)
            for level, master in masters.items()
        }
        self.store.commit()

    def autograde(self, regraded_levels: Collection[Level] = ()) -> int:
        """Run each attempt that a mark needs and that has no current result; return how many."""
        attempts = self._list_attempts_to_run(regraded_levels)
        self.jobs.preload_levels({each.level for each in attempts if each.level is not None})
        for level in self.master_digests:
            self.stills.start_drawing(level)

        def build_call(item: Attempt) -> pool.Call:
            side_files = {name: self.store.read_blob(d) for name, d in item.side_files.items()}
            content = self.store.read_blob(item.notebook or "")
            return Jobs.autograde_attempt, item.level, self._build_inputs(item), content, side_files

        finished = []
        for attempt, outcome in self._run_jobs("Grading", attempts, build_call):
            finished.append((attempt, outcome))
            if len(finished) == RESULTS_PER_COMMIT:
                self._store_outcomes(finished)
                finished = []
        self._store_outcomes(finished)
        return len(attempts)

    def write_student_files(self, marks: Mapping[Key, Mark]) -> list[Result]:
        """Bring `autograded/` and `feedback/` up to date; return the results of `marks`."""
        stills_paths = {level: self.stills.wait_for_file(level) for level in self.master_digests}
        states = self.store.get_states(StudentFilesState)
        scored = {key: mark for key, mark in marks.items() if mark.autograde}
        for key in [key for key, state in states.items() if state.digest and key not in scored]:
            for path in self._get_paths(key):
                _remove_directory(path.parent)
            self.store.set_state(key, StudentFilesState())

        def build_call(key: Key) -> pool.Call:
            run, result = scored[key].autograde, scored[key].result
            executed = read_executed_notebook(self.store, run) if run and run.notebook else None
            stills_path = stills_paths.get(key[1] or "", Path())
            return Jobs.write_student_files, result, executed, stills_path

        results = {key: mark.result for key, mark in marks.items()}
        stale = [key for key in scored if states.get(key) != self._digest_files(key, scored[key])]
        for key, error in self._run_jobs("Feedback", stale, build_call):
            if error:
                _remove_directory(self._get_paths(key)[1].parent)
                notes = (*results[key].notes, Note("no_feedback_page", {"cause": str(error)}))
                results[key] = replace(results[key], status="review", notes=notes)
            state = StudentFilesState("error") if error else self._digest_files(key, scored[key])
            self.store.set_state(key, state)
        self.store.commit()
        return list(results.values())

    def _load_masters(self) -> Iterator[tuple[Level, Master]]:
        """A level that the course has dropped keeps its marks, but nothing more is graded."""
        submitted_levels = {level for _, level in load_histories(self.store)}
        for level in filter(submitted_levels.__contains__, self.course.curriculum.lessons):
            gradebook = self.marks.gradebooks.get(level)
            try:
                yield level, releases.build_master(self.course, level, gradebook)
            except CourseError as error:
                self.errors.append(str(error))
                continue
            releases.record_release(self.store, self.course, level)

    def _list_attempts_to_run(self, regraded_levels: Collection[Level]) -> list[Attempt]:
        selector, attempts = self.marks.create_selector(), {}
        for key in (key for key in selector.histories if key[1] in self.master_digests):
            for attempt in (each for each in selector.list_contenders(key) if not each.failure):
                runs = selector.list_runs(attempt)
                if (
                    not runs
                    or attempt.level in regraded_levels
                    or runs[-1].master_digest != self._build_inputs(attempt).master_digest
                    or (review.may_score_higher_now(runs) and not selector.is_reviewed(attempt))
                ):
                    attempts[key, attempt.content_digest] = attempt
        return list(attempts.values())

    def _build_inputs(self, attempt: Attempt) -> AutogradeResult:
        variant = self.marks.adjustments.get(attempt.key).variant
        master_digest = self.master_digests[attempt.level or ""]
        return AutogradeResult(attempt.content_digest, master_digest, variant)

    def _store_outcomes(self, outcomes: Sequence[tuple[Attempt, Any]]) -> None:
        """Store in one short transaction, so that Formgrader never waits long."""
        for attempt, outcome in outcomes:
            key = attempt.key
            if isinstance(outcome, Exception):
                failure = Note("grader_error", {"cause": str(outcome)})
                outcome = replace(self._build_inputs(attempt), failure=failure), None
            result, executed = outcome
            if executed:
                raw_sources = executed.raw_sources and self.store.add_blob(executed.raw_sources)
                notebook = self.store.add_blob(executed.content)
                result = replace(result, notebook=notebook, raw_sources=raw_sources)
            if not result.failure or self.store.get(AutogradeResult, key)[-1:] != [result]:
                self.store.append(key, result)
        self.store.commit()

    def _get_paths(self, key: Key) -> tuple[Path, Path]:
        """Return the paths of a student's autograded notebook and feedback page."""
        student, level = key[0], key[1] or ""
        course = self.course
        return course.get_autograded_path(student, level), course.get_feedback_path(student, level)

    def _digest_files(self, key: Key, mark: Mark) -> StudentFilesState:
        notebook = mark.autograde and mark.autograde.notebook
        stamps = list(map(get_file_stamp, self._get_paths(key)))
        return StudentFilesState(compute_digest(digest_package(), notebook, mark.result, stamps))

    def _run_jobs(
        self, title: str, items: Sequence[T], build_call: Callable[[T], pool.Call]
    ) -> Iterator[tuple[T, Any]]:
        """Yield each item with its result, under a progress bar."""
        gc.freeze()  # so that workers share this process's memory instead of copying it
        with tqdm(
            desc=title, total=len(items), unit=" notebooks", disable=None if items else True
        ) as bar:
            for item_and_result in pool.run_calls(self.jobs, items, build_call, self.worker_count):
                bar.update()
                yield item_and_result
        gc.unfreeze()


def read_executed_notebook(store: Store, run: AutogradeResult) -> ExecutedNotebook:
    raw_sources = store.read_blob(run.raw_sources) if run.raw_sources else None
    return ExecutedNotebook(store.read_blob(run.notebook or ""), raw_sources)


def _remove_directory(directory: Path) -> None:
    """Remove a student's generated directory for one level, and its parent if that is empty."""
    if directory.is_dir():
        shutil.rmtree(directory)
        with suppress(OSError):
            directory.parent.rmdir()
