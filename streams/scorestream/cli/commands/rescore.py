from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from scorestream.cli.confirming import confirm
from scorestream.cli.options import Config, Json, read_settings
from scorestream.cli.output import err, out, print_json, table

if TYPE_CHECKING:
    from scorestream_client.settings import Settings


def rescore(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would move, and change nothing.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Bring stored scores to the settings file's scoring rules. Workers go on. If it stops, run it again."""
    from scorestream.cli.progress import progress
    from scorestream.cli.rule_notes import print_warnings
    from scorestream.postgres.database import database
    from scorestream.scores.rubric import paid_silence
    from scorestream.scores.store.transactions import current
    from scorestream.upkeep.rescore import preview, rescore
    from scorestream.upkeep.rubrics import checked_rules
    from scorestream.upkeep.sending import changing

    settings = read_settings()
    is_changed = _list_changes(settings, as_json)
    if not dry_run:
        confirm("Store these rules, and score every trace by them?" if is_changed else "Score every trace again?", yes)
    with progress() as report, (database if dry_run else changing)(settings) as connection:
        wanted = partial(checked_rules, connection, settings)
        if dry_run:
            done = preview(connection, wanted, report)
        else:
            done = rescore(connection, lambda: database(settings), wanted, report)
        done.warnings += paid_silence(settings.rules_over(current(connection).rules), settings.rewards.default)
    print_warnings(done.warnings)
    if as_json:
        print_json(done)
        return
    if done.leaderboard:
        keys = ("rank_before", "tenant_id", "agent", "traces", "composite_before", "composite")
        rows = [(rank, *(row[key] for key in keys)) for rank, row in enumerate(done.leaderboard, 1)]
        out.print(table(("#", "was", "tenant", "agent", "traces", "composite before", "composite after"), rows))
    moved = f"{done.composites_moved:,} of {done.traces:,} traces' composites"
    if dry_run:
        out.print(f"{moved} would move. Nothing was changed.")
    else:
        out.print(f"{moved} moved. The rules are config_version {done.config_version}.")


def _list_changes(settings: "Settings", as_json: bool) -> bool:
    """Print each rule that would change, and the sections that stay. Returns whether any rule would change."""
    from scorestream.cli.rule_notes import change_lines
    from scorestream.scores.rule_changes import rule_changes
    from scorestream.scores.store.rules import stored_rules

    if not settings.states_rules:
        err.print("The settings have no [scoring], [metrics] or [rubrics], so the stored rules stay. See --config.")
        return False
    stored, console = stored_rules(settings), err if as_json else out
    if kept := sorted(stored.model_dump(exclude_defaults=True).keys() - settings.model_fields_set):
        sections = " or ".join(f"[{name}]" for name in kept)
        err.print(f"The file has no {sections}, so the stored ones stay. An empty section resets them.")
    lines = change_lines(rule_changes(stored, settings.rules_over(stored)))
    console.print("\n".join(["Rules that change:", *lines]) if lines else "No rule changes.", soft_wrap=True)
    return bool(lines)
