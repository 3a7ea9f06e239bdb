from scorestream.cli.options import Config, Json, Tenant, open_database
from scorestream.cli.output import out, print_json, table

_MEANINGS = {
    "frozen": "final",
    "null": "of the frozen: unknown, for lack of evidence or a failed evaluation",
    "defaulted": "of the frozen: no evidence, so given `rewards.default`",
    "pending": "waiting for their window or their evaluations",
    "held": "of the pending: the window has ended, and an evaluation has not",
    "overdue": "of the pending: due for over a minute",
}


def rewards(tenant: Tenant = None, json: Json = False, config: Config = None) -> None:
    """Count the rewards, and show what window would have caught the feedback that came too late."""
    from scorestream.rewards.counts import count_rewards

    with open_database() as connection:
        found = count_rewards(connection, tenant)
    if json:
        print_json(found)
        return
    out.print(table(("rewards", "count", ""), [(name, found[name], words) for name, words in _MEANINGS.items()]))
    if found["held"]:
        out.print("Held rewards wait for an evaluation: see `scorestream evaluations list`.")
    if found["overdue"]:
        out.print("Overdue rewards wait for a worker: see `scorestream lag`.")
    late = found["late_feedback"]
    out.print(f"Feedback that came too late for its reward: {late:,}.")
    for row in found["windows"]:
        percent = 100 * row["caught"] // late  # Rounded down, so that 100% means all.
        out.print(f"  a window of {_duration(row['window_seconds'])} would have caught {percent}% ({row['caught']:,})")


def _duration(seconds: int) -> str:
    """Round a duration up, and spell it as the setting `rewards.window` takes it."""
    for unit, length_seconds in (("d", 86_400), ("h", 3_600), ("m", 60)):
        if seconds > 4 * length_seconds:
            return f"{-(-seconds // length_seconds)}{unit}"
    return f"{seconds}s"
