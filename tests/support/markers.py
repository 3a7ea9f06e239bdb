"""Searching every column of every table for a text, be it stored as text, JSON or bytes."""

_TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'scorestream'"
# In a row's JSON, bytes are written in hexadecimal.
_HOLDS = "(strpos(c.value::text, {0}) > 0 OR strpos(c.value::text, encode(convert_to({0}, 'UTF8'), 'hex')) > 0)"


def columns_holding(site, text):
    """The (table, column) of each column that holds the text now."""
    holds = _HOLDS.format("sought")
    searches = (
        f"SELECT '{table}' AS name, c.key FROM {table} t, wanted, json_each(to_json(t)) c WHERE {holds}"
        for table in (row["tablename"] for row in site.sql(_TABLES))
    )
    rows = site.sql(f"WITH wanted AS (SELECT %s::text AS sought) {' UNION '.join(searches)}", text)
    return {(row["name"], row["key"]) for row in rows}


def note_markers(site, text):
    """Returns a function that gives each (table, column) to which the text has been written since."""
    site.sql(
        f"""CREATE TABLE public.marked (name text, key text);
            CREATE FUNCTION public.note_marker() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                INSERT INTO public.marked
                SELECT TG_TABLE_NAME, key FROM json_each(to_json(NEW)) c WHERE {_HOLDS.format("TG_ARGV[0]")};
                RETURN NULL;
            END $$"""
    )
    trigger = (
        "CREATE TRIGGER marked AFTER INSERT OR UPDATE ON {} FOR EACH ROW EXECUTE FUNCTION public.note_marker('{}')"
    )
    site.sql(";".join(trigger.format(row["tablename"], text) for row in site.sql(_TABLES)))
    return lambda: {(row["name"], row["key"]) for row in site.sql("SELECT DISTINCT * FROM public.marked")}
