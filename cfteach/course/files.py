"""Reading, writing and locking a course's files."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import cfteach
from cfteach.course.terminal import print_lines
from cfteach.errors import CourseError

PRIVATE = ".cfteach"  # a course's directory for the lock and for files that can be rebuilt


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace a file in one step, creating its directories. Text is encoded as UTF-8."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    temporary_path = path.with_name(f".{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path.write_bytes(data)
        temporary_path.replace(path)
    except OSError as error:
        with suppress(OSError):
            temporary_path.unlink()
        is_denied = isinstance(error, PermissionError)
        hint = " Is it read-only, or open in another program?" if is_denied else ""
        raise CourseError(f"Cannot write {path}: {error.strerror or error}.{hint}") from error


def read_text(path: Path) -> str:
    """Read a UTF-8 file that a person wrote, with or without a byte order mark."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise CourseError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error


def read_json(path: Path) -> dict[str, Any]:
    """Read a JSON object that cfteach wrote; a missing file gives an empty one."""
    try:
        return json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError as error:
        raise CourseError(f"{path} is damaged. Restore it or delete it, and try again.") from error


def compute_digest(*values: object) -> str:
    """Return a SHA-256 digest of `values`: a Path by its content, any other by its `ascii`."""
    digest = hashlib.sha256()
    for value in values:
        if isinstance(value, Path):
            content = value.read_bytes() if value.is_file() else b"no such file"
        else:
            content = ascii(value).encode()
        digest.update(hashlib.sha256(content).digest())
    return digest.hexdigest()


@cache
def digest_package() -> str:
    """Return a digest that changes with any edit or upgrade of cfteach."""
    files = Path(cfteach.__file__).parent.rglob("*")
    return compute_digest(*sorted(path for path in files if path.suffix in (".py", ".html")))


def compute_file_digest(path: Path) -> str | None:
    """Return the SHA-256 digest of a file's content, or None if there is no such file."""
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def get_file_stamp(path: Path) -> tuple[int, int] | None:
    """Return a file's size and modification time, or None if there is no such file."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_size, status.st_mtime_ns


@contextmanager
def lock_course(root: Path) -> Iterator[None]:
    """Hold an exclusive lock on the course directory; block until it is available.

    The operating system releases the lock of a process that is killed.
    """
    from filelock import FileLock, Timeout  # slow to import

    (root / PRIVATE).mkdir(exist_ok=True)
    lock = FileLock(root / PRIVATE / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print_lines("Waiting for another cfteach command in this course to finish…")
        lock.acquire()
    except PermissionError as error:
        raise CourseError(f"Cannot write in {root}: {error.strerror}.") from error
    except (OSError, NotImplementedError):
        print_lines(
            "This file system has no locks, so run one cfteach command at a time in this course."
        )
    try:
        yield
    finally:
        lock.release()
