"""The lines that send a tracer's spans here."""

import tomllib
from importlib.resources import files

_ADDRESS = "http://127.0.0.1:8000"
_SETUPS = tomllib.loads(files(__package__).joinpath("tracers.toml").read_text())


def setups(address: str) -> dict[str, dict[str, str]]:
    """Each tracer's `title`, the command to `install` what it needs, and its `lines` for a server at this address."""
    address = address.rstrip("/")
    return {name: setup | {"lines": setup["lines"].replace(_ADDRESS, address)} for name, setup in _SETUPS.items()}
