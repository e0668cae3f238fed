"""Reading an untrusted notebook file, within limits on its size and depth."""

import json
import re
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from cfteach.notebook.cells import read_saved_points
from cfteach.notebook.student_name import fill_in_saved_name

MAX_MEGABYTES = 100
MAX_BYTES = MAX_MEGABYTES * 2**20
MAX_VALUES = 10_000_000  # a parsed JSON value takes far more memory than its text
MAX_CELLS = 5_000
MAX_DEPTH = 50
TOO_LARGE = f"the file is larger than {MAX_MEGABYTES} MB"

_FILE_SIGNATURES = {b"%PDF": "a PDF", b"PK": "a zip or Office file", b"<": "a web page"}
_STUDENT_ASSIGNMENT = re.compile(r"""^[ \t]*STUDENT\s*=\s*(["'])(.{0,200}?)\1""", re.MULTILINE)


class UnreadableNotebook(Exception):
    """A file that cannot be graded. The message is the cause."""


def read_notebook(path: Path) -> NotebookNode:
    """Read a notebook with `parse_notebook`. Raise UnreadableNotebook if that is impossible."""
    try:
        with Path(path).open("rb") as file:
            return parse_notebook(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise UnreadableNotebook(f"the file cannot be opened ({error.strerror})") from error


def parse_notebook(data: bytes) -> NotebookNode:
    """Parse a notebook without nbformat's slow, strict validation.

    Outputs are dropped, except a test cell's saved score. A name that STUDENT took from another
    notebook is written into its cell's source.
    """
    document = _parse_json(data)
    cells = document.get("cells") if isinstance(document, dict) else None
    if not isinstance(cells, list):
        raise UnreadableNotebook("the file is JSON, but not a notebook of format 4")
    if len(cells) > MAX_CELLS:
        raise UnreadableNotebook(f"the notebook has more than {MAX_CELLS:,} cells")
    return NotebookNode(
        nbformat=4,
        nbformat_minor=5,
        metadata=_parse_mapping(document.get("metadata"), excluded_key="widgets"),
        cells=[_parse_cell(cell, number) for number, cell in enumerate(cells, 1)],
    )


def read_student_name(notebook: NotebookNode) -> str:
    """Return the first non-empty string literal assigned to STUDENT, without running any code."""
    code = (cell.source for cell in notebook.cells if cell.cell_type == "code")
    return next(
        (name for source in code for _, name in _STUDENT_ASSIGNMENT.findall(source) if name), ""
    )


def _parse_json(data: bytes) -> Any:
    if len(data) > MAX_BYTES:
        raise UnreadableNotebook(TOO_LARGE)
    if sum(map(data.count, b",[{")) > MAX_VALUES:
        raise UnreadableNotebook(f"the file holds more than {MAX_VALUES:,} values")
    start = data[:1000].lstrip()
    if not start:
        raise UnreadableNotebook("the file is empty")
    for signature, file_type in _FILE_SIGNATURES.items():
        if start.startswith(signature):
            raise UnreadableNotebook(f"the file is {file_type}, not a notebook")
    try:
        return json.loads(data, strict=False)
    except UnicodeDecodeError as error:
        raise UnreadableNotebook("the file is not UTF-8 text") from error
    except RecursionError as error:
        raise UnreadableNotebook("the file is nested too deeply") from error
    except ValueError as error:
        where = f" (line {error.lineno})" if isinstance(error, json.JSONDecodeError) else ""
        raise UnreadableNotebook(f"the file is cut short or is not JSON{where}") from error


def _parse_cell(saved: Any, number: int) -> NotebookNode:
    source = (saved.get("source") or "") if isinstance(saved, dict) else None
    lines: list[Any] = source if isinstance(source, list) else [source]
    if not all(isinstance(line, str) for line in lines):
        raise UnreadableNotebook(f"cell {number} is damaged")
    cell_type, text = saved.get("cell_type"), "".join(lines).replace("\r\n", "\n")
    if cell_type not in ("code", "markdown", "raw"):  # only a code cell has the key "outputs"
        cell_type = "code" if "outputs" in saved else "markdown"
    fields: dict[str, Any] = {
        "cell_type": cell_type,
        "metadata": _parse_mapping(saved.get("metadata")),
    }
    if isinstance(saved.get("id"), str):
        fields["id"] = _replace_surrogates(saved["id"])
    if cell_type == "code":
        text, points = fill_in_saved_name(text, saved), read_saved_points(saved)
        fields["outputs"] = [NotebookNode(data={"text/plain": repr(points)})] if points else []
        fields["execution_count"] = None
    elif "attachments" in saved and (attachments := _parse_mapping(saved["attachments"])):
        fields["attachments"] = attachments
    return NotebookNode(fields, source=_replace_surrogates(text))


def _replace_surrogates(text: str) -> str:
    """Replace lone surrogates, which JSON can hold but UTF-8 cannot encode."""
    return text.encode(errors="replace").decode()


def _parse_mapping(saved: Any, excluded_key: str | None = None) -> NotebookNode:
    """Convert a JSON object of at most `MAX_DEPTH` levels; any other value becomes empty."""
    if not isinstance(saved, dict):
        return NotebookNode()
    saved.pop(excluded_key, None)
    return _convert_container(saved, MAX_DEPTH)


def _convert_container(container: dict | list, remaining_depth: int) -> Any:
    """Return `container` with each dict in it as a NotebookNode. It is modified in place."""
    if not remaining_depth:
        raise UnreadableNotebook("the file is nested too deeply")
    for key, value in container.items() if isinstance(container, dict) else enumerate(container):
        if type(value) in (dict, list):
            container[key] = _convert_container(value, remaining_depth - 1)
    return NotebookNode(container) if isinstance(container, dict) else container
