"""Read each file of a download once. No file is extracted under its name in an archive."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import ZipFile

from cfteach.course.layout import CONFIG_FILE
from cfteach.course.lms.recognition import OtherAssignments, count_answers, recognize_level
from cfteach.course.lms.submission import Order
from cfteach.course.sandbox.side_files import MAX_SIDE_FILE_BYTES, SIDE_FILE_SUFFIXES
from cfteach.curriculum.curriculum import Curriculum
from cfteach.curriculum.givens import normalize_name
from cfteach.curriculum.level import Level
from cfteach.errors import CourseError
from cfteach.notebook import notebook_file
from cfteach.notebook.cells import find_level_in_text
from cfteach.notebook.notebook_file import UnreadableNotebook, read_student_name

MAX_FILES, MAX_DOWNLOAD_GB = 200_000, 20
MAX_INNER_FILES, MAX_INNER_GB = 20_000, 1
MAX_DIRECTORY_DEPTH = 20  # a deeper file is still read, with its path shortened
MAX_INNER_ZIPS = 2  # a download in a directory, and a student's zip in that
METADATA_FILE = "submission_metadata.yml"  # Gradescope's; it may exceed a side file's size limit

Parts = tuple[str, ...]
Opener = Callable[[], IO[bytes]]

_MAY_BE_NOTEBOOK = re.compile(r".*\.ipynb.*|.*\.(json|txt)|[^.]*", re.IGNORECASE | re.DOTALL)
_IGNORED_NAME = re.compile(r"\.[^ ].*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini|index\.html")
_UTF8_FLAG = 0x800


@dataclass(frozen=True, eq=False)
class DownloadedFile:
    """A summary of one file. Its bytes are in the spool directory, if they are needed."""

    parts: Parts  # its path in the download; an inner zip counts as a directory
    dates: tuple[Order, ...] = ()  # for each part, the date of the file or zip that it leads to
    spool_path: Path | None = None  # of a notebook or side file; named by its SHA-256
    level: Level | None = None
    answer_count: int | None = None  # None unless it is a readable notebook of a level
    variant: str = ""  # the normalized value of STUDENT
    other_assignment: str | None = None  # if it is a notebook of the instructor's own assignment
    error: str | None = None  # why a notebook or zip cannot be read

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    @property
    def is_gradable(self) -> bool:
        return self.answer_count is not None

    @property
    def is_notebook(self) -> bool:
        is_damaged_notebook = self.error and ".ipynb" in self.parts[-1].lower()
        return bool(self.is_gradable or self.other_assignment or is_damaged_notebook)

    @property
    def digest(self) -> str | None:
        return self.spool_path.name if self.spool_path and self.is_notebook else None

    def read_text(self, max_bytes: int = -1) -> str:
        """Return the file's text, or "" if it was not spooled."""
        if not self.spool_path:
            return ""
        with self.spool_path.open("rb") as file:
            return file.read(max_bytes).decode("utf-8-sig", "replace")


class _Member(NamedTuple):
    """A file that has not been read yet."""

    file: DownloadedFile
    size: int
    opener: Opener


class _QuotaExceeded(Exception):
    pass


@dataclass
class _Quota:
    """How much may be extracted from a download, or from one zip inside it."""

    max_files: int
    max_gigabytes: int
    file_count: int = 0
    byte_count: int = 0

    def add_file(self, size: int) -> None:
        self.file_count += 1
        self.byte_count += size
        if self.file_count > self.max_files:
            raise _QuotaExceeded(f"it holds more than {self.max_files:,} files")
        if self.byte_count > self.max_gigabytes * 2**30:
            raise _QuotaExceeded(f"it unpacks to more than {self.max_gigabytes} GB")


FileCallback = Callable[[DownloadedFile], None]


class ArchiveReader:
    """Reads a zip, a directory or a single file, with one file in memory at a time.

    `on_spooled` is called with each file that has been copied to `spool_directory`.
    """

    def __init__(
        self,
        curriculum: Curriculum,
        other_assignments: OtherAssignments,
        spool_directory: Path,
        on_spooled: FileCallback | None = None,
    ) -> None:
        self._curriculum = curriculum
        self._other_assignments = other_assignments
        self._spool_directory = spool_directory
        self._on_spooled = on_spooled

    def read_files(self, path: Path, skip: Collection[Path]) -> list[DownloadedFile]:
        """Return the files in `path`, except the files and directories in `skip`."""
        quota = _Quota(MAX_FILES, MAX_DOWNLOAD_GB)
        try:
            if path.is_dir() or path.suffix.lower() != ".zip":
                return self._read_members(_walk_directory(path, skip), quota)
            with _open_zip(path) as archive:
                return self._read_members(_walk_zip(archive, DownloadedFile(())), quota)
        except _QuotaExceeded as error:
            raise CourseError(f"{path} is too large: {error}. Grade it in parts.") from error
        except UnreadableNotebook as error:
            raise CourseError(f"{path} is not a readable zip. Download it again.") from error

    def _read_members(self, members: Iterator[_Member], *quotas: _Quota) -> list[DownloadedFile]:
        """Read `members`, charging each to the download and to every enclosing zip."""
        files = []
        for member in members:
            file, name = member.file, member.file.parts[-1].lower()
            is_zip = name.endswith(".zip")
            is_data = name.endswith(SIDE_FILE_SUFFIXES) and ".ipynb" not in name
            keeps_data = name == METADATA_FILE or (is_data and member.size <= MAX_SIDE_FILE_BYTES)
            is_needed = is_zip or keeps_data or _MAY_BE_NOTEBOOK.fullmatch(name)
            is_extracted = is_needed and member.size <= notebook_file.MAX_BYTES
            for quota in reversed(quotas):
                quota.add_file(member.size if is_extracted else 0)
            if any(map(_IGNORED_NAME.fullmatch, file.parts)):
                continue
            try:
                if is_zip:
                    files += self._read_inner_zip(member, quotas) or [file]
                else:
                    files.append(self._read_file(member, keeps_data) if is_needed else file)
            except UnreadableNotebook as error:
                files.append(file if is_data else replace(file, error=str(error)))
        return files

    def _read_inner_zip(self, member: _Member, quotas: tuple[_Quota, ...]) -> list[DownloadedFile]:
        if len(quotas) > MAX_INNER_ZIPS:
            raise UnreadableNotebook("the zip lies inside too many others")
        members = _walk_zip(_open_zip(BytesIO(_read_bytes(member))), member.file)
        try:
            return self._read_members(members, *quotas, _Quota(MAX_INNER_FILES, MAX_INNER_GB))
        except _QuotaExceeded as error:
            raise UnreadableNotebook(f"the zip is too large: {error}") from error

    def _read_file(self, member: _Member, keeps_data: bool) -> DownloadedFile:
        file, data = member.file, _read_bytes(member)
        if _MAY_BE_NOTEBOOK.fullmatch(file.parts[-1]):
            file = self._inspect_notebook(file, data)
        if not (file.is_notebook or keeps_data):
            return file
        spool_path = self._spool_directory / hashlib.sha256(data).hexdigest()
        spool_path.write_bytes(data)
        file = replace(file, spool_path=spool_path)
        if self._on_spooled:
            self._on_spooled(file)
        return file

    def _inspect_notebook(self, file: DownloadedFile, data: bytes) -> DownloadedFile:
        try:
            notebook = notebook_file.parse_notebook(data)
        except UnreadableNotebook as error:
            if ".ipynb" not in file.parts[-1].lower():
                return file
            level = find_level_in_text(data[: 2**20].decode(errors="replace"), self._curriculum)
            return replace(file, error=str(error), level=level)
        if any(name in self._other_assignments.directories for name in file.parts[-2:-1]):
            return replace(file, other_assignment=file.parts[-2])
        level = recognize_level(notebook, self._curriculum)
        if assignment := self._other_assignments.find_match(notebook, level):
            return replace(file, other_assignment=assignment)
        if level is None:
            return file
        return replace(
            file,
            level=level,
            answer_count=count_answers(notebook, self._curriculum.lessons[level]),
            variant=normalize_name(read_student_name(notebook)),
        )


def _open_zip(file: Path | BytesIO) -> ZipFile:
    try:
        return ZipFile(file)
    except Exception as error:
        raise UnreadableNotebook("the zip is damaged") from error


def _read_bytes(member: _Member) -> bytes:
    if member.size > notebook_file.MAX_BYTES:
        raise UnreadableNotebook(notebook_file.TOO_LARGE)
    try:
        with member.opener() as file:
            return file.read(member.size + 1)  # a zip entry may understate its size
    except Exception as error:  # each compression method has its own exception types
        cause = "it needs a password" if "password" in str(error) else error
        raise UnreadableNotebook(f"the file cannot be read ({cause})") from error


def _open_regular_file(path: Path) -> IO[bytes]:
    if path.is_symlink() or not path.is_file():
        raise OSError("it is a link, not a file")
    return path.open("rb")


def _walk_directory(path: Path, skip: Collection[Path], parent: Parts = ()) -> Iterator[_Member]:
    children = sorted(path.iterdir()) if path.is_dir() else [path]
    if {path / CONFIG_FILE, path / "submitted"} <= set(children):  # a course, such as a backup
        children = [path / "submitted"]
    for child in children:
        if child in skip or _IGNORED_NAME.fullmatch(child.name):
            continue
        name = child.name.encode(errors="backslashreplace").decode()
        parts = (*parent[:MAX_DIRECTORY_DEPTH], name)
        if child.is_dir() and not child.is_symlink():
            yield from _walk_directory(child, skip, parts)
        else:
            status = child.lstat()
            file = DownloadedFile(parts, (("file date", status.st_mtime),) * len(parts))
            yield _Member(file, status.st_size, partial(_open_regular_file, child))


def _walk_zip(archive: ZipFile, parent: DownloadedFile) -> Iterator[_Member]:
    for info in archive.infolist():
        name, date = info.filename, 0.0
        if not info.flag_bits & _UTF8_FLAG:  # Brightspace writes UTF-8 without the flag
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        with suppress(ValueError):
            date = datetime(*info.date_time, tzinfo=UTC).timestamp()
        name = unicodedata.normalize("NFC", name)  # macOS writes NFD
        parts = [part for part in re.split(r"[/\\]", name) if part.strip(".")]
        if parts and not name.endswith(("/", "\\")):
            del parts[MAX_DIRECTORY_DEPTH:-1]
            dates = parent.dates + (("zip date", date),) * len(parts)
            file = DownloadedFile((*parent.parts, *parts), dates)
            yield _Member(file, info.file_size, partial(archive.open, info))
