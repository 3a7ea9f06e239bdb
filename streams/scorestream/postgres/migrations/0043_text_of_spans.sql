-- When the trace's earliest span began. An actor's erasure covers each of their traces that began before it.
-- From now on `actors` also has the hash of each alias that the trace's evaluations name.
ALTER TABLE scorestream.span_traces ADD began_at timestamptz;
UPDATE scorestream.span_traces t SET began_at = least(arrived_at, (
    SELECT to_timestamp(min(end_microseconds) / 1e6) FROM scorestream.spans s
    WHERE s.trace_urn = t.trace_urn AND s.tenant_id = t.tenant_id AND end_microseconds >= 1000000))
WHERE state <> 'sealed';

-- The time of the newest waiting score, and whether the waiting scores still have their comments.
ALTER TABLE scorestream.span_aliases ADD scored_at timestamptz, ADD has_text boolean NOT NULL DEFAULT false;
UPDATE scorestream.span_aliases
SET has_text = true, scored_at = least(now(), (SELECT max((score::json ->> 'sent_at')::timestamptz) FROM unnest(waiting) score))
WHERE waiting <> '{}';

-- The text of open traces now expires too. `init` builds this index again, with those in it.
DROP INDEX IF EXISTS scorestream.retention_spans;
