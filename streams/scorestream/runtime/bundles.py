"""Compressing values together, so that a text which several of them repeat is stored once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cramjam
import msgspec

_LEVEL = 1
"""On conversations, zstd's quickest regular level compresses within 1% of its default one."""


class Bundle(NamedTuple):
    size: int
    """The size before compression. Opening the bundle takes no more memory than it says."""
    body: bytes
    """One zstd frame, which holds a MessagePack list of keys with their values."""


def bundled(pairs: Sequence[tuple[bytes | None, bytes]]) -> Bundle:
    whole = msgspec.msgpack.encode(pairs)
    return Bundle(len(whole), bytes(cramjam.zstd.compress(whole, _LEVEL)))


def opened(size: int, body: bytes) -> list[tuple[Any, bytes]]:
    """The keys and values of a Bundle."""
    whole = bytearray(size)
    cramjam.zstd.decompress_into(body, whole)
    return msgspec.msgpack.decode(whole, type=list[tuple[Any, bytes]])
