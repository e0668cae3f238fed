"""Notebooks as students' editors save them, and files that only look like notebooks."""

import json

import pytest

from cfteach.notebook import notebook_file
from cfteach.notebook.notebook_file import (
    UnreadableNotebook,
    parse_notebook,
    read_notebook,
)


def dump_notebook(*cells, **rest):
    return json.dumps({"cells": list(cells), **rest}, ensure_ascii=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings_and_line_ends_do_not_matter(encoding):
    text = dump_notebook({"cell_type": "code", "source": ['STUDENT = "Zoë"\r\n', "x = 1"]})
    notebook = parse_notebook(text.encode(encoding))
    assert notebook.cells[0].source == 'STUDENT = "Zoë"\nx = 1'
    assert notebook_file.read_student_name(notebook) == "Zoë"


def test_odd_cells_are_made_regular():
    data = b'{"cells": [{"cell_type": "x", "source": "\\ud800", "id": 3, "metadata": null}, {}]}'
    assert parse_notebook(data).cells == [
        {"cell_type": "markdown", "source": "?", "metadata": {}},
        {"cell_type": "markdown", "source": "", "metadata": {}},
    ]


@pytest.mark.parametrize("edit", [str.title, " {} ".format, lambda text: text[:-1], lambda _: None])
def test_an_edited_cell_type_is_read_from_the_cells_keys(edit):
    cells = [
        {"cell_type": "code", "source": "x = 1", "outputs": []},
        {"cell_type": "markdown", "source": "Because."},
    ]
    edited = [cell | {"cell_type": edit(cell["cell_type"])} for cell in cells]
    actual, expected = (parse_notebook(dump_notebook(*each).encode()) for each in (edited, cells))
    assert actual == expected


def test_fifty_megabytes_of_output_are_read_and_dropped(tmp_path):
    output = {"output_type": "stream", "name": "stdout", "text": "x" * 50 * 2**20}
    path = tmp_path / "big.ipynb"
    path.write_text(dump_notebook({"cell_type": "code", "source": "a", "outputs": [output]}))
    (cell,) = read_notebook(path).cells
    assert (cell.source, cell.outputs) == ("a", [])


UNREADABLE = {
    "empty": b" \n",
    "a PDF": b"%PDF-1.7",
    "a web page": b"\n<!DOCTYPE html>",
    "not UTF-8": b'{"cells": "\xe9"}',
    "cut short": b'{"cells": [',
    "not a notebook": b"[1]",
    "cell 2 is damaged": b'{"cells": [{}, {"source": [1]}]}',
    "nested": b"[" * 100_000,
    "too deeply": b'{"cells": [], "metadata": {"a": ' + b"[" * 60 + b"]" * 60 + b"}}",
    "5,000 cells": dump_notebook(*[{}] * 5_001).encode(),
    "values": b"[" + b"[]," * 6_000_000 + b"0]",
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_an_unreadable_file_gives_its_cause(cause):
    with pytest.raises(UnreadableNotebook, match=cause):
        parse_notebook(UNREADABLE[cause])


def test_a_missing_file_gives_its_cause(tmp_path):
    with pytest.raises(UnreadableNotebook, match="cannot be opened"):
        read_notebook(tmp_path / "absent.ipynb")
