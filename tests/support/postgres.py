"""What others do to a shared Postgres: hold our lock, give our role odd settings, and put PgBouncer in front."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from scorestream.local.process import free_port
from tests.support.waiting import eventually

ODD_SETTINGS = {
    "default_transaction_isolation": "'repeatable read'",
    "search_path": "public, pg_catalog",
    "synchronous_commit": "off",
    "timezone": "'Asia/Kolkata'",
    "datestyle": "'German'",
    "intervalstyle": "iso_8601",
    "extra_float_digits": "-12",
    "bytea_output": "escape",
    "quote_all_identifiers": "on",
    "standard_conforming_strings": "off",
    "array_nulls": "off",
    "transform_null_equals": "on",
    "gin_fuzzy_search_limit": "1",
    "exit_on_error": "on",
    "plan_cache_mode": "force_generic_plan",
    "enable_indexscan": "off",
    "jit": "on",
}


@contextmanager
def odd_role(site):
    """Gives the URL of a role that has the rights of the site's own and `ODD_SETTINGS`, and a false `now()` to find."""
    server, role = urlsplit(site.database_url), f"odd_{site.name}"
    site.sql(
        f"CREATE ROLE {role} LOGIN PASSWORD '{server.password}' IN ROLE {server.username};"
        "CREATE FUNCTION public.now() RETURNS timestamptz RETURN timestamptz '2001-01-01Z';"
        + "".join(f"ALTER ROLE {role} SET {name} = {value};" for name, value in ODD_SETTINGS.items())
    )
    try:
        yield server._replace(netloc=server.netloc.replace(server.username, role, 1)).geturl()
    finally:
        site.sql(f"REASSIGN OWNED BY {role} TO {server.username}; DROP ROLE {role}")


def our_processes(site):
    ours = "datname = current_database() AND application_name = 'scorestream'"
    return [row["pid"] for row in site.sql(f"SELECT pid FROM pg_stat_activity WHERE {ours}")]


@contextmanager
def scoring_lock_held(site):
    """Gives the id of the process that holds it."""
    with psycopg.connect(site.database_url, application_name="nightly job") as holder:
        holder.execute("SELECT pg_advisory_xact_lock(hashtext('scorestream'), 2)")
        yield holder.info.backend_pid


@contextmanager
def pgbouncer(database_url, server_connections=4):
    """Gives the URL of a PgBouncer in transaction mode, which hands each transaction to another server connection."""
    server, port = urlsplit(database_url), free_port()
    url = server._replace(netloc=f"{server.username}:{server.password}@127.0.0.1:{port}").geturl()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "users").write_text(f'"{server.username}" "{server.password}"\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n{server.path[1:]} = host={server.hostname} port={server.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = {folder}/users\npool_mode = transaction\n"
            f"default_pool_size = {server_connections}\nserver_round_robin = 1\nserver_login_retry = 1\n"
        )
        user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        if user:
            shutil.chown(folder, user)
        program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
        with subprocess.Popen([program, "--quiet", folder / "pgbouncer.ini"], user=user, cwd=folder) as process:
            try:
                eventually(lambda: _answers(url), what="PgBouncer answers")
                yield url
            finally:
                process.kill()


def _answers(url):
    with suppress(psycopg.OperationalError), psycopg.connect(url):
        return True
