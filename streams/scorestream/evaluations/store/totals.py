"""What each definition has done and cost, and what running it on more traces would cost."""

from collections.abc import Sequence
from datetime import UTC, datetime
from statistics import fmean

from scorestream.decimals import dollars as as_dollars
from scorestream.evaluations.judging.checks import CHECKS
from scorestream.evaluations.judging.judge import Judge
from scorestream.evaluations.judging.model_judge import ModelJudge
from scorestream.evaluations.judging.workplace import Spent
from scorestream.evaluations.loading import feedbacks_of
from scorestream.evaluations.store.definitions import current_definition, list_definitions
from scorestream.evaluations.store.spending import spent_by_definition
from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.statements import statements
from scorestream.scores.records import Trace
from scorestream_client.errors import SettingsError
from scorestream_client.json_bytes import loads
from scorestream_client.settings import Settings

_SQL = statements(__file__)
_SAMPLED = 200


def definitions_with_totals(connection: Connection) -> list[Row]:
    """`list_definitions`, with the stored results that have finished, and all that was ever spent. It reads them all.

    `overdue` counts those of the skipped that waited too long. The spending of a user's own function is not known.
    """
    finished = {row[0]: row[1:] for row in connection.tuples(_SQL["finished"])}
    ever, rows = spent_by_definition(connection), list_definitions(connection)
    for row in rows:
        at, function = row["feedback_definition_id"], row["definition"]["function"]
        row |= zip(("done", "skipped", "overdue"), finished.get(at, (0, 0, 0)), strict=True)
        is_known = function == ModelJudge.__name__ or function in CHECKS
        row |= ever.get(at, Spent())._asdict() if is_known else dict.fromkeys(Spent._fields)
    return rows


def dollars_today(connection: Connection) -> float:
    return sum(spent.dollars for spent in spent_by_definition(connection, datetime.now(UTC).date()).values())


def cost_of_running(connection: Connection, settings: Settings, name: str, traces: Sequence[Trace]) -> str:
    """Sentences on what judging these traces would cost, by the length of the texts of a sample of them."""
    definition = current_definition(connection, name)
    if (function := connection.value(_SQL["function"], (definition.id,))) != ModelJudge.__name__:
        return "It asks no model, so it costs nothing." if function in CHECKS else "Its cost is not known."
    try:
        here = [one for one in feedbacks_of(settings) if one.feedback_definition_id == definition.id]
    except SettingsError as error:
        return f"Its cost is not known. {error}"
    if not (here and isinstance(judge := here[0], Judge) and judge.model_judge):
        return "Its cost is not known, since these settings do not have the stored version of the judge."
    if judge.model_judge.provider.dollars(1, 1) is None:
        return "Its cost is not known, since its model has no price."
    bodies = (connection.value(_SQL["body"], trace) for trace in traces[:: len(traces) // _SAMPLED + 1])
    dollars = len(traces) * fmean([judge.likely_spending(loads(body)).dollars for body in bodies if body] or [0])
    cost, cap = f"That costs about {as_dollars(dollars)}.", settings.judging.max_usd_per_day
    if cap is None or dollars <= (left := max(0.0, cap - dollars_today(connection))):
        return cost
    return (
        f"{cost} Only {as_dollars(left)} of today's max_usd_per_day is left, so new traces would wait too, and what "
        "waits two days is skipped. --limit takes fewer."
    )
