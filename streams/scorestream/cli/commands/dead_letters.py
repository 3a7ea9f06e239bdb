import typer

from scorestream.cli.options import Config, Json, Tenant, open_database, read_settings
from scorestream.cli.output import cell, err, out, print_json, printable

_FACTS = {
    "value": "refused value",
    "position": "breaks at",
    "metric": "metric",
    "trace_urn": "trace",
    "tenant_id": "tenant",
    "partition": "partition",
    "offset": "offset",
}


def dead_letters(context: typer.Context, tenant: Tenant = None, as_json: Json = False, config: Config = None) -> None:
    """Show why messages were refused, with counts, examples and how to mend them."""
    if context.invoked_subcommand is not None:
        return
    from scorestream.upkeep.dead_letters import read_standing, summarise

    with open_database() as connection:
        standing = read_standing(connection)
    with err.status("Reading the dead letters"):
        reasons = summarise(read_settings(), standing, tenant)
    if as_json:
        print_json(reasons)
        return
    for row in reasons:
        out.print(printable(f"{row['count']:,} x {row['reason']}"), style="bold")
        out.print(printable(f"  on {row['topic']}, last at {cell(row['last_arrived_at'])} UTC"))
        for example in row["examples"]:
            facts = (f"{label} {example[name]}" for name, label in _FACTS.items() if example[name] is not None)
            out.print(printable(f"  {', '.join(facts)}"), soft_wrap=True)
            out.print(printable(f"    {example['text']}"), soft_wrap=True, style="dim")
        for advice in row["advice"]:
            out.print(printable(f"  {advice}"), soft_wrap=True)
        out.print()
    if not reasons:
        out.print("No dead letters.")


def replay(context: typer.Context, tenant: Tenant = None, as_json: Json = False, config: Config = None) -> None:
    """Send in again, once and with their first arrival, the dead letters that are now valid."""
    from scorestream.upkeep import dead_letters

    before = context.parent.params if context.parent else {}  # Options count on either side of `replay`.
    with err.status("Replaying the dead letters"):
        done = dead_letters.replay(read_settings(), tenant or before.get("tenant"))
    if as_json or before.get("as_json"):
        print_json(done)
    else:
        out.print(f"Sent in again: {done.sent:,}. Still invalid: {done.still_invalid:,}.")
        if done.still_invalid:
            err.print("`scorestream dead-letters` says how to mend those. New settings count only after `init`.")


group = typer.Typer(callback=dead_letters, invoke_without_command=True)
group.command()(replay)
