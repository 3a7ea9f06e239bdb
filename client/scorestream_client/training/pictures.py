"""Knowing a dataset's pictures by their content. A picture's own text has its memory address, which no copy shares."""

from typing import Any

from scorestream_client.json_bytes import digest


class Pictures:
    """For the rows of one call, which must outlive it. A picture that several rows share is read once."""

    def __init__(self) -> None:
        self._names: dict[int, str] = {}

    def named(self, value: object) -> Any:
        """The value with each picture replaced by its name. An array stays, since it can be sent as lists."""
        if isinstance(value, dict):
            return {key: self.named(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.named(item) for item in value]
        return self._name(value) if _is_picture(value) and not hasattr(value, "tolist") else value

    def within(self, value: object) -> list[str]:
        """The names of the pictures in a value."""
        if isinstance(value, dict | list | tuple):
            return [
                name for item in (value.values() if isinstance(value, dict) else value) for name in self.within(item)
            ]
        return [self._name(value)] if _is_picture(value) else []

    def _name(self, picture: Any) -> str:
        if id(picture) not in self._names:
            pixels = picture.tobytes()
            layout = [getattr(picture, name, None) for name in ("mode", "size", "shape")]
            palette = picture.getpalette() if hasattr(picture, "getpalette") else None
            self._names[id(picture)] = f"<picture {digest(repr((layout, palette)).encode() + pixels)}>"
        return self._names[id(picture)]


def _is_picture(value: object) -> bool:
    """Whether it is like a Pillow image, or a NumPy array of two or more dimensions."""
    return hasattr(value, "tobytes") and getattr(value, "ndim", 2) >= 2
