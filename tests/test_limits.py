"""Input past a stated limit is refused by a process that has little memory and little time."""

import gzip
import io
import os
import subprocess
import sys
import zipfile

import pytest
import xlsxwriter

pytest.importorskip("resource", reason="Only POSIX can cap a process.")

CAPPED_COMMAND = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from dataval.cli import main
main()
"""
TABLE, SCHEMA = b"id\n1\n", "schema: {id: {type: integer}}\n"


def gzip_of_64_gigabytes():
    return gzip.compress(b"1\n" * 2**23) * 2**12


def workbook_of_8_gigabytes():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.filelist[0].file_size = 2**33
    return file.getvalue()


def sheet_with_a_long_diagonal():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", *map(str, range(4000))])
        for step in range(1, 4000):
            sheet.write(step, step, 1)
    return file.getvalue()


def million_columns():
    return b"id," * 10**6 + b"\n" + b"1," * 10**6


def endless_cell():
    return TABLE + b'"' + b"a" * 2**26


def records_with_4000_optional_keys():
    return b"".join(b'{"id": %d, "key%d": 1}\n' % (n, n % 4000) for n in range(40_000))


def schema_that_multiplies():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 15)]
    return "\n".join(["a0: &a0 x", *levels, SCHEMA])


def refusal(folder, table=TABLE, schema=SCHEMA):
    (folder / "table").write_bytes(table)
    (folder / "schema.yaml").write_text(schema)
    command = [sys.executable, "-c", CAPPED_COMMAND, "validate", "table", "--schema", "schema.yaml"]
    # Each thread reserves memory, so the cap must not depend on the number of cores.
    environment = os.environ | {"POLARS_MAX_THREADS": "2"}
    finished = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert finished.returncode == 2, finished.stderr
    return " ".join(finished.stderr.split())


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (gzip_of_64_gigabytes, "300 times its size"),
        (workbook_of_8_gigabytes, "unpacks to over 4 GB"),
        (sheet_with_a_long_diagonal, "more than 10,000,000 cells"),
        (million_columns, "16,384"),
        (endless_cell, "longer than"),
        (records_with_4000_optional_keys, "20,000,000 empty cells"),
    ],
)
def test_a_table_past_a_limit(tmp_path, table, cause):
    assert cause in refusal(tmp_path, table=table())


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        (schema_that_multiplies, "too large"),
        (lambda: "schema: " + "[" * 10**6, "too large"),
        (lambda: SCHEMA + "# a comment\n" * 10**6, "too large"),
        (lambda: SCHEMA + f"rules: [{{name: a, check: {'id + ' * 10**4} 1 > 0}}]", "10,000 characters"),
        (lambda: SCHEMA + f"rules: [{{name: a, check: {'(' * 4000} id > 0 {')' * 4000}}}]", "nested"),
    ],
)
def test_a_schema_past_a_limit(tmp_path, schema, cause):
    assert cause in refusal(tmp_path, schema=schema())
