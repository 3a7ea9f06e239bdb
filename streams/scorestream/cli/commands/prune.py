import time
from typing import Annotated

import typer

from scorestream.cli.confirming import confirm
from scorestream.cli.options import Config, Json, read_settings
from scorestream.cli.output import err, out, print_json


def prune(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would go, and change nothing.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Delete now the text and the traces that are past their retention. It needs no worker, and moves no figure."""
    from scorestream.cli.progress import progress
    from scorestream.cli.retention import expiring_lines, periods_text
    from scorestream.postgres.database import database
    from scorestream.runtime import outbox
    from scorestream.upkeep.retention import pruning
    from scorestream.upkeep.retention.counting import Expiring, count_expiring
    from scorestream.upkeep.retention.parts import Part, Taken
    from scorestream.upkeep.retention.stored import stored_retention
    from scorestream.upkeep.sending import changing
    from scorestream_client.retention_settings import Retention

    settings, console, done = read_settings(), err if as_json else out, Expiring()
    with database(settings) as connection:
        seen = stored_retention(connection)
        stored = seen.horizons.retention if seen else Retention()
        if settings.retention_over(stored) != stored:
            err.print("The file's [retention] differs from the stored one, which this follows: run `scorestream init`.")
        if seen is None:
            console.print("Retention is off, so nothing expires: set [retention], and run `scorestream init`.")
        else:
            expiring = count_expiring(connection, seen.horizons.moved(seen.now))
            lines = expiring_lines("This would delete" if dry_run else "This will delete", expiring)
            console.print("\n".join([f"Retention: {periods_text(stored)}", *lines]), soft_wrap=True)
            if dry_run:
                done = expiring
                console.print("Nothing was changed.")
            else:
                if expiring.total:
                    confirm("Delete these for good?", yes)
                with progress() as show_progress:

                    def report(_: Part, taken: list[Taken]) -> None:
                        for tenant_id, part_name in taken:
                            done.add(tenant_id, part_name)
                        show_progress("Pruning", done.total.total(), expiring.total.total())

                    pruning.prune(connection, seen, seen.now, lambda: time.sleep(0.05), report)
                console.print(expiring_lines("Deleted", done)[0], soft_wrap=True)
                if done.total["spans"] and outbox.newest(connection) is not None:
                    with changing(settings):  # It sends the outcomes that open traces were given, text and all.
                        pass
    if as_json:
        print_json({"dry_run": dry_run, **done.as_json()})
