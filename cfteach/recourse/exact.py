"""Exact arithmetic on fractions, and conversion of its results to sympy values."""

from collections.abc import Iterable
from fractions import Fraction
from math import ceil, gcd, isqrt

import sympy as sp

Vector = tuple[Fraction, ...]

ZERO = Fraction(0)


def dot(u: Iterable[Fraction], v: Iterable[Fraction]) -> Fraction:
    """Return the dot product of two vectors of equal length."""
    # Adding Fractions reduces every product and partial sum, which is several times slower.
    total, common_denominator = 0, 1
    for a, b in zip(u, v, strict=True):
        if numerator := a.numerator * b.numerator:
            denominator = a.denominator * b.denominator
            divisor = gcd(common_denominator, denominator)
            total = total * (denominator // divisor) + numerator * (common_denominator // divisor)
            common_denominator *= denominator // divisor
    return Fraction(total, common_denominator)


def round_up_to_multiple(number: Fraction, unit: Fraction) -> Fraction:
    """Return the least multiple of `unit` that is at least `number`; `number` if `unit` is 0."""
    return unit * ceil(number / unit) if unit else number


def to_sympy(number: Fraction) -> sp.Rational:
    """Convert a Fraction to a sympy Rational without repeating the gcd computation."""
    return sp.Rational.from_coprime_ints(number.numerator, number.denominator)


def compute_square_root(square: Fraction) -> sp.Expr:
    """Return the exact square root. Large radicands skip sympy's slow factorisation."""
    numerator, denominator = square.as_integer_ratio()
    if numerator.bit_length() + denominator.bit_length() <= 64:
        return sp.sqrt(to_sympy(square))
    if isqrt(numerator) ** 2 == numerator and isqrt(denominator) ** 2 == denominator:
        return sp.Rational(isqrt(numerator), isqrt(denominator))
    return sp.Pow(to_sympy(square), sp.S.Half, evaluate=False)


def format_number(number: Fraction | sp.Expr) -> str:
    """Format a number exactly if that is short, and otherwise to six significant digits."""
    value = to_sympy(number) if isinstance(number, Fraction) else number
    if all(abs(part.p) < 10**6 and part.q < 10**4 for part in value.atoms(sp.Rational)):
        return str(value)
    return sp.sstr(value.evalf(6), full_prec=False)
