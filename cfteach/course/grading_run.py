"""The three steps of `cfteach grade`: import into the store, autograde, and write every output."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from cfteach.course.grading import attempts, history, submitted, summary
from cfteach.course.grading.batch import Batch
from cfteach.course.grading.bindings import bind_adjustments
from cfteach.course.grading.course_marks import CourseMarks
from cfteach.course.grading.exports import save_exports
from cfteach.course.grading.gradebook import AssignmentGradebook
from cfteach.course.grading.stills import StillsCache
from cfteach.course.layout import Course
from cfteach.course.lms.archive import DownloadedFile
from cfteach.course.lms.download import read_download
from cfteach.course.manual.merge import format_merge_report, merge_sheets
from cfteach.course.notes import summarize_list
from cfteach.course.records import Attempt
from cfteach.course.release.tailor import apply_settings
from cfteach.course.reports.outputs import load_export, write_outputs
from cfteach.course.results import Outcome
from cfteach.course.sandbox.launch import Sandbox
from cfteach.course.store import Store
from cfteach.course.terminal import print_lines, quote_path
from cfteach.curriculum.level import Level, format_level
from cfteach.errors import CourseError
from cfteach.formatting import format_count
from cfteach.notebook.cells import Role, get_grade_id, get_role, is_test, read_points
from cfteach.notebook.notebook_file import UnreadableNotebook, read_notebook


class GradingRun:
    """One run. Each step commits before it writes files, so a killed run can simply be repeated.

    Parameters
    ----------
    course : Course
    store : Store
    sandbox : Sandbox
    levels : sequence
        The values of --level.
    export_path : Path, optional
        The value of --gradebook. It is read at once, so that a wrong file wastes no time.
    """

    def __init__(
        self,
        course: Course,
        store: Store,
        sandbox: Sandbox,
        levels: Sequence[Level],
        export_path: Path | None,
    ) -> None:
        self.course, self.store, self.levels = course, store, levels
        self.marks = CourseMarks(course, store)
        self.sandbox, self.stills = sandbox, StillsCache(course, sandbox)
        self.has_prepared_level = False
        if export_path:
            self.marks.new_export = load_export(export_path, self.marks.exports)
        self.download_levels: tuple[Level, ...] = ()
        self.skipped_count = self.run_count = 0
        self.warnings: list[str] = []

    def import_submissions(self, path: Path, is_resubmitted: bool) -> None:
        """Import the changes in `submitted/` and then the download, in one transaction."""
        course, store, path = self.course, self.store, path.resolve()
        is_refresh = path == course.root or path.is_relative_to(course.submitted)
        with TemporaryDirectory(prefix="cfteach-") as spool:
            submitted.import_submitted(
                store, course, Path(spool), self.levels if is_refresh else (), self._prepare_level
            )
            if is_refresh:
                imported = self._list_latest_attempts(path)
            else:
                imported = self._import_download(path, Path(spool))
        if is_refresh and not store.get_all(Attempt):
            raise CourseError(f"There are no submissions in {path}.")
        if is_resubmitted:
            self._accept_attempts(imported)
        bind_adjustments(store, self.marks.adjustments)  # those that preceded any attempt
        self.warnings += self.marks.check_adjusted_students()
        store.commit()

        selector = self.marks.create_selector()
        submitted.write_submitted(store, course, map(selector.select_attempt, selector.histories))
        submitted.write_archive(store, course)

    def autograde(self, worker_count: int | None, is_regrade: bool) -> None:
        self.batch = Batch(self.marks, self.sandbox, self.stills, worker_count)
        regraded_levels = (self.levels or self.batch.master_digests) if is_regrade else ()
        self.run_count = self.batch.autograde(regraded_levels)
        self.warnings += [
            f"Warning: {format_level(level)} was edited, but is graded as last generated. "
            f"To apply the edit, run: cfteach build --course {quote_path(self.course.root)}"
            for level in self.batch.master_digests
            if _has_unreleased_edits(self.marks.gradebooks[level])
        ]

    def write_outputs(self, course_path: Path, include_pending: bool) -> None:
        """Write nbgrader's tables and all files. `course_path` is as the user typed it."""
        store, marks = self.store, self.marks
        marks.import_edits()  # only now, since Formgrader may be in use while notebooks run
        merge_report = merge_sheets(marks)
        computed = marks.write_tables()
        history.record_changes(store, marks.gradebooks, marks.adjustments, computed)
        store.commit()

        earlier_changes, changes = history.split_changes(store)
        outcome = Outcome(
            results=self.batch.write_student_files(computed),
            changes=changes,
            earlier=earlier_changes,
            notices=[*self.warnings, *merge_report.errors, *self.batch.errors],
            set_aside=attempts.list_skipped_files(store),
            levels=self.download_levels,
            identities=marks.adjustments.identities,
        )
        outputs = write_outputs(
            self.course, outcome, marks.exports, marks.new_export, include_pending
        )
        save_exports(store, outputs.exports)
        store.commit()

        print_lines(summary.format_overview(outcome.results, self.run_count))
        enabled_levels = {
            None,
            *self.course.curriculum.lessons,
        }  # a skipped level needs no settling
        enabled_results = [result for result in outcome.results if result.level in enabled_levels]
        print_lines(*summary.format_pending(enabled_results, course_path, include_pending))
        print_lines(*summary.format_new_notes(store, outcome.results))
        if self.skipped_count:
            files = format_count(self.skipped_count, "other file")
            print_lines(f"Not graded: {files}, named in the report.")
        if changes:
            print_lines("Changes to recorded marks:", *history.format_changes(changes))
        print_lines(*format_merge_report(merge_report, computed), *self.warnings, *outputs.lines)
        history.mark_changes_printed(store)  # last, so that a run that stops early lists them again
        store.commit()
        if errors := [*self.batch.errors, *filter(None, [outputs.error])]:
            raise CourseError("\n".join(map(str, errors)))

    def close(self) -> None:
        self.stills.close()

    def _prepare_level(self, file: DownloadedFile) -> None:
        """Load the first new notebook's level on another core, while the other files are read."""
        if self.has_prepared_level or file.level is None or not file.spool_path:
            return
        if not self.store.has_blob(file.spool_path.name):  # the name is the content's digest
            self.has_prepared_level = True
            self.sandbox.preload(file.level)
            self.stills.start_drawing(file.level)

    def _import_download(self, path: Path, spool_directory: Path) -> list[Attempt]:
        """Return the stored record of each attempt in the download."""
        store, roster_ids = self.store, self.marks.create_roster().list_identifiers()
        known = attempts.list_known(store)
        download = read_download(
            path,
            self.course,
            spool_directory,
            self.levels,
            known,
            (),
            roster_ids,
            self._prepare_level,
        )
        self.download_levels, self.skipped_count = download.levels, len(download.set_aside)
        imported = [
            attempts.add_attempt(store, attempts.build_attempt(store, submission))
            for submission in download.submissions
        ]
        for file in download.set_aside:
            attempts.add_skipped_file(store, file)
        return imported

    def _accept_attempts(self, imported: Sequence[Attempt]) -> None:
        """Make the `imported` attempts count, except where adjustments.toml chooses one."""
        for attempt in imported:
            attempts.accept_attempt(self.store, attempt)
        unchosen = [a for a in imported if self.marks.adjustments.get(a.key).attempt is None]
        if keys := attempts.reject_later_attempts(self.store, unchosen):
            students = summarize_list([student for student, _ in keys])
            self.warnings.append(
                f"Warning: --resubmitted withdrew work that is later than this download "
                f"({students}). To restore it, grade its own download again."
            )

    def _list_latest_attempts(self, path: Path) -> list[Attempt]:
        """Return the latest attempt of each directory in `submitted/` that `path` covers."""
        return [
            attempt_history.deliveries[-1]
            for key, attempt_history in attempts.load_histories(self.store).items()
            if (not self.levels or key[1] in self.levels)
            and (
                path == self.course.root
                or (directory := submitted.get_directory(self.course, key)).is_relative_to(path)
                or path.is_relative_to(directory)
            )
        ]


def _has_unreleased_edits(gradebook: AssignmentGradebook) -> bool:
    """Return True if a build would change the level's tests, parts or points."""
    course, level = gradebook.course, gradebook.level
    try:
        apply_settings(source := read_notebook(course.get_source_path(level)), course, level)
    except UnreadableNotebook:
        return False  # grading does not need the source
    except CourseError:
        return True  # the build will name the fault
    released_points = {task.id: task.points for task in course.curriculum.lessons[level].tasks}
    return read_points(source.cells, course.available) != released_points or any(
        gradebook.originals.get(get_grade_id(cell), [""])[0] != cell.source
        for cell in source.cells
        if is_test(cell) and get_role(cell) is Role.OTHER
    )
