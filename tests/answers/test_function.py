"""The Function kind: correct functions pass, and each kind of failure gets its own verdict."""

import functools
import importlib
import itertools
import json
import logging
import pkgutil
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from fractions import Fraction
from unittest.mock import ANY

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from IPython.core.autocall import ZMQExitAutocall

import cfteach as cf
from cfteach.answers import supervisor
from cfteach.answers.function import MAX_TRACED_FRAMES_PER_GROUP, Function
from cfteach.answers.verdict import Mistake, Sketch
from cfteach.levels import bank
from cfteach.recourse import descent, formulas
from cfteach.recourse.problem import Problem


def project(w, b, x):
    s = w @ x + b
    if s >= 0:
        return x
    return x - s * w / (w @ w) if w.any() else None


def project_correctly(w, b, x):
    if w @ x + b < 0 and not w.any():
        return None
    return x + max(0, -b - w @ x) * w / np.sum(w**2)


def build_case(w, b, x):
    return {"w": np.array(w, dtype=float), "b": float(b), "x": np.array(x, dtype=float)}


GROUPS = {
    "denied": [build_case([1, 2, 2], -9, [0, 0, 0]), build_case([3, 4], -12, [2, 1])],
    "approved": [build_case([1, 2], 5, [10, 10])],
    "negative weights": [build_case([-3, 4], -12.5, [2.25, 1])],
    "infeasible": [build_case([0, 0], -1, [10.5, 10.5])],
}
KIND = Function(
    project,
    GROUPS,
    mistakes=[
        Mistake("forgot-bias", lambda w, b, x: project(w, 0, x), "Add b."),
        Mistake("harmless", lambda w, b, x: project(2 * w, 2 * b, x), "Never shown."),
    ],
    sketch=lambda case, actual, expected: Sketch(
        Problem(cf.LinearModel(case["w"], case["b"]), case["x"]), tuple(actual), tuple(expected)
    ),
)


def check_function(answer, kind=KIND):
    """Check `answer` as the grader does, through strict JSON."""
    return kind.judge(json.loads(json.dumps(kind.capture(answer), allow_nan=False)))


def convert_output(convert):
    return lambda *case: None if (point := project_correctly(*case)) is None else convert(point)


@pytest.mark.parametrize(
    "convert",
    [
        list,
        tuple,
        pd.Series,
        sp.Matrix,
        np.float32,
        lambda point: point[:, None],
        lambda point: [list(point)],
        lambda point: (n for n in point),
        lambda point: map(float, point),
        lambda point: [Fraction(n) for n in point],
        lambda point: [sp.nsimplify(n) for n in point],
    ],
)
def test_a_correct_answer_passes_in_any_container(convert):
    verdict = check_function(convert_output(convert))
    assert (verdict.status, verdict.credit) == ("correct", 1)


def test_one_entry_and_a_number_stand_for_each_other():
    cases = {"all": [build_case([2], -4, [1])]}
    assert check_function(lambda w, b, x: 2, Function(project, cases)).status == "correct"
    score = Function(lambda w, b, x: w @ x + b, cases)
    assert check_function(lambda w, b, x: w * x + b, score).status == "correct"
    assert check_function(lambda w, b, x: w * x - b, score).status == "incorrect"


def test_the_reference_passes_and_mistakes_are_named_whoever_writes_them():
    assert check_function(KIND.reference).status == "correct"
    assert [check_function(m.value).mistake for m in KIND.mistakes] == ["forgot-bias"]
    assert (
        check_function(lambda w, b, x: x if w @ x >= 0 else project_correctly(w, 0, x)).mistake
        == "forgot-bias"
    )


def test_a_failure_shows_the_smallest_input_and_credits_the_other_groups():
    verdict = check_function(convert_output(lambda point: point if point[0] == 10 else point + 1))
    assert (verdict.status, verdict.credit, verdict.mistake) == ("partial", 0.5, None)
    assert verdict.message.splitlines()[1:] == [
        "The smallest call that fails:",
        "project(w=np.array([3.0, 4.0]), b=-12.0, x=np.array([2.0, 1.0]))",
        "Yours: [3.24, 2.32]",
        "Target: [2.24, 1.32]",
        "Passed: approved; infeasible",
        "Failed: denied; negative weights",
    ]
    assert verdict.sketch.student_point == pytest.approx((3.24, 2.32))


def test_what_the_failing_call_printed_is_shown():
    def student_function(w, b, x):
        print("score", w @ x + b)
        print("x" * 10**6)
        return x

    lines = check_function(student_function).message.splitlines()
    call = eval(lines[2], {"np": np, "student_function": lambda w, b, x: w @ x + b})
    assert f"Printed: score {call}" in lines
    assert max(map(len, lines)) < 250


def test_a_mistake_is_named_only_if_it_alone_matches_on_every_case():
    def ignore_bias(w, b, x):
        return x if w @ x >= 0 else project_correctly(w, 0, x)

    equivalent_mistake = Mistake(
        "equivalent", lambda w, b, x: project(w, b - b, x), "Same results."
    )
    assert check_function(ignore_bias).mistake == "forgot-bias"
    assert (
        check_function(
            ignore_bias, Function(project, GROUPS, [*KIND.declared, equivalent_mistake])
        ).mistake
        is None
    )
    assert (
        check_function(
            lambda w, b, x: (project_correctly if w[0] < 0 else ignore_bias)(w, b, x)
        ).mistake
        is None
    )


def test_a_constant_earns_nothing_even_where_it_is_right():
    groups = {"zero": [{"n": 0.0}], "others": [{"n": 1.0}, {"n": 2.0}]}
    verdict = check_function(lambda n: 0, Function(abs, groups))
    assert (verdict.credit, verdict.mistake) == (0, "constant")


SCALE = np.array([2.0, np.inf])


def double_value(n: "Unknown") -> "Unknown":  # noqa: F821
    return SCALE[0] * n


def add_annotated(
    n: Fraction,
    by: Fraction = 1,
) -> Fraction:
    return float(double_value(n) + Fraction(by) + sp.S.One)


def test_solution_code_brings_what_the_function_needs():
    code = Function(add_annotated, {"all": [{"n": 1.0}]}).format_solution_code()
    notebook = {"np": np}
    exec(code, notebook)
    assert notebook["add_annotated"](3) == 8


@pytest.mark.parametrize("answer", [..., None, lambda w, b, x: ...])
def test_a_blank_is_unanswered(answer):
    assert check_function(answer).status == "unanswered"


def mutate_input(w, b, x):
    x += 1
    return project_correctly(w, b, x - 1)


def misspell_method(w, b, x):
    return x.cpoy()


def recurse_forever(w, b, x):
    return recurse_forever(w, b, x)


@pytest.mark.parametrize(
    ("answer", "mistake", "fragment"),
    [
        (lambda w, b, x: 1 / 0, "raised", "ZeroDivisionError"),
        (lambda w, b, x: sys.exit(), "raised", "SystemExit"),
        (lambda w, b, x: ZMQExitAutocall()(), "raised", "SystemExit"),
        (lambda w, b, x: input(), "raised", "no keyboard"),
        (lambda w, x: x, "raised", "takes 2 positional arguments"),
        (recurse_forever, "raised", "RecursionError"),
        (misspell_method, "raised", "(at: return x.cpoy())"),
        (mutate_input, "changed-input", "changed x"),
        (lambda w, b, x: print(x), "no-return", "return"),
        (lambda w, b, x: x * np.nan, "not-a-number", "[NaN, NaN]"),
        (lambda w, b, x: [x, x], "wrong-shape", "[[2, 1], [2, 1]]"),
        (lambda w, b, x: itertools.count(), "odd", "far larger"),
        (lambda w, b, x: ANY, "odd", "type _ANY"),
        (lambda w, b, x: [ANY, ANY], "odd", "type _ANY"),
        (lambda w, b, x: str(b), "wrong-type", "'-12.0'"),
        (lambda w, b, x: x * 1j, "odd", "complex"),
        (lambda w, b, x: (x, 1.0), "wrong-type", "[[2, 1], 1]"),
        (lambda w, b, x: np.broadcast_to(0.0, (10**6, 10**6)), "odd", "far larger"),
        (lambda w, b, x: [[0] * 10**5] * 10**5, "odd", "far larger"),
        (lambda w, b, x: x + np.inf, None, "[inf, inf]"),
    ],
)
def test_each_fault_has_its_verdict(answer, mistake, fragment):
    verdict = check_function(answer)
    assert (verdict.status, verdict.credit, verdict.mistake) == ("incorrect", 0, mistake)
    assert fragment in verdict.message
    assert check_function(project_correctly).status == "correct"


def test_nothing_reaches_the_cell(capsys, caplog, recwarn):
    def emit_output(w, b, x):
        print("x" * 10**6)
        print("oops", file=sys.stderr)
        warnings.warn("careful", stacklevel=1)
        logging.getLogger("student_function").error("logged")
        np.log(0 * x)
        return project_correctly(w, b, x)

    assert check_function(emit_output).status == "correct"
    assert (*capsys.readouterr(), caplog.text, len(recwarn)) == ("", "", "", 0)


def spin_forever(w, b, x):
    while True:
        pass


def swallow_exceptions(w, b, x):
    while True:
        with suppress(BaseException):
            spin_forever(w, b, x)


def sleep_forever(w, b, x):
    while True:
        time.sleep(0.01)


def sum_forever(w, b, x):
    return sum(np.linalg.norm(x) for _ in iter(int, 1))


@pytest.mark.parametrize("loop", [spin_forever, swallow_exceptions, sleep_forever, sum_forever])
def test_a_loop_is_cancelled_from_any_thread(loop, monkeypatch):
    monkeypatch.setattr(supervisor, "CALL_TIMEOUT_SECONDS", 0.05)
    workers = []

    def loop_on_approved_point(w, b, x):
        if x[0] != 10:
            return project_correctly(w, b, x)
        workers.append(threading.current_thread())
        return loop(w, b, x)

    with ThreadPoolExecutor() as pool:
        verdict = pool.submit(check_function, loop_on_approved_point).result()
    assert (verdict.mistake, verdict.credit, verdict.is_timeout) == ("too-slow", 0.25, True)
    assert "Not tried: negative weights; infeasible" in verdict.message
    (worker,) = workers
    if loop is swallow_exceptions:
        assert sys._current_frames()[worker.ident].f_code.co_name == "wait"
    else:
        assert not worker.is_alive()


def test_time_spent_importing_is_not_counted(tmp_path, monkeypatch):
    (tmp_path / "slow_to_import.py").write_text("import time; time.sleep(0.5)", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(supervisor, "IDLE_TIME_WEIGHT", 20)

    def import_slow_module(w, b, x):
        import slow_to_import  # noqa: F401

        return project_correctly(w, b, x)

    assert check_function(import_slow_module).status == "correct"


def call_solver_in_try(w, b, x):
    from cfteach.recourse.linear_solver import solve_problem as student_function

    try:
        return student_function(Problem(cf.LinearModel(w, b), x)).point
    except BaseException:
        return project_correctly(w, b, x)


@pytest.mark.parametrize(
    "answer",
    [
        lambda w, b, x: cf.solve(cf.LinearModel(w, b), x).point,
        lambda *case: KIND.reference(*case),
        lambda *case: next(map(KIND.reference, *zip(case))),
        lambda w, b, x: formulas.projection(w, b, x),
        call_solver_in_try,
        project,
    ],
)
def test_calling_the_library_earns_nothing(answer):
    verdict = check_function(answer)
    assert (verdict.credit, verdict.mistake) == (0, "calls-library")


def test_a_solver_call_is_found_after_a_group_that_exceeds_the_tracing_limit():
    def call_solver_late(w, b, x):
        for _ in range(2 * MAX_TRACED_FRAMES_PER_GROUP):
            point = project_correctly(w, b, x)
        return project(w, b, x) if w[0] < 0 else point

    assert check_function(call_solver_late).mistake == "calls-library"


def test_the_courses_model_score_and_sigmoid_may_be_used():
    def use_allowed_functions(w, b, x):
        assert 0 <= descent.sigmoid(formulas.score(w, b, x)) <= 1 and bank.sigmoid(0) * 2 == 1
        return x if cf.LinearModel(w, b).approves(x) else project_correctly(w, b, x)

    assert check_function(use_allowed_functions).status == "correct"


def test_accepts_allows_ties_but_not_invalid_outputs():
    kind = Function(
        lambda total: np.array([total, 0]),
        {"ties": [{"total": 2.0}]},
        accepts=lambda case, output: not abs(output[0] + output[1] - case["total"]) > 1e-9,
    )
    assert check_function(lambda total: [1, 1], kind).status == "correct"
    for output in ([1, 2], [np.nan, 1], [1], 2.0, [[1], [2]], [np.inf, -np.inf], [1, 1, 7]):
        assert check_function(lambda total, output=output: output, kind).status == "incorrect", (
            output
        )


@pytest.mark.parametrize(
    "captured",
    [None, 3, "correct", {}, {"calls": 3}, {"calls": {}}, {"calls": "ab"}]
    + [{"calls": calls} for calls in ([], [[]], KIND.capture(KIND.reference)["calls"][:-1])]
    + [{"calls": [["returned", output, ""]] * 5} for output in ({}, [{}], [10**400], [[1], 2])],
)
def test_a_malformed_capture_earns_nothing(captured):
    verdict = KIND.judge(captured)
    assert (verdict.status, verdict.credit) == ("unreadable", 0)


def test_a_capture_in_format_version_1_is_not_judged():
    assert KIND.judge([["returned", ["1.0", "2.0"]]] * 5).status == "unanswered"


def test_progress_saved_before_generated_cases_keeps_its_verdict():
    saved = {"calls": [["returned", ["1.0"], ""], ["returned", ["0.0", "4.0"], ""]], "name": "f"}
    groups = {"all": [{"v": [1.0]}, {"v": [0.0, 4.0]}]}
    assert Function(lambda v: v, groups, generate=generate_lists).judge(saved).credit == 1


def generate_lists(rng):
    for _ in range(100):
        yield {"v": rng.choices(range(1, 10), k=rng.randint(1, 9))}


def sum_values(v):
    return sum(v)


SUM_GROUPS = {"one": [{"v": [1]}], "two": [{"v": [1, 2]}]}
SUM_KIND = Function(sum_values, SUM_GROUPS, generate=generate_lists)


def test_a_generated_failure_costs_one_group_and_stops_at_the_smallest_case():
    lengths = []

    def sum_first_five(v):
        lengths.append(len(v))
        return sum(v[:5])

    verdict = check_function(sum_first_five, SUM_KIND)
    assert (verdict.status, verdict.credit) == ("partial", 0.5)
    assert lengths[-1] == max(lengths) == 6 and lengths.count(6) == 1
    assert eval(verdict.message.splitlines()[2], {"sum_first_five": lambda v: len(v)}) == 6
    assert verdict.message.endswith("Passed: one; two\nFailed: generated cases")
    assert check_function(lambda v: np.sum(v), SUM_KIND).status == "correct"


def test_judging_a_pass_does_not_generate_cases():
    captured = SUM_KIND.capture(lambda v: np.sum(v))
    generator_calls = []
    grader_kind = Function(SUM_KIND.solution, SUM_KIND.groups, generate=generator_calls.append)
    assert grader_kind.judge(captured).status == "correct"
    assert generator_calls == []


def test_generated_cases_are_seeded_and_skipped_after_a_named_failure():
    other_kind = Function(sum_values, SUM_GROUPS, generate=generate_lists)
    assert other_kind.generated_examples == SUM_KIND.generated_examples
    arguments = []
    assert check_function(lambda v: arguments.append(v) or v[-1], SUM_KIND).credit == 0.5
    assert arguments == [[1], [1, 2]]


@pytest.mark.parametrize("generated", ["skipped", None, True, [], [10**6, ["returned", "1", ""]]])
def test_a_capture_without_a_pass_of_the_generated_cases_earns_nothing(generated):
    captured = SUM_KIND.capture(SUM_KIND.reference) | {"generated": generated}
    assert SUM_KIND.judge(captured).credit == 0


def test_a_timeout_on_a_generated_case_is_reported(monkeypatch):
    monkeypatch.setattr(supervisor, "CALL_TIMEOUT_SECONDS", 0.05)
    verdict = check_function(lambda v: sum(v) if len(v) < 4 else spin_forever(0, 0, 0), SUM_KIND)
    assert (verdict.credit, verdict.is_timeout) == (0.5, True)


def test_the_check_works_without_threads(monkeypatch, capsys):
    def refuse_thread(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse_thread)
    tracer = sys.gettrace()
    assert check_function(lambda v: print(v) or sum(v), SUM_KIND).credit == 1
    assert check_function(lambda v: sum(v[:5]), SUM_KIND).credit == 0.5
    assert check_function(call_solver_in_try).mistake == "calls-library"
    assert check_function(lambda w, b, x: sys.exit()).mistake == "raised"
    assert (sys.gettrace(), capsys.readouterr().out) == (tracer, "")


@pytest.mark.parametrize(
    ("expected", "equivalent", "different"),
    [
        ({"cost": 0.3, "name": "a"}, {"name": "a", "cost": 0.1 + 0.2}, {"cost": 0.3, "name": "b"}),
        ({1: [1, 2]}, {np.int64(1): np.array([1, 2])}, {"1": [1, 2]}),
        ({(0, "a"): None}, {(0.0, "a"): None}, {(0, "a"): None, (1, "a"): None}),
        ("income", np.str_("income"), "Income"),
        ("1.0", "1.0", 1.0),
        (["a", "b"], np.array(["a", "b"]), ["b", "a"]),
        ({"a", 2}, frozenset([2.0, "a"]), ["a", 2]),
        (([1, 2], 3.0), [(1, 2), 3], ([1, 2], 3.1)),
        ([{"a": {np.inf}}], ({"a": {np.inf}},), [{"a": set()}]),
        ({}, {}, []),
    ],
)
def test_containers_and_strings_are_compared(expected, equivalent, different):
    kind = Function(lambda n: expected, {"all": [{"n": 1}]})
    assert check_function(lambda n: equivalent, kind).status == "correct"
    assert check_function(lambda n: different, kind).status == "incorrect"


def test_tables_and_objects_can_be_arguments():
    class Model:
        weight = 2

    groups = {"all": [{"model": Model(), "table": pd.DataFrame({"a": [1, 2]})}]}
    kind = Function(lambda model, table: model.weight * table.a.sum(), groups)
    assert check_function(lambda model, table: 6, kind).status == "correct"
    assert check_function(lambda model, table: table.pop("a"), kind).mistake == "changed-input"


def test_a_failing_reference_is_reported_with_its_case():
    with pytest.raises(ValueError, match=r"`reference` fails on .*\(n=0\): ZeroDivisionError"):
        Function(lambda n: 1 / n, {"all": [{"n": 0}]}).check(abs)


def test_the_supervisor_names_existing_modules_and_functions():
    modules = [
        importlib.import_module(module.name)
        for package in supervisor.SOLVER_PACKAGES
        for module in pkgutil.iter_modules(importlib.import_module(package[:-1]).__path__, package)
    ]
    assert set(supervisor.ALLOWED_MODULES) <= {module.__name__ for module in modules}
    functions = {
        getattr(value, "__name__", None) for module in modules for value in vars(module).values()
    }
    assert set(supervisor.ALLOWED_FUNCTIONS) <= functions


@pytest.mark.parametrize("wrap", [lambda function: function, functools.partial])
def test_course_code_that_is_passed_as_an_argument_may_be_called(wrap):
    groups = {"all": [{"function": wrap(bank.compute_l1_norm), "n": (1, -2)}]}
    kind = Function(lambda function, n: function(n), groups)
    assert check_function(lambda function, n: function(n), kind).status == "correct"


def test_a_verdict_shows_both_ends_of_a_long_output():
    kind = Function(np.negative, {"long": [{"x": np.arange(100.0)}]})
    message = kind.check(lambda x: np.where(x < 50, -x, x)).message
    assert "Yours: an array of shape (100,), from [0, -1, -2] to [97, 98, 99]" in message
    assert "Target: an array of shape (100,), from [0, -1, -2] to [-97, -98, -99]" in message
