"""models.2: the least cost of reaching any of some boxes, as code."""

from collections.abc import Iterator
from functools import cache
from random import Random

import numpy as np

from cfteach.answers.calls import Case
from cfteach.answers.function import Function
from cfteach.answers.verdict import Mistake
from cfteach.curriculum.part import Part
from cfteach.levels.cases import (
    FEATURE_RANGE,
    MAGNITUDES,
    SCALES,
    SIZES,
    draw_array,
    draw_cases,
    draw_vector,
    format_test_conditions,
    make_case,
    pad_case,
    pad_features,
    vary_arguments,
)

INF = np.inf
MAX_BOX_COUNT = 128


def tree_cost(x: np.ndarray, lows: np.ndarray, highs: np.ndarray, c: np.ndarray) -> float:
    actions = np.clip(x, lows, highs) - x  # a row for each box
    return (np.abs(actions) @ c).min(initial=np.inf)


def choose_box_without_effort(
    x: np.ndarray, lows: np.ndarray, highs: np.ndarray, c: np.ndarray
) -> float:
    sizes = np.abs(np.clip(x, lows, highs) - x)
    return sizes[sizes.sum(axis=1).argmin()] @ c if len(sizes) else np.inf


MISTAKES = [
    Mistake(
        "forgot-effort-weight",
        lambda x, lows, highs, c: tree_cost(x, lows, highs, np.ones_like(c)),
        "Multiply the size of each change by its effort weight.",
    ),
    Mistake(
        "box-chosen-without-effort",
        choose_box_without_effort,
        "Effort weights can change which box is cheapest. Use them before you compare.",
    ),
    Mistake(
        "ignored-upper-ends",
        lambda x, lows, highs, c: tree_cost(x, lows, highs + INF, c),
        "A feature can be too high for a box, as well as too low.",
    ),
    Mistake(
        "went-to-the-corner",
        lambda x, lows, highs, c: tree_cost(x, lows, lows, c),
        "The nearest point of a box need not be its low corner. A feature in range stays as it is.",
    ),
    Mistake(
        "dropped-absolute-value",
        lambda x, lows, highs, c: ((np.clip(x, lows, highs) - x) @ c).min(initial=INF),
        "Lowering a feature has a cost too. Use the size of each change.",
    ),
    Mistake(
        "first-box-only",
        lambda x, lows, highs, c: tree_cost(x, lows[:1], highs[:1], c),
        "You stop at the first box. Compare all of them.",
    ),
]


def draw_case(rng: Random) -> Case:
    size = rng.choice(SIZES)
    box_count = rng.choice((0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, size, rng.choice((5, 5, 12))))
    x = draw_vector(rng, size)
    lows = x + np.reshape([draw_vector(rng, size) for _ in range(box_count)], (box_count, size))
    highs = lows + draw_array(rng, box_count, size, values=(0, 0.25, 1, 2, 3, 8))
    if rng.random() < 0.5:
        lows -= draw_array(rng, box_count, size, values=(0, 0, 0, INF))
        highs += draw_array(rng, box_count, size, values=(0, 0, 0, INF))
    if box_count > 1 and rng.random() < 0.25:  # boxes that share a corner, or both
        if rng.random() < 0.6:
            lows[:] = lows.min(axis=0)
        if rng.random() < 0.6:
            highs[:] = highs.max(axis=0)
    if box_count and rng.random() < 0.1:  # one box contains x, perhaps on its faces
        index = rng.randrange(box_count)
        lows[index], highs[index] = np.minimum(lows[index], x), np.maximum(highs[index], x)
    c = draw_array(rng, size, values=MAGNITUDES) * rng.choice((1, 1, 1, 2.0**-6, 2.0**10))
    if rng.random() < 0.2:
        c *= draw_array(rng, size, values=(2.0**-5, 1, 2.0**7))
    scale = rng.choice(SCALES)
    origin = rng.choice((0, 0, 0, x, *np.nan_to_num([*lows[:1], *highs[:1]], posinf=0, neginf=0)))
    if scale == 1 and rng.random() < 0.3:  # inexact in float32
        origin = 1024.1
    x, lows, highs = ((values - origin) * scale for values in (x, lows, highs))
    return make_case(x=x, lows=lows, highs=highs, c=c)


def generate_cases(rng: Random) -> Iterator[Case]:
    yield from draw_cases(draw_case, rng, 181)
    case = make_case(x=[0, 0], lows=[[1, -4], [-3, 2]], highs=[[2, -3], [-2, 5]], c=[1, 2])
    alternatives = make_case(x=[2, -1], lows=[[1, -4], [-3, 1]], highs=[[2, -1], [-2, 5]], c=[3, 1])
    yield from vary_arguments(case, alternatives)
    for variant in (
        case,
        case | make_case(c=[3, 1]),
    ):  # the last box is cheapest, and then the first
        yield pad_case(variant, 0, MAX_BOX_COUNT, lows=8, highs=9)
        yield pad_features(variant, x=1, lows=-1, highs=0.5, c=0.25)
    for ends in ([[1], [-1.0001]], [[1.0001], [-1]]):  # the costs almost tie
        yield make_case(x=[0], lows=ends, highs=ends, c=[1])
    for points in ([[2], [-2], [1]], [[2], [900], [1]]):  # the cheapest follows a tie, or a far box
        yield make_case(x=[0], lows=points, highs=points, c=[1])
    for points in ([[2, 2], [3, 0]], [[4, 4], [0, -7]]):  # the cheapest in L1 is not so in L2
        yield make_case(x=[0, 0], lows=points, highs=points, c=[1, 1])
    # The cheapest of many boxes is the farthest in L2, and has the farthest centre.
    lows = [[4, 4], *[[4.25, 4.25]] * 11, [7, 0]]
    yield make_case(x=[0, 0], lows=lows, highs=[*lows[:-1], [99, 0]], c=[1, 1])
    # The boxes share the corner that is farther from x, and the middle one is cheapest.
    yield make_case(x=[0], lows=[[3], [1], [2]], highs=[[8]] * 3, c=[1])
    yield make_case(x=[9], lows=[[1]] * 3, highs=[[3], [8], [2]], c=[1])
    for low, high in ((-INF, INF), (1, INF), (-INF, -1)):  # the cheapest box is unbounded
        yield make_case(x=[0, 0], lows=[[3, 3], [-INF, low]], highs=[[4, 4], [INF, high]], c=[1, 2])
    corners = np.array([[1, 0], [1, 1], [2, 0], [0, 9], [1, 2], [2, 1]])  # the farthest is cheapest
    case = make_case(x=[0, 0], lows=corners, highs=corners + 1, c=[20, 1])
    yield from (case, pad_case(case, 0, MAX_BOX_COUNT, lows=1, highs=2))
    yield make_case(x=[0, 0], lows=[[2.0**-17, -1]], highs=[[1, -(2.0**-17)]], c=[64, 32])


@cache
def build_exercise() -> Function:
    rng = Random("models.2")

    def build_case(x: object, lows: object, highs: object, c: object) -> Case:
        return make_case(x=x, lows=lows, highs=highs, c=c)

    def draw_boxes(size: int, box_count: int) -> Case:
        lows = draw_array(rng, box_count, size, values=range(-3, 9))
        highs = lows + draw_array(rng, box_count, size, values=(1, 2, 3, INF))
        x, c = (draw_array(rng, size, values=range(1, 6)) for _ in range(2))
        return build_case(x, lows, highs, c)

    toy = [[6, -INF], [3, 4]], [[INF, INF], [6, INF]]
    groups = {
        "two features": [
            build_case([2, 2], *toy, [1, 1]),
            build_case([2, 2], *toy, [1, 3]),
            build_case([4, 5], *toy, [2, 1]),
            build_case([7, 1], [[1, 2], [0, 9]], [[4, 5], [8, INF]], [2, 1]),
        ],
        "any number of features and boxes": [
            *(draw_boxes(*shape) for shape in ((1, 2), (3, 1), (3, 3), (4, 6), (6, 9))),
            build_case([1, 2], np.empty((0, 2)), np.empty((0, 2)), [1, 1]),
        ],
    }
    return Function(tree_cost, groups, MISTAKES, generate=generate_cases)


PART = Part(
    id="models.2",
    title="Code: the nearest box",
    variable="tree_cost",
    points=2,
    prompt="Complete `tree_cost`: the least cost of moving `x` into any box, in L1 with the effort "
    "weights `c`, which are positive. Box `j` runs from `lows[j]` to `highs[j]`, ends included; an "
    "end may be infinite. If there is no box, return `np.inf`."
    + format_test_conditions(FEATURE_RANGE, f"0–{MAX_BOX_COUNT} boxes"),
    hints=(
        "Solve it for one box first. Then keep the best result over all the boxes.",
        "Loop with `for low, high in zip(lows, highs)`. `np.clip` gives a box's nearest point. "
        "Find the action that leads there, and then its cost.",
    ),
    expects=lambda g: build_exercise(),
    working=lambda g: "A loop is fine. This version clips `x` to every box at once.",
)
