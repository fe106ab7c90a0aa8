"""Sums that round nothing, so that they are the same in any order and at any batch size."""

from decimal import MAX_PREC, Context, Decimal, localcontext

import numpy as np
import polars as pl

EXACT = Context(prec=MAX_PREC)

_FRACTION_BITS, _HALF = 52, 26
_ROWS_AT_ONCE = 2**16


def exact_sum(values: pl.Series) -> tuple[Decimal, Decimal]:
    """The sum of a number column, and for floats the sum of their absolute values (otherwise 0)."""
    values = values.drop_nulls()
    if values.dtype.is_float():
        return _of_floats(values)
    units = values.to_physical().cast(pl.Int128)
    # Polars lets a sum of integers wrap around.
    fits = max(abs(int(end or 0)) for end in (units.min(), units.max())) * len(units) < 2**127  # type: ignore[arg-type]
    scale = values.dtype.scale if isinstance(values.dtype, pl.Decimal) else 0
    return EXACT.scaleb(Decimal(units.sum() if fits else sum(units)), -scale), Decimal()


def _of_floats(values: pl.Series) -> tuple[Decimal, Decimal]:
    """Floats of one sign and exponent are whole multiples of one power of two, so they add up as integers."""
    everything = values.to_numpy().view(np.int64)
    counts, highs, lows = sums = np.zeros((3, 4096), np.int64)
    for start in range(0, len(everything), _ROWS_AT_ONCE):
        bits = everything[start : start + _ROWS_AT_ONCE]
        bins = (bits >> _FRACTION_BITS) & 4095
        # `bincount` adds its weights as floats, which hold the sums of these halves exactly.
        halves = (bits >> _HALF) & (2**_HALF - 1), bits & (2**_HALF - 1)
        sums += np.array([np.bincount(bins, weights, 4096) for weights in (None, *halves)], np.int64)
    by_sign = [0, 0]
    for at in np.flatnonzero(counts).tolist():
        negative, exponent = divmod(at, 2048)
        leading_ones = int(counts[at]) << _FRACTION_BITS if exponent else 0
        by_sign[negative] += (leading_ones + (int(highs[at]) << _HALF) + int(lows[at])) << max(
            exponent - 1, 0
        )
    with localcontext(EXACT):
        above, below = (Decimal(units) * Decimal(2.0**-1074) for units in by_sign)
        return (above - below).normalize(), (above + below).normalize()
