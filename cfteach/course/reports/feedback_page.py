"""A student's feedback page: the total, what was lost and why, then the lesson, collapsed."""

from collections.abc import Iterable
from pathlib import Path

from markupsafe import Markup
from nbformat import NotebookNode

from cfteach.course.files import write_atomically
from cfteach.course.lms.registry import LMS_BY_NAME
from cfteach.course.reports import markup
from cfteach.course.reports.cell_html import render_cell, render_student_cell
from cfteach.course.reports.feedback_cards import LOST, UNMARKED, Block, Feedback, build_feedback
from cfteach.course.reports.feedback_notebook import render_feedback_notebook
from cfteach.course.results import Result
from cfteach.curriculum.curriculum import Curriculum
from cfteach.notebook import cells


def write_feedback(
    page_path: Path, executed: NotebookNode, result: Result, curriculum: Curriculum
) -> None:
    """Write the feedback page and, if the student's LMS needs one, the notebook beside it.

    Parameters
    ----------
    page_path
        Where to write the page.
    executed
        The autograded notebook. A comment on an ungraded cell is in its nbgrader metadata.
    result
        The mark, which takes precedence over the notebook's outputs.
    curriculum
        The course's curriculum, for titles and prompts.
    """
    feedback = build_feedback(executed, result, curriculum)
    if LMS_BY_NAME[result.origin.lms].takes_feedback_notebook:
        write_atomically(get_feedback_notebook_path(page_path), render_feedback_notebook(feedback))
    write_atomically(page_path, render_feedback_page(feedback))


def get_feedback_notebook_path(page_path: Path) -> Path:
    """Return the path of the notebook that accompanies the page at `page_path`."""
    return page_path.with_name(f"{page_path.stem}-feedback.ipynb")


def preload_feedback(lesson_cells: Iterable[NotebookNode]) -> None:
    """Render what every page of a level shares, so that forked processes inherit the caches."""
    markup.preload_templates("page.html", "feedback_page.html")
    for cell in lesson_cells:
        render_cell(cell, is_trusted=True)


def _render_block(block: Block) -> Markup:
    if not block.cell:
        return Markup()
    is_trusted = not cells.is_student_cell(block.cell)
    return Markup("".join(render_cell(block.cell, is_trusted)))


def render_feedback_page(feedback: Feedback) -> str:
    """Return the page as self-contained HTML."""
    return markup.render_template(
        "feedback_page.html",
        feedback=feedback,
        result=feedback.result,
        render_student_cell=render_student_cell,
        lesson=[(block, _render_block(block)) for block in feedback.blocks],
        LOST=LOST,
        UNMARKED=UNMARKED,
    )
