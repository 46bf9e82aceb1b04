"""The `.index` file of a checkpoint: a table of sorted keys in LevelDB's layout.

The C API's reader passes over a damaged block in silence, and aborts on a name that it lacks.
"""

from __future__ import annotations

from collections.abc import Iterator

from tfbind._native.library import lib

_MAGIC = bytes.fromhex("57fb808b247547db")
_FOOTER = 48


def _numbers(data: bytes, at: int, count: int) -> tuple[list[int], int]:
    """`count` varints, and the position after them."""
    numbers = []
    for _ in range(count):
        number = shift = 0
        while data[at] & 128:
            number, shift, at = number | (data[at] & 127) << shift, shift + 7, at + 1
        numbers.append(number | data[at] << shift)
        at += 1
    return numbers, at


def _block(table: bytes, offset: int, size: int) -> Iterator[tuple[bytes, bytes]]:
    block, checksum = table[offset : offset + size + 1], table[offset + size + 1 : offset + size + 5]
    if lib.tfb_masked_crc32c(block, len(block)).to_bytes(4, "little") != checksum:
        raise ValueError("a checksum does not match, so it is corrupt")
    if block[size]:
        raise ValueError("it is compressed, which is not supported")
    end = size - 4 - 4 * int.from_bytes(block[size - 4 : size], "little")
    key, at = b"", 0
    while at < end:
        (shared, own, length), at = _numbers(block, at, 3)
        key = key[:shared] + block[at : at + own]
        at += own + length
        yield key, block[at - length : at]


def rows(table: bytes) -> dict[bytes, bytes]:
    """All keys and values. A ValueError says what is wrong with the table."""
    if len(table) < _FOOTER or not table.endswith(_MAGIC):
        raise ValueError("it is truncated, or is not the index of a checkpoint")
    try:
        (_, _, offset, size), _ = _numbers(table[-_FOOTER:], 0, 4)
        places = [_numbers(place, 0, 2)[0] for _, place in _block(table, offset, size)]
        return {key: value for place in places for key, value in _block(table, *place)}
    except IndexError:
        raise ValueError("it is corrupt") from None
