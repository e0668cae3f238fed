"""The functions that a notebook calls: start, given, check, mark, hint, solution, reference."""

import io
import json
from collections.abc import Mapping
from contextlib import redirect_stderr
from typing import Any

import numpy as np

from cfteach.curriculum.curriculum import EDITION
from cfteach.curriculum.custom_parts import add_custom_parts, unpack_definitions
from cfteach.curriculum.givens import get_variable_name
from cfteach.curriculum.level import Level, parse_level
from cfteach.curriculum.part import Part, Task
from cfteach.errors import UsageError
from cfteach.levels import first_edition, load_curriculum
from cfteach.notebook import answer_state, kernel, session
from cfteach.notebook.display import get_shell, publish_markdown, publish_output
from cfteach.notebook.front_end import PAGE_STYLE, arrange_givens, wrap_in_live_region
from cfteach.notebook.givens import format_given, restore_aliased_givens, to_numeric
from cfteach.notebook.scores import CheckResult, Points, report_to_validator
from cfteach.notebook.solutions import format_solution
from cfteach.notebook.student_name import to_student_name
from cfteach.notebook.verdicts import format_verdict, render_card, render_verdict


def start(
    level: Level,
    student: object = "",
    course: str = "",
    solutions: bool = False,
    *,
    edition: int = 1,
    parts: Mapping[str, float] | None = None,
    own: str = "",
) -> None:
    """Begin a level with the numbers that belong to `student`.

    Parameters
    ----------
    level : int or str
        The notebook, such as 2 or "models".
    student : str or int
        A name or id. If empty, the running example is used.
    course : str
        A graded course's code, which also seeds the numbers.
    solutions : bool
        Whether a graded course allows `solution` and `reference`.
    edition : int
        The notebook format that a handout needs.
    parts : mapping of str to float, optional
        The id and points of each task that a handout asks.
    own : str
        The instructor's custom parts, as `pack_definitions` returns them.
    """
    if edition > EDITION:
        raise UsageError(
            "This notebook needs a newer cfteach. Upgrade it, then restart the kernel."
        )
    level, name = parse_level(level), to_student_name(student)
    student_variable = session.read_student_variable()
    curriculum = load_curriculum()
    if own:
        curriculum = add_custom_parts(curriculum, level, unpack_definitions(own))
    if parts is None and student_variable is not None:
        parts = first_edition.POINTS.get(level)
    if parts is not None:
        curriculum = curriculum.select_parts([level], lambda _: parts)
    lesson, previous = curriculum.get_lesson(level), session.current

    allows_solutions = solutions or not course
    started = session.Session(level, name, course, allows_solutions, curriculum, student_variable)
    if (started.givens.student, course) == (previous.givens.student, previous.course):
        started.verdicts, started.hint_counts = previous.verdicts, previous.hint_counts
        started.given_arrays, started.withdrawn_ids = previous.given_arrays, previous.withdrawn_ids
    elif previous.student_variable not in (None, student_variable):
        kernel.outdated_variables.update(kernel.get_user_namespace())
    session.current = started
    kernel.install_hooks()
    kernel.register_cell_hook(_restore_givens)
    answer_state.install_hooks()

    title, is_name_missing = lesson.heading, bool(course and not name)
    if not (lesson.parts or is_name_missing):
        text = "A person marks every part of this notebook."
    elif name:
        text = f"The exercises use the personal numbers of “{name}”."
    elif is_name_missing:
        title = "! Fill in STUDENT"
        text = (
            "This notebook is graded. To get your own numbers, put your name or id between the "
            f"quotes in the cell above. {kernel.RUN_ALL}"
        )
    else:
        text = "The exercises use the running example."
    card = render_card("partial" if is_name_missing else "unanswered", title, text)
    publish_output(f"{title}. {text}", {"text/html": card + PAGE_STYLE})


def given(*names: str) -> Any:
    """Show some of your numbers exactly, and return them to calculate with.

    Parameters
    ----------
    *names : str
        Givens, such as "w" and "b".

    Returns
    -------
    float, ndarray or tuple
        A new value for each name; a tuple if there are several names.
    """
    active = session.get_active_session()
    givens, names = active.givens, tuple(map(active.resolve_given_name, names))
    known_names = [name for name, definition in givens.definitions.items() if definition.meaning]
    if not names or not set(names) <= set(known_names):
        raise UsageError(f"Ask for one or more of these givens: {', '.join(known_names)}.")
    lines = [format_given(givens, name) for name in names]
    if kernel.get_nbgrader_stage():  # graded outputs keep no HTML, and feedback caches each line
        for line in lines:
            publish_output(line, {"text/markdown": line})
    else:
        publish_output("\n".join(lines), {"text/markdown": arrange_givens(lines)})
    values = tuple(to_numeric(givens, name) for name in names)
    for name, value in zip(names, values, strict=True):
        if isinstance(value, np.ndarray):
            active.given_arrays[get_variable_name(name)] = (value, value.copy())
    return values[0] if len(values) == 1 else values


def check(part: str, answer: object = ...) -> CheckResult:
    """Judge an answer, as in `cf.check("2.2", (2.24, 1.32))`.

    Parameters
    ----------
    part : str
        The id of an automatically marked part.
    answer : object
        A number, text, a sequence or a function, as the part asks.

    Returns
    -------
    CheckResult
        A verdict with `status`, `message` and `credit`. It is true only if the answer is correct.
    """
    task, active = find_automatic_part(part), session.current
    verdict = answer_state.explain_givens(task, task.get_kind(active.givens).check(answer))
    # In a lesson, progress follows the test cells. Elsewhere it keeps the best attempt.
    best_credit = active.verdicts.get(task.id, verdict).credit
    if active.student_variable is None and verdict.credit >= best_credit:
        active.verdicts[task.id] = verdict
    return CheckResult(**vars(verdict))


def mark(part: str, answer: object) -> float:
    """Show the verdict on an answer, and return its points. Test cells call this.

    The parameters are those of `check`.
    """
    task, active = find_automatic_part(part), session.current
    with redirect_stderr(io.StringIO()):  # nbgrader gives no points after any output on stderr
        kind = task.get_kind(active.givens)
        verdict = answer_state.explain_missing_answer(task)
        if verdict is not None:
            captured = kind.capture(...)
        else:
            captured = kind.capture(answer)
            verdict = answer_state.explain_answer_variable(task, kind.judge(captured))
        active.verdicts[task.id] = verdict
        points = Points(task.points * verdict.credit)
        card = render_verdict(verdict, points=(points, task.points))
        answer_state.publish_verdict(task, format_verdict(verdict), wrap_in_live_region(card))
    report_to_validator(verdict)
    points.available = task.points
    points.answer = {"part": task.id, "student": active.student, "captured": json.dumps(captured)}
    return points


def hint(part: str) -> None:
    """Show one more hint for the part with id `part` than the last call did."""
    active = session.get_active_session()
    task = active.curriculum.get_task(str(part))
    total = len(task.hints)
    active.hint_counts[task.id] = count = min(active.hint_counts[task.id] + 1, total)
    lines = [f"**Hint {n} of {total}.** {text}" for n, text in enumerate(task.hints[:count], 1)]
    if count < total:
        lines.append("*Run this again for the next hint.*")
    elif active.solutions:
        lines.append(f'*Still stuck?* `cf.solution("{task.id}")` *works it through.*')
    publish_markdown("\n\n".join(lines) or "This part has no hints.")


def solution(part: str) -> None:
    """Show the worked solution of the part with id `part`, or a written part's model answer."""
    active = session.get_active_session()
    task = active.curriculum.get_task(str(part))
    if reason := _get_refusal_reason(task):
        publish_markdown(reason)
    else:
        publish_markdown(format_solution(task, active.givens))


def reference(part: str) -> Any:
    """Return the exact answer to the part with id `part`; None if the course withholds it."""
    task = find_automatic_part(part)
    if reason := _get_refusal_reason(task):
        publish_markdown(reason)
        return None
    return task.get_kind(session.current.givens).reference


def find_automatic_part(part_id: str) -> Part:
    """Return the active session's part with this id. Raise UsageError if it is a written one."""
    task = session.get_active_session().curriculum.get_task(str(part_id))
    if not isinstance(task, Part):
        raise UsageError(f"{task.id} is a written part: a person marks it, by its rubric.")
    return task


def _restore_givens(_: object) -> None:
    """Run after each cell, in a grader too, so that both see the same givens."""
    for variable, alias in restore_aliased_givens(
        session.current.given_arrays, get_shell().user_ns
    ):
        publish_markdown(
            f"`{alias}` and `{variable}` were two names for one array, so this cell changed both. "
            f"`{variable}` now has its given value again. For a separate array, "
            f"write `{alias} = {variable}.copy()`."
        )


def _get_refusal_reason(task: Task) -> str | None:
    """Return why the solution of `task` may not be shown, or None if it may."""
    if kernel.get_nbgrader_stage():
        return "While a notebook is being graded, it cannot look its answers up."
    if not session.current.solutions:
        return (
            "Your instructor has not released the solutions for this graded course. "
            f'Try `cf.hint("{task.id}")`.'
        )
    return None
