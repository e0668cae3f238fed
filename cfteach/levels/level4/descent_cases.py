"""The generated cases of exercise 4.6."""

from collections.abc import Iterator
from random import Random
from typing import Any

import numpy as np

from cfteach.answers.calls import Case
from cfteach.levels.cases import (
    BARELY_DENIED_LOGIT,
    CASE_COUNT,
    EXTREME_SCORES,
    LARGE_CUSTOMER_COUNTS,
    SCALES,
    SIZES,
    compute_bias,
    draw_array,
    draw_bias,
    draw_cases,
    draw_vector,
    make_case,
    pad_case,
    pad_features,
    vary_arguments,
)

GRADIENT_SCORES = (
    *(0, 0, 2.0**-10, 0.25, 3, 40),
    *(-(2.0**-10), -0.25, -0.25, -1, -1, -1.5, -3, -7, -12, -40),
    *EXTREME_SCORES,
)
MAX_DESCENT_CUSTOMER_COUNT = 128  # a descent may loop over the customers 81 times
# A descent case costs 40 calls of the student's gradient, so hundreds would take longer than the
# rest of grading, and most random ones depend on rounding. Each seed here has its values of gamma.
# Two values lie on either side of a tie for the lowest loss, so that an error in the loss, of
# either sign, changes one result. `python -m tests.answers.select_descent_seeds` prints this
# table. Run it again if `draw_descent_case` changes.
DESCENT_SEEDS: dict[int, tuple[float, ...]] = {
    0: (1.7,),
    50: (23.0,),
    107: (23.0,),
    277: (23.0,),
    351: (1.3,),
    557: (3.2856607, 3.2857679),
    564: (1.7,),
    920: (0.25,),
    927: (0.0,),
    946: (6.3,),
    1748: (2.2968999, 2.297025),
}


def draw_gradient_case(rng: Random) -> Case | None:
    size, scale = rng.choice(SIZES), rng.choice(SCALES)
    z = draw_vector(rng, size) * scale
    x = z - draw_vector(rng, size) * scale * rng.choice((0, 1, 1, 1, 1, 2.0**-6))
    w = draw_vector(rng, size) * rng.choice((1, 1, 1, 2.0**-6, 2.0**6))
    if scale > 2.0**20:  # keeps the score exact
        w /= scale
    score = rng.choice(GRADIENT_SCORES)
    lam = rng.choice((0, 0.25, 1, 2.5, 10, 1000))
    gamma = rng.choice((0, 2.0**-7, 0.5, 1, 1.5, 3, 50))

    offsets = [draw_vector(rng, size) for _ in range(rng.choice((1, 2, 3, 3, 5, size)))]
    if rng.random() < 0.1:
        offsets += list(draw_array(rng, 30, size))
    if rng.random() < 0.25:  # each row has another at the same distance, or almost
        ratio = rng.choice((1, 1 + 2.0**-13))
        offsets += [-ratio * offset[::-1] for offset in offsets]
    rows = [z + offset * scale for offset in offsets if offset.any() or rng.random() < 0.3]
    rows += rng.choice(([], [], [], [x], [z], rows))  # x or z as a customer, or every row twice
    rng.shuffle(rows)
    if not rows:
        return None

    # Reject a distance at which a 1e-8 in a divisor matters, or whose square is below 1e-8.
    data = np.array(rows)
    if 0 < np.linalg.norm(data - z, axis=1).min() < max(gamma / 50, 2.0**-13):
        return None
    origin = rng.choice((0, 0, 0, 0, x, z, data[0]))
    z, x, data = z - origin, x - origin, data - origin
    b = draw_bias(rng, w, z, score)
    return make_case(z=z, x=x, w=w, b=b, data=data, lam=lam, gamma=gamma)


def draw_descent_case(rng: Random) -> Case:
    size = rng.choice((1, 2, 2, 3, 3, 4, 6, 7, 9, 13))
    x = draw_vector(rng, size) * rng.choice((1, 1, 2.0**5))
    w = draw_vector(rng, size) * rng.choice((0, *[0.25, 1, 1, 4] * 5))
    score = rng.choice((0, 0.5, 3, -0.25, -0.5, -1, -1.5, -2, -3, -6))
    offsets = draw_array(rng, rng.choice((1, 2, 3, 5, 12, 30, size)), size)
    data = x + offsets * rng.choice((1 / 70, 1 / 7, 1 / 7, 3 / 7, 8 / 7, 8 / 7, 2.0**8))
    if rng.random() < 0.25:
        data[0] = rng.choice((x, data[-1]))
    if rng.random() < 0.2:  # a large feature that never changes
        x[0], w[0] = rng.choice((-(2.0**11), 2.0**11)), 0
        data[:, 0] = x[0]
    lam = rng.choice((0, 0.75, 2.5, 5, 10, 20, 60, 300))
    gamma = rng.choice((0, 0.25, 0.7, 1.3, 1.7, 3.1, 6.3, 23))
    case = make_case(x=x, w=w, b=draw_bias(rng, w, x, score), data=data, lam=lam, gamma=gamma)
    if rng.random() < 0.1:
        return pad_features(case, x=0, w=0, data=0)
    if rng.random() < 0.2:
        return pad_case(case, 0, MAX_DESCENT_CUSTOMER_COUNT, data=2.0**13)
    return case


def generate_gradient_cases(rng: Random) -> Iterator[Case]:
    yield from draw_cases(draw_gradient_case, rng, CASE_COUNT - 4)
    case = make_case(z=[0, 0], x=[1, 0], w=[2, -1], b=-1, data=[[3, 4]], lam=4, gamma=1)
    for tiny_value in (BARELY_DENIED_LOGIT, -BARELY_DENIED_LOGIT):
        yield case | make_case(x=[tiny_value, 1], b=tiny_value)
    # The row that is nearest in L2 is the farthest in L1, and then in the maximum norm.
    yield case | make_case(data=[[5, 0], [0, 5.25], [3, -3], [-5.5, 0], [0, -4.5]])
    yield case | make_case(data=[[4, 4], [-4, 4.25], [0, -5], [4.5, -4], [-3.75, -4]])
    for rows in ([[1 + 2.0**-13, 0], [0, 1]], [[0, 1], [1 + 2.0**-13, 0]]):  # distances almost tie
        yield case | make_case(data=rows)
    yield case | make_case(z=[0, 1000.1], b=999, data=[[0.04, 1000.13]])  # inexact in float32
    yield case | make_case(z=[-3, -4])  # z and its customer differ, but have equal norms
    yield case | make_case(w=[2000, -1], b=-21, lam=1000)  # the sigmoid is almost flat
    for weights in (make_case(lam=0), make_case(gamma=0)):  # at z = x, one term is left
        yield case | make_case(x=case["z"]) | weights
    alternatives = make_case(z=[0, 1], x=[-1, 2], w=[1, 3], b=-2, data=[[4, 3]], lam=2, gamma=500)
    yield from vary_arguments(case, alternatives)
    case |= make_case(z=[0.25, 2])
    for data in ([[3, 4], [-1, 6]], [[-1, 6], [3, 4]], [[4, 2], [1, 4]]):
        yield pad_features(case | make_case(data=data), z=0, x=1, w=0.5, data=0.25)
        for count in LARGE_CUSTOMER_COUNTS:
            yield pad_case(case | make_case(data=data), 0, count, data=9)


def generate_structured_descent_cases() -> Iterator[Case]:
    """Yield descents that random draws lack. None of their results depends on rounding."""

    def build_case(x: float, w: float, b: float, data: Any, lam: float, gamma: float) -> Case:
        return make_case(x=[x], w=[w], b=b, data=np.reshape(data, (-1, 1)), lam=lam, gamma=gamma)

    # x is a barely denied local minimum. Its tiny gradient is not convergence: the first step is
    # approved, and every second step returns to it, so that many losses tie.
    yield make_case(x=[0, 0], w=[384, 0], b=BARELY_DENIED_LOGIT, data=[[1, 1]], lam=1e-6, gamma=0)
    # The first step overshoots far, and the last point is the best. That step lands on a customer:
    # exactly, since the large x absorbs differences in how the step is rounded.
    x, w, score, lam = np.array([8000 / 3, 4500]), np.array([-8 / 7, 6 / 7]), -0.8, 2000
    b = compute_bias(w, x, score)
    customer = x + 0.1 * lam * w / (2 + 2 * np.cosh(w @ x + b))
    yield make_case(x=x, w=w, b=b, data=[customer], lam=lam, gamma=0)
    # Only x is approved, and its loss exceeds any finite stand-in for infinity.
    yield build_case(500, 1, -500, [-(2.0**70)], 0, 2)
    # The first two losses are equal, and a later one is lower.
    yield build_case(0, 1, 0.05, [0.25], 7, 4)
    # The first step is the best, and the path then converges on a worse point.
    yield build_case(-2, 3, 5, [0, -3], 10, 1)
    # The gradient is 0 at a denied x, and at an approved x that is the zero vector.
    yield from (build_case(1, 0, -1, [2], 0, 0), build_case(0, 1, 1, [2], 0, 0))
    # Without its hinge, the loss of a denied point equals that of the best approved one.
    yield build_case(0, 4, -1, [1], 6, 1)
    # The steps are tiny, and only the last is approved.
    yield build_case(0, 1024, -104.375, [1], 0, 1 + 2**-11)
    # A later point has a score of exactly 0. The far customer absorbs an epsilon in a divisor.
    yield build_case(0, 1, -0.1, [2.0**40], 0, 1)
    # A denied point's loss is lower than the best approved one's by more than a finite penalty.
    yield build_case(0, 2**-12, 1, [-(2**18)], 0, 2**20)
    # Many denied points in a row precede the best one.
    yield build_case(2, -0.75, 2, [0, 3], 3, 3.1)
    # x is approved and lam is 0, but a later point is better.
    yield build_case(-1, 1, 2, [4], 0, 2)
    # A feature changes sign.
    yield make_case(x=[-1, -2], w=[1, 4], b=9, data=[[3, 0.5], [3, -1.5]], lam=50, gamma=1.3)
    # The customer that decides the result is the farthest from x.
    yield build_case(-2, 3, 5.75, [-3] * (MAX_DESCENT_CUSTOMER_COUNT - 1) + [10], 80, 1.3)


def generate_descent_cases(_: Random) -> Iterator[Case]:
    for seed, gammas in DESCENT_SEEDS.items():
        yield from (draw_descent_case(Random(seed)) | make_case(gamma=gamma) for gamma in gammas)
    yield from generate_structured_descent_cases()
