"""Common checks across rows and tables, as the form builds them: SQL with a few blanks to fill in."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from dataval.parsing import MOMENTS, NUMBERS, ColumnType
from dataval.rules.expressions.syntax import name_in_sql

_NAME = r'[A-Za-z_]\w*|"(?:[^"]|"")+"'
_ORDERED: tuple[ColumnType, ...] = (*NUMBERS, *MOMENTS, "duration")
_SIGNS = {"exactly": "=", "at least": ">=", "at most": "<=", "more than": ">", "less than": "<", "not": "<>"}


@dataclass(frozen=True)
class Blank:
    label: str
    kind: str = "column"
    """A `column` of this table, a `table`, that table's `other` column, a `number`, or a `choice`."""
    types: tuple[ColumnType, ...] | None = None
    choices: Mapping[str, str] = field(default_factory=dict)
    """Their SQL, by their words."""
    default: str | None = None

    def sql(self, value: str) -> str:
        return value if self.kind == "number" else self.choices.get(value) or name_in_sql(value)

    @property
    def pattern(self) -> str:
        return r"[0-9]+(?:\.[0-9]+)?" if self.kind == "number" else "|".join(self.choices.values()) or _NAME

    def value(self, sql: str) -> str:
        words = {sign: words for words, sign in self.choices.items()}
        return words.get(sql) or (sql[1:-1].replace('""', '"') if sql.startswith('"') else sql)


@dataclass(frozen=True)
class Recipe:
    label: str
    help: str
    template: str
    blanks: Mapping[str, Blank]
    keys: tuple[str, ...] = ("per",)
    """The rule's other keys that its author may set."""
    ordered_by: str | None = None
    """The blank whose column is the rule's `order_by`."""

    def filled(self, values: Mapping[str, str]) -> str | None:
        """None while a blank is empty."""
        if not all(values.get(name) for name in self.blanks):
            return None
        return self.template.format(**{name: blank.sql(values[name]) for name, blank in self.blanks.items()})

    def values_in(self, sql: str) -> dict[str, str] | None:
        """What the blanks were filled with, if the SQL is this recipe's."""
        pattern = re.escape(self.template)
        for name, blank in self.blanks.items():
            hole = re.escape(f"{{{name}}}")
            pattern = pattern.replace(hole, f"(?P<{name}>{blank.pattern})", 1).replace(hole, f"(?P={name})")
        found = re.fullmatch(pattern, sql)
        return {name: blank.value(found[name]) for name, blank in self.blanks.items()} if found else None


def _choice(label: str, choices: Mapping[str, str]) -> Blank:
    return Blank(label, "choice", choices=choices, default=next(iter(choices)))


_OTHER = {"table": Blank("Table", "table"), "other": Blank("Its column", "other")}
RECIPES = (
    Recipe(
        "Increasing",
        "Each value is held against the one before it. Empty cells are not compared.",
        "{column} {sign} LAG({column})",
        {
            "column": Blank("Column", types=_ORDERED),
            "sign": _choice("Each value is", {"greater": ">", "no less": ">="}),
        },
        ("per", "order_by"),
    ),
    Recipe(
        "No gaps",
        "In order, the numbers or dates follow one another in even steps.",
        "{column} = LAG({column}) + {step}",
        {"column": Blank("Column", types=(*NUMBERS, "date")), "step": Blank("Step", "number", default="1")},
        ordered_by="column",
    ),
    Recipe(
        "No overlaps",
        "No period starts before the one before it has ended.",
        "{start} {sign} LAG({end})",
        {
            "start": Blank("Start", types=_ORDERED),
            "end": Blank("End", types=_ORDERED),
            "sign": _choice("The next starts", {"at that end or later": ">=", "after that end": ">"}),
        },
        ordered_by="start",
    ),
    Recipe(
        "Freshness",
        "The latest date is no older than this.",
        "MAX({column}) >= CURRENT_DATE - {days}",
        {
            "column": Blank("Column", types=("date", "datetime")),
            "days": Blank("Days ago, at most", "number", default="1"),
        },
    ),
    Recipe(
        "Share filled",
        "At least this share of the rows has a value.",
        "100 * COUNT({column}) >= {share} * COUNT(*)",
        {"column": Blank("Column"), "share": Blank("Per cent, at least", "number", default="90")},
    ),
    Recipe(
        "Number of distinct values",
        "Empty cells do not count.",
        "COUNT(DISTINCT {column}) {sign} {count}",
        {
            "column": Blank("Column"),
            "sign": _choice("Has", _SIGNS),
            "count": Blank("Distinct values", "number"),
        },
    ),
    Recipe(
        "Outliers",
        "A value fails if it lies further from the mean than this.",
        "ABS({column} - AVG({column})) <= {width} * STDDEV({column})",
        {
            "column": Blank("Column", types=NUMBERS),
            "width": Blank("Standard deviations", "number", default="3"),
        },
    ),
    Recipe(
        "A value from another table",
        "Each row is held against the row that it refers to. That takes a reference to the table.",
        "{column} {sign} {table}.{other}",
        {"column": Blank("Column"), "sign": _choice("Is", _SIGNS), **_OTHER},
        (),
    ),
    Recipe(
        "Total of the rows referred to",
        "Each row is held against the sum of the rows that it refers to. That takes a reference.",
        "{column} {sign} SUM({table}.{other})",
        {"column": Blank("Column", types=NUMBERS), "sign": _choice("Is", _SIGNS), **_OTHER},
        (),
    ),
    Recipe(
        "Total against another table",
        "The sums of two columns. Without a reference to the other table, all of its rows count.",
        "SUM({column}) {sign} SUM({table}.{other})",
        {"column": Blank("Column", types=NUMBERS), "sign": _choice("Adds up to", _SIGNS), **_OTHER},
    ),
)


def recipe_of(sql: str, order_by: list[str]) -> tuple[Recipe, dict[str, str]] | None:
    for recipe in RECIPES:
        values = recipe.values_in(sql)
        if values and (recipe.ordered_by is None or order_by == [values[recipe.ordered_by]]):
            return recipe, values
    return None
