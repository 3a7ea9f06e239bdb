"""The tables of spans. Spans cannot be stripped of their text, so they go whole, once they have given their outcome."""

from scorestream.postgres.lifecycle import BY_URN, DELETE, Edit, Expiry, Table
from scorestream.spans.store import forgetting

_HASHED_ACTOR = "encode(sha256(convert_to('actor:' || %(actor)s::text, 'UTF8')), 'hex')"

TABLES = (
    Table(
        name="span_traces",
        trace=BY_URN,
        trace_of_actor=f"actors <> '{{}}' AND actors @> ARRAY[{_HASHED_ACTOR}]",
        time="ended_at",
        keeps_trace="ended_at >= h.at OR state = 'open'",
        strays=Expiry("stray_spans", Edit("ended_at IS NOT NULL"), ready="x.state <> 'open'"),
        plain="state actors outcome_digest awaited",
        expired_text=Expiry("spans", Edit("state = 'joined' AND ended_at IS NOT NULL"), instead=forgetting.expire),
        is_queue=True,
        before=forgetting.erase_text,
    ),
    Table(name="spans", trace=BY_URN, text=("body",), plain="digest", follows={"stray_spans": DELETE}),
    Table(
        name="span_aliases",
        trace=BY_URN,
        text=("waiting",),
        plain="alias",
        follows={"stray_spans": DELETE},
        is_queue=True,
    ),
)
