"""Hold a rule's columns until every row has come: in memory, and past a limit on disk."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from dataval.cells import detached
from dataval.support import scratch
from dataval.support.shelf import bytes_held

MOST_BYTES = 128 * 2**20
_PARTS = 32


class Spool:
    def __init__(self, keys: Sequence[str]) -> None:
        """Rows with equal `keys` come back in the same part."""
        self._keys = keys
        self._frames: list[pl.DataFrame] = []
        self._size = self._spills = 0
        self._folder: scratch.Folder | None = None
        self._files: dict[int, list[Path]] = defaultdict(list)

    def add(self, rows: pl.DataFrame) -> None:
        self._frames.append(rows := pl.DataFrame([detached(cells).alias(cells.name) for cells in rows]))
        self._size += bytes_held(rows)
        if self._size > MOST_BYTES:
            self._spill()

    def parts(self) -> Iterator[pl.DataFrame]:
        """Each in the order in which its rows were added. They can be taken only once."""
        if self._files:
            self._spill()
            for paths in self._files.values():
                yield pl.concat([pl.read_ipc(path.read_bytes()) for path in paths], rechunk=True)
        elif self._frames:
            yield self._taken()

    def _taken(self) -> pl.DataFrame:
        frames, self._frames, self._size = self._frames, [], 0
        return pl.concat(frames, rechunk=True)

    def _spill(self) -> None:
        if not self._frames:
            return
        rows, self._spills = self._taken(), self._spills + 1
        numbers = rows[list(self._keys)].hash_rows() % _PARTS if self._keys else pl.lit(0)
        parts = rows.with_columns(part=numbers).partition_by("part", include_key=False, as_dict=True)
        try:
            self._folder = self._folder or scratch.new_folder()
            for (number,), part in parts.items():
                path = Path(self._folder.name, f"{number}-{self._spills}.arrow")
                with path.open("wb") as file:
                    part.write_ipc(file)
                self._files[number].append(path)
        except (OSError, pl.exceptions.PolarsError) as error:
            raise scratch.no_room(error) from error
