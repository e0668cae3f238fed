"""Keeping a part's verdict true of its answer cell, whatever order the cells run in."""

from dataclasses import replace
from typing import Any

from cfteach.answers.verdict import Verdict
from cfteach.curriculum.givens import get_variable_name
from cfteach.curriculum.part import Part
from cfteach.notebook import kernel, provenance, session
from cfteach.notebook.cell_ids import make_answer_id
from cfteach.notebook.display import publish_output
from cfteach.notebook.givens import explain_altered_givens, find_altered_givens
from cfteach.notebook.verdicts import render_card

# The parts whose test cell shows a verdict from this kernel, with the STUDENT that it is for.
displayed_verdicts: dict[str, str | None] = {}


def install_hooks() -> None:
    """Install the hooks that this module needs in an interactive notebook. Idempotent."""
    if kernel.get_user_namespace():
        kernel.register_cell_hook(provenance.record_deleted_cells, "pre_run_cell")
        kernel.register_cell_hook(provenance.record_assignments)
        kernel.register_cell_hook(_withdraw_verdicts)


def publish_verdict(part: Part, text: str, html: str) -> None:
    """Show a test cell's verdict, to be replaced when its answer cell runs or STUDENT changes."""
    options = {}
    if kernel.get_user_namespace():
        displayed_verdicts[part.id] = session.current.student_variable
        options = _get_display_options(part.id)
    publish_output(text, {"text/html": html}, **options)


def explain_missing_answer(part: Part) -> Verdict | None:
    """Return a verdict if the part's variable is known to hold a leftover value; else None."""
    variable, assignment = part.variable, provenance.get_assignment(part.variable)
    if assignment and assignment.is_orphaned:
        cause = f"The cell that set {variable} has been changed or removed."
        remedy = f"Make sure that the answer cell sets {variable}. Run it, then this one."
        return Verdict("unanswered", f"{cause} {remedy}")
    answer_id = make_answer_id(part.id)
    is_answer_intact = (
        assignment and assignment.cell_id == answer_id and answer_id in assignment.source_cell_ids
    )
    if variable in kernel.failed_variables and not is_answer_intact:
        cause = f"The last cell that sets {variable} stopped with an error."
        return Verdict("unanswered", f"{cause} Fix that cell and run it, then this one.")
    return None


def explain_answer_variable(part: Part, verdict: Verdict) -> Verdict:
    """Add to a test cell's verdict what is known about the origin of the part's variable."""
    variable, assignment = part.variable, provenance.get_assignment(part.variable)
    input_names = sorted(assignment.input_names) if assignment else []
    verdict = explain_givens(part, verdict, variable, *input_names)
    answer_id = make_answer_id(part.id)
    if assignment and assignment.cell_id != answer_id and answer_id in assignment.source_cell_ids:
        note = (
            f"This is the {variable} that another cell set. To check the one in the answer cell, "
            "run that cell and then this one."
        )
    elif orphaned_names := list(filter(provenance.is_orphaned, input_names)):
        note = (
            f"This uses {orphaned_names[0]}, from a cell that has been changed or removed. "
            "Make sure that a cell above still sets it."
        )
    else:
        return verdict
    return replace(verdict, message=f"{verdict.message} {note}")


def explain_givens(part: Part, verdict: Verdict, *answer_variables: str) -> Verdict:
    """Replace a wrong answer's diagnosis if its variables are known to hold other numbers."""
    active = session.current
    if verdict.status not in ("incorrect", "partial") or active.level is None:
        return verdict
    given_names = active.curriculum.list_visible_givens(part)
    variables = [*map(get_variable_name, given_names), *answer_variables]
    if outdated := [name for name in variables if name in kernel.outdated_variables]:
        message = f"STUDENT has changed since {outdated[0]} was set. {kernel.RUN_ALL}"
        return replace(verdict, message=message, mistake=None, sketch=None)
    altered_names = find_altered_givens(active.givens, given_names, kernel.get_user_namespace())
    return explain_altered_givens(verdict, altered_names)


def _withdraw_verdicts(result: Any) -> None:
    """After a cell, replace each displayed verdict that is for an earlier answer or STUDENT."""
    active, student_variable = session.current, session.read_student_variable()
    for part_id, checked_student in list(displayed_verdicts.items()):
        if provenance.get_cell_id(result) == make_answer_id(part_id):
            text = "Run this cell, with Shift+Enter, to check your answer."
            active.verdicts.pop(part_id, None)
            active.withdrawn_ids.add(part_id)
        elif checked_student != student_variable:
            text = f"STUDENT has changed since this cell ran. {kernel.RUN_ALL}"
        else:
            continue
        del displayed_verdicts[part_id]
        bundle = {"text/html": render_card("unanswered", "Not checked", text)}
        publish_output(f"Not checked. {text}", bundle, update=True, **_get_display_options(part_id))


def _get_display_options(part_id: str) -> dict[str, Any]:
    return {"transient": {"display_id": f"cfteach-verdict-{part_id}"}}
