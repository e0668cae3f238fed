"""CSV input and output, and the formatting of marks."""

import csv
import io
import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from cfteach.errors import CourseError

MAX_FILE_MB = 50
MAX_TITLE_ROWS = 20
DELIMITERS = ",;\t|"

Row = list[str]
_NUMBER = re.compile(r"(\d+|\d{1,3}(?:[ ,.'\xa0\u202f]\d{3})+)(?:([.,])(\d+))?")
_CODE_FENCE = re.compile(r"^(?:```|~~~)[`~\w]*[ \t]*(?=\r?$)", re.MULTILINE)  # a line of Markdown
_AMBIGUOUS_NUMBER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


class Table(NamedTuple):
    """The non-empty rows of a CSV file, from its header row down."""

    rows: list[Row]
    delimiter: str

    def find_columns(self, *headers: str) -> list[int]:
        """Return the indices of those normalized `headers` that exist, in the order given."""
        present = normalize_headers(self.rows[0])
        return [present.index(header) for header in headers if header in present]


def read_tables(path: Path) -> Iterator[Table]:
    """Yield the file parsed with each delimiter and each count of title rows, likeliest first."""
    from bs4 import UnicodeDammit  # slow to import

    logging.getLogger("bs4.dammit").disabled = True  # the caller reports an unusable file

    try:
        if path.stat().st_size > MAX_FILE_MB * 2**20:
            raise CourseError(f"{path} is larger than the limit of {MAX_FILE_MB} MB for a table.")
        data = path.read_bytes()
    except OSError as error:
        raise CourseError(f"Cannot read {path}: {error.strerror}.") from error
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    text = _CODE_FENCE.sub("", text)

    errors = []
    for delimiter in DELIMITERS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        try:
            rows = [row for row in reader if "".join(row).strip()]
        except csv.Error as error:
            errors.append(f"{path}, line {reader.line_num}: {error}.")
            continue
        for header_index in range(min(MAX_TITLE_ROWS, len(rows))):
            yield Table(rows[header_index:], delimiter)
    if errors:
        raise CourseError(errors[0])


def get_cell(row: Row, index: int | None) -> str:
    """Return the stripped cell at `index`, or "" if the row has none."""
    return row[index].strip() if index is not None and index < len(row) else ""


def normalize_headers(row: Row) -> list[str]:
    """Apply NFKC and case folding, and turn underscores, hyphens and whitespace into one space."""
    headers = (unicodedata.normalize("NFKC", header) for header in row)
    return [" ".join(re.sub("[_-]", " ", header).casefold().split()) for header in headers]


def parse_number(text: str) -> float | None:
    """Parse 10, 10.00, 10,00 or 1,000.00. Return None otherwise, and for the ambiguous 1,000."""
    match = _NUMBER.fullmatch(text.strip())
    if not match or _AMBIGUOUS_NUMBER.fullmatch(text.strip()):
        return None
    return float(re.sub(r"\D", "", match[1]) + "." + (match[3] or "0"))


@lru_cache(maxsize=4096)  # a class has few distinct marks
def format_mark(value: float, decimals: int = 2) -> str:
    """Round half up to `decimals`, ignoring floating-point error, and drop trailing zeros."""
    rounded = Decimal(f"{value:.9f}").quantize(Decimal(10) ** -decimals, ROUND_HALF_UP)
    return f"{rounded.normalize() + 0:f}"


def escape_formula(text: str) -> str:
    """Prefix an apostrophe if a spreadsheet would evaluate `text` as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def format_csv(rows: Iterable[Sequence[object]], delimiter: str = ",") -> str:
    """Return `rows` as CSV text with CRLF line endings."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()
