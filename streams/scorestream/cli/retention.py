"""The periods of `[retention]`, and what pruning takes, in words."""

from collections import Counter
from datetime import timedelta

from scorestream.cli.output import printable
from scorestream.upkeep.retention.counting import Expiring
from scorestream_client.retention_settings import Periods, Retention
from scorestream_client.rules import write_duration

_TENANTS_SHOWN = 20
_TEXTS = {
    "outcomes": "outcome",
    "comments": "comment",
    "results": "evaluation result",
    "signals": "session's or SDK's signal",
    "spans": "span tree",
    "waiting_scores": "tracer's waiting evaluation",
}


def periods_text(retention: Retention) -> str:
    def words(periods: Periods) -> str:
        offline = f", offline traces {_period(periods.offline_traces)}" * (periods.offline_traces != periods.traces)
        return f"payloads {_period(periods.payloads)}, traces {_period(periods.traces)}{offline}"

    own = [f"tenant {name}: {words(periods)}" for name, periods in retention.tenants.items()]
    return printable("; ".join([words(retention), *_first(own)]))


def _period(period: timedelta | None) -> str:
    """Minutes are spelled out, since "6m" may have been meant as months."""
    text = write_duration(period)
    return _counted(int(text[:-1]), "minute") if text.endswith("m") else text


def expiring_lines(opening: str, expiring: Expiring) -> list[str]:
    """A sentence on all of it, and a line for each tenant, the one that loses most first."""
    tenants = sorted(expiring.tenants.items(), key=lambda item: (-item[1].total(), item[0]))
    lines = _first([printable(f"tenant {tenant}: {_amounts(counts)}") for tenant, counts in tenants])
    return [f"{opening} {_amounts(expiring.total)}.", *(f"  {line}" for line in lines)]


def unknown_lines(tenants: list[str]) -> list[str]:
    names = ", ".join(_first([repr(tenant) for tenant in tenants]))
    return [printable(f"Check the spelling under [retention.tenants]: no trace has had the tenant {names}.")] * bool(
        tenants
    )


def _first(tenants: list[str]) -> list[str]:
    more = len(tenants) - _TENANTS_SHOWN
    return tenants[:_TENANTS_SHOWN] + [f"and {_counted(more, 'more tenant')}"] * (more > 0)


def _amounts(counts: Counter[str]) -> str:
    amounts = [_counted(counts["traces"], "trace")]
    if counts["strays"]:
        amounts.append(f"{_counted(counts['strays'], 'row')} of feedback or spans on no trace")
    if texts := [_counted(counts[name], noun) for name, noun in _TEXTS.items() if counts[name]]:
        amounts.append(f"the text of {', '.join(texts)}")
    return ", and ".join(amounts)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
