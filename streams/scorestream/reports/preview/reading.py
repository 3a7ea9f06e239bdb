"""Choosing the traces that a Feedback is tried on, and reading their outcomes."""

from collections.abc import Sequence

from scorestream.evaluations.definitions import Definition
from scorestream.postgres.connection import Connection, Row, columns
from scorestream.postgres.statements import statements
from scorestream.reports.categories import category_names
from scorestream.reports.labels import by_folded_name, grade_sql, spellings_by_metric
from scorestream.reports.matching import Matching
from scorestream.reports.preview.query import PreviewQuery
from scorestream.reports.tenants import one_tenant
from scorestream.scores.metrics import folded
from scorestream.scores.records import Trace
from scorestream.scores.store.gate import Facts, verdicts
from scorestream.scores.store.transactions import current
from scorestream_client.filters import CATEGORY
from scorestream_client.json_bytes import loads
from scorestream_client.query_errors import NotFound

_SQL = statements(__file__)


def newest_traces(
    connection: Connection, tenant_id: str | None, query: PreviewQuery, definition: Definition
) -> list[Row]:
    """Those within the definition's `when`, each with its stored result and its `label`. Raises NotFound."""
    if query.against is not None:
        tenant_id = one_tenant(connection, tenant_id)
    matching = Matching(connection, tenant_id, query)
    label, also = "NULL", [_among(matching, field, values) for field, values in (definition.when or {}).items()]
    if query.against is not None and tenant_id is not None:
        spellings = _label_spellings(connection, tenant_id, query.against, definition)
        if definition.categories:
            label = matching.field(CATEGORY + spellings[0])
            also.append(_SQL["has_sent_category"].decode().format(name=matching.bind(spellings[0])))
        else:
            label = _SQL["grade"].decode().format(spellings=matching.bind(spellings))
            also.append(f"CASE WHEN {grade_sql(matching, spellings)} IS NOT NULL THEN {label} IS NOT NULL END")
    name, conditions = matching.bind(definition.name), " AND ".join(also) or "true"
    limit = query.last
    while True:
        rows = matching.dicts(_SQL["newest"], LABEL=label, ALSO=conditions, NAME=name, LAST=str(limit))
        if len(readable := _readable(connection, rows)) >= query.last or len(rows) < limit:
            return readable[: query.last]
        limit *= 2


def _among(matching: Matching, field: str, values: list[str]) -> str:
    """One field of `when`, as `Definition.covers` reads it."""
    if field == "task_type":
        return f'lower(t.task_type COLLATE "default") = ANY({matching.bind(list(map(str.lower, values)))}::text[])'
    return f"{matching.field(field)} = ANY({matching.bind(values)}::text[])"


def _label_spellings(connection: Connection, tenant_id: str, metric: str, definition: Definition) -> list[str]:
    if definition.categories:
        kind, known = "categories", by_folded_name(category_names(connection, tenant_id))
    else:
        kind, known = "scores", spellings_by_metric(connection, tenant_id)
    if folded(metric) not in known:
        others = ", ".join(own[0] for own in list(known.values())[:20]) or "none"
        raise NotFound(
            f"{definition.name} gives {kind}, and this tenant has none in {metric}. It has them in: {others}."
        )
    return known[folded(metric)]


def _readable(connection: Connection, traces: Sequence[Row]) -> list[Row]:
    """No judge may be shown text that is erased or has expired, so such a trace is left out."""
    facts = [
        Facts(t["tenant_id"], t["began_at"], t["began_at"], trace_urn=t["trace_urn"], has_text=True) for t in traces
    ]
    return [
        trace
        for trace, verdict in zip(traces, verdicts(current(connection), facts), strict=True)
        if not (verdict.trace_erased or verdict.text_erased or verdict.text_expired or verdict.is_too_old)
    ]


def readable_outcomes(connection: Connection, traces: Sequence[Row]) -> dict[Trace, Row]:
    """It asks the gate again, since a long preview may meet an erasure."""
    keys = [(trace["tenant_id"], trace["trace_urn"]) for trace in _readable(connection, traces)]
    return {(tenant, urn): loads(body) for tenant, urn, body in connection.tuples(_SQL["bodies"], columns(keys, 2))}
