-- Release 0.1's `erase` passed some outcomes' bodies through jsonb, which shows in the space after their first key.
-- A body's input and output are compared as text, so this spells them again as `canonical` does: with sorted keys, no
-- spaces, and an exponent in very small and very large numbers.
CREATE FUNCTION scorestream.respelled(document jsonb) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    CASE jsonb_typeof(document)
    WHEN 'object' THEN
        RETURN (SELECT concat('{', string_agg(to_json(key)::text || ':' || scorestream.respelled(value), ','
                                              ORDER BY key COLLATE "C"), '}') FROM jsonb_each(document));
    WHEN 'array' THEN
        RETURN (SELECT concat('[', string_agg(scorestream.respelled(value), ',' ORDER BY ordinality), ']')
                FROM jsonb_array_elements(document) WITH ORDINALITY);
    WHEN 'number' THEN
        IF document::numeric <> 0 AND abs(document::numeric) NOT BETWEEN 1e-5 AND 18446744073709551615 THEN
            RETURN replace(document::float8::text, 'e-0', 'e-');
        END IF;
        RETURN document::text;
    ELSE
        RETURN document::text;
    END CASE;
END $$;

UPDATE scorestream.standing_outcomes SET body = scorestream.respelled(body::jsonb)::json
WHERE left(body::text, 40) ~ '^\{"\w+": ';

DROP FUNCTION scorestream.respelled;
