"""What the commands share: the panels of `--help`, options, and the settings that `--config` names."""

import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from scorestream.postgres.connection import Connection
    from scorestream_client.settings import Settings

PANELS = {
    "Get started": ("demo", "local", "init"),
    "Run": ("worker", "publish", "wait", "serve", "keys", "lag", "alerts", "evaluate"),
    "Read": (
        "top",
        "why",
        "traces",
        "show",
        "session",
        "trend",
        "comments",
        "review",
        "calibrate",
        "compare",
        "runs",
        "experiment",
        "passes",
        "patterns",
        "rewards",
        "export",
        "mcp",
    ),
    "Maintain": ("doctor", "dead-letters", "evaluations", "rescore", "prune", "erase"),
}
HELP_ORDER = tuple(name for names in PANELS.values() for name in names)


def read_settings() -> "Settings":
    """Load the settings. The imports here and in `open_database` are too slow for `--help`, so they come late."""
    from scorestream_client.settings import load_settings

    return load_settings()


def open_database() -> AbstractContextManager["Connection"]:
    from scorestream.postgres.database import database

    return database(read_settings())


def _use_config(path: Path | None) -> Path | None:
    """Set $SCORESTREAM_CONFIG, so that `--config` works before or after a command and reaches child processes."""
    if path is not None:
        os.environ["SCORESTREAM_CONFIG"] = str(path)
    return path


Config = Annotated[
    Path | None,
    typer.Option("--config", callback=_use_config, help="TOML settings file. Default: $SCORESTREAM_CONFIG."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
Tenant = Annotated[str | None, typer.Option("--tenant", help="Only this tenant. Default: every tenant.")]
JsonLogs = Annotated[bool, typer.Option("--json-logs", envvar="SCORESTREAM_JSON_LOGS", help="Log JSON lines.")]
ProbePort = Annotated[
    int | None,
    typer.Option("--port", min=0, max=65_535, help="Serve /metrics, /healthz and /readyz here. 0 picks a free port."),
]
Host = Annotated[str, typer.Option("--host", help="The address to listen on.")]
