"""Runs in TruLens's environment: reads the database at READER_URL as its users do, and writes what it saw to a file."""

import json
import os
import sys
from pathlib import Path

from psycopg import ClientCursor
from sqlalchemy import Engine, event
from trulens.core import TruSession

queries = {}


@event.listens_for(Engine, "after_cursor_execute")
def note(connection, cursor, statement, parameters, *_):
    if "trulens_" in statement and "pg_catalog" not in statement:
        queries[ClientCursor(cursor.connection).mogrify(statement, parameters)] = cursor.rowcount


session = TruSession(database_url=os.environ["READER_URL"])
records, names = session.get_records_and_feedback()
seen = {
    "records": records,
    "newest": session.get_records_and_feedback(limit=2)[0],
    "of_one_app": session.get_records_and_feedback(app_name="acme/support")[0],
    "leaderboard": session.get_leaderboard().reset_index(),
    "aggregates": session.connector.db.get_leaderboard_aggregates()[0],
    "definitions": session.connector.db.get_feedback_defs(),
}
seen = {name: json.loads(frame.to_json(orient="records", date_format="iso")) for name, frame in seen.items()}
Path(sys.argv[1]).write_text(json.dumps(seen | {"names": names, "apps": list(session.get_apps()), "queries": queries}))
