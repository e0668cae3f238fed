"""Render a notebook's cells and outputs as inert HTML."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from markupsafe import Markup, escape
from nbformat import NotebookNode

from cfteach.course.autograding.outputs import IMAGE_TYPES
from cfteach.course.reports import markup
from cfteach.notebook import cells

MAX_HTML_LENGTH = 1_000_000
MAX_UNSCROLLED_LINES = 20
NARROW_LINE_LENGTH = 25  # characters, on a phone

_OUTPUT_ONLY_ROLES = (cells.Role.PICTURE, cells.Role.GIVEN)
_ANSI_ESCAPE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


def render_student_cell(cell: NotebookNode) -> list[Markup]:
    """Return the HTML of what a student wrote in `cell`, and of each of its outputs."""
    return render_cell(cell, is_trusted=False)


def render_cell(cell: NotebookNode, is_trusted: bool) -> list[Markup]:
    """Return the HTML of a cell's source and outputs. Only trusted Markdown may contain tags."""
    source = cell["source"]
    if cell["cell_type"] == "markdown":
        return [markup.render_markdown(source, html=is_trusted, images=_get_attachments(cell))]
    shows_source = source.strip() and cells.get_role(cell) not in _OUTPUT_ONLY_ROLES
    pieces = [_render_preformatted(source, "code")] if shows_source else []
    return pieces + render_outputs(cell.get("outputs", ()))


def render_outputs(outputs: Iterable[NotebookNode]) -> list[Markup]:
    """Return the HTML of each output that has a static form. Tracebacks are omitted."""
    return list(filter(None, map(_render_output, outputs)))


def _render_output(output: NotebookNode) -> Markup | None:
    if output["output_type"] == "stream":
        return _render_preformatted(output["text"])
    if output["output_type"] == "error":
        return _render_preformatted(f"{output['ename']}: {output['evalue']}", "error")
    data = {media: text for media, text in output["data"].items() if isinstance(text, str)}
    if url := _make_data_url(data):
        description = data.get("text/plain", "<")
        is_repr = description.startswith("<")  # "<Figure size 640x480>"
        alt_text = "A picture from the notebook" if is_repr else markup.truncate_text(description)
        return markup.render_image(url, alt_text)
    if "application/vnd.jupyter.widget-view+json" in output["data"]:
        return None  # its static image is a separate output
    if 0 < len(data.get("text/html", "")) <= MAX_HTML_LENGTH:
        return markup.sanitize_html(data["text/html"])
    if text := data.get("text/markdown") or data.get("text/latex"):
        return markup.render_markdown(text)
    return _render_preformatted(data["text/plain"]) if data.get("text/plain") else None


def _make_data_url(bundle: Any) -> str | None:
    """Return the bitmap in a MIME bundle as a data URL."""
    for media in IMAGE_TYPES:
        if isinstance(bundle, dict) and isinstance(value := bundle.get(media), str | list):
            text = value if isinstance(value, str) else "".join(map(str, value))
            return f"data:{media};base64,{''.join(text.split())}"
    return None


def _get_attachments(cell: NotebookNode) -> dict[str, str]:
    return {
        quote(name, errors="replace"): _make_data_url(bundle) or ""
        for name, bundle in cell.get("attachments", {}).items()
    }


def _render_preformatted(text: str, css_class: str = "output") -> Markup:
    plain = _ANSI_ESCAPE.sub("", markup.truncate_text(text))
    # A long block scrolls, so it must be reachable by keyboard.
    line_count = plain.count("\n") + len(plain) // NARROW_LINE_LENGTH
    tabindex = ' tabindex="0"' if line_count > MAX_UNSCROLLED_LINES else ""
    return Markup(f'<pre class="{css_class}"{tabindex}>{escape(plain)}</pre>')
