-- name: all
SELECT topic, partition, next_offset, topic_id, moved_at FROM scorestream.offsets

-- name: advance
-- Returns the offsets as they were. It writes nothing where none moves, so an idle worker costs no WAL.
WITH wanted AS (
    SELECT t.topic, t.topic_id, w.partition, w.next_offset, coalesce(o.next_offset, 0) AS before,
           o.topic IS NOT NULL AND o.topic_id IS DISTINCT FROM t.topic_id AS of_another
    FROM unnest(%s::int[], %s::bigint[]) AS w(partition, next_offset)
    CROSS JOIN (SELECT %s::text AS topic, %s::text AS topic_id) t
    LEFT JOIN scorestream.offsets o ON o.topic = t.topic AND o.partition = w.partition
), moved AS (
    INSERT INTO scorestream.offsets AS o
    SELECT topic, partition, next_offset, topic_id, now() FROM wanted WHERE next_offset > before ORDER BY partition
    ON CONFLICT (topic, partition) DO UPDATE
    SET next_offset = greatest(o.next_offset, excluded.next_offset), moved_at = excluded.moved_at
)
SELECT partition, before, of_another FROM wanted

-- name: lock
LOCK TABLE scorestream.offsets IN EXCLUSIVE MODE

-- name: note_rewind
INSERT INTO scorestream.rewinds VALUES (clock_timestamp()) ON CONFLICT DO NOTHING

-- name: put
-- The topic may have had more partitions before it was created again.
WITH wanted AS (
    SELECT * FROM unnest(%(partitions)s::int[], %(offsets)s::bigint[]) AS w(partition, next_offset)
), gone AS (
    DELETE FROM scorestream.offsets
    WHERE topic = %(topic)s AND topic_id IS DISTINCT FROM %(id)s AND partition NOT IN (SELECT partition FROM wanted)
)
INSERT INTO scorestream.offsets AS o
SELECT %(topic)s, partition, next_offset, %(id)s, now() FROM wanted ORDER BY partition
ON CONFLICT (topic, partition) DO UPDATE
SET next_offset = excluded.next_offset, topic_id = excluded.topic_id, moved_at = excluded.moved_at
WHERE (o.next_offset, o.topic_id) IS DISTINCT FROM (excluded.next_offset, excluded.topic_id)

-- name: take_without_id
DELETE FROM scorestream.offsets WHERE topic_id IS NULL RETURNING topic, partition, next_offset
