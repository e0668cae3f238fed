"""A student's numbers as a notebook shows them, and as it holds them in variables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from operator import length_hint
from typing import Any

import numpy as np

from cfteach.answers.verdict import Verdict
from cfteach.curriculum.givens import Givens, get_variable_name
from cfteach.curriculum.typeset import to_latex


def format_givens(givens: Givens, names: Iterable[str]) -> str:
    """Return a Markdown list of the exact value and meaning of each given in `names`."""
    return "\n".join(f"- {format_given(givens, name)}" for name in names)


def format_given(givens: Givens, name: str) -> str:
    """Return a given's symbol, exact value, meaning and variable as a line of Markdown."""
    definition = givens.definitions[name]
    value = _format_exact_value(getattr(givens, name))
    if definition.symbol:
        return f"${definition.symbol} = {value}$: {definition.meaning} (`{definition.name}`)"
    if len(definition.name) == 1:
        return f"${definition.name} = {value}$: {definition.meaning}"
    return f"`{definition.name}` $= {value}$: {definition.meaning}"


def to_numeric(givens: Givens, name: str) -> Any:
    """Convert a given to a float or a new float array, unless it is a whole number or text."""
    value = getattr(givens, name)
    if givens.definitions[name].whole or isinstance(value, str):
        return value
    return np.array(value, dtype=float) if isinstance(value, tuple | list) else float(value)


def restore_aliased_givens(
    given_arrays: dict[str, tuple[Any, Any]], namespace: dict[str, Any]
) -> list[tuple[str, str]]:
    """Rebind each given that was modified in place while another variable shared its array.

    After `point = x; point[1] += 1`, `point` keeps the modified array and `x` gets its original
    values. So later answers, and a second run of the same cell, start from the given.

    Parameters
    ----------
    given_arrays : dict
        `Session.given_arrays`; updated in place.
    namespace : dict
        The notebook's variables; updated in place.

    Returns
    -------
    list of (str, str)
        The name of each restored variable, and of the variable that shared its array.
    """
    restored = []
    for variable, (array, original) in list(given_arrays.items()):
        if array.tobytes() == original.tobytes() or namespace.get(variable) is not array:
            continue
        del given_arrays[variable]
        aliases = [
            name
            for name, value in namespace.items()
            if name != variable and not name.startswith("_")  # IPython's output cache
            if isinstance(value, np.ndarray) and np.may_share_memory(value, array)
        ]
        if aliases:
            namespace[variable] = original.copy()
            given_arrays[variable] = (namespace[variable], original)
            restored.append((variable, aliases[0]))
    return restored


def find_altered_givens(
    givens: Givens, names: Iterable[str], namespace: Mapping[str, Any]
) -> list[str]:
    """Return those of `names` whose variable in `namespace` differs from the given's value."""
    return [
        name
        for name in names
        if (variable := get_variable_name(name)) in namespace
        and not _has_value(namespace[variable], _get_expected_value(givens, name))
    ]


@lru_cache(maxsize=256)
def _get_expected_value(givens: Givens, name: str) -> Any:
    return np.array(to_numeric(givens, name)).tolist()


def _has_value(actual: Any, expected: Any) -> bool:
    """Return whether `actual` equals `expected`, which is text, a number or a list, or nearly."""
    try:
        if isinstance(expected, str):
            return bool(actual == expected)
        if length_hint(actual) != length_hint(expected):  # first, since `actual` may be huge
            return False
        values = np.array(actual, float)
        return values.tolist() == expected or (
            values.shape == np.shape(expected) and np.allclose(values, expected, 1e-12, 0)
        )
    except Exception:  # the variable may hold any object
        return False


def explain_altered_givens(verdict: Verdict, altered_names: Sequence[str]) -> Verdict:
    """Replace a wrong answer's diagnosis, which assumes intact givens, if any is altered."""
    if not altered_names or verdict.status not in ("incorrect", "partial"):
        return verdict
    variables = " and ".join(map(get_variable_name, altered_names))
    verb = "is" if len(altered_names) == 1 else "are"
    message = (
        f"{variables} {verb} no longer the given, so this answer may come from other numbers. "
        f"To restore {variables}, run the cell above that shows your numbers, then your answer. "
        "Use new names for values of your own."
    )
    return replace(verdict, message=message, mistake=None, sketch=None)


def _format_exact_value(value: Any) -> str:
    """Return `value` in LaTeX; a fraction also as a decimal if that has at most two places."""
    if isinstance(value, float):
        return f"{value:.12g}"
    if not isinstance(value, Fraction):
        return rf"\text{{{value}}}" if isinstance(value, str) else to_latex(value)
    has_short_decimal = value.denominator > 1 and 100 % value.denominator == 0
    # With a slash, because stacked fractions on adjacent lines overlap.
    return str(value) + (f" = {float(value):g}" if has_short_decimal else "")
