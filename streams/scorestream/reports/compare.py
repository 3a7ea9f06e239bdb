"""A/B tests of two variants, agents, policy versions or offline runs."""

from collections.abc import Iterable
from statistics import fmean
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.database import snapshot
from scorestream.postgres.statements import statements
from scorestream.reports.ab_test import (
    Comparison,
    Sample,
    compare_samples,
    grown_sample,
    in_words,
    verdict_in_words,
)
from scorestream.reports.compare_notes import NOUNS, UNSCORED, By, notes_on, some, still_waiting, unequal_shares
from scorestream.reports.matching import IS_TRIAL, REWARD_COLUMNS, Filters, Matching
from scorestream.reports.paired import TIE, Pairs
from scorestream.reports.query import Reply
from scorestream.scores.stand_ins import ScoreSums
from scorestream.scores.store.stand_ins import SCORE_SUMS, growths
from scorestream_client.filters import AnyCase, described_as
from scorestream_client.query_errors import Name, NotFound, QueryError
from scorestream_schemas.fields import Id

_SQL = statements(__file__)

_WIDENED = "Offline traces count too, since a side has no trace from production."
_NEWEST = 2_000
"""The advice on pairing rests on this many of each side's newest traces."""


class CompareQuery(Filters):
    agent: Id | None = described_as("agent", "Only this agent. Needed where several agents have both.")
    a: Id = Field(title="A", description="The baseline.")
    b: Id = Field(title="B", description="The challenger.")
    by: Annotated[By, AnyCase] = Field("variant", description="What the two names are.")
    live: bool = Field(False, description="Use current composites, and count backfill too.")
    paired: bool = Field(False, description="Compare on each task_id that both sides tried.")
    confidence: float = Field(0.95, ge=0.5, lt=1, description="From 0.5 to below 1.")


class ComparedSide(Reply):
    name: str
    agent: str
    variant: Annotated[str | None, Field(description="Null unless the sides are variants.")]
    policy_version: Annotated[str | None, Field(description="Null unless the sides are policy versions.")]
    n: int
    mean: float | None
    defaulted: int
    failed_evaluations: Annotated[
        int, Field(description="Traces counted at their live composite, as an evaluation failed.")
    ]
    left_out: dict[str, int]


class CompareReply(Reply):
    tenant_id: str
    by: str
    live: bool
    paired: bool
    a: ComparedSide
    b: ComparedSide
    difference: Annotated[float | None, Field(description="b - a")]
    low: float | None
    high: float | None
    verdict: Literal["a", "b", "undecided"]
    pairs: Annotated[int | None, Field(description="The tasks that both sides tried. Null unless `paired`.")]
    wins: Annotated[int | None, Field(description="The pairs on which b did better.")]
    losses: int | None
    confidence: float
    left_out: int
    warning: Annotated[
        str | None, Field(description="Set where the sides leave out clearly different shares of their traces.")
    ]
    summary: str


class _Test(NamedTuple):
    a: Row
    b: Row
    found: Comparison
    words: str
    pairs: int | None = None
    wins: int | None = None
    losses: int | None = None


def compare(connection: Connection, tenant_id: str | None, query: CompareQuery) -> CompareReply:
    """Reads every trace of the two sides. Raises NotFound for an unknown name, and QueryError."""
    by, live, confidence, noun = query.by, query.live, query.confidence, NOUNS[query.by]
    if query.a == query.b:
        raise QueryError(f"Both {noun}s are {query.a}: name two different ones.", at="b")
    if by in query.given():
        raise QueryError(f"The two sides are {noun}s already: do not name a third with ", Name(by), ".")
    with snapshot(connection):
        with_offline = by == "run" or query.run is not None
        sides = _sides(connection, tenant_id, query, with_offline)
        if is_widened := not (with_offline or all(sides.values())):
            with_offline, sides = True, _sides(connection, tenant_id, query, with_offline=True)
        for name, found in sides.items():
            if not found:
                raise _no_trace(connection, tenant_id, query, name)
        # Policy versions are often numbers, which would read as counts in a sentence.
        prefix = "version " if by == "policy_version" else ""
        chosen = _choose(sides[query.a], sides[query.b], noun)
        a, b = (_grown(connection, side) | {"label": prefix + side["name"]} for side in chosen)
        test = _paired(connection, query, a, b, with_offline) if query.paired else _unpaired(a, b, confidence, live)
        advice = None if test.pairs else _on_pairing(connection, query, a, b, with_offline)
    side_a, side_b = _side(test.a, by), _side(test.b, by)
    warning = unequal_shares(a, b)
    notes = [*notes_on(test.a, test.b, by, live), *[_WIDENED] * is_widened]
    return {
        "tenant_id": a["tenant_id"],
        "by": by,
        "live": live,
        "paired": query.paired,
        "a": side_a,
        "b": side_b,
        "difference": test.found.difference,
        "low": test.found.low,
        "high": test.found.high,
        "verdict": test.found.verdict,
        "pairs": test.pairs,
        "wins": test.wins,
        "losses": test.losses,
        "confidence": confidence,
        "left_out": sum(count for side in (side_a, side_b) for count in side["left_out"].values()),
        "warning": warning,
        "summary": " ".join(filter(None, (still_waiting(a, b), test.words, warning, advice, *notes))),
    }


def names_by_agent(connection: Connection, tenant_id: str, by: By, limit: int) -> dict[str, list[str]]:
    """Each agent's `limit` most recently used names, oldest first. It reads every trace of the tenant."""
    found = _names(Matching(connection, tenant_id, Filters(), with_offline=True), by, limit)
    return {agent: names[::-1] for agent, names in found}


def _names(matching: Matching, by: By, limit: int) -> list[tuple[str, list[str]]]:
    return matching.tuples(_SQL["names"], BY=matching.field(by), LIMIT=str(limit))


def _sides(
    connection: Connection, tenant_id: str | None, query: CompareQuery, with_offline: bool
) -> dict[str, list[Row]]:
    rows = _about_sides(connection, "sides", tenant_id, query, [query.a, query.b], with_offline)
    return {name: [row for row in rows if row["name"] == name] for name in (query.a, query.b)}


def _about_sides(
    connection: Connection,
    statement: str,
    tenant_id: str | None,
    query: CompareQuery,
    names: list[str],
    with_offline: bool,
) -> list[Row]:
    """Run a statement in which `$TRACES` are the traces that match and have one of the names."""
    matching = Matching(connection, tenant_id, query, with_offline=with_offline)
    rewards = _SQL["rewards_with_runs" if query.by == "run" else "rewards"].decode()
    parts = {
        "BY": _column(query.by),
        "NAMES": matching.bind(names),
        "REWARDS": rewards.format(counted=IS_TRIAL if with_offline else "t.offline_run IS NULL"),
        "REWARD_MATCHES": matching.rows_of("r", REWARD_COLUMNS),
    }
    traces = matching.filled(_SQL["live" if query.live else "frozen"], **parts)
    return matching.dicts(_SQL[statement], TRACES=traces.decode(), SCORE_SUMS=SCORE_SUMS)


def _column(by: By) -> str:
    return "offline_run" if by == "run" else by


def _no_trace(connection: Connection, tenant_id: str | None, query: CompareQuery, name: str) -> NotFound:
    where = "".join(f" of {kind} {it}" for kind, it in (("agent", query.agent), ("tenant", tenant_id)) if it)
    known = {
        each
        for _, own in _names(Matching(connection, tenant_id, query, with_offline=True), query.by, 11)
        for each in own
    }
    hint = f"choose among {listed(known)}" if known else "publish outcomes that name it"
    if query.given().keys() - {"agent"}:
        where += " that passes the filters"
        hint = f"widen them, or {hint}"
    return NotFound(f"No trace{where} has the {NOUNS[query.by]} {name}: {hint}.")


def _choose(a_rows: list[Row], b_rows: list[Row], noun: str) -> tuple[Row, Row]:
    """Within one tenant, the rows of the agent that has both names, or else of each name's only agent."""
    tenants = {row["tenant_id"] for row in a_rows} & {row["tenant_id"] for row in b_rows}
    if not tenants:
        raise QueryError(f"No tenant has both {noun}s: name two {noun}s of one tenant.")
    if len(tenants) > 1:
        raise QueryError(
            f"Several tenants have both {noun}s ({listed(tenants)}): choose one with ", Name("tenant"), "."
        )
    a, b = ({row["agent"]: row for row in rows if row["tenant_id"] in tenants} for rows in (a_rows, b_rows))
    agents = a.keys() & b.keys()
    if len(agents) > 1:
        raise QueryError(
            f"Several agents have both {noun}s ({listed(agents)}): set ", Name("agent"), " to one of them."
        )
    if agents:
        agent = agents.pop()
        return a[agent], b[agent]
    if len(a) == len(b) == 1:
        return a.popitem()[1], b.popitem()[1]
    raise QueryError(f"None of the agents {listed(a | b)} has both {noun}s: name two {noun}s of one agent.")


def _sums(row: Row) -> ScoreSums:
    return ScoreSums(*(row[name] for name in ScoreSums._fields))


def _grown(connection: Connection, side: Row) -> Row:
    """The side with its `n` and `mean`, the `growth` of its stand-ins, and the number of traces `carried` by them."""
    sums = _sums(side)
    growth = growths(connection, [sums])[sums]
    mean, carried = (None, 0) if growth is None else (sums.mean(growth), round((growth - 1) * sums.judged))
    return side | {"n": sums.scored, "mean": mean, "growth": growth, "carried": carried}


def _sample(side: Row) -> Sample:
    if side["carried"]:
        return grown_sample(_sums(side), side["growth"])
    return Sample() if side["mean"] is None else Sample(side["n"], side["mean"], side["spread"])


def _unpaired(a: Row, b: Row, confidence: float, live: bool) -> _Test:
    sample_a, sample_b = _sample(a), _sample(b)
    scores = ("effective " if a["carried"] or b["carried"] else "") + ("composites" if live else "rewards")
    words = in_words(a["label"], sample_a, b["label"], sample_b, confidence, scores)
    return _Test(a, b, compare_samples(sample_a, sample_b, confidence), words)


def _paired(connection: Connection, query: CompareQuery, a: Row, b: Row, with_offline: bool) -> _Test:
    """Each task counts once, at the mean of a side's scores on it, however many times that side tried it."""

    def tasks(side: Row) -> dict[str, Row]:
        if side["mean"] is None:
            return {}
        own = query.changed(agent=side["agent"])
        rows = _about_sides(connection, "tasks", side["tenant_id"], own, [side["name"]], with_offline)
        return {row["task_id"]: row for row in rows}

    tasks_a, tasks_b, confidence = tasks(a), tasks(b), query.confidence
    shared = sorted(tasks_a.keys() & tasks_b.keys())
    sums = [(_sums(tasks_a[task]), _sums(tasks_b[task])) for task in shared]
    pairs = Pairs.of(sums, a["growth"], b["growth"])
    wins, losses = sum(each > TIE for each in pairs.differences), sum(each < -TIE for each in pairs.differences)
    found = pairs.compare(Pairs.of(sums, _sums(a).unlimited_growth, _sums(b).unlimited_growth), confidence)
    if words := verdict_in_words(a["label"], b["label"], found, confidence, "task"):
        words += f" Of {some(len(shared), 'task')} that both tried, {b['label']} won {wins:,} and lost {losses:,}."
    else:
        words = "Undecided: no task has a score on both sides."
    a, b = (
        _narrowed(side, [own[task] for task in shared], fmean(means, pairs.weights) if shared else None)
        for side, own, means in ((a, tasks_a, pairs.a), (b, tasks_b, pairs.b))
    )
    return _Test(a, b, found, words, len(shared), wins, losses)


def _on_pairing(connection: Connection, query: CompareQuery, a: Row, b: Row, with_offline: bool) -> str | None:
    """Advice for a comparison that has no pairs: to ask for them, or what the sides lack for it."""
    matching = Matching(connection, a["tenant_id"], query, with_offline=with_offline)
    names, agents = (matching.bind([a[key], b[key]]) for key in ("name", "agent"))
    ((sides_with_tasks, is_shared),) = matching.tuples(
        _SQL["shared_tasks"], BY=_column(query.by), NAMES=names, AGENTS=agents, LIMIT=str(_NEWEST)
    )
    if not query.paired:
        return "The sides share tasks: use --paired, which needs fewer traces." if is_shared else None
    if sides_with_tasks < 2:
        return "Give outcomes a task_id, as a string."
    return None if is_shared else "The sides tried different tasks."


def _narrowed(side: Row, tasks: list[Row], mean: float | None) -> Row:
    """The side's figures on these tasks alone."""
    counts = {name: sum(task[name] for task in tasks) for name in ("defaulted", "failed_evaluations")}
    n = sum(task["scored"] for task in tasks)
    return side | counts | {"n": n, "mean": mean, "unpaired": side["n"] - n}


def _side(row: Row, by: By) -> ComparedSide:
    return {
        "name": row["name"],
        "agent": row["agent"],
        "variant": row["name"] if by == "variant" else None,
        "policy_version": row["name"] if by == "policy_version" else None,
        "n": row["n"],
        "mean": row["mean"],
        "defaulted": row["defaulted"],
        "failed_evaluations": row["failed_evaluations"],
        "left_out": {why: row[why] for why in (*UNSCORED, "unpaired") if why in row},
    }


def listed(names: Iterable[str]) -> str:
    ordered = sorted(names)
    return ", ".join(ordered[:10]) + (" and more" if len(ordered) > 10 else "")
