"""`cf.progress`: the latest verdict on each part, and what to do next."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from html import escape

from cfteach.answers.verdict import Verdict
from cfteach.curriculum.givens import normalize_name
from cfteach.curriculum.part import Part, Written
from cfteach.formatting import format_count
from cfteach.notebook import kernel, session
from cfteach.notebook.display import publish_output
from cfteach.notebook.scores import ANSWER_TYPE
from cfteach.notebook.verdicts import STATUS_STYLES, format_points, render_card

NOT_RUN_SYMBOL = "·"
Verdicts = Mapping[str, Verdict]  # by part id


def progress() -> None:
    """Show the latest verdict on each part of this level, or of every level before `start`."""
    active = session.get_active_session()
    levels = [active.level] if active.level else active.curriculum.lessons
    tasks = [task for level in levels for task in active.curriculum.get_lesson(level).tasks]
    parts = [task for task in tasks if isinstance(task, Part)]
    seen_ids = active.verdicts.keys() | active.withdrawn_ids
    unrun_parts = [part for part in parts if part.id not in seen_ids]
    verdicts = _judge_saved_answers(unrun_parts) | active.verdicts
    core_parts = [part for part in parts if part.core]
    groups = {"Core": core_parts, "Going further": [part for part in parts if not part.core]}

    rows = {
        f"{name}: {_format_totals(group, verdicts)}": [
            f"{_get_symbol(part, verdicts)} {part.id}" for part in group
        ]
        for name, group in groups.items()
        if group
    }
    if written_ids := [task.id for task in tasks if isinstance(task, Written)]:
        rows["Written, and not marked here"] = written_ids
    symbols = [f"{style.symbol} {style.label.lower()}" for style in STATUS_STYLES.values()]
    legend = f"Key: {', '.join(symbols)}, {NOT_RUN_SYMBOL} not run"
    title = f"Level {active.level} progress" if isinstance(active.level, int) else "Progress"
    advice = _suggest_next_step(parts, verdicts)
    if active.course:
        advice += " Before you hand in, run cf.check_notebook() in a new cell."

    text_rows = [f"{label}\n  {'   '.join(entries)}" for label, entries in rows.items()]
    html = "".join(map(_render_row, rows, rows.values())) + f"&emsp;&emsp;<small>{legend}</small>"
    is_core_done = parts and not _list_unsolved_parts(core_parts, verdicts)
    card = render_card("correct" if is_core_done else "unanswered", title, advice, html)
    publish_output("\n".join([f"{title}. {advice}", *text_rows, legend]), {"text/html": card})


def _judge_saved_answers(parts: Sequence[Part]) -> dict[str, Verdict]:
    """Judge the answers to `parts` that the saved notebook's outputs record for this student."""
    active, parts_by_id = session.current, {part.id: part for part in parts}
    verdicts: dict[str, Verdict] = {}
    if (
        not parts
        or active.student_variable is None
        or not (path := kernel.get_open_notebook_path())
    ):
        return verdicts
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):  # a damaged file
        for cell in json.loads(path.read_bytes())["cells"]:
            for output in cell.get("outputs", ()):
                answer = output.get("data", {}).get(ANSWER_TYPE, {})
                part = parts_by_id.get(answer.get("part"))
                if part and normalize_name(answer["student"]) == active.givens.student:
                    captured = json.loads(answer["captured"])
                    verdicts[part.id] = part.get_kind(active.givens).judge(captured)
    return verdicts


def _get_symbol(part: Part, verdicts: Verdicts) -> str:
    return STATUS_STYLES[verdicts[part.id].status].symbol if part.id in verdicts else NOT_RUN_SYMBOL


def _list_unsolved_parts(parts: Sequence[Part], verdicts: Verdicts) -> list[Part]:
    solved_ids = {id for id, verdict in verdicts.items() if verdict.status == "correct"}
    return [part for part in parts if part.id not in solved_ids]


def _format_totals(parts: Sequence[Part], verdicts: Verdicts) -> str:
    judged_parts = [part for part in parts if part.id in verdicts]
    if not judged_parts:
        return f"{format_count(len(parts), 'part')}, not run yet"
    totals = f"{len(parts) - len(_list_unsolved_parts(parts, verdicts))} of {len(parts)} correct"
    if available := sum(part.points for part in parts):
        earned = sum(verdicts[part.id].credit * part.points for part in judged_parts)
        totals += f", {format_points(earned, available)}"
    unrun_count = len(parts) - len(judged_parts)
    return f"at least {totals} ({unrun_count} not run yet)" if unrun_count else totals


def _suggest_next_step(parts: Sequence[Part], verdicts: Verdicts) -> str:
    unsolved = _list_unsolved_parts(parts, verdicts)
    if core_ids := [part.id for part in unsolved if part.core]:
        advice = f'Next: {core_ids[0]}. If you are stuck, run cf.hint("{core_ids[0]}").'
    elif unsolved:
        advice = f"The core is done. To go further, try {unsolved[0].id}."
    else:
        return "Every automatic part is correct." if parts else "A person marks these parts."
    is_in_lesson = session.current.student_variable is not None
    if is_in_lesson and any(part.id not in verdicts for part in parts):
        advice += f" Have you answered parts that are not run yet? {kernel.RUN_ALL}"
    return advice


def _render_row(label: str, entries: list[str]) -> str:
    style = "display:inline-block;margin-left:10px"
    spans = " ".join(f'<span style="{style}">{escape(entry)}</span>' for entry in entries)
    return f"<br><strong>{label}</strong> {spans}"
