"""Tell a workbook's format by its content, and name the cause when it cannot be read."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from dataval.errors import DatavalError
from dataval.readers.files import File
from dataval.readers.workbook.archive import open_archive
from dataval.readers.workbook.ods import read_ods
from dataval.readers.workbook.sheet import Book, UnreadableError
from dataval.readers.workbook.xlsx import Package, read_xlsx
from dataval.support.phrases import first_line, listed

_Result = TypeVar("_Result")


def open_book(file: File) -> Book:
    def read() -> Book:
        with file.opened() as opened:
            return _explained(file, partial(_book, file, opened.read()))

    book = file.parsed("book", read)
    return replace(
        book,
        load=lambda name: file.parsed(("sheet", name), partial(_explained, file, partial(book.load, name))),
    )


def _book(file: File, content: bytes) -> Book:
    if not content.startswith(b"PK"):
        from dataval.readers.workbook.xls import read_xls  # Few runs need xlrd.

        return read_xls(content)
    archive = open_archive(file, content)
    names = archive.namelist()
    if "content.xml" in names:
        return read_ods(archive)
    package = Package(archive)
    if package.main_part is None or package.main_part.startswith(("word/", "ppt/")):
        raise UnreadableError(f"it is another kind of document ({listed(names, 3)}), not a workbook.")
    if package.main_part.endswith(".bin"):
        from dataval.readers.workbook.xlsb import read_xlsb

        return read_xlsb(content)
    return read_xlsx(package, package.main_part)


def _explained(file: File, read: Callable[[], _Result]) -> _Result:
    try:
        return read()
    except UnreadableError as error:
        raise file.error(str(error)) from None
    except (DatavalError, MemoryError):
        raise
    except BaseException as error:
        # Damage surfaces from the libraries as almost any exception, or as a panic, which is none.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        cause = f"it is not a workbook or zip archive, or a truncated or damaged one ({first_line(error)})."
        raise file.error(f"{cause} Fetch or save it again.") from error
