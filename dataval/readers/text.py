"""A text file as chunks of UTF-8."""

import codecs
import io
from collections.abc import Iterator

from dataval.decoding import detect_encoding, first_foreign_word, is_ascii
from dataval.errors import ReadError
from dataval.readers.files import File
from dataval.readers.records import MOST_RECORD_BYTES

CHUNK_BYTES = 12 * 2**20
_HEAD_BYTES = 2**20
_LOOK_AHEAD = 2**18


class Text:
    def __init__(self, file: File, encoding: str | None) -> None:
        self.file = file
        self.encoding = encoding
        """None for as long as everything read is ASCII."""
        self.example: str | None = None

    @property
    def encoding_name(self) -> str:
        name = codecs.lookup(self.encoding or "utf-8").name
        return "UTF-8" if name.startswith("utf-8") else (self.encoding or name)

    def chunks(self, skipped: int = 0, size: int | None = None, scale: float = 1) -> Iterator[bytes]:
        """UTF-8 passes through unchecked, since whatever parses it has to check it anyway."""
        decoder, started = None, False
        for offset, chunk in self._raw_chunks(size or int(scale * CHUNK_BYTES)):
            if self.encoding is None and not is_ascii(chunk):
                self.encoding = self._detect(chunk, offset)
            if self.encoding_name != "UTF-8":
                decoder = decoder or codecs.getincrementaldecoder(str(self.encoding))()
                try:
                    chunk = decoder.decode(chunk, final=not chunk).encode()
                except UnicodeError as error:
                    raise self.undecodable(error) from None
            if chunk and not started:
                chunk, started = chunk.removeprefix(codecs.BOM_UTF8), True
            if len(chunk) > skipped:
                yield chunk[skipped:]
            skipped = max(0, skipped - len(chunk))

    def head(self) -> bytes:
        """Enough whole lines to find the table in, however the text is cut into chunks."""
        chunks, size = [], 0
        for chunk in self.chunks(size=_HEAD_BYTES):
            chunks.append(chunk)
            size += len(chunk)
            if size >= _HEAD_BYTES and (end := chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r") + 1):
                return b"".join([*chunks[:-1], chunk[:end]])
            if size > MOST_RECORD_BYTES:
                break
        return b"".join(chunks)

    def undecodable(self, error: UnicodeError) -> ReadError:
        place = ""
        if isinstance(error, UnicodeDecodeError):
            before = error.object[max(0, error.start - 30) : error.start].decode(error.encoding, "ignore")
            place = f" after {before!r}" if before else ""
        return self.file.error(
            f"the bytes{place} do not fit the encoding {self.encoding_name}. "
            "Save the file as UTF-8, or name its encoding with `read.encoding`."
        )

    def _raw_chunks(self, least: int) -> Iterator[tuple[int, bytes]]:
        """Chunks with their offsets, then an empty one. Ending each at a line end saves copying it later."""
        with self.file.opened() as file:
            size, offset = file.seek(0, io.SEEK_END), 0
            while offset < size:
                file.seek(offset + least)
                length = min(least + len(file.readline(_LOOK_AHEAD)), size - offset)
                file.seek(offset)
                yield offset, file.read(length)
                offset += length
            yield offset, b""

    def _detect(self, chunk: bytes, offset: int) -> str:
        with self.file.opened() as file:
            file.seek(offset + len(chunk))
            encoding = detect_encoding(chunk + file.read(_LOOK_AHEAD))
        if encoding is None:
            raise self.file.error("it holds binary data, not text. Export the table as CSV, xlsx or Parquet.")
        if not encoding.lower().startswith("utf"):
            self.example = first_foreign_word(chunk, encoding)
        return encoding
