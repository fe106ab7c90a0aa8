"""What is compared with what."""

import sys
import sysconfig
from pathlib import Path

from benchmarks import forms
from benchmarks.cases import Case, Command, Row, Table
from benchmarks.inputs import Input
from benchmarks.workloads import (
    SHEET,
    SMALL,
    TALL,
    THOUSAND_COLUMNS,
    WIDE,
    Workload,
    accented,
    clean,
    keyed,
    mostly_failing,
    times,
)

DATAVAL = "with_dataval:validate"
VALIDATORS = {
    "dataval": DATAVAL,
    "dataframely": "with_dataframely:validate",
    "pandera": "with_pandera:validate",
    "pointblank": "with_pointblank:validate",
    "DuckDB": "with_duckdb:validate",
}
DATAVAL_COMMAND = str(Path(sysconfig.get_path("scripts")) / "dataval")
SHAPES = (WIDE, TALL)


def against_peers(title: str, inputs: dict[str, Input]) -> Table:
    rows = [
        Row(label, [Case(name, tool, given) for name, tool in VALIDATORS.items()])
        for label, given in inputs.items()
    ]
    return Table(title, "dataval", "speed-up", rows)


def against_twin(title: str, names: tuple[str, str], pairs: dict[str, tuple[Input, Input]]) -> Table:
    """dataval on the first input of each pair against dataval on the second."""
    rows = [
        Row(label, [Case(name, DATAVAL, given) for name, given in zip(names, pair, strict=True)])
        for label, pair in pairs.items()
    ]
    return Table(title, names[0], "cost", rows)


def against_floor(title: str, floor: str, tool: str, inputs: dict[str, Input]) -> Table:
    """dataval against another way through the same input."""
    rows = [
        Row(label, [Case("dataval", DATAVAL, given), Case(floor, tool, given)])
        for label, given in inputs.items()
    ]
    return Table(title, "dataval", "cost", rows)


def _whole_job() -> list[Table]:
    ours = (
        *(DATAVAL_COMMAND, "validate", "{data}", "--schema", "{schema}", "--valid", "{out}/valid.parquet"),
        *("--rejected", "{out}/rejected.csv", "--report", "{out}/report.csv"),
    )
    theirs = (sys.executable, "-m", "benchmarks.tools.with_dataframely", "{out}")
    rows = [
        Row(
            f"{shape.name} CSV",
            [
                Command("dataval", ours, Input(shape), exit_status=1),
                Command("dataframely", theirs, Input(shape)),
            ],
        )
        for shape in (SMALL, *SHAPES)
    ]
    return [
        Table(
            "The whole job as a process: valid rows, rejected rows and a report", "dataval", "speed-up", rows
        )
    ]


def _peers() -> list[Table]:
    sources = {"CSV": forms.CSV, "Parquet": forms.PARQUET, "frame": forms.FRAME}
    inputs = {
        f"{shape.name} {source}": Input(shape, form) for source, form in sources.items() for shape in SHAPES
    }
    return [
        against_peers("Wide (200,000 x 100) and tall (3,000,000 x 12)", inputs),
        against_peers("Small (1,460 x 81)", {"small CSV": Input(SMALL)}),
    ]


def _large() -> list[Table]:
    fivefold = {f"{shape.name}5 CSV": Input(times(shape, 5)) for shape in SHAPES}
    tenfold = {"tall10 CSV": (Input(times(TALL, 10)), Input(TALL))}
    return [
        against_peers("Five times the rows", fivefold),
        against_twin("Ten times the rows", ("30,000,000 rows", "3,000,000 rows"), tenfold),
    ]


def _unusual() -> list[Table]:
    failing = {f"{shape.name}, most cells failing": shape for shape in SHAPES}
    inputs = {
        "tall, shuffled integer keys": Input(keyed(TALL, "shuffled")),
        "tall, shuffled text keys": Input(keyed(TALL, "text")),
        **{f"{shape.name}, all quoted": Input(shape, forms.QUOTED) for shape in SHAPES},
        **{label: Input(mostly_failing(shape)) for label, shape in failing.items()},
        "1,000 columns": Input(THOUSAND_COLUMNS),
    }
    pairs = {label: (Input(mostly_failing(shape)), Input(clean(shape))) for label, shape in failing.items()}
    return [
        against_peers("Unusual CSV files", inputs),
        against_twin("Most cells failing, against none", ("failing", "clean"), pairs),
    ]


def _irregular_pairs(shape: Workload) -> dict[str, tuple[Input, Input]]:
    irregular = {
        "decimal commas and day-first dates": Input(shape, forms.EUROPEAN),
        "Windows-1252": Input(accented(shape), forms.WINDOWS_1252),
        "one ragged row": Input(shape, forms.RAGGED),
        "one stray quote": Input(shape, forms.STRAY_QUOTE),
    }
    return {f"{shape.name}, {label}": (given, Input(given.workload)) for label, given in irregular.items()}


def _reading() -> list[Table]:
    pairs = _irregular_pairs(WIDE) | _irregular_pairs(TALL)
    workbook = {"workbook, 100,000 x 30": Input(SHEET, forms.WORKBOOK)}
    regular = {f"{shape.name}, regular": Input(shape) for shape in SHAPES}
    return [
        against_twin("Irregular CSV files", ("irregular", "plain twin"), pairs),
        against_floor("Workbook", "fastexcel, read only", "with_fastexcel:read", workbook),
        against_floor(
            "What lenient reading costs a regular file",
            "`pl.read_csv`, then dataval",
            "with_dataval:validate_after_plain_read",
            regular,
        ),
    ]


def _process() -> list[Table]:
    validate = (DATAVAL_COMMAND, "validate", "{data}", "--schema", "{schema}")
    floor = Command("`import polars`", (sys.executable, "-c", "import polars"), Input(SMALL))
    rows = [
        Row(label, [Command("`dataval validate`", (*validate, *options), Input(SMALL), exit_status=1), floor])
        for label, options in {"small CSV, `--json`": ["--json"], "small CSV, with suggestions": []}.items()
    ]
    return [Table("Whole process, imports included", "`dataval validate`", "cost", rows)]


def _features() -> list[Table]:
    def row(label: str, feature: str, floor: str, given: Input) -> Row:
        return Row(
            label, [Case("dataval", f"features:{feature}", given), Case("floor", f"features:{floor}", given)]
        )

    floors = {
        "failing cells as CSV": ("failures", "read"),
        "valid rows as CSV": ("valid_csv", "copy"),
        "valid rows as Parquet": ("valid_parquet", "copy"),
        "rejected rows as CSV": ("rejected", "copy"),
        "HTML report": ("html", "read"),
        "suggestions": ("suggestions", "read"),
        "check with a cross-column rule": ("condition", "read"),
        "check with a reference": ("reference", "read"),
        "draft a schema": ("infer", "read"),
    }
    rows = [
        row(f"{shape.name}, {label}", *tools, Input(shape))
        for label, tools in floors.items()
        for shape in (SMALL, *SHAPES)
    ]
    rows += [
        row("small, annotated workbook", "annotated", "copy_to_workbook", Input(SMALL)),
        row("small, record in the history", "record", "read", Input(SMALL)),
        row("SQLite, 1,000,000 x 12", "database", "read_database", Input(TALL, forms.PARQUET)),
    ]
    return [Table("Other features, against a plain Polars read or copy", "dataval", "cost", rows)]


def _harmonizing() -> list[Table]:
    tools = {"a sum of integers": "features:computed_sum", "a product of floats": "features:computed_product"}
    rows = [
        Row(
            f"tall, a split, a constant and {label}",
            [Case("computed", tool, Input(TALL)), Case("without", DATAVAL, Input(TALL))],
        )
        for label, tool in tools.items()
    ]
    files = [
        Case("dataval", "features:stacked", Input(TALL)),
        Case("Polars", "features:read_each", Input(TALL)),
    ]
    return [
        Table("Three computed columns, against none", "computed", "cost", rows),
        Table(
            "Stacking, against reading each file", "dataval", "cost", [Row("2,000 files of 200 x 12", files)]
        ),
    ]


def _across_rows() -> list[Table]:
    def cases(kind: str, given: Input) -> list[Case | Command]:
        tools = {"with": f"across_rows:{kind}", "without": DATAVAL, "DuckDB": f"across_rows:{kind}_in_duckdb"}
        return [Case(name, tool, given) for name, tool in tools.items()]

    kinds = ["group_sum", "group_median", "neighbour", "same", "whole_table", "look_up"]
    sources = {"CSV": Input(TALL), "Parquet": Input(TALL, forms.PARQUET)}
    rows = [
        Row(f"tall {name}, {kind.replace('_', ' ')}", cases(kind, given))
        for name, given in sources.items()
        for kind in kinds
    ]
    tenfold = [
        Row(f"tall10 CSV, {kind.replace('_', ' ')}", cases(kind, Input(times(TALL, 10)))[:1])
        for kind in kinds
    ]
    return [
        Table("A rule across rows, against DuckDB's query for it alone", "with", "added cost", rows),
        Table("A rule across ten times the rows", "with", "cost", tenfold),
    ]


def _comparing() -> list[Table]:
    tools = {"dataval": "comparing:in_dataval", "DuckDB": "comparing:in_duckdb"}
    rows = [
        Row(f"{shape.name} CSV", [Case(name, tool, Input(shape)) for name, tool in tools.items()])
        for shape in (SMALL, *SHAPES)
    ]
    return [Table("Compare with a shuffled and changed copy", "dataval", "speed-up", rows)]


def _postgres() -> list[Table]:
    tools = {"dataval": "postgres:check", "ADBC, read only": "postgres:read"}
    row = Row(
        "1,000,000 x 12", [Case(name, tool, Input(TALL, forms.PARQUET)) for name, tool in tools.items()]
    )
    return [Table("A table in PostgreSQL", "dataval", "cost", [row])]


SUITES: dict[str, list[Table]] = {
    "whole-job": _whole_job(),
    "peers": _peers(),
    "large": _large(),
    "unusual": _unusual(),
    "reading": _reading(),
    "process": _process(),
    "features": _features(),
    "comparing": _comparing(),
    "across-rows": _across_rows(),
    "harmonizing": _harmonizing(),
    "postgres": _postgres(),
}
NEEDING_A_SERVER = ["postgres"]
