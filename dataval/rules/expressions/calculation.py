"""Work out an expression that may look at other rows and tables.

`held` takes what it needs of each batch. `inputs` then gives each call its value, from whole groups of those
rows. What is left, `root`, reads one row at a time.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import polars as pl
from sqlglot import exp

from dataval.cells import series_as_text
from dataval.parsing import PARSERS, ColumnType
from dataval.rules.expressions.aggregates import aggregated
from dataval.rules.expressions.calls import Call, Calls, Guesses
from dataval.rules.expressions.compiler import Part, Program
from dataval.rules.expressions.spelling import figure_text
from dataval.rules.expressions.syntax import ExpressionError
from dataval.rules.expressions.terms import Term, UntypedError, packed, unpacked
from dataval.rules.groups import Groups
from dataval.rules.other_rows import OtherRows, Others
from dataval.rules.scope import Need, Types, neighbourhood_of
from dataval.support.phrases import first_line

Values = Mapping[str, pl.Series]

_GUESSES: tuple[ColumnType, ...] = (
    "decimal",
    "integer",
    "datetime",
    "date",
    "time",
    "duration",
    "boolean",
    "string",
)
"""What a column without a schema may be read as. Of two that both fit, the first takes more cells."""
_MOST_TRIES = 200


@dataclass(frozen=True)
class Inputs:
    """The values that an expression reads. Those of calls are kept once, with each row's place among them."""

    cells: dict[str, pl.Series]
    places: dict[str, pl.Series]

    def at(self, names: tuple[str, ...], rows: slice | pl.Series) -> dict[str, pl.Series]:
        cells, places = self.cells, self.places
        return {
            name: cells[name].gather(places[name][rows]) if name in places else cells[name][rows]
            for name in names
        }


class Calculation:
    def __init__(
        self, tree: exp.Expr, types: Types, program: type[Program] = Program, guesses: Guesses | None = None
    ) -> None:
        calls = Calls(tree, types, guesses or {})
        self.root, self.calls, self._needs = Part(calls.tree, types, program), calls.found, calls.needs
        self.needs = tuple(calls.needs.values())
        self.across_rows = [call for call in self.calls.values() if call.table is None]
        """The calls that look at other rows of this table."""
        parts = [self.root, *(call.argument for call in self.across_rows)]
        names = [
            *(name for part in parts for name in part.reads),
            *(name for n in self.needs for name in n.own),
        ]
        self.columns = tuple(name for name in dict.fromkeys(names) if name not in self.calls)
        """This table's columns that it reads."""
        self.is_aggregate = bool(self.root.reads) and all(map(self._is_of_group, self.root.reads))
        """Whether it is made of aggregates only, and so has one value for a whole group."""
        nothing = {name: _one_null(types[name]) for name in self.columns}
        self.no_rows = {name: cells.clear() for name, cells in nothing.items()}
        others = {need: _one_row(need, types) for need in self.needs}
        inputs = self.inputs(self.held(nothing, 1, others), Groups(1), others).at(self.root.reads, slice(1))
        self.result = self.root.program(inputs).result
        self.root.program(inputs).run(inputs, 1)

    @property
    def totals_beside_look_ups(self) -> list[Need]:
        """If it is made of aggregates only, some of them this table's: the references that others follow."""
        calls = [self.calls.get(name) for name in self.root.reads]
        if not (self.across_rows and all(call and call.is_aggregate for call in calls)):
            return []
        return [self._needs[call.table] for call in calls if call and call.table and self._is_looked_up(call)]

    def _is_of_group(self, name: str) -> bool:
        return (
            name in self.calls and self.calls[name].is_aggregate and not self._is_looked_up(self.calls[name])
        )

    def _is_looked_up(self, call: Call) -> bool:
        return call.table is not None and bool(self._needs[call.table].own)

    def _is_early(self, part: Part) -> bool:
        """Whether each batch is enough to work it out."""
        return all(name not in self.calls or self._is_looked_up(self.calls[name]) for name in part.reads)

    def held(self, values: Values, rows: int, others: Others) -> dict[str, pl.Series]:
        """All that has to be kept of a batch."""
        known = dict(values)
        for table, need in self._needs.items():
            if need.own:
                groups = others[need].find(
                    pl.DataFrame({str(n): values[name] for n, name in enumerate(need.own)})
                )
                for call in (call for call in self.calls.values() if call.table == table):
                    by_group = others[need].derived(call, partial(_of_other, call, others[need]))
                    known[call.name] = by_group.gather(groups.fill_null(len(by_group) - 1))
        kept = {}
        for call in self.across_rows:
            if self._is_early(call.argument):
                kept[_argument_of(call)] = _argument(call, known, rows)
            else:
                kept |= {name: known[name] for name in call.argument.reads if name in known}
        return kept | {name: known[name] for name in self.root.reads if name in known}

    def inputs(self, held: Values, groups: Groups, others: Others) -> Inputs:
        found = Inputs(dict(held), {})
        for name, call in self.calls.items():
            if call.table is not None:
                if not (need := self._needs[call.table]).own:
                    figure = others[need].derived(call, partial(_of_other, call, others[need]))
                    found.cells[name] = figure.new_from_index(0, groups.count)
                    found.places[name] = groups.ids
                continue
            cells = held.get(_argument_of(call))
            if cells is None:
                cells = _argument(call, found.at(call.argument.reads, slice(None)), groups.rows)
            if call.function == "NEIGHBOUR":
                found.cells[name], found.places[name] = cells, groups.neighbours(call.offset)
            elif call.function == "ROW_NUMBER":
                found.cells[name] = (
                    groups.row_numbers().to_frame().select(packed(Term("integer", pl.first()))).to_series()
                )
            else:
                found.cells[name] = aggregated(call.function, cells, groups, call.argument.sql)
                found.places[name] = groups.ids
        return found

    def row_inputs(self, values: Values, rows: int, others: Others) -> dict[str, pl.Series]:
        """For an expression that looks at no other row of this table."""
        if not self.calls:
            return {name: values[name] for name in self.root.reads}
        return self.inputs(self.held(values, rows, others), Groups(rows), others).at(
            self.root.reads, slice(None)
        )

    def figures(self, inputs: Values) -> pl.Series:
        """For each row, what the expression has read, in words."""
        parts = {}
        for number, name in enumerate(self.root.reads):
            cells, call = inputs[name], self.calls.get(name)
            if call is None:
                parts[str(number)] = f"{name} is " + series_as_text(cells).str.head(80).fill_null("empty")
                continue
            term = unpacked(pl.first(), cells.dtype)
            cause = (
                "not known (several rows match, or its cell cannot be read)"
                if call.function == "ONLY"
                else "no known figure (a cell cannot be read or calculated)"
            )
            why = pl.when(False if term.failed is None else term.failed).then(pl.lit(cause))
            text = f"{call.words} " + why.otherwise(figure_text(term).str.head(80)).fill_null("empty")
            parts[str(number)] = cells.to_frame().select(text).to_series()
        return pl.DataFrame(parts).select(pl.concat_str(pl.all(), separator=", ")).to_series()


def calculation(tree: exp.Expr, types: Types, program: type[Program] = Program) -> Calculation:
    """Checked on a row of nulls.

    Columns of tables without a schema get the first types that make it sound.
    """
    is_guessed, errors = neighbourhood_of(types).tables is None, list[ExpressionError]()

    def tried(guesses: Guesses) -> Calculation | None:
        try:
            return Calculation(tree, types, program, guesses)
        except UntypedError as error:
            names = [
                name for name in error.columns if is_guessed and name not in types and name not in guesses
            ]
            if not names or len(errors) > _MOST_TRIES:
                errors.append(error)
                return None
            fitting = next(filter(None, (tried({**guesses, names[0]: kind}) for kind in _GUESSES[:-1])), None)
            as_text = tried({**guesses, names[0]: "string"})
            if fitting and as_text and _is_undecided(fitting, names[0]):
                raise _UndecidedError(
                    f"nothing says whether {names[0]} holds numbers, dates or text. Hold it against a column "
                    "with a type, add 0 to it, or give its table a schema in a set."
                ) from None
            return fitting or as_text
        except _UndecidedError:
            raise
        except ExpressionError as error:
            errors.append(error)
            return None

    try:
        if found := tried({}):
            return found
    except RecursionError:
        raise ExpressionError("is nested too deeply. Split it into several rules or columns.") from None
    except (pl.exceptions.PolarsError, OverflowError) as error:
        raise ExpressionError(f"cannot be calculated: {first_line(error)}.") from None
    raise errors[0]


class _UndecidedError(ExpressionError):
    """A column without a schema would fit as a number and as text, which are ordered differently."""


def _is_undecided(found: Calculation, name: str) -> bool:
    """Text that fits too is no rival to a date: a date in quotes says what is meant."""
    return any(
        name.endswith(f".{own}") and kind == "decimal" for need in found.needs for own, kind in need.columns
    )


def _argument_of(call: Call) -> str:
    return f"{call.name} of"


def _argument(call: Call, values: Values, rows: int) -> pl.Series:
    cells = call.argument.packed(values, rows)
    if call.function != "COUNT":
        return cells
    # Only whether there is a value has to be kept, however long it is.
    term = unpacked(pl.first(), cells.dtype)
    mark = Term("boolean", pl.when(term.value.is_not_null()).then(True), failed=term.failed)
    return cells.to_frame().select(packed(mark)).to_series()


def _of_other(call: Call, other: OtherRows) -> pl.Series:
    """The call's value for each key of the other table, and then for a key that it does not have."""
    columns = {name: other.columns[name.removeprefix(f"{call.table}.")] for name in call.argument.reads}
    cells = _argument(call, {name: column["value"] for name, column in columns.items()}, len(other.indices))
    term = unpacked(pl.first(), cells.dtype).failing(
        *(pl.lit(column["failed"]) for column in columns.values())
    )
    cells = cells.to_frame().select(packed(term)).to_series()
    cases = (cells, other.groups), (cells.clear(), Groups(0))
    return pl.concat([aggregated(call.function, own, groups, call.argument.sql) for own, groups in cases])


def _one_null(kind: ColumnType | None) -> pl.Series:
    return pl.Series([None], dtype=PARSERS[kind or "string"]().dtype)


def _one_row(need: Need, types: Types) -> OtherRows:
    keys = pl.DataFrame({str(n): _one_null(types[name]) for n, name in enumerate(need.own)})
    columns = {
        name: pl.DataFrame({"value": _one_null(kind), "failed": [False]}) for name, kind in need.columns
    }
    return OtherRows(pl.Series([0], dtype=pl.UInt32), keys, columns)
