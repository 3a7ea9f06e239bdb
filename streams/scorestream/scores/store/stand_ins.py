"""The SQL for plain means that have stand-ins. scores/stand_ins.py says what those are."""

from collections.abc import Iterable

from scorestream.postgres.connection import Connection, columns
from scorestream.postgres.statements import statements
from scorestream.scores.stand_ins import ScoreSums

_SQL = statements(__file__, SUCCEEDED="('success', 'partial')")


def _aggregates(suffix: str) -> dict[str, str]:
    means = {name.upper(): _SQL["mean" + suffix].decode().format(figure=name) for name in ("composite", "correctness")}
    return means | {"SUCCESS_RATE": _SQL["success_rate" + suffix].decode()}


OF_TRACES = _aggregates("")
"""The aggregates COMPOSITE, CORRECTNESS and SUCCESS_RATE, over the rows of `traces t`."""
OF_HOURS = _aggregates("_of_hours")
"""The same, over the rows of `trend_cells c`."""
SCORE_SUMS = _SQL["sums"].decode()
"""The aggregates for the fields of ScoreSums, over rows that have `score`, `is_judged` and `status`."""


def growths(connection: Connection, sums: Iterable[ScoreSums]) -> dict[ScoreSums, float | None]:
    """How many times its own weight each stand-in has, in each set of traces. It is None where the figure is null."""
    found: dict[ScoreSums, float | None] = {each: 1.0 if each.scored else None for each in sums}
    if asked := [each for each in found if each.scored and each.unscored]:
        counts = columns([(each.scored, each.judged, each.unscored, each.succeeded) for each in asked], 4)
        found.update(zip(asked, (growth for (growth,) in connection.tuples(_SQL["growths"], counts)), strict=True))
    return found
