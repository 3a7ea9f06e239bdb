"""Searching every column of every table for a text, be it stored as text, JSON, bytes or a bundle."""

import cramjam

_TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'scorestream'"
# In a row's JSON, bytes are written in hexadecimal. Those of a zstd frame begin with its magic number.
_FRAME = "CASE WHEN strpos(c.value::text, 'x28b52ffd') = 4 THEN (c.value #>> '{}')::bytea END"
_HOLDS = "(strpos(c.value::text, {0}) > 0 OR strpos(c.value::text, encode(convert_to({0}, 'UTF8'), 'hex')) > 0)"


def _found(row_json, sought):
    """SQL for the key of each column that holds the text or is a frame, with that frame."""
    return f"c.key, {_FRAME} AS frame FROM {row_json} c WHERE {_HOLDS.format(sought)} OR {_FRAME} IS NOT NULL"


def _holding(rows, text):
    """Postgres cannot open a frame, so that is done here."""
    return {
        (row["name"], row["key"])
        for row in rows
        if row["frame"] is None or text.encode() in bytes(cramjam.zstd.decompress(row["frame"]))
    }


def columns_holding(site, text):
    """The (table, column) of each column that holds the text now."""
    searches = (
        f"SELECT '{table}' AS name, " + _found(f"{table} t, wanted, json_each(to_json(t))", "sought")
        for table in (row["tablename"] for row in site.sql(_TABLES))
    )
    return _holding(site.sql(f"WITH wanted AS (SELECT %s::text AS sought) {' UNION '.join(searches)}", text), text)


def note_markers(site, text):
    """Returns a function that gives each (table, column) to which the text has been written since."""
    site.sql(
        f"""CREATE TABLE public.marked (name text, key text, frame bytea);
            CREATE FUNCTION public.note_marker() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                INSERT INTO public.marked SELECT TG_TABLE_NAME, {_found("json_each(to_json(NEW))", "TG_ARGV[0]")};
                RETURN NULL;
            END $$"""
    )
    trigger = (
        "CREATE TRIGGER marked AFTER INSERT OR UPDATE ON {} FOR EACH ROW EXECUTE FUNCTION public.note_marker('{}')"
    )
    site.sql(";".join(trigger.format(row["tablename"], text) for row in site.sql(_TABLES)))
    return lambda: _holding(site.sql("SELECT DISTINCT * FROM public.marked"), text)
