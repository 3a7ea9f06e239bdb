-- A trace has a copy of its error's type, and of what each model spent where the run's one `model` did not spend it all.
-- `model_usage` maps each model, or '' for calls without one, to its cost_usd, input_tokens and output_tokens.
ALTER TABLE scorestream.standing_outcomes ADD error_type text, ADD model_usage jsonb;
ALTER TABLE scorestream.traces ADD error_type text COLLATE "C", ADD model_usage jsonb;

-- Whether the texts and numbers in an outcome's input, output and error match every pattern between them. The pieces and
-- the raw patterns only rule bodies out before they are parsed. reports/searching.py makes all three.
CREATE FUNCTION scorestream.says(body json, pieces text[], raw_patterns text[], patterns text[]) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 2000 AS $$
DECLARE
    said text COLLATE "C" := lower(body::text COLLATE "C");
    piece text COLLATE "C";
BEGIN
    FOREACH piece IN ARRAY pieces LOOP
        IF strpos(said, piece) = 0 THEN
            RETURN false;
        END IF;
    END LOOP;
    -- Keys are sorted, so this leaves out `data`, where a word of the system prompt would be in every body.
    said := substr(said, least(nullif(strpos(said, '"error'), 0), nullif(strpos(said, '"input"'), 0),
                               nullif(strpos(said, '"output"'), 0)));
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
