"""Why a cell could not be cast, and which option would fix it."""

from enum import StrEnum

import polars as pl

from dataval.cells import MOST_DIGITS


class Problem(StrEnum):
    ERROR_CELL = "a spreadsheet error (list it under `missing` if it means no value)"
    UNCALCULATED = (
        "a formula that was never calculated, or whose 0 may only stand in for its result "
        "(recalculate the workbook in a spreadsheet program and save it: Ctrl+Shift+F9 in LibreOffice)"
    )
    INCALCULABLE = "cannot be calculated (a division by zero, an overflow, or a failed look-up or file name)"
    NO_COLUMN = "its file has no such column"
    NOT_PLAIN = "not in the plain form that a strict schema asks for"
    PADDED = "surrounded by white space (set `trim: true`)"
    NOT_A_NUMBER = "not a number (`replace` can strip a unit, and `missing` can name a marker for no value)"
    FRACTION = "not a whole number (use `type: float` if fractions are expected)"
    TOO_LARGE = "too large for an integer (use `type: decimal`, or `string` for codes)"
    SHORTENED = "a long number that has lost digits to an exponent (export it again, formatted as text)"
    INEXACT = "more digits than a float can hold (use `type: decimal`, or `string` for codes)"
    TOO_LONG = f"more than the {MOST_DIGITS} digits that a decimal column can hold (use `type: float`)"
    OTHER_MARK = "not written with the schema's `decimal_mark`"
    NOT_A_BOOLEAN = "not true/false, yes/no or 1/0 (`map` can translate other words)"
    NOT_A_DATE = "not a date in a known form (set `date_format`, or name a marker under `missing`)"
    SERIAL = "a number, not a date (set `date_format: excel` for spreadsheet serial numbers)"
    NO_SUCH_DATE = "no such date or time"
    OTHER_FORMAT = "not a date in the schema's `date_format`"
    OTHER_ORDER = "day and month are not in the order that `read.day_first` gives"
    TIME_OF_DAY = "has a time of day (use `type: datetime`)"
    NOT_A_TIME = "not a time such as 13:30 or 1:30 PM"
    NOT_A_DURATION = "not a length of time such as 37:30, 24:30:00 or PT1H30M"
    TOO_FINE = "finer than the microseconds that a duration holds (`replace` can cut the last digits)"

    DECIMAL_MARK = "the separator could mark thousands or a fraction (set `decimal_mark`)"
    DAY_ORDER = "day and month could be either way round (set `read.day_first` or `date_format`)"
    CURRENCIES = "the column shows several currencies (convert them, or strip typed signs with `replace`)"
    PERCENT = (
        "a percentage beside bare numbers, so 5% could be 5 or 0.05 "
        "(write or format them all alike, or strip a typed sign with `replace`)"
    )
    TIME_ZONE = "no UTC offset, while other times in the column have one (add it with `replace`)"
    UNLIKE_COLUMN = "corrected with another currency, per cent sign or time zone than its column has"
    NOTE_NEEDED = "it depends on how the original was read (check the row with the `_reasons` that it had)"


AMBIGUOUS = frozenset(
    {
        Problem.DECIMAL_MARK,
        Problem.DAY_ORDER,
        Problem.CURRENCIES,
        Problem.PERCENT,
        Problem.TIME_ZONE,
        Problem.NOTE_NEEDED,
        Problem.UNLIKE_COLUMN,
    }
)
"""The problems of a cell with two readings. All others make it a failed cast."""
IS_AMBIGUOUS = pl.col("problem").is_in([problem.value for problem in AMBIGUOUS]).fill_null(False)
