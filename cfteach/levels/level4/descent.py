"""Exercise 4.6: the gradient of the loss, and descent along it."""

from functools import cache, partial
from typing import Any

import numpy as np

from cfteach.answers.calls import Case
from cfteach.answers.function import Function
from cfteach.answers.outputs import are_outputs_close
from cfteach.answers.verdict import Mistake
from cfteach.curriculum.part import Part
from cfteach.levels.cases import (
    CUSTOMER_RANGE,
    FEATURE_RANGE,
    SCORE_RANGE_RULE,
    compute_bias,
    format_test_conditions,
    make_case,
    sketch_points,
)
from cfteach.levels.level4.descent_cases import (
    MAX_DESCENT_CUSTOMER_COUNT,
    generate_descent_cases,
    generate_gradient_cases,
)

Array = np.ndarray


def loss_gradient(
    z: Array, x: Array, w: Array, b: float, data: Array, lam: float, gamma: float
) -> Array:
    s = w @ z + b
    p = 1 / (1 + np.exp(-s))
    hinge = -p * (1 - p) * w if s < 0 else 0
    gaps = np.linalg.norm(data - z, axis=1)
    manifold = (z - data[gaps.argmin()]) / gaps.min() if gaps.min() > 0 else 0
    return np.sign(z - x) + lam * hinge + gamma * manifold


def descend(x: Array, w: Array, b: float, data: Array, lam: float, gamma: float) -> Array | None:
    z, best, lowest = x, None, np.inf
    for _ in range(41):  # x itself, and 40 steps
        if w @ z + b >= 0:
            loss = np.abs(z - x).sum() + gamma * np.linalg.norm(data - z, axis=1).min()
            if loss < lowest:
                best, lowest = z, loss
        z = z - 0.1 * loss_gradient(z, x, w, b, data, lam, gamma)
    return best


def is_gradient_for_tied_row(case: Case, gradient: Array) -> bool:
    """Return whether `gradient` is right for any one of the rows that are nearest to z."""
    distances = np.linalg.norm(case["data"] - case["z"], axis=1)
    return any(
        are_outputs_close(gradient, loss_gradient(**case | {"data": row[None]}))
        for row in case["data"][distances == distances.min()]
    )


def list_iterates(x: Array, *arguments: Any) -> list[Array]:
    """Return the 41 points of `descend(x, *arguments)`."""
    path = [x]
    for _ in range(40):
        path.append(path[-1] - 0.1 * loss_gradient(path[-1], x, *arguments))
    return path


def filter_approved(path: list[Array], w: Array, b: float) -> list[Any]:
    """Return the approved points of `path`, or [None] if there are none."""
    return [z for z in path if w @ z + b >= 0] or [None]


def select_best_iterate(
    indices: slice, manifold_weight: float, x: Array, w: Array, b: float, *arguments: Any
) -> Any:
    """Return the approved iterate in `indices` of least loss, with the manifold term rescaled."""
    data, _, gamma = arguments

    def compute_loss(z: Array) -> float:
        distance = np.linalg.norm(data - z, axis=1).min()
        return np.abs(z - x).sum() + manifold_weight * gamma * distance

    candidates = filter_approved(list_iterates(x, w, b, *arguments)[indices], w, b)
    return min(candidates, key=compute_loss) if len(candidates) > 1 else candidates[0]


GRADIENT_MISTAKES = [
    Mistake(
        "hinge-sign",
        lambda z, x, w, b, data, lam, gamma: loss_gradient(z, x, w, b, data, -lam, gamma),
        "The hinge falls as the score rises, so its gradient points against w.",
    ),
    Mistake(
        "hinge-never-stops",
        lambda z, x, w, b, data, lam, gamma: (
            loss_gradient(z, x, w, b, data, 0, gamma) - lam * w / (2 + 2 * np.cosh(w @ z + b))
        ),
        "Your hinge still has a gradient at approved points. It is flat there.",
    ),
    Mistake(
        "manifold-sign",
        lambda z, x, w, b, data, lam, gamma: loss_gradient(z, x, w, b, data, lam, -gamma),
        "A gradient points to where its term grows. For the manifold term that is away from the "
        "nearest customer.",
    ),
    Mistake(
        "nearest-in-l1",
        lambda z, x, w, b, data, *rest: loss_gradient(
            z, x, w, b, data[[np.abs(data - z).sum(axis=1).argmin()]], *rest
        ),
        "You pick the nearest customer in L1. The manifold term uses L2.",
    ),
    Mistake(
        "l2-not-l1",
        lambda z, x, *rest: loss_gradient(z, z, *rest) + z - x,
        "The slope of an absolute value is a sign, however large the change.",
    ),
    Mistake(
        "boundary-denied",
        lambda z, x, w, b, *rest: loss_gradient(z, x, w, b - 1e-9, *rest),
        "A score of exactly 0 is approved, so the hinge has no gradient there.",
    ),
]
DESCENT_MISTAKES = [
    *(
        Mistake(
            "last-iterate",
            answer,
            "Only your last point counts. Keep the best approved point of the whole path, and "
            "note that -= also changes points that you have kept.",
        )
        for answer in (
            lambda *case: list_iterates(*case)[-1],
            partial(select_best_iterate, slice(40, None), 1),
        )
    ),
    Mistake(
        "first-valid-iterate",
        lambda *case: filter_approved(list_iterates(*case), *case[1:3])[0],
        "You stop at the first approved point. A later one often has a lower loss.",
    ),
    Mistake(
        "last-valid-iterate",
        lambda *case: filter_approved(list_iterates(*case), *case[1:3])[-1],
        "You keep the last approved point. Keep the one with the lowest loss.",
    ),
    Mistake(
        "cheapest-not-best",
        partial(select_best_iterate, slice(None), 0),
        "You compare the points by proximity alone. The loss has a manifold term too.",
    ),
    Mistake(
        "start-left-out",
        partial(select_best_iterate, slice(1, None), 1),
        "You leave out x. It is the first of the 41 points, and may be the best.",
    ),
    Mistake(
        "end-left-out",
        partial(select_best_iterate, slice(40), 1),
        "You leave out the point after step 40. With x, there are 41 points to compare.",
    ),
]


@cache
def build_gradient_exercise() -> Function:
    def build_case(
        z: Any, x: Any, w: Any, score: float, data: Any, lam: float, gamma: float
    ) -> Case:
        return make_case(
            z=z, x=x, w=w, b=compute_bias(w, z, score), data=data, lam=lam, gamma=gamma
        )

    groups = {
        "denied, γ = 0": [
            build_case([2], [3.5], [-3], -2, [[1]], 5, 0),
            build_case([3, 1], [1, 1.5], [2, -1], -0.001, [[0, 2]], 10, 0),
            build_case(
                [1, 4, 2], [0.999, 1, 5], [1, 0, 4], -6, [[2, 2, 0]], 30, 0
            ),  # x is approved
        ],
        "approved, γ = 0": [
            build_case([1, 3], [2, 0], [1, 2], 0, [[4, 1]], 8, 0),
            build_case([4, -2], [1, 1], [3, -1], 0.25, [[0, 0]], 6, 0),
            build_case([5, 1, 3], [4, 2, 6], [-1, 3, 7], 1.5, [[6, 0, 1]], 2, 0),
        ],
        "with the manifold term": [
            build_case(
                [2, 1], [1, 3], [1, -2], 1, [[3.5, 1], [3, 2]], 4, 2
            ),  # L1 finds another row
            build_case(
                [0, 2], [3, 1], [2, 1], -1, [[3, 1.5], [-1.2, 3.2], [-1.5, 2], [5, 5]], 7, 0.5
            ),
            build_case([1, 2, 0], [2, 0, -1], [1, 3, -2], -3, [[1.05, 2, -0.03], [4, 1, 2]], 0, 3),
            build_case(
                [1, 0], [2, 1], [1, 1], 2, [[1.0003, 0.0004]], 3, 0.02
            ),  # near, but not at, a row
        ],
        "at x, or at a customer": [
            build_case([2, 1], [2, 1], [3, 4], -2, [[3, 3], [2, 0]], 12, 1.5),
            build_case([2, 3, 1], [2, 1, 4], [1, -1, 2], -0.5, [[0, 1, 1], [2, 3, 1]], 9, 2),
            build_case([1, 2], [1, 0], [-1, 2], 3, [[1, 2], [3, 0]], 5, 1),
        ],
    }
    return Function(
        loss_gradient,
        groups,
        GRADIENT_MISTAKES,
        accepts=is_gradient_for_tied_row,
        generate=generate_gradient_cases,
    )


@cache
def build_descent_exercise() -> Function:
    def build_case(x: Any, w: Any, score: float, data: Any, lam: float, gamma: float) -> Case:
        return make_case(x=x, w=w, b=compute_bias(w, x, score), data=data, lam=lam, gamma=gamma)

    # No comparison in these cases is near a tie, so rounding cannot change a result.
    groups = {
        "γ = 0": [
            build_case([-2, -2], [-3, 4], -1, [[1, -1.5]], 1.5, 0),  # though x is a local minimum
            build_case([1, 0, 0], [1, 4, 2], -1.5, [[3, 2, 4]], 4, 0),
        ],
        "γ > 0": [
            build_case([-2, 2], [3, 3], -1.5, [[1, 2.5], [-3.5, 5], [2, -1]], 4, 0.5),
            build_case([2, 2], [3, 2], -1, [[0.5, 0.5], [4, 0], [1.5, -1]], 10, 1.5),
            build_case(
                [-2, 2, 0], [2, -2, -1], -1, [[1, 4, 3], [-0.5, 3, -2], [-4, 6, 0.5]], 10, 1.5
            ),
        ],
        "already approved, or never": [
            build_case([3], [2], 0, [[1]], 10, 0),
            build_case([-2, 2], [3, 1], 0.5, [[-2.5, 6], [-3.5, 3], [-1, 2.5]], 10, 0.5),
            build_case([1, 1], [2, 4], 1, [[4, 2.5], [-1, -0.5], [5, 2.5]], 15, 2),
            build_case([2, 4], [-3, 1], -4, [[1.5, 7], [5, 7], [3, 8]], 4, 0),
        ],
    }
    return Function(
        descend,
        groups,
        DESCENT_MISTAKES,
        sketch=partial(sketch_points, norm="l1"),
        builds_on=build_gradient_exercise(),
        generate=generate_descent_cases,
    )


PARTS = [
    Part(
        id="4.6.gradient",
        title="The gradient in code",
        variable="loss_gradient",
        core=False,
        points=2,
        prompt="Complete `loss_gradient`. It returns the gradient of $L$ at the point `z`, as an "
        "array. Use the table above, with its three exceptions. `data` has one row for each "
        "customer; if several are nearest, use any one. `lam` is $\\lambda$."
        + SCORE_RANGE_RULE
        + format_test_conditions(FEATURE_RANGE, CUSTOMER_RANGE),
        hints=(
            "Build the three terms one at a time, and check after each. Which need an `if`?",
            "`np.sign` gives the first term, and is 0 at 0. The hinge needs the score at `z`. "
            "`np.linalg.norm(data - z, axis=1)` is the distance to every customer, and `argmin` "
            "finds the nearest. Multiply by `lam` and `gamma` as in $L$.",
        ),
        expects=lambda g: build_gradient_exercise(),
        working=lambda g: "The gradient of a sum is the sum of the gradients.",
    ),
    Part(
        id="4.6.descent",
        title="Descent in code",
        variable="descend",
        core=False,
        points=2,
        prompt="Complete `descend`. Start at `z = x`, and take 40 steps. Each step subtracts `0.1` "
        "times your `loss_gradient` at `z`. With `x`, that makes 41 points. Return the approved "
        "one with the lowest loss $L$ (any one, in a tie), or `None` if none is approved."
        + format_test_conditions(FEATURE_RANGE, f"1–{MAX_DESCENT_CUSTOMER_COUNT} customers"),
        hints=(
            "There are two jobs: make the 41 points, and choose among them. What is the hinge at "
            "an approved point?",
            "Collect the points in a list that starts with `x`. Write `z = z - …`, because `-=` "
            "would also change the points that you have kept. Then compare the approved ones by "
            "proximity plus `gamma` times the manifold distance.",
        ),
        expects=lambda g: build_descent_exercise(),
        working=lambda g: (
            "The points cross the boundary again and again, so the last one is often denied. Keep "
            "the best approved one. The first step always leaves a denied $x$, because "
            "$\\operatorname{sign}(0) = 0$. So descent can reach approval even with a $\\lambda$ "
            "at which $x$ is a local minimum of $L$."
        ),
    ),
]
