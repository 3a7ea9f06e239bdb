from datetime import UTC, datetime
from typing import Annotated

import typer

from scorestream.cli.confirming import confirm
from scorestream.cli.options import Config, Json, Tenant, open_database, read_settings
from scorestream.cli.output import out, print_json, table
from scorestream.cli.preview import try_
from scorestream.decimals import dollars

Name = Annotated[str, typer.Argument(help="The Feedback's name.")]

_COLUMNS = (
    "name",
    "version",
    "state",
    "higher_is_better",
    "sample",
    "waiting",
    "running",
    "done",
    "skipped",
    "failed",
    "dollars",
)


def list_(as_json: Json = False, config: Config = None) -> None:
    """List the stored definitions, with how many results of each are in each state, and what each has cost."""
    from scorestream.evaluations.store.totals import definitions_with_totals, dollars_today

    with open_database() as connection:
        rows, today = definitions_with_totals(connection), dollars_today(connection)
    if as_json:
        print_json(rows)
    elif rows:
        for row in rows:
            row["dollars"] = None if row["dollars"] is None else dollars(row["dollars"])
            row["when"] = "; ".join(f"{field}: {', '.join(values)}" for field, values in (row["when"] or {}).items())
        shown = (*_COLUMNS, "when") if any(row["when"] for row in rows) else _COLUMNS
        out.print(table(shown, ([row[column] for column in shown] for row in rows)))
        if today:
            out.print(f"Judges have spent {dollars(today)} today (UTC).")
        if overdue := sum(row["overdue"] for row in rows):
            out.print(
                f"Skipped after waiting two days: {overdue:,}. `scorestream evaluations run NAME` queues them again."
            )
    else:
        out.print("No definitions yet: add [judges.NAME] or name modules in [evaluations], and run `init`.")


def retire(name: Name, config: Config = None) -> None:
    """Stop running a Feedback. Its scores stay, and its unfinished results are skipped, which frees their rewards."""
    from scorestream.evaluations.store import definitions

    with open_database() as connection:
        skipped = definitions.retire(connection, name)
    out.print(f"Retired {name}. Unfinished results skipped: {skipped:,}")


def restore(name: Name, config: Config = None) -> None:
    """Run a retired Feedback again, on outcomes from now on."""
    from scorestream.evaluations.store import definitions

    with open_database() as connection:
        definitions.restore(connection, name)
    out.print(f"Restored {name}.")


def retry(
    name: Annotated[str | None, typer.Argument(help="Only this Feedback's. Default: all.")] = None,
    tenant: Tenant = None,
    config: Config = None,
) -> None:
    """Run failed results again. Calls that succeeded are not repeated."""
    from scorestream.evaluations.store.reruns import retry_failed

    with open_database() as connection:
        out.print(f"Failed results queued again: {retry_failed(connection, name, tenant):,}")


def run(
    name: Name,
    tenant: Tenant = None,
    agent: Annotated[str | None, typer.Option(help="Only this agent's outcomes.")] = None,
    since: Annotated[
        str | None, typer.Option(help="Only outcomes from this time on, or this recent, as in 7d.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Only this many, the newest.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    config: Config = None,
) -> None:
    """Run a Feedback over the stored outcomes that lack a result of its current version. It says the cost first."""
    from scorestream.evaluations.store.reruns import Outcomes, run_over_stored, unevaluated
    from scorestream.evaluations.store.totals import cost_of_running

    outcomes = Outcomes(tenant, agent, None if since is None else _time(since))
    with open_database() as connection:
        traces = unevaluated(connection, name, outcomes, limit)
        out.print(f"Stored outcomes to evaluate with {name}: {len(traces):,}")
        if traces:
            out.print(cost_of_running(connection, read_settings(), name, traces))
            confirm("Each takes at least one call. Go on?", yes)
            queued = run_over_stored(connection, name, outcomes, set(traces))
            out.print(f"Queued {queued:,}. `scorestream evaluations list` shows how many are left.")


def _time(text: str) -> datetime:
    from scorestream.reports.moments import read_moment

    try:
        return read_moment(text, datetime.now(UTC))
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--since") from None


group = typer.Typer(no_args_is_help=True, help="List, try, retire and run again the feedback functions.")
group.command("list")(list_)
group.command("try")(try_)
for command in (run, retry, retire, restore):
    group.command()(command)
