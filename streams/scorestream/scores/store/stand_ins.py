"""The SQL for plain means that have stand-ins. scores/stand_ins.py says what those are."""

from collections.abc import Iterable
from typing import Literal

from scorestream.postgres.connection import Connection, columns
from scorestream.postgres.statements import statements
from scorestream.scores.stand_ins import ScoreSums

SUCCEEDED = "('success', 'partial')"
_SQL = statements(__file__, SUCCEEDED=SUCCEEDED)

SCORE_SUMS = _SQL["sums"].decode()
"""The aggregates for the fields of ScoreSums, over rows that have `score`, `is_judged` and `status`."""


def mean_sql(figure: Literal["composite", "correctness"]) -> str:
    """An aggregate over the rows of `traces t`."""
    return _SQL["mean"].decode().format(figure=f"t.{figure}", status="t.status")


def mean_of_hours_sql(figure: Literal["composite", "correctness"]) -> str:
    """An aggregate over the rows of `trend_cells`."""
    return _SQL["mean_of_hours"].decode().format(figure=figure)


def growths(connection: Connection, sums: Iterable[ScoreSums]) -> dict[ScoreSums, float | None]:
    """How many times its own weight each stand-in has, in each set of traces. It is None where the figure is null."""
    found: dict[ScoreSums, float | None] = {each: 1.0 if each.scored else None for each in sums}
    if asked := [each for each in found if each.scored and each.unscored]:
        counts = columns([(each.scored, each.judged, each.unscored, each.succeeded) for each in asked], 4)
        found.update(zip(asked, (growth for (growth,) in connection.tuples(_SQL["growths"], counts)), strict=True))
    return found
