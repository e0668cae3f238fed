"""The map's geometry, against the exact model and problem."""

import numpy as np
import pytest

from cfteach.levels import get_givens
from cfteach.plotting import maps
from cfteach.plotting.layout import PLOT_SIZE, POINTS_PER_PIXEL
from cfteach.plotting.registry import build_scene
from cfteach.plotting.shapes import Arrow, Label
from cfteach.plotting.svg import SvgRenderer
from cfteach.recourse.model import LinearModel
from cfteach.recourse.problem import Problem

MODEL = LinearModel((3, 4), -12)


def test_half_plane_is_clipped_at_zero_score():
    polygon, segment = maps.clip_half_plane(np.array([3, 4]), -12, (0, 5, 0, 5))
    assert sorted(map(tuple, segment)) == [(0, 3), (4, 0)]
    assert sorted(map(tuple, polygon)) == [(0, 3), (0, 5), (4, 0), (5, 0), (5, 5)]


@pytest.mark.parametrize("norm", ["l1", "l2", "linf"])
@pytest.mark.parametrize("effects", [None, {("x1", "x2"): -0.5}])
def test_every_point_of_a_ball_costs_the_budget(norm, effects):
    problem = Problem(MODEL, (2, 1), norm, costs=(3, 1), effects=effects)
    costs = [
        float(problem.cost(problem.compute_action(p)))
        for p in maps.compute_reachable_outline(problem, 0.7)[::5]
    ]
    assert costs == pytest.approx([0.7] * 15)


def test_immutable_feature_gives_a_segment():
    problem = Problem(MODEL, (2, 1), immutable=["x1"])
    assert maps.compute_reachable_outline(problem, 0.5).tolist() == [[2, 0.5], [2, 1.5]]


def test_limits_clip_the_ball():
    outline = maps.compute_reachable_outline(
        Problem(MODEL, (2, 1), "l1", limits={"x2": (0, 0.25)}), 0.5
    )
    assert outline.min(axis=0).tolist() == [1.5, 1]
    assert outline.max(axis=0).tolist() == [2.5, 1.25]


def test_weights_arrow_starts_on_boundary_and_fits_every_window():
    for student in range(60):
        givens = get_givens(str(student))
        frame = build_scene("map", givens).compute_frame()
        (arrow,) = (shape for shape in frame.shapes if isinstance(shape, Arrow))
        left, right, bottom, top = frame.backdrop.window
        run, rise = arrow.end - arrow.start
        assert float(givens.model.score(arrow.start)) == pytest.approx(0, abs=1e-9)
        assert run > 0 and rise / run == pytest.approx(givens.w[1] / givens.w[0])
        assert left < arrow.end[0] < right and bottom < arrow.end[1] < top


@pytest.mark.parametrize("margin", [0, 0.2, 0.3])
def test_the_robustness_arrow_crosses_no_label(margin):
    for student in "", *map(str, range(30)):
        frame = build_scene("robustness", get_givens(student)).compute_frame(margin=margin)
        renderer = SvgRenderer(frame.backdrop.window, PLOT_SIZE * POINTS_PER_PIXEL)
        texts = []
        renderer.draw_text = lambda *arguments, texts=texts: texts.append(arguments)
        renderer.draw_shapes(shape for shape in frame.backdrop.shapes if isinstance(shape, Label))
        (arrow,) = (shape for shape in frame.shapes if isinstance(shape, Arrow))
        points = renderer.transform_points(np.linspace(arrow.start, arrow.end, 500))
        assert len(texts) == 2
        for text, x, baseline, size in texts:
            offsets = abs(points - (x, baseline + 0.3 * size))
            assert not (offsets < (0.3 * size * len(text), 0.5 * size)).all(axis=1).any(), student
