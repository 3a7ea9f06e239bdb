"""The `[kafka]` settings: where the brokers are, how we sign in, and how `init` makes topics."""

import os
import re
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, ImportString, SecretStr, field_validator, model_validator

from scorestream_client.rules import DurationOrOff, Positive, Section

Upper = BeforeValidator(lambda text: text.upper() if isinstance(text, str) else text)
Lower = BeforeValidator(lambda text: text.lower() if isinstance(text, str) else text)
File = Annotated[Path, AfterValidator(lambda path: Path(os.path.expanduser(path)))]

KAFKA_VARIABLES = {
    "SCORESTREAM_KAFKA": "bootstrap_servers",
    "SCORESTREAM_KAFKA_SECURITY_PROTOCOL": "security_protocol",
    "SCORESTREAM_KAFKA_SASL_MECHANISM": "sasl_mechanism",
    "SCORESTREAM_KAFKA_USERNAME": "username",
    "SCORESTREAM_KAFKA_PASSWORD": "password",
    "SCORESTREAM_KAFKA_KEY_PASSWORD": "key_password",
    "SCORESTREAM_KAFKA_CLIENT_SECRET": "client_secret",
}


def _require_readable(name: str, path: Path | None) -> None:
    if path is not None and not (os.path.isfile(path) and os.access(path, os.R_OK)):
        raise ValueError(f"{name} {path} is not a file that can be read")


class OAuth(Section):
    """Where tokens come from: an OIDC server, or a function that returns a token and its expiry."""

    token_url: str | None = None
    client_id: str | None = None
    client_secret: SecretStr | None = None
    scope: str | None = None
    audience: str | None = None
    ca_file: File | None = None
    callback: ImportString[Callable[[], object]] | None = None
    extensions: tuple[tuple[str, str], ...] = ()
    """What the broker is told beside the token. The file gives them as a table."""

    @field_validator("token_url")
    @classmethod
    def _web_address(cls, url: str | None) -> str | None:
        if url is not None and not (re.fullmatch(r"https?://[!-~]+", url) and "@" not in urlsplit(url).netloc):
            raise ValueError("must look like https://host/path, with no user or password in it")
        return url

    @field_validator("extensions", mode="before")
    @classmethod
    def _pairs(cls, table: object) -> object:
        return tuple(table.items()) if isinstance(table, dict) else table

    @model_validator(mode="after")
    def _check(self) -> Self:
        login = (self.token_url, self.client_id, self.client_secret)
        if any(login) if self.callback else not all(login):
            raise ValueError(
                "needs either a callback, or token_url, client_id and client_secret (SCORESTREAM_KAFKA_CLIENT_SECRET)"
            )
        for name, value in self.extensions:
            if name == "auth" or not (re.fullmatch("[A-Za-z]+", name) and re.fullmatch("[ -~]+", value)):
                raise ValueError('extensions must have names of letters, other than "auth", and values in ASCII')
        _require_readable("ca_file", self.ca_file)
        return self


class Kafka(Section):
    bootstrap_servers: str | None = None
    security_protocol: Annotated[Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"], Upper] = "PLAINTEXT"
    sasl_mechanism: Annotated[Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"], Upper] = "PLAIN"
    username: str | None = None
    password: SecretStr | None = None
    oauth: OAuth | None = None
    ca_file: File | None = None
    certificate_file: File | None = None
    key_file: File | None = None
    key_password: SecretStr | None = None
    replication_factor: Annotated[int, Field(ge=1)] | None = None
    retention: Positive = timedelta(days=7)
    dead_letter_retention: Positive | None = None
    """By default 30 days, or `retention` if that is longer."""
    session_timeout: Positive = timedelta(seconds=10)
    compression: Annotated[Literal["none", "gzip", "snappy", "lz4", "zstd"], Lower] | None = None
    """None means zstd for spans and lz4 for all else."""
    keep_alive: DurationOrOff = None
    """The longest that a connection stays idle, for networks that drop idle ones without a word."""

    @model_validator(mode="before")
    @classmethod
    def _secret_from_the_environment(cls, given: object) -> object:
        """Variables set keys of this section, and the client's secret belongs to [kafka.oauth]."""
        if isinstance(given, dict) and "client_secret" in given and isinstance(given.get("oauth", {}), dict):
            given = dict(given)
            given["oauth"] = given.get("oauth", {}) | {"client_secret": given.pop("client_secret")}
        return given

    @field_validator("bootstrap_servers")
    @classmethod
    def _hosts_and_ports(cls, servers: str) -> str:
        listed = [server.strip() for server in servers.split(",")]
        for server in listed:
            found = re.fullmatch(r"(?:[\w.-]+|\[[\da-fA-F:.]+\])(?::(\d{1,5}))?", server)
            if found is None or not 0 < int(found[1] or 9092) < 65_536:
                raise ValueError("must be host:port, or several with commas between them (SCORESTREAM_KAFKA)")
        return ",".join(listed)

    @field_validator("keep_alive")
    @classmethod
    def _seconds_to_an_hour(cls, duration: timedelta | None) -> timedelta | None:
        if duration is not None and not timedelta(seconds=1) <= duration <= timedelta(hours=1):
            raise ValueError('must be from "1s" to "1h", or "off"')
        return duration

    @model_validator(mode="after")
    def _check_security(self) -> Self:
        if self.sasl_mechanism == "OAUTHBEARER" or self.oauth:
            if not (self.uses_sasl and self.sasl_mechanism == "OAUTHBEARER" and self.oauth) or self.username:
                raise ValueError(
                    'tokens need [kafka.oauth], sasl_mechanism = "OAUTHBEARER", security_protocol = "SASL_SSL" or '
                    '"SASL_PLAINTEXT", and no username'
                )
        elif self.uses_sasl and not (self.username and self.password):
            raise ValueError(f"{self.security_protocol} needs a username and a password")
        if self.username and not self.uses_sasl:
            raise ValueError('a username needs security_protocol = "SASL_SSL" or "SASL_PLAINTEXT"')
        for name in ("ca_file", "certificate_file", "key_file"):
            path = getattr(self, name)
            if path is not None and not self.uses_tls:
                raise ValueError(f'{name} needs security_protocol = "SSL" or "SASL_SSL"')
            _require_readable(name, path)
        if self.key_file and not self.certificate_file:
            raise ValueError("key_file needs a certificate_file")
        return self

    @property
    def uses_sasl(self) -> bool:
        return self.security_protocol.startswith("SASL")

    @property
    def credentials(self) -> str:
        """The settings to check when a broker refuses our login."""
        return "[kafka.oauth]" if self.oauth else "the SASL mechanism, username and password in [kafka]"

    @property
    def uses_tls(self) -> bool:
        return self.security_protocol.endswith("SSL")
