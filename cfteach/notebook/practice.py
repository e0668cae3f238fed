"""`cf.practice`: a widget that poses one part repeatedly, with new numbers each time."""

import asyncio
from dataclasses import replace

import ipywidgets as widgets
from IPython.display import DisplayHandle

from cfteach.curriculum.part import Part
from cfteach.notebook import session
from cfteach.notebook.api import find_automatic_part
from cfteach.notebook.display import publish_markdown, publish_output
from cfteach.notebook.live import DISCONNECTED, display_widget, make_style_sheet
from cfteach.notebook.markdown_text import protect_dollar_signs
from cfteach.notebook.practice_problems import (
    Streak,
    draw_givens,
    explain_unpractisable,
    format_question,
)
from cfteach.notebook.solutions import format_solution
from cfteach.notebook.verdicts import render_verdict

# A browser sends the Enter key first and then the text, but only if the text has changed.
TEXT_TIMEOUT_SECONDS = 0.25
STOPPED_MESSAGE = "This practice has stopped. Run its cell again."

# A saved or disconnected widget cannot draw itself, so a line of text follows it and replaces it.
_LIVE = f".cf-practice:not({DISCONNECTED})"
_STOPPED_HTML = f"""<div class="cf-practice-stopped"><style>
:is(.jp-OutputArea-child, .output_area):not(:has({_LIVE})):has(+ * .cf-practice-stopped),
:is(.jp-OutputArea-child, .output_area):has({_LIVE}) + :has(.cf-practice-stopped) {{display: none}}
</style>{STOPPED_MESSAGE}</div>"""
_WIDGET_CSS = """
.cf-practice button {width: auto; padding: 0 1em}
.cf-practice .widget-html-content {line-height: 1.5}
body:not(:has(.jp-Notebook, #notebook)) .cf-practice-stopped {display: none}
"""


def practice(part: str) -> "Practice | None":
    """Practise a part on new numbers, with verdicts and a streak, as in `cf.practice("2.2")`.

    Parameters
    ----------
    part : str
        The id of a part whose answer depends on the givens.

    Returns
    -------
    Practice or None
        The widget; None, after a message, if the part has nothing to vary.
    """
    task, active = find_automatic_part(part), session.get_active_session()
    if reason := explain_unpractisable(active.curriculum, task, active.givens):
        publish_markdown(f'{reason} Practise a calculation: `cf.practice("2.2")`.')
        return None
    return Practice(task, active)


class Practice(widgets.VBox):
    """An answer box, its buttons, a verdict and a streak, below the question."""

    def __init__(self, part: Part, active: session.Session) -> None:
        self.part, self.curriculum, self.own_givens = part, active.curriculum, active.givens
        self.givens, self.streak = active.givens, Streak()
        # The question is a plain output, since Output widgets fail on the versions that Colab has.
        self._question_handle: DisplayHandle | None = None
        self._submit_timer: asyncio.TimerHandle | None = None
        self.feedback, self.streak_label = widgets.HTML().add_class("cf-status"), widgets.HTML()
        # With continuous updates, text queues up on a slow connection and Enter overtakes it.
        self.answer = widgets.Text(
            description="Answer", placeholder="Type it, then press Enter", continuous_update=False
        )
        self.answer.on_msg(self._handle_enter)
        self.answer.observe(self._handle_text, "value")

        actions = {"Check": self.submit_answer, "New problem": self.pose_problem}
        if active.solutions:
            actions["Show working"] = self.show_working
        buttons = [widgets.Button(description=label) for label in actions]
        for button in buttons:
            button.on_click(lambda pressed: actions[pressed.description]())
        row = widgets.HBox([self.answer, *buttons], layout={"flex_flow": "row wrap"})
        super().__init__([row, self.streak_label, self.feedback, make_style_sheet(_WIDGET_CSS)])
        self.add_class("cf-practice").add_class("cf-widget")
        self.pose_problem()

    def _ipython_display_(self) -> None:
        self._question_handle = self._question_handle or DisplayHandle()
        self._question_handle.display(self._question_bundle, raw=True)
        display_widget(self)
        publish_output(STOPPED_MESSAGE, {"text/html": _STOPPED_HTML})

    def pose_problem(self) -> None:
        self._cancel_timer()
        avoid = [self.own_givens, self.givens]
        self.givens = draw_givens(self.curriculum, self.part, avoid) or self.givens
        self._is_first_attempt = True
        self._show_question()
        self.answer.value = self.feedback.value = ""
        self._show_streak()
        self.answer.send({"do": "focus"})  # ipywidgets 7 has no `focus` method, and ignores this

    def submit_answer(self) -> None:
        self._cancel_timer()
        verdict = self.part.get_kind(self.givens).check(self.answer.value)
        if verdict.status == "unanswered":  # the box has no `...` to replace
            verdict = replace(verdict, message="Type your answer in the box.")
        self.feedback.value = render_verdict(verdict)
        if verdict.status not in ("unreadable", "unanswered"):  # a typo is not an attempt
            self._record_attempt(verdict.status == "correct")

    def show_working(self) -> None:
        self._record_attempt(is_correct=False)
        self._show_question(format_solution(self.part, self.givens))

    def _handle_enter(self, _widget: object, message: dict[str, str], _buffers: object) -> None:
        if message.get("event") == "submit":
            self._cancel_timer()
            try:
                loop = asyncio.get_running_loop()
            except RuntimeError:  # no kernel, so no text is in transit
                self.submit_answer()
            else:
                self._submit_timer = loop.call_later(TEXT_TIMEOUT_SECONDS, self.submit_answer)

    def _handle_text(self, _change: object) -> None:
        """Submit only text that follows Enter: losing focus also sends it, perhaps incomplete."""
        if self._submit_timer:
            self.submit_answer()

    def _cancel_timer(self) -> None:
        if self._submit_timer:
            self._submit_timer.cancel()
            self._submit_timer = None

    def _show_question(self, *extra_paragraphs: str) -> None:
        question = format_question(self.curriculum, self.part, self.givens)
        self.text = "\n\n".join([question, *extra_paragraphs])
        self._question_bundle = {
            "text/markdown": protect_dollar_signs(self.text),
            "text/plain": self.text,
        }
        if self._question_handle:
            self._question_handle.update(self._question_bundle, raw=True)

    def _record_attempt(self, is_correct: bool) -> None:
        if self._is_first_attempt:
            self._is_first_attempt = False
            self.streak.record_attempt(is_correct)
            self._show_streak()

    def _show_streak(self) -> None:
        current, best = self.streak.current, self.streak.best
        self.streak_label.value = f"Streak: <strong>{current}</strong> (best: {best})"
