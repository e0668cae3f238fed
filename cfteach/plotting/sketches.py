"""A small SVG of a student's incorrect point and its cost ball. It needs no matplotlib."""

from base64 import b64encode
from dataclasses import replace
from html import escape
from math import ceil, floor, log10

import numpy as np

from cfteach.answers.verdict import Sketch
from cfteach.plotting import maps, palette
from cfteach.plotting.layout import Window
from cfteach.plotting.maps import to_floats
from cfteach.plotting.palette import Style
from cfteach.plotting.readout import format_decision
from cfteach.plotting.shapes import Arrow, Drawable, Label, Shape
from cfteach.plotting.svg import FONT_FAMILY, SvgRenderer
from cfteach.recourse.cost import NORM_NAMES
from cfteach.recourse.problem import Problem

WIDTH, HEIGHT = 280, 290  # CSS pixels
_PLOT_LEFT, _PLOT_TOP, _PLOT_SIZE = 42, 6, 228
_MIN_DISPLAY_WIDTH = 250  # its labels are then 10 px
_PLOT_POINTS = 200  # the plot's size in the units of styles, which scales markers and labels
_MAX_ZOOM_OUT = 16  # relative to the smallest window; beyond it, x overlaps the boundary
_MAX_COORDINATE = 1e100  # its square is still finite

_ANSWER = palette.make_marker_style("yours", palette.VERMILION, "X", 11)
_TARGET = palette.COUNTERFACTUAL.with_name("target")
_GRID = Style("", palette.INK + "18", width=0.7)


def render_sketch_html(sketch: Sketch) -> str:
    """Return an <img> with alternative text, which survives Jupyter's HTML sanitizer."""
    source = b64encode(render_sketch_svg(sketch).encode()).decode()
    return (
        f'<img class="cf-picture" src="data:image/svg+xml;base64,{source}" '
        f'alt="{escape(describe_sketch(sketch))}" width="{WIDTH}" '
        f'style="min-width:{_MIN_DISPLAY_WIDTH}px;max-width:100%">'
    )


def render_sketch_svg(sketch: Sketch) -> str:
    """Return a standalone SVG document. It shows the right answer only if `sketch.target` does."""
    window, shapes, has_ball = _build_shapes(sketch)
    renderer = SvgRenderer(window, _PLOT_POINTS)
    renderer.draw_shapes(shapes)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
        f'width="{WIDTH}" height="{HEIGHT}" font-family="{FONT_FAMILY}" font-size="11" '
        f'text-anchor="middle" fill="{palette.INK}">'
        f'<rect width="100%" height="100%" fill="{palette.BACKGROUND}"/>'
        f"{renderer.to_svg(_PLOT_LEFT, _PLOT_TOP, _PLOT_SIZE)}"
        f"{_render_axes(sketch.problem, window)}"
        f"{_render_legend(sketch.problem) if has_ball else ''}</svg>"
    )


def _build_shapes(sketch: Sketch) -> tuple[Window, list[Drawable], bool]:
    """Return `(window, shapes, has_ball)`."""
    problem, x = sketch.problem, to_floats(sketch.problem.x)
    answer, target = _to_finite_point(sketch.student_point), _to_finite_point(sketch.target)
    ball = np.empty((0, 2))
    if answer is not None and _is_within_max_window(answer, problem):
        cost = float(problem.cost(problem.compute_action(answer)))
        ball = maps.compute_reachable_outline(problem, cost)
    points = [point for point in (answer, target, *ball) if point is not None]
    half_width = _choose_half_width(problem, points)
    window = maps.make_square_window(x, half_width)

    label_direction = (-1, -1) if answer is None or answer[0] >= x[0] else (1, -1)
    shapes: list[Drawable] = [
        *maps.make_decision_regions(to_floats(problem.model.w), float(problem.model.b), window),
        *_make_grid(window),
        Shape(palette.BALL, ball),
        Shape(palette.APPLICANT, x),
        Label("x", x, label_direction),
    ]
    for style, point, other in (_TARGET, target, answer), (_ANSWER, answer, target):
        if point is not None:
            # Each label is offset away from x and from the other point.
            other_height = (x if other is None else other)[1]
            is_above = point[1] > other_height or (point[1] == other_height and style is _ANSWER)
            direction = 1 if point[0] >= x[0] else -1, 1 if is_above else -1
            shapes += _make_labelled_point(style, point, x, half_width, direction)
    return window, shapes, bool(len(ball))


def describe_sketch(sketch: Sketch) -> str:
    """Return the sketch's alternative text."""
    problem = sketch.problem
    applicant = _describe_point("the applicant", problem.x, problem)
    sentences = [f"A map of the boundary, with {applicant}."]
    answer = _to_finite_point(sketch.student_point)
    if answer is None:
        sentences.append("Your answer is not a point that can be drawn.")
    else:
        sentences.append(
            f"It shows {_describe_point('your point', sketch.student_point, problem)}."
        )
        sentences.append(
            "A dashed line shows how far an allowed move of the same cost can reach."
            if _is_within_max_window(answer, problem)
            else "Your point is off the map."
        )
    if _to_finite_point(sketch.target) is not None:
        sentences.append(f"It shows {_describe_point('the target', sketch.target, problem)}.")
    return " ".join(sentences)


def _describe_point(name: str, point: object, problem: Problem) -> str:
    x1, x2 = to_floats(point)
    score = problem.model.score(point)
    # The tolerance allows for boundary points that floats cannot represent, such as (8/3, 1).
    region = "boundary" if abs(score) < 1e-9 else f"{format_decision(score > 0)} side"
    return f"{name} at ({x1:.4g}, {x2:.4g}), on the {region}"


def _to_finite_point(point: tuple[float, float] | None) -> np.ndarray | None:
    """Return None if `point` is None, or has a NaN or a coordinate above `_MAX_COORDINATE`."""
    if point is None or not abs(to_floats(point)).max() <= _MAX_COORDINATE:
        return None
    return to_floats(point)


def _is_within_max_window(point: np.ndarray, problem: Problem) -> bool:
    offset = abs(point - to_floats(problem.x)).max()
    return bool(offset <= _MAX_ZOOM_OUT * _compute_min_half_width(problem))


def _choose_half_width(problem: Problem, points: list[np.ndarray]) -> float:
    """Return the half-width of a window centered on x that contains the points within range."""
    offsets = abs(np.reshape(points, (-1, 2)) - to_floats(problem.x)).max(axis=1)
    min_half_width = _compute_min_half_width(problem)
    max_offset = offsets[offsets <= _MAX_ZOOM_OUT * min_half_width].max(initial=0)
    return max(min_half_width, 1.45 * max_offset)


def _compute_min_half_width(problem: Problem) -> float:
    """Return 1.6 times the L2 distance from x to the boundary, and at least 0.25."""
    weight_norm = float(np.linalg.norm(to_floats(problem.model.w)))
    score = abs(float(problem.model.score(problem.x)))
    return max(1.6 * score / weight_norm, 0.25) if weight_norm and score else 1.0


def _make_labelled_point(
    style: Style, point: np.ndarray, x: np.ndarray, half_width: float, direction: tuple[int, int]
) -> list[Drawable]:
    """Return an arrow from `x` to `point`, truncated at the window's edge, and its label."""
    arrow_style = replace(palette.ACTION, colour=style.fill or palette.INK)
    offset = abs(point - x).max()
    if offset <= half_width:
        label = Label(style.name, point, direction)
        return [Arrow(arrow_style, x, point), Shape(style, point), label]
    edge = x + half_width * (point - x) / offset
    return [Arrow(arrow_style, x, edge), Label(f"{style.name} (off the map)", edge, direction)]


def _choose_ticks(low: float, high: float) -> list[float]:
    """Return two to five multiples of 1, 2 or 5 times a power of ten, inset from the ends."""
    magnitude = 10.0 ** floor(log10((high - low) / 5))
    step = next(m * magnitude for m in (1, 2, 5, 10) if (high - low) / (m * magnitude) <= 5.2)
    inset = 0.03 * (high - low)
    indices = range(ceil((low + inset) / step), floor((high - inset) / step) + 1)
    return [index * step for index in indices]


def _make_grid(window: Window) -> list[Drawable]:
    left, right, bottom, top = window
    return [
        *(Shape(_GRID, [(x1, bottom), (x1, top)]) for x1 in _choose_ticks(left, right)),
        *(Shape(_GRID, [(left, x2), (right, x2)]) for x2 in _choose_ticks(bottom, top)),
    ]


def _render_axes(problem: Problem, window: Window) -> str:
    """Return the plot's border, tick labels and axis labels."""
    left, right, bottom, top = window
    plot_bottom = _PLOT_TOP + _PLOT_SIZE
    x_label, y_label = (
        name.replace("x1", "x₁").replace("x2", "x₂") for name in problem.model.features
    )
    elements = [
        f'<rect x="{_PLOT_LEFT}" y="{_PLOT_TOP}" width="{_PLOT_SIZE}" height="{_PLOT_SIZE}" '
        f'fill="none" stroke="{palette.GREY}"/>',
        _render_text(x_label, _PLOT_LEFT + _PLOT_SIZE / 2, plot_bottom + 29),
        _render_text(y_label, 16, _PLOT_TOP + _PLOT_SIZE / 2, angle=-90),
    ]
    for tick in _choose_ticks(left, right):
        x = _PLOT_LEFT + _PLOT_SIZE * (tick - left) / (right - left)
        elements.append(_render_text(f"{tick:g}".replace("-", "−"), x, plot_bottom + 14))
    for tick in _choose_ticks(bottom, top):
        y = plot_bottom - _PLOT_SIZE * (tick - bottom) / (top - bottom)
        elements.append(_render_text(f"{tick:g}".replace("-", "−"), _PLOT_LEFT - 6, y, angle=-90))
    return "".join(elements)


def _render_legend(problem: Problem) -> str:
    text = f"as far as your {NORM_NAMES[problem.norm]} cost can reach"
    return (
        f'<path d="M24 {HEIGHT - 12}h26" stroke="{palette.BALL.colour}" stroke-width="2" '
        f'stroke-dasharray="4.5 2.8"/>'
        f'<text x="56" y="{HEIGHT - 8}" text-anchor="start">{text}</text>'
    )


def _render_text(text: str, x: float, y: float, angle: int = 0) -> str:
    return f'<text transform="translate({x:.1f} {y:.1f}) rotate({angle})">{escape(text)}</text>'
