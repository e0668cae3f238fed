"""Calling a function on one test case, and recording the result as plain data."""

import inspect
import math
import traceback
from collections.abc import Callable
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from cfteach.answers import outputs

Case = dict[str, Any]  # argument values by parameter name, in positional order

MAX_TEXT_LENGTH = 200  # of an error message, and of what one call prints
# Saved notebooks and gradebooks store these strings. "odd" is an output of an unsupported type,
# and "too-slow" is a timeout.
FAILURE_OUTCOMES = ("blank", "odd", "raised", "changed-input", "too-slow")


class CallResult(NamedTuple):
    """The result of one call.

    Attributes
    ----------
    outcome : str
        "returned", or one of `FAILURE_OUTCOMES`.
    value : object
        The normalized output if the call returned; otherwise text that describes the failure.
    stdout : str
        The start of what the call printed.
    """

    outcome: str
    value: Any = ""
    stdout: str = ""

    def to_json(self) -> list[Any]:
        """Encode the result as a JSON array."""
        value = outputs.encode_output(self.value) if self.outcome == "returned" else self.value
        return [self.outcome, value, self.stdout]

    @staticmethod
    def from_json(data: Any) -> "CallResult":
        """Invert `to_json`. Raise ValueError or TypeError if `data` is malformed."""
        match data:
            case ["returned", encoded, str(stdout)]:
                output = outputs.decode_output(encoded)
                return CallResult("returned", output, stdout[:MAX_TEXT_LENGTH])
            case [str(outcome), str(text), str(stdout)] if outcome in FAILURE_OUTCOMES:
                return CallResult(outcome, text[:MAX_TEXT_LENGTH], stdout[:MAX_TEXT_LENGTH])
        raise ValueError("Expected [outcome, value, stdout].")

    def is_equivalent(self, other: "CallResult") -> bool:
        """Return whether both calls returned close outputs, or failed in the same way."""
        if self.outcome != other.outcome:
            return False
        if self.outcome == "returned":
            return outputs.are_outputs_close(self.value, other.value)
        return bool(self.value.partition(":")[0] == other.value.partition(":")[0])

    def reshape_like(self, expected: Any) -> "CallResult":
        """Return this result with its output passed through `outputs.reshape_output`."""
        return self._replace(value=outputs.reshape_output(self.value, expected))

    def classify_fault(self, expected: Any) -> str | None:
        """Name the fault that is evident without comparing numbers to `expected`, if any."""
        if self.outcome != "returned":
            return self.outcome
        if self.value is None:
            return None if expected is None else "returned-none"
        if any(map(math.isnan, outputs.list_numbers(self.value))):
            return "not-a-number"
        if expected is None:
            return None
        if isinstance(self.value, outputs.NUMERIC_TYPES) and isinstance(
            expected, outputs.NUMERIC_TYPES
        ):
            return None if np.shape(self.value) == np.shape(expected) else "wrong-shape"
        return None if type(self.value) is type(expected) else "wrong-type"

    def is_finite(self) -> bool:
        """Return whether every number in the output is finite."""
        return all(map(math.isfinite, outputs.list_numbers(self.value)))

    def format_value(self) -> str:
        """Format the output, or the failure, for a verdict."""
        if self.outcome == "returned":
            return outputs.format_output(self.value)
        descriptions = {
            "changed-input": f"changed {self.value}",
            "too-slow": "no answer in time",
            "blank": "...",
        }
        return descriptions.get(self.outcome, self.value)


def call_function(function: Callable[..., Any], case: Case) -> CallResult:
    """Call `function` on a copy of `case`. Every exception becomes a "raised" result."""
    # Arrays and floats are handled inline, since this runs hundreds of times for each student.
    array_type = np.ndarray
    arguments: list[Any] = [
        value.copy()
        if type(value) is array_type
        else value
        if type(value) is float
        else deepcopy(value)
        for value in case.values()
    ]
    try:
        output = function(*arguments)
        if output is ...:
            return CallResult("blank")
        output = outputs.normalize_output(output)  # first, because a generator only runs now
        for index, before in enumerate(case.values()):
            after = arguments[index]
            if type(before) is array_type:
                is_same = before.tobytes() == after.tobytes() and before.shape == after.shape
            else:
                is_same = before is after or _is_unchanged(before, after)
            if not is_same:
                return CallResult("changed-input", list(case)[index])
        return CallResult("returned", output)
    except outputs.UnsupportedOutputError as error:
        return CallResult("odd", str(error)[:MAX_TEXT_LENGTH])
    except BaseException as error:  # including SystemExit
        return CallResult("raised", _format_error(error, function))


def _is_unchanged(before: Any, after: Any) -> bool:
    """Compare an argument with its copy. Other objects, such as models, may keep state."""
    if isinstance(before, np.ndarray):
        return before.tobytes() == after.tobytes() and before.shape == after.shape
    if before is after:
        return True
    if isinstance(before, dict):
        return _is_unchanged(list(before.items()), list(after.items()))
    if isinstance(before, list | tuple):
        return len(before) == len(after) and all(map(_is_unchanged, before, after))
    if hasattr(before, "equals"):  # a pandas object
        return bool(before.equals(after))
    return bool(before == after) if np.isscalar(before) or isinstance(before, set) else True


def _format_error(error: BaseException, function: Callable[..., Any]) -> str:
    """Format `error` in one line, with the last line that ran in `function`'s source file."""
    text = traceback.format_exception_only(error)[0].strip()[: MAX_TEXT_LENGTH // 2 + 20]
    filename = inspect.isfunction(function) and function.__code__.co_filename
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.line for frame in frames if frame.filename == filename and frame.line]
    return f"{text} (at: {lines[-1]})"[:MAX_TEXT_LENGTH] if lines else text
