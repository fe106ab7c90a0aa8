"""Random schemas that use every key, with tables of awkward cells, in several formats."""

import io
import json
from dataclasses import dataclass, field
from datetime import date

import polars as pl
from hypothesis import settings
from hypothesis import strategies as st

import dataval
from dataval.schema.checks import applies_to_type
from tests.tables import as_csv, as_xlsx

NUMBERS = [
    *("7", "0", "-3", "12", "1.234", "1,234", "2.000", "2,5", "1.5", "0.1250", "1,234.5", "1.234,5"),
    *("5%", "€5", "$5", "(3)", " 7", "7\u200b", '="12"', "NA", "7 kg"),
]
DATES = [
    *("2024-01-05", "2024-04-03", "03/04/2024", "05/05/2024", "25/12/2024", "12/25/2024", "03.04.2024"),
    *("12.25.2024", "45000", " 2024-01-05", "null", "2024-01-05 10:00:00"),
]
TEXTS = [
    *("ab", "AB", "a", "NA", "007", "1.10", " ab", "ab\ufeff", "\u200b", "é", "e\u0301", '="007"', "7 kg"),
    *("a@b.org", "=1+1", "'=1+1", "a, b"),
]
CELLS = {
    **dict.fromkeys(("string", None), TEXTS),
    **dict.fromkeys(("integer", "float", "decimal"), NUMBERS),
    "boolean": ["yes", "N", "TRUE", "0", " t", "none"],
    "date": DATES,
    "datetime": [*DATES, "2024-01-05 10:00:00Z"],
    "time": ["13:30", "1:30 PM", "09:00:00", "25:00"],
    "duration": ["37:30", "0:05:30", "PT1H30M", "5:61", " 9:00"],
}
ANY_COLUMN = ["", "", "x", "?", "#REF!"]
NATIVES = {
    **dict.fromkeys(("integer", "float", "decimal"), (7, 1.234, 1.5)),
    **dict.fromkeys(("date", "datetime"), (date(2024, 3, 4),)),
}
LITERALS = {
    **dict.fromkeys(("string", None), ("a", "ab", "e\u0301")),
    **dict.fromkeys(("integer", "float", "decimal"), ("0", "7", "1234")),
    **dict.fromkeys(("date", "datetime"), ("2024-01-05", "2024-03-04", "2024-04-03")),
    "boolean": ("false", "true"),
    "time": ("09:00", "13:30"),
    "duration": ("1:30", "9:00"),
}


def one_of(*values):
    return st.sampled_from(values)


GRADE_KEYS = {
    "severity": one_of("error", "warning"),
    "tolerance": one_of("1", "50%"),
    "message": st.just("Ask Ann"),
}
READ_KEYS = {
    "decimal_mark": one_of(".", ","),
    "day_first": st.booleans(),
    "missing": st.just(["?"]),
    "sheet": st.just("Rows"),
    "header_row": one_of(1, 3),
    "footer_rows": st.just(1),
    "footer_from": st.just("^End"),
    "delimiter": one_of(",", ";", "|"),
    "encoding": one_of("utf-8", "utf-16"),
    "pad_short_rows": st.just(True),
}
TOP_KEYS = {
    "name": st.just("Sales"),
    "description": st.just("What was sold"),
    "extra_columns": one_of("keep", "drop", "warn", "error"),
}


def setting_keys(name, kind):
    literal = one_of(*LITERALS[kind])
    return {
        "description": st.just("A column"),
        "optional": st.booleans(),
        "aliases": st.just([f"old {name}"]),
        "convert": st.booleans(),
        "severity": GRADE_KEYS["severity"],
        "tolerance": GRADE_KEYS["tolerance"],
        "trim": st.booleans(),
        "replace": one_of({"kg": ""}, {r"\.": ""}, {"b": "c", "%": ""}),
        "case": one_of("upper", "lower"),
        "map": st.dictionaries(
            one_of("x", "X", "e\u0301", "12"), literal | st.just(""), min_size=1, max_size=2
        ),
        "missing": one_of(["x"], ["0", "#REF!"], ["e\u0301"]),
        "default": literal,
        "date_format": one_of(["%d/%m/%Y"], ["excel", "%Y-%d-%m"]) if kind != "time" else st.just(["%H:%M"]),
        "decimal_mark": READ_KEYS["decimal_mark"],
        "round": one_of(0, 2),
        "drop": st.booleans(),
    }


def rule_keys(kind):
    literals = LITERALS[kind]
    some = st.lists(one_of(*literals), min_size=1, unique=True)
    values = {
        "nullable": st.booleans(),
        "unique": st.booleans(),
        "range": one_of([literals[0], literals[1]], [None, literals[1]], [literals[1], None]),
        "greater_than": one_of(*literals),
        "less_than": one_of(*literals),
        "allowed_value": some,
        "not_allowed_value": some,
        "regex": one_of("^[a-z]+$", "e\u0301"),
        "not_regex": st.just("[0-9]"),
        "length": one_of([2, 3], [None, 1]),
        "format": st.just("email"),
    }
    return {key: value | some_of(GRADE_KEYS, 2, value=value) for key, value in values.items()}


def table_rule_keys(columns):
    """For each kind of rule that these columns allow, its required keys and its optional ones."""
    names = list(columns)
    numbers = [name for name in names if columns[name].get("type") in ("integer", "float", "decimal")]
    texts = [name for name in names if columns[name].get("type") == "string"]
    condition = one_of(
        *(f"{name} IS {word}NULL" for name in names for word in ("", "NOT ")),
        *(f"{name} > 2" for name in numbers),
        *(f"{name} = 'e\u0301'" for name in texts),
    )
    references = one_of(
        *({"columns": [name], "table": "other", "key": [name]} for name in names),
        *(
            {"columns": [name], "key": [key]}
            for name in names
            for key in names
            if key != name and columns[key].get("type") == columns[name].get("type")
        ),
    )
    whole_table = {key: GRADE_KEYS[key] for key in ("severity", "message")}
    bounds = one_of([0, 7], [7, None], [None, 1.5])
    key = st.lists(one_of(*names), min_size=1, max_size=3, unique=True)
    kinds = {
        "check": ({"check": condition}, GRADE_KEYS | {"when": condition}),
        "unique": ({"unique": key}, GRADE_KEYS | {"when": condition}),
        "references": ({"references": references}, GRADE_KEYS),
        "rows": ({"rows": one_of([0, 3], [4, None])}, whole_table),
    }
    for kind in ("sum", "mean") if numbers else ():
        kinds[kind] = ({kind: bounds, "column": one_of(*numbers)}, whole_table)
    return kinds


@st.composite
def some_of(draw, strategies, most, **required):
    keys = draw(st.lists(one_of(*strategies), max_size=most, unique=True))
    return {
        key: draw(strategy) for key, strategy in ({key: strategies[key] for key in keys} | required).items()
    }


@st.composite
def columns_of(draw, name, kind):
    rules = {
        key: value for key, value in rule_keys(kind).items() if kind in ("string", None) or "regex" not in key
    }
    keys = draw(some_of(setting_keys(name, kind), 4)) | draw(some_of(rules, 2))
    return ({"type": kind} if kind else {}) | {
        key: value for key, value in keys.items() if applies_to_type(key, kind)
    }


@st.composite
def table_rules_of(draw, columns):
    kinds = st.one_of(
        some_of(optional, 2, **required) for required, optional in table_rule_keys(columns).values()
    )
    return [{"name": f"rule {n}", **rule} for n, rule in enumerate(draw(st.lists(kinds, max_size=3)))]


@dataclass
class Case:
    schema: dict
    cells: dict
    """By schema column, or "extra". A column that is not here is not in the file."""
    format: str
    """A delimiter, "xlsx" or "frame"."""
    other: dict = field(default_factory=dict)
    """The table that rules refer to."""

    @property
    def rows(self):
        return len(self.cells["id"])

    @property
    def first_row(self):
        return 1 if self.format == "frame" else self.schema["read"].get("header_row", 1) + 1

    def repeated(self, times):
        return Case(
            self.schema, {n: cells * times for n, cells in self.cells.items()}, self.format, self.other
        )

    def source(self):
        read, columns = self.schema["read"], self.schema["schema"]
        header = [columns.get(name, {}).get("aliases", [name])[0] for name in self.cells]
        if self.format == "frame":
            return pl.DataFrame(dict(zip(header, self.cells.values(), strict=True)))
        rows = [list(row) for row in zip(*self.cells.values(), strict=True)]
        if read.get("pad_short_rows") and rows[-1][-1] == "":
            rows[-1].pop()
        title = [["Sales"]] * (read.get("header_row", 1) - 1)
        footer = [["End of list"]] if read.keys() & {"footer_rows", "footer_from"} else []
        lines = [*title, header, *rows, *footer]
        if self.format == "xlsx":
            return io.BytesIO(as_xlsx(lines, "Rows"))
        return io.BytesIO(as_csv(lines, delimiter=self.format).encode(read.get("encoding", "utf-8")))

    def parsed_schema(self):
        return dataval.parse_schema(json.dumps(self.schema, ensure_ascii=False))

    def validate(self, source=None):
        tables = {"other": pl.DataFrame(self.other)}
        return dataval.validate(
            self.source() if source is None else source, self.parsed_schema(), tables=tables
        )


@st.composite
def cases(draw, kinds=tuple(CELLS), formats=(",", ";", "xlsx", "frame")):
    """The column `id` is filled, so that no row is blank."""
    form, rows = draw(one_of(*formats)), draw(st.integers(1, 8))
    read = draw(some_of(READ_KEYS, 2))
    if "footer_from" in read:
        read.pop("footer_rows", None)
    if form not in ("xlsx", "frame"):
        form = read.get("delimiter", form)
    columns, cells, other = {}, {"id": [f"r{n}" for n in range(rows)]}, {}
    for name in "abc"[: draw(st.integers(1, 3))]:
        kind = draw(one_of(*kinds))
        columns[name] = draw(columns_of(name, kind))
        texts = draw(st.lists(one_of(*CELLS[kind], *ANY_COLUMN), min_size=1, max_size=5))
        natives = (
            draw(st.lists(one_of(*NATIVES[kind]), max_size=2)) if form == "xlsx" and kind in NATIVES else []
        )
        if draw(st.integers(0, 2 if columns[name].get("optional") else 30)) != 1:
            cells[name] = draw(st.lists(one_of(*texts, *natives), min_size=rows, max_size=rows))
        other[name] = draw(st.lists(one_of(*texts), min_size=2, max_size=2))
    if draw(st.booleans()):
        cells["extra"] = [" 1"] * rows
    rules = draw(table_rules_of(columns))
    schema = {**draw(some_of(TOP_KEYS, 2)), "read": read, "schema": {"id": {}, **columns}, "rules": rules}
    return Case(schema, cells, form, other)


def examples(times):
    """Settings for a test that can afford this many times the usual number of examples."""
    return settings(max_examples=round(times * settings().max_examples))
