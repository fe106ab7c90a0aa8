"""Files in another tool's format, while their owner decides what to take from them."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING

from dataval.errors import DatavalError
from dataval.readers.files import File

if TYPE_CHECKING:
    from dataval.exchange.form import Imported


class PendingImport:
    def __init__(self, files: Sequence[File]) -> None:
        self.files = files
        self.table: str | None = None
        self._columns: dict[str, str | None] = {}
        self.outcome: Imported | DatavalError
        self._gather()
        if isinstance(self.outcome, DatavalError) and not (
            self.gathered.headers.found or self.gathered.tables
        ):
            raise self.outcome

    @property
    def name(self) -> str:
        tables = self.gathered.tables
        return self.table or (tables[0] if len(tables) == 1 else PurePath(self.files[0].name).stem)

    def headers_of(self, role: str) -> list[str]:
        chosen = self._columns.get(role)
        return [chosen] if chosen else self.gathered.headers.taken.get(role, [])

    def choose_column(self, role: str, header: str | None) -> None:
        self._columns[role] = header
        self._gather()

    def choose_table(self, table: str | None) -> None:
        self.table = table if table in self.gathered.tables else None
        try:
            self.outcome = self.gathered.imported(self.table)
        except DatavalError as error:
            self.outcome = error

    def _gather(self) -> None:
        from dataval.exchange.importing import gather  # sqlglot is slow to import.

        self.gathered = gather(self.files, self._columns)
        self.choose_table(self.table)
