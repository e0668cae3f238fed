"""The `predict` arguments of the code exercises. Each `repr` is an equivalent lambda."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from random import Random
from typing import Any, Self

import numpy as np

from cfteach.answers.source import format_literal
from cfteach.levels.cases import draw_vector

# Each threshold is this far from a multiple of 1/400 or 1/16, so no query is on a boundary.
_THRESHOLD_OFFSET = 0.001


class Predictor(ABC):
    """A function from one point, of shape (feature_count,), to a bool."""

    def __call__(self, point: Any) -> bool:
        point = np.asarray(point, dtype=float)
        if point.ndim != 1:
            raise ValueError(f"predict takes one point, not an array of shape {point.shape}")
        return bool(self.is_approved(point))

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @abstractmethod
    def is_approved(self, point: np.ndarray) -> np.bool_: ...


@dataclass(frozen=True, repr=False)
class HalfSpace(Predictor):
    """Approves the points with `w @ point >= threshold`."""

    w: np.ndarray
    threshold: float

    def is_approved(self, point: np.ndarray) -> np.bool_:
        return self.w.dot(point) >= self.threshold

    def __repr__(self) -> str:
        return f"lambda p: {format_literal(self.w)} @ p >= {self.threshold!r}"


@dataclass(frozen=True, repr=False)
class Band(Predictor):
    """Approves the points with `low <= w @ point <= high`, so approval is not monotonic."""

    w: np.ndarray
    low: float
    high: float

    def is_approved(self, point: np.ndarray) -> np.bool_:
        return self.low <= self.w.dot(point) <= self.high

    def __repr__(self) -> str:
        return f"lambda p: {self.low!r} <= {format_literal(self.w)} @ p <= {self.high!r}"


@dataclass(repr=False)
class LimitedPredictor(Predictor):
    """Raises an error after `query_limit` queries. Each deep copy counts from 0."""

    predictor: Predictor
    query_limit: int
    query_count: int = 0

    def is_approved(self, point: np.ndarray) -> np.bool_:
        self.query_count += 1
        if self.query_count > self.query_limit:
            raise RuntimeError(f"too many calls of predict: this search needs {self.query_limit}")
        return self.predictor.is_approved(point)

    def __deepcopy__(self, memo: object) -> Self:
        return type(self)(self.predictor, self.query_limit)

    def __repr__(self) -> str:
        return repr(self.predictor)


@dataclass(repr=False)
class ScriptedPredictor(Predictor):
    """Returns `decisions` in turn, whatever the point. Each deep copy starts from the first."""

    decisions: list[bool]
    query_count: int = 0

    def is_approved(self, point: np.ndarray) -> np.bool_:
        self.query_count += 1
        return np.bool_(self.decisions[min(self.query_count, len(self.decisions)) - 1])

    def __deepcopy__(self, memo: object) -> Self:
        return type(self)(self.decisions)

    def __repr__(self) -> str:
        *first, last = self.decisions
        return f"lambda p, decisions=iter({first}): next(decisions, {last})"


def make_half_space(w: Any, threshold: float) -> HalfSpace:
    return HalfSpace(np.array(w, dtype=float), threshold)


def make_band(w: Any, low: float, high: float) -> Band:
    return Band(np.array(w, dtype=float), low, high)


def draw_predictor(rng: Random, point: np.ndarray, scale: float = 1) -> Predictor:
    """Draw a predictor that approves `point`, whose entries are multiples of `scale / 100`."""
    w = draw_vector(rng, len(point))
    score = round(float(w @ point) / scale, 6)
    below, above = (rng.choice((0, 0.25, 1, 2, 4)) + _THRESHOLD_OFFSET for _ in range(2))
    low, high = (round(bound, 6) * scale for bound in (score - below, score + above))
    return Band(w, low, high) if rng.random() < 0.4 else HalfSpace(w, low)
