"""One trace's score, explained in the terminal."""

from collections.abc import Mapping
from typing import Any

from scorestream.cli.leaderboards import scale_text, steps_text
from scorestream.cli.output import cell, out, printable, score_cell, table
from scorestream.decimals import dollars
from scorestream.evaluations.reasoning import reasonings
from scorestream.scores.scales import MetricScale

Row = dict[str, Any]

_REASONING_LINES = 20
_EXPIRED = "its comment has expired"


def print_trace(trace: Row, scales: Mapping[str, MetricScale]) -> None:
    """It takes a page of the trace."""
    out.print(printable(trace["trace_urn"]), style="bold")
    facts = {name: trace[name] for name in ("tenant_id", "agent", "variant", "task_type", "status", "pattern_id")}
    out.print("   ".join(f"{name.removesuffix('_id')} {cell(fact)}" for name, fact in facts.items() if fact))
    if trace["outcome"] is None:
        out.print("No outcome has arrived yet.")
    else:
        _print_run(trace["outcome"])
    if "text_expired" in (trace["outcome"] or ()):
        out.print("Its input, output and other payloads have expired.")
    out.print()
    _print_records(trace, scales)
    _print_raw(trace["raw_feedback"])
    _print_results(trace["results"], scales)
    (_print_rubric if trace["rubric"] else _print_composite)(trace)
    if reward := trace["reward"]:
        value = "null" if reward["reward"] is None else score_cell(reward["reward"])
        default = ", the default" if reward["defaulted"] else ""
        out.print(f"reward {value}{default}, frozen at {cell(reward['closed_at'])} UTC")
    if trace["reward_reason"]:
        out.print(printable(("" if reward else "no reward. ") + trace["reward_reason"]))
    _print_left_out(trace)


def _print_run(outcome: Row) -> None:
    if outcome["error_type"]:
        out.print(printable(f"error {outcome['error_type']}"), style="bold red")
    for line in (outcome["error"] or {}).get("message", "").splitlines():
        out.print(f"  {printable(line)}", soft_wrap=True)
    if steps := steps_text(outcome["steps"]):
        out.print(printable(f"steps {steps}"))
    by_model = outcome["usage_by_model"] or []
    if spent := _spent(outcome):
        out.print(f"spent {spent}")
    for usage in by_model if len(by_model) > 1 else ():
        out.print(printable(f"  {usage.get('model', 'no model')}: {_spent(usage) or 'unknown'}"))


def _spent(usage: Row) -> str:
    cost, tokens = usage.get("cost_usd"), {"in": usage.get("input_tokens"), "out": usage.get("output_tokens")}
    parts = [] if cost is None else [dollars(cost)]
    return ", ".join(parts + [f"{count:,} tokens {way}" for way, count in tokens.items() if count is not None])


def _print_left_out(trace: Row) -> None:
    lists = {"records": "records, the heaviest first", "results": "results", "raw_feedback": "that move no score"}
    for name, words in lists.items():
        if (count := trace["counts"][name]) > len(trace[name]):
            out.print(f"This shows {len(trace[name]):,} of {count:,} {words}.")
    if trace["next_offset"]:
        out.print(f"It goes on: add --offset {trace['next_offset']}.")


def _print_records(trace: Row, scales: Mapping[str, MetricScale]) -> None:
    records = trace["records"]
    if not records:
        return
    rows = [
        (
            record["dimension"],
            record["feedback_source"],
            record["score"],
            record["weight"],
            _percent(record["share"]),
            _about(record, scales.get(record["metric"])),
        )
        for record in sorted(records, key=lambda record: _ORDER.index(record["dimension"]))
    ]
    decay = "no decay" if trace["half_life"] == "off" else f"halved every {trace['half_life']}"
    where = " in its dimension" if trace["rubric"] else ""
    title = f"Records: each weighs its confidence{where}, {decay}"
    out.print(table(("dimension", "source", "score", "weight", "share", "about"), rows, title))


_ORDER = ("correctness", "completeness", "efficiency", "none")


def _about(record: Row, scale: MetricScale | None) -> str:
    parts = [record["metric"], record["actor_urn"], record["origin_urn"] and f"by {record['origin_urn']}"]
    if record["value"] is not None:
        parts.append(f"sent as {record['value']}")
    elif scale and abs(scale.value(record["score"]) - record["score"]) > 1e-9:
        falls = "" if scale.higher_is_better else " where lower is better"
        given = f"gave {cell(scale.value(record['score']))} on its scale of {scale.low:g} to {scale.high:g}{falls}"
        parts.append(f"{given}, which is this score on -1 to 1")
    parts += (f"on {of} {record[f'{of}_id']}" for of in ("session", "step") if record[f"{of}_id"])
    if record["kind"] == "outcome":
        facts = record["metadata"]
        if record["feedback_source"] == "PATTERN_MATCH":
            parts.append(f"{facts['matched_steps']} of {facts['pattern_steps']} steps of the pattern")
        elif record["feedback_source"] == "EFFICIENCY":
            parts.append(f"{facts['step_count']} steps, baseline {facts['baseline']:.4g}")
        else:
            parts.append("asked again in the session" if record["feedback_source"] == "USER_RETRY" else "the status")
    if record["counts_as"] not in (None, record["score"]):
        parts.append(f"counts as {score_cell(record['counts_as'])}")
    if comment := record["comment"]:
        parts.append(f'"{comment[:200]}"' + ("..." if len(comment) > 200 else ""))
    if "text_expired" in record:
        parts.append(_EXPIRED)
    return ", ".join(part for part in parts if part)


def _print_raw(feedback: list[Row]) -> None:
    if feedback:
        rows = [
            (f["metric"], f["value"], _EXPIRED if "text_expired" in f else (f["comment"] or "")[:200], f["reason"])
            for f in feedback
        ]
        out.print(table(("metric", "value", "comment", "reason"), rows, "Feedback that moves no score"))


def _result(result: Row, scale: MetricScale) -> tuple[object, str | None]:
    """Its category, or else its figure and the scale on which the pages show that."""
    if result["category"] or result["result"] is None:
        return result["category"], None
    return scale.value_of_result(result["result"], result["higher_is_better"]), scale_text(scale.described())


def _print_results(results: list[Row], scales: Mapping[str, MetricScale]) -> None:
    if not results:
        return
    rows = [
        (
            r["name"],
            r["status"],
            *_result(r, scales[r["name"]]),
            "expired" if r["calls"] is None else len(r["calls"]),
            r["attempts"],
        )
        for r in results
    ]
    out.print(table(("name", "status", "result", "scale", "calls", "attempts"), rows, "Evaluations"))
    for result in results:
        if result["error"]:
            out.print(printable(f"{result['name']} {result['status']}:"), style="bold red")
            _print_indented(result["error"].splitlines())
        if said := "\n".join(reasonings(result["calls"] or ())).splitlines():
            out.print(printable(f"{result['name']} said:"), style="bold")
            more = len(said) - _REASONING_LINES
            _print_indented(said[:_REASONING_LINES] + [f"--json has {more:,} more lines."] * (more > 0))


def _print_indented(lines: list[str]) -> None:
    for line in lines:
        out.print(f"  {printable(line)}", soft_wrap=True)
    out.print()


def _print_rubric(trace: Row) -> None:
    rubric = trace["rubric"]
    rows = [
        (term["term"], term["role"], term["grade"], _percent(term["share"]), term["working"])
        for term in rubric["terms"]
    ]
    out.print(table(("term", "role", "grade", "share", "why"), rows, f"Rubric {rubric['name']}: nothing decays"))
    how = (
        "the mean of the grades by their shares" if any(term["share"] for term in rubric["terms"]) else "with no shares"
    )
    out.print(f"quality = {score_cell(rubric['quality'])}, {how}")
    steps = [rubric["working"], "null" if rubric["composite"] is None else score_cell(rubric["composite"])]
    out.print(printable(f"{rubric['reason']}, so composite = {' = '.join(filter(None, steps))}"), style="bold")
    if rubric["composite"] != trace["composite"]:
        out.print(
            f"The stored composite is still {score_cell(trace['composite'])}: a worker has yet to take in the latest."
        )


def _percent(share: float | None) -> str | None:
    return None if share is None else ("<1%" if 0 < share < 0.005 else f"{share:.0%}").rjust(5)


def _print_composite(trace: Row) -> None:
    terms = trace["composite_terms"]
    if not terms:
        out.print("composite null: no correctness record has any weight", style="bold")
        return
    rows = [(term["dimension"], term["value"], term["working"], term["term"], f"{term['weight']:g}") for term in terms]
    out.print(table(("dimension", "mean", "enters", "term", "weight"), rows, "Composite", scores=["mean"]))
    products = " + ".join(f"{term['weight']:g} x {score_cell(term['term'])}" for term in terms)
    total = sum(term["weight"] for term in terms)
    out.print(f"composite = ({products}) / {total:g} = {score_cell(trace['composite'])}", style="bold")
    out.print(
        f"evidence {cell(trace['evidence'])} at {cell(trace['last_feedback_at'])} UTC; now decayed composite "
        f"{score_cell(trace['decayed_composite'])}, outcome confidence {cell(trace['outcome_confidence'])}"
    )
