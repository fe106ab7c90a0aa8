"""Tables from the YAML of a dbt project. Jinja is never run."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from dataval.exchange.dbt_terms import column_for, condition, guess_types
from dataval.exchange.dbt_tests import Test, as_list, is_jinja, is_true, plain, rule_of, table_named
from dataval.exchange.form import Definitions, Table
from dataval.exchange.sql_conditions import add_check, add_key_with_equal_nulls, own_name
from dataval.exchange.sql_statements import UnreadableError
from dataval.exchange.sql_types import keys_of_type
from dataval.exchange.stand_ins import links, standing_in
from dataval.rules.expressions.syntax import name_in_sql
from dataval.schema.edits import Tree

_SECTIONS = ("models", "sources", "seeds", "snapshots")


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and any(_named(document.get(key)) for key in _SECTIONS)


def read(document: Any, into: Definitions) -> None:
    with standing_in(into):
        _read_models(document, into)
        for table, link in links(into) * 2:  # Twice, for a type that one reference hands to the next.
            if (target := into.tables.get(link.get("table", table.name))) and target.columns:
                _join(table, link, target)


def _join(table: Table, link: Tree, target: Table) -> None:
    """A model need not list the column that another refers to, and both ends need the same type."""
    link["key"] = [own_name(name, target) for name in link["key"]]
    for own, key in zip(link["columns"], link["key"], strict=False):
        ends = table.column(own), target.column(key)
        if kind := ends[0].get("type") or ends[1].get("type"):
            for end in ends:
                end.setdefault("type", kind)


def _read_models(document: Any, into: Definitions) -> None:
    for section in _SECTIONS:
        for item in _named(_mapping(document).get(section)):
            for model in _named(item.get("tables")) if section == "sources" else [item]:
                name = model["name"]
                if name in into.tables and into.tables[name].columns:
                    # A source and the model made from it often share a name, but not their rules.
                    name = f"{item['name'] if section == 'sources' else section}_{name}"
                    into.notices.append(f"A second table named {model['name']} is called {name}.")
                _read_model(model, into.table(name))


def _mapping(value: Any) -> Tree:
    return value if isinstance(value, dict) else {}


def _named(items: Any) -> list[Tree]:
    items = items if isinstance(items, list) else []
    return [item for item in items if isinstance(_mapping(item).get("name"), str)]


def _description(item: Tree) -> str | None:
    text = item.get("description")
    return text.strip() if isinstance(text, str) and not is_jinja(text) else None


@contextmanager
def _attempt(table: Table, test: Test) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        why = str(error) if isinstance(error, UnreadableError) else "its arguments cannot be read"
        column = str(test.given.get("column_name") or "").strip('"')
        table.leave_out(f"{column}, {test.name}" if column else test.name, why)


def _read_model(model: Tree, table: Table) -> None:
    table.settings |= {"description": text} if (text := _description(model)) else {}
    types = _mapping(_mapping(model.get("config")).get("column_types"))
    tests = []
    for column in _named(model.get("columns")):
        with _attempt(table, Test(f"the column {column['name']}", {})):
            name = plain(column["name"]).strip('"`')
            table.column(name, description=_description(column))
            types = types | ({name: column["data_type"]} if column.get("data_type") else {})
            tests += _tests(column, name_in_sql(name))
    for name, written in types.items():
        with _attempt(table, Test(f"the type {written}", {"column_name": name})):
            _set_type(table, own_name(name, table), [plain(written)])
    tests += _tests(model, None)
    for key in ("versions", "freshness"):
        if model.get(key) or _mapping(model.get("config")).get(key):
            table.leave_out(f"its {key}")
    if unsure := sum(is_jinja(test.given.get("enabled")) for test in tests):
        table.notices.append(f"Tests that Jinja switches on or off are taken as on ({unsure}).")
    rules: list[tuple[Test, Tree]] = []
    for test in tests:
        if is_jinja(enabled := test.given.get("enabled") or "true") or is_true(enabled):
            with _attempt(table, test):
                rules += [] if _shapes(test, table) else [(test, _with_config(test, rule_of(test)))]
    guessed: list[str] = []
    for _, rule in rules * 2:  # A column can take its type from one that a later test types.
        for text in filter(None, [rule.get("check"), rule.get("when"), *rule.get("per", ())]):
            with suppress(UnreadableError):
                guessed += guess_types(text, table)
    if guessed:
        table.notices.append(f"Types taken from the tests, to be confirmed: {', '.join(guessed)}.")
    # Whether a key needs a `when` depends on which of its parts may be missing.
    for test, rule in sorted(rules, key=lambda pair: "check" not in pair[1]):
        known = set(table.columns)
        with _attempt(table, test):
            try:
                _add(rule, _grade(test, table), table)
            except UnreadableError:
                table.columns = {name: keys for name, keys in table.columns.items() if name in known}
                raise


def _tests(item: Tree, column: str | None) -> list[Test]:
    tests = []
    for entry in as_list(item.get("tests")) + as_list(item.get("data_tests")):
        if "test_name" in _mapping(entry):
            name, given = entry["test_name"], entry
        else:
            name, given = next(iter(entry.items())) if _mapping(entry) else (entry, {})
            given = {k: v for k, v in _mapping(entry).items() if k != name} | _mapping(given)
        given = given | _mapping(given.get("arguments")) | _mapping(given.get("config"))
        package, _, short = str(name).rpartition(".")
        is_known = package in ("", "dbt", "dbt_utils", "dbt_expectations")
        tests.append(Test(short if is_known else str(name), {"column_name": column} | given))
    for given in map(_mapping, as_list(item.get("constraints"))):
        columns = given.get("columns") or column
        tests.append(Test(f"constraint {given.get('type')}", given | {"columns": columns}))
        if given.get("type") in ("not_null", "primary_key"):
            tests += [Test("not_null", {"column_name": name}) for name in as_list(columns)]
        if given.get("type") == "check":
            tests.append(Test("expression_is_true", given))
        if given.get("type") in ("unique", "primary_key"):
            keys = {"column_list": columns, "ignore_row_if": "any_value_is_missing"}
            tests.append(Test("compound_columns_to_be_unique", keys))
    return tests


def _set_type(table: Table, name: str, written: list[str]) -> None:
    found = [keys_of_type(text, "duckdb") or {} for text in written]
    kinds = {keys.get("type") for keys in found}
    for widest, *others in (("float", "decimal", "integer"), ("decimal", "integer"), ("datetime", "date")):
        kinds = {widest} if widest in kinds and kinds <= {widest, *others} else kinds
    if len(kinds) != 1 or None in kinds:
        table.column(name)
        raise UnreadableError(f"no one type of dataval's stands for {', '.join(written)}")
    # How wide a type is depends on the warehouse, which the file does not name.
    table.column(name, type=kinds.pop())


def _shapes(test: Test, table: Table) -> bool:
    """Apply a test that is about the columns themselves, and say whether it was one."""
    match test.name.removeprefix("expect_"):
        case "column_to_exist":
            column_for(test.column, table)
        case (
            "table_columns_to_contain_set"
            | "table_columns_to_match_set"
            | "table_columns_to_match_ordered_list"
        ):
            for name in test.each("column_list"):
                table.column(own_name(name, table))
            if "match" in test.name:
                table.settings["extra_columns"] = "warn" if _is_warning(test) else "error"
            if "ordered" in test.name:
                table.leave_out("the order of the columns")
        case "column_values_to_be_of_type" | "column_values_to_be_in_type_list":
            _set_type(table, column_for(test.column, table), test.each("column_type", "column_type_list"))
        case "constraint foreign_key":
            target, _, key = str(test.given.get("to") or test.given.get("expression")).rpartition("(")
            keys = test.each("to_columns") or [part.strip() for part in key.strip(") ").split(",")]
            columns = [column_for(term, table) for term in test.terms("columns")]
            table.reference(columns, table_named(test.given.get("to") or target.strip()), keys)
        case "constraint not_null" | "constraint primary_key" | "constraint unique" | "constraint check":
            pass  # `_tests` has added the tests that say the same.
        case _:
            return False
    if _is_warning(test):
        notice = (
            "A column that is absent or of another type is an error here, even where its test only warns."
        )
        table.notices += [notice] * (notice not in table.notices)
    return True


def _with_config(test: Test, rule: Tree) -> Tree:
    filters = test.terms("where") + test.terms("row_condition", "condition", "from_condition")
    when = " AND ".join(text for text in filters if text != "(1=1)")
    return {"when": when, "per": test.terms("group_by", "group_by_columns")} | rule


def _is_warning(test: Test) -> bool:
    return str(test.given.get("severity")).lower() == "warn"


def _grade(test: Test, table: Table) -> Tree:
    if is_jinja(test.given.get("severity")):
        table.leave_out(f"the severity of {test.name}", "it needs Jinja, so the rule is an error")
    grade = {"severity": "warning"} if _is_warning(test) else {}
    key = "warn_if" if grade else "error_if"
    if (limit := str(test.given.get(key) or ">0").replace(" ", "")) not in (">0", "!=0", ">=1"):
        count = limit.lstrip(">=")
        # Only these tests count failing rows, as a tolerance does. Others count values or groups.
        counts_rows = test.name in ("not_null", "relationships", "expression_is_true", "accepted_range")
        if counts_rows and not grade and limit[0] == ">" and count.isdecimal():
            return {"tolerance": str(int(count) - ("=" in limit))}
        table.leave_out(f"{key} ({limit}) of {test.name}", "one failure is enough here")
    return grade


def _add(rule: Tree, grade: Tree, table: Table) -> None:
    when = condition(rule["when"], table) if rule["when"] else None
    lists = ("per", "order_by", "unique", "grouped", "together", "references")
    named = {key: [column_for(term, table) for term in rule.get(key, ())] for key in lists}
    scope = {"when": when, "per": named["per"], "order_by": named["order_by"]}
    if "check" in rule and not any(scope.values()):
        add_check(table, condition(rule["check"], table), **grade)
    elif "check" in rule or "as_it_is" in rule:
        table.rule(check=rule.get("as_it_is") or condition(rule["check"], table), **scope, **grade)
    elif "rows" in rule:
        table.rule(rows=rule["rows"], **scope, **grade)
    elif named["references"]:
        table.reference(named["references"], rule["table"], rule["key"], when=when, **grade)
    elif named["grouped"]:
        add_key_with_equal_nulls(table, named["grouped"], when, **grade)
    elif named["together"]:
        table.rule(unique=named["together"], when=when, **grade)
    elif named["unique"]:
        table.key(named["unique"], when=when, **grade)
    else:
        raise UnreadableError("it names no columns")
