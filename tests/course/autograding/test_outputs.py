"""Sanitizing untrusted cell outputs and Markdown attachments."""

import json

import nbformat
from hypothesis import given, settings
from hypothesis import strategies as st
from nbconvert import HTMLExporter
from nbformat import from_dict, v4

from cfteach.course.autograding.outputs import sanitize_cell, sanitize_outputs
from cfteach.course.autograding.scoring import score_notebook
from cfteach.course.reports.cell_html import render_cell
from cfteach.notebook.cells import Role, get_role

STRINGS = st.sampled_from(
    ["stream", "error", "display_data", "execute_result", "stderr", "<b>\ud800"]
)
MIME_TYPES = st.sampled_from(
    ["text/plain", "text/html", "text/markdown", "image/png", "image/svg+xml"]
)
VALUES = st.one_of(
    STRINGS, st.none(), st.lists(STRINGS, max_size=2), st.dictionaries(MIME_TYPES, STRINGS)
)
FIELDS = dict.fromkeys(("name", "text", "ename", "evalue", "traceback", "data", "metadata"), VALUES)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.fixed_dictionaries({"output_type": STRINGS} | FIELDS), max_size=4) | VALUES)
def test_any_reply_becomes_valid_outputs_without_markup(reply):
    outputs = sanitize_outputs(reply, 1)
    nbformat.validate(v4.new_notebook(cells=[v4.new_code_cell(outputs=from_dict(outputs))]))
    json.dumps(outputs, ensure_ascii=False).encode()
    for output in outputs:
        assert not output.get("metadata")
        rich = {k: v for k, v in output.get("data", {}).items() if k != "text/plain"}
        assert "<b>" not in str(rich)


def test_bitmap_attachments_are_kept_and_a_missing_one_does_not_break_html_export():
    source = "![](attachment:a.png) ![](attachment:b.svg) ![](attachment:gone.png) $a<b$"
    attached = {"a.png": {"image/png": "AAAA"}, "b.svg": {"image/svg+xml": "<svg onload=f()>"}}
    cell = v4.new_markdown_cell(source, attachments=from_dict(attached))
    sanitize_cell(cell)
    html, _ = HTMLExporter(template_name="basic").from_notebook_node(v4.new_notebook(cells=[cell]))
    assert "data:image/png;base64,AAAA" in html and "onload" not in html


def test_graded_givens_have_no_tags_and_feedback_omits_their_code(work, master, sandbox):
    scored = score_notebook(work.parse_notebook(), master, sandbox, {})
    given_cells = [cell for cell in scored.cells if get_role(cell) is Role.GIVEN]
    html = "".join(piece for cell in given_cells for piece in render_cell(cell, is_trusted=True))
    assert "the model's weights" in html and "<math" in html
    assert "&lt;" not in html and "cf.given" not in html
