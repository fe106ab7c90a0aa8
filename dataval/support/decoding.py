"""Bytes to text. chardet makes the guess; this decides whether the guess can be trusted."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

_WESTERN = "Windows-1252"
_UNICODE = ("UTF-8", "UTF-8-SIG", "UTF-16", "UTF-16-LE", "UTF-16-BE", "UTF-32", "UTF-32-LE", "UTF-32-BE")
_LATIN = (_WESTERN, "Windows-1250", "Windows-1254", "Windows-1257", "ISO-8859-2", "MacRoman", "cp850")
_OTHER_SCRIPTS = (
    *("Windows-1251", "KOI8-R", "cp866", "Windows-1253", "Windows-1255", "Windows-1256", "cp874"),
    *("cp932", "EUC-JIS-2004", "cp949", "GB18030", "Big5-HKSCS"),
)
_CONFIDENT = 0.1
_WESTERN_ODDS = 1.1
"""Most files that are not Unicode are Windows-1252, so among weak guesses it gets a head start."""
_SAMPLE_BYTES = 100_000
_MOST_READINGS = 4
_ACCENTED_WORD = re.compile(r"\w{0,12}[^\x00-\x7f][^\s,;|\"]{0,12}")


@dataclass(frozen=True)
class EncodingGuess:
    encoding: str
    is_trusted: bool
    """It is Unicode, or reads the text as Windows-1252 does, or chardet is confident of it."""
    examples: dict[str, str]
    """The likely encodings, this one first, each with a word or two as it reads them. Empty for Unicode."""


def is_ascii(data: bytes) -> bool:
    # UTF-16 without a byte order mark is ASCII letters between zero bytes.
    return data.isascii() and b"\0" not in data


def detect_encoding(data: bytes) -> str | None:
    """Name the encoding of the bytes, or None if they are not text."""
    guess = guess_encoding([data])
    return guess.encoding if guess else None


def guess_encoding(chunks: Iterable[bytes]) -> EncodingGuess | None:
    """The encoding of a text that is not all ASCII, or None if the bytes are no text."""
    import chardet  # Slow to import, and ASCII files never need it.

    known = {codecs.lookup(name).name: name for name in (*_UNICODE, *_LATIN, *_OTHER_SCRIPTS)}
    sample = _sample(chunks)
    ranked = chardet.detect_all(
        sample,
        ignore_threshold=True,
        max_bytes=_SAMPLE_BYTES,
        include_encodings=list(known),
        compat_names=False,
    )
    names = [known.get(name, name) for result in ranked if (name := result["encoding"])]
    if not names or names[0] in _UNICODE:
        return EncodingGuess(names[0], True, {}) if names else None
    readings = {name: sample[:_SAMPLE_BYTES].decode(name, "ignore") for name in names if name not in _UNICODE}
    is_western = readings[names[0]] == readings.get(_WESTERN)
    if is_western or ranked[0]["confidence"] >= _CONFIDENT:
        name = _WESTERN if is_western else names[0]
        return EncodingGuess(name, True, _examples({name: readings[name]}))
    odds = {name: result["confidence"] for name, result in zip(names, ranked, strict=False)}
    likeliest = sorted(readings, key=lambda name: -odds[name] * (_WESTERN_ODDS if name == _WESTERN else 1))
    examples = _examples(_distinct({name: readings[name] for name in likeliest}))
    return EncodingGuess(next(iter(examples)), False, examples)


def has_utf8_line(data: bytes, guess: EncodingGuess) -> bool:
    """Whether a text that is guessed to be in a code page has a line that is meant as UTF-8."""
    if guess.encoding in _UNICODE or data.decode("utf-8", "ignore").isascii():
        return False
    # In other scripts, a few letters in a row form valid UTF-8 by chance.
    least = 6 if guess.is_trusted and guess.encoding in _OTHER_SCRIPTS else 1
    return any(len(line) - len(line.decode()) >= least for line in data.splitlines() if is_utf8(line))


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _sample(chunks: Iterable[bytes]) -> bytes:
    """The first lines that are not ASCII. The others tell chardet nothing, and lower its confidence."""
    sample = bytearray()
    for line in (line for chunk in chunks if not is_ascii(chunk) for line in _lines_beyond_ascii(chunk)):
        sample += line
        if len(sample) > _SAMPLE_BYTES:
            break
    return bytes(sample)


def _lines_beyond_ascii(chunk: bytes) -> Iterator[bytes]:
    if b"\0" in chunk:  # In UTF-16, a line does not end at the byte for LF.
        yield chunk
        return
    line_end, end = b"\n" if b"\n" in chunk else b"\r", 0
    positions = np.flatnonzero(np.frombuffer(chunk, np.uint8) > 127)
    while (index := positions.searchsorted(end)) < len(positions):
        start = chunk.rfind(line_end, 0, positions[index]) + 1
        end = chunk.find(line_end, start) + 1 or len(chunk)
        yield chunk[start:end]


def _distinct(readings: dict[str, str]) -> dict[str, str]:
    """The first few encodings that read the text differently. Windows-1252 is always among them."""
    names: dict[str, str] = {}
    for name, text in readings.items():
        if name == _WESTERN or (text not in names and len(names) < _MOST_READINGS - 1):
            names[text] = name
    return {name: text for text, name in names.items()}


def _examples(readings: dict[str, str]) -> dict[str, str]:
    """The first accented word under each encoding, or as many words as it takes to tell them apart."""
    words = {name: list(dict.fromkeys(_ACCENTED_WORD.findall(text))) for name, text in readings.items()}
    telling = {0}
    for one in words.values():
        for other in words.values():
            if all(one[at : at + 1] == other[at : at + 1] for at in telling):
                telling.add(
                    next(
                        (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]), 0
                    )
                )
    return {name: " ".join(own[at] for at in sorted(telling) if at < len(own)) for name, own in words.items()}
