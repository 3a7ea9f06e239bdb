"""Writing figures for people, so that a small amount never reads as zero. `static/grid.js` has the same rules."""

from decimal import Decimal

_NOISE = 1e-10
"""A figure below this is what is left of arithmetic on floats, and reads as zero."""


def decimals(value: float, digits: int = 2, grouped: bool = False) -> str:
    """The value with this many decimals. One too small to show in them gets two significant digits, as 0.00042 does."""
    if _NOISE <= abs(value) < 10**-digits:
        return f"{Decimal(f'{value:.2g}'):f}"
    return f"{value:z{',' if grouped else ''}.{digits}f}"


def score(value: float, digits: int = 2) -> str:
    """A score from -1 to 1. It gets no more decimals, since what decay leaves of a mean of 1 and -1 says nothing."""
    return f"{value:z.{digits}f}"


def dollars(value: float) -> str:
    """Dollars and cents. Less than a dollar has four decimals, or more if it needs them for two significant digits."""
    return "$" + decimals(value, 2 if value == 0 or value >= 1 else 3 if value < 0.001 else 4, grouped=True)
