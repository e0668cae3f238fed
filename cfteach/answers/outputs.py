"""Return values of checked functions: normalization, comparison, JSON encoding and display.

A normalized output is None, a bool, a float, a float array, a str, a frozenset of keys, or a list
or dict of normalized outputs. A rectangular sequence of numbers always becomes an array.
"""

import math
from collections.abc import Iterator, Mapping, Set
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import sympy as sp

from cfteach.answers.capture import BOOLEAN_TYPES

TOLERANCE = 1e-6  # both relative and absolute
MAX_ENTRIES = 1000
MAX_DEPTH = 10
MAX_CHARACTERS = 10_000  # summed over all strings in one output
MAX_DISPLAYED_ENTRIES = 24
DISPLAYED_END_LENGTH = 3  # entries at each end of a larger array

SCALAR_TYPES = (bool, float)
NUMERIC_TYPES = (*SCALAR_TYPES, np.ndarray)

_FLOAT_DTYPE = np.dtype(float)


class UnsupportedOutputError(ValueError):
    """A return value has no normalized form. The message describes the value as a noun phrase."""


def normalize_output(output: Any) -> Any:
    """Convert a return value to its normalized form, sharing no mutable state with it.

    Raises
    ------
    UnsupportedOutputError
        If `output` contains an unsupported type or exceeds a size limit.
    """
    output_type = type(output)
    if output_type is np.float64 or output_type is float:
        return float(output)
    if output is None or output_type is bool:
        return output
    if output_type is np.bool_:
        return bool(output)
    is_vector = output_type is np.ndarray and output.ndim == 1 and output.dtype is _FLOAT_DTYPE
    if is_vector and output.size <= MAX_ENTRIES:
        return output.copy()
    return _Normalizer().convert_value(output, depth=0)


class _Normalizer:
    """A depth-first traversal of one output that enforces the size limits as it goes."""

    def __init__(self) -> None:
        self.entry_count = self.character_count = 0

    def count_entries(self, entry_count: int, depth: int) -> None:
        self.entry_count += entry_count
        if self.entry_count > MAX_ENTRIES or depth > MAX_DEPTH:
            raise UnsupportedOutputError("a value far larger than the answer")

    def convert_value(self, value: Any, depth: int) -> Any:
        self.count_entries(1, depth)
        if isinstance(value, float) or type(value) is int:
            return float(value)
        if type(value) is np.ndarray and value.ndim == 1 and value.dtype is _FLOAT_DTYPE:
            self.count_entries(value.size, depth + 1)
            return value.copy()
        if value is None:
            return None
        if isinstance(value, BOOLEAN_TYPES):
            return bool(value)
        if isinstance(value, str):
            self.character_count += len(value)
            if self.character_count > MAX_CHARACTERS:
                raise UnsupportedOutputError("text far longer than the answer")
            return str.__str__(value)
        if isinstance(value, sp.MatrixBase):
            value = value.tolist()
        elif hasattr(value, "__array__") and not isinstance(value, np.generic):
            value = np.asarray(value)
            if value.ndim == 0 and value.dtype != object:
                return self.convert_value(value[()], depth)
        if isinstance(value, list | tuple | range | np.ndarray | Iterator):
            return _stack_entries([self.convert_value(entry, depth + 1) for entry in value])
        if isinstance(value, Mapping):
            return {
                self.convert_key(key, depth + 1): self.convert_value(entry, depth + 1)
                for key, entry in value.items()
            }
        if isinstance(value, Set):
            return frozenset(self.convert_key(key, depth + 1) for key in value)
        is_symbolic = isinstance(value, sp.Expr) and value.is_number and value.is_extended_real
        if is_symbolic or isinstance(value, Real | Decimal):
            return float(value)
        container = "a container holding " if depth else ""
        raise UnsupportedOutputError(f"{container}a value of type {type(value).__name__}")

    def convert_key(self, key: Any, depth: int) -> Any:
        """Normalize a dict key or set member, keeping it hashable."""
        return _freeze_key(self.convert_value(key, depth))


def _stack_entries(entries: list[Any]) -> Any:
    """Return `entries` as a float array if they are numeric and of one shape, else unchanged."""
    if not all(isinstance(entry, NUMERIC_TYPES) for entry in entries):
        return entries
    shapes = {getattr(entry, "shape", ()) for entry in entries}
    return np.array(entries, dtype=float) if len(shapes) <= 1 else entries


def _freeze_key(key: Any) -> Any:
    if isinstance(key, np.ndarray):
        key = key.tolist()
    return tuple(map(_freeze_key, key)) if isinstance(key, list) else key


def are_outputs_close(actual: Any, expected: Any) -> bool:
    """Return whether two normalized outputs are equal, with numbers compared to `TOLERANCE`."""
    if isinstance(expected, np.ndarray):
        if not isinstance(actual, np.ndarray) or actual.shape != expected.shape:
            return False
        if actual.tobytes() == expected.tobytes():
            return True
        entries = actual.ravel().tolist(), expected.ravel().tolist()
        return math.dist(*entries) <= TOLERANCE or all(map(_are_numbers_close, *entries))
    if isinstance(expected, SCALAR_TYPES):
        return isinstance(actual, SCALAR_TYPES) and _are_numbers_close(actual, expected)
    if type(actual) is not type(expected):
        return False
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(are_outputs_close, actual, expected))
    if isinstance(expected, dict):
        return actual.keys() == expected.keys() and all(
            are_outputs_close(actual[key], entry) for key, entry in expected.items()
        )
    return bool(actual == expected)


def _are_numbers_close(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=TOLERANCE, abs_tol=TOLERANCE) or (
        math.isnan(first) and math.isnan(second)
    )


def reshape_output(actual: Any, expected: Any) -> Any:
    """Give `actual` the shape of `expected` if they differ only in axes of length 1."""
    if not (isinstance(actual, NUMERIC_TYPES) and isinstance(expected, NUMERIC_TYPES)):
        return actual
    shape = getattr(expected, "shape", ())
    if getattr(actual, "shape", ()) == shape:
        return actual
    if np.squeeze(actual).shape != np.squeeze(expected).shape:
        return actual
    return normalize_output(np.reshape(actual, shape))


def list_numbers(output: Any) -> list[float]:
    """Return every number in a normalized output, except dict keys and set members."""
    if isinstance(output, NUMERIC_TYPES):
        return list(np.ravel(output).tolist())
    if isinstance(output, list | dict):
        entries = output.values() if isinstance(output, dict) else output
        return [number for entry in entries for number in list_numbers(entry)]
    return []


def encode_output(output: Any) -> Any:
    """Encode a normalized output as JSON. Numbers become text: JSON has no NaN or infinity."""
    if output is None or isinstance(output, bool):
        return output
    if isinstance(output, float):
        return repr(output)
    if isinstance(output, np.ndarray):
        return list(map(encode_output, output.tolist() if output.ndim == 1 else output))
    if isinstance(output, str):
        return {"str": output}
    if isinstance(output, dict):
        return {"dict": [list(map(encode_output, item)) for item in output.items()]}
    if isinstance(output, frozenset):
        return {"set": sorted(map(encode_output, output), key=repr)}
    return list(map(encode_output, output))


def decode_output(encoded: Any) -> Any:
    """Invert `encode_output`. Raise ValueError or TypeError if `encoded` is malformed."""
    return normalize_output(_decode_value(encoded))


def _decode_value(encoded: Any) -> Any:
    match encoded:
        case None | bool():
            return encoded
        case str():
            return float(encoded)
        case list():
            return tuple(map(_decode_value, encoded))
        case {"str": str(text)}:
            return text
        case {"dict": list(items)}:
            return dict(map(_decode_value, items))
        case {"set": list(members)}:
            return frozenset(map(_decode_value, members))
    raise ValueError(f"A value of type {type(encoded).__name__} is not an encoded output.")


def format_output(output: Any) -> str:
    """Format a normalized output for a verdict, with 7 significant digits."""
    if isinstance(output, np.ndarray):
        if output.size > MAX_DISPLAYED_ENTRIES:
            first, last = output.flat[:DISPLAYED_END_LENGTH], output.flat[-DISPLAYED_END_LENGTH:]
            ends = f"from {format_output(first)} to {format_output(last)}"
            return f"an array of shape {output.shape}, {ends}"
        output = output.tolist()
    if isinstance(output, float):
        return "NaN" if math.isnan(output) else f"{output + 0.0:.7g}"
    if isinstance(output, list):
        return f"[{', '.join(map(format_output, output))}]"
    if isinstance(output, tuple):
        return f"({', '.join(map(format_output, output))})"
    if isinstance(output, frozenset):
        return f"{{{', '.join(sorted(map(format_output, output)))}}}" if output else "set()"
    if isinstance(output, dict):
        items = (f"{format_output(key)}: {format_output(entry)}" for key, entry in output.items())
        return f"{{{', '.join(items)}}}"
    return repr(output)
