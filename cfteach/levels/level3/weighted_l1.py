"""Exercise 3.7: the cheapest action in weighted L1, with immutable features."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from random import Random
from typing import Any

import numpy as np

from cfteach.answers.calls import Case
from cfteach.answers.function import Function
from cfteach.answers.outputs import TOLERANCE
from cfteach.answers.verdict import Mistake, Sketch
from cfteach.curriculum.part import Part
from cfteach.levels.cases import (
    BARELY_DENIED_SCORE,
    CASE_COUNT,
    FEATURE_RANGE,
    MAGNITUDES,
    MARGIN,
    MARGIN_RULE,
    compute_bias,
    draw_array,
    draw_cases,
    draw_linear_problem,
    draw_mask,
    format_test_conditions,
    is_score_reached,
    make_case,
    make_mask,
    pad_features,
    sketch_points,
    vary_arguments,
)

GAIN_TOLERANCE = 2e-5  # relative; gains that np.isclose calls equal are tied


def cheapest_l1(
    w: np.ndarray, b: float, x: np.ndarray, c: np.ndarray, frozen: np.ndarray
) -> np.ndarray | None:
    s = w @ x + b
    action = np.zeros(len(x))
    if s >= 0:
        return action
    value = np.where(frozen, 0, np.abs(w) / c)  # score gained per unit of cost
    best = value.argmax()
    if value[best] == 0:
        return None
    action[best] = -s / w[best]
    return action


def is_cheapest(case: Case, action: np.ndarray) -> bool:
    """Return whether `action` is approved, allowed and, up to the margin, of least cost."""
    w, b, x, c, frozen = case.values()
    s = w @ x + b
    with_margin = cheapest_l1(w, b - (MARGIN + TOLERANCE) * max(1, -s, *np.abs(w)), x, c, frozen)
    if s >= 0 or with_margin is None:
        return False
    gains = np.where(frozen, 0, np.abs(w) / c)
    is_best = gains >= gains.max() * (1 - GAIN_TOLERANCE)
    max_cost = max(c @ np.abs(with_margin), -s / gains.max() + MARGIN + TOLERANCE)
    return (
        is_score_reached(s, w[~frozen] @ action[~frozen])
        and is_score_reached(s, w[is_best] @ action[is_best])  # others may only add to the margin
        and np.abs(action[frozen]).sum() <= TOLERANCE
        and c @ np.abs(action) <= max_cost
    )


def sketch_actions(case: Case, actual: Any, expected: Any) -> Sketch | None:
    points = (None if action is None else case["x"] + action for action in (actual, expected))
    frozen = [f"x{i + 1}" for i in np.flatnonzero(case["frozen"])]
    return sketch_points(case, *points, norm="l1", immutable=frozen)


def transform_solution(transform: Callable[..., Any]) -> Callable[..., Any]:
    """Return `cheapest_l1` with `transform(action, x)` applied to each action."""

    def solve_and_transform(w: Any, b: Any, x: Any, c: Any, frozen: Any) -> Any:
        action = cheapest_l1(w, b, x, c, frozen)
        return None if action is None else transform(action, x)

    return solve_and_transform


MISTAKES = [
    Mistake(
        "ignored-effort-weights",
        lambda w, b, x, c, frozen: cheapest_l1(w, b, x, np.ones_like(c), frozen),
        "You pick the largest weight. Compare the score gained per unit of cost instead.",
    ),
    Mistake(
        "multiplied-by-effort",
        lambda w, b, x, c, frozen: cheapest_l1(w, b, x, 1 / c, frozen),
        "You prefer features with a large effort weight. Divide by c.",
    ),
    Mistake(
        "moved-immutable-feature",
        lambda w, b, x, c, frozen: cheapest_l1(w, b, x, c, np.zeros_like(frozen)),
        "You change immutable features. Leave them out before you pick the best.",
    ),
    Mistake(
        "ignored-negative-weights",
        lambda w, b, x, c, frozen: cheapest_l1(w, b, x, c, frozen | (w < 0)),
        "A negative weight is useful too: lowering that feature raises the score.",
    ),
    Mistake(
        "always-raises",
        transform_solution(lambda action, x: np.abs(action)),
        "You always raise the feature. One with a negative weight must fall.",
    ),
    Mistake(
        "stepped-wrong-way",
        transform_solution(lambda action, x: -action),
        "You move away from the boundary. The score is negative and must rise.",
    ),
    *(
        Mistake(
            "point-not-delta",
            transform_solution(point),
            "You return the outcome. Return the action.",
        )
        for point in (np.add, lambda action, x: x + action if action.any() else action)
    ),
]


def build_case(w: list[float], c: list[float], score: float, frozen: Sequence[int] = ()) -> Case:
    x = (score + 3 * np.arange(len(w))).round() % 7 - 1.5  # any point will do
    return make_case(w=w, b=compute_bias(w, x, score), x=x, c=c) | {
        "frozen": make_mask(len(w), frozen)
    }


def draw_case(rng: Random) -> Case | None:
    if (case := draw_linear_problem(rng)) is None:
        return None
    if rng.random() < 0.25 and not (case["w"] % 0.25).any():  # tiny weights, at the same score
        case |= {"w": case["w"] / 2**10, "x": case["x"] * 2**10}
    w, size = case["w"], len(case["w"])
    c = draw_array(rng, size, values=MAGNITUDES)
    structure = rng.choice(
        ("tied gains", *["close gains"] * 2, "equal", "mixed scales", *["plain"] * 3)
    )
    if structure == "tied gains":
        c = np.where(w != 0, np.abs(w) * draw_array(rng, size, values=(1, 1, 2)), c)
    elif structure == "close gains":
        c = np.where(w != 0, np.abs(w) * draw_array(rng, size, values=(1, 1.0234375, 1.125)), c)
    elif structure == "equal":
        c = np.full(size, c[0])
    elif structure == "mixed scales":
        c *= draw_array(rng, size, values=(2.0**-7, 1, 2.0**10))
    if rng.random() < 0.2:  # the first or the last feature is probably the best
        c[rng.choice((0, -1))] /= 16
    # On a large shortfall, the costs of a near tie differ by far more than the tolerance.
    if structure == "close gains" and w @ case["x"] + case["b"] < 0:
        case["b"] -= 16 * (1 + float(np.abs(w).max()))
    frozen = draw_mask(rng, size) & (rng.random() < 0.7)
    if rng.random() < 0.35:  # the best feature is immutable, or most of the best ones are
        frozen_count = rng.choice((1, max(1, np.count_nonzero(w) - 2)))
        frozen[np.argsort(-np.abs(w) / c, kind="stable")[:frozen_count]] = True
    elif rng.random() < 0.15:  # only the first or the last feature can change
        frozen = ~make_mask(size, [rng.choice((0, -1))])
    # Most cases should require a choice between features, or be approved with some frozen.
    is_denied = w @ case["x"] + case["b"] < 0
    is_informative = np.count_nonzero(w[~frozen]) > 1 if is_denied else frozen.any()
    if not is_informative and rng.random() < 0.7:
        return None
    scale = rng.choice((1, 1, 1, 2.0**-14, 2.0**12))
    if c.min() * scale > 1e-6:  # smaller costs are below the tolerance of an LP solver
        c *= scale
    if (np.abs(w[w != 0]) / c[w != 0] < 2 * TOLERANCE).any():  # a guard may read this gain as 0
        return None
    return case | {"c": c, "frozen": frozen}


def generate_cases(rng: Random) -> Iterator[Case]:
    yield from draw_cases(draw_case, rng, CASE_COUNT - 7)
    # 49 * (1 / 49) < 1 in floating point, so an exact test of the outcome rejects the best action.
    # With w = [1, 0], every unit of margin is the same.
    for w, b in (([49, 1], -1), ([1, 0], -1), ([0.5, -0.25], BARELY_DENIED_SCORE)):
        yield make_case(w=w, b=b, x=[0, 0], c=[1, 1]) | {"frozen": make_mask(2, [])}
    for b in (0, 1):  # nothing can change, and b is not the score
        yield make_case(w=[0, -1], b=b, x=[1, 2], c=[1, 1]) | {"frozen": make_mask(2, [1])}
    # Rounding or clipping the costs, or adding 0.001 to the weights, changes which feature is best.
    for w, b, c in (
        ([1, 1], -1, [2**-15, 2**-16]),
        ([1, 1], -1, [2**-16, 2**-15]),
        ([2, 1], -16, [2**22, 2**20]),
        ([2**-10, 1], -16, [1, 900]),
    ):
        yield make_case(w=w, b=b, x=[0, 0], c=c) | {"frozen": make_mask(2, [])}
    # The gains differ by 0.02%, and the worse feature has the larger weight, and then the smaller.
    for w, c in (([1, 2], [1, 2.0004]), ([1, 2], [1.0002, 2])):
        yield make_case(w=w, b=-1000, x=[0, 0], c=c) | {"frozen": make_mask(2, [])}
    # A finite penalty on the immutable feature's cost, such as 1e9, leaves it the cheapest.
    yield make_case(w=[2**20, 1], b=-1, x=[0, 0], c=[2**-10, 2**18]) | {"frozen": make_mask(2, [0])}
    # A large finite stand-in for the initial best cost is below the only feasible cost.
    yield make_case(w=[1, 2], b=-(2**40), x=[0, 0], c=[2**18] * 2) | {"frozen": make_mask(2, [])}

    case = make_case(w=[2, -1], b=-4, x=[1 / 3, 1 / 7], c=[4, 1]) | {"frozen": make_mask(2, [])}
    alternatives = make_case(w=[5, 1], b=-9, x=[1, 1], c=[1, 1]) | {"frozen": make_mask(2, [1])}
    yield from vary_arguments(case, alternatives)
    for c in ([4, 1], [1, 1]):  # the last feature is the best, and then the first
        yield pad_features(case | make_case(c=c), w=0.25, x=-0.5, c=2, frozen=False)
    yield pad_features(case, w=4, x=0, c=1, frozen=True)  # every immutable feature is better
    yield pad_features(case | {"frozen": alternatives["frozen"]}, w=0, x=1, c=2, frozen=False)


@cache
def build_exercise() -> Function:
    groups = {
        "effort weights, in any dimension": [
            build_case([0.25], [2], -0.25),  # small enough to tell a margin from a miss
            build_case([2, 3], [1, 4], -3),
            build_case([1, 3], [0.25, 0.9], -20),
            build_case([1, 9], [1, 8], -200),  # the best is neither the easiest nor far ahead
            build_case([1, 3, 2], [0.5, 0.75, 3], -0.001),
            build_case([1, 2, 5, 1, 3, 2, 4, 1, 2, 3], [3, 4, 9, 2, 5, 4, 7, 3, 5, 4], -4),
        ],
        "negative weights, zero weights and ties": [
            build_case([1, -3], [1, 2], -2),
            build_case([3, -1], [2, 1], -9) | make_case(b=0, x=[-2, 3]),
            build_case([0, -0.05], [1, 4], -70),
            build_case([-4, -1, 0], [3, 1, 0.5], -5),
            build_case([-3, 1, 6], [1, 1, 2], -6),
        ],
        "immutable features": [
            build_case([1, 5], [2, 1], -2, frozen=[1]),
            build_case([-900, -0.5], [0.01, 200], -3, frozen=[0]),  # a large cost is no constraint
            build_case([5, 1, -4, 3, 0], [1, 2, 1, 4, 1], -4, frozen=[0, 2]),
            build_case([2, 2, 2], [1, 1, 1], -1, frozen=[0, 2]),
        ],
        "already approved, or never": [
            build_case([2, 1], [1, 3], 0.125),
            build_case([2, -1], [1, 3], 0, frozen=[0, 1]),
            build_case([0, 0, 0], [2, 1, 1], 4),
            build_case([1, 3], [2, 1], -2, frozen=[0, 1]),
            build_case([0, 3], [1, 2], -0.5, frozen=[1]),
            build_case([0, 0], [1, 2], -1),
        ],
    }
    return Function(
        cheapest_l1,
        groups,
        MISTAKES,
        accepts=is_cheapest,
        sketch=sketch_actions,
        generate=generate_cases,
    )


PART = Part(
    id="3.7",
    title="Weighted L1 in code",
    variable="cheapest_l1",
    core=False,
    points=2,
    prompt="Complete `cheapest_l1`. It returns the **action** of least cost "
    "$\\sum_i c_i \\lvert a_i \\rvert$ that gets `x` approved, or `None` if there is none. For an "
    "approved `x`, that action is all zeros. Each `c[i]` is positive. `frozen` is an array of "
    "booleans, true for each immutable feature. If several actions are cheapest, return any one."
    + MARGIN_RULE
    + format_test_conditions(FEATURE_RANGE),
    hints=(
        "One feature is enough. How much score does each feature gain for one unit of cost?",
        "Find that gain for every feature, and use 0 for the immutable ones. `argmax` gives the "
        "best feature: change only that one, until the score is 0. What does a best gain of 0 "
        "mean, and which way must a feature with a negative weight go?",
    ),
    expects=lambda g: build_exercise(),
    working=lambda g: (
        "Change only the feature that gains most score per unit of cost, among those that may "
        "change. Dividing by its weight, with the sign, moves it in the right direction."
    ),
)
