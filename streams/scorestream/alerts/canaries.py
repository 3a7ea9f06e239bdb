"""The sums that an alert with `against` judges: those of two variants, from the first trace of the one it watches."""

from collections.abc import Sequence
from datetime import datetime

from scorestream.alerts.states import Canary, Side, Watched
from scorestream.postgres.connection import Connection
from scorestream.postgres.statements import statements
from scorestream.reports.ab_test import Sample, grown_sample
from scorestream.reports.matching import Matching, during
from scorestream.reports.why.figures import Figure
from scorestream.scores.stand_ins import ScoreSums
from scorestream.scores.store.stand_ins import SCORE_SUMS, growths
from scorestream_client.alert_settings import Alert

_SQL = statements(__file__)


def read_canaries(
    connection: Connection, alert: Alert, figure: Figure, tenants: Sequence[str], until: datetime
) -> dict[Watched, Canary]:
    """It reads the traces since the hour in which the variant began, so a young canary is quick to check."""
    asked = {"tenants": tenants, "variant": alert.variant, "agent": alert.agent}
    first_hour = connection.value(_SQL["first_hour"], asked)
    if first_hour is None and alert.run is None:
        return {}
    since = None if alert.run else first_hour - alert.window  # An offline run's traces are in no trend.
    matching = Matching(connection, alert.tenant, during(alert, since, until).changed(variant=None))
    values = {"TENANTS": tenants, "VARIANT": alert.variant, "AGAINST": alert.against, "WINDOW": alert.window}
    bound = {key: matching.bind(value) for key, value in values.items()}
    rows = matching.tuples(
        _SQL["sums"], SCORED=figure.columns(matching), COUNTS=figure.counts, SCORE_SUMS=SCORE_SUMS, **bound
    )
    found = {(tenant_id, agent, first, part): ScoreSums(*sums) for tenant_id, agent, first, part, *sums in rows}
    grown = growths(connection, found.values())

    def side(sums: ScoreSums | None) -> Side:
        if sums is None or (growth := grown[sums]) is None:
            return Side(Sample(), 0)
        return Side(grown_sample(sums, growth), sums.scored)

    return {
        (tenant_id, agent): Canary(
            first, *(side(found.get((tenant_id, agent, first, part))) for part in Canary._fields[1:])
        )
        for tenant_id, agent, first in {key[:3] for key in found}
    }
