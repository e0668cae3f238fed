"""Print `DESCENT_SEEDS`: the cheapest draws that expose the known faults in `descend`.

    python -m tests.answers.select_descent_seeds

Run it after adding a fault that passes, or after changing `draw_descent_case`.
"""

from itertools import compress
from random import Random

import numpy as np
from scipy.optimize import LinearConstraint, brentq, milp

from cfteach.answers.calls import call_function
from cfteach.answers.function import MAX_DISPLAYED_ARGUMENT_SIZE, Function
from cfteach.levels.level4.descent import descend, list_iterates, loss_gradient
from cfteach.levels.level4.descent_cases import draw_descent_case, generate_structured_descent_cases
from tests.answers.definitions import define_function, get_kind, list_faulty_sources

PART = "4.6.descent"
TIE_DRAW_COUNT, SINGLE_DRAW_COUNT = 3000, 1100  # about 1 draw in 20 has a stable tie
TIE_GAP = 2.5e-5  # between two losses, relative to their size: just outside np.isclose


def trace_descent(x, w, b, data, lam, gamma):
    """Return the iterates, their sorted distances to the rows, and their losses (inf if denied)."""
    path = np.array(list_iterates(x, w, b, data, lam, gamma))  # (41, features)
    distances = np.linalg.norm(path[:, None] - np.unique(data, axis=0), axis=2)  # (41, rows)
    distances.sort(axis=1)
    losses = np.abs(path - x).sum(axis=1) + gamma * distances[:, 0]
    return path, distances, np.where(path @ w + b >= 0, losses, np.inf)


def is_stable(case):
    """Return whether neither rounding nor a guard in correct code can change the result."""
    x, w, b, data, lam, gamma = case.values()
    path, distances, losses = trace_descent(**case)
    scores, changes = path @ w + b, np.abs(path - x)
    is_other_point = np.abs(path - path[losses.argmin()]).max(axis=1) > 1e-9
    with np.errstate(invalid="ignore"):
        decision_margins = (
            np.abs(scores[1:][scores[1:] != 0]) - 2e-5,  # the decision, under np.isclose(p, 0.5)
            300 - np.abs(scores),  # math.exp does not overflow
            (changes - 1e-5 * np.abs(x))[2:, changes.any(axis=0)],  # each sign, under np.isclose
            (losses - (1 + 1e-5) * losses.min())[is_other_point & (scores >= 0)],  # the best point
        )
    if gamma:
        decision_margins += (
            distances[1:, 0] / 1000,  # the direction away from the nearest row
            np.diff(distances[:, :2], axis=1),  # which row is nearest
        )
    if not all((margins >= 5e-6).all() for margins in decision_margins):
        return False
    perturbed_path = list_iterates(x, w, b, data, lam * (1 + 1e-9), gamma * (1 - 1e-8))
    return np.abs(perturbed_path - path).max() < 1e-7 * max(1, gamma / 25)


def find_tie(case):
    """Return two values of gamma on either side of a tie for the lowest loss, or () if none."""

    def compute_losses(gamma):
        return trace_descent(**case | {"gamma": gamma})[-1]

    def compute_gap(gamma, target):
        losses = compute_losses(gamma)
        return (losses[first] - losses[second]) / max(losses.min(), 0.5) - target

    low, high = case["gamma"] / 2, 1.5 * case["gamma"]
    first, second = (compute_losses(gamma).argmin() for gamma in (low, high))
    if first == second:
        return ()
    for _ in range(7):  # narrows the interval to one change of the best point
        middle = (low + high) / 2
        if (index := compute_losses(middle).argmin()) == first:
            low = middle
        else:
            high, second = middle, index
    try:
        gammas = [
            round(brentq(compute_gap, low, high, (target,), xtol=1e-8, maxiter=6), 7)
            for target in (-TIE_GAP, TIE_GAP)
        ]
    except (RuntimeError, ValueError):  # the gap is discontinuous, or keeps its sign
        return ()
    is_tie = [compute_losses(gamma).argmin() for gamma in gammas] == [first, second]
    return tuple(gammas) if is_tie else ()


def generate_candidates():
    """Yield each seed with its gammas and its cases, if those are stable."""
    for seed in range(TIE_DRAW_COUNT):
        case = draw_descent_case(Random(seed))
        if case["data"].size > MAX_DISPLAYED_ARGUMENT_SIZE:  # also too slow for correct loops
            continue
        gammas = find_tie(case) or ((case["gamma"],) if seed < SINGLE_DRAW_COUNT else ())
        cases = [case | {"gamma": gamma} for gamma in gammas]
        if cases and all(map(is_stable, cases)):
            yield seed, gammas, cases


def find_failures(functions, case):
    """Return whether each function fails `case`. They share one cache of gradients."""
    gradients = {}

    def get_gradient(*arguments):
        key = b"".join(np.asarray(argument).tobytes() for argument in arguments)
        if key not in gradients:
            gradients[key] = loss_gradient(*arguments)
        return gradients[key].copy()

    for function in functions:
        function.__globals__["loss_gradient"] = get_gradient
    expected = call_function(descend, case)
    return [not call_function(function, case).is_equivalent(expected) for function in functions]


def select_seeds():
    """Solve a weighted set cover, over the faults that pass the fixed cases."""
    structured_cases = list(generate_structured_descent_cases())
    fixed_kind = Function(descend, get_kind(PART).groups | {"structured": structured_cases})
    functions = [define_function(PART, source) for source in list_faulty_sources(PART)]
    functions = [function for function in functions if fixed_kind.check(function).credit == 1]
    candidates = list(generate_candidates())
    failures = np.array(  # (candidates, functions)
        [np.any([find_failures(functions, case) for case in cases], 0) for *_, cases in candidates]
    )
    costs = [sum(1 + case["data"].size / 2000 for case in cases) for *_, cases in candidates]
    costs -= failures.sum(axis=1) / 1000  # of two equal covers, prefer the more sensitive
    assert failures.any(axis=0).all(), "No draw exposes some fault: add a structured case for it."
    coverage = LinearConstraint(failures.T, lb=1)
    is_selected = milp(costs, integrality=1, bounds=(0, 1), constraints=coverage).x > 0.5
    return {seed: gammas for seed, gammas, _ in compress(candidates, is_selected)}


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        print(f"DESCENT_SEEDS = {select_seeds()}")
