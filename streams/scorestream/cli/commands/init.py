from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from scorestream.cli.confirming import confirm
from scorestream.cli.options import Config, Json, read_settings
from scorestream.cli.output import err, out, print_json

if TYPE_CHECKING:
    from scorestream.upkeep.retention.changing import Change


def init(
    partitions: Annotated[
        int | None, typer.Option(min=1, max=10_000, help="For each new topic; also the most workers. Default: 6.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before shortening retention.")] = False,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Create the topics and tables, and store the rules, retention and the Feedbacks' definitions. Safe to repeat."""
    from scorestream.cli.progress import progress
    from scorestream.cli.rule_notes import print_warnings
    from scorestream.upkeep.initialise import initialise

    done = initialise(read_settings(), partitions, partial(_show_retention, as_json=as_json, yes=yes), progress)
    print_warnings(done.warnings)
    if as_json:
        print_json(done)
        return
    out.print(f"Topics: {len(done.created_topics)} created" if done.created_topics else "Topics: all there already")
    if partitions is not None and not done.created_topics:
        out.print("--partitions applies to new topics only.")
    out.print(
        f"Tables: {len(done.applied_migrations)} migrations applied" if done.applied_migrations else "Tables: current"
    )
    out.print(f"Scoring rules: config_version {done.config_version}")
    if done.stored_definitions:
        out.print(f"Definitions stored: {', '.join(done.stored_definitions)}")
    if done.retired_definitions:
        out.print(f"Left retired, until `scorestream evaluations restore`: {', '.join(done.retired_definitions)}")


def _show_retention(change: "Change", *, as_json: bool, yes: bool) -> None:
    from scorestream.cli.retention import expiring_lines, periods_text, unknown_lines

    lines = [f"Retention: {periods_text(change.after)} (was {periods_text(change.before)})"]
    if change.expiring is not None:
        lines += expiring_lines("Once this is stored, workers or `scorestream prune` will delete", change.expiring)
    lines += unknown_lines(change.unknown)
    (err if as_json else out).print("\n".join(lines), soft_wrap=True)
    if change.expiring is not None and change.expiring.total:
        confirm("Store these periods?", yes)
