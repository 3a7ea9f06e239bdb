import gc
from typing import Annotated

import typer

from scorestream.cli.options import Config, Host, JsonLogs, read_settings


def serve(
    host: Host = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65_535, help="The port to listen on. 0 picks a free one.")] = 8000,
    json_logs: JsonLogs = False,
    config: Config = None,
) -> None:
    """Serve the API and the dashboard until stopped. Any address but loopback needs a key to exist."""
    from scorestream.logs import start_logging
    from scorestream.web import server

    gc.freeze()  # A report that makes many objects would otherwise have the collector walk every module's too.
    settings = read_settings()
    start_logging(json_logs)
    server.serve(settings, host, port)
