"""The cells that fit real models run, and the lessons' claims about their results hold."""

import re

import jupytext
import numpy as np
import pandas as pd
import pytest

from cfteach.levels import electives, get_givens, load_curriculum
from tests.electives.lesson_runner import read_lesson, run_lesson

STUDENT_GIVENS = [get_givens(), *(get_givens(f"student {n}", "TEST") for n in range(100))]


@pytest.mark.parametrize("name", ["models", "society"])
def test_worked_answers_are_correct_for_any_student(name):
    """The lessons compute in floats, without the references, so each checks the other."""
    cells = jupytext.reads(read_lesson(name), "md").cells
    workings = {cell.metadata.get("part"): cell.source for cell in cells}
    for part in load_curriculum().get_lesson(name).parts:
        for g in STUDENT_GIVENS if part.uses else STUDENT_GIVENS[:1]:
            scope = {n: np.array(getattr(g, n), dtype=float)[()] for n in part.uses} | {"np": np}
            exec(workings[part.id], scope)
            verdict = part.get_kind(g).check(scope[part.variable])
            assert verdict.status == "correct", (part.id, g.student, verdict.message)


@pytest.mark.parametrize("name", electives.TITLES)
def test_a_section_holds_one_exercise(name):
    for section in read_lesson(name).split("\n## "):
        ids = re.findall(r'part="(.+?)"', section)
        assert len({load_curriculum().get_task(id).exercise for id in ids}) <= 1


@pytest.mark.parametrize("name", electives.TITLES)
def test_each_prediction_has_an_answer_before_the_next_question(name):
    after = [
        re.split(r'part="|\n## ', rest)[0]
        for rest in re.split(r"\*\*Predict\b", read_lesson(name))[1:]
    ]
    assert after and all("<details>" in text for text in after)


@pytest.mark.parametrize("name", electives.TITLES)
def test_no_editable_cell_imports_the_course(name):
    """The grader flags such an import in any cell that a student has changed."""
    editable = [
        cell for cell in jupytext.reads(read_lesson(name), "md").cells if "try" in cell.metadata
    ]
    assert editable and not any("cfteach" in cell.source for cell in editable)


@pytest.mark.parametrize("name", electives.TITLES)
def test_a_details_element_ends_its_cell(name):
    """JupyterLab leaves no gap under <details>, unless the cell ends there."""
    assert not re.search(r"</details>\n\n[^\n#`]", read_lesson(name))


def test_the_contest_results_match_the_lesson():
    variables, outputs = run_lesson(read_lesson("models"))
    assert variables["result"].optimal and variables["result"].cost > 0
    _, forest, network, fair = (value for value in outputs if isinstance(value, pd.DataFrame))
    assert forest["validity"][["solver", "descent", "nearest neighbour"]].tolist() == [1, 0, 1]
    assert forest["cost"]["solver"] < forest["cost"]["nearest neighbour"]
    assert forest["plausibility"][["nearest neighbour", "FACE"]].tolist() == [0, 0]
    assert network["validity"]["descent"] > 0.5
    assert fair["cost"].dropna().sort_values(kind="stable").index.tolist() == [
        "solver",
        "nearest neighbour",
        "FACE",
    ]
    assert fair["validity"].equals(forest["validity"])
    model_answer = load_curriculum().get_task("models.6.choice").working(get_givens())
    for value in [*fair["cost"].dropna(), *fair["plausibility"].dropna()]:
        assert f"{value:.2f}" in model_answer
