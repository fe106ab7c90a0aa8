"""A schema as CREATE TABLE statements, for its harmonized rows."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal

from dataval.exchange.sql_export_conditions import condition_in, literal, quoted
from dataval.exchange.sql_statements import UnreadableError
from dataval.parsing import parse_literals
from dataval.rules.base import Graded
from dataval.rules.column import ColumnRule
from dataval.rules.expressions.syntax import name_in_sql, text_in_sql
from dataval.rules.table import Reference, TableRule
from dataval.schema.model import Column, Schema

DIALECTS = ("postgres", "mysql", "sqlite", "tsql", "duckdb")
_TYPES = {
    "string": ("TEXT", "TEXT", "TEXT", "NVARCHAR(MAX)", "TEXT"),
    "integer": ("BIGINT", "BIGINT", "BIGINT", "BIGINT", "BIGINT"),
    "float": ("DOUBLE PRECISION", "DOUBLE", "REAL", "FLOAT", "DOUBLE"),
    "decimal": ("NUMERIC", "DECIMAL(38, 10)", "NUMERIC", "DECIMAL(38, 10)", "DECIMAL(38, 10)"),
    "boolean": ("BOOLEAN", "BOOLEAN", "BOOLEAN", "BIT", "BOOLEAN"),
    "date": ("DATE", "DATE", "DATE", "DATE", "DATE"),
    "datetime": ("TIMESTAMP", "DATETIME(6)", "TIMESTAMP", "DATETIME2", "TIMESTAMP"),
    "time": ("TIME", "TIME(6)", "TIME", "TIME", "TIME"),
    "duration": ("INTERVAL", "TIME(6)", "TEXT", "NVARCHAR(40)", "INTERVAL"),
}
# The usual collations of these two ignore capitals, which dataval does not.
_COLLATIONS = {"mysql": " COLLATE utf8mb4_bin", "tsql": " COLLATE Latin1_General_100_BIN2"}
_CLEAN_UPS = ("aliases", "replace", "case", "map", "missing", "default", "compute", "drop")
_KEY_LENGTH = 255
"""For text in a key, where a database cannot index text of any length."""


def export_sql(schema: Schema, dialect: str) -> tuple[str, list[str]]:
    """The statements, and what they leave out."""
    if dialect not in DIALECTS:
        raise ValueError(f"'{dialect}' is not a dialect. Choose from {', '.join(DIALECTS)}.")
    tables: dict[str, Schema] = dict(schema.tables) or {schema.name or "data": schema}
    writers = {name: _Writer(name, table, dialect) for name, table in tables.items()}
    for writer in writers.values():
        writer.constrain()
    done: list[_Writer] = []
    while waiting := [writer for writer in writers.values() if writer not in done]:
        known = {writer.name for writer in done}
        ready = (w for w in waiting if w.parents() & writers.keys() <= known | {w.name})
        done.append(writer := next(ready, waiting[0]))
        writer.refer(writers, known | {writer.name})
    text = [writer.statement() for writer in done] + [line for writer in done for line in writer.later]
    notices = [f"{w.name}: " * bool(schema.tables) + n for w in writers.values() for n in w.notices]
    return "\n\n".join(text) + "\n", notices


@dataclass(eq=False)
class _Writer:
    name: str
    table: Schema
    dialect: str
    required: set[str] = field(default_factory=set)
    keys: list[tuple[str, ...]] = field(default_factory=list)
    indexed: set[str] = field(default_factory=set)
    constraints: list[str] = field(default_factory=list)
    later: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        try:
            yield
        except UnreadableError as error:
            self.notices.append(f"Left out: {what}: {error}.")

    def names(self, *names: str) -> str:
        return ", ".join(quoted(name, self.dialect) for name in names)

    def constrain(self) -> None:
        for name, column in self.table.columns.items():
            for rule in sorted(column.rules, key=lambda rule: rule.key != "nullable"):
                with self.attempt(f"{name}, {rule.key}"):
                    _refuse_lenient(rule, column)
                    self._column_rule(name, column, rule)
            if steps := [key for key in _CLEAN_UPS if getattr(column, key)]:
                self.notices.append(f"Left out: {name}, {', '.join(steps)}: a table does not harmonize.")
        for other in self.table.rules:
            if not isinstance(other, Reference):
                with self.attempt(f"the rule '{other.title}'"):
                    _refuse_lenient(other)
                    self._table_rule(other)

    def _value(self, text: str, column: Column) -> str:
        value = parse_literals(column.type, (text,))[0] if column.type else text
        if isinstance(value, bool):
            return str(int(value)) if self.dialect == "tsql" else str(value).upper()
        if isinstance(value, timedelta):
            if self.dialect not in ("postgres", "duckdb"):
                raise UnreadableError(f"{self.dialect} has no durations")
            return f"INTERVAL '{value // timedelta(microseconds=1)} microseconds'"
        if isinstance(value, int | float | Decimal):
            return f"{Decimal(str(value)):f}"
        return literal(str(value), self.dialect)

    def _column_rule(self, name: str, column: Column, rule: ColumnRule) -> None:
        own, values = self.names(name), [self._value(text, column) for text in rule.literals()]
        match rule.key:
            case "nullable":
                if column.optional and column.default is None:
                    raise UnreadableError("the column may be absent")
                return self.required.add(name)
            case "unique":
                return self._key((name,), {name})
            case "range" | "length":
                if rule.key == "length":
                    own = condition_in(f"LENGTH({name_in_sql(name)})", self.table, self.dialect)
                    values = [str(bound) for bound in rule.value if bound is not None]
                signs = [sign for sign, end in zip((">=", "<="), rule.value, strict=True) if end is not None]
                check = " AND ".join(f"{own} {s} {value}" for s, value in zip(signs, values, strict=True))
            case "greater_than" | "less_than":
                check = f"{own} {'>' if rule.key == 'greater_than' else '<'} {values[0]}"
            case "allowed_value" | "not_allowed_value":
                check = f"{own} {'NOT ' * rule.key.startswith('not')}IN ({', '.join(values)})"
            case "regex" | "not_regex" if column.type in (None, "string"):
                if re.search(r"\\[pPbBzZ<>]|\(\?[^:i]|&&", rule.value) and self.dialect != "duckdb":
                    raise UnreadableError(f"{self.dialect} may read this pattern differently")
                call = f"REGEXP_LIKE({name_in_sql(name)}, {text_in_sql(rule.value)})"
                check = condition_in("NOT " * (rule.key == "not_regex") + call, self.table, self.dialect)
            case _:
                raise UnreadableError("SQL has no such constraint")
        return self.constraints.append(f"CHECK ({check})")

    def _table_rule(self, rule: TableRule) -> None:
        given = rule.model_dump()
        if rule.key == "check" and not (given.get("per") or given.get("order_by")):
            check = condition_in(given["check"], self.table, self.dialect)
            # A `when` that is null skips the row, and so does a CHECK that is null.
            unless = f"NOT ({condition_in(rule.when, self.table, self.dialect)}) OR " if rule.when else ""
            return self.constraints.append(f"CHECK ({unless}({check}))" if unless else f"CHECK ({check})")
        if rule.key != "unique":
            raise UnreadableError("a CHECK sees only its own row")
        columns, parts = tuple(given["unique"]), (rule.when or "").split(" AND ")
        filled = {name for name in columns if f"{name_in_sql(name)} IS NOT NULL" in parts}
        is_plain = not rule.when or len(filled) == len(parts)
        return self._key(
            columns, filled if len(columns) > 1 else set(columns), None if is_plain else rule.when
        )

    def _key(self, columns: tuple[str, ...], skipped: set[str], when: str | None = None) -> None:
        """`skipped` are the parts without which a row is not compared."""
        open_parts = [name for name in columns if name not in self.required]
        filters = [f"({condition_in(when, self.table, self.dialect)})"] if when else []
        if filters and self.dialect in ("mysql", "duckdb", "tsql"):
            raise UnreadableError(f"{self.dialect} has no such key on some of the rows")
        if self.dialect == "tsql":  # Its keys take missing values as equal.
            filters += [f"{self.names(name)} IS NOT NULL" for name in open_parts if name in skipped]
        elif set(open_parts) - skipped:
            self.notices.append(f"The key {', '.join(columns)} does not compare rows that lack a part.")
        self.indexed.update(columns)
        if filters:
            index = self.names(f"{self.name}_key_{len(self.later) + 1}")
            on = f"{self.names(self.name)} ({self.names(*columns)})"
            self.later.append(f"CREATE UNIQUE INDEX {index} ON {on} WHERE {' AND '.join(filters)};")
        elif columns not in self.keys:
            self.keys.append(columns)

    def parents(self) -> set[str]:
        return {t for rule in self.table.rules if isinstance(rule, Reference) for t in self._targets(rule)}

    def _targets(self, rule: Reference) -> list[str]:
        table = rule.references.model_dump()["table"] or self.name
        return [table] if isinstance(table, str) else list(table)

    def refer(self, writers: dict[str, "_Writer"], created: set[str]) -> None:
        for rule in (rule for rule in self.table.rules if isinstance(rule, Reference)):
            with self.attempt(f"the rule '{rule.title}'"):
                _refuse_lenient(rule)
                (target, *others), link = self._targets(rule), rule.references
                if others or rule.when:
                    raise UnreadableError("a foreign key holds for every row, and names one table")
                if target not in writers:
                    raise UnreadableError(f"the table {target} is not in this schema")
                if tuple(link.key) not in writers[target].keys:
                    raise UnreadableError(
                        f"a foreign key needs {', '.join(link.key)} to be a key of {target}"
                    )
                to = f"{self.names(target)} ({self.names(*link.key)})"
                text = f"FOREIGN KEY ({self.names(*link.columns)}) REFERENCES {to}"
                if target in created or self.dialect == "sqlite":
                    self.constraints.append(text)
                elif self.dialect == "duckdb":
                    raise UnreadableError("duckdb has no references in a cycle")
                else:
                    self.later.append(f"ALTER TABLE {self.names(self.name)} ADD {text};")
                self.indexed.update(link.columns)

    def _type(self, name: str, column: Column) -> str:
        kind = column.type or "string"
        written = _TYPES[kind][DIALECTS.index(self.dialect)]
        if kind == "decimal" and column.round is not None:
            return f"DECIMAL(38, {column.round})"
        if kind == "decimal" and "(" in written:
            self.notices.append(f"{name} is rounded to 10 decimal places. Give it a `round` for others.")
        if kind == "string" and self.dialect in _COLLATIONS:
            if name in self.indexed:
                written = f"{'N' * (self.dialect == 'tsql')}VARCHAR({_KEY_LENGTH})"
                self.notices.append(f"{name} is in a key, so it holds at most {_KEY_LENGTH} characters.")
            written += _COLLATIONS[self.dialect]
        return written

    def statement(self) -> str:
        lines = [
            f"{self.names(name)} {self._type(name, column)}{' NOT NULL' * (name in self.required)}"
            for name, column in self.table.columns.items()
        ]
        primary = next((key for key in self.keys if self.required.issuperset(key)), None)
        lines += [
            f"{'PRIMARY KEY' if key == primary else 'UNIQUE'} ({self.names(*key)})" for key in self.keys
        ]
        body = ",\n".join(f"  {line}" for line in lines + self.constraints)
        return f"CREATE TABLE {self.names(self.name)} (\n{body}\n);"


def _refuse_lenient(rule: Graded, column: Column | None = None) -> None:
    severity = rule.severity or (column and column.severity)
    if severity == "warning" or rule.tolerance or (column and column.tolerance):
        raise UnreadableError("a constraint cannot warn, or tolerate some failures")
