"""A database that has every migration. Copying it is far quicker than migrating."""

from functools import cache
from hashlib import sha256
from urllib.parse import urlsplit

import psycopg

from scorestream.postgres.connection import connect
from scorestream.postgres.schema import MIGRATIONS, migrate
from scorestream_client.settings import Settings


@cache
def migrated_template(server_url):
    """Returns its name, which follows the migrations' text, since a server may be kept between runs."""
    name = (
        "template_" + sha256(b"".join(file.read_bytes() for file in sorted(MIGRATIONS.glob("*.sql")))).hexdigest()[:16]
    )
    with psycopg.connect(server_url, autocommit=True) as server:
        server.execute("SELECT pg_advisory_lock(hashtext(%s))", (name,))
        if not server.execute("SELECT FROM pg_database WHERE datname = %s", (name,)).rowcount:
            # It gets its name last, so that a run which is killed leaves no half-made template.
            server.execute(f"DROP DATABASE IF EXISTS {name}_new")
            server.execute(f"CREATE DATABASE {name}_new")
            url = urlsplit(server_url)._replace(path=f"/{name}_new").geturl()
            with connect(Settings(database_url=url)) as connection, connection.transaction():
                migrate(connection)
            server.execute(f"ALTER DATABASE {name}_new RENAME TO {name}")
    return name
