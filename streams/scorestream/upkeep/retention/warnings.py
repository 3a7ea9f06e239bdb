"""What `doctor`, `init` and `rescore` say of retention."""

from collections.abc import Iterator, Mapping

from scorestream.postgres.connection import Connection
from scorestream.scores.metrics import metric_rules
from scorestream.scores.store.rules import metric_names
from scorestream.scores.store.transactions import Transaction
from scorestream.upkeep.retention.indexes import missing_indexes
from scorestream.upkeep.retention.stored import stored_retention
from scorestream_client.alert_settings import DROP_BASELINE, Alert
from scorestream_client.retention_settings import Retention
from scorestream_client.rules import Rules, write_duration
from scorestream_client.settings import Settings

BEHIND_SECONDS = 900


def retention_warnings(connection: Connection, settings: Settings) -> Iterator[str]:
    seen = stored_retention(connection)
    stored = seen.horizons.retention if seen else Retention()
    wanted = settings.retention_over(stored)
    if wanted != stored and (wanted.is_on or stored.is_on):
        yield "Run `scorestream init`: the file's [retention] differs from the stored one."
    yield from alert_warnings(settings.alerts, stored)
    if seen and missing_indexes(connection, seen.horizons):
        yield "Run `scorestream init`: indexes that pruning needs are missing."
    if seen and seen.behind_seconds > BEHIND_SECONDS:
        yield (
            f"Run `scorestream prune`, or see that workers run and keep up: pruning is {seen.behind_seconds / 60:,.0f} "
            "minutes behind, so what has expired since is still stored."
        )


def alert_warnings(alerts: Mapping[str, Alert], retention: Retention) -> Iterator[str]:
    """Alerts read single traces, and those that outlast their period are no fair sample."""
    for name, alert in alerts.items():
        if alert.watches_runs:
            continue
        needed = alert.window + DROP_BASELINE * (alert.drop is not None)
        watched = (
            [retention.tenants.get(alert.tenant, retention)]
            if alert.tenant
            else [retention, *retention.tenants.values()]
        )
        if shorter := [one.traces for one in watched if one.traces and one.traces < needed]:
            yield (
                f"Keep traces for {write_duration(needed)}, or change the alert {name}: it looks that far back, and "
                f"[retention] keeps some of its traces for only {write_duration(min(shorter))}."
            )


def sealed_warnings(stored: Transaction, rules: Rules) -> Iterator[str]:
    """What a change from the stored rules to these cannot do for the traces that have expired."""
    if rules == stored.rules or not (at := stored.horizons and stored.horizons.latest("traces")):
        return
    yield (
        f"Traces that have expired, from before {at:%Y-%m-%d %H:%M:%S} UTC, keep their old scores in the roll-ups and "
        "trends."
    )
    for name in metric_names(stored.connection):
        old, new = metric_rules(stored.rules, name), metric_rules(rules, name)
        if (old.scale, old.higher_is_better) != (new.scale, new.higher_is_better):
            yield (
                f"The scale or direction of {name} changes, so its means will show other values than were sent for "
                "expired traces. To keep those apart, send it under a new name."
            )
