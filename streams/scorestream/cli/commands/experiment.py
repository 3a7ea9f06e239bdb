from pathlib import Path
from typing import Annotated

import typer

from scorestream.cli.options import Config


def experiment(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The tasks, as JSON Lines or CSV. Each needs an input.")],
    run: Annotated[str, typer.Option("--run", envvar="SCORESTREAM_RUN", help="A name for this run, such as v2.")],
    call: Annotated[
        str | None, typer.Option("--call", metavar="MODULE:FUNCTION", help="A plain or async function of the input.")
    ] = None,
    url: Annotated[str | None, typer.Option("--url", help="In place of --call: POST each row to this service.")] = None,
    against: Annotated[str | None, typer.Option("--against", help="The earlier run to compare with.")] = None,
    trials: Annotated[int, typer.Option("--trials", min=1, max=100, help="How often each task is tried.")] = 1,
    concurrency: Annotated[int, typer.Option("--concurrency", min=1, max=1_024, help="Tries at once.")] = 4,
    timeout: Annotated[float, typer.Option("--timeout", help="Seconds after which a try is a loss.")] = 300,
    margin: Annotated[float, typer.Option("--margin", help="A task is worse if its score fell by more.")] = 0.1,
    max_regressions: Annotated[int, typer.Option("--max-regressions", min=0, help="Exit 1 past this many.")] = 0,
    judge_timeout: Annotated[
        float, typer.Option("--judge-timeout", help="Seconds without a new score after which it gives up.")
    ] = 60,
    junit: Annotated[Path | None, typer.Option("--junit", metavar="FILE", help="Also write a report for CI.")] = None,
    tenant: Annotated[
        str | None, typer.Option("--tenant", help="Default: $SCORESTREAM_TENANT, the only tenant, or default.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    config: Config = None,
) -> None:
    """Try an agent on a file of tasks. Exits 1 if a task got worse, and 2 if it could not tell.

    With SCORESTREAM_URL it uses only HTTP, with a write key in SCORESTREAM_KEY and a read key in SCORESTREAM_READ_KEY.
    """
    if (call is None) == (url is None):
        raise typer.BadParameter("give either --call or --url")
    if against == run:
        raise typer.BadParameter("--against must name another run than --run")
    for name, seconds in (("--timeout", timeout), ("--judge-timeout", judge_timeout)):
        if not 0 < seconds <= 86_400:
            raise typer.BadParameter(f"{name} must be above 0 and up to a day")
    from scorestream.cli.experiment import conduct
    from scorestream.cli.queries import Options, Typed
    from scorestream.experiments.running import Plan
    from scorestream.runs.comparison import RunTasksQuery

    Typed({"run": run, "against": against, "margin": margin}, Options()).read(RunTasksQuery)
    plan = Plan(run, against, margin, trials, concurrency, timeout, judge_timeout)
    conduct(file, plan, call=call, url=url, tenant=tenant, max_regressions=max_regressions, junit=junit, json=json)
