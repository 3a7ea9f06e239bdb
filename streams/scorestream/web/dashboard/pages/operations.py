"""The operators' page: lag, the evaluation backlog and dead letters."""

from fastapi import APIRouter, Request, Response

from scorestream.evaluations.store.results import evaluation_backlog, postponed_results
from scorestream.reports.browsing import failed_evaluations
from scorestream.upkeep.dead_letters import read_standing
from scorestream.upkeep.heavy import heavy_events, with_heavy
from scorestream.upkeep.lag_reply import LagVerdict
from scorestream.web.dashboard.rendering import render
from scorestream.web.dashboard.sessions import Visitor
from scorestream.web.service import Shared
from scorestream.web.watch import STUCK
from scorestream_client.errors import Unavailable

router = APIRouter()


@router.get("/operations")
def operations(request: Request, service: Shared, visit: Visitor) -> Response:
    """This page spans tenants, so it takes an admin. While Kafka is away it still shows what Postgres knows."""
    visit.caller.require()
    with service.pool.use() as connection:
        backlog, standing = evaluation_backlog(connection), read_standing(connection)
        failed, heavy = failed_evaluations(connection, with_offline=True), heavy_events(connection)
        postponed = postponed_results(connection)
    lag = letters = problem = verdict = None
    try:
        lag = with_heavy(service.settings, service.lag.measure(patient=False), heavy)
        # Kafka sees only the stages, so it can call a worker healthy whose other loops are stuck.
        is_stuck = lag["verdict"] in ("ok", "behind") and any(trouble in STUCK for trouble in service.watch.troubles())
        verdict = LagVerdict.STALLED if is_stuck else lag["verdict"]
        letters = service.letters.count(standing)
    except Unavailable as error:
        problem = str(error)
    found = {"lag": lag, "verdict": verdict, "letters": letters, "backlog": backlog, "problem": problem}
    return render(request, "operations.html", 503 if problem else 200, failed=failed, postponed=postponed, **found)
