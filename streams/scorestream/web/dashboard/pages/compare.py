"""The A/B page."""

from fastapi import APIRouter, Request, Response

from scorestream.postgres.connection import Connection
from scorestream.reports.browsing import variants_by_agent
from scorestream.reports.compare import CompareQuery, compare, names_by_agent
from scorestream.web.dashboard.addresses import Address
from scorestream.web.dashboard.pages.explore import filter_choices
from scorestream.web.dashboard.rendering import render
from scorestream.web.dashboard.sessions import Visitor
from scorestream.web.service import Shared

router = APIRouter()

_NAMES_SHOWN = 500


@router.get("/compare")
def ab_test(request: Request, service: Shared, visit: Visitor) -> Response:
    """Whatever the URL leaves open is filled in, so that the page opens on a comparison."""
    asked, comparison = request.query_params, None
    by, a, b = asked.get("by", "").lower() or "variant", asked.get("a") or None, asked.get("b") or None
    with service.pool.use() as connection:
        agents, agent, names = _choices(connection, visit.tenant_id, by, asked.get("agent"), {a, b} - {None})
        a = a or next((name for name in names if name != b), None)
        b = b or next((name for name in names if name != a), None)
        address = Address(request, CompareQuery, agent=agent, a=a, b=b)
        with address.noting_problems():
            comparison = address.query and compare(connection, visit.tenant_id, address.query)
        form = {"by": by, "agents": agents, "names": names, **filter_choices(connection, visit.tenant_id)}
    if not (a and b):
        return render(request, "compare.html", address=address, comparison=None, problem=None, **form)
    shown = {"address": address, "comparison": comparison, "problem": address.problem}
    return render(request, "compare.html", address.status, **shown, **form)


def _choices(
    connection: Connection, tenant_id: str, by: str, agent: str | None, sides: set[str | None]
) -> tuple[list[str], str | None, list[str]]:
    """The agents to choose among, the chosen one, and the names that A and B may take."""
    if by in ("policy_version", "run"):
        everyone = names_by_agent(connection, tenant_id, "run" if by == "run" else "policy_version", _NAMES_SHOWN)
    else:
        everyone = variants_by_agent(connection, tenant_id)
    if by == "agent":
        return [], None, list(everyone)
    agents = [agent for agent, own in everyone.items() if len(own) > 1]
    fitting = (each for each in agents if sides <= {*everyone[each]})
    agent = agent or next(fitting, None)
    return agents, agent, everyone.get(agent or "", [])
