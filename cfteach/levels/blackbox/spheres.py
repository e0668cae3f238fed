"""blackbox.2: growing spheres with a query count, as code."""

from collections.abc import Callable, Iterator
from functools import cache
from random import Random
from typing import Any

import numpy as np

from cfteach.answers.calls import Case
from cfteach.answers.function import Function
from cfteach.answers.verdict import Mistake
from cfteach.curriculum.part import Part
from cfteach.levels.blackbox.predictors import (
    LimitedPredictor,
    ScriptedPredictor,
    draw_predictor,
    make_band,
    make_half_space,
)
from cfteach.levels.cases import (
    FEATURE_RANGE,
    MAX_FEATURE_COUNT,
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

Predict = Callable[[np.ndarray], Any]
SearchResult = tuple[np.ndarray | None, int]

_MAX_LOOP_LENGTH = 512  # radii or directions; a correct search may recurse once for each
_MAX_POINT_COUNT = 2 * _MAX_LOOP_LENGTH
_AXES = [[1, 0], [0, 1], [-1, 0], [0, -1]]
# The nonzero entries of unit vectors whose entries are multiples of 1/50.
_UNIT_ENTRIES = ((1,), (0.6, 0.8), (0.28, 0.96), (0.48, 0.6, 0.64), (0.5, 0.5, 0.5, 0.5))


def grow_spheres(
    predict: Predict, x: np.ndarray, directions: np.ndarray, radii: np.ndarray
) -> SearchResult:
    query_count = 1
    if predict(x):
        return x, query_count
    for radius in radii:
        for direction in directions:
            point = x + radius * direction
            query_count += 1
            if predict(point):
                return point, query_count
    return None, query_count


def _search_rays_first(
    predict: Predict, x: np.ndarray, directions: np.ndarray, radii: np.ndarray
) -> SearchResult:
    """Swap the loops: try every radius in one direction before the next direction."""
    offsets = [radius * direction for direction in directions for radius in radii]
    return grow_spheres(predict, x, np.array(offsets), np.ones(1))


def _search_without_checking_x(
    predict: Predict, x: np.ndarray, directions: np.ndarray, radii: np.ndarray
) -> SearchResult:
    point, query_count = grow_spheres(lambda p: p is not x and predict(p), x, directions, radii)
    return point, query_count - 1


def _make_mistake(name: str, transform: Callable[..., Any], message: str) -> Mistake:
    """Return a mistake whose output is `transform(point, query_count, x, directions)`."""

    def run_search(predict: Predict, x: Any, directions: Any, radii: Any) -> Any:
        return transform(*grow_spheres(predict, x, directions, radii), x, directions)

    return Mistake(name, run_search, message)


MISTAKES = [
    Mistake(
        "rays-before-spheres",
        _search_rays_first,
        "Finish each sphere before you grow it. The outer loop goes over the radii.",
    ),
    Mistake(
        "never-asked-about-x",
        _search_without_checking_x,
        "Ask about x first, and count that query. The model may approve x already.",
    ),
    Mistake(
        "radii-added-up",
        lambda predict, x, directions, radii: grow_spheres(predict, x, directions, radii.cumsum()),
        "Each radius is measured from x, and not from the sphere before.",
    ),
    _make_mistake(
        "first-query-not-counted",
        lambda point, count, x, directions: (point, count - 1),
        "Your count is one short every time. The query about x counts too.",
    ),
    _make_mistake(
        "last-query-not-counted",
        lambda point, count, x, directions: (point, count - (point is not None and count > 1)),
        "The query that is approved counts too.",
    ),
    _make_mistake(
        "finished-the-sphere",
        lambda point, count, x, directions: (point, count + (1 - count) % len(directions)),
        "Stop at the first approval. The rest of that sphere is not asked about.",
    ),
    _make_mistake(
        "action-not-point",
        lambda point, count, x, directions: (point if point is None else point - x, count),
        "That is the action. Return the point that the model approved.",
    ),
    _make_mistake(
        "point-without-count",
        lambda point, count, x, directions: point,
        "Return two things: the point, and the number of queries.",
    ),
    _make_mistake(
        "failure-without-count",
        lambda point, count, x, directions: point if point is None else (point, count),
        "A search that finds nothing has still made queries. Return None and their number.",
    ),
]


def _build_case(predict: Predict, x: Any, directions: Any, radii: Any) -> Case:
    return {"predict": predict} | make_case(x=x, directions=directions, radii=radii)


def _draw_direction(rng: Random, size: int) -> np.ndarray:
    entries = rng.choice([entries for entries in _UNIT_ENTRIES if len(entries) <= size])
    direction = np.zeros(size)
    direction[rng.sample(range(size), len(entries))] = [rng.choice((-e, e)) for e in entries]
    return direction


def _draw_case(rng: Random) -> Case | None:
    size = rng.choice(SIZES)
    scale = rng.choice((1, 1, 1, 1, 2.0**-10, 2.0**7, 2.0**40))
    direction_count, radius_count = rng.choice((1, 2, 2, 3, 4, 6)), rng.choice((1, 2, 3, 4, 6))
    # Some radii are tiny relative to x.
    x = draw_vector(rng, size) * scale * rng.choice((1, 1, 1, 1, 1, 2.0**20))
    directions = np.array([_draw_direction(rng, size) for _ in range(direction_count)])
    radii = draw_array(rng, radius_count, values=(0.5, 1, 1, 1.5, 3)).cumsum() * scale
    if rng.random() < 0.25:  # radii that are unsorted, repeated or 0
        radii = draw_array(rng, radius_count, values=[0, *radii])
    # The approved region contains a query, or a point beyond the last sphere.
    target = x + rng.choice([*radii[-3:], 3 * radii[-1]]) * rng.choice(list(directions))
    predict = draw_predictor(rng, target, scale)
    if predict(x) and rng.random() < 0.8:
        return None
    if rng.random() < 0.08:
        directions, radii = rng.choice(((directions[:0], radii), (directions, radii[:0])))
    _, query_count = grow_spheres(predict, x, directions, radii)
    return _build_case(LimitedPredictor(predict, query_count), x, directions, radii)


def _generate_cases(rng: Random) -> Iterator[Case]:
    yield from draw_cases(_draw_case, rng, 180)
    # The approved point is the origin, which is falsy. A tiny radius still counts as a query.
    for x, threshold, radii in ((1, -0.5, [1, 2]), (0, -0.5, [1]), (1, 0.5, [2.0**-17, 2])):
        yield _build_case(make_half_space([-1], threshold), [x], [[1], [-1]], radii)
    yield _build_case(make_half_space([1], 0.5), [0], [[1]], [0])  # so does a radius of 0
    # A repeated point is queried again, and a noisy model then decides otherwise.
    yield _build_case(ScriptedPredictor([False, False, True]), [0], [[1]], [1, 1])
    # The approved point is inexact in float32.
    yield _build_case(make_half_space([1], 2**24 + 0.5), [2**24], [[-1], [1]], [1])
    # Long searches, which expose a fixed limit on either loop or on the number of queries.
    predict = make_half_space([1], 1.5)
    for step in (1, -1):  # the last point is approved, and then the first
        case = _build_case(predict, [0], [[-1], [1]][::step], [1, 2][::step])
        yield pad_case(case, 0, _MAX_LOOP_LENGTH, radii=0.5)
        case = _build_case(predict, [0], [[-1], [1]][::step], [2])
        yield pad_case(case, 0, _MAX_LOOP_LENGTH, directions=-1)
    yield _build_case(predict, [0], [[-1]] * 8, range(1, 33))  # none is approved

    case = _build_case(make_half_space([1, 1], 4.5), [1, 2], [[-1, 0], [0.5**0.5] * 2], [1, 2])
    yield from vary_arguments(
        case, _build_case(make_half_space([-1, 0], -0.5), [2, 2], [[0, 1]], [3])
    )
    predict = make_half_space(np.ones(MAX_FEATURE_COUNT), 4.5)
    yield pad_features(case, x=0, directions=0) | {"predict": predict}


@cache
def build_exercise() -> Function:
    slanted = [[0.6, 0.8], [-0.8, 0.6], [0, -1]]
    groups = {
        "a point is found": [
            _build_case(make_half_space([0, 1], 2.5), [2, 1], _AXES, [1, 2, 3]),
            _build_case(make_half_space([1, 3], 7.5), [2, 1], _AXES, [0.5, 1, 2, 4]),
            _build_case(make_band([-1, 0], 0.5, 1), [1, 1], slanted, [1, 2, 5]),
            _build_case(make_half_space([0, 0, -1], 0.5), [1, 2, 1], -np.eye(3), [1, 2, 3]),
        ],
        "x is approved, or nothing is": [
            _build_case(make_half_space([1, 1], 2), [2, 1], _AXES, [1, 2]),
            _build_case(make_half_space([1, 1], 9), [2, 1], _AXES, [1, 2]),
            _build_case(make_band([1, 0], 3.25, 3.75), [2, 1], _AXES, [1, 2, 3]),
        ],
    }
    return Function(grow_spheres, groups, MISTAKES, generate=_generate_cases)


PART = Part(
    id="blackbox.2",
    title="Code: growing spheres",
    variable="grow_spheres",
    points=2,
    prompt="Complete `grow_spheres`. `predict(point)` takes one point, and is `True` if the model "
    "approves it. Ask about `x` first. Then, for each radius in `radii`, ask about `x + radius * "
    f"direction` for each row of `directions`, in order: up to {_MAX_POINT_COUNT} more points. "
    "Each direction has length 1. Skip no point, however near to `x`, and make no other queries. "
    "Stop at the first approval. Return that point and the number of queries: `return point, "
    "count`. If nothing is approved, the point is `None`."
    + format_test_conditions(
        FEATURE_RANGE, f"0–{_MAX_LOOP_LENGTH} directions", f"0–{_MAX_LOOP_LENGTH} radii"
    ),
    hints=(
        "You need two loops, one inside the other. Which must be outside, so that near points "
        "are tried before far ones?",
        "Start with `count = 1`, and test `predict(x)`. In the inner loop, add 1 to `count` before "
        "you test the point. After both loops, `return None, count`.",
    ),
    expects=lambda g: build_exercise(),
    working=lambda g: "The radii are the outer loop, so no sphere is tried before a smaller one.",
)
