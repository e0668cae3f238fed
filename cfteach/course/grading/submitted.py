"""Keeping `submitted/` in step with the store: importing files put there, and writing attempts.

A directory cannot be written atomically, so its target contents are committed first. A run that
was killed halfway is then finished by the next, and never mistaken for an instructor's edit.
"""

import hashlib
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from cfteach.course.files import compute_file_digest, write_atomically
from cfteach.course.grading import attempts
from cfteach.course.layout import Course
from cfteach.course.lms.archive import FileCallback
from cfteach.course.lms.download import read_download
from cfteach.course.records import Attempt, Key, SkippedFile
from cfteach.course.store import Store
from cfteach.curriculum.level import Level, get_notebook_name

Manifest = dict[str, str]  # each file's SHA-256 digest, by relative POSIX path
TIMESTAMP_FILE = "timestamp.txt"
NO_NOTEBOOK_FILE = ".not-graded"  # keeps the directory of a hand-in that has no notebook
MANUAL_ORDER = ("by hand", 0.0)


@dataclass(frozen=True)
class DirectoryState:
    """What `submitted/<student>/<level>/` held when it was last imported or written."""

    attempt_id: str = ""
    files: Manifest = field(default_factory=dict)
    target: Manifest | None = None  # what it is being changed to


def import_submitted(
    store: Store,
    course: Course,
    spool_directory: Path,
    levels: Sequence[Level],
    on_spooled: FileCallback,
) -> None:
    """Import what people have added to, changed in or deleted from `submitted/`."""
    if not course.submitted.is_dir():  # lost as a whole, which withdraws nothing
        for key in store.get_states(DirectoryState):
            store.set_state(key, DirectoryState())
        return
    _finish_writes(store, course)
    unchanged, changed = set(), {}
    for key, state in store.get_states(DirectoryState).items():
        directory = get_directory(course, key)
        if (files := read_manifest(directory)) == state.files:
            unchanged.add(directory)
        else:
            changed[key] = files

    known = attempts.list_known(store)
    download = read_download(
        course.submitted, course, spool_directory, levels, known, unchanged, on_spooled=on_spooled
    )
    for file in download.set_aside:
        attempts.add_skipped_file(store, file)
    for submission in download.submissions:
        attempt = attempts.build_attempt(store, submission)
        key = attempt.key
        if attempt.source.startswith(f"{attempt.student}/{get_notebook_name(key[1] or '')}/"):
            _import_directory(store, course, attempt)
            changed.pop(key, None)
        elif attempt.level is None:
            attempts.add_attempt(store, replace(attempt, order=MANUAL_ORDER))
        elif not _was_imported(store, attempt):  # a loose file, which stays where it is
            attempts.add_attempt(store, attempt)
    _withdraw_deleted_failures(store, course)
    for key, files in changed.items():
        state = store.get_states(DirectoryState)[key]
        main_files = f"{get_notebook_name(key[1] or '')}.ipynb", NO_NOTEBOOK_FILE
        is_intact = any(
            name in files and files[name] == state.files.get(name) for name in main_files
        )
        if state.attempt_id and not is_intact:
            attempts.withdraw_attempts(store, key)
            state = DirectoryState()
        store.set_state(key, replace(state, files=files))


def write_submitted(store: Store, course: Course, counted: Iterable[Attempt]) -> None:
    """Put each of the `counted` attempts in its directory, and commit."""
    for attempt in counted:
        if attempt.level is None:
            continue
        key = attempt.key
        state = store.get_states(DirectoryState).get(key, DirectoryState())
        notebook_name = f"{get_notebook_name(attempt.level)}.ipynb"
        if (state.attempt_id, state.files.get(notebook_name)) != (attempt.id, attempt.notebook):
            # A file that the store does not hold, such as an instructor's note, is left alone.
            foreign = {
                name: digest
                for name, digest in state.files.items()
                if name != TIMESTAMP_FILE and not store.has_blob(digest)
            }
            target = foreign | build_manifest(store, attempt)
            store.set_state(key, DirectoryState(attempt.id, state.files, target))
    store.commit()
    _finish_writes(store, course)
    store.commit()


def write_archive(store: Store, course: Course) -> None:
    """Write every notebook ever handed in to `attempts/`, for the instructor to read."""
    notebooks = {(each.key, each.notebook) for each in attempts.list_known(store)}
    skipped = store.get_all(SkippedFile)
    notebooks |= {(key, file.notebook) for key in skipped for file in skipped[key]}
    for (student, level), digest in notebooks:
        directory = "unknown" if level is None else get_notebook_name(level)
        path = course.root.joinpath("attempts", student, directory, f"{digest!s:.16}.ipynb")
        if digest and not path.exists():
            write_atomically(path, store.read_blob(digest))


def build_manifest(store: Store, attempt: Attempt) -> Manifest:
    """Return the files that represent `attempt` in its directory."""
    files = dict(attempt.side_files)
    if attempt.notebook:
        files[f"{get_notebook_name(attempt.level or '')}.ipynb"] = attempt.notebook
    else:
        files[NO_NOTEBOOK_FILE] = store.add_blob(b"No notebook was handed in.\n")
    if attempt.timestamp:
        files[TIMESTAMP_FILE] = store.add_blob(f"{attempt.timestamp} UTC".encode())
    return files


def read_manifest(directory: Path) -> Manifest:
    """Digest the files under `directory`, except in hidden directories and behind symlinks."""
    files = {}
    for parent, subdirectories, names in os.walk(directory):
        subdirectories[:] = [n for n in subdirectories if not n.startswith((".", "__pycache__"))]
        prefix = (
            "" if parent == str(directory) else f"{Path(parent).relative_to(directory).as_posix()}/"
        )
        for name in names:
            files[prefix + name] = _digest_entry(Path(parent, name)) or ""
    return files


def _digest_entry(path: Path) -> str | None:
    if path.is_symlink():
        return hashlib.sha256(os.fsencode(path.readlink())).hexdigest()
    return compute_file_digest(path)


def get_directory(course: Course, key: Key) -> Path:
    return course.submitted.joinpath(key[0], get_notebook_name(key[1] or ""))


def _was_imported(store: Store, attempt: Attempt) -> bool:
    stored = store.get(Attempt, attempt.key)
    delivery = attempt.source, attempt.content_digest
    return any((each.source, each.content_digest) == delivery for each in stored)


def _withdraw_deleted_failures(store: Store, course: Course) -> None:
    """Forget each loose file of unknown level that has been deleted from `submitted/`."""
    for key, records in store.get_all(Attempt).items():
        is_loose = key[1] is None and records[-1].order == MANUAL_ORDER
        if is_loose and not os.path.lexists(course.submitted / records[-1].source):
            attempts.withdraw_attempts(store, key)


def _import_directory(store: Store, course: Course, attempt: Attempt) -> None:
    """Add a directory's contents as the latest attempt, in place of the one that was there."""
    key = attempt.key
    state = store.get_states(DirectoryState).get(key, DirectoryState())
    deliveries = attempts.load_history(store, key).deliveries
    replaced = next((each for each in reversed(deliveries) if each.id == state.attempt_id), None)
    order = deliveries[-1].order if deliveries else MANUAL_ORDER
    if attempt.timestamp and (order[0] != attempt.order[0] or order < attempt.order):
        order = attempt.order
    attempt = replace(attempt, order=order)
    if replaced:
        attempt = replace(attempt, name=replaced.name, origin=replaced.origin, late=replaced.late)
    if attempt.id != state.attempt_id:
        attempts.add_attempt(store, attempt, is_repeatable=True)
        if replaced and replaced.content_digest == attempt.content_digest:
            attempts.accept_attempt(store, attempt)  # the instructor has edited timestamp.txt
    store.set_state(key, DirectoryState(attempt.id, read_manifest(get_directory(course, key))))


def _finish_writes(store: Store, course: Course) -> None:
    """Bring each directory to its target. A file that someone has changed meanwhile is kept."""
    for key, state in store.get_states(DirectoryState).items():
        if state.target is None:
            continue
        directory = get_directory(course, key)
        if directory.resolve() != directory:  # nothing is written through a symlink
            store.set_state(key, DirectoryState(state.attempt_id, read_manifest(directory)))
            continue
        # Deletions come first, since a file may have the name of a new file's directory.
        for name in [*state.files.keys() - state.target.keys(), *state.target]:
            path, old, new = directory / name, state.files.get(name), state.target.get(name)
            if old == new or path.parent.resolve() != path.parent or _digest_entry(path) != old:
                continue
            if new:
                write_atomically(path, store.read_blob(new))
            else:
                path.unlink()
                with suppress(OSError):  # the directory holds other files
                    path.parent.rmdir()
        store.set_state(key, DirectoryState(state.attempt_id, state.target))
