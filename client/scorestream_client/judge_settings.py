"""The sections `[judging]` and `[judges.NAME]`."""

from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from scorestream_client.rules import Duration, Section, none_for_off
from scorestream_schemas.fields import Amount, Flag, Id, Number


def _address(given: str) -> str:
    try:
        parts = urlsplit(given.strip())
        fits = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:  # Its text would quote the address.
        fits = False
    if not fits:
        raise ValueError("must be an address that starts with https:// or http://")
    if parts.username is not None or parts.query:
        raise ValueError("must hold no key or query: put the key in the variable that api_key_env names")
    return given.strip().rstrip("/").removesuffix("/chat/completions")


def _variable_name(given: str) -> str:
    """Messages show this name, so a key that was pasted in its place is refused."""
    if not (given.isidentifier() and given.isupper()):
        raise ValueError("must be the name of a variable, in capitals, and not the key itself")
    return given


class ModelOptions(Section):
    """Which model a judge asks, and where. A judge's own options win over those of `[judging]`."""

    model: Id | None = None
    base_url: Annotated[str, AfterValidator(_address)] | None = None
    api_key_env: Annotated[str, AfterValidator(_variable_name)] | None = None
    max_input_tokens: Annotated[int, Field(ge=200)] = 100_000
    max_output_tokens: Annotated[int, Field(ge=16)] = 1_024


class Judging(ModelOptions):
    max_usd_per_day: Annotated[Amount | None, BeforeValidator(none_for_off)] = 10.0


class JudgeSection(ModelOptions):
    """The arguments of a `Judge`, which checks their values. One that is None is left at its default."""

    prompt: str | None = None
    choices: Any = None
    selectors: dict[str, str] | None = None
    combinations: str | None = None
    agg: Literal["mean", "min", "max"] | None = None
    higher_is_better: Flag | None = None
    confidence: Number | None = None
    if_missing: str | None = None
    if_exists: str | None = None
    sample: Number | None = None
    version: str | int | None = None
    concurrency: int | None = None
    calls_per_minute: Number | None = None
    when: dict[str, Any] | None = None
    max_attempts: int | None = None
    retry_failed: Duration | None = None
    isolate: Flag | None = None
