"""Large traces are joined in turns. The tests take those turns, in place of the worker's loop."""

import pytest

from scorestream.postgres.connection import Link
from scorestream.runtime.bundles import opened
from scorestream.scores.store import transactions
from scorestream.spans.joiner import LargeJoins
from scorestream.spans.store import large, loading
from scorestream.upkeep.erase import erase_trace
from tests.support.spans import agent, call, new_trace, of_tenant, protobuf, said, span, stored_outcome
from tests.support.waiting import eventually

QUIET = "SELECT 1 FROM span_traces WHERE trace_urn = %s AND spans = %s AND due_at < now()"


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site('[spans]\nsettle = "100ms"', partitions=1)
    site.start("worker", module="tests.support.without_large_joins")
    return site


@pytest.fixture
def connection(site):
    link = Link(site.settings)
    with link.use() as connection:
        yield connection
    link.close()


def turn_of(trace, number):
    return span(
        number, 1, number, number, call([said("user", "x" * 60_000)], [said("assistant", f"{number}")]), trace=trace
    )


def chat(site, tenant, turns=10):
    """Each turn has a small span beside its large one, and the two share a bundle."""
    trace = new_trace()
    pairs = [(turn_of(trace, n), span(100 + n, 1, n, n, trace=trace)) for n in range(2, 2 + turns)]
    spans = [*(each for pair in pairs for each in pair), span(1, None, 1, 999, agent(), trace=trace)]
    site.send("spans", *(protobuf(of_tenant(tenant, spans[at : at + 2])) for at in range(0, len(spans), 2)))
    eventually(lambda: site.sql(QUIET, trace, len(spans)))
    return trace


def join_all(site, connection):
    joins = LargeJoins(site.settings, site.cluster)
    eventually(
        lambda: not joins.take_turn(connection) and not site.sql("SELECT 1 FROM span_traces WHERE state = 'open'")
    )
    site.wait()


def test_a_reward_waits_for_its_own_tenants_join_and_for_no_others(site, connection):
    chat(site, "chatty")
    outcome = {"trace_urn": "a", "status": "success", "reward_window_seconds": 0}
    site.send("outcomes", outcome | {"tenant_id": "chatty"}, outcome | {"tenant_id": "trainer"})
    rewarded = "SELECT tenant_id FROM rewards WHERE trace_urn = 'a'"
    assert eventually(lambda: site.sql(rewarded)) == [{"tenant_id": "trainer"}]
    join_all(site, connection)
    eventually(lambda: len(site.sql(rewarded)) == 2)


def test_tenants_take_turns_and_no_trace_is_taken_twice(site, connection):
    traces, taken = [chat(site, tenant) for tenant in "aab"], []
    while found := large.take(connection, taken[-1].tenant_id if taken else ""):
        taken.append(found[1])
    assert [one.trace_urn for one in taken] == [traces[0], traces[2], traces[1]]
    for one in taken:
        large.release(connection, one.trace)
    join_all(site, connection)


def drafted(site, connection):
    due_at, one = large.take(connection, "")
    return large.prepare(connection, one.trace, due_at, site.settings.spans), due_at, site.settings.spans


def test_a_span_that_comes_during_a_join_is_stored_at_once_and_joined_later(site, connection):
    trace = chat(site, "default")
    begun = drafted(site, connection)
    site.send("spans", protobuf([turn_of(trace, 12)]))
    eventually(lambda: site.sql(QUIET, trace, 22))
    with transactions.shared(connection) as transaction:
        large.store(transaction, *begun)
    assert eventually(lambda: stored_outcome(site, trace))["input_tokens"] == 100
    join_all(site, connection)
    assert stored_outcome(site, trace)["input_tokens"] == 110


def test_a_trace_that_is_erased_during_its_join_gets_no_outcome(site, connection):
    trace = chat(site, "default")
    begun = drafted(site, connection)
    erase_trace(connection, trace, "default")
    with transactions.shared(connection) as transaction:
        assert large.store(transaction, *begun).traces == 0
    assert [outcome for outcome in site.read("outcomes") if outcome["trace_urn"] == trace] == []


def test_a_join_reads_no_more_than_the_limit_and_the_same_spans_as_without_short_copies(site, connection, monkeypatch):
    for name, size in {"TRACE_BYTES": 600_000, "_WHOLE_BYTES": 100_000, "PAGE_BYTES": 100_000}.items():
        monkeypatch.setattr(loading, name, size)
    trace = chat(site, "default", 30)
    _, one = large.take(connection, "")
    read, tuples = [], connection.tuples

    def opening(size, body):
        read[-1] += size
        return opened(size, body)

    def counted(*arguments):
        rows = tuples(*arguments)
        read[-1] += sum(len(value) for row in rows for value in row if isinstance(value, bytes))
        return rows

    def measured(work):
        read.append(0)
        return work(connection, one)

    monkeypatch.setattr(connection, "tuples", counted)
    monkeypatch.setattr(loading, "opened", opening)
    from_whole = measured(loading._load_large)
    while measured(loading.shorten_some):
        pass
    assert sorted(measured(loading._load_large)) == sorted(from_whole)
    assert max(read[1:]) < 600_000 < 1_800_000 < read[0]
    large.release(connection, one.trace)
    join_all(site, connection)
    assert stored_outcome(site, trace)["input_tokens"] == 300
