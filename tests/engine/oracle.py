"""What the docs say a run gives, worked out cell by cell and row by row in plain Python."""

import operator
import re
import unicodedata
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from enum import Enum
from fractions import Fraction


class Failed(Enum):
    CAST = "Cast"
    AMBIGUOUS = "Ambiguous"


@dataclass
class Expected:
    data: dict = field(default_factory=dict)
    findings: list = field(default_factory=list)
    """Each as its variable, check and severity."""
    failures: list = field(default_factory=list)
    """Each as its row's index, variable and check."""
    rejected: set = field(default_factory=set)
    changes: Counter = field(default_factory=Counter)
    messages: int = 0


def nfc(text):
    return unicodedata.normalize("NFC", text)


def trimmed(text):
    return nfc(text).strip(" \u200b\ufeff")


def cleaned(cell, keys, read, typed):
    """The cell after its clean-ups (a native value if none touched it), and the actions that changed it."""
    is_text, trim = keys.get("type", "string") == "string", keys.get("trim", not typed)
    spelled = nfc if trim else str
    text, actions = str(cell), []

    def step(action, result):
        nonlocal text
        if result != text and (typed or text):
            actions.append(action)
        text = result

    step("Trim", trimmed(text) if trim else text)
    step("Format", text if typed else re.sub('^="(.*)"$', r"\1", text))
    if (typed or text != "#REF!") and (is_text or isinstance(cell, str)):
        result = text
        for pattern, new in keys.get("replace", {}).items():
            result = re.sub(pattern, new, result)
        step("Replace", result.strip() if trim and not is_text else result)
        step("Case", getattr(text, keys["case"])() if "case" in keys else text)
    mapping = {spelled(old): spelled(new) for old, new in keys.get("map", {}).items()}
    step("Map", mapping.get(text, text))
    markers = [spelled(marker) for marker in (*keys.get("missing", ()), *read.get("missing", ()))]
    markers += [getattr(marker, keys["case"])() for marker in markers if "case" in keys]
    if text in ("", *markers) or (not is_text and text.upper() in ("NA", "NULL", "NONE")):
        step("Missing", None)
    if text == "#REF!" and not typed:
        return Failed.CAST, actions
    return (text if actions or text is None else cell), actions


def number_readings(cell):
    """Its value under each decimal mark that can read it, and its unit."""
    if not isinstance(cell, str):
        return dict.fromkeys(".,", Decimal(str(cell))), ""
    unit = "".join(set(cell) & set("%€$"))
    text = re.sub(r"^\((.*)\)$", r"-\1", cell.strip("%€$"))
    readings = {}
    for mark, group in (".,", ",."):
        if re.fullmatch(rf"-?(\d+|[1-9]\d?\d?([{group}]\d\d\d)+)([{mark}]\d+)?", text):
            readings[mark] = Decimal(text.replace(group, "").replace(mark, ".")) / (100 if unit == "%" else 1)
    return readings, unit


def numbers(cells, kind, stated, semicolons):
    known = [(readings, unit) for readings, unit in map(number_readings, cells) if readings]
    shown = {next(iter(readings)) for readings, _ in known if len(readings) == 1}
    has_bare = any(unit != "%" and any(readings.values()) for readings, unit in known)
    several_currencies = {"€", "$"} <= {unit for _, unit in known}

    def mark_of(cell, readings):
        if stated or len(set(readings.values())) == 1:
            return stated or next(iter(readings))
        if len(shown) == 1:
            return None if shown == {","} and "." in cell and not semicolons else next(iter(shown))
        return "." if not shown and not semicolons and ("," in cell) == (kind == "integer") else None

    def value_of(cell):
        readings, unit = number_readings(cell)
        if readings and (mark := mark_of(cell, readings)) is None:
            return Failed.AMBIGUOUS
        if not readings or mark not in readings:
            return Failed.CAST
        if has_bare if unit == "%" else unit and several_currencies:
            return Failed.AMBIGUOUS
        value = readings[mark]
        if kind == "integer":
            return int(value) if value == int(value) else Failed.CAST
        return float(value) if kind == "float" else value

    return list(map(value_of, cells))


def first_reading(text, formats):
    for form in formats:
        with suppress(ValueError, OverflowError):
            if form == "excel" and float(days := text.replace(",", ".")) >= 61 and text == text.strip():
                return datetime(1899, 12, 30) + timedelta(float(days))
            return datetime.strptime(text, form)
    return None


def moments(cells, kind, formats, day_first):
    def orders(cell):
        days, months = (
            first_reading(str(cell), [o.replace("/", s) for s in "/."]) for o in ("%d/%m/%Y", "%m/%d/%Y")
        )
        return {order: moment for order, moment in ((True, days), (False, months)) if moment}

    shown = [(next(iter(orders(cell))), cell) for cell in cells if len(orders(cell)) == 1]

    def moment_of(cell):
        if not isinstance(cell, str):
            return datetime(cell.year, cell.month, cell.day)
        if formats or not (readings := orders(cell)):
            iso = ["%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M:%S%z"]
            return (
                first_reading(cell, formats or iso)
                or first_reading(cell, [] if formats else ["%Y%m%d"] * (len(cell) == 8))
                or Failed.CAST
            )
        if day_first is not None:
            return readings.get(day_first, Failed.CAST)
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        if "." in cell:
            return Failed.AMBIGUOUS if any("." in c and not order for order, c in shown) else readings[True]
        return readings[shown[0][0]] if len({order for order, _ in shown}) == 1 else Failed.AMBIGUOUS

    found = list(map(moment_of, cells))
    zoned = any(isinstance(moment, datetime) and moment.tzinfo for moment in found)

    def value_of(moment):
        if isinstance(moment, Failed):
            return moment
        if kind == "date":
            return Failed.CAST if moment.hour else moment.date()
        return Failed.AMBIGUOUS if zoned and not moment.tzinfo else moment

    return list(map(value_of, found))


def parsed(cells, keys, read, semicolons=False):
    kind = keys.get("type", "string")
    if kind in ("integer", "float", "decimal"):
        return numbers(cells, kind, keys.get("decimal_mark", read.get("decimal_mark")), semicolons)
    if kind in ("date", "datetime"):
        return moments(cells, kind, keys.get("date_format"), read.get("day_first"))
    if kind == "duration":
        found = (
            re.fullmatch(r"(\d+):([0-5]\d)(?::([0-5]\d))?", cell.replace("PT1H30M", "1:30")) for cell in cells
        )
        return [
            timedelta(hours=int(m[1]), minutes=int(m[2]), seconds=int(m[3] or 0)) if m else Failed.CAST
            for m in found
        ]
    if kind == "time":
        times = (
            first_reading(cell, keys.get("date_format", ["%H:%M", "%H:%M:%S", "%I:%M %p"])) for cell in cells
        )
        return [moment.time() if moment else Failed.CAST for moment in times]
    truth = dict.fromkeys(["true", "t", "yes"], True) | dict.fromkeys(["false", "n", "0"], False)
    return [truth.get(cell.lower(), Failed.CAST) for cell in cells] if kind == "boolean" else cells


def literal(text, keys, composed):
    return parsed([nfc(text) if composed else text], {"type": keys.get("type", "string")}, {})[0]


def harmonized(cells, keys, read, form):
    """The column's values, and how often each action changed one."""
    typed = form == "frame"
    results = [cleaned(cell, keys, read, typed) for cell in cells]
    actions = Counter(action for _, done in results for action in done)
    due = [cell for cell, _ in results if cell is not None and cell is not Failed.CAST]
    each = iter(parsed(due, keys, read, form == ";"))
    values = [cell if cell is None or cell is Failed.CAST else next(each) for cell, _ in results]
    if "round" in keys:
        unit = Decimal(10) ** -keys["round"]
        rounded = [
            type(v)(Decimal(str(v)).quantize(unit, ROUND_HALF_UP)) if isinstance(v, float | Decimal) else v
            for v in values
        ]
        actions["Round"], values = sum(map(operator.ne, values, rounded)), rounded
    if "default" in keys:
        actions["Default"] = values.count(None)
        default = literal(keys["default"], keys, keys.get("trim", not typed))
        values = [default if value is None else value for value in values]
    return values, +actions


def plain(value):
    """Rules see a time with an offset as a plain UTC time."""
    return value.astimezone(UTC).replace(tzinfo=None) if getattr(value, "tzinfo", None) else value


def column_rules(values, keys, composed):
    """For each key its check, and whether a value keeps it."""
    counts = Counter(values)

    def typed(text):
        return literal(text, keys, composed)

    def within(value, low, high):
        return (low is None or low <= value) and (high is None or value <= high)

    return {
        "nullable": ("Missing Values", lambda value, _: True),
        "unique": ("Unique", lambda value, wanted: not wanted or counts[value] == 1),
        "range": ("Range", lambda value, bounds: within(value, *(b and typed(b) for b in bounds))),
        "greater_than": ("Range", lambda value, bound: value > typed(bound)),
        "less_than": ("Range", lambda value, bound: value < typed(bound)),
        "allowed_value": ("Allowed Values", lambda value, allowed: value in map(typed, allowed)),
        "not_allowed_value": ("Forbidden Values", lambda value, banned: value not in map(typed, banned)),
        "regex": ("Regex", lambda value, pattern: re.search(typed(pattern), value)),
        "not_regex": ("Forbidden Pattern", lambda value, pattern: not re.search(pattern, value)),
        "length": ("Length", lambda value, bounds: within(len(value), *bounds)),
        "format": ("Format", lambda value, _: re.fullmatch(r"\w+@\w+\.\w+", value)),
    }


class Oracle:
    def __init__(self, case):
        self.case, self.columns, self.read = case, case.schema["schema"], case.schema["read"]
        self.expected, self.values = Expected(), {}
        for name, keys in self.columns.items():
            self.column(name, keys)
        for rule in case.schema["rules"]:
            self.table_rule(rule)
        if "extra" in case.cells and (fate := case.schema.get("extra_columns", "keep")) != "drop":
            self.expected.data["extra"] = case.cells["extra"]
            if fate != "keep":
                self.whole("extra", "Extra Column", {"severity": "error" if fate == "error" else "warning"})

    def whole(self, variable, check, grade, rejects=False):
        self.expected.findings.append((variable, check, grade.get("severity", "error")))
        self.expected.messages += "message" in grade
        self.expected.rejected.update(range(self.case.rows) if rejects else ())

    def failing(self, variable, check, fails, grade, always_rejects=False):
        if not (rows := [row for row, failed in enumerate(fails) if failed]):
            return
        tolerance, is_error = grade.get("tolerance", "0"), grade.get("severity", "error") == "error"
        most = Fraction(int(tolerance[:-1]), 100) * self.case.rows if "%" in tolerance else int(tolerance)
        self.whole(variable, check, grade | ({"severity": "warning"} if len(rows) <= most else {}))
        self.expected.failures += [(row, variable, check) for row in rows]
        self.expected.rejected.update(rows if is_error or always_rejects else ())

    def composes(self, name):
        keys = self.columns[name]
        is_text = keys.get("type", "string") == "string"
        return name in self.case.cells and is_text and keys.get("trim", self.case.format != "frame")

    def column(self, name, keys):
        case, data = self.case, self.expected.data
        if name not in case.cells:
            data[name] = [None] * case.rows
            if not keys.get("optional"):
                return self.whole(name, "Existence", {}, rejects=True)
            self.expected.changes[name, "Absent"] = case.rows
            if "default" in keys:
                data[name] = [literal(keys["default"], keys, False)] * case.rows
            self.values[name] = data[name]
            return None
        if case.format == "frame" and keys.get("convert") is False and keys.get("type", "string") != "string":
            data[name] = case.cells[name]
            return self.whole(name, "Type", {}, rejects=True)

        values, actions = harmonized(case.cells[name], keys, self.read, case.format)
        self.expected.changes.update({(name, action): count for action, count in actions.items()})
        self.values[name] = values = list(map(plain, values))
        data[name] = [None if isinstance(value, Failed) else value for value in values]
        grade = {key: keys[key] for key in ("severity", "tolerance") if key in keys}
        for failure in Failed:
            self.failing(name, failure.value, (value is failure for value in values), grade, True)
        for key, (check, keeps) in column_rules(values, keys, self.composes(name)).items():
            if key in keys:
                rule = keys[key] if isinstance(keys[key], dict) else {"value": keys[key]}
                minds_empty = key == "nullable" and not rule["value"]
                fails = (
                    minds_empty if v is None else not isinstance(v, Failed) and not keeps(v, rule["value"])
                    for v in values
                )
                self.failing(name, check, fails, grade | rule)
        return None

    def table_rule(self, rule):
        target = rule.get("references", {})
        names = [
            *(rule[key][0] for key in ("check", "when") if key in rule),
            *rule.get("unique", ()),
            *rule.get("column", ()),
            *target.get("columns", ()),
            *target.get("key", ()),
        ]
        checks = {"check": "Rule", "unique": "Unique", "references": "Reference", "rows": "Row Count"}
        check = next((checks[key] for key in checks if key in rule), "Aggregate")
        if not set(names) <= self.values.keys():
            self.whole(rule["name"], check, {"severity": "warning"})
        elif check in ("Row Count", "Aggregate"):
            if not self.keeps_bounds(rule):
                self.whole(rule["name"], check, rule)
        elif target:
            self.failing(rule["name"], check, self.unknown(rule["name"], target), rule)
        else:
            self.failing(rule["name"], check, self.breaking(rule, names), rule)

    def keeps_bounds(self, rule):
        low, high = rule.get("rows") or rule.get("sum") or rule["mean"]
        figure = self.case.rows
        if "column" in rule:
            values = [
                Fraction(str(value)) for value in self.expected.data[rule["column"]] if value is not None
            ]
            if "mean" in rule and not values:
                return False
            figure = sum(values) / (len(values) if "mean" in rule else 1)
        return (low is None or low <= figure) and (high is None or figure <= high)

    def breaking(self, rule, names):
        def holds(sql, row):
            name, test, operand = sql.split(" ", 2)
            value = row[name]
            if test == "IS":
                return (value is None) == (operand == "NULL")
            text = nfc(operand[1:-1]) if any(map(self.composes, names)) else operand[1:-1]
            compare, other = (operator.gt, 2) if test == ">" else (operator.eq, text)
            return None if value is None else compare(value, other)

        rows = [{name: self.values[name][n] for name in names} for n in range(self.case.rows)]
        chosen = [
            not any(isinstance(value, Failed) for value in row.values())
            and ("when" not in rule or holds(rule["when"], row))
            for row in rows
        ]
        if "check" in rule:
            return [
                judged and holds(rule["check"], row) is False
                for row, judged in zip(rows, chosen, strict=True)
            ]
        keys = [
            judged and tuple(row[n] for n in rule["unique"]) for row, judged in zip(rows, chosen, strict=True)
        ]
        counts = Counter(keys)
        return [key and set(key) != {None} and counts[key] > 1 for key in keys]

    def unknown(self, title, target):
        name, key = target["columns"][0], target["key"][0]
        known = self.values[key]
        if "table" in target:
            keys = {k: v for k, v in self.columns[name].items() if k != "default"}
            keys |= {"trim": True} if self.composes(name) else {}
            readings = [
                harmonized(
                    self.case.other[key],
                    *({k: v for k, v in d.items() if k not in without} for d in (keys, self.read)),
                    "frame",
                )[0]
                for without in ((), ("date_format", "decimal_mark"))
            ]
            whole = [values for values in readings if not any(isinstance(v, Failed) for v in values)]
            known = list(map(plain, (whole or readings)[0]))
            if not whole:
                self.whole(title, "Reference", {"severity": "warning"})
        known = set(known)
        return [v is not None and not isinstance(v, Failed) and v not in known for v in self.values[name]]
