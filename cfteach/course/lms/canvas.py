"""Canvas: `{name}[_LATE]_{user id}_{attachment id}_{file}`, and the gradebook's CSV export."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from cfteach.course.lms.base import Entry, Lms, SubmittedFile
from cfteach.course.lms.exports import Column, Export, join_cells, make_person
from cfteach.course.lms.submission import ANONYMOUS_PREFIX, Origin
from cfteach.course.tables import Table, get_cell, parse_number
from cfteach.curriculum.level import Level

ATTACHMENT_SCALE = "attachment"
NO_ATTACHMENT = (ATTACHMENT_SCALE, 0)  # the order of a text entry or a link
MAX_GROUP_NUMBER_DIGITS = 2

_GRADE_HEADER = re.compile(r"(.*)\([0-9]+\)\s*", re.DOTALL)
_SUFFIX = r"_(?:(?P<attachment>\d+)_(?P<file>.+)|(?:text|link)\.html)"
# Canvas removes `_3_` from inside a group's name, but keeps a final `_3`.
_NUMBERED_GROUP = re.compile(rf"(?P<name>.*?_\d+)(?P<late>_)(?P<id>\d+){_SUFFIX}")


class Canvas(Lms):
    """A download holds only each student's current hand-in, with any number of attachments."""

    name, title = "canvas", "Canvas"
    entry_pattern = re.compile(
        rf"(?P<name>.*?)(?P<late>_?LATE_|_|^)(?P<id>{ANONYMOUS_PREFIX}[A-Za-z0-9]+|(?<=_)\d+)"
        + _SUFFIX
    )
    upload_delimiters = ",;"
    feedback_menu = "Re-Upload Submissions"
    takes_feedback_notebook = True

    def parse_entries(
        self, entries: list[Entry], roster_ids: Collection[str]
    ) -> Iterator[SubmittedFile]:
        for entry in entries:
            match = _resolve_group_number(entry.match, roster_ids)
            yield SubmittedFile(
                entry.file,
                sender=match["id"],
                origin=Origin(self.name, match["id"], match["name"], match.string),
                original_path=entry._replace(match=match).original_path,
                order=(ATTACHMENT_SCALE, int(match["attachment"] or 0)),
                late="LATE" in match["late"],
            )

    def get_original_name(self, name: str) -> str:
        return re.sub(r"-\d{1,2}(?=\.\w+$)", "", name)

    def parse_export(self, table: Table) -> Export | None:
        headers, *rows = table.rows
        names = table.find_columns("student") or table.find_columns("firstname", "lastname")
        if not names or not (ids := table.find_columns("id")):
            return None
        headers = list(map(_normalize_grade_header, headers))
        table = table._replace(rows=[headers, *rows])
        numbers = table.find_columns("sis user id")
        logins = numbers + table.find_columns("sis login id")
        # "Points Possible" may be translated. It is the first row with a label or number and no ID.
        unidentified = (row for row in rows if not get_cell(row, ids[0]))
        maxima = next(
            (r for r in unidentified if get_cell(r, min(names)) or any(map(parse_number, r))), []
        )
        columns = [
            Column(index, match[1].strip(), get_cell(maxima, index))
            for index, header in enumerate(headers)
            if (match := _GRADE_HEADER.fullmatch(header))
        ]
        people = [
            make_person(user_id, row, join_cells(row, names), logins, numbers)
            for row in rows
            if (user_id := get_cell(row, ids[0]))
        ]
        others = table.find_columns("integration id", "root account", "section")
        return Export(self.name, table, people, columns, names + ids + logins + others, names)

    def make_feedback_name(self, origin: Origin, level: Level) -> str:
        """Canvas gives the file the name of the one handed in, so it is a notebook or a zip."""
        # Canvas takes the first number between underscores for the user id.
        name = re.sub(r"_(?=\d+$)", "", origin.name)
        entry = origin.entry.replace(origin.name, name, 1)
        return entry if entry.lower().endswith(".zip") else f"{PurePosixPath(entry).stem}.ipynb"


def is_false_match(files: list[SubmittedFile], notebook_count: int) -> bool:
    """Return True if the names that match Canvas's pattern are only like `ann_2025_10_a.ipynb`.

    Such names give several people one id, or cover at most half of the `notebook_count` notebooks.
    `files` are all those that matched any LMS's pattern.
    """
    names, digests = defaultdict(set), defaultdict(set)
    for submitted in files:
        if submitted.origin.lms == Canvas.name:
            names[submitted.sender].add(submitted.origin.name)
            if submitted.origin.entry == submitted.file.parts[-1]:
                digests[submitted.sender, submitted.order].add(submitted.file.digest)
    conflict_count = sum(
        len(names[sender]) > 1 or len(contents) > 1 for (sender, _), contents in digests.items()
    )
    matched_count = sum(submitted.file.is_notebook for submitted in files)
    unmatched_count = notebook_count - matched_count
    return 2 * conflict_count > len(digests) or unmatched_count >= max(matched_count, 1)


def _normalize_grade_header(header: str) -> str:
    """Apply NFKC, unless `header` already ends in an id that Canvas reads, such as `(123)`."""
    return header if _GRADE_HEADER.fullmatch(header) else unicodedata.normalize("NFKC", header)


def _resolve_group_number(match: re.Match[str], roster_ids: Collection[str]) -> re.Match[str]:
    """Choose between user 3 and user 4101 in `group_3_4101_9001_level2.ipynb`.

    The roster decides if it lists only one of them. Otherwise a number of one or two digits
    before two longer ones is part of the name.
    """
    group = _NUMBERED_GROUP.fullmatch(match.string)
    if not group or group["name"] != f"{match['name']}_{match['id']}":
        return match
    if (match["id"] in roster_ids) != (group["id"] in roster_ids):
        return match if match["id"] in roster_ids else group
    shortest_id = min(len(group["id"]), len(group["attachment"] or group["id"]))
    return group if len(match["id"]) <= MAX_GROUP_NUMBER_DIGITS < shortest_id else match
