"""Warnings for a metric whose Feedback runs one way, while values under its name are read the other."""

from scorestream.evaluations.store.outside import judges_directions
from scorestream.postgres.connection import Connection
from scorestream.postgres.statements import statements
from scorestream.scores.metrics import folded, metric_rules
from scorestream_client.rules import Rules

_SQL = statements(__file__)


def opposed_directions(connection: Connection, rules: Rules) -> list[str]:
    judged = judges_directions(connection)
    declared = [name for name, metric in rules.metrics.items() if not metric.higher_is_better]
    doubted = [
        name
        for (name,) in connection.tuples(_SQL["valued"])
        if judged.get(folded(name)) is False and metric_rules(rules, name).higher_is_better
    ]
    read_upwards = connection.tuples(_SQL["read_upwards"], (doubted,)) if doubted else []
    return [
        f"[metrics] says that lower is better for {name!r}, but its Feedback scores the other way: "
        "give the Feedback higher_is_better=False, or mend the setting."
        for name in declared
        if judged.get(folded(name))
    ] + [
        f"Lower is better for the Feedback {name!r}, but values that came before it were read the other way: "
        "set higher_is_better = false for it under [metrics], and run `scorestream rescore`."
        for (name,) in read_upwards
    ]
