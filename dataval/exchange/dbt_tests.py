"""What each of dbt's generic tests asks for, as a rule whose conditions are still the warehouse's SQL."""

import re
from dataclasses import dataclass
from typing import Any

from dataval.exchange.sql_statements import UnreadableError
from dataval.rules.expressions.syntax import name_in_sql, text_in_sql
from dataval.schema.edits import Tree

NUMBER = re.compile(r"-?\d+(\.\d+)?")
_FIGURES = {
    "min": "MIN({})",
    "max": "MAX({})",
    "sum": "SUM({})",
    "mean": "AVG({})",
    "median": "MEDIAN({})",
    "stdev": "STDDEV({})",
    "unique_value_count": "COUNT(DISTINCT {})",
    "proportion_of_unique_values": "COUNT(DISTINCT {0}) * 1.0 / NULLIF(COUNT({0}), 0)",
}


def is_true(value: Any) -> bool:
    return str(value).lower() in ("true", "yes", "on", "1")


def is_jinja(value: Any) -> bool:
    return isinstance(value, str) and ("{{" in value or "{%" in value)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def plain(value: Any) -> str:
    """Text without Jinja. A template that only quotes a name gives that name, whatever the warehouse."""
    if not isinstance(value, str):
        raise UnreadableError("one of its arguments is missing, or is not a single value")
    value = re.sub(r"""\{\{\s*(?:adapter\.quote|quote_column)\(['"](\w+)['"]\)\s*\}\}""", r'"\1"', value)
    value = re.sub(
        r"""\{\{\s*'["\[`]?(\w+)["\]`]?' if [^{}]* else '["\[`]?\1["\]`]?'\s*\}\}""", r'"\1"', value
    )
    if is_jinja(value):
        raise UnreadableError("it needs Jinja, which is not run")
    return str(value)


def table_named(call: Any) -> str:
    """That of `ref('orders')` or `source('shop', 'orders')`."""
    found = re.fullmatch(r"[{\s]*(?:ref|source)\((.*)\)[}\s]*", str(call), re.S)
    names = re.findall(r"""(?:^|,)\s*['"]([^'"]+)['"]\s*(?=,|$)""", found[1]) if found else []
    return names[-1] if names else plain(call).split(".")[-1]


@dataclass
class Test:
    name: str
    """Without its package."""
    given: Tree
    """Its arguments and its config, wherever they were written."""

    def text(self, key: str) -> str:
        return plain(self.given.get(key))

    def sql(self, key: str) -> str:
        return self._bracketed(self.text(key))

    def each(self, *keys: str) -> list[str]:
        if is_jinja(found := next((self.given[key] for key in keys if self.given.get(key)), None)):
            plain(found)
        return [plain(item) for item in as_list(found)]

    def terms(self, *keys: str) -> list[str]:
        return [self._bracketed(item) for item in self.each(*keys)]

    @staticmethod
    def _bracketed(text: str) -> str:
        text = text.strip()
        return name_in_sql(text) if text.isidentifier() and text.lower() != "current_date" else f"({text})"

    def flag(self, key: str, usual: bool = False) -> bool:
        return usual if self.given.get(key) is None else is_true(self.text(key))

    @property
    def column(self) -> str:
        return self.sql("column_name")

    def values(self, key: str) -> list[str]:
        is_quoted = self.flag("quote", True) and self.flag("quote_values", True)
        # dbt writes a null as the text 'None', which nobody means.
        values = Test("", {key: [item for item in as_list(self.given.get(key)) if item is not None]}).each(
            key
        )
        if not values:
            raise UnreadableError("it lists no values")
        return [text_in_sql(value) if is_quoted else value for value in values]

    def between(self, subject: str) -> str:
        equal = "=" * (self.flag("inclusive", True) and not self.flag("strictly"))
        signs = {"min_value": ">", "max_value": "<"}
        parts = [
            f"{subject} {sign}{equal} {self.sql(key)}"
            for key, sign in signs.items()
            if self.given.get(key) is not None
        ]
        if not parts:
            raise UnreadableError("it has no bounds")
        return " AND ".join(parts)


def rule_of(test: Test) -> Tree:
    """`expect_column_values_to_be_null` is matched as `values_to_be_null`."""
    name = re.sub("^expect_(column_)?", "", test.name.lower())
    for find in (_on_keys, _on_rows, _on_figures, _on_neighbours):
        if found := find(name, test):
            return {"check": found} if isinstance(found, str) else found
    raise UnreadableError("dataval has no rule for this test")


def _on_keys(name: str, test: Test) -> Tree | None:
    match name:
        case "unique" | "unique_where" | "values_to_be_unique":
            return {"unique": [test.column]}
        case "unique_combination_of_columns":
            return {"grouped": test.terms("combination_of_columns")}
        case "compound_columns_to_be_unique":
            columns = test.terms("column_list")
            skips_any = test.given.get("ignore_row_if") == "any_value_is_missing"
            return {"unique" if skips_any else "together": columns}
        case "relationships" | "relationships_where":
            if test.given.get("to_condition") not in (None, "1=1"):
                raise UnreadableError("a reference cannot choose among the other table's rows")
            to, key = table_named(test.given.get("to")), test.text("field").strip('"`')
            return {"references": [test.column], "table": to, "key": [key]}
        case "functional_dependency":
            return {"check": f"COUNT(DISTINCT {test.column}) <= 1", "per": test.terms("depends_on")}
    return None


def _on_rows(name: str, test: Test) -> str | None:
    no = "NOT " * ("not_" in name)
    match name:
        case "not_null" | "not_null_where" | "values_to_not_be_null" | "values_to_be_null":
            return f"{test.column} IS {no}NULL"
        case "accepted_values" | "not_accepted_values":
            return f"{test.column} {no}IN ({', '.join(test.values('values'))})"
        case "values_to_be_in_set" | "values_to_not_be_in_set" | "distinct_values_to_be_in_set":
            return f"{test.column} {no}IN ({', '.join(test.values('value_set'))})"
        case "accepted_range" | "values_to_be_between":
            return test.between(test.column)
        case "value_lengths_to_be_between":
            return test.between(f"LENGTH({test.column})")
        case "value_lengths_to_equal":
            return f"LENGTH({test.column}) = {test.sql('value')}"
        case "not_empty_string":
            return f"{'TRIM' * test.flag('trim_whitespace', True)}({test.column}) <> ''"
        case "expression_is_true":
            return f"{test.column if test.given.get('column_name') else ''} {test.text('expression')}"
        case "pair_values_a_to_be_greater_than_b":
            return f"{test.sql('column_A')} >{'=' * test.flag('or_equal')} {test.sql('column_B')}"
        case "pair_values_to_be_equal":
            return f"{test.sql('column_A')} = {test.sql('column_B')}"
        case "select_column_values_to_be_unique_within_record":
            terms = test.terms("column_list")
            return " AND ".join(f"{a} <> {b}" for at, a in enumerate(terms) for b in terms[at + 1 :])
    if found := re.fullmatch("values_to_(?:not_)?match_(regex|like_pattern)(_list)?", name):
        patterns = test.each(found[1] + (found[2] or ""))
        joint = " AND " if test.given.get("match_on") == "all" else " OR "
        if found[1] == "like_pattern":
            return joint.join(f"{test.column} {no}LIKE {text_in_sql(pattern)}" for pattern in patterns)
        flags = "(?i)" * ("i" in str(test.given.get("flags") or ""))
        if not test.flag("is_raw"):
            # A warehouse that takes backslashes as escapes needs them doubled.
            patterns = [re.sub(r"\\\\(?=[dDwWsSb.])", r"\\", pattern) for pattern in patterns]
        return joint.join(f"{no}REGEXP_LIKE({test.column}, {text_in_sql(flags + p)})" for p in patterns)
    return None


def _on_figures(name: str, test: Test) -> Tree | str | None:
    signs = {"equal": "=", "be_greater_than": ">", "be_less_than": "<"}
    figure = name.removesuffix("_to_be_between")
    if figure in _FIGURES:
        return test.between(_FIGURES[figure].format(test.column))
    if (sign := name.removeprefix("distinct_count_to_")) in signs:
        return f"COUNT(DISTINCT {test.column}) {signs[sign]} {test.sql('value')}"
    match name:
        case "table_row_count_to_be_between":
            step = test.flag("strictly")
            ends = (("min_value", step), ("max_value", -step))
            return {"rows": [test.given.get(key) and int(test.text(key)) + by for key, by in ends]}
        case "table_row_count_to_equal":
            return {"rows": [test.text("value")] * 2}
        case "at_least_one":
            return f"COUNT({test.column}) > 0"
        case "not_constant":
            return f"COUNT(DISTINCT {test.column}) <> 1"
        case "not_null_proportion":
            most = test.sql("at_most") if test.given.get("at_most") else 1
            return f"COUNT({test.column}) * 1.0 / COUNT(*) BETWEEN {test.sql('at_least')} AND {most}"
        case "multicolumn_sum_to_equal":
            return (
                " + ".join(f"SUM({term})" for term in test.terms("column_list"))
                + f" = {test.sql('sum_total')}"
            )
        case "distinct_values_to_contain_set" | "distinct_values_to_equal_set":
            values = list(dict.fromkeys(test.values("value_set")))
            found = f"COUNT(DISTINCT CASE WHEN {test.column} IN ({', '.join(values)}) THEN {test.column} END)"
            only = f" AND COUNT(DISTINCT {test.column}) = {len(values)}" * ("equal" in name)
            return f"{found} = {len(values)}{only}"
        case "equal_rowcount" | "fewer_rows_than" | "table_row_count_to_equal_other_table":
            if any(test.given.get(key) for key in ("group_by", "group_by_columns", "compare_row_condition")):
                raise UnreadableError("only whole tables can be compared")
            other = name_in_sql(table_named(test.given.get("compare_model")))
            factor = f" * {test.sql('factor')}" if test.given.get("factor") else ""
            return {"as_it_is": f"COUNT(*) {'<' if 'fewer' in name else '='} COUNT({other}.*){factor}"}
    return None


def _on_neighbours(name: str, test: Test) -> Tree | None:
    match name:
        case "values_to_be_increasing" | "values_to_be_decreasing":
            sign = (">" if "increasing" in name else "<") + "=" * (not test.flag("strictly", True))
            order = test.terms("sort_column", "column_name")
            return {"check": f"{test.column} {sign} LAG({test.column})", "order_by": order}
        case "sequential_values":
            step = test.text("interval") if test.given.get("interval") else "1"
            step = f"INTERVAL '{step} {test.text('datepart')}'" if test.given.get("datepart") else step
            return {"check": f"{test.column} = LAG({test.column}) + {step}", "order_by": [test.column]}
        case "mutually_exclusive_ranges":
            low, high = test.sql("lower_bound_column"), test.sql("upper_bound_column")
            gap = {"not_allowed": "=", "required": "<"}.get(str(test.given.get("gaps")), "<=")
            own = f"COALESCE({low} <{'=' * test.flag('zero_length_range_allowed')} {high}, FALSE)"
            per = [part.strip() for text in test.each("partition_by") for part in text.split(",")]
            return {"check": f"{own} AND {high} {gap} LEAD({low})", "order_by": [low, high], "per": per}
    return None
