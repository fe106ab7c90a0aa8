"""Where a byte stands in a text, at one bit for each byte. NumPy then looks at 64 bytes in one step."""

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.uint64]

_PIECE_BYTES = 2**19
"""Small enough that the work stays in the processor's cache."""
_WORD = np.dtype("<u8")


def bits_of(data: bytes, byte: int) -> Bits:
    codes, packed = np.frombuffer(data, np.uint8), np.zeros((len(data) // 64 + 1) * 8, np.uint8)
    for start in range(0, len(codes), _PIECE_BYTES):
        piece = np.packbits(codes[start : start + _PIECE_BYTES] == byte, bitorder="little")
        packed[start // 8 : start // 8 + len(piece)] = piece
    return packed.view(_WORD)


def count(bits: Bits) -> int:
    return int(np.bitwise_count(bits).sum())


def unpacked(bits: Bits, length: int) -> NDArray[np.bool_]:
    return np.unpackbits(bits.view(np.uint8), count=length, bitorder="little").view(np.bool_)


def positions(bits: Bits) -> NDArray[np.intp]:
    return np.flatnonzero(unpacked(bits, 64 * len(bits)))


def last(bits: Bits) -> int:
    """The position of the last bit that is set, or -1."""
    words = np.flatnonzero(bits)
    return int(words[-1]) * 64 + int(bits[words[-1]]).bit_length() - 1 if len(words) else -1


def after(bits: Bits) -> Bits:
    """The bytes that follow these. The first byte counts as following one."""
    result = bits << np.uint64(1)
    result[1:] |= bits[:-1] >> 63
    result[0] |= 1
    return result


def before(bits: Bits) -> Bits:
    result = bits >> np.uint64(1)
    result[:-1] |= bits[1:] << 63
    return result


def between_pairs(bits: Bits) -> Bits:
    """From each odd-numbered bit up to the next, which is left out."""
    inside = bits.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        inside ^= inside << shift
    still_open = np.bitwise_xor.accumulate(inside >> 63)
    inside[1:] ^= -still_open[:-1]
    return inside
