"""Exercise 5.3: the full objective."""

from collections.abc import Iterator
from functools import cache, partial
from random import Random

import numpy as np

from cfteach.answers.calls import Case
from cfteach.answers.function import Function
from cfteach.answers.verdict import Mistake
from cfteach.curriculum.part import Part
from cfteach.levels.cases import (
    CUSTOMER_RANGE,
    EXTREME_SCORES,
    FEATURE_RANGE,
    LARGE_CUSTOMER_COUNTS,
    MAGNITUDES,
    SCALES,
    SCORE_RANGE_RULE,
    SIZES,
    draw_array,
    draw_bias,
    draw_cases,
    draw_vector,
    format_test_conditions,
    make_case,
    pad_case,
    pad_features,
    vary_arguments,
)

Array = np.ndarray

MAX_ACTION_COUNT = 12


def objective(
    actions: Array, points: Array, w: Array, b: float, c: Array, data: Array, trade: Array
) -> float:
    lam, gamma, delta = trade
    proximity = np.abs(c * actions).sum()
    hinge = np.maximum(0, 0.5 - 1 / (1 + np.exp(-(points @ w + b)))).sum()
    manifold = sum(np.linalg.norm(data - point, axis=1).min() for point in points)
    l1_distances = np.abs(points[:, None] - points[None, :]).sum(axis=2)
    return (
        proximity + lam * hinge + gamma * manifold - delta * np.linalg.det(1 / (1 + l1_distances))
    )


OBJECTIVE_MISTAKES = [
    Mistake(
        "diversity-sign",
        lambda *case: objective(*case[:-1], case[-1] * (1, 1, -1)),  # type: ignore[call-arg]
        "You add the diversity term. It is a reward, so subtract it.",
    ),
    Mistake(
        "ignored-effort-weights",
        lambda actions, points, w, b, c, *rest: objective(actions, points, w, b, c**0, *rest),
        "Multiply each change by its effort weight c.",
    ),
    Mistake(
        "diversity-of-actions",
        lambda actions, points, w, b, c, data, trade: (
            objective(actions, points, w, b, c, data, trade * (1, 1, 0))
            + objective(0 * actions, actions, w, b, c, data, trade * (0, 0, 1))
        ),
        "You build K from the actions. It compares their outcomes, the rows of points.",
    ),
    Mistake(
        "hinge-reversed",
        lambda actions, points, w, b, *rest: objective(actions, points, -w, -b, *rest),
        "Your hinge is positive at approved points. It should be positive at denied ones.",
    ),
]


def draw_objective_case(action_count: int, rng: Random) -> Case | None:
    size, scale = rng.choice(SIZES), rng.choice(SCALES)
    if action_count > 2 and rng.random() < 0.4:  # square arrays hide a wrong axis from NumPy
        size = action_count
    actions = np.array([draw_vector(rng, size) for _ in range(action_count)]) * scale
    if rng.random() < 0.05:
        actions = np.zeros_like(actions)
    side_effects = draw_array(rng, action_count, size, values=(0, 0, -1, 0.5)) * scale
    points = draw_vector(rng, size) * scale + actions + side_effects
    data = draw_array(rng, rng.choice((1, 2, 3, 3, 6, size, action_count, 30)), size) * scale
    for repeated, source in ((actions, actions), (points, points), (data, points), (data, data)):
        if rng.random() < 0.15:
            repeated[-1] = source[0]

    origin = rng.choice((0, 0, 0, 0, points[0], data[0]))
    points, data = points - origin, data - origin

    w = draw_vector(rng, size) / scale * rng.choice((0, *[0.125, 0.5, 1] * 3))
    score = rng.choice((0, 2.0**-7, -(2.0**-7), 0.5, -0.5, 3, -3, 30, -30))
    b = draw_bias(rng, w, rng.choice(points), score)
    if np.abs(points @ w + b).max() > -min(EXTREME_SCORES):
        return None
    c = draw_array(rng, size, values=MAGNITUDES) * rng.choice((1, 1, 2.0**-6))
    trade = draw_array(rng, 3, values=(0, 0, 2.0**-6, 0.5, 1, 2.5, 10, 400))
    if action_count > 1 and scale == 1 and rng.random() < 0.4:
        points[-1] = points[0]  # near-duplicates: a tiny determinant, with a large weight
        points[-1, rng.randrange(size)] += 2.0**-12
        trade[2] = 400
    return make_case(actions=actions, points=points, w=w, b=b, c=c, data=data, trade=trade)


def generate_objective_cases(rng: Random) -> Iterator[Case]:
    # The time is quadratic in the number of actions, and one action tests three of the four terms.
    for action_count, case_count in {1: 123, 2: 30, 3: 12, 4: 3}.items():
        yield from draw_cases(partial(draw_objective_case, action_count), rng, case_count)
    case = make_case(
        actions=[[1, 0]], points=[[2, -1]], w=[1, 2], b=-1, c=[1, 3], data=[[2, 1]], trade=[2, 1, 4]
    )
    for score in (*EXTREME_SCORES, 2.0**-12, -(2.0**-12)):
        yield case | make_case(b=score)
    # Outcomes that are inexact in float32, and outcomes so far apart that K is almost diagonal.
    for points in ([[1000.1, -500], [1000.4, -500]], [[1000, -500], [600, -300]]):
        data = np.add(points, [0.3, -0.4])
        yield case | make_case(actions=np.eye(2), points=points, data=data, trade=[2, 100, 400])
    for offsets in ([0, 2.0**-13], [0, 2.0**-10, 2.0**-9]):  # determinants of 2e-4 and 4e-6
        cluster = np.outer(offsets, [1, 0])
        yield case | make_case(actions=cluster, points=cluster, trade=[2, 1, 400])
    yield case | make_case(points=[[-1, 0]], b=0)
    yield from vary_arguments(
        case,
        make_case(
            actions=[[0, 2]],
            points=[[-1, 0]],
            w=[-1, 2],
            b=-2,
            c=[2000, 3],
            data=[[1, 1]],
            trade=[1, 2, 3],
        ),
    )
    yield case | make_case(actions=[[1, 0], [0, 2], [1, 0]], points=[[0, 0], [1, 3], [0, 0]])
    for points in (
        [[0, 0, 0], [0, 0, 0], [16, 0, 0]],  # elimination in K meets a zero pivot early
        [[2, 4, 2], [0, 4, 0], [1, 3, 2], [1, 1, 1], [1, 1, 2], [0, 1, 2], [1, 4, 3]],  # one swap
    ):
        outcomes, ones = np.divide(points, 16), np.ones(3)
        yield make_case(
            actions=outcomes, points=outcomes, w=ones, b=0, c=ones, data=[ones], trade=[1, 1, 400]
        )
    # The nearest customer in L2 is the farthest in the maximum norm, and then of many in L1.
    for data in ([[1, 1], [1.125, 0]], [[5, 5], [5.625, 0]]):
        yield case | make_case(points=[[0, 0]], data=data)
    data = [[0, 1 + index / 1024] for index in range(40)] + [[0.625, 0.625], [9, 9]]
    yield case | make_case(actions=np.eye(2), points=[[0, 0], [9, 8]], data=data)
    # Many distinct outcomes, and a large weight on a determinant that depends on each of them.
    points = [[-index, index * index % 7 / 4] for index in range(MAX_ACTION_COUNT)]
    actions = np.subtract(points, [1, 2])
    yield case | make_case(actions=actions, points=points, b=-3, trade=[2, 1, 400])
    case |= make_case(actions=[[1, 2], [-2, 1]], points=[[1, -1], [-2, 1]], data=[[2, -3], [-3, 2]])
    yield pad_features(case, actions=0.5, points=0.25, w=-(2.0**-5), c=2, data=0)
    yield from (pad_case(case, 0, count, data=9) for count in LARGE_CUSTOMER_COUNTS)


@cache
def build_objective_exercise() -> Function:
    # Actions differ from outcomes, scores have both signs, and the nearest row in L1 is another.
    two = make_case(
        actions=[[1, -0.5], [-2, 1.5]],
        points=[[3, 0], [0, 3.5]],
        w=[1, -0.5],
        b=-1.5,
        c=[2, 0.5],
        data=[[4.5, 0], [2, 1], [-1, 1.5]],
    )
    one = make_case(actions=[[-1.5]], points=[[2]], w=[-2], b=3.75, c=[3], data=[[2.25], [-1]])
    four = make_case(
        actions=[[1, 0, -1], [0, 0, 0], [0.5, 2, 1], [-3, 1, 0]],
        points=[[2, 1, 0], [1, 1.5, 1], [1.5, 3, 2], [-2, 2, 0.5]],
        w=[2, 0, -1],
        b=-1.25,
        c=[1, 4, 1.5],
        data=[[2, 1, 0], [0, 2, 3]],
    )
    same = two | make_case(points=[[1, 2], [1, 2]], w=[0.5, 1], b=-2.5, c=[1, 3])

    def add_trades(*trades: tuple[Case, list[float]]) -> list[Case]:
        return [case | make_case(trade=trade) for case, trade in trades]

    groups = {
        "proximity alone": add_trades((one, [0, 0, 0]), (two, [0, 0, 0])),
        "with the hinge": add_trades((one, [4, 0, 0]), (two, [10, 0, 0]), (four, [2.5, 0, 0])),
        "with the manifold term": add_trades((two, [0, 2, 0]), (four, [0, 0.5, 0])),
        "with diversity": add_trades(
            (one, [0, 0, 8]), (two, [0, 0, 3]), (same, [5, 1, 2]), (four, [7, 1.5, 0.75])
        ),
    }
    return Function(objective, groups, OBJECTIVE_MISTAKES, generate=generate_objective_cases)


PART = Part(
    id="5.3.objective",
    title="The full loss in code",
    variable="objective",
    core=False,
    points=2,
    prompt="Complete `objective`: the loss $L$ above, summed over the rows of `actions`. Their "
    "outcomes are the rows of `points`. `trade` holds $\\lambda$, $\\gamma$ and $\\delta$."
    + SCORE_RANGE_RULE
    + format_test_conditions(FEATURE_RANGE, CUSTOMER_RANGE, f"1–{MAX_ACTION_COUNT} actions"),
    hints=(
        "Add one term at a time, and check after each. Which terms use `actions`, and which "
        "use `points`?",
        "Loop over the rows, and add up each one's proximity, hinge and manifold term. Then "
        "fill $K$ with a loop over all pairs of outcomes, and use `np.linalg.det` once.",
    ),
    expects=lambda g: build_objective_exercise(),
    working=lambda g: "Proximity measures the actions. The other terms measure the outcomes.",
)
