"""Measurements of a two-feature linear model and an applicant, shared by the scene builders."""

from collections.abc import Sequence
from fractions import Fraction
from math import ceil, floor, log10
from typing import Any, SupportsFloat

import numpy as np

from cfteach.curriculum.givens import Givens
from cfteach.errors import UsageError
from cfteach.plotting import maps, palette, readout
from cfteach.plotting.layout import Window
from cfteach.plotting.maps import to_floats
from cfteach.plotting.palette import Style
from cfteach.plotting.scene import Backdrop
from cfteach.plotting.shapes import Drawable, Label, Points, Shape
from cfteach.recourse import formulas
from cfteach.recourse.model import LinearModel

MODEL_GIVENS = ("w", "b", "x")
_MIN_DISTANCE, _MAX_DISTANCE = 1e-6, 1e12  # outside this range, tick labels are illegible
_ACTION_FORMULAS = {
    "l1": formulas.l1_action,
    "l2": formulas.l2_action,
    "linf": formulas.linf_action,
}


class Geometry:
    """The model and applicant of a scene.

    Each of w, b and x is the caller's override in `givens` if there is one, else the value in
    `defaults`, else the student's given.

    Attributes
    ----------
    is_custom : bool
        True if the caller overrode w, b or x, so that no readout can reveal an answer.
    exact_x, score : tuple of Fraction, Fraction
        The applicant and its score. `w` and `x` are float arrays of shape (2,).
    normal, tangent, to_boundary : ndarray of shape (2,)
        Unit vectors along w, along the boundary, and from x towards the boundary.
    distance, projection : float, ndarray of shape (2,)
        The L2 distance from x to the boundary, and the nearest boundary point.
    unit : Fraction
        A power of ten that scales sliders and readouts. It is 1 for every student.
    axis_actions : ndarray of shape (2,)
        The change in each feature that alone reaches the boundary; inf for a zero weight.
    span : float
        The largest magnitude in `axis_actions`, capped at three times `distance`.
    slider_limit : float
        `span` plus a margin, rounded up to a multiple of `unit`.
    """

    def __init__(self, givens: Givens, **defaults: Any) -> None:
        self.overridden_names = dict(givens.overrides).keys() & set(MODEL_GIVENS)
        self.is_custom = bool(self.overridden_names)
        default_names = defaults.keys() - self.overridden_names
        w, b, x = (
            defaults[name] if name in default_names else getattr(givens, name)
            for name in MODEL_GIVENS
        )
        self.model = LinearModel(w, b)
        self.exact_x, self.score = self.model.read_vector(x), self.model.score(x)
        self.w, self.x = to_floats(w), to_floats(x)
        self.feature_names = maps.GENERIC_AXIS_LABELS if self.is_custom else ("income", "headroom")
        self.axis_labels = maps.GENERIC_AXIS_LABELS if self.is_custom else maps.BANK_AXIS_LABELS

        self.normal = self.w / np.linalg.norm(self.w)
        self.tangent = np.array([-self.normal[1], self.normal[0]])
        self.to_boundary = self.normal if self.score < 0 else -self.normal
        self.distance = abs(float(self.score)) / float(np.linalg.norm(self.w))
        min_distance = max(_MIN_DISTANCE, abs(self.x).max() / _MAX_DISTANCE)
        if self.score and not min_distance <= self.distance <= _MAX_DISTANCE:
            raise UsageError(
                f"x is {self.distance:.3g} from the boundary, which is too near or too far to "
                "draw. Measure the features in other units."
            )
        self.projection = self.x + self.distance * self.to_boundary

        self._unit_exponent = floor(log10(self.distance / 0.25)) if self.score else 0
        self.unit = Fraction(10) ** self._unit_exponent
        self.axis_actions = to_floats(
            [-self.score / weight if weight else np.inf for weight in self.model.w]
        )
        self.span = min(abs(self.axis_actions).max(), 3 * self.distance) or 1.0
        self.slider_limit = float(self.unit * ceil(self.span / self.unit + 0.25))

    def require_nonzero_score(self) -> None:
        if not self.score:
            raise UsageError(
                "x is exactly on the boundary, and this explorer shows the way there. Move x."
            )

    def find_cheapest_action(self, norm: str, costs: Any = 1) -> tuple[np.ndarray, float]:
        """Return `(action, cost)` for reaching the boundary from either side."""
        # An equivalent (w, b, x) with x at the origin and denied, as the formulas require.
        problem = self.to_boundary, -self.distance, (0, 0)
        return _ACTION_FORMULAS[norm](*problem, costs), formulas.least_cost(*problem, norm, costs)

    def make_backdrop(
        self, window: Window, legend: Sequence[Style], shapes: Sequence[Drawable] = ()
    ) -> Backdrop:
        """Return the model's backdrop, with its labels clear of the path from x to the boundary."""
        legend = [*maps.BASE_LEGEND, *legend]
        path_length = min(self.distance, 2 * (window[1] - window[0]))  # x may be far outside
        path = self.projection - np.outer(np.linspace(0, path_length, 100), self.to_boundary)
        return maps.make_model_backdrop(self.model, window, legend, shapes, self.axis_labels, path)

    def make_applicant_shapes(self, label_direction: Points = (-1, -1)) -> list[Drawable]:
        return [Shape(palette.APPLICANT, self.x), Label("x", self.x, label_direction)]

    def format_length(self, number: SupportsFloat, decimals: int = 2) -> str:
        """Format `number` to a precision of `unit / 10**decimals`."""
        return readout.format_decimal(number, max(0, decimals - self._unit_exponent))

    def format_point(self, point: Any) -> str:
        return readout.format_point(point, max(0, 2 - self._unit_exponent))

    def filter_answer_rows(self, rows: dict[str, str]) -> dict[str, str]:
        """Return readout `rows` that answer an exercise if `is_custom`, else no rows."""
        return rows if self.is_custom else {}
