"""The page that checks the judges against people."""

from fastapi import APIRouter, Request, Response

from scorestream.reports.browsing import variants_by_agent
from scorestream.reports.calibration import report
from scorestream.reports.calibration.query import CalibrateQuery
from scorestream.reports.labels import spellings_by_metric
from scorestream.scores.metrics import folded
from scorestream.web.dashboard.addresses import Address
from scorestream.web.dashboard.rendering import render
from scorestream.web.dashboard.sessions import Visitor
from scorestream.web.service import Shared

router = APIRouter()

_METRICS_OFFERED = 500


@router.get("/calibrate")
def calibrate(request: Request, service: Shared, visit: Visitor) -> Response:
    """It opens on the first metric of `[review]` that has labels."""
    asked_of_people = service.settings.review.metrics
    with service.pool.use() as connection:
        spellings, found = spellings_by_metric(connection, visit.tenant_id), None
        labelled = (name for name in asked_of_people if folded(name) in spellings)
        address = Address(request, CalibrateQuery, against=next(labelled, None))
        with address.noting_problems():
            found = address.query and report.calibrate(connection, visit.tenant_id, address.query, asked_of_people)
        agents = list(variants_by_agent(connection, visit.tenant_id))
    against = found["against"] if found else address.typed.get("against")
    status, problem = (address.status, address.problem) if against else (200, None)
    metrics = [own[0] for own in spellings.values()][:_METRICS_OFFERED]
    form = {"address": address, "against": against, "metrics": metrics, "agents": agents}
    return render(request, "review/calibrate.html", status, found=found, problem=problem, **form)
