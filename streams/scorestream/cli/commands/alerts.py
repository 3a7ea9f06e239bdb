from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated

import typer

from scorestream.cli.options import Config, Json, Tenant, open_database, read_settings
from scorestream.cli.output import err, out, print_json, printable, table
from scorestream_client.errors import ScorestreamError

group = typer.Typer(invoke_without_command=True)


@group.callback()
def alerts(context: typer.Context, tenant: Tenant = None, json: Json = False, config: Config = None) -> None:
    """List the state of each alert for each agent. `alerts test` tries a webhook."""
    if context.invoked_subcommand:
        return
    from scorestream.alerts.listing import alert_states

    with open_database() as connection:
        rows = alert_states(connection, read_settings().alerts, tenant)
    if json:
        print_json(rows)
    elif rows:
        names = ("alert", "tenant_id", "agent", "state", "value", "traces", "since", "condition")
        out.print(table([name.removesuffix("_id") for name in names], (list(map(row.get, names)) for row in rows)))
        for name, problem in dict.fromkeys((row["alert"], row["problem"]) for row in rows if row["problem"]):
            err.print(printable(f"{name}: {problem}"))
    else:
        err.print("No alerts. Add [alerts.NAME] to the workers' settings file.")


@group.command()
def test(
    name: Annotated[str | None, typer.Argument(help="The alert. Default: each that has a webhook.")] = None,
    json: Json = False,
    config: Config = None,
) -> None:
    """Send a message that is marked as a test, from this machine. Exits 1 unless the receiver takes it.

    A webhook that was stopped by a 410 gets messages again once it takes this one.
    """
    from scorestream.alerts import stops
    from scorestream.alerts.messages import trial_message
    from scorestream.alerts.posting import post

    hooked = {each: alert for each, alert in read_settings().alerts.items() if alert.webhook is not None}
    if not hooked:
        raise ScorestreamError("No alert has a webhook: set `webhook` under [alerts.NAME] in the settings file.")
    if name is not None and name not in hooked:
        raise ScorestreamError(f"No alert of that name has a webhook: choose one of {', '.join(hooked)}.")
    rows = []
    for each in [name] if name else hooked:
        message = trial_message(each, hooked[each], datetime.now(UTC))
        failure = post(hooked[each], message)
        if not failure:
            with suppress(ScorestreamError), open_database() as connection:  # The test itself needs no database.
                stops.resume(connection, hooked[each])
        rows.append(
            {"alert": each, "id": message["id"], "delivered": not failure, "problem": failure and failure.reason}
        )
        if not json:
            out.print(printable(f"{each}: " + (f"not delivered, since {failure.reason}." if failure else "delivered.")))
    if json:
        print_json(rows)
    if not all(row["delivered"] for row in rows):
        raise typer.Exit(1)
