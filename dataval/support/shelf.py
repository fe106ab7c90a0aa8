"""Keep frames for later: in memory, and past a limit on disk."""

from collections.abc import Collection
from pathlib import Path

import polars as pl

from dataval.support import scratch

BYTES_IN_MEMORY = 128 * 2**20
_VIEW_BYTES = 16


def bytes_held(frame: pl.DataFrame) -> int:
    return int(frame.estimated_size()) + _VIEW_BYTES * frame.height * frame.dtypes.count(pl.String())


class Shelf:
    def __init__(self, share: float = 1) -> None:
        """`share` is its part of the limit."""
        self._most = share * BYTES_IN_MEMORY
        self._kept: list[pl.DataFrame | Path] = []
        """Each frame, or the file that holds it."""
        self._size = 0
        self._folder: scratch.Folder | None = None

    def __len__(self) -> int:
        return len(self._kept)

    def add(self, frame: pl.DataFrame) -> None:
        self._size += bytes_held(frame)
        if self._size <= self._most or pl.Object in frame.dtypes:
            self._kept.append(frame)
            return
        try:
            self._folder = self._folder or scratch.new_folder()
            path = Path(self._folder.name, f"{len(self._kept)}.arrow")
            frame.write_ipc(path, compat_level=pl.CompatLevel.oldest())  # Its text is quicker to read back.
        except (OSError, pl.exceptions.PolarsError) as error:
            raise scratch.no_room(error) from error
        self._kept.append(path)

    def get(self, index: int, without: Collection[str] = ()) -> pl.DataFrame:
        if isinstance(kept := self._kept[index], Path):
            return pl.scan_ipc(kept, glob=False).drop(without).collect()
        return kept[[name for name in kept.columns if name not in without]] if without else kept
