"""Plot geometry of a two-feature linear model: windows, half-planes and cost balls."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cfteach.plotting import palette
from cfteach.plotting.layout import Window
from cfteach.plotting.palette import Style
from cfteach.plotting.scene import Backdrop
from cfteach.plotting.shapes import Arrow, Drawable, Label, Shape
from cfteach.recourse.model import LinearModel
from cfteach.recourse.problem import Problem

BANK_AXIS_LABELS = ("x₁: income ($10k)", "x₂: headroom (tenths of the credit line)")
GENERIC_AXIS_LABELS = ("x₁", "x₂")
BASE_LEGEND = (palette.BOUNDARY, palette.APPLICANT)

_ANGLES = np.radians(np.arange(0, 361, 5))  # includes every multiple of 45°
UNIT_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
UNIT_BALLS = {  # closed outlines, of shape (vertex_count, 2)
    "l1": np.array([(1, 0), (0, 1), (-1, 0), (0, -1), (1, 0)], dtype=float),
    "l2": UNIT_CIRCLE,
    "linf": np.array([(1, 1), (-1, 1), (-1, -1), (1, -1), (1, 1)], dtype=float),
}
_INWARD_DIRECTIONS = ((1, 1), (-1, 1), (-1, -1), (1, -1))  # from each corner of `_get_corners`
_EDGE_NORMALS = ((0, 1), (-1, 0), (0, -1), (1, 0))  # inward, from the edge after each corner
_LABEL_HALF_SIZE = (0.11, 0.05)  # of a region's label with its padding, as a share of the window
_NORM_ORDERS = {"l1": 1, "l2": 2, "linf": np.inf}


def to_floats(numbers: object) -> np.ndarray:
    return np.array(numbers, dtype=float)


def make_square_window(center: ArrayLike, half_width: float) -> Window:
    """Return a square window, in which the square plot preserves angles."""
    x1, x2 = to_floats(center)
    return x1 - half_width, x1 + half_width, x2 - half_width, x2 + half_width


def make_enclosing_window(points: ArrayLike, scale: float = 1.25) -> Window:
    """Return the square window that is `scale` times the bounding square of `points`."""
    low, high = to_floats(points).min(axis=0), to_floats(points).max(axis=0)
    return make_square_window((low + high) / 2, scale * (high - low).max() / 2)


def round_up_geometrically(value: float, start: float, ratio: float) -> float:
    """Return the least `start * ratio**n >= value` with integer n >= 0.

    Quantizing a window's size this way lets many frames share one cached backdrop.
    """
    while start < value:
        start *= ratio
    return start


def make_box_outline(low: ArrayLike, high: ArrayLike) -> np.ndarray:
    """Return the closed outline, of shape (5, 2), of the box with corners `low` and `high`."""
    (left, bottom), (right, top) = to_floats(low), to_floats(high)
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)])


def clip_half_plane(w: np.ndarray, b: float, window: Window) -> tuple[np.ndarray, np.ndarray]:
    """Return `(polygon, segment)`: w·x + b >= 0 and w·x + b = 0, each clipped to `window`."""
    corners = _get_corners(window)
    scores = corners @ w + b
    polygon, segment = [], []
    for start, end in ((0, 1), (1, 2), (2, 3), (3, 0)):
        if scores[start] >= 0:
            polygon.append(corners[start])
        if (scores[start] >= 0) != (scores[end] >= 0):
            fraction = scores[start] / (scores[start] - scores[end])
            segment.append(corners[start] + fraction * (corners[end] - corners[start]))
            polygon.append(segment[-1])
    return to_floats(polygon), to_floats(segment)


def make_decision_regions(
    w: np.ndarray, b: float, window: Window, avoided_points: ArrayLike = ()
) -> list[Drawable]:
    """Return both half-planes, shaded, the boundary, and labels clear of `avoided_points`."""
    approved_polygon, boundary = clip_half_plane(w, b, window)
    denied_polygon, _ = clip_half_plane(-w, -b, window)
    shapes: list[Drawable] = [
        Shape(palette.DENIED_SIDE, denied_polygon),
        Shape(palette.APPROVED_SIDE, approved_polygon),
        Shape(palette.BOUNDARY, boundary),
    ]
    corner_scores = _get_corners(window) @ w + b
    if corner_scores.max() >= 0:
        shapes.append(_make_region_label("approved", w, b, window, avoided_points))
    if corner_scores.min() < 0:
        shapes.append(_make_region_label("denied", -w, -b, window, avoided_points))
    return shapes


def _make_region_label(
    text: str, w: np.ndarray, b: float, window: Window, avoided_points: ArrayLike
) -> Label:
    """Label the side w·x + b >= 0 at the anchor of highest score that is clear of the points."""
    corners, window_size = _get_corners(window), np.diff(window)[::2]
    anchors = np.vstack([corners, (corners + np.roll(corners, -1, axis=0)) / 2])
    directions = np.vstack([_INWARD_DIRECTIONS, _EDGE_NORMALS])
    half_size = window_size * _LABEL_HALF_SIZE
    offsets = to_floats(avoided_points).reshape(-1, 1, 2) - (anchors + directions * half_size)
    is_clear = ~(abs(offsets) < half_size).all(axis=2).any(axis=0)
    scores = anchors @ w + b
    index = max(np.flatnonzero(scores >= 0), key=lambda index: (is_clear[index], scores[index]))
    return Label(text, anchors[index], tuple(directions[index].tolist()))


def make_weights_arrow(model: LinearModel, window: Window) -> list[Drawable]:
    """Return an arrow along w with a right-angle mark, at 20% of the visible boundary's length."""
    w, window_size = to_floats(model.w), window[1] - window[0]
    _, boundary = clip_half_plane(w, float(model.b), window)
    left, right = sorted(boundary, key=tuple)
    base = left + 0.2 * (right - left)
    normal = window_size * w / np.linalg.norm(w)
    tangent = window_size * (right - left) / np.linalg.norm(right - left)
    right_angle = base + 0.03 * np.array([tangent, tangent + normal, normal])
    tip = base + 0.14 * normal
    return [
        Shape(Style("", palette.INK, width=0.8), right_angle),
        Arrow(palette.WEIGHTS, base, tip, gap=0),
        Label("w", tip, direction=tangent),
    ]


def make_model_backdrop(
    model: LinearModel,
    window: Window,
    legend: Sequence[Style] = (),
    shapes: Sequence[Drawable] = (),
    axis_labels: tuple[str, str] = BANK_AXIS_LABELS,
    avoided_points: ArrayLike = (),
) -> Backdrop:
    """Return a backdrop of the model's decision regions, with `shapes` drawn over them."""
    regions = make_decision_regions(to_floats(model.w), float(model.b), window, avoided_points)
    return Backdrop(window, axis_labels, legend, [*regions, *shapes])


def compute_reachable_outline(problem: Problem, budget: float) -> np.ndarray:
    """Return the outline, of shape (vertex_count, 2), of allowed points that cost <= `budget`.

    With an immutable feature the outline is a segment.
    """
    norms = np.linalg.norm(UNIT_CIRCLE, _NORM_ORDERS[problem.norm], axis=1, keepdims=True)
    actions = budget * UNIT_CIRCLE / norms / to_floats(problem.costs)
    low, high = to_floats(problem.bounds).T  # None becomes NaN, which fmin and fmax ignore
    actions = np.fmax(low, np.fmin(high, actions))
    if problem.immutable:  # a closed outline would retrace the segment and fill its dashes
        actions = np.array([actions.min(axis=0), actions.max(axis=0)])
    x = to_floats(problem.x)
    if not problem.effects:
        return x + actions
    effect_matrix = to_floats([problem.apply_action((1, 0)), problem.apply_action((0, 1))]) - x
    return x + actions @ effect_matrix


def _get_corners(window: Window) -> np.ndarray:
    left, right, bottom, top = window
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top)])
