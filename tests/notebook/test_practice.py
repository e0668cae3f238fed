import asyncio
import subprocess
import sys

import pytest

import cfteach as cf
from cfteach.curriculum.curriculum import Curriculum
from cfteach.curriculum.givens import Given
from cfteach.curriculum.lesson import Lesson
from cfteach.curriculum.part import Part
from cfteach.levels import load_curriculum
from cfteach.notebook import practice, session


def get_right_answer(widget) -> str:
    return str(widget.part.get_kind(widget.givens).reference)


def enter_answer(widget, text: str) -> None:
    widget.answer.value = text
    widget.answer._handle_custom_msg({"event": "submit"}, [])  # what pressing Enter sends


def get_buttons(widget) -> dict:
    return {button.description: button for button in widget.children[0].children[1:]}


def test_a_streak_counts_problems_solved_at_the_first_try():
    widget = cf.practice("2.2")
    for streak in (1, 2):
        enter_answer(widget, "(1, 2")  # unreadable, which is not wrong
        enter_answer(widget, get_right_answer(widget))
        get_buttons(widget)["Check"].click()
        assert (widget.streak.current, "Correct" in widget.feedback.value) == (streak, True)
        get_buttons(widget)["New problem"].click()
        assert widget.answer.value == widget.feedback.value == ""

    enter_answer(widget, "(0, 0)")
    enter_answer(widget, get_right_answer(widget))
    assert (widget.streak.current, widget.streak.best) == (0, 2)
    assert session.current.verdicts == {}


def test_enter_waits_for_the_text_that_follows_it_and_leaving_the_box_judges_nothing():
    async def simulate_browser():
        widget = cf.practice("2.1.score")
        widget.answer.value = "6/1"  # the student looks at another window
        assert not widget.feedback.value
        widget.answer._handle_custom_msg({"event": "submit"}, [])
        widget.answer.value = get_right_answer(widget)
        assert widget.streak.current == 1

        widget.pose_problem()
        widget.answer.value = get_right_answer(widget)  # and comes back just to press Enter
        widget.answer._handle_custom_msg({"event": "submit"}, [])
        await asyncio.sleep(2 * practice.TEXT_TIMEOUT_SECONDS)
        assert widget.streak.current == 2

    asyncio.run(simulate_browser())


def test_a_courses_own_part_is_practised_on_its_own_numbers_and_what_it_cites():
    number = type(load_curriculum().get_task("2.1.score").get_kind(session.current.givens))
    parts = [
        Part(id="9.1", prompt="Double $n$.", variable="a", expects=lambda g: number(2 * g.n)),
        Part(
            id="9.2",
            prompt="Add $m$ to your answer to 9.1.",
            variable="b",
            uses=("m",),
            expects=lambda g: number(2 * g.n + g.m),
        ),
    ]
    givens = {name: Given(name, "a count", range(1, 50)) for name in "nmu"}
    curriculum = Curriculum({"quiz": Lesson("quiz", "Quiz", lambda: parts)}, givens, lambda _: None)
    session.current = session.Session(curriculum=curriculum)
    widget = cf.practice("9.2")
    n, m = widget.givens.n, widget.givens.m
    assert all(text in widget.text for text in ("Double $n$.", f"n = {n}$", f"m = {m}$"))
    assert "u = " not in widget.text
    enter_answer(widget, str(2 * n + m))
    assert widget.streak.current == 1


def test_an_answer_copied_from_the_working_does_not_count():
    widget = cf.practice("2.1.score")
    get_buttons(widget)["Show working"].click()
    assert widget.part.working(widget.givens) in widget.text
    enter_answer(widget, get_right_answer(widget))
    assert widget.streak.current == 0


def test_a_graded_course_never_meets_its_own_answer_or_the_last_one():
    cf.start(2, "Ada", course="C")
    widget = cf.practice("2.1.score")
    assert "Show working" not in get_buttons(widget)
    for _ in range(60):
        last = widget.givens.s
        widget.pose_problem()
        assert widget.givens.s not in (last, session.current.givens.s)
        assert f"b = {widget.givens.b}$" in widget.text


@pytest.mark.parametrize("part", ["1.1", "2.1.class", "2.3.formula"])
def test_a_part_with_one_answer_says_so(capsys, part):
    assert cf.practice(part) is None
    assert "same answer" in capsys.readouterr().out


def test_a_code_part_says_so(capsys):
    part = next(p for p in load_curriculum().get_lesson(2).parts if p.variable == "project")
    assert cf.practice(part.id) is None
    assert "code exercise" in capsys.readouterr().out


def test_enter_in_an_empty_box_does_not_submit_later_text():
    async def simulate_browser():
        widget = cf.practice("2.1.score")
        enter_answer(widget, get_right_answer(widget))
        await asyncio.sleep(2 * practice.TEXT_TIMEOUT_SECONDS)
        widget.pose_problem()
        enter_answer(widget, "")
        await asyncio.sleep(2 * practice.TEXT_TIMEOUT_SECONDS)
        widget.answer.value = "12345"  # Tab sends the incomplete text
        assert widget.streak.current == 1 and "answer in the box" in widget.feedback.value

    asyncio.run(simulate_browser())


def test_the_web_editions_functions_import_no_notebook_library():
    script = """
import sys
sys.modules.update(dict.fromkeys(["IPython", "ipywidgets", "matplotlib", "nbformat", "traitlets"]))
import cfteach as cf, cfteach.notebook.practice_problems
cf.hint("2.2"), cf.solution("2.2")
assert "<img" in cf.check("2.2", (4, 4))._repr_html_()
"""
    subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.DEVNULL)
