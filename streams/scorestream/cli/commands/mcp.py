from importlib.util import find_spec
from typing import Annotated

import typer

from scorestream.cli.options import Config
from scorestream_client.errors import ScorestreamError


def mcp(
    url: Annotated[
        str | None,
        typer.Option(
            help="Read from this `scorestream serve`, with the key in $SCORESTREAM_READ_KEY or $SCORESTREAM_KEY. "
            "Default: $SCORESTREAM_URL, or else the database."
        ),
    ] = None,
    tenant: Annotated[str | None, typer.Option(help="The tenant to read. Default: $SCORESTREAM_TENANT.")] = None,
    config: Config = None,
) -> None:
    """Serve the reports, read-only, to a coding assistant. An MCP client starts it, and talks on standard input."""
    if find_spec("mcp") is None:
        raise ScorestreamError('This needs the MCP SDK: run `pip install "mcp>=2.4,<3"`.')
    from scorestream.assistant.server import serve
    from scorestream.assistant.sources import from_database, from_server
    from scorestream_client.settings import read_variable

    tenant = tenant or read_variable("SCORESTREAM_TENANT")
    if url := url or read_variable("SCORESTREAM_URL"):
        key = read_variable("SCORESTREAM_READ_KEY") or read_variable("SCORESTREAM_KEY")
        serve(from_server(url, key, tenant or "default"))
    else:
        serve(from_database(tenant))
