"""The command line. Tables go to standard output as Markdown, progress to standard error."""

import argparse
import sys

from benchmarks import markdown
from benchmarks.cases import Row
from benchmarks.measure import FailedRunError, measure
from benchmarks.suites import NEEDING_A_SERVER, SUITES


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time dataval and its peers.")
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)} (default: all that need no server)"
    )
    parser.add_argument("--repeats", type=int, default=5, metavar="N", help="timed runs of each case")
    parser.add_argument(
        "--only", nargs="+", default=[], metavar="TEXT", help="rows whose label contains any of these"
    )
    parser.add_argument(
        "--skip", nargs="+", default=[], metavar="COLUMN", help="columns to leave out, such as pointblank"
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.suites if name not in SUITES]:
        parser.error(f"no suite called {unknown[0]}; choose from {', '.join(SUITES)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    return arguments


def chosen(rows: list[Row], only: list[str], skip: list[str]) -> list[Row]:
    skipped = {name.lower() for name in skip}
    return [
        Row(row.label, [case for case in row.cases if case.name.lower() not in skipped])
        for row in rows
        if not only or any(text.lower() in row.label.lower() for text in only)
    ]


def main() -> None:
    arguments = parse_arguments()
    tables = [
        (table, rows)
        for suite in arguments.suites or [name for name in SUITES if name not in NEEDING_A_SERVER]
        for table in SUITES[suite]
        if (rows := chosen(table.rows, arguments.only, arguments.skip))
    ]
    if not tables:
        sys.exit("No row's label matches --only.")
    print(markdown.conditions(arguments.repeats), flush=True)
    for table, rows in tables:
        try:
            results = {row.label: measure(row, arguments.repeats) for row in rows}
        except FailedRunError as error:
            sys.exit(str(error))
        print(f"\n{markdown.section(table, results)}", flush=True)


if __name__ == "__main__":
    main()
