"""Rows in which Postgres has odd settings or false statistics, or another tenant has a very long chat."""

import time

from tests.faults.topics import count
from tests.support.postgres import odd_role, pgbouncer
from tests.support.spans import agent, call, new_trace, of_tenant, protobuf, said, span, stored_outcome
from tests.support.waiting import eventually

_REWARD_SECONDS = 2.5
"""Half of `settle`, for which a reward would wait if another tenant's join held it."""


def odd_settings(lab, sessions=2_000):
    """A session's vote and its outcome meet under a lock, which only works if each then sees the other."""
    for is_pooled in (False, True):
        trial = lab.trial()
        site = trial.site
        url = lab.enter_context(odd_role(site))
        site.env["SCORESTREAM_DATABASE_URL"] = lab.enter_context(pgbouncer(url, 12)) if is_pooled else url
        workers = trial.workers(2)
        trial.send(40)
        trial.verify()
        for first in range(0, sessions, 50):
            some = [{"tenant_id": "voted", "session_id": f"session {n}"} for n in range(first, first + 50)]
            outcome, vote = {"status": "success", "output": "1"}, {"feedback_source": "USER_RATING", "score": 1}
            site.send("signals", *(each | vote | {"actor_urn": "ann"} for each in some))
            site.send("outcomes", *(each | outcome | {"trace_urn": each["session_id"]} for each in some))
        site.wait()
        counted = count(site, "feedback_records WHERE tenant_id = 'voted' AND actor_urn = 'ann'")
        assert counted == sessions, f"{counted} of {sessions} votes count"
        for worker in workers:
            trial.terminate(worker)
    return f"all {sessions:,} votes on sessions count, directly and behind PgBouncer"


def _score(site, tenant, traces):
    """Send an outcome and a vote for each trace, and wait for the rewards."""
    named = [{"tenant_id": tenant, "trace_urn": f"run {n}"} for n in range(traces)]
    site.send("signals", *(each | {"feedback_source": "USER_RATING", "score": 1} for each in named))
    site.send("outcomes", *(each | {"status": "success", "reward_window_seconds": 0} for each in named))
    site.wait(300)
    eventually(lambda: count(site, f"rewards WHERE tenant_id = '{tenant}'") == traces, 120, "every reward")


def false_statistics(lab, traces=30_000):
    """It counts the rows that Postgres reads, which does not depend on how busy the machine is."""
    trial = lab.trial()
    site = trial.site
    site.config.write_text(site.config.read_text().replace('["tests.faults.judge"]', "[]"))
    site.run("evaluations", "retire", "graded")
    tables = site.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'scorestream'")
    site.sql(";".join(f"ALTER TABLE {row['tablename']} SET (autovacuum_enabled = false)" for row in tables))
    worker = trial.worker()
    _score(site, "leaving", 1_000)
    site.run("erase", "--tenant", "leaving", "--everything", "--yes")
    site.sql("ANALYZE")
    assert site.sql("SELECT 1 FROM pg_class WHERE relname = 'traces' AND reltuples = 0 AND relpages > 0")
    began = time.monotonic()
    _score(site, "coming", traces)
    seconds = time.monotonic() - began
    trial.terminate(worker)  # A server process reports what it has read as it ends.
    ours = "pg_stat_activity WHERE datname = current_database() AND application_name = 'scorestream'"
    eventually(lambda: not count(site, ours), what="the worker's connections end")
    rows_read = "seq_tup_read + coalesce(idx_tup_fetch, 0)"
    [most] = site.sql(f"""SELECT relname, {rows_read} - seq_tup_read * (relname = 'rewards')::int AS rows
                          FROM pg_stat_user_tables ORDER BY 2 DESC LIMIT 1""")  # This row's own polls scan `rewards`.
    each = most["rows"] / (2 * traces)
    assert each < 20, f"{each:.0f} rows of {most['relname']} were read for each event"
    return f"{2 * traces:,} events in {seconds:.0f} s; at most {each:.1f} rows of a table were read for each"


def _reward_seconds(site):
    urn, sent_at = f"light {time.monotonic()}", time.monotonic()
    site.send("outcomes", {"trace_urn": urn, "status": "success", "output": "1", "reward_window_seconds": 0})
    eventually(lambda: site.sql("SELECT 1 FROM rewards WHERE trace_urn = %s", urn), 120, "a reward")
    return time.monotonic() - sent_at


def long_chat(lab, turns=600, joins=4):
    """Each model call carries the whole chat so far, and each of the last turns has it joined again."""
    trial, trace = lab.trial(), new_trace()
    site, worker = trial.site, trial.worker()

    def send_turn(turn):
        history = [said(("user", "assistant")[n % 2], f"Line {n}. {'word ' * 30}") for n in range(2 * turn - 1)]
        spans = [span(turn + 1, 1, turn, turn, call(history, [said("assistant", f"{turn}")]), trace=trace)]
        site.send("spans", protobuf(of_tenant("chatty", [*spans, span(1, None, 0, turns, agent(), trace=trace)])))

    def is_joined(turn):
        return (stored_outcome(site, trace, "chatty") or {}).get("input_tokens") == 10 * turn

    for turn in range(1, turns - joins + 1):
        send_turn(turn)
    eventually(lambda: count(site, "spans") > turns - joins, 120, "the spans are stored")
    waits, deadline = [], time.monotonic() + 300
    for turn in range(turns - joins + 1, turns + 1):
        send_turn(turn)
        while not is_joined(turn):
            waits.append(_reward_seconds(site))
            assert time.monotonic() < deadline, "the chat is not joined"
    [sizes] = site.sql(
        "SELECT sum(size) / 1e6 AS stored, sum(coalesce(length(short_body), size)) / 1e6 AS read FROM spans"
    )
    seen = f"{joins} joins read {sizes['read']:.0f} of {sizes['stored']:.0f} MB each; "
    seen += f"another tenant's rewards came within {max(waits):.2f} s"
    assert sizes["read"] < 24 < sizes["stored"] and max(waits) < _REWARD_SECONDS, seen
    assert "Traceback" not in worker.log, worker.log
    return seen
