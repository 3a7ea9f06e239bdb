"""Everything works through PgBouncer in transaction mode, and leaves nothing on its server connections."""

import json
import subprocess
import sys
from contextlib import ExitStack, nullcontext
from datetime import timedelta

import psycopg
import pytest

from scorestream.postgres import locks
from scorestream.postgres.connection import Refused, connect
from scorestream.postgres.database import snapshot
from scorestream_client.errors import Unavailable
from scorestream_client.settings import load_settings
from tests.support.backups import back_up, restore
from tests.support.postgres import odd_role, pgbouncer
from tests.support.receiver import Receiver
from tests.support.serving import client_of
from tests.support.waiting import eventually

CONFIG = """
rewards.window = "0s"
evaluations.modules = ["tests.support.echo_judge"]
review.metrics = ["correct"]
alerts.errors = { figure = "error_rate", above = 0.1, window = "3650d", min_traces = 12 }
"""
SERVER_CONNECTIONS, TRACES = 4, 12
RUN_EACH = """
import sys
from scorestream.cli.main import build

app = build()
for command in sys.argv[1:]:
    assert not app(command.split(), standalone_mode=False), command
"""
"""One process runs all the commands, since the imports cost far more than any of them."""


@pytest.fixture(scope="module")
def site(make_module_site):
    """Its commands go through the pooler as a role with odd settings, and its own methods go round it."""
    site = make_module_site(CONFIG, init=False)
    with (
        odd_role(site) as site.odd_url,
        pgbouncer(site.odd_url, SERVER_CONNECTIONS) as url,
        Receiver() as site.receiver,
    ):
        site.env["SCORESTREAM_ALERTS_ERRORS_WEBHOOK"] = site.receiver.url
        site.env["SCORESTREAM_DATABASE_URL"] = site.pooled_url = url
        site.run("init", "--partitions", 1)
        site.worker, site.server = site.start("worker"), site.start("serve", "--port", 0)
        for number in range(TRACES):  # One at a time, since the driver prepares a statement at its sixth use.
            outcome = {"trace_urn": f"t{number}", "status": ("success", "failure")[number % 2], "agent": "bot"}
            outcome |= {"variant": "ab"[number % 2], "group_id": f"g{number // 2}", "input": "q", "output": f"{number}"}
            site.send("outcomes", outcome | {"timestamp": "2026-01-02T03:04:05Z"})
            site.wait()
        eventually(lambda: len(site.sql("SELECT id FROM rewards")) == TRACES, what="every reward")
        yield site


def test_a_worker_scores_evaluates_and_rewards(site):
    assert site.sql("SELECT count(*) FROM feedback_results WHERE status = 'done'") == [{"count": TRACES}]
    assert site.worker.poll() is None
    assert "Postgres" not in site.worker.log


def test_an_alert_reaches_its_webhook(site):
    (post,) = eventually(lambda: site.receiver.posts, 30)
    assert (post.message["state"], post.message["value"], post.message["timestamp"][-1]) == ("firing", 0.5, "Z")
    assert "no time" not in post.message["text"]


def test_serve_answers_in_utc(site):
    with client_of(site.server) as client:
        for path in ["/", "/traces", "/operations", "/metrics", "/readyz"] * 7:
            assert client.get(path).status_code == 200, path
        assert "2026-01-02 03:04:05" in client.get("/traces").text


def test_every_command_and_export_works(site):
    """The judge praises each failure, which leaves it without a label for KTO."""
    kinds = {"scores": TRACES, "rewards": TRACES, "groups": TRACES // 2, "kto": TRACES // 2, "dpo": TRACES // 2}
    commands = [
        "top",
        "show t1",
        "patterns",
        "compare a b",
        "passes --agent bot",
        "rewards",
        "lag",
        "wait",
        "doctor",
        "dead-letters",
    ]
    commands += [
        "evaluations list",
        "keys list",
        "rescore --dry-run",
        "rescore --yes",
        "erase --trace nobody --yes",
        "init",
    ]
    commands += ["top --by model", "traces", "why --since 3650d", "alerts", "review", "comments", "trend"]
    commands += [f"export {kind} --out {site.folder / kind}.jsonl" for kind in kinds]
    done = subprocess.run(
        [sys.executable, "-c", RUN_EACH, *commands], env=site.env, input="", capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0, done.stdout + done.stderr
    rows = {kind: (site.folder / f"{kind}.jsonl").read_text().splitlines() for kind in kinds}
    assert {kind: len(lines) for kind, lines in rows.items()} == kinds
    assert json.loads(rows["scores"][0])["timestamp"] == "2026-01-02T03:04:05Z"


def test_nothing_of_ours_stays_on_a_server_connection(site):
    left = """SELECT name FROM pg_prepared_statements UNION ALL SELECT name FROM pg_cursors WHERE name <> ''
              UNION ALL SELECT name FROM pg_settings WHERE source = 'session'
                  AND name NOT IN ('application_name', 'client_encoding', 'DateStyle', 'TimeZone')
                  AND name NOT LIKE 'transaction%'  -- Postgres sets these anew for each transaction.
              UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()"""
    with ExitStack() as held:
        for _ in range(SERVER_CONNECTIONS):
            assert held.enter_context(psycopg.connect(site.pooled_url)).execute(left).fetchall() == []


def test_only_a_direct_connection_prepares_statements(site):
    with connect(site.settings) as direct, connect(load_settings(database_url=site.pooled_url)) as pooled:
        assert (direct.prepare_threshold, pooled.prepare_threshold) == (5, None)


@pytest.mark.parametrize("url", ["odd_url", "pooled_url"])
@pytest.mark.parametrize("around", [nullcontext, locks.shared, snapshot])
def test_no_setting_of_the_role_changes_a_result(site, url, around):
    asked = rb"""SELECT now() > '2020-01-01Z', 0.1::float8 + 0.2, interval '90 s', '{NULL}'::text[], 1 = NULL, '\\',
                        timestamptz '2026-01-02 03:04'::text, current_setting('synchronous_commit'),
                        current_setting('transaction_isolation')"""
    with connect(load_settings(database_url=getattr(site, url))) as connection, around(connection):
        *found, isolation = connection.execute(asked).fetchone()
    assert found == [True, 0.1 + 0.2, timedelta(seconds=90), [None], None, "\\\\", "2026-01-02 03:04:00+00", "on"]
    assert isolation == ("repeatable read" if around is snapshot else "read committed")


def test_the_poolers_refusal_is_named(site):
    with pytest.raises(Refused, match="no such database"):
        connect(load_settings(database_url=site.pooled_url + "_misspelt"))


def test_no_transaction_goes_on_from_what_was_read_before_a_restore(make_site):
    site = make_site(partitions=1)
    with pgbouncer(site.database_url) as url, connect(load_settings(database_url=url)) as connection:
        restore(site, back_up(site))
        with pytest.raises(Unavailable, match="replaced behind its pooler"), locks.shared(connection):
            pytest.fail("A direct connection would have been cut.")
