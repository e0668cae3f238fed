"""What a notebook says after a restart, an error, a change of STUDENT or a clash of names."""

import numpy as np
import pytest

from cfteach.levels import get_givens


@pytest.fixture
def level2(open_notebook):
    notebook = open_notebook(2)
    notebook.start_lesson('STUDENT = "Ada"')
    notebook.run_cell("given-2-1-score")
    return notebook


def test_an_answer_run_after_a_restart_asks_for_run_all(open_notebook):
    notebook = open_notebook(2)
    notebook.start_lesson()
    assert "Run All Cells" in notebook.run_cell("answer-2-1-score", "score = w @ x + b")
    assert "Run All Cells" in notebook.run_cell("test-2-1-score")


@pytest.mark.parametrize(
    "failing_source",
    [
        "def project(w, b, x):\n    score = w @ x + b\n    return x -",
        "def project(w, b, x):\n    score = w @ x + b\nproject(1)",
        "score = w @ x + b\nprint(undefined)",
        "print('score = 1', dict(score=undefined))",
    ],
)
def test_an_error_that_left_the_answer_assigned_keeps_its_verdict(level2, failing_source):
    level2.answer_part("2.1.score", "score = w @ x + b")
    level2.run_code(failing_source)
    assert not level2.result.success
    assert "✓ Correct" in level2.run_cell("test-2-1-score")
    assert "✓ 2.1.score" in level2.run_cell("progress")


@pytest.mark.parametrize(
    "failing_source",
    ["score = w @ x + bias", "score = w @ x +", "1 / 0\nscore = 1", "score = (\n1 +\n1 / 0)"],
)
def test_a_previous_value_is_not_judged_until_the_failed_cell_is_fixed(level2, failing_source):
    level2.answer_part("2.1.score", "score = w @ x + b")
    assert "sets score stopped with an error" in level2.answer_part("2.1.score", failing_source)
    assert "✓ Correct" in level2.answer_part("2.1.score", "for score in [w @ x + b]: pass")


def test_a_change_of_student_is_named_until_givens_and_answer_are_rerun(level2):
    assert get_givens("Ada").s != get_givens("Grace").s
    level2.answer_part("2.1.score", "score = w @ x + b")
    level2.run_cell("student", 'STUDENT = "Grace"')
    assert "STUDENT has changed" in level2.run_cell("test-2-1-score")
    for cell_id in "start", "given-2-1-score":
        level2.run_cell(cell_id)
        assert "STUDENT has changed" in level2.run_cell("test-2-1-score")
    assert "✓ Correct" in level2.answer_part("2.1.score", "score = w @ x + b")
    assert "STUDENT" not in level2.answer_part("2.1.score", "score = 1234")


@pytest.mark.parametrize("value", ["Maria", "Maria Lopez", "007", '"Maria', "“Maria”"])
def test_an_unquoted_student_is_asked_for_quotes(open_notebook, value):
    notebook = open_notebook(2)
    notebook.run_cell("cfteach_setup")
    text = notebook.run_cell("student", f"STUDENT = {value}")
    assert "between quotes" in text and "Run All" not in text


def test_a_quoted_student_is_not_blamed_for_another_error(level2):
    assert "name or id" not in level2.run_code('STUDENT = "Ada"  # me\nundefined')


def test_the_api_survives_a_variable_named_cf(level2):
    level2.run_code("def make_model(): return cf.LinearModel(w=(2, 1), b=-8)")
    level2.run_code("cf = np.array([1.0, 2.0]); cost = cf.solve(make_model(), x=cf).cost")
    assert level2.result.success and level2.shell.user_ns["cost"] > 0
    assert "✓ Correct" in level2.answer_part("2.1.score", "score = w @ x + b + cf.sum() - 3")
    assert "Hint 1" in level2.run_code('cf.hint("2.2")')
    level2.run_code("import types; cf = types.SimpleNamespace(start=5); value = cf.start")
    assert level2.shell.user_ns["value"] == 5


@pytest.mark.parametrize("stage", ["", "autograde"])
@pytest.mark.parametrize("alias", ["x", "x[:]", "np.asarray(x)"])
def test_a_given_modified_through_an_alias_is_restored(open_notebook, monkeypatch, stage, alias):
    monkeypatch.setenv("NBGRADER_EXECUTION", stage)
    notebook = open_notebook(3)
    notebook.start_lesson()
    notebook.run_cell("given-3-2-point")
    for _ in range(2):
        text = notebook.run_cell("answer-3-2-point", f"l1_point = {alias}; l1_point[1] += 0.5")
        assert "l1_point = x.copy()" in text
        assert "✓ Correct" in notebook.run_cell("test-3-2-point")
    assert "✓ Correct" in notebook.answer_part("3.2.cost", "l1_cost = abs(l1_point - x).sum()")


def test_a_given_modified_under_its_own_name_is_kept_and_reported(level2):
    assert "x is no longer the given" in level2.answer_part("2.1.score", "x += 9; score = w @ x")
    level2.run_code("moved = x")
    assert np.array_equal(level2.shell.user_ns["x"], np.add(get_givens("Ada").x, 9))


def test_a_verdict_holds_its_points_in_a_live_region(level2):
    level2.answer_part("2.1.score", "score = w @ x + b")
    html = level2.outputs[0].data["text/html"]
    assert html.index('role="status"') < html.index("Correct") < html.index("1 of 1 point")


SCORE_DISPLAY_ID = "cfteach-verdict-2.1.score"


def test_running_an_answer_cell_withdraws_only_its_verdict(level2):
    level2.answer_part("2.1.score", "score = w @ x + b")
    level2.answer_part("2.1.class", "decision = 0")
    level2.run_code("score = 5", "scratch")
    assert not level2.updates
    level2.run_cell("answer-2-1-score", "score = 1234")
    assert list(level2.updates) == [SCORE_DISPLAY_ID]
    assert "Not checked" in level2.updates[SCORE_DISPLAY_ID]
    assert "· 2.1.score   ✓ 2.1.class" in level2.run_cell("progress")


def test_a_change_of_student_withdraws_verdicts(level2):
    level2.answer_part("2.1.score", "score = w @ x + b")
    level2.run_cell("student", 'STUDENT = " ada"')
    assert not level2.updates
    level2.run_cell("student", 'STUDENT = "Grace"')
    assert "STUDENT has changed" in level2.updates[SCORE_DISPLAY_ID]


def test_an_answer_computed_from_another_students_result_names_it(level2):
    level2.answer_part("2.1.score", "score = w @ x + b")
    level2.start_lesson('STUDENT = "Grace"')
    level2.run_cell("given-2-2")
    text = level2.answer_part("2.2", "projection = x - score / (w @ w) * w")
    assert "STUDENT has changed since score was set" in text


@pytest.mark.parametrize(
    "source", ["scroe = w @ x + b", "w @ x + b", "# score = 1", "print(score)"]
)
def test_a_value_that_its_cell_no_longer_assigns_is_not_judged(level2, source):
    level2.answer_part("2.1.score", "score = w @ x + b")
    assert "set score has been changed or removed" in level2.answer_part("2.1.score", source)
    assert "✓ Correct" in level2.answer_part("2.1.score", "score = w @ x + b")


@pytest.mark.parametrize(
    "source", ["%%time\nscore = 0 + score", "globals().update(score=w @ x + b)", "score += 0"]
)
def test_an_indirect_assignment_is_judged(level2, source):
    level2.answer_part("2.1.score", f"score = {get_givens('Ada').s}")
    assert "✓ Correct" in level2.answer_part("2.1.score", source)


def test_a_magic_that_repairs_a_failed_cell_is_judged(level2):
    level2.answer_part("2.1.score", "score = w @ x + bias")
    assert "✓ Correct" in level2.answer_part("2.1.score", "%%time\nscore = w @ x + b")


def test_an_answer_that_uses_a_removed_variable_names_it(level2):
    level2.run_code("product = w @ x", "scratch")
    assert "removed" not in level2.answer_part("2.1.score", "score = product + b")
    level2.run_code("print(1)", "scratch")
    text = level2.run_cell("test-2-1-score")
    assert "✓ Correct" in text and "This uses product, from a cell" in text


def test_another_cell_is_named_only_if_it_replaced_an_answer(level2):
    level2.run_cell("answer-2-1-score")
    level2.run_code("score = 3", "duplicate")
    assert "another cell" not in level2.run_cell("test-2-1-score")
    level2.answer_part("2.1.score", "score = w @ x + b")
    level2.run_code("score = undefined", "duplicate")
    assert "✓ Correct" in level2.run_cell("test-2-1-score")
    level2.run_code("score = 3", "duplicate")
    assert "the score that another cell set" in level2.run_cell("test-2-1-score")


def test_an_unquoted_word_is_told_about_quotes(level2):
    assert "between quotes" in level2.run_cell("answer-2-1-class", "decision = denied")
