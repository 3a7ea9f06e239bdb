import psycopg

from scorestream.local import postgres
from scorestream.upkeep.doctor import examine
from scorestream_client.local_stack import database_url
from scorestream_client.settings import load_settings


def test_fsync_may_be_off_only_on_neon(tmp_path, monkeypatch):
    monkeypatch.setitem(postgres._SETTINGS, "fsync", "off")
    server = postgres.PostgresServer(tmp_path / "postgres")

    def warns_after(setting):
        url = database_url(server.folder, server.port)
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(f"ALTER ROLE CURRENT_USER SET {setting}")
        return any("fsync" in found.message for found in examine(load_settings(database_url=url)))

    try:
        server.start()
        assert warns_after("synchronous_commit = on")
        assert not warns_after("neon.timeline_id = '0123456789abcdef'")
        assert not warns_after("synchronous_commit = off"), "Our own commits wait for the disk."
    finally:
        server.kill()
