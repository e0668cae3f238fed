"""Exercise 2.4: the projection, in any dimension."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from random import Random
from typing import Any

import numpy as np

from cfteach.answers.calls import Case
from cfteach.answers.function import Function
from cfteach.answers.outputs import TOLERANCE
from cfteach.answers.verdict import Mistake
from cfteach.curriculum.part import Part
from cfteach.levels.cases import (
    BARELY_DENIED_SCORE,
    FEATURE_RANGE,
    MARGIN,
    MARGIN_RULE,
    compute_bias,
    draw_cases,
    draw_linear_problem,
    format_test_conditions,
    is_score_reached,
    make_case,
    pad_features,
    sketch_points,
    vary_arguments,
)


def project(w: np.ndarray, b: float, x: np.ndarray) -> np.ndarray | None:
    s = w @ x + b
    if s >= 0:
        return x
    if w @ w == 0:
        return None
    return x - s / (w @ w) * w


def is_within_margin(case: Case, point: np.ndarray) -> bool:
    """Return whether `point` is approved and within the allowed margin of the projection."""
    w, b, x = case.values()
    s = w @ x + b
    if s >= 0 or not w.any() or not is_score_reached(s, w @ (point - x)):
        return False
    overshoot = point - project(w, b, x)
    tolerance = TOLERANCE * max(1, np.abs(point).max())
    if np.abs(overshoot).max() <= MARGIN + tolerance:  # a margin in each feature, or in length
        return True
    # Otherwise it is along w: in score, as a fraction of the action, or as a multiple of w.
    multiple = np.clip(w @ overshoot, 0, MARGIN * max(1, -s, w @ w)) / (w @ w)
    return bool(np.abs(overshoot - multiple * w).max() <= tolerance)


def list_formula_mistakes(name: str, formula: Callable[..., Any], message: str) -> list[Mistake]:
    """Return mistakes that use `formula(w, s, x)` after two, one or none of the special cases."""

    def apply_formula(guard_count: int, w: np.ndarray, b: float, x: np.ndarray) -> Any:
        s = w @ x + b
        if guard_count >= 1 and s >= 0:
            return x
        return None if guard_count >= 2 and not w.any() else formula(w, s, x)

    return [Mistake(name, partial(apply_formula, count), message) for count in (2, 1, 0)]


MISTAKES = [
    *(
        Mistake("moves-approved-points", answer, "You project every x. An approved x must stay.")
        for answer in (
            lambda w, b, x: x - (w @ x + b) / (w @ w) * w,
            lambda w, b, x: x - (w @ x + b) / (w @ w) * w if w.any() else None,
            lambda w, b, x: x - (w @ x + b) / (w @ w) * w if w.any() else project(w, b, x),
        )
    ),
    *list_formula_mistakes(
        "divided-by-norm",
        lambda w, s, x: x - s / np.linalg.norm(w) * w,
        "You divide by ‖w‖. The action t·w adds t·‖w‖² to the score.",
    ),
    *list_formula_mistakes(
        "stepped-wrong-way",
        lambda w, s, x: x + s / (w @ w) * w,
        "You move away from the boundary. The score is negative and must rise.",
    ),
    *list_formula_mistakes(
        "delta-not-point",
        lambda w, s, x: -s / (w @ w) * w,
        "You return the action. Return the point that it leads to.",
    ),
    Mistake(
        "any-zero-weight",
        lambda w, b, x: project(w, b, x) if w.all() or w @ x + b >= 0 else None,
        "With one zero weight there is still a boundary. Return None only if every weight is 0.",
    ),
    Mistake(
        "zero-weights-always-none",
        lambda w, b, x: project(w, b, x) if w.any() else None,
        "When every weight is 0 the score is b, so x may be approved already. Test that first.",
    ),
    Mistake(
        "boundary-denied",
        lambda w, b, x: project(w, b, x) if w.any() or b > 0 else None,
        "A score of exactly 0 is approved.",
    ),
    Mistake("forgot-bias", lambda w, b, x: project(w, 0, x), "The score includes the bias b."),
]


def build_case(w: list[float], x: list[float], score: float) -> Case:
    return make_case(w=w, b=compute_bias(w, x, score), x=x)


def generate_cases(rng: Random) -> Iterator[Case]:
    yield from draw_cases(draw_linear_problem, rng, 298)
    for score in (BARELY_DENIED_SCORE, -BARELY_DENIED_SCORE):
        yield make_case(w=[0.5, -0.25], b=score, x=[0, 0])
    for w in (1, -1):  # every unit of margin is the same here
        yield make_case(w=[w], b=-1, x=[0])
    for x in (1000.1, 1000.2):  # float32 rounds the first down and the second up
        yield make_case(w=[1, 1], b=-1000.5, x=[x, 0])
    yield make_case(w=[1], b=-(2**15) - 1, x=[2**15])  # a small shortfall, relative to b
    # A weight that is tiny relative to the other still moves its feature.
    yield make_case(w=[1, 2**-16], b=-(2**13), x=[0, 0])
    yield make_case(w=[-(2**-4), 2**12], b=-(2**25), x=[0, 0])
    yield make_case(w=[-1, -2], b=4, x=[2, 1])
    case = make_case(w=[2, -1 / 7], b=-4, x=[1 / 3, 1 / 7])  # no short decimals, so rounding shows
    yield from vary_arguments(case, make_case(w=[1, 2], b=9, x=[2 / 3, 1 / 3]))
    yield pad_features(case, w=0.25, x=-0.5)
    yield pad_features(case | make_case(w=[0, 1]), w=0, x=1)


@cache
def build_exercise() -> Function:
    groups = {
        "two features": [
            build_case([2, 1], [1, 3], -7),
            build_case([0.25, 0.5], [1.5, -2], -0.25),  # small enough to tell a margin from a miss
            build_case([1, 4], [0, 2.5], -0.001),
            build_case([3, 2], [-400, 25], -1500),
        ],
        "other dimensions": [
            build_case([3], [2], -4),
            build_case([1, 3, 2], [0, 0, 0], -5),
            build_case(
                [1, 2, 1, 3, 1, 1, 2, 1, 1, 2, 1, 3], [2, 0, 1, 4, 1, 3, 0, 2, 5, 1, 1, 2], -3
            ),
        ],
        "negative and zero weights": [
            build_case([2, -2], [1, 4], -3),
            build_case([-1, -3], [2, 1], -8.5),
            build_case([0, -2], [3, 1], -5),
            build_case([1, -2], [1, 3], -5),  # b is 0
            build_case([0.06, 0, -0.03], [4, 2, -1], -0.2),
        ],
        "already approved, or never": [
            build_case([1, -2], [4, 1], 0),
            build_case([-2, 3], [1, 2], 0.125),
            build_case([2, 1, 1], [3, 1, 2], 6),
            build_case([0, 0], [1, 2], -0.5),
            build_case([0, 0], [3, 1], 0),
            build_case([0, 0, 0], [1, 4, 2], 0.25),
            build_case([0], [-2], 3),
        ],
    }
    return Function(
        project,
        groups,
        MISTAKES,
        accepts=is_within_margin,
        sketch=sketch_points,
        generate=generate_cases,
    )


PART = Part(
    id="2.4",
    title="The projection in code",
    variable="project",
    core=False,
    points=2,
    prompt="Complete `project`. It returns the approved point that is nearest to `x` in L2. `w` "
    "and `x` are arrays. If `x` is approved, return `x`. If no point at "
    "all is approved, return `None`." + MARGIN_RULE + format_test_conditions(FEATURE_RANGE),
    hints=(
        "There are three cases. When is there nothing to do, and when can nothing be done?",
        "Find the score first, and handle an approved `x`. Next handle weights that are all 0, "
        "where the projection would divide by 0. For the rest, write the projection with `@`.",
    ),
    expects=lambda g: build_exercise(),
    working=lambda g: "Two special cases come first. The projection's formula covers the rest.",
)
