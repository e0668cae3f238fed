"""The course's append-only store, in three tables beside nbgrader's in gradebook.db.

cfteach_event   the records of `records.py`, from which every mark is computed; only appended to
cfteach_blob    files, by SHA-256 digest; only appended to
cfteach_state   what was last written to nbgrader's tables, `submitted/` and the reports, so that
                a person's edits there can be told from cfteach's own output
"""

import hashlib
import secrets
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sql

from cfteach.course.layout import Course
from cfteach.course.records import Key, Secret
from cfteach.course.serialization import decode_json, encode_json
from cfteach.curriculum.level import get_notebook_name, parse_level
from cfteach.errors import CourseError

T = TypeVar("T")
COURSE_KEY: Key = ("", None)  # for records that belong to no student and no level
DB_TIMEOUT_SECONDS = 10  # how long to wait for another program's lock on the database
COMPRESSION_LEVEL = 1

_METADATA = sql.MetaData()
_EVENT = sql.Table(
    "cfteach_event",
    _METADATA,
    sql.Column("id", sql.Integer, primary_key=True),
    sql.Column("kind", sql.String(64), index=True),
    sql.Column("student", sql.String(255)),
    sql.Column("notebook", sql.String(128)),
    sql.Column("data", sql.Text),
)
_BLOB = sql.Table(
    "cfteach_blob",
    _METADATA,
    sql.Column("digest", sql.String(64), primary_key=True),
    sql.Column("content", sql.LargeBinary),
)
_STATE = sql.Table(
    "cfteach_state",
    _METADATA,
    sql.Column("kind", sql.String(64), primary_key=True),
    sql.Column("student", sql.String(255), primary_key=True),
    sql.Column("notebook", sql.String(128), primary_key=True),
    sql.Column("data", sql.Text),
)
_SELECT_BLOB = sql.select(_BLOB.c.content).filter_by(digest=sql.bindparam("digest"))


class Store:
    """Records and state by type and key. Nothing is saved until `commit`.

    Each type is read from the database once, so the caller must hold the course's lock.
    """

    def __init__(self, connection: sql.Connection) -> None:
        self.connection = connection
        _METADATA.create_all(connection)
        self._records: dict[type, dict[Key, list[Any]]] = {}
        self._states: dict[type, dict[Key, Any]] = {}
        self._new_events: list[dict[str, str]] = []
        self._changed_states: dict[tuple[type, Key], Any] = {}
        self._blob_digests: set[str] | None = None

    def get_all(self, record_type: type[T]) -> Mapping[Key, list[T]]:
        """Return every record of a type by key, each list in the order of appending."""
        if record_type not in self._records:
            by_key = defaultdict(list)
            for key, record in self._read_rows(_EVENT, record_type):
                by_key[key].append(record)
            self._records[record_type] = dict(by_key)
        return self._records[record_type]

    def get(self, record_type: type[T], key: Key) -> list[T]:
        """Return the records of a type for one key, in the order of appending."""
        return self.get_all(record_type).get(key, [])

    def append(self, key: Key, record: object) -> None:
        self.get_all(type(record))
        self._records[type(record)].setdefault(key, []).append(record)
        self._new_events.append(_build_row(type(record), key, record))

    def get_states(self, state_type: type[T]) -> Mapping[Key, T]:
        if state_type not in self._states:
            self._states[state_type] = dict(self._read_rows(_STATE, state_type))
        return self._states[state_type]

    def set_state(self, key: Key, state: object) -> None:
        if self.get_states(type(state)).get(key) != state:
            self._states[type(state)][key] = self._changed_states[type(state), key] = state

    def has_blob(self, digest: str) -> bool:
        return digest in self._get_blob_digests()

    def add_blob(self, content: bytes) -> str:
        """Store `content` unless it is already stored, and return its digest."""
        digest = hashlib.sha256(content).hexdigest()
        if not self.has_blob(digest):
            row = {"digest": digest, "content": zlib.compress(content, COMPRESSION_LEVEL)}
            self.connection.execute(_BLOB.insert(), row)
            self._get_blob_digests().add(digest)
        return digest

    def read_blob(self, digest: str) -> bytes:
        return zlib.decompress(self.connection.scalars(_SELECT_BLOB, {"digest": digest}).one())

    def begin_write(self) -> None:
        """Take the database's write lock until `commit`; raise if it is held or read-only."""
        self.connection.execute(_STATE.delete().where(sql.false()))

    def commit(self) -> None:
        """Save all changes, including those to nbgrader's tables, in one transaction."""
        if self._new_events:
            self.connection.execute(_EVENT.insert(), self._new_events)
        if rows := [_build_row(*index, state) for index, state in self._changed_states.items()]:
            columns: dict = {name: sql.bindparam(name) for name in ("kind", "student", "notebook")}
            self.connection.execute(_STATE.delete().filter_by(**columns), rows)
            self.connection.execute(_STATE.insert(), rows)
        self.connection.commit()
        self._new_events, self._changed_states = [], {}

    def _get_blob_digests(self) -> set[str]:
        if self._blob_digests is None:
            self._blob_digests = set(self.connection.scalars(sql.select(_BLOB.c.digest)))
        return self._blob_digests

    def _read_rows(self, table: sql.Table, row_type: type[T]) -> Iterator[tuple[Key, T]]:
        query = sql.select(table.c.student, table.c.notebook, table.c.data)
        query = query.filter_by(kind=row_type.__name__).order_by(*table.primary_key)
        for student, notebook, data in self.connection.execute(query).all():
            level = parse_level(notebook) if notebook else None
            yield (student, level), decode_json(data, row_type)


def _build_row(row_type: type, key: Key, value: object) -> dict[str, str]:
    student, level = key
    return {
        "kind": row_type.__name__,
        "student": student,
        "notebook": "" if level is None else get_notebook_name(level),
        "data": encode_json(value),
    }


@contextmanager
def open_store(course: Course) -> Iterator[Store]:
    """Open the course's store. Uncommitted changes are rolled back on exit.

    Raises
    ------
    CourseError
        If the database is missing, locked, read-only, damaged or on a full disk.
    """
    url = sql.make_url(course.db_url)
    is_sqlite = url.get_backend_name() == "sqlite"
    if is_sqlite and not Path(url.database or "").is_file():
        raise CourseError(f"{url.database} is missing. It holds the course's marks: restore it.")
    options = {"timeout": DB_TIMEOUT_SECONDS} if is_sqlite else {}
    engine = sql.create_engine(url, connect_args=options, poolclass=sql.NullPool)
    try:
        with engine.connect() as connection:
            yield Store(connection)
    except sql.exc.DBAPIError as error:
        cause = " ".join(str(error.orig).split())
        advice = "Is its disk full, or the file read-only or damaged?"
        if "lock" in cause:
            advice = "Close any program that holds it, or move the course to a disk with locks."
        raise CourseError(f"Cannot use {url.database}: {cause}. {advice}") from error


def read_secret(course: Course, name: str) -> bytes:
    """Return the course's random value called `name`, generating it on first use."""
    with open_store(course) as store:
        store.begin_write()  # so that two commands cannot each generate one
        for secret in store.get(Secret, COURSE_KEY):
            if secret.name == name:
                return secret.value.encode()
        store.append(COURSE_KEY, secret := Secret(name, secrets.token_hex(16)))
        store.commit()
        return secret.value.encode()
