-- A number with no scale, whose metric has no section, was read from 0 to 1. Where such a number is stored, that becomes
-- the `default_scale`, so that it still reads the same. The JSON is edited as text, since jsonb would reorder its keys.
WITH declared AS (
    SELECT lower(btrim(name)) AS name
    FROM (SELECT rules FROM scorestream.config_versions ORDER BY config_version DESC LIMIT 1) AS latest,
         json_object_keys(rules -> 'metrics') AS name
), sent AS NOT MATERIALIZED (
    SELECT metric, details AS fields FROM scorestream.records WHERE score IS NOT NULL
    UNION ALL
    -- A session's signal may still be waiting for a trace. Other SDKs' scores have no source, and need a section.
    SELECT metric, fields FROM scorestream.placed_signals
    WHERE fields ->> 'feedback_source' IN ('USER_RATING', 'EVALUATOR', 'PATTERN_MATCH', 'EFFICIENCY')
)
UPDATE scorestream.config_versions
SET rules = regexp_replace(rules::text, '("scoring"\s*:\s*\{)', '\1"default_scale":[0,1],')::json
WHERE EXISTS (
    SELECT FROM sent
    WHERE json_typeof(fields -> 'value') = 'number' AND fields ->> 'scale' IS NULL
      AND NOT EXISTS (SELECT FROM declared WHERE name = lower(btrim(sent.metric COLLATE "default"))));
