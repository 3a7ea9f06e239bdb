"""The tables of spans. Spans cannot be stripped of their text, so they go whole, once they have given their outcome."""

from scorestream.postgres.lifecycle import BY_URN, DELETE, Edit, Expiry, Table
from scorestream.spans.store import aliases, forgetting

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
        expired_text=Expiry(
            "spans",
            Edit("state <> 'sealed' AND ended_at IS NOT NULL"),
            # A backfill sends one trace's old spans in several requests, and all must be in its outcome.
            settled="x.state <> 'open' OR x.arrived_at < greatest(h.at, now() - interval '1 minute')",
            instead=forgetting.expire,
        ),
        is_queue=True,
        before=forgetting.erase,
    ),
    Table(name="spans", trace=BY_URN, text=("body", "short_body"), plain="digest", follows={"stray_spans": DELETE}),
    Table(name="span_bundles", trace=BY_URN, text=("body",), follows={"stray_spans": DELETE}),
    Table(
        name="span_aliases",
        trace=BY_URN,
        time="scored_at",
        key="alias",
        strays=Expiry("stray_aliases", Edit("scored_at IS NOT NULL")),
        text=("waiting",),
        plain="alias step_id",
        expired_text=Expiry("waiting_scores", Edit("has_text", aliases.WITHOUT_TEXT)),
        follows={"stray_spans": DELETE},
        is_queue=True,
    ),
)
