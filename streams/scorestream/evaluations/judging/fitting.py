"""Fitting the judged texts into what a model can read: by cutting their middles, or in several parts."""

from collections.abc import Mapping
from typing import Any

from scorestream.spans.values import as_text

Texts = Mapping[str, Any]
"""What a model is shown, by name. A value that is not text becomes JSON text where it must be cut."""

_MARK_BYTES = 50
_OVERLAP_SHARE = 10
"""Neighbouring parts share a tenth of their text, so that a sentence on the border is whole in one of them."""


class Shortened(str):
    """A text that was cut, or a part of one. A judged text can imitate the note in it, but not its class."""


def bytes_of(texts: Texts) -> int:
    return sum(len(as_text(value).encode()) for value in texts.values())


def _too_long(texts: Texts, room_bytes: int) -> tuple[dict[str, bytes], int]:
    """The texts that cannot stay whole, and the bytes that each of them may have. The short ones stay whole."""
    encoded = {name: as_text(value).encode() for name, value in texts.items()}
    for name in sorted(encoded, key=lambda name: len(encoded[name])):
        if len(encoded[name]) > room_bytes // len(encoded):
            return encoded, max(room_bytes // len(encoded) - _MARK_BYTES, _OVERLAP_SHARE)
        room_bytes -= len(encoded.pop(name))
    return {}, 0


def cut_to_fit(texts: Texts, room_bytes: int) -> Texts:
    long, share = _too_long(texts, room_bytes)
    half = share // 2
    return dict(texts) | {
        name: Shortened(
            f"{_decoded(text[:half])}\n[{len(text) - 2 * half:,} bytes are cut out here]\n{_decoded(text[-half:])}"
        )
        for name, text in long.items()
    }


def in_parts(texts: Texts, room_bytes: int) -> list[Texts]:
    """Parts that each fit, and that between them show all of every text. Each has the short texts whole."""
    long, share = _too_long(texts, room_bytes)
    overlap = share // _OVERLAP_SHARE
    pieces = {}
    for name, text in long.items():
        starts = range(0, len(text) - overlap, share - overlap)
        pieces[name] = [
            Shortened(f"[part {number} of {len(starts)}]\n{_decoded(text[at : at + share])}")
            for number, at in enumerate(starts, 1)
        ]
    count = max(map(len, pieces.values()), default=1)
    return [dict(texts) | {name: own[at * len(own) // count] for name, own in pieces.items()} for at in range(count)]


def _decoded(piece: bytes) -> str:
    return piece.decode(errors="ignore")
