"""Each level's master, and the record of its earlier releases."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from nbformat import NotebookNode

from cfteach.course.autograding.master import Master
from cfteach.course.autograding.versions import digest_custom_parts
from cfteach.course.files import compute_digest
from cfteach.course.grading.course_marks import read_adjustments
from cfteach.course.grading.formgrader import import_edits
from cfteach.course.grading.gradebook import AssignmentGradebook, load_gradebooks
from cfteach.course.layout import Course
from cfteach.course.records import Release
from cfteach.course.sandbox import limits
from cfteach.course.store import Store, open_store
from cfteach.course.terminal import quote_path
from cfteach.curriculum.level import Level, format_level
from cfteach.errors import CourseError
from cfteach.notebook.cells import (
    Role,
    Start,
    get_grade_id,
    get_grading_metadata,
    get_role,
    is_locked,
)
from cfteach.notebook.notebook_file import UnreadableNotebook, parse_notebook, read_notebook


def load_master(course: Course, level: Level) -> Master:
    """Return the master of a level as it was last released.

    Raises
    ------
    CourseError
        If the level's release is missing, unreadable or out of step with the gradebook.
    """
    with open_store(course) as store:
        return build_master(course, level, load_gradebooks(store.connection, course).get(level))


def build_master(course: Course, level: Level, gradebook: AssignmentGradebook | None) -> Master:
    """Combine a level's release with the hidden tests and points in its `gradebook`."""
    if gradebook is None:
        raise _make_release_error(course, level, "is not in the gradebook")
    master = build_handout_master(course, level)
    release = master.release
    released_ids = {get_grade_id(cell) for cell in release.cells if get_grading_metadata(cell)}
    if not set(gradebook.points) <= released_ids <= set(gradebook.originals):
        raise _make_release_error(
            course, level, "has other cells in its release than in the gradebook"
        )
    for metadata in map(get_grading_metadata, release.cells):
        if "points" in metadata:
            metadata["points"] = gradebook.points.get(metadata["grade_id"], metadata["points"])
    return replace(master, originals=gradebook.originals)


def build_handout_master(course: Course, level: Level) -> Master:
    """Return the master of a level's release alone, without hidden tests."""
    try:
        release = read_notebook(course.get_handout_path(level))
    except UnreadableNotebook as error:
        raise _make_release_error(course, level, f"has no readable release: {error}") from error
    return Master(
        level=level,
        code=course.code,
        release=release,
        start=Start.from_lesson(course.curriculum.lessons[level], course.code).source,
        files=course.list_data_files(level),
        cell_seconds=_get_configured_timeout(course) or limits.CELL_SECONDS,
        curriculum=course.curriculum,
    )


def compute_master_digest(course: Course, level: Level, cells: Iterable[NotebookNode]) -> str:
    """Digest what an instructor decides about a level's marks; `cells` have their hidden tests.

    Nothing that cfteach generates is included, so that no upgrade causes a regrade.
    """
    facts: list[object] = [course.code, _get_configured_timeout(course)]
    facts.append(course.available.lessons[level].custom_code)
    for cell in cells:
        metadata, role = get_grading_metadata(cell), get_role(cell)
        if metadata.get("grade") or metadata.get("task"):
            facts.append((get_grade_id(cell), float(metadata.get("points", 0))))
        if role is Role.OTHER and cell.cell_type == "code" and is_locked(cell):
            facts.append(cell.source)
    for name, path in course.list_data_files(level).items():
        facts += [name.as_posix(), path]
    return compute_digest(*facts)[:32]


@contextmanager
def track_release(course: Course, level: Level) -> Iterator[None]:
    """Enclose a change to a level's cells in the gradebook, made before its release is replaced.

    The outgoing release and Formgrader's edits are stored first, so the change loses neither.
    """
    _synchronize_level(course, level)
    yield
    _synchronize_level(course, level)


def record_release(store: Store, course: Course, level: Level) -> None:
    """Store the level's handout if it has custom parts that no stored release has."""
    with suppress(UnreadableNotebook):  # it has not been released
        notebook = read_notebook(path := course.get_handout_path(level))
        digest = digest_custom_parts(notebook)
        if digest and all(each.code_digest != digest for each in store.get(Release, ("", level))):
            store.append(("", level), Release(digest, store.add_blob(path.read_bytes())))


def read_handouts(store: Store, level: Level) -> list[NotebookNode]:
    """Return the stored releases of a level, oldest first."""
    records = store.get(Release, ("", level))
    return [parse_notebook(store.read_blob(record.notebook)) for record in records]


def list_released_handouts(course: Course, level: Level) -> list[NotebookNode]:
    """Return every release of a level that had custom parts, the current one included."""
    _synchronize_level(course, level)
    with open_store(course) as store:
        return read_handouts(store, level)


def load_full_credit(course: Course, level: Level) -> set[str]:
    """Return the grade ids of the level's cells for which adjustments.toml gives full credit."""
    with open_store(course) as store:
        gradebooks = load_gradebooks(store.connection, course)
        return read_adjustments(course, gradebooks).full_credit.get(level, set())


def _synchronize_level(course: Course, level: Level) -> None:
    with open_store(course) as store:
        record_release(store, course, level)
        if gradebook := load_gradebooks(store.connection, course).get(level):
            import_edits(store, gradebook)
        store.commit()


def _get_configured_timeout(course: Course) -> float | None:
    config = course.config
    timeout = config.Execute.get("timeout", config.ExecutePreprocessor.get("timeout"))
    return timeout if timeout and timeout > 0 else None


def _make_release_error(course: Course, level: Level, problem: str) -> CourseError:
    command = f"cfteach build --course {quote_path(course.root)}"
    return CourseError(f"The notebook of {format_level(level)} {problem}. Run: {command}")
