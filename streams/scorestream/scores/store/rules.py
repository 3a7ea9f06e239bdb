"""The stored scoring rules, and whether a change to them could move a stored score."""

from psycopg.rows import TupleRow

from scorestream.postgres.connection import Connection
from scorestream.postgres.database import database
from scorestream.postgres.statements import statements
from scorestream.scores.metrics import Undeclared, declared_name, dimension_of, metric_rules, read_value
from scorestream.scores.rule_changes import rule_name
from scorestream.scores.store.transactions import Transaction, current
from scorestream_client.errors import InvalidEvent
from scorestream_client.rules import Rules
from scorestream_client.settings import Settings

_SQL = statements(__file__)


def stored_rules(settings: Settings) -> Rules:
    """The rules that scores follow. Raises Unavailable."""
    with database(settings) as connection:
        return current(connection).rules


def earlier_rules(transaction: Transaction) -> list[Rules]:
    """The other rules that something stored may still follow, while a `rescore` is unfinished."""
    rows = transaction.connection.tuples(_SQL["between"], (transaction.rescoring_from, transaction.config_version))
    return [Rules.model_validate_json(text) for (text,) in rows]


def has_rules(connection: Connection) -> bool:
    return bool(connection.value(_SQL["any"]))


def store_rules(connection: Connection, rules: Rules) -> int:
    """Returns the new `config_version`."""
    half_life = rules.scoring.half_life
    text = rules.model_dump_json()
    return int(connection.value(_SQL["store"], (text, half_life and half_life.total_seconds())))


def metric_names(connection: Connection) -> list[str]:
    """Those of expired traces too."""
    return sorted(name for (name,) in connection.tuples(_SQL["metric_names"]))


def changed_readings(connection: Connection, old: Rules, new: Rules, *, respelled: bool = False) -> list[TupleRow]:
    """Each distinct (metric, source, value, scale) among the stored records of the metrics that differ.

    `respelled` adds the metrics that are declared under another spelling, which release 0.1 read as undeclared.
    """
    changed = [
        name
        for name in metric_names(connection)
        if metric_rules(old, name) != metric_rules(new, name) or (respelled and declared_name(new, name) != name)
    ]
    readings = connection.tuples(_SQL["readings"], (changed,)) if changed else []
    if old.scoring.default_scale != new.scoring.default_scale:
        readings += connection.tuples(_SQL["bare_numbers"])
    return readings


def rule_that_reads(metric: str | None, old: Rules, new: Rules) -> str:
    """The name of the setting whose change gives this metric's values another reading."""
    is_declared = any(not isinstance(metric_rules(rules, metric), Undeclared) for rules in (old, new))
    return f"metrics.{metric}" if is_declared else "scoring.default_scale"


def what_would_move(connection: Connection, old: Rules, new: Rules) -> str | None:
    """The name of a changed setting that could move a stored score, if there is one."""
    for name, probe in (("half_life", "any_trace"), ("weights", "any_trace"), ("infer_retries", "any_session")):
        if getattr(old.scoring, name) != getattr(new.scoring, name) and connection.value(_SQL[probe]):
            return f"scoring.{name}"
    for (task_type,) in connection.tuples(_SQL["task_types"]) if old.rubrics != new.rubrics else ():
        if old.rubric_for(task_type) != new.rubric_for(task_type):
            return rule_name("rubrics", task_type if task_type in old.rubrics | new.rubrics else "*")
    for metric, source, value, scale in changed_readings(connection, old, new):
        try:
            moves = dimension_of(source, metric, old) != dimension_of(source, metric, new) or (
                value is not None
                and read_value(source, value, scale, metric_rules(old, metric))
                != read_value(source, value, scale, metric_rules(new, metric))
            )
        except InvalidEvent:
            moves = True
        if moves:
            return rule_that_reads(metric, old, new)
    return None
