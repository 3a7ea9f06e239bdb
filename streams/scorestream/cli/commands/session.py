from collections.abc import Mapping
from typing import Any

from scorestream.cli.options import Config, Json, open_database
from scorestream.cli.output import cell, err, out, print_json, printable, score_cell
from scorestream.cli.queries import OneTenant, Typed, with_query


@with_query("scorestream.reports.session:SessionQuery", arguments={"session_id": "SESSION_ID"})
def session(typed: Typed, tenant: OneTenant = None, as_json: Json = False, config: Config = None) -> None:
    """Show a session's turns in order."""
    from scorestream.reports.session import SessionQuery, session_turns
    from scorestream.reports.tenants import one_tenant

    query = typed.read(SessionQuery)
    with open_database() as connection:
        found = session_turns(connection, one_tenant(connection, tenant), query)
    if as_json:
        print_json(found)
        return
    out.print(
        f"{printable(query.session_id)}: turns {found['traces']:,}, mean composite {score_cell(found['composite'])}"
    )
    _print_ratings(found, "the session")
    for turn in found["turns"]:
        facts = [turn["timestamp"], turn["trace_urn"], turn["status"], score_cell(turn["composite"])]
        facts += [turn["error_type"]] if turn["error_type"] else []
        out.print(f"\n{turn['turn']}. {'  '.join(map(cell, facts))}")
        if turn["text_expired"]:
            out.print("   Its text has expired.")
        for name, text in (("input", turn["input"]), ("output", turn["output"])):
            if text:
                out.print(f"   {name}: {printable(text)}")
        _print_ratings(turn, "the turn")
        if turn["expired_comments"]:
            out.print(f"   Comments that have expired: {turn['expired_comments']:,}.")
    if found["next_offset"]:
        err.print(f"It goes on: add --offset {found['next_offset']}.")


def _print_ratings(rated: Mapping[str, Any], what: str) -> None:
    for rating in rated["ratings"]:
        parts = [
            rating["metric"] or rating["feedback_source"],
            None if rating["value"] is None else cell(rating["value"]),
            rating["scale"] and "on {:g} to {:g}".format(*rating["scale"]),
            rating["actor_urn"] and f"by {rating['actor_urn']}",
            rating["comment"] and f'"{rating["comment"]}"',
        ]
        about = f"step {rating['step_id']}" if rating["step_id"] else what
        out.print(printable(f"   of {about}: {' '.join(filter(None, parts))}"), soft_wrap=True)
    if rated["ratings_left_out"]:
        out.print(f"   Ratings of {what} that are left out: {rated['ratings_left_out']:,}. `show` has them.")
