-- name: random
-- The first traces in the random order. One without an outcome has nothing to show.
SELECT t.trace_urn FROM scorestream.traces t WHERE $WHERE AND t.status IS NOT NULL
ORDER BY $SHUFFLED, t.trace_urn LIMIT $MOST

-- name: disagree
-- Among the newest traces, those with the widest gap between two judges.
SELECT trace_urn
FROM (SELECT trace_urn, place, greatest($NAMES) - least($NAMES) AS gap
      FROM (SELECT t.trace_urn, $SHUFFLED AS place, $GRADES
            FROM (SELECT t.trace_urn, t.metrics FROM scorestream.traces t WHERE $WHERE AND t.status IS NOT NULL
                  ORDER BY t."timestamp" DESC LIMIT $NEWEST) t OFFSET 0) graded) gaps
WHERE gap > 1e-9 ORDER BY gap DESC, place LIMIT $MOST

-- name: first_open
-- The first of these traces that is this reviewer's to label. A trace is taken by a label, or by an assignment whose label
-- may still come. For the random queue only its own count, or the sample would lack the traces of the other queue.
-- Some traces of the random queue go to two reviewers, so that their agreement can be measured. One whose text has
-- expired goes to nobody.
SELECT c.trace_urn
FROM unnest(%(urns)s::text[]) WITH ORDINALITY AS c(trace_urn, place),
     LATERAL (
         SELECT count(DISTINCT reviewer) AS reviewers, bool_or(reviewer = hashtextextended(%(reviewer)s, 0)) AS is_mine
         FROM (SELECT hashtextextended(r.actor_urn, 0) AS reviewer FROM scorestream.records r
               WHERE r.trace_urn = c.trace_urn AND r.tenant_id = %(tenant)s AND r.kind = 'vote' AND r.score IS NOT NULL
                 AND r.metric = ANY(%(metrics)s::text[])
                 AND (r.details -> 'metadata' ->> %(key)s::text = 'random'
                      OR %(queue)s <> 'random' AND r.details -> 'metadata' ->> %(key)s::text IS NOT NULL)
               UNION ALL
               SELECT d.reviewer FROM scorestream.review_draws d
               WHERE d.trace = hashtextextended(c.trace_urn, 0) AND d.tenant_id = %(tenant)s
                 AND (d.queue = %(queue)s OR %(queue)s <> 'random' AND d.state = 'labelled')
                 AND CASE WHEN d.reviewer = hashtextextended(%(reviewer)s, 0) THEN d.state <> 'shown'
                          ELSE d.state = 'labelled' OR d.state = 'shown' AND d.at > now() - %(hold)s END) takers
     ) taken
WHERE is_mine IS NOT TRUE
  AND NOT EXISTS (SELECT FROM scorestream.standing_outcomes o
                  WHERE o.trace_urn = c.trace_urn AND o.tenant_id = %(tenant)s AND o.text_expired OFFSET 0)
  AND reviewers < CASE WHEN %(queue)s = 'random' AND hashtextextended(c.trace_urn, 2) %% %(twice)s = 0 THEN 2 ELSE 1 END
ORDER BY c.place LIMIT 1

-- name: note
-- Stores an assignment, and deletes the others that have expired.
WITH expired AS (
    DELETE FROM scorestream.review_draws WHERE at < now() - %(keep)s AND trace <> hashtextextended(%(urn)s, 0))
INSERT INTO scorestream.review_draws
VALUES (hashtextextended(%(urn)s, 0), %(tenant)s, hashtextextended(%(reviewer)s, 0), %(queue)s, %(state)s, now(),
        %(voted_at)s)
ON CONFLICT (trace, tenant_id, reviewer, queue) DO UPDATE
SET state = excluded.state, at = excluded.at, voted_at = greatest(review_draws.voted_at, excluded.voted_at)

-- name: assignments
SELECT queue, state FROM scorestream.review_draws
WHERE trace = hashtextextended(%(urn)s, 0) AND tenant_id = %(tenant)s AND reviewer = hashtextextended(%(reviewer)s, 0)
