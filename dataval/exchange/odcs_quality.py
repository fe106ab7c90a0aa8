"""The library quality rules of ODCS: a metric, and thresholds for it."""

import math
import re
from decimal import Decimal
from typing import Any

from dataval.exchange.form import Table
from dataval.exchange.json_keywords import NUMBER, condition, constrain, mappings, take_rules, texts
from dataval.rules.expressions.syntax import name_in_sql
from dataval.schema.edits import Tree
from dataval.support.phrases import clipped

_SIGNS = {
    "mustBe": "=",
    "mustNotBe": "<>",
    "mustBeGreaterThan": ">",
    "mustBeGreaterOrEqualTo": ">=",
    "mustBeLessThan": "<",
    "mustBeLessOrEqualTo": "<=",
}
_OLDER_NAMES = {
    "nullCheck": "nullValues",
    "nullCount": "nullValues",
    "duplicateCount": "duplicateValues",
    "validValues": "invalidValues",
    "countCheck": "rowCount",
    "minCheck": "between",
    "maxCheck": "between",
}
_WARNINGS = ("warning", "warn", "info", "low", "minor")
Thresholds = list[tuple[str, Any]]


class _LeftOutError(Exception):
    pass


def read_quality(given: Tree, table: Table, column: str | None) -> None:
    metric = str(given.get("metric") or given.get("rule") or "")
    kind = given.get("type") or "library"
    try:
        if kind != "library":
            raise _LeftOutError("only library rules are carried over")
        _library(_OLDER_NAMES.get(metric, metric), given, table, column)
    except _LeftOutError as why:
        labels = [metric, *(given.get(key) for key in ("name", "id", "description", "query", "engine"))]
        label = clipped(" ".join(str(next(filter(None, labels), "without a name")).split()))
        table.leave_out(f"{f'{column}, ' if column else ''}the {kind} rule '{label}'", str(why))
    else:
        if given.keys() & {"mustBeBetween", "mustNotBeBetween"}:
            table.notices.append(f"{column or metric}: 'between' excludes both ends, as ODCS defines it.")


def _library(metric: str, given: Tree, table: Table, column: str | None) -> None:
    arguments = given | (given["arguments"] if isinstance(given.get("arguments"), dict) else {})
    limits, unit = _thresholds(given), given.get("unit") or "rows"
    if unit not in ("rows", "percent") or (metric, unit) == ("rowCount", "percent"):
        raise _LeftOutError(f"its unit is {unit}")
    grade = {
        "severity": "warning" if str(given.get("severity")).lower() in _WARNINGS else None,
        "message": next(iter(texts(given.get("description"))), None),
    }
    if metric == "rowCount":
        return _row_count(limits, table, grade)
    limits = limits or [("=", Decimal(0))]  # Rules of 3.0, such as validValues, come without one.
    tolerance, scale = _tolerance(limits, unit), "100 * " * (unit == "percent")
    if metric == "duplicateValues":
        names = [column] if column else texts(arguments.get("properties")) or list(table.columns)
        if tolerance == "" and column:
            return constrain(table, column, "unique", True, **grade)
        if tolerance == "":
            return table.rule(unique=names, **grade)
        if len(names) != 1:
            raise _LeftOutError("a key of several columns cannot count its repeats")
        # A tolerance would count the first of each value too.
        figure = f"(COUNT({name_in_sql(names[0])}) - COUNT(DISTINCT {name_in_sql(names[0])}))"
    else:
        rules = _value_rules(metric, arguments, table, column) if column else []
        if not (column and rules):
            raise _LeftOutError("ODCS does not define it here, or it lacks its arguments")
        if tolerance == "" or (tolerance and len(rules) == 1):
            for key, value in rules:
                constrain(table, column, key, value, tolerance=tolerance, **grade)
            return None
        holds = " AND ".join(str(condition(column, table.column(column).get("type"), *r)) for r in rules)
        if tolerance:
            return table.rule(check=holds, tolerance=tolerance, **grade)
        figure = f"COUNT(CASE WHEN NOT ({holds}) THEN 1 END)"
    return table.rule(check=_compared(scale + figure, limits, " * COUNT(*)" * bool(scale)), **grade)


def _value_rules(metric: str, arguments: Tree, table: Table, column: str) -> list[tuple[str, Any]]:
    rules: list[tuple[str, Any]] = []
    if metric in ("nullValues", "missingValues"):
        given = arguments.get("missingValues") if metric == "missingValues" else None
        words = given if isinstance(given, list) else [given]
        rules += [("nullable", False)] * (not all(words))
        spelled, keys = [word for word in texts(words) if word], table.column(column)
        if rules and keys.get("type") not in (None, "string"):
            # N/A is no value of a number column, so it can only be counted as an empty cell.
            others = [word for word in spelled if not re.search("[0-9]", word)]
            table.column(column, missing=list(dict.fromkeys([*keys.get("missing", ()), *others])))
            spelled = [word for word in spelled if word not in others]
        rules += [("not_allowed_value", spelled)] * bool(spelled)
    elif metric == "between":  # The standard's own examples for 3.0 give the bounds in this way.
        custom = {
            str(own.get("property")): own.get("value") for own in mappings(arguments.get("customProperties"))
        }
        bounds = {"minimum": custom.get("min"), "maximum": custom.get("max")}
        rules += take_rules(bounds, table.column(column).get("type"))
        table.notices += [f"{column}: min and max are taken to be allowed values themselves."] * bool(rules)
    elif metric == "invalidValues":
        values = [value for value in texts(arguments.get("validValues")) if value]
        rules += [("allowed_value", values)] * bool(values)
        rules += take_rules({"pattern": arguments.get("pattern")}, None)
    return rules


def _thresholds(given: Tree) -> Thresholds:
    def number(text: Any) -> Decimal:
        if not NUMBER.fullmatch(plain := str(text).replace("_", "")):
            raise _LeftOutError(f"its threshold {text} is no number")
        return Decimal(plain)

    limits: Thresholds = [(sign, number(given[key])) for key, sign in _SIGNS.items() if key in given]
    for key in ("mustBeBetween", "mustNotBeBetween"):
        if key in given:
            if len(ends := texts(given[key])) != 2:
                raise _LeftOutError(f"{key} needs two numbers")
            low, high = map(number, ends)
            limits += [(">", low), ("<", high)] if key == "mustBeBetween" else [("outside", (low, high))]
    return limits


def _tolerance(limits: Thresholds, unit: str) -> str | None:
    """Empty if no row may fail, and None if no tolerance says the same."""
    (sign, most), *others = limits
    if sign == "<" and unit == "rows":
        sign, most = "<=", Decimal(math.ceil(most) - 1)
    if others or not (sign == "<=" or (sign, most) == ("=", 0)) or most < 0:
        return None
    if unit == "percent":
        return f"{min(most, Decimal(100)):f}%" if most else ""
    return str(int(most) or "")


def _compared(figure: str, limits: Thresholds, scale: str = "") -> str:
    return " AND ".join(
        f"({figure} <= {n[0]:f}{scale} OR {figure} >= {n[1]:f}{scale})"
        if sign == "outside"
        else f"{figure} {sign} {n:f}{scale}"
        for sign, n in limits
    )


def _row_count(limits: Thresholds, table: Table, grade: Tree) -> None:
    if not limits:
        raise _LeftOutError("it has no threshold")
    if any(sign in ("<>", "outside") for sign, _ in limits):
        return table.rule(check=_compared("COUNT(*)", limits), **grade)
    lows = [math.floor(n) + 1 if sign == ">" else math.ceil(n) for sign, n in limits if "<" not in sign]
    highs = [math.ceil(n) - 1 if sign == "<" else math.floor(n) for sign, n in limits if ">" not in sign]
    return table.rule(rows=[max([0, *lows]), min(highs, default=None)], **grade)
