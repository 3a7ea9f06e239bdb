"""The pages, a module for each. All that a page shows follows from its URL and the visitor's key."""

from fastapi import APIRouter

from scorestream.web.dashboard.pages import (
    alerts,
    calibrate,
    compare,
    explore,
    operations,
    overview,
    patterns,
    review,
    runs,
    session,
    trace,
    traces,
    why,
)

router = APIRouter()
_SCORES = (overview, traces, trace, explore, session, patterns, compare, runs, why)
for _page in (*_SCORES, alerts, operations, review, calibrate):
    router.include_router(_page.router)
