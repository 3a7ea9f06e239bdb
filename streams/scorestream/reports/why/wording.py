"""The sentences of `why`, which the command, the page and alerts all show."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from scorestream.decimals import decimals
from scorestream.reports.why.causes import LEAST_TRACES

Found = Mapping[str, Any]

TOO_LITTLE_KNOWN = (
    "Most runs of a period ended unknown and none succeeded, so the figure would show only the crashes. "
    "Judge or rate some runs for a composite, or ask about error_rate."
)


def apart(*numbers: float) -> list[str]:
    """The numbers with two decimals, or with up to four if they would look alike."""
    for digits in (2, 3, 4):
        if len(set(written := [decimals(number, digits) for number in numbers])) == len(numbers):
            return written
    return [decimals(number) for number in numbers]


def signed(number: float) -> str:
    return ("+" if number > 0 else "") + apart(number, 0)[0]


def subject(agent: str | None, figure: str) -> str:
    if agent is None:
        return f"The {figure}"
    return agent if figure == "composite" else f"The {figure} of {agent}"


def headline(found: Found) -> str:
    before, after, who = found["before"], found["after"], subject(found["agent"], found["figure"])
    counts = f"{before['traces']:,} and {after['traces']:,} traces"
    if min(before["traces"], after["traces"]) < LEAST_TRACES:
        return f"{who} cannot be compared ({counts}): each period needs {LEAST_TRACES}."
    old, new = apart(before["mean"], after["mean"])
    if old == new:
        return f"{who} stayed at {new} ({counts})."
    moved = "went" if not (found["is_clear"] or found["causes"]) else "fell" if found["change"] < 0 else "rose"
    return f"{who} {moved} from {old} to {new} ({counts})."


def cause_text(cause: Found, higher_is_better: bool) -> str:
    before, after = cause["before"], cause["after"]
    name = f"traffic with no {cause['field']}" if cause["value"] is None else f"{cause['field']} = {cause['value']}"
    share, when = _percent(after["share"]), _from_about(cause["since"])
    if cause["kind"] != "mix":
        old, new = apart(before["mean"], after["mean"])
        return f"{name} got {cause['kind']}: {old} to {new}, on {share} of traces{when}"
    grew = after["share"] > before["share"]
    is_higher = (cause["contribution"] > 0) == grew
    words = ("lower", "higher") if higher_is_better else ("better", "worse")
    if cause["is_new"]:
        return f"{name} is new, and scores {words[is_higher]}: {decimals(after['mean'])}, on {share} of traces{when}"
    return (
        f"{'more' if grew else 'less'} {'' if cause['value'] is None else 'traffic of '}{name}, "
        f"which scores {words[is_higher]}: {_percent(before['share'])} to {share} of traces{when}"
    )


def notes(found: Found) -> list[str]:
    """What there is to say beside the causes."""
    said = []
    if found["causes"]:
        if abs(found["rest"]) >= 0.25 * abs(found["causes"][0]["contribution"]):
            said.append(f"The other {signed(found['rest'])} lies in no one slice.")
    elif found["is_clear"]:
        said.append(
            "No slice stands out, so the change is spread over the traffic, or lies in a field that is not sent."
        )
    elif min(found["before"]["traces"], found["after"]["traces"]) >= LEAST_TRACES:
        said.append("That is within chance, and no slice stands out.")
    for metric in found["metrics"][:1]:
        old, new = apart(metric["before"], metric["after"])
        said.append(f"The metric that moved most with it is {metric['metric']}: {old} to {new}.")
    return said


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.02 else f"{share:.0%}"


def _from_about(moment: datetime | None) -> str:
    """It always has the date, since an alert's message may be read on another day."""
    return "" if moment is None else f", from about {moment:%Y-%m-%d %H:%M} UTC"
