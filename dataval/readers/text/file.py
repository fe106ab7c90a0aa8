"""A text file as chunks of UTF-8."""

import codecs
import io
from collections.abc import Iterator
from functools import cached_property

from dataval.errors import ReadError
from dataval.readers.files import File
from dataval.readers.notes import Choice, Notice
from dataval.readers.text.records import MOST_RECORD_BYTES
from dataval.support.decoding import EncodingGuess, guess_encoding, has_utf8_line, is_ascii, is_utf8

CHUNK_BYTES = 8 * 2**20
_HEAD_BYTES = 2**20
_LOOK_AHEAD = 2**18


class Text:
    def __init__(self, file: File, encoding: str | None) -> None:
        self.file = file
        self.encoding = encoding
        """None for as long as everything read is ASCII."""
        self._guess: EncodingGuess | None = None

    @property
    def encoding_name(self) -> str:
        name = codecs.lookup(self.encoding or "utf-8").name
        return "UTF-8" if name.startswith("utf-8") else (self.encoding or name)

    @property
    def example(self) -> str | None:
        """A word as a guessed encoding reads it."""
        return self._guess.examples.get(self._guess.encoding) if self._guess else None

    @property
    def notices(self) -> list[Notice]:
        """An error, if what has been read so far rests on a weak guess at the encoding."""
        if self._guess is None or self._guess.is_trusted:
            return []
        examples = self._guess.examples.items()
        readings = ", ".join(f'"{word}" in {name}' for name, word in examples)
        text = (
            f"The file is not Unicode, and its encoding is uncertain: it reads {readings}. "
            "Save it as UTF-8, or name the right one with `read.encoding`."
        )
        choices = (
            Choice(f'Read the file as {name}, giving "{word}"', "encoding", name) for name, word in examples
        )
        return [Notice(text, "error", check="Encoding", choices=tuple(choices))]

    def chunks(self, skipped: int = 0, size: int | None = None, scale: float = 1) -> Iterator[bytes]:
        """UTF-8 passes through unchecked, since whatever parses it has to check it anyway."""
        decoder, started = None, False
        for chunk in self._raw_chunks(size or int(scale * CHUNK_BYTES)):
            if self.encoding is None and not is_ascii(chunk):
                self.encoding = self._guessed_encoding()
            if self._guess and has_utf8_line(chunk, self._guess):
                raise self._mixed()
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
        if self._guess and self.encoding_name == "UTF-8":
            return self._mixed()
        place = ""
        if isinstance(error, UnicodeDecodeError):
            before = error.object[max(0, error.start - 30) : error.start].decode(error.encoding, "ignore")
            place = f" after {before!r}" if before else ""
        return self.file.error(
            f"the bytes{place} do not fit the encoding {self.encoding_name}. "
            "Save the file as UTF-8, or name its encoding with `read.encoding`."
        )

    def _guessed_encoding(self) -> str:
        self._guess = guess_encoding(self._raw_chunks(_HEAD_BYTES))
        if self._guess is None:
            raise self.file.error("it holds binary data, not text. Export the table as CSV, xlsx or Parquet.")
        return self._guess.encoding

    def _mixed(self) -> ReadError:
        """The error for a file that is partly UTF-8. It names the first line of each kind."""
        firsts: dict[bool, str] = {}
        lines = (line for chunk in self._raw_chunks(_HEAD_BYTES) for line in chunk.splitlines())
        for number, line in enumerate(lines, 1):
            if not line.isascii() and (kind := is_utf8(line)) not in firsts:
                firsts[kind] = f"line {number} ({line[:40].decode(errors='replace')!r})"
                if len(firsts) == 2:
                    break
        return self.file.error(
            f"it mixes two encodings: {firsts.get(True, 'its start')} is UTF-8, and "
            f"{firsts.get(False, 'its end')} is not. Export it again, all as UTF-8, "
            "or name its one encoding with `read.encoding`."
        )

    def _raw_chunks(self, least: int) -> Iterator[bytes]:
        """Chunks, then an empty one. Ending each at a line end saves copying it later."""
        size, offset = self._size, 0
        with self.file.opened() as file:
            while offset < size:
                file.seek(offset + least)
                length = min(least + len(file.readline(_LOOK_AHEAD)), size - offset)
                file.seek(offset)
                yield file.read(length)
                offset += length
            yield b""

    @cached_property
    def _size(self) -> int:
        """Without the zero bytes that some programs pad a file with."""
        with self.file.opened() as file:
            size = end = file.seek(0, io.SEEK_END)
            while end:
                start = file.seek(max(end - _LOOK_AHEAD // 64, 0))
                if text := file.read(end - start).rstrip(b"\0"):
                    # In UTF-16, zero bytes are halves of letters.
                    return size if b"\0" in text else start + len(text)
                end = start
        return size
