"""Exercise 5.3: the causal check on the result of a search."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from random import Random
from typing import Any

import numpy as np

from cfteach.answers.calls import Case
from cfteach.answers.function import Function
from cfteach.answers.outputs import TOLERANCE
from cfteach.answers.verdict import Mistake
from cfteach.curriculum.part import Part
from cfteach.levels.cases import (
    BARELY_DENIED_LOGIT,
    MAGNITUDES,
    SCALES,
    SIZES,
    compute_bias,
    draw_array,
    draw_cases,
    draw_vector,
    format_test_conditions,
    make_case,
    make_mask,
    vary_arguments,
)

Array = np.ndarray
Links = dict[tuple[int, int], float]
MAX_VALIDATE_FEATURE_COUNT = 104  # exposes a cap of 100 rounds; correct loops may take cubic time
VIOLATIONS = ((1,), (-1,), (1, -1))  # on which side of `a` each violated range lies
# Chains of features, and the features that act.
SPARSE_GRAPHS = (
    ([[6, 7, 8, 9]], [6, 8]),  # a set of these indices is not iterated in order
    ([[0, 1], [2, 3, 4, 5]], [0, 4]),  # two components, one with unchanged causes
    ([[0, 2, 4]], [0]),  # no link joins adjacent features
    ([[0, 1, 2, 4, 5], [3, 4]], [0]),  # a feature's last cause is not its deepest
)


def validate(
    a: Array, x: Array, w: Array, b: float, effects: Array, low: Array, high: Array
) -> bool:
    change = a.copy()
    for j in range(len(a)):  # causes come first, so their changes are already final
        change[j] += change @ effects[:, j]
    allowed = (low <= a).all() and (a <= high).all()
    return bool(allowed and w @ (x + change) + b >= 0)


VALIDATE_MISTAKES = [
    Mistake(
        "ignored-causal-link",
        lambda a, x, w, b, effects, *limits: validate(a, x, w, b, 0 * effects, *limits),
        "Your outcome is x + a, with no side effects. In effects[i, j], i is the cause.",
    ),
    Mistake(
        "direct-effects-only",
        lambda a, x, w, b, effects, *limits: validate(
            a, x + a @ effects, w, b, 0 * effects, *limits
        ),
        "You follow only one link. "
        "A feature that a side effect changes passes that change on, along its own links.",
    ),
    *(
        Mistake(
            "effects-transposed",
            lambda a, x, w, b, effects, *limits, links=links: validate(
                a, x + links(effects) @ a, w, b, 0 * effects, *limits
            ),
            "You pass changes from effect to cause. In effects[i, j], i is the cause.",
        )
        for links in (
            np.array,
            lambda effects: effects @ np.linalg.inv(np.eye(len(effects)) - effects),
        )
    ),
    Mistake(
        "limits-on-the-point",
        lambda a, x, w, b, effects, low, high: validate(a, x, w, b, effects, low - x, high - x),
        "You compare x + a with the limits. They bound the action a.",
    ),
    Mistake(
        "ignored-limits",
        lambda a, x, w, b, effects, low, high: validate(a, x, w, b, effects, a, a),
        "You ignore the limits. An action outside them fails, whatever its score.",
    ),
    Mistake(
        "boundary-denied",
        lambda a, x, w, b, *rest: validate(a, x, w, b - 1e-9, *rest),
        "A score of exactly 0 is approved.",
    ),
    *(
        Mistake(
            "limit-excluded",
            lambda *case, shift=shift: validate(*case[:5], case[5] + shift[0], case[6] - shift[1]),  # type: ignore[call-arg]
            "A change that equals its limit is allowed.",
        )
        for shift in ((1e-9, 1e-9), (1e-9, 0), (0, 1e-9))
    ),
]


def draw_effects(rng: Random, size: int) -> Array:
    """Draw a strictly upper triangular (size, size) matrix of causal effects."""
    structure = rng.choice(("none", "chain", "sparse", "sparse", "dense", "unit", "cancelling"))
    effects = np.triu(draw_array(rng, size, size, values=(-2, -1, -0.5, 0.25, 1, 1.5, 3)), 1)
    if structure == "none":
        effects *= 0
    elif structure == "chain":
        effects *= np.eye(size, k=1)
    elif structure == "sparse":
        effects *= draw_array(rng, size, size, values=(0, 0, 0, 0, 1, 1, 2.0**-6))
    elif structure == "unit":  # parallel paths often cancel
        effects = np.triu(draw_array(rng, size, size, values=(-1, 0, 1)), 1)
    elif structure == "cancelling":
        effects[:, -1] -= effects.sum(axis=1)  # each row sums to 0
    return effects + 0.0


def build_causal_case(a: Array, x: Array, w: Array, effects: Array, score: float) -> Case:
    """Return the arguments of `validate` up to `effects`, with the outcome at `score`."""
    change = a.copy()
    for cause in range(len(a)):
        change += change[cause] * effects[cause]
    total = w @ (x + change)
    if score:  # large enough that np.isclose(total, -b) is False
        score = np.copysign(max(abs(score), abs(total) * 2.0**-16), score)
    return make_case(a=a, x=x, w=w, b=score - total, effects=effects)


def draw_validate_case(rng: Random) -> Case | None:
    size, scale = rng.choice(SIZES), min(rng.choice(SCALES), 2.0**14)
    a, x = draw_vector(rng, size) * scale, draw_vector(rng, size) * scale
    w, effects, units = draw_vector(rng, size), draw_effects(rng, size), np.ones(size)
    if scale == 1 and rng.random() < 0.5:  # features in different units: tiny and huge effects
        units = draw_array(rng, size, values=(1, rng.choice((2.0**-13, 2.0**7))))
        a, x, w, effects = a * units, x * units, w / units, effects * units / units[:, None]
    slacks = scale * units * draw_array(rng, 2, size, values=(0, 0.25, 1, 6, np.inf))
    low, high = a - slacks[0], a + slacks[1]
    if rng.random() < 0.3:  # unchanged features are immutable, but still have side effects
        low[a == 0] = high[a == 0] = 0
    # A score next to 0 exposes any error in the outcome. An exact 0 needs a small system in which
    # np.linalg.solve does not pivot, or that would round.
    score = rng.choice((2.0**-12, 2.0**-12, -(2.0**-12), -(2.0**-12), 3, -3))
    if size <= 5 and np.abs(effects).max() <= 1 and rng.random() < 0.2:
        score = 0
    if rng.random() < 0.35:  # violate one limit, or two in opposite directions
        score, ratio = abs(score), rng.choice((2.0**-10, 0.5))
        indices = rng.choice((rng.sample(range(size), size), range(size)[::-1]))
        for index, sign in zip(indices, rng.choice(VIOLATIONS), strict=False):
            excess = max(scale * units[index] * ratio, 2.0**-18)
            width = rng.choice((0, 2 * scale, np.inf))
            if rng.random() < 0.3:  # the violated limit is 0
                a[index] = -sign * excess
            low[index], high[index] = sorted(a[index] + sign * np.array([excess, excess + width]))
    case = build_causal_case(a, x, w, effects, score)
    if abs(case["b"]) > 2.0**22 or (np.abs(effects[effects != 0]) < 2 * TOLERANCE).any():
        return None
    return case | make_case(low=low, high=high)


def draw_diamond_links(rng: Random, size: int) -> Array:
    """Draw a chain with shortcuts, so that paths of unequal length meet and then continue."""
    links = np.eye(size, k=1)
    for cause in (0, rng.randrange(size - 4)):
        links[cause, rng.randrange(cause + 3, size - 1)] = 1
    return links


def generate_small_links() -> Iterator[Array]:
    """Yield each graph on four features that has a chain, and no link that feature 0 misses."""
    for entries in product((0, 1), repeat=6):
        links = np.zeros((4, 4))
        links[np.triu_indices(4, 1)] = entries
        indirect_causes = [index for index in (1, 2) if links[index].any()]
        if indirect_causes and all(links[:, index].any() for index in indirect_causes):
            yield links


def draw_linked_cases(
    rng: Random, links: Array, acting_indices: Sequence[int] = (0,)
) -> list[Case]:
    """Draw two cases with an effect on each of `links`. Any error in the score fails one."""
    size = len(links)
    effects = links * draw_array(rng, size, size, values=(-1.25, -0.75, 0.5, 1.5)) + 0.0
    x, w = draw_array(rng, 2, size, values=MAGNITUDES)
    return build_boundary_pair(make_mask(size, acting_indices) + 0.0, x, w, effects)


def draw_sparse_cases(rng: Random) -> list[Case]:
    """Draw two cases with a few chains that skip features, and a few features that act."""
    size = rng.randint(5, 12)
    chains = [sorted(rng.sample(range(size), rng.randint(2, 5))) for _ in range(rng.randint(1, 3))]
    acting_indices = [chains[0][0], *(rng.choice(chain) for chain in chains)]
    return draw_linked_cases(rng, link_chains(chains), acting_indices)


def link_chains(chains: Sequence[Sequence[int]]) -> Array:
    """Return the matrix with a 1 for each consecutive pair of features in any of `chains`."""
    size = 1 + max(map(max, chains))
    links = np.zeros((size, size))
    for chain in chains:
        links[chain[:-1], chain[1:]] = 1
    return links


def build_boundary_pair(a: Array, x: Array, w: Array, effects: Array) -> list[Case]:
    """Return two cases within their limits, with scores just above and just below 0."""
    return [
        build_causal_case(a, x, w, effects, score) | make_case(low=a - 1, high=a + 1)
        for score in (2.0**-12, -(2.0**-12))
    ]


def generate_validate_cases(rng: Random) -> Iterator[Case]:
    yield from draw_cases(draw_validate_case, rng, 130)
    for size in (5, 5, 6, 8):
        yield from draw_linked_cases(rng, draw_diamond_links(rng, size))
    # Every feature causes every later one. Any error in the outcome fails one case of each pair.
    for effect_scale, action_scale in (
        (1, 1),
        (2.0**-7, 1),
        (2.0**-3, 2.0**-10),
        (1, 2.0**11),
    ):
        size = 10
        a, x, w = draw_array(rng, 3, size, values=(-2.75, -1.25, 0.75, 1.5))
        effects = np.triu(draw_array(rng, size, size, values=(-1.25, -0.75, 0.5, 1.5)), 1)
        a, effects = a * action_scale, effects * effect_scale
        limits = make_case(low=-2 * np.abs(a), high=2 * np.abs(a))
        for score in (BARELY_DENIED_LOGIT, -BARELY_DENIED_LOGIT):
            yield build_causal_case(a, x, w, effects, score) | limits
    # Violations that are small relative to the range, or small in absolute terms.
    for a, low, high in (
        (-1 - 2**-12, -1, 1024),
        (1024 + 2**-4, -1, 1024),
        (2**-18, -1, 0),
        (-(2**-18), 0, 1),
    ):
        yield make_case(a=[a], x=[0], w=[1], b=2, effects=[[0]], low=[low], high=[high])
    for low, high in ((1, 2), (-2, -1)):  # x is approved, but the limits exclude the zero action
        yield make_case(a=[0], x=[0], w=[1], b=2, effects=[[0]], low=[low], high=[high])
    a, x, w = np.array([[4000.1, 4000], [0, 0], [1, -1]])  # inexact in float32
    for score in (BARELY_DENIED_LOGIT, -BARELY_DENIED_LOGIT):
        yield build_causal_case(a, x, w, np.zeros((2, 2)), score) | make_case(low=x, high=2 * a)
    for a in (-(2.0**70), 2.0**70):  # beyond any finite stand-in for an infinite limit
        yield make_case(a=[a], x=[0], w=[1 / a], b=0, effects=[[0]], low=[-np.inf], high=[np.inf])
    # Approval depends on passing on a change that is tiny, or that brings its feature to 0.
    for effect in (2.0**-17, -1):
        a, x, w = np.eye(3)
        effects = np.diag([effect, 1 / effect], k=1)
        x = x * (effect == -1)  # or np.isclose would see no change in the outcome
        yield build_causal_case(a, x, w, effects, 0.5) | make_case(low=-a, high=a)
    # A side effect cancels the second feature's own change, so that nothing reaches the third.
    a, x, w = np.array([[1.0, 1, 0], [2, 2, 2], [0, 0, 1]])
    case = build_causal_case(a, x, w, -np.eye(3, k=1), 0) | make_case(low=-a, high=a)
    yield case
    # A feature of weight 0 violates each of its limits.
    yield from (case | make_case(low=[2, 0, 0], high=[3, 1, 1]), case | make_case(high=[1, 0, 1]))
    # Every column of effects sums to 0, but only one cause acts.
    a, x, w = np.eye(3)
    yield build_causal_case(a, x, w, np.outer(a - x, w) + 0.0, 0.5) | make_case(low=-a, high=a)
    # The direct effects sum to 0, but one of them is passed on.
    a, x, _, w = np.eye(4)
    effects = np.array([[0.0, 1, -1, 0], [0, 0, 0, 1], [0, 0, 0, 0], [0, 0, 0, 0]])
    yield build_causal_case(a, x, w, effects, 0.5) | make_case(low=-a, high=a)
    # I - effects is ill-conditioned, so a pseudoinverse drops the path to the last feature.
    yield make_case(a=a, x=x, w=w, b=-1, effects=2.0**16 * np.eye(4, k=1), low=-a, high=a)

    case = make_case(
        a=[1, 0], x=[1, 1], w=[1, 2], b=-5.5, effects=[[0, 1], [0, 0]], low=[0, -1], high=[2, 1]
    )
    alternatives = make_case(
        a=[0, 0], x=[1, 0], w=[1, 1], b=-7, effects=np.zeros((2, 2)), low=[0, 1], high=[2, -1]
    )
    yield from vary_arguments(case, alternatives)

    # Approval needs the first feature's change to reach the last by a chain, and by
    # one link. Then the last feature violates each of its limits.
    size = MAX_VALIDATE_FEATURE_COUNT
    a, w = np.eye(size)[[0, -1]]
    effects = np.eye(size, k=1) + np.eye(size, k=size - 1)
    case = build_causal_case(a, w, w, effects, 0.5) | make_case(low=a - 1, high=a + 1)
    yield from (case, case | make_case(low=w * 1.5 - 1), case | make_case(high=1 - w * 1.5))
    for links in generate_small_links():
        yield from draw_linked_cases(rng, links)
    for chains, acting_indices in SPARSE_GRAPHS:
        yield from draw_linked_cases(rng, link_chains(chains), acting_indices)
    for _ in range(12):
        yield from draw_sparse_cases(rng)
    # A side effect negates the second feature's own change, which is then passed on.
    effects = np.array([[0.0, -2, -1], [0, 0, 1], [0, 0, 0]])
    yield from build_boundary_pair(np.array([1.0, 1, 0]), np.ones(3), np.ones(3), effects)
    # A side effect cancels it, and a later feature has an effect of its own.
    effects = link_chains([[0, 1], [2, 3]])
    yield from build_boundary_pair(np.array([1.0, -1, 1, 0]), np.ones(4), np.ones(4), effects)
    # The score is exactly 0, and then a positive effect lowers it.
    case = make_case(
        a=[1, 0], x=[0, 0], w=[0, 1], b=-1, effects=np.eye(2, k=1), low=[-1, -1], high=[1, 1]
    )
    yield from (case, case | make_case(a=[0, 0], b=0))
    yield from (case | make_case(a=[-1, 0], b=0.5), case | make_case(w=[1, -2], b=0.5))


@cache
def build_validate_exercise() -> Function:
    def build_case(a: Any, w: Any, links: Links, change: Any, score: float, **limits: Any) -> Case:
        """Return a case in which a total change of `change` gives `score`."""
        size = len(a)
        effects = [[links.get((i, j), 0) for j in range(size)] for i in range(size)]
        x = (2 * np.arange(size) + a[0]) % 5 + 1  # any point will do
        limits = {"low": [-20] * size, "high": [20] * size} | limits
        return make_case(
            a=a, x=x, w=w, b=compute_bias(w, x + change, score), effects=effects, **limits
        )

    def build_boundary_cases(a: Any, w: Any, links: Links, *changes: Any) -> list[Case]:
        """Return two cases for each total change, with scores just above and just below 0.

        The first is the true change. The others are those of mistakes, to tell them apart.
        """
        return [
            build_case(a, w, links, change, score) for change in changes for score in (1e-3, -1e-3)
        ]

    def build_limit_case(a: Any, score: float = 20, low: Any = (-1, 0.5, -np.inf)) -> Case:
        change = np.add(a, [0, 2 * a[0], 0])
        return build_case(a, [2, 1, 1], {(0, 1): 2}, change, score, low=low, high=[2, 1, 0])

    chain = {(0, 1): 2, (1, 2): -1.5, (2, 3): 0.5, (3, 4): 3, (4, 5): -1}
    dense = {(0, 1): 0.5, (0, 2): -1, (0, 3): 1.5, (1, 2): 3, (1, 3): -0.25, (2, 3): 2}
    groups = {
        "no side effects": [
            build_case([1, -2], [3, 1], {}, [1, -2], 0),
            *build_boundary_cases([-1.5], [-2], {}, [-1.5]),
        ],
        "direct side effects": [
            *build_boundary_cases([2, 1], [3, 4], {(0, 1): -0.5}, [2, 0], [2, 1], [1.5, 1]),
            *build_boundary_cases([-1, 0.5, 0], [1, 2, -3], {(0, 2): 1.5}, [-1, 0.5, -1.5]),
        ],
        "chains, and several causes": [
            *build_boundary_cases(
                [1, 0, 0, 0, 0, 0], [1, 0, 2, 1, -1, 2], chain, [1, 2, -3, -1.5, -4.5, 4.5]
            ),
            *build_boundary_cases(
                [1.5, -2, 1, 0.5],
                [2, -1, 1.5, 3],
                dense,
                [1.5, -1.25, -4.25, -5.4375],
                [1.5, -1.25, -6.5, 5.25],
            ),
        ],
        "limits": [
            build_limit_case([1.5, 0.75, -30]),  # side effects may go past a limit
            build_limit_case([-0.5, 0.75, -1]),
            build_limit_case([2, 0.75, -1]),
            build_limit_case([0, 0.5, -1]),
            build_limit_case([-6, 0.75, -1], low=[-7, 0.75, -1]),
            build_limit_case([2.01, 0.75, -1], 0.01),  # cut back to its limit, this would be denied
            build_limit_case([1, 0.49, -1]),
            build_limit_case([0, 0.75, 0.01]),
            build_limit_case([1, 0, -1]),  # not acting is outside these limits
            build_limit_case([-3, -4.25, -6]),  # though x + a is inside them
            build_limit_case([-1.01, 2, 1]),
            build_limit_case([3, 0.75, -1], -1),
        ],
    }
    return Function(validate, groups, VALIDATE_MISTAKES, generate=generate_validate_cases)


PART = Part(
    id="5.3.validate",
    title="The final check in code",
    variable="validate",
    core=False,
    points=2,
    prompt="Complete `validate`. It returns `True` if the action `a` is within its limits and "
    "its outcome is approved, and `False` otherwise. The limits are `low[i] <= a[i] <= "
    "high[i]` for every `i`: they bound the action, not the outcome. `effects[i, j]` is the "
    "change in feature `j` for each unit of change in feature `i`. Side effects add to a "
    "feature's own change, and have side effects of their own. A cause always comes before "
    "its effect: `i < j`." + format_test_conditions(f"1–{MAX_VALIDATE_FEATURE_COUNT} features"),
    hints=(
        "Nothing causes feature 0, so its total change is known at once. Whose is known next?",
        "Go through the features in order. Each one's total change is its own entry of `a`, "
        "plus what the total change of every earlier feature passes on. Score the outcome.",
    ),
    expects=lambda g: build_validate_exercise(),
    working=lambda g: (
        "Taking the features in order passes each change along all its links. This function "
        "does not check valid ranges: a side effect can take headroom below 0 and still pass. "
        "A real system must check the outcome's range too."
    ),
)
