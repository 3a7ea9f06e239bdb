-- The function first cuts `data` off the body, and does so in bytes: to find a position in text, Postgres counts its
-- characters one by one, which took most of a search's time. Keys are sorted, so `data` comes before the three that count.
CREATE OR REPLACE FUNCTION scorestream.says(body json, pieces text[], raw_patterns text[], patterns text[]) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 2000 AS $$
DECLARE
    bytes bytea := convert_to(body::text, 'UTF8');
    said text COLLATE "C" := lower(convert_from(substr(bytes, least(
        nullif(position('"error' IN bytes), 0), nullif(position('"input"' IN bytes), 0),
        nullif(position('"output"' IN bytes), 0))), 'UTF8') COLLATE "C");
    piece text COLLATE "C";
BEGIN
    FOREACH piece IN ARRAY pieces LOOP
        IF strpos(said, piece) = 0 THEN
            RETURN false;
        END IF;
    END LOOP;
    IF said IS NULL OR NOT said ~ ALL(raw_patterns) THEN
        RETURN false;
    END IF;
    SELECT string_agg(leaf #>> '{}', ' ') INTO said
    FROM json_to_record(body) AS sent(input jsonb, output jsonb, error jsonb, error_type text),
         jsonb_path_query(jsonb_build_array(input, output, error, error_type), 'strict $.**') AS leaf
    WHERE jsonb_typeof(leaf) IN ('string', 'number');
    RETURN coalesce(said, '') ~ ALL(patterns);
END $$;
