"""`init`: topics, tables, the scoring rules, retention and the definitions of evaluations."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from scorestream.evaluations.feedback import Feedback
from scorestream.evaluations.loading import feedbacks_of
from scorestream.evaluations.rubrics import refuse_samples
from scorestream.evaluations.store.definitions import current_definitions, store_definitions
from scorestream.evaluations.store.outside import reread_outside
from scorestream.indirect.rereading import changed_metrics
from scorestream.kafka.creation import create_topics
from scorestream.postgres.connection import Connection, connect, translated
from scorestream.postgres.schema import migrate
from scorestream.postgres.steps import OnProgress, unreported
from scorestream.runtime.topic_ids import give_offsets_ids
from scorestream.scores.rubric import paid_silence
from scorestream.scores.store import transactions
from scorestream.scores.store.rules import has_rules, store_rules, what_would_move
from scorestream.upkeep.directions import opposed_directions
from scorestream.upkeep.retention.changing import Show, store_retention
from scorestream.upkeep.retention.warnings import alert_warnings, sealed_warnings
from scorestream.upkeep.rubrics import refuse_unknown_judges, rubric_warnings
from scorestream_client.errors import ScorestreamError
from scorestream_client.kafka.cluster import Cluster
from scorestream_client.rules import Rules
from scorestream_client.settings import Settings

Progress = Callable[[], AbstractContextManager[OnProgress]]
"""Shows the migrations' progress. It has ended before `Show` asks anything."""


@dataclass(frozen=True)
class Initialised:
    created_topics: list[str]
    applied_migrations: list[str]
    config_version: int
    stored_definitions: list[str]
    retired_definitions: list[str]
    """The Feedbacks that the modules define, but that stay retired."""
    warnings: list[str]
    retention: dict[str, object]
    """The stored periods."""
    expiring: dict[str, object] | None
    """What pruning will take at once, if a period was shortened."""


def initialise(
    settings: Settings,
    partitions: int | None = None,
    show: Show = lambda _: None,
    progress: Progress = lambda: nullcontext(unreported),
) -> Initialised:
    """Safe to repeat. Raises ScorestreamError where the file's rules could move a stored score."""
    feedbacks = feedbacks_of(settings)
    refuse_samples(settings.rules, (feedback.definition for feedback in feedbacks))
    with connect(settings) as connection, translated():
        cluster = Cluster(settings, timeout_seconds=10)
        created = create_topics(cluster, partitions)
        with progress() as report, connection.transaction():
            applied = migrate(connection, report)
            give_offsets_ids(cluster, connection)
            if not has_rules(connection):
                refuse_unknown_judges(Rules(), settings.rules, (feedback.name for feedback in feedbacks))
                store_rules(connection, settings.rules)
        before = transactions.current(connection)
        config_version = _store_rules(connection, settings, feedbacks)
        loaded = store_definitions(connection, feedbacks, may_go_back=True)
        stored, retired = ([feedback.name for feedback in some] for some in (loaded.stored, loaded.retired))
        rules = transactions.current(connection).rules
        warnings = rubric_warnings(connection, rules) + opposed_directions(connection, rules)
        warnings += paid_silence(rules, settings.rewards.default)
        warnings += sealed_warnings(before, rules)
        _, retention, expiring, _ = store_retention(connection, settings, show)
        warnings += alert_warnings(settings.alerts, retention)
        periods, counts = retention.model_dump(mode="json"), expiring.as_json() if expiring else None
        return Initialised(created, applied, config_version, stored, retired, warnings, periods, counts)


def _store_rules(connection: Connection, settings: Settings, feedbacks: Sequence[Feedback]) -> int:
    stored = transactions.current(connection)
    if settings.rules_over(stored.rules) == stored.rules:
        return stored.config_version
    with transactions.exclusive(connection) as stored:
        if stored.rescoring_from is not None:
            raise ScorestreamError(
                "A rescore is unfinished, so only `scorestream rescore` can change the rules: run it."
            )
        rules, loaded = settings.rules_over(stored.rules), {feedback.name for feedback in feedbacks}
        kept = [definition for definition in current_definitions(connection) or () if definition.name not in loaded]
        refuse_samples(rules, kept)
        refuse_unknown_judges(stored.rules, rules, (*loaded, *(definition.name for definition in kept)))
        indirect = (f"metrics.{name}" for name in changed_metrics(connection, stored.rules, rules))
        if setting := what_would_move(connection, stored.rules, rules) or next(indirect, None):
            raise ScorestreamError(
                f"The change to {setting} could move stored scores: see how with `scorestream rescore --dry-run`, "
                "and apply it with `scorestream rescore`."
            )
        reread_outside(connection, stored.rules, rules)
        return store_rules(connection, rules)
