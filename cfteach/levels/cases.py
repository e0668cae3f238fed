"""Building and drawing test cases for the code exercises.

Drawn numbers are small multiples of a power of two, so sums and products are exact in floating
point. An edge case, such as a score of 0, is then the same edge case in any order of operations.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, repeat
from random import Random
from typing import Any

import numpy as np

from cfteach.answers.calls import Case
from cfteach.answers.outputs import TOLERANCE
from cfteach.answers.verdict import Sketch
from cfteach.recourse.model import LinearModel
from cfteach.recourse.problem import Problem

# Each prompt states the range of every size, and a case reaches its end: see `pad_case`.
MAX_FEATURE_COUNT = 128
MAX_CUSTOMER_COUNT = 1024
LARGE_CUSTOMER_COUNTS = (MAX_CUSTOMER_COUNT, 1021)  # a prime leaves a remainder in any batch size
FEATURE_RANGE = f"1–{MAX_FEATURE_COUNT} features"
CUSTOMER_RANGE = f"1–{MAX_CUSTOMER_COUNT} customers"

MARGIN_RULE = (
    " You may add a margin past the boundary: up to 0.01 in any unit, or 1% of the action."
)
SCORE_RANGE_RULE = " Scores run from $-300$ to $1000$."
EXTREME_SCORES = (-300, 1000)  # exp(score) overflows in this range, and exp(-score) does not

CASE_COUNT = 167  # drawn for each exercise, which adds cases that are written out
MARGIN = 0.01  # in score, in length, in each feature, as a multiple of w, or as a fraction
# Denied under the tolerances that correct code uses (1e-6 or less), but not under 1e-5.
BARELY_DENIED_SCORE = -(2.0**-17)
# For exercises with a sigmoid, where np.isclose(p, 0.5) holds for scores down to -2e-5.
BARELY_DENIED_LOGIT = -(2.0**-15)

MAGNITUDES = (0.25, 0.5, 0.75, 1, 1, 1.25, 1.5, 2, 2, 2.75, 3, 3, 4, 5, 7)
SIGNED_VALUES = (0, 0, *MAGNITUDES, *(-magnitude for magnitude in MAGNITUDES))
SIZES = (1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 9, 13)
# Tiny values stay above the tolerances that correct code uses (1e-9, np.isclose). Large ones
# exceed the finite stand-ins for infinity that wrong code uses (9999, 1e9, 1e18), but not that of
# LP solvers (1e20).
SCALES = (*[1.0] * 6, 2.0**-10, 2.0**-10, 2.0**-5, 2.0**7, 2.0**20, 2.0**58)
VECTOR_STRUCTURES = ("sparse", "tied", "zero sum", "one sign", "one entry", *["dense"] * 3)
LINEAR_REGIMES = (
    *("tiny w", "mixed w", "large w", "tiny score", "large x", "b = 0", "plain", "plain") * 2,
    "w = 0",
)


def format_test_conditions(*size_ranges: str) -> str:
    """Return the end of a code exercise's prompt, which its generator must not contradict."""
    *inputs, last_range = "floats", *size_ranges
    return (
        f" Do not change the inputs. Tests use {', '.join(inputs)} and {last_range}. They allow an "
        "error of $10^{-6}$ and depend on no smaller difference, so guards like `np.isclose` are "
        "safe."
    )


def make_case(**arguments: Any) -> Case:
    """Return a case whose arguments are converted to floats and float arrays."""
    return {
        name: float(value) if isinstance(value, (int, float)) else np.array(value, dtype=float)
        for name, value in arguments.items()
    }


def compute_bias(w: Any, point: Any, score: float) -> float:
    """Return the b for which `point` has `score`, without the rounding noise of decimals."""
    return round(float(score - np.dot(w, point)), 9)


def make_mask(size: int, true_indices: Sequence[int]) -> np.ndarray:
    """Return a boolean array of length `size` that is True at `true_indices`."""
    mask = np.zeros(size, dtype=bool)
    mask[list(true_indices)] = True
    return mask


def pad_case(case: Case, axis: int, length: int, **fill_values: Any) -> Case:
    """Return `case` with each argument in `fill_values` extended to `length` along `axis`.

    The padding follows the first entry. If the output depends on the first and last entries, the
    case exposes a cap on that size, whichever end the cap keeps.
    """
    padded = dict(case)
    for name, fill_value in fill_values.items():
        indices = [1] * (length - case[name].shape[axis])
        padded[name] = np.insert(case[name], indices, fill_value, axis)
    return padded


def pad_features(case: Case, **fill_values: Any) -> Case:
    """Return `case` padded to `MAX_FEATURE_COUNT` features, which lie along the last axis."""
    return pad_case(case, -1, MAX_FEATURE_COUNT, **fill_values)


def vary_arguments(case: Case, alternatives: Case) -> list[Case]:
    """Return `case`, and then `case` with each of `alternatives` in turn.

    If each alternative changes the output, these expose state that is kept between calls.
    """
    return [dict(case), *(case | {name: value} for name, value in alternatives.items())]


def draw_cases(
    draw_case: Callable[[Random], Case | None], rng: Random, count: int = CASE_COUNT
) -> Iterator[Case]:
    """Yield `count` results of `draw_case`, which returns None to reject a draw."""
    return islice(filter(None, map(draw_case, repeat(rng))), count)


def draw_array(rng: Random, *shape: int, values: Sequence[float] = SIGNED_VALUES) -> np.ndarray:
    """Draw a float array whose entries are independent choices from `values`."""
    return np.array(rng.choices(values, k=math.prod(shape)), dtype=float).reshape(shape)


def draw_mask(rng: Random, size: int) -> np.ndarray:
    """Draw a boolean array, with a density that varies from almost none to almost all."""
    density = rng.choice((0.1, 0.3, 0.5, 0.8))
    return np.array([rng.random() < density for _ in range(size)])


def draw_vector(rng: Random, size: int) -> np.ndarray:
    """Draw a vector. More than half have a structure that shortcuts in code get wrong."""
    entries = rng.choices(SIGNED_VALUES, k=size)  # lists are faster than arrays at these sizes
    structure = rng.choice(VECTOR_STRUCTURES)
    if structure == "sparse":
        density = rng.random()
        entries = [entry if rng.random() < density else 0 for entry in entries]
    elif structure == "tied":
        magnitude = rng.choice(MAGNITUDES)
        entries = rng.choices((-magnitude, magnitude), k=size)
    elif structure == "zero sum":
        entries[rng.randrange(size)] -= sum(entries)
    elif structure == "one sign":
        sign = rng.choice((-1, 1))
        entries = [sign * abs(entry) for entry in entries]
    elif structure == "one entry":
        retained_index = rng.choice((size - 1, rng.randrange(size)))
        entries = [entry if index == retained_index else 0 for index, entry in enumerate(entries)]
    return np.array(entries, dtype=float)


def draw_bias(rng: Random, w: np.ndarray, point: np.ndarray, score: float) -> float:
    """Return the b for which `point` has `score`, or sometimes 0 if that gives a moderate score."""
    total = float(w @ point)
    is_moderate = total == 0 or 2.0**-10 <= abs(total) <= 40
    return 0.0 if is_moderate and rng.random() < 0.15 else score - total


def draw_linear_problem(rng: Random) -> Case | None:
    """Draw the `w`, `b` and `x` of a linear model and a point, which is usually denied."""
    size = rng.choice((*SIZES, 6, 9, 13, rng.choice((17, 24))))
    w, x = draw_vector(rng, size), draw_vector(rng, size) * (rng.random() < 0.9)
    score = rng.choice((0, 1, 1, *[-1] * 9)) * rng.choice(MAGNITUDES)
    regime = rng.choice(LINEAR_REGIMES)
    if regime == "tiny w":
        w, score = np.clip(w, -rng.choice((0.5, 7)), 0.5) * 2.0**-10, score * 2.0**-8
    elif regime == "mixed w":
        w *= draw_array(rng, size, values=(2.0**-10, 1, 2.0**8))
    elif regime == "large w":
        w, score = w * 2.0**10, score * rng.choice((1, 2.0**14))
    elif regime == "tiny score":
        score *= 2.0**-10
    elif regime == "large x":
        x, score = (
            x * rng.choice((2.0**10, 2.0**20)),
            score * rng.choice((2.0**7, 2.0**20, 2.0**32)),
        )
    elif regime == "b = 0":
        score = w @ x
    elif regime == "w = 0":
        w, x = np.zeros(size), x * rng.choice((0, 1))
        score *= rng.choice((-1, 1, 2.0**-10))

    # Reject draws on which correct solutions differ: by rounding, np.isclose or an epsilon.
    is_ill_conditioned = np.abs(w) @ np.abs(x) > 2**16 * (abs(score) or 2**8)
    is_borderline = 0 < abs(score) < 2.0**-12
    is_epsilon_visible = 0 < w @ w < 1e-5 and score < -0.05
    if is_ill_conditioned or is_borderline or is_epsilon_visible:
        return None
    return make_case(w=w, b=score - w @ x, x=x + 0.0)


def is_score_reached(score_before: float, score_gain: float) -> bool:
    """Return whether the new score is 0 or more, up to a tolerance that grows with the gain."""
    return bool(score_before + score_gain >= -TOLERANCE * max(1, abs(score_before)))


def sketch_points(case: Case, actual: Any, expected: Any, **options: Any) -> Sketch | None:
    """Return a sketch of two points for a case with at most two features, else None.

    `options` go to `Problem`. A single feature is padded with a second of weight 0.
    """
    if len(case["x"]) > 2:
        return None

    def pad_vector(vector: Any, padding: float = 0.0) -> tuple[float, float]:
        return float(vector[0]), float(vector[1]) if len(vector) == 2 else padding

    model = LinearModel(pad_vector(case["w"]), case["b"])
    costs = pad_vector(case.get("c", [1]), padding=1.0)
    problem = Problem(model, pad_vector(case["x"]), costs=costs, **options)
    actual, expected = (None if p is None else pad_vector(p) for p in (actual, expected))
    return Sketch(problem, actual, expected)
