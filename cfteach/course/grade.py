"""`cfteach grade`: from a download to marks, feedback and a class report."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from cfteach.course.sandbox.launch import open_sandbox
from cfteach.curriculum.level import Level


def grade_course(
    path: Path,
    course_directory: Path,
    *,
    unconfined: bool = False,
    jobs: int | None = None,
    gradebook: Path | None = None,
    levels: Sequence[Level] = (),
    resubmitted: bool = False,
    regrade: bool = False,
    include_pending: bool = False,
) -> None:
    """Import the submissions in `path`, then bring every mark and output up to date.

    Parameters
    ----------
    path : Path
        An LMS's download, a directory, a notebook, or the course's `submitted` directory.
    course_directory : Path
    unconfined : bool
        Run students' code without confinement.
    jobs : int, optional
        The number of worker processes; by default one per core.
    gradebook : Path, optional
        An LMS's export, to fill in.
    levels : sequence
        The levels that the download is for. They also limit `resubmitted` and `regrade`.
    resubmitted : bool
        Accept the attempts in `path` even if they score less or are from another assignment, and
        withdraw those that are later.
    regrade : bool
        Run stored attempts again.
    include_pending : bool
        Put pending marks and their feedback into the files to upload.

    Raises
    ------
    CourseError
        If an input is invalid, or after writing the outputs if a level could not be graded.
    """
    private = [Path(course_directory), Path(path), *filter(None, [gradebook])]
    with open_sandbox(confined=not unconfined, private=private) as sandbox:
        # These are slow to import, and the sandbox spends that time loading on another core.
        from cfteach.course.grading_run import GradingRun
        from cfteach.course.migrations import open_course
        from cfteach.course.store import open_store

        with open_course(course_directory) as course, open_store(course) as store:
            run = GradingRun(course, store, sandbox, course.parse_levels(levels), gradebook)
            with closing(run):
                run.import_submissions(Path(path), resubmitted)
                run.autograde(jobs, regrade)
                run.write_outputs(course_directory, include_pending)
