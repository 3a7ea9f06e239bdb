-- The rubrics stored so far get a `pass_at` of 0, which is the formula that scored their traces. The JSON is edited as
-- text, since jsonb would reorder their shares.
UPDATE scorestream.config_versions SET rules = (
    SELECT json_object_agg(section.key, CASE WHEN section.key <> 'rubrics' THEN section.value ELSE (
        SELECT json_object_agg(rubric.key, regexp_replace(rubric.value::text, '^\s*\{', '{"pass_at":0,')::json)
        FROM json_each(section.value) AS rubric) END)
    FROM json_each(rules) AS section)
WHERE (rules -> 'rubrics')::jsonb <> '{}';

-- Whether a result has a call on the bad side of 0.5, which trips a veto. The calls of an outside result state neither
-- a scale nor a direction. They count where they lie from 0 to 1 on both sides of 0.5, so that one is bad either way.
CREATE FUNCTION scorestream.has_bad_call(calls jsonb, higher_is_better boolean, outside boolean) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN outside THEN calls @? '$[*].ret.** ? (@ < 0.5)' AND calls @? '$[*].ret.** ? (@ > 0.5)'
                                  AND NOT calls @? '$[*].ret.** ? (@ < 0 || @ > 1)'
                WHEN higher_is_better THEN calls @? '$[*].ret.** ? (@ < 0.5)'
                ELSE calls @? '$[*].ret.** ? (@ > 0.5)' END
$$;

-- What `has_bad_call` said of a done result, kept because its calls may expire. It is null for older results.
ALTER TABLE scorestream.results ADD bad_call boolean;

-- A Reward's `reasons`, without the judges' exceptions, which may quote a trace's text. Null where there are none.
ALTER TABLE scorestream.rewards ADD reasons jsonb;
