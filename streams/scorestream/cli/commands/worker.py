from functools import partial
from typing import Annotated

import typer

from scorestream.cli.options import Config, Host, JsonLogs, ProbePort, read_settings


def worker(
    port: ProbePort = None,
    host: Host = "127.0.0.1",
    json_logs: JsonLogs = False,
    no_evaluations: Annotated[
        bool, typer.Option("--no-evaluations", help="Leave the feedback functions to `evaluate`.")
    ] = False,
    processes: Annotated[
        int, typer.Option("--processes", min=1, max=256, help="Run this many workers. Each can keep one core busy.")
    ] = 1,
    config: Config = None,
) -> None:
    """Score outcomes and signals until stopped. Run as many as you have partitions."""
    from scorestream.logs import start_logging
    from scorestream.worker.children import Children
    from scorestream.worker.process import run_process

    settings, listen = read_settings(), None if port is None else (host, port)
    if processes > 1:
        children = Children(processes, settings, evaluates=not no_evaluations, json_logs=json_logs)
        start_logging(json_logs)
        run_process(settings, listen, children.loops, find=children.findings)

    # A parent does without the memory that these take.
    from scorestream.evaluations.running.judges import Judges
    from scorestream.worker.loops import worker_loops

    judges = None if no_evaluations else Judges(settings, json_logs)
    start_logging(json_logs)
    run_process(settings, listen, partial(worker_loops, settings, judges=judges))
