"""Read a download into submissions."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from cfteach.course.layout import Course, is_course_output
from cfteach.course.lms.archive import ArchiveReader, DownloadedFile, FileCallback
from cfteach.course.lms.base import SubmittedFile
from cfteach.course.lms.directories import DirectoryParser
from cfteach.course.lms.hand_in import HandIn
from cfteach.course.lms.recognition import OtherAssignments
from cfteach.course.lms.registry import find_downloads
from cfteach.course.lms.student_ids import StudentIndex
from cfteach.course.lms.submission import Download, KnownAttempt, SetAside, Submission
from cfteach.course.notes import Note
from cfteach.curriculum.level import Level, format_level, get_notebook_name
from cfteach.errors import CourseError

# If this many students all lack the requested level, --level is mistyped.
MIN_STUDENTS_TO_REFUSE_LEVEL = 3

ColumnLevels = Mapping[Level, tuple[Level, ...]]


def read_download(
    path: Path,
    course: Course,
    spool_directory: Path,
    levels: Sequence[Level] = (),
    known: Iterable[KnownAttempt] = (),
    skip: Collection[Path] = (),
    roster_ids: Collection[str] = (),
    on_spooled: FileCallback | None = None,
) -> Download:
    """Read an LMS's zip, a directory, a `submitted` tree or one notebook.

    Parameters
    ----------
    path
        The download, or `course.submitted`, where each directory is the student of that name.
    course
        The course, which is not changed.
    spool_directory
        An existing directory for copies of the notebooks and side files.
    levels
        The values of --level. By default, an LMS download's level is read from its notebooks.
    known
        The stored attempts, so that their students keep their ids.
    skip
        Resolved paths of files and directories that are not to be read.
    roster_ids
        The ids in the course's exports, which settle ambiguous file names.
    on_spooled
        Called with each notebook and side file as soon as it is read.

    Raises
    ------
    CourseError
        If `path` is missing, unreadable or too large, or if its level is unclear. A download other
        than `course.submitted` must hold at least one hand-in.
    """
    path, requested_levels = Path(path).resolve(), course.parse_levels(levels)
    is_submitted_tree = path == course.submitted
    if is_submitted_tree and not path.is_dir():
        return Download([], [], ())
    _check_path(path)

    directory_names = [child.name for child in course.submitted.glob("[!.]*") if child.is_dir()]
    skipped = {*skip, course.root}
    other_assignments = OtherAssignments.from_course(course)
    if is_submitted_tree:
        other_directories = other_assignments.directories
        skipped |= {path / name / other for name in directory_names for other in other_directories}
    reader = ArchiveReader(course.curriculum, other_assignments, spool_directory, on_spooled)
    files = reader.read_files(path, skipped)
    groups = _split_downloads(
        files, course, directory_names if is_submitted_tree else None, roster_ids
    )

    students, column_levels = StudentIndex(known, directory_names), _group_by_column(course)
    submissions: list[Submission] = []
    set_aside: list[SetAside] = []
    for group in groups:
        download_levels: Sequence[Level] = ()
        if any(each.origin.lms for each in group) or (requested_levels and not is_submitted_tree):
            download_levels = _select_levels(group, column_levels, requested_levels)
        default_level = None if is_submitted_tree else _find_default_level(group)
        senders = {each.origin.id for each in group}
        for student, sender_files in _split_hand_ins(group, students, download_levels):
            attempts = list(students.get_attempts(student))
            hand_in = HandIn(
                student, sender_files, download_levels, default_level, column_levels, attempts
            )
            set_aside += hand_in.list_set_aside()
            for submission in hand_in.list_submissions():
                if is_submitted_tree and submission.level is None and attempts:
                    continue  # a loose file beside the student's level directories
                if other_id := students.find_other_participant(submission, senders):
                    note = Note("other_participant_id", {"participant": other_id})
                    submission = replace(submission, notes=(*submission.notes, note))
                students.add_submission(submission)
                submissions.append(submission)

    if not (submissions or set_aside or is_submitted_tree):
        raise CourseError(f"There are no submissions in {path}.")
    submitted_levels = dict.fromkeys(each.level for each in submissions if each.level is not None)
    return Download(submissions, set_aside, tuple(submitted_levels))


def _check_path(path: Path) -> None:
    if not path.exists():
        raise CourseError(f"There is no file or directory {path}.")
    if output_directory := next(filter(is_course_output, (path, *path.parents)), None):
        raise CourseError(
            f"{output_directory} is a course's own directory, and no download. To grade again what "
            f"was handed in, give {output_directory.with_name('submitted')}."
        )


def _split_downloads(
    files: list[DownloadedFile],
    course: Course,
    students: Collection[str] | None,
    roster_ids: Collection[str],
) -> list[list[SubmittedFile]]:
    """Return the files of each LMS download, with any put beside them, and then all the others.

    `students` are the directories of `course.submitted`, or None if another path is being read.
    """
    levels = course.curriculum.lessons
    level_directories = set() if students is None else set(map(get_notebook_name, levels))
    unfiled = [f for f in files if len(f.parts) < 3 or f.parts[1] not in level_directories]
    downloads = find_downloads(unfiled, roster_ids)

    named = {submitted.file for download in downloads.values() for submitted in download}
    ancestors = {path[: depth + 1] for path in downloads for depth in range(len(path))}
    parser = DirectoryParser(levels, set(students or ()), ancestors)
    plain: list[SubmittedFile] = []
    for submitted in parser.parse_files([file for file in files if file not in named]):
        downloads.get(submitted.file.parts[:-1], plain).append(submitted)
    return [group for group in (*downloads.values(), plain) if group]


def _split_hand_ins(
    files: list[SubmittedFile], students: StudentIndex, levels: Sequence[Level]
) -> Iterator[tuple[str, list[SubmittedFile]]]:
    """Group a download's files by student and, if the LMS gives times, by time. Oldest first."""
    files_by_sender = defaultdict(list)
    for submitted in files:
        files_by_sender[submitted.sender].append(submitted)
    for sender_files in files_by_sender.values():
        student = students.assign_id(sender_files, levels)
        files_by_time: dict[datetime | None, list[SubmittedFile]] = defaultdict(list)
        for submitted in sorted(sender_files, key=lambda each: each.order):
            files_by_time[submitted.timestamp if submitted.origin.lms else None].append(submitted)
        yield from ((student, hand_in) for hand_in in files_by_time.values())


def _group_by_column(course: Course) -> ColumnLevels:
    """Map each level to the levels that share its LMS column, and so its assignment."""
    levels, columns = course.curriculum.lessons, course.columns
    return {
        level: tuple(
            other
            for other in levels
            if other == level or (level in columns and columns.get(other) == columns[level])
        )
        for level in levels
    }


def _select_levels(
    files: list[SubmittedFile], column_levels: ColumnLevels, requested: Sequence[Level]
) -> Sequence[Level]:
    """Return `requested`, or else the level that twice as many students worked on as any other."""
    present, worked = defaultdict(set), defaultdict(set)
    for submitted in files:
        file = submitted.file
        if (level := file.other_assignment or file.level) is not None:
            candidate = column_levels.get(level, (level,))
            present[submitted.sender].add(candidate)
            if file.answer_count:
                worked[submitted.sender].add(candidate)
    has_requested_level = any(submitted.file.level in requested for submitted in files)
    if requested and (has_requested_level or len(present) < MIN_STUDENTS_TO_REFUSE_LEVEL):
        return requested

    counts = Counter(each for sender in present for each in worked[sender] or present[sender])
    if not counts:
        raise _make_level_error("None of its files is a readable notebook of this course.")
    (best, best_count), *others = counts.most_common()
    if requested or (others and 2 * others[0][1] > best_count):
        tallies = [
            f"{' and '.join(map(format_level, n))} from {counts[n]}"
            for n, _ in counts.most_common()
        ]
        tallies += [f"and no {format_level(level)}" for level in requested]
        raise _make_level_error(f"Of its {len(present)} students, it has {', '.join(tallies)}.")
    if best[0] not in column_levels:
        raise CourseError(
            f"This download is of {best[0]}, which is none of the course's levels, so nothing was "
            "changed. Grade it with nbgrader's own commands."
        )
    return best


def _make_level_error(reason: str) -> CourseError:
    return CourseError(
        f"Cannot tell which level this download is for, so nothing was changed. {reason} "
        "Say which with --level, as in --level 2, and repeat it for several."
    )


def _find_default_level(files: list[SubmittedFile]) -> Level | None:
    """Return the level of more than two thirds of the notebooks, if there is one."""
    counts = Counter(each.file.level for each in files if each.file.level is not None)
    return next((level for level, count in counts.items() if 3 * count > 2 * counts.total()), None)
