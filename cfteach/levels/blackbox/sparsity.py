"""blackbox.3: greedily undoing the unnecessary changes of a counterfactual, as code."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import permutations
from random import Random
from typing import Any

import numpy as np

from cfteach.answers.calls import Case
from cfteach.answers.function import Function
from cfteach.answers.verdict import Mistake
from cfteach.curriculum.part import Part
from cfteach.levels.blackbox.predictors import draw_predictor, make_band, make_half_space
from cfteach.levels.blackbox.spheres import Predict
from cfteach.levels.cases import (
    FEATURE_RANGE,
    MAX_FEATURE_COUNT,
    SIZES,
    draw_array,
    draw_cases,
    draw_mask,
    draw_vector,
    format_test_conditions,
    make_case,
    vary_arguments,
)


def undo_changes(predict: Predict, x: np.ndarray, point: np.ndarray) -> np.ndarray:
    for i in np.argsort(np.abs(point - x)):
        trial = point.copy()
        trial[i] = x[i]
        if predict(trial):
            point = trial
    return point


def _undo_in_order(
    get_order: Callable[[np.ndarray], Iterable[int]],
    predict: Predict,
    x: np.ndarray,
    point: np.ndarray,
    stop_on_denial: bool = False,
) -> np.ndarray:
    """Run `undo_changes` over the feature indices `get_order(point - x)`."""
    for index in get_order(point - x):
        trial = np.where(np.arange(len(x)) == index, x, point)
        if predict(trial):
            point = trial
        elif stop_on_denial:
            break
    return point


def _undo_independently(predict: Predict, x: np.ndarray, point: np.ndarray) -> np.ndarray:
    """Test each feature against the original `point`, and then undo all that passed."""
    return np.where([predict(np.where(row, x, point)) for row in np.eye(len(x))], x, point)


MISTAKES = [
    Mistake(
        "largest-first",
        partial(_undo_in_order, lambda action: np.argsort(-abs(action))),
        "Try the smallest change first.",
    ),
    Mistake(
        "feature-order",
        partial(_undo_in_order, lambda action: range(len(action))),
        "Take the features in order of the size of their change, not from first to last.",
    ),
    Mistake(
        "signed-order",
        partial(_undo_in_order, np.argsort),
        "A large fall is a large change. Sort by the absolute value.",
    ),
    Mistake(
        "stopped-at-first-denial",
        partial(_undo_in_order, lambda action: np.argsort(abs(action)), stop_on_denial=True),
        "If one change is needed, keep it and go on. A larger one may still be useless.",
    ),
    Mistake(
        "tested-separately",
        _undo_independently,
        "Two changes may each be spare, but not both. Test each with the earlier ones undone.",
    ),
    Mistake(
        "action-not-point",
        lambda predict, x, point: undo_changes(predict, x, point) - x,
        "That is the action. Return the point.",
    ),
]


def _build_case(predict: Predict, x: Any, point: Any) -> Case:
    return {"predict": predict} | make_case(x=x, point=point)


def _draw_case(rng: Random) -> Case | None:
    size = rng.choice((*SIZES[1:], 3, 4, 24))
    scale = rng.choice((1, 1, 1, 1, 2.0**-10, 2.0**7, 2.0**40))
    # Nonzero changes have distinct magnitudes, so the order is unambiguous.
    action = np.array(
        [rng.choice((-n, n)) / 4 for n in rng.sample(range(1, max(size, 20) + 1), size)]
    )
    if rng.random() < 0.3:
        action[draw_mask(rng, size)] = 0
    x = draw_vector(rng, size) * scale
    point = x + action * scale
    predict = draw_predictor(rng, point, scale)
    return None if predict(x) else _build_case(predict, x, point)


def _draw_tied_case(rng: Random) -> Case | None:
    """Draw changes of equal size, for which every allowed order gives the same result."""
    size = rng.choice((2, 3, 3, 4))
    x, action = draw_vector(rng, size), draw_array(rng, size, values=(-1, 1, -1, 1, 2.5))
    point = x + action
    predict = draw_predictor(rng, point)
    if predict(x):
        return None
    results = {
        _undo_in_order(partial(_sort_by_magnitude, order), predict, x, point).tobytes()
        for order in permutations(range(size))
    }
    return _build_case(predict, x, point) if len(results) == 1 else None


def _sort_by_magnitude(indices: Iterable[int], action: np.ndarray) -> list[int]:
    return sorted(indices, key=lambda index: abs(action[index]))


def _generate_cases(rng: Random) -> Iterator[Case]:
    yield from draw_cases(_draw_case, rng)
    yield from draw_cases(_draw_tied_case, rng, 12)
    # Useless changes that are tiny, absolutely or relative to x, and a tiny change that is needed.
    yield _build_case(make_half_space([0, 1, 0], 0.5), [0, 0, 1024], [2.0**-17, 1, 1024.0625])
    yield _build_case(make_half_space([1, 0], 2.0**-18), [0, 0], [2.0**-17, 1])
    # Many features, of which only the one with the second largest change is needed.
    point = np.arange(MAX_FEATURE_COUNT) + 1
    yield _build_case(make_half_space(point == point[-2], 0.5), -point, point)
    # Every change is needed but the largest, so a long run of denials precedes an approval.
    yield _build_case(make_half_space(point < point[-1], point[:-1].sum() - 0.5), -point, point)
    case = _build_case(make_half_space([1, 1], 0.5), [0, 0], [1, 2])
    yield from vary_arguments(case, _build_case(make_half_space([1, 0], 0.5), [-2, 0], [3, 2]))
    # Tied changes, for which every order gives the same result.
    yield _build_case(make_half_space([1, 0, 0, 0, 1], 3.5), [1] * 5, [3, 3, 0, 0, 2])
    # Tied changes that are spare together, but not one at a time.
    yield _build_case(make_band([1, -1, 1], 2.5, 3.5), [0, 0, 0], [1, 1, 3])
    # Either change is enough, and their sizes almost tie.
    for near_tie in ([10.00003, -8], [10, -7.99997]):
        yield _build_case(make_half_space([1, 1], 0.5), [9, -9], near_tie)


@cache
def build_exercise() -> Function:
    groups = {
        "useless changes": [
            _build_case(make_half_space([1, 0], 3.5), [2, 1], [4, 1.5]),
            _build_case(make_half_space([0, 1], 1.25), [2, 1], [4, 1.5]),
            _build_case(make_half_space([1, 1], 5.25), [2, 1], [4, 1.5]),
            _build_case(make_half_space([1, 0, 0], 1.5), [1, 1, 1], [2, 3, 4]),
        ],
        "changes that can replace each other": [
            _build_case(make_half_space([1, 1], 3.5), [2, 1], [4, 2]),
            _build_case(make_half_space([1, -1], 1.5), [2, 1], [3, -1]),
            _build_case(make_half_space([1, 1, 1], 6.5), [1, 1, 1], [4, 2, 3]),
            _build_case(make_band([1, 1, -1, 0], 2.5, 3.5), [1, 0, 2, 1], [3, 3, 3, 1]),
            # These tell the declared wrong orders from other wrong orders.
            *draw_cases(_draw_case, Random("blackbox.3"), 20),
        ],
    }
    return Function(undo_changes, groups, MISTAKES, generate=_generate_cases)


PART = Part(
    id="blackbox.3",
    title="Code: undoing useless changes",
    variable="undo_changes",
    points=2,
    prompt="Complete `undo_changes`. The model denies `x` and approves `point`. Visit each feature "
    "once, from the smallest change in size to the largest; equal sizes may go in any order. Try "
    "setting that feature back to its value in `x`. If `predict` still approves, keep that value. "
    "If not, keep the value from `point`. Return the final point."
    + format_test_conditions(FEATURE_RANGE),
    hints=(
        "Each test starts from the point as it is now, with the earlier useless changes undone.",
        "`np.argsort(np.abs(point - x))` gives the order. For each `i`, make `trial = "
        "point.copy()`, set `trial[i]`, and let `trial` replace `point` if it is approved.",
    ),
    expects=lambda g: build_exercise(),
    working=lambda g: (
        "`point` is replaced only by an approved trial, so the result is always valid. It need "
        "not be the sparsest: another order might undo more."
    ),
)
