"""Exercise 4.7: the length of a FACE path."""

from collections.abc import Iterator
from functools import cache
from random import Random
from typing import Any

import numpy as np

from cfteach.answers.calls import Case
from cfteach.answers.function import Function
from cfteach.answers.verdict import Mistake
from cfteach.curriculum.part import Part
from cfteach.levels.cases import (
    FEATURE_RANGE,
    SCALES,
    SIZES,
    draw_array,
    draw_cases,
    draw_mask,
    draw_vector,
    format_test_conditions,
    make_case,
    make_mask,
    pad_features,
    vary_arguments,
)

# Exposing a cap of n rounds takes a chain of over n rows, on which correct nested loops make n³
# calls of np.linalg.norm. This exposes a cap of 50; for a cap of 100 they would time out.
MAX_ROW_COUNT = 54

# Rows, approved indices and a radius, for x = 0, in layouts that random rows seldom have.
DETOURS = (
    # The only path leads far away, and returns to a row near x.
    ([[5, 0], [10, 0], [14, 3], [10, 6], [5, 6], [0, 6]], [5], 5),
    # Row 2 is first reached by the longer route, and its improvement must be passed on to row 5.
    ([[40, 10], [45, 50], [0, 60], [-50, 0], [-44, 38], [0, 110]], [5], 50),
    # The approved rows that are nearest in a straight line have the longest paths.
    ([[5, 0], [5, 4], [0, 6], [1, 6], [1, 7], [-5, 0], [-9, 0]], [2, 3, 4, 6], 5),
    # Two routes differ by 0.03%, and the longer one has the shorter first hop.
    ([[32, 1], [40, 0], [80, 0], [130, 0]], [3], 52),
    # The same, but the shorter route has more hops, so a later round improves the length slightly.
    ([[80, 0], [64, 0], [40, 1], [32, 0]], [0], 42),
    # Round 3 reaches the last row, round 4 leaves its length unchanged, and round 5 improves it.
    ([[55, 0], [44, 0], [38, 2], [33, 0], [22, 0], [18, 2], [11, 0]], [0], 21),
    # A straight route reaches row 1 two hops later than a longer one, in any order of the rows.
    # Its improvement must then be passed on to row 0.
    (
        [[610, 0], *([51 * step, 0] for step in range(10, 0, -1))]
        + [[0, 100], *([99 * step, 110] for step in range(1, 6)), [510, 100]],
        [0],
        100,
    ),
)

# The same, for faults in a priority queue or a sweep. These depend on the order of the rows.
ORDERED_GRAPHS = (
    # A row's length improves while it is queued, which changes the order of the queue.
    ([[8, 13], [6, 5], [2, 4], [6, 10], [0, 7], [4, 9], [8, 12], [2, 3]], [0, 6], 5),
    (
        [[14, 7], [15, 7], [7, 7], [2, 1], [18, 13], [5, 5], [8, 5], [18, 14], [6, 4], [10, 6]],
        [7],
        7,
    ),
    ([[9, 6], [6, 0], [2, 4], [7, -2], [7, 6]], [0], 7),
    # Outdated entries of the queue precede the approved row.
    ([[10, 5], [14, 5], [3, 0], [4, 1], [7, 2], [6, 2]], [1], 5),
    # The shortest hop does not lead to the row with the shortest path.
    ([[4, -11], [11, -21], [12, -11], [11, -14], [8, -4], [19, -18]], [5], 9),
    # A shorter path has six more hops than the first that is found.
    ([[step, 0] for step in (*range(100, 701, 100), *range(-51, -664, -51))], [6, 19], 100),
    # A chain that turns towards x, and away again, several times.
    (
        [
            [-7, -5],
            [-7, 0],
            [-3, 9],
            [2, -13],
            [-11, 3],
            [-7, 6],
            [6, -16],
            [-2, -5],
            [2, -8],
            [0, 5],
        ],
        [6],
        5,
    ),
)


def face_length(x: np.ndarray, data: np.ndarray, approved: np.ndarray, radius: float) -> float:
    nodes = np.vstack([x, data])
    gaps = np.linalg.norm(nodes[:, None] - nodes[None, :], axis=2)
    hops = np.where(gaps <= radius, gaps, np.inf)
    best = hops[0]
    for _ in data:  # each round allows one more hop
        best = (best[:, None] + hops).min(axis=0)
    return best[1:][approved].min(initial=np.inf)


def measure_path_to_nearest(
    x: np.ndarray, data: np.ndarray, approved: np.ndarray, radius: float
) -> float:
    gaps = np.where(approved, np.linalg.norm(data - x, axis=1), np.inf)
    return face_length(x, data, approved & (gaps == gaps.min()), radius)


def measure_path_without_zero_hops(
    x: np.ndarray, data: np.ndarray, approved: np.ndarray, radius: float
) -> Any:
    is_distinct = (data != x).any(axis=1)
    gaps = np.linalg.norm(data[is_distinct] - x, axis=1)
    round_trip = (
        2 * gaps[gaps <= radius].min(initial=np.inf) if approved[~is_distinct].any() else np.inf
    )
    return min(round_trip, face_length(x, data, approved & is_distinct, radius))


MISTAKES = [
    Mistake(
        "straight-line",
        lambda x, data, approved, radius: face_length(x, data, approved, np.inf),
        "You go straight to an approved row. No hop may be longer than the radius.",
    ),
    Mistake(
        "radius-excluded",
        lambda x, data, approved, radius: face_length(x, data, approved, radius - 1e-9),
        "A hop of exactly the radius is allowed.",
    ),
    Mistake(
        "any-row-will-do",
        lambda x, data, approved, radius: face_length(x, data, np.ones_like(approved), radius),
        "Your path can end on a denied row. It must end on an approved one.",
    ),
    Mistake(
        "one-hop-only",
        lambda x, data, ends, radius: face_length(x, data[ends], ends[ends], radius),
        "You find only paths of one hop. A path may pass through denied rows, and the radius "
        "limits each hop, not their sum.",
    ),
    Mistake(
        "nearest-in-a-straight-line",
        measure_path_to_nearest,
        "The approved row that is nearest in a straight line may not have the shortest path.",
    ),
    Mistake(
        "zero-hop-dropped",
        measure_path_without_zero_hops,
        "A hop of length 0 is allowed: x may equal a row. If you use scipy's graph functions, "
        "note that they read a 0 in a table as no hop.",
    ),
]


def build_case(x: Any, data: Any, approved: list[int], radius: float) -> Case:
    return make_case(x=x, data=data) | {
        "approved": make_mask(len(data), approved),
        "radius": radius,
    }


def draw_nodes(rng: Random) -> tuple[np.ndarray, float]:
    """Draw x = 0 and then rows on an integer grid, each a short step from an earlier node.

    Return the (nodes, features) array and a radius. Squared distances are integers, so a hop either
    equals the radius or clearly differs from it.
    """
    size = rng.choice((1, 2, 2, 2, 2, 3, 3, 6))
    row_count = rng.choice((3, 4, 4, 4, 5, 5, 5, 6, 6, 8))
    # Steps that mostly lead one way give several routes, and in a corridor those almost tie.
    layout = rng.choice(("scattered", "drifting", "corridor"))
    step_values = {"scattered": range(-4, 5), "drifting": range(-1, 4), "corridor": (-1, 0, 1)}
    nodes = [np.zeros(size)]
    for _ in range(row_count):
        parent = rng.choice(nodes[-rng.choice((1, 1, 3, row_count)) :])
        step = draw_array(rng, size, values=step_values[layout])
        if layout == "corridor":
            step[0] = rng.randint(4, 9)
        nodes.append(parent if rng.random() < 0.08 else parent + step)
    if layout == "corridor":
        return np.array(nodes), rng.choice((10, 13, 15))
    return np.array(nodes), rng.choice((3, 4, 4.5, 5, 5, 6.5) if size < 6 else (6, 7, 7.5))


def draw_graph_case(rng: Random) -> Case | None:
    nodes, radius = draw_nodes(rng)
    row_count, scale = len(nodes) - 1, rng.choice(SCALES)
    distances = np.linalg.norm(nodes[:, None] - nodes, axis=2)  # (nodes, nodes)
    if rng.random() < 0.15 and scale >= 1 and (last_hop := distances[-1, :-1].min()):
        radius = round(float(last_hop) - 0.002, 3)  # the last row is just out of reach
    hop_count = np.triu(distances <= radius, 1).sum()
    if hop_count > row_count + 7:  # a correct search over all paths would time out
        return None

    approved = draw_mask(rng, row_count)
    if rng.random() < 0.75:  # the usual case needs more than one hop
        approved &= distances[0, 1:] > radius
        approved[-1] = True
    elif rng.random() < 0.4:
        approved[:] = True
    if (distances[0, 1:][approved] == 0).any():
        scale = 1  # correct code may add an epsilon to a hop of length 0
    return transform_graph(rng, nodes[1:], approved, radius, scale)


def draw_detour_case(rng: Random, layout: tuple[list[list[int]], list[int], int]) -> Case:
    rows, approved_indices, radius = layout
    signed_axes = np.eye(size := rng.choice((2, 2, 3, 7))) * draw_array(rng, size, values=(-1, 1))
    offsets = rows @ signed_axes[rng.sample(range(size), 2)]
    approved = make_mask(len(rows), approved_indices)
    return transform_graph(rng, offsets, approved, radius, rng.choice((*SCALES, 2.0**-10)))


def transform_graph(
    rng: Random, offsets: np.ndarray, approved: np.ndarray, radius: float, scale: float
) -> Case:
    """Return a case whose rows are `offsets` from a random x, rescaled and shuffled."""
    x = draw_vector(rng, offsets.shape[1]) * scale * rng.choice((1, 1, 1, 2.0**7))
    order = rng.sample(range(len(offsets)), len(offsets))
    case = make_case(x=x, data=x + offsets[order] * scale / 4)
    return case | {"approved": approved[order], "radius": radius * scale / 4}


def draw_short_case(rng: Random) -> Case:
    """Draw up to three rows, with a radius that equals or barely misses one of the distances."""
    size, row_count, scale = rng.choice(SIZES), rng.choice((1, 1, 2, 2, 3)), rng.choice(SCALES)
    x = draw_vector(rng, size)
    steps = np.zeros((row_count, size))  # each along one axis, so that its length is exact
    for step in steps:
        step[rng.randrange(size)] = rng.choice((0, -0.25, 0.5, 1, -1, 1, -2, 3))
    radius = np.abs(rng.choice(list(steps))).sum() * rng.choice((1, 1, 1, 1 - 2.0**-12, 1.5, 64))
    rows = x + (steps.cumsum(axis=0) if rng.random() < 0.6 else steps)
    if not (rows - x).any(axis=1).all() or scale < 1:
        scale = max(min(scale, 1), 2.0**-5)  # keeps an epsilon in correct code harmless
    approved_indices = [index for index in range(row_count) if rng.random() < 0.65]
    return build_case(x * scale, rows[::-1] * scale, approved_indices, float(radius * scale))


def generate_cases(rng: Random) -> Iterator[Case]:
    yield from draw_cases(draw_short_case, rng, 114)
    yield from draw_cases(draw_graph_case, rng, 36)
    yield from (draw_detour_case(rng, layout) for layout in DETOURS * 2)

    yield from (
        build_case([0, 0], rows, approved_indices, float(radius))
        for rows, approved_indices, radius in ORDERED_GRAPHS
    )

    # The first hop, and then a later one, is barely too long.
    for first_row in (4 + 2.0**-12, 4):
        yield build_case([0], [[first_row], [8 + 2.0**-12]], [1], 4.0)
    yield build_case([0], [[3], [4], [5], [6], [7]], [0, 1, 2, 3, 4], 2.0)  # all approved, but far
    yield build_case([0], [[7], [6], [5], [4], [3], [2]], [0, 1, 2, 3, 4, 5], 8.0)  # the last wins
    for approved_indices, radius in (([], 2.0), ([0], 0.0), ([1, 3], 0.0)):
        yield build_case([0], [[1], [2], [0], [0]], approved_indices, radius)
    for approved_indices in ([1], [2], [1, 2]):  # the path ends on a duplicated row
        yield build_case([0], [[1], [2], [2]], approved_indices, 1.0)
    yield build_case([1000.1], [[1000.7], [1000.4]], [0], 0.5)  # inexact in float32
    nodes = draw_array(rng, 7, 9) / 7  # inexact, so that p·p - 2 p·q + q·q may be below 0
    yield build_case(nodes[0], nodes[1:], [5], 2.0)
    # A later round improves the length by only 5e-5.
    yield build_case([0, 0], np.array([[80, 0], [64, 0], [40, 1], [32, 0]]) / 512, [0], 42 / 512)

    # A chain needs one round of relaxation per row if the sweep runs against its order. Its
    # second half returns towards x, against a sweep that is sorted by distance or by a feature.
    outward = [[4 * step, 3 * (step % 2)] for step in range(1, MAX_ROW_COUNT // 2 + 1)]
    rows = [*outward, [outward[-1][0], 8], *np.add(outward[-2::-1], [0, 11])]
    yield build_case([0, 0], rows[::-1], [0], 5.0)
    yield build_case([0, 0], outward[:23], [-1], 5.0)

    # From a hub, the only way on is the farthest of its neighbours; the others are dead ends.
    axes, hub = np.eye(12), np.zeros(12)
    rows = [*(4 * axes[1:]), *(0 - 4 * axes[1:]), 5 * axes[0], 10 * axes[0]]
    yield build_case(hub - 5 * axes[0], [hub, *rows], [-1], 5.0)
    yield build_case(hub, rows, [-1], 5.0)
    # Both ends of a hop have ten nearer neighbours.
    dead_ends = [
        sign * 4 * axes[i] + 5 * (i > 5) * axes[0] for i in range(1, 11) for sign in (1, -1)
    ]
    yield build_case(hub - 5 * axes[0], [hub, *dead_ends, 5 * axes[0]], [-1], 5.0)
    # The ten approved rows that are nearest in a straight line are out of reach.
    yield build_case(hub, [*(8 * axes[2:]), 5 * axes[0], 10 * axes[0]], [*range(10), 11], 5.0)

    case = build_case([0, 0], [[3, 4], [7, 7]], [1], 6.0)
    yield from vary_arguments(case, build_case([1, 1], [[3, 4], [3, 8]], [0], 11.0))
    yield pad_features(case, x=0.25, data=0)


@cache
def build_exercise() -> Function:
    line = [[step - 3, step % 2 / 4] for step in (7, 12, 3, 10, 5, 1, 11, 8, 2, 6, 9, 4)]
    groups = {
        "one or two hops": [
            build_case([1, 2], [[2, 2], [4, 6]], [1], 5.5),
            build_case([3, 1], [[5, 3], [5, 1]], [0], 2.0),  # both hops are exactly the radius
            build_case([-1], [[-0.25], [-1.5], [-0.75]], [0, 1, 2], 0.8),
            build_case([2, -1], [[2, -1], [3, -1]], [0], 1.5),
        ],
        "winding paths, in any dimension": [
            build_case([-3, 0], line, [1], 1.25),  # every row is needed
            # The path of fewest hops, which is also found first, is not the shortest.
            build_case([1, 1], [[5, 1], [3, 2.5], [3.75, 1], [2.25, 1]], [0], 2.6),
            build_case([1, 1], [[1.2, 1.6], [3, 2], [2.5, 1], [4, 1], [5.5, 1.5]], [4], 2.0),
            # The row that is nearest in a straight line is reached only by going round.
            build_case(
                [2, 1], [[0, 1], [2, 2.25], [1, 2.5], [0, 2], [3.25, 1], [4.5, 1]], [0, 5], 1.3
            ),
            # The first hop leads away, and the nearest row is a dead end.
            build_case(
                [1, 1, 2],
                [[4, 1, 2], [0, 2, 3], [1, 0, 2], [3, 2, 3], [1, 3, 4], [2, 3, 4]],
                [0],
                1.8,
            ),
            # The first approved row to be found is not the nearest.
            build_case(
                [0, 2], [[1.9, 3], [0.5, 2], [-0.6, 2], [-1.6, 2.5], [1.5, 1]], [0, 3, 4], 1.5
            ),
        ],
        "a path, or none": [
            build_case([1, 3], [[2, 3], [3.2, 3.92]], [1], 1.5),
            build_case([1, 3], [[2, 3], [3.49, 3]], [1], 1.5),
            build_case([4, 1], [[4.5, 1.5], [5, 1.5]], [0, 1], 0.6),
            build_case([2, 2], [[2, 3], [3, 3]], [], 1.5),
            build_case([0, 0.5], [[1, 0.5], [-1.75, 0]], [1], 1.25),
            build_case([0, 5], [[3, 3.5], [1, 5], [2, 4.5], [0, 3]], [0, 3], 1.5),
        ],
    }
    return Function(face_length, groups, MISTAKES, generate=generate_cases)


PART = Part(
    id="4.7.path",
    title="A FACE path in code",
    variable="face_length",
    core=False,
    points=2,
    prompt="Complete `face_length`. It returns the length of the shortest path from `x` to any "
    "approved row of `data`. A path hops from `x` to a "
    "row, and then from row to row, approved or not. Each hop's L2 length is at most `radius`, and "
    "may be 0. `approved` is an array of booleans, one for each row. Return `np.inf` if there is "
    "no path." + format_test_conditions(FEATURE_RANGE, f"1–{MAX_ROW_COUNT} rows"),
    hints=(
        "Suppose that you knew the shortest path to every row with at most three hops. How would "
        "you find the shortest with at most four?",
        "List the pairs of rows within `radius`, once. Keep one length for each row: at first its "
        "distance from `x`, or `np.inf` if that is too long for a hop. Then for each pair, see "
        "whether going through one row shortens the path to the other. Repeat until nothing "
        "changes, and look at the approved rows, of which there may be none.",
    ),
    expects=lambda g: build_exercise(),
    working=lambda g: (
        "This is the Bellman–Ford method. On large data, Dijkstra's method is faster: "
        "`scipy.sparse.csgraph` has it."
    ),
)
