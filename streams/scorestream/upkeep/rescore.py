"""Scoring stored traces again from their records, under other rules."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial

from psycopg.rows import TupleRow

from scorestream.evaluations.rubrics import refuse_samples
from scorestream.evaluations.store.definitions import current_definitions
from scorestream.evaluations.store.outside import changed_names, note_names_again
from scorestream.indirect.raw import unreadable_warnings
from scorestream.indirect.rereading import changed_metrics, previewed_tallies
from scorestream.outcomes.store import retries
from scorestream.outcomes.store.efficiency import underrated
from scorestream.postgres.connection import Conflict, Connection, Row, text_columns
from scorestream.postgres.database import snapshot
from scorestream.postgres.statements import statements
from scorestream.postgres.steps import OnProgress, give_way, in_steps
from scorestream.reports.leaderboards import leaderboard
from scorestream.scores.figures import score_trace
from scorestream.scores.metrics import metric_rules, read_value
from scorestream.scores.records import Trace
from scorestream.scores.rollups import RollupDelta
from scorestream.scores.rule_changes import RuleChange, rule_changes
from scorestream.scores.store import transactions
from scorestream.scores.store.reweighing import Reweighing
from scorestream.scores.store.rollups import agent_composites, stored_rollups
from scorestream.scores.store.rubrics import rubric_facts
from scorestream.scores.store.rules import changed_readings, earlier_rules, rule_that_reads, store_rules
from scorestream.scores.store.traces import kept_records, summaries
from scorestream.scores.store.transactions import Transaction
from scorestream.upkeep.rescore_walks import Walks
from scorestream.upkeep.retention.warnings import sealed_warnings
from scorestream.upkeep.rubrics import rubric_warnings
from scorestream_client.errors import InvalidEvent, ScorestreamError
from scorestream_client.rules import Rules

_SQL = statements(__file__)

_LEAST_STEP = 50
_ACTIVITIES = {
    "outcomes": "Inferring retries",
    "placed_signals": "Reading indirect signals",
    "results": "Reading outside results",
    "traces": "Rescoring traces",
}

Opener = Callable[[], AbstractContextManager[Connection]]
"""Opens a second connection."""
Wanted = Callable[[Rules], Rules]
"""Gives the rules to score by, from the stored ones."""


@dataclass
class Rescored:
    traces: int = 0
    composites_moved: int = 0
    config_version: int | None = None
    """None after a dry run."""
    leaderboard: list[Row] | None = None
    """For each agent, its `composite_before` and `composite`, highest first."""
    changes: list[RuleChange] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def rescore(connection: Connection, open_another: Opener, wanted: Wanted, report: OnProgress) -> Rescored:
    """Store the rules, and bring every score to them in steps. It goes on from where an unfinished one stopped."""
    before, done = leaderboard(connection, "agent"), None
    while done is None:
        with suppress(Conflict):
            done = _switch(connection, open_another, wanted)
    in_steps(partial(_step, connection, done, Counter(), report), least=_LEAST_STEP)
    done.warnings += unreadable_warnings(connection)
    after = {(row["tenant_id"], row["agent"]): row["composite"] for row in leaderboard(connection, "agent")}
    done.leaderboard = _before_and_after(before, after)
    return done


def _switch(connection: Connection, open_another: Opener, wanted: Wanted) -> Rescored:
    """Check the rules while the workers run, and then store them. Raises Conflict if it must be done again."""
    stored = transactions.current(connection)
    rules, done = _checked(stored, wanted)
    done.config_version = stored.config_version
    if rules == stored.rules and stored.rescoring_from is not None:
        return done
    total = connection.value(_SQL["count"])
    with ExitStack() as held:
        reweighing = None
        if rules.scoring.half_life != stored.rules.scoring.half_life:
            earlier = held.enter_context(open_another())
            held.enter_context(snapshot(earlier))
            reweighing = Reweighing(earlier, rules.scoring.half_life)
        with transactions.exclusive(connection) as locked:
            if (locked.config_version, locked.rescoring_from) != (stored.config_version, stored.rescoring_from):
                raise Conflict("Another command changed the rules: try again.")
            if rules != stored.rules:
                done.config_version = store_rules(connection, rules)
            if reweighing:
                reweighing.replace_cells(connection)
            oldest = stored.rescoring_from or stored.config_version
            reweighed = done.config_version if reweighing else stored.reweighed_version or 0
            new = replace(locked, rules=rules, config_version=done.config_version, rescoring_from=oldest)
            first = Walks(new, earlier_rules(new)).following(None)
            connection.execute(_SQL["begin"], (oldest, done.config_version, reweighed, first, total))
    return done


def _step(connection: Connection, done: Rescored, walked: Counter[str], report: OnProgress, size: int) -> bool:
    """Do the next page, whoever did the last. Returns whether there is more. `walked` counts our rows."""
    names = []
    with transactions.shared(connection) as transaction:
        [(version, walk, after, traces, moved, total)] = connection.tuples(_SQL["place"])
        if version != done.config_version:
            raise ScorestreamError(
                f"Another `scorestream rescore` has stored other rules (config_version {version}), and takes over."
            )
        if (was_at := walk) is not None:
            give_way(connection)
            earlier = earlier_rules(transaction)
            walks = Walks(transaction, earlier)
            after, more_traces, more_moved = walks.step(walk, after, size)
            traces, moved = traces + more_traces, moved + more_moved
            if after is None and walk == "results":
                names = changed_names(connection, earlier, transaction.rules)
            if not names:
                walk = walk if after else walks.following(walk)
                connection.execute(_SQL["advance"], (walk, after, traces, moved))
    if names:  # This scans the results, so it holds no lock.
        note_names_again(connection, names)
        connection.execute(_SQL["end_results"], (version,))
    done.traces, done.composites_moved = traces, moved
    if was_at == "traces":
        report(_ACTIVITIES[was_at], traces, total)
    elif was_at is not None:
        walked[was_at] += size
        table = "standing_outcomes" if was_at == "outcomes" else was_at
        report(_ACTIVITIES[was_at], walked[was_at], connection.value(_SQL["about_rows"], (table,)))
    return walk is not None


def unfinished_rescore(connection: Connection) -> str | None:
    """A sentence on the `rescore` that is running or was interrupted, if there is one."""
    for version, traces, total, is_running in connection.tuples(_SQL["unfinished"]):
        state = "is running" if is_running else "has stopped: run `scorestream rescore` to finish it"
        return (
            f"The rescore to config_version {version} {state}. It has done {traces:,} of {total:,} traces, "
            "and until it ends, scores and leaderboards mix the old rules and the new."
        )
    return None


def preview(connection: Connection, wanted: Wanted, report: OnProgress) -> Rescored:
    """What `rescore` would do. It writes nothing, and holds up no worker."""
    with snapshot(connection):
        stored = transactions.current(connection)
        before, (rules, done) = leaderboard(connection, "agent"), _checked(stored, wanted)
        transaction, earlier = replace(stored, rules=rules), [*earlier_rules(stored), stored.rules]
        retried = retries.preview(transaction)
        indirect = [name for old in earlier for name in changed_metrics(connection, old, rules)]
        delta = RollupDelta(transaction.rules.scoring.half_life)
        # The cells also hold expired traces, so each stored trace is taken out of them and put back.
        if is_reweighed := rules.scoring.half_life != stored.rules.scoring.half_life:
            cells = Reweighing(connection, rules.scoring.half_life).rollups
        else:
            cells = stored_rollups(connection)
        for page in _pages(connection, done, report):
            outcomes = summaries(connection, text_columns(page, 2))
            for trace in underrated(connection, page):
                outcomes[trace] = outcomes[trace]._replace(efficiency_score=1.0)
            tallies = previewed_tallies(transaction, indirect, list(page))
            facts = rubric_facts(transaction, outcomes, tallies)
            kept = kept_records(connection, text_columns(page, 2))
            for trace, (composite, judged, time, agent, status, version) in page.items():
                outcome = outcomes[trace]._replace(retried_at=retried.get(trace)) if trace in outcomes else None
                row = score_trace(
                    trace, outcome, tallies.get(trace), transaction.rules, 0, facts.get(trace), kept.get(trace)
                )
                done.composites_moved += row.composite != composite
                row = row._replace(pattern_id=None, metrics=None)
                by_hour = is_reweighed or (version or 0) < (stored.reweighed_version or 0)
                old = row._replace(
                    composite=composite, composite_judged=judged, timestamp=time, agent=agent, status=status
                )
                delta.add(old, -1, by_hour)
                delta.add(row)
    done.leaderboard = _before_and_after(before, agent_composites(connection, cells, delta))
    return done


def _checked(stored: Transaction, wanted: Wanted) -> tuple[Rules, Rescored]:
    """The wanted rules, and what they change. Raises ScorestreamError."""
    connection, rules = stored.connection, wanted(stored.rules)
    refuse_samples(rules, current_definitions(connection) or ())
    _refuse_unreadable(connection, stored.rules, rules)
    warnings = [*rubric_warnings(connection, rules), *sealed_warnings(stored, rules)]
    return rules, Rescored(changes=rule_changes(stored.rules, rules), warnings=warnings)


def _pages(connection: Connection, done: Rescored, report: OnProgress) -> Iterator[dict[Trace, TupleRow]]:
    """Every trace with its config_version and what its composite adds to the roll-ups, a page at a time."""
    total, after = connection.value(_SQL["count"]), ("", "")
    connection.find_by_key()
    while page := connection.tuples(_SQL["page"], after):
        yield {row[:2]: row[2:] for row in page}
        after = page[-1][1], page[-1][0]
        done.traces += len(page)
        report("Trying the rules", done.traces, total)


def _refuse_unreadable(connection: Connection, old: Rules, new: Rules) -> None:
    for metric, source, value, scale in changed_readings(connection, old, new, respelled=True):
        if value is not None:
            try:
                read_value(source, value, scale, metric_rules(new, metric))
            except InvalidEvent as error:
                raise ScorestreamError(
                    f"Nothing was changed: a stored {metric or 'value'} of {value!r} cannot be read by the new "
                    f"settings ({error}), so mend [{rule_that_reads(metric, old, new)}]."
                ) from None


def _before_and_after(before: list[Row], after: dict[tuple[str, str], float | None]) -> list[Row]:
    rows = [
        {name: row[name] for name in ("tenant_id", "agent", "traces")}
        | {"rank_before": rank, "composite_before": row["composite"]}
        | {"composite": after.get((row["tenant_id"], row["agent"]))}
        for rank, row in enumerate(before, 1)
    ]
    return sorted(rows, key=lambda row: 2 if row["composite"] is None else -row["composite"])
