"""A plain recomputation of every figure from the list of what was sent. It shares no code with the product.

It covers events with a timestamp, and outcomes with `expected_steps` or no steps: all else depends on arrival.
Times are epoch seconds.
"""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from tests.support.rubric_oracle import by_rubric

# Lowest score, highest score, the score where none is sent, and the dimension.
SOURCES = {
    "USER_RATING": (-1, 1, None, "correctness"),
    "USER_CORRECTION": (-0.5, 0, -0.5, "correctness"),
    "USER_RETRY": (-0.3, 0, -0.3, "correctness"),
    "USER_ABANDON": (-1, -0.5, -1, "correctness"),
    "DOWNSTREAM_USE": (0.5, 1, 1, "correctness"),
    "OUTCOME_SUCCESS": (0.5, 1, 1, "correctness"),
    "OUTCOME_FAILURE": (-1, -0.5, -1, "correctness"),
    "PATTERN_MATCH": (0, 0.5, None, "completeness"),
    "EFFICIENCY": (0, 1, None, "efficiency"),
    "EVALUATOR": (-1, 1, None, "correctness"),
}
_BY_STATUS = {
    "success": ("OUTCOME_SUCCESS", 1),
    "partial": ("OUTCOME_SUCCESS", 0.5),
    "failure": ("OUTCOME_FAILURE", -1),
    "cancelled": ("USER_ABANDON", -0.5),
}
DIMENSIONS = ("correctness", "completeness", "efficiency")
ROLLED_UP = ("completeness", "efficiency", "success_rate", "error_rate", "satisfaction")


@dataclass(frozen=True)
class Rules:
    half_life_seconds: float | None
    weights: dict
    infer_retries_seconds: float | None = None
    metrics: dict = field(default_factory=dict)
    judges: dict = field(default_factory=dict)
    """Each evaluation's name, and its result from 0 to 1 as a function of the outcome."""
    rubrics: dict = field(default_factory=dict)


class Record(NamedTuple):
    source: str
    at: float
    score: float
    confidence: float = 1
    metric: str | None = None
    actor: str | None = None


class Member(NamedTuple):
    trace: tuple[str, str]
    row: dict
    records: list[Record]
    pattern: str | tuple | None
    outcome: dict | None


def trace_of(event):
    parts = event["trace_urn"].split(":", 4)
    named = parts[3] if len(parts) == 5 and parts[0] == "urn" and parts[2] == "trace" else None
    return named or event.get("tenant_id") or "default", event["trace_urn"]


def time_of(event):
    sent = event["timestamp"]
    if isinstance(sent, str):
        parsed = datetime.fromisoformat(sent)
        return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
    return sent / 1000 if sent > 1e11 else sent


def _common_length(a, b):
    table = [[0] * (len(b) + 1) for _ in range(len(a) + 1)]
    for i, x in enumerate(a):
        for j, y in enumerate(b):
            table[i + 1][j + 1] = table[i][j] + 1 if x == y else max(table[i][j + 1], table[i + 1][j])
    return table[-1][-1]


def _tell_too_little(rows, name):
    unscored = sum(row["status"] == "unknown" and row[name] is None for row in rows)
    scored = sum(row[name] is not None for row in rows)
    return unscored > scored and not any(row["status"] in ("success", "partial") for row in rows)


class Oracle:
    """`sent` holds a (topic, event) pair for each valid message, in any order and with any repeats.

    An outcome that came too late to keep its text is marked `text_expired`.
    """

    def __init__(self, rules, sent):
        self.rules, self.expired = rules, {}
        sent = [(topic, {name: value for name, value in event.items() if value is not None}) for topic, event in sent]
        outcomes = sorted((event for topic, event in sent if topic == "outcomes"), key=time_of)
        signals = [event for topic, event in sent if topic == "signals"]

        at_once = {(trace_of(outcome), time_of(outcome)): outcome for outcome in outcomes}
        assert all(o == at_once[trace_of(o), time_of(o)] for o in outcomes), "a hash decides between outcomes that tie"
        self.outcomes = {trace_of(outcome): outcome for outcome in outcomes}
        self.records = defaultdict(list, {trace_of(event): [] for _, event in sent})
        self._sibling_retries, self._shielded = Counter(), set()
        self._sent = sent
        self._add_signals(signals)
        for trace, outcome in self.outcomes.items():
            self._add_derived(trace, outcome)
        self._add_inferred_retries()
        self.traces = {trace: self._figures(trace) for trace in self.records}
        # A trace that only a replaced outcome names has an empty row or none, by which version came first.
        self.may_be_empty = {
            (trace_of(outcome)[0], urn)
            for outcome in outcomes
            for urn in [outcome.get("retry_of"), *outcome.get("used_traces", ())]
            if urn
        } - self.traces.keys()

    def prune(self, horizons, sent_since=()):
        """Expire the traces with no event since their tenant's horizon. `sent_since` has signals that came afterwards.

        `expired` keeps them for the roll-ups. A signal on one of their ids begins another trace.
        """
        times = defaultdict(list, {trace: [record.at for record in records] for trace, records in self.records.items()})
        for _, event in self._sent:
            times[trace_of(event)].append(time_of(event))
        for trace in [trace for trace in self.traces if max(times[trace]) < horizons(trace[0])]:
            self.expired[trace] = self._member(trace)
            del self.traces[trace], self.records[trace]
            self.outcomes.pop(trace, None)
        self._add_signals(sent_since)
        self.traces |= {trace: self._figures(trace) for trace in map(trace_of, sent_since)}

    def _member(self, trace):
        return Member(trace, self.traces[trace], self.records[trace], self.pattern(trace), self.outcomes.get(trace))

    def members(self):
        """Every trace that counts in the roll-ups."""
        return [*self.expired.values(), *map(self._member, self.traces)]

    def _add_signals(self, signals):
        standing = {}
        for signal in sorted(signals, key=lambda signal: (time_of(signal), signal.get("retracted", False))):
            if signal["feedback_source"].upper() == "USER_RATING" and "actor_urn" in signal:
                identity = "vote", signal.get("metric"), signal["actor_urn"]
            elif "id" in signal:
                identity = "id", signal["id"]
            else:
                identity = "content", json.dumps(signal, sort_keys=True)
            standing[trace_of(signal), identity] = signal
        for (trace, _), signal in standing.items():
            if not signal.get("retracted"):
                source, rest = signal["feedback_source"].upper(), (signal.get("metric"), signal.get("actor_urn"))
                score = self._score(source, signal)
                self.records[trace].append(Record(source, time_of(signal), score, signal.get("confidence", 1), *rest))

    def _score(self, source, signal):
        low, high, default, _ = SOURCES[source]
        if "score" in signal or default is not None:
            return signal.get("score", default)
        value, metric = signal["value"], self.rules.metrics.get(signal.get("metric"), {})
        if value is True or value == "up":
            share = 1
        elif value is False or value == "down":
            share = 0
        else:
            bottom, top = signal.get("scale") or metric.get("scale") or (0, 1)
            share = ((metric["labels"][value] if isinstance(value, str) else value) - bottom) / (top - bottom)
        return low + (high - low) * (share if metric.get("higher_is_better", True) else 1 - share)

    def _add_derived(self, trace, outcome):
        at, own = time_of(outcome), self.records[trace]
        if derived := _BY_STATUS.get(outcome["status"].lower()):
            own.append(Record(derived[0], at, derived[1]))
        steps, pattern = outcome.get("steps"), outcome.get("expected_steps")
        count = outcome.get("step_count", None if steps is None else len(steps))
        assert pattern or count is None, "mined patterns and baselines depend on the order of arrival"
        if steps is not None:
            own.append(Record("PATTERN_MATCH", at, 0.5 * _common_length(steps, pattern) / len(pattern)))
        if count is not None:
            own.append(Record("EFFICIENCY", at, len(pattern) / max(len(pattern), count)))
        if outcome.get("retry_of", trace[1]) != trace[1]:
            self.records[trace[0], outcome["retry_of"]].append(Record("USER_RETRY", at, -0.3))
            retried = trace[0], outcome["retry_of"]
            self._sibling_retries[retried] += outcome.get("group_id", 0) == self.outcomes.get(retried, {}).get(
                "group_id"
            )
        for urn in set(outcome.get("used_traces", ())) - {trace[1]}:
            self.records[trace[0], urn].append(Record("DOWNSTREAM_USE", at, 1))
        for name, judge in {} if outcome.get("backfill") or "text_expired" in outcome else self.rules.judges.items():
            own.append(Record("EVALUATOR", at, 2 * judge(outcome) - 1, metric=name))

    def _add_inferred_retries(self):
        named, asked = Counter(), defaultdict(list)
        for (tenant, urn), outcome in self.outcomes.items():
            if outcome.get("retry_of", urn) != urn:
                named[tenant, outcome["retry_of"]] += 1
            if self.rules.infer_retries_seconds and outcome.get("session_id") and outcome.get("input"):
                asked[tenant, outcome["session_id"], json.dumps(outcome["input"], sort_keys=True)].append(outcome)
        for alike in asked.values():
            for outcome in alike:
                repeats = [
                    time_of(other)
                    for other in alike
                    if 0 < time_of(other) - time_of(outcome) <= self.rules.infer_retries_seconds
                    and not ("group_id" in outcome and outcome["group_id"] == other.get("group_id"))
                ]
                if repeats and trace_of(outcome) not in named:
                    self.records[trace_of(outcome)].append(Record("USER_RETRY", min(repeats), -0.3, 0.5))
                elif repeats and named[trace_of(outcome)] == self._sibling_retries[trace_of(outcome)]:
                    self._shielded.add(trace_of(outcome))

    def _decay(self, age_seconds):
        return 2 ** (-age_seconds / self.rules.half_life_seconds) if self.rules.half_life_seconds else 1

    def _mean(self, members):
        """Of (value, confidence, time). Ages count from the newest that has weight, so nothing underflows."""
        members = [member for member in members if member[0] is not None and member[1] > 0]
        if not members:
            return None
        newest = max(at for _, _, at in members)
        weighted = [(value, confidence * self._decay(newest - at)) for value, confidence, at in members]
        return sum(value * weight for value, weight in weighted) / sum(weight for _, weight in weighted)

    def _mean_score(self, records):
        return self._mean((record.score, record.confidence, record.at) for record in records)

    def _dimension(self, record):
        return self.rules.metrics.get(record.metric, {}).get("dimension") or SOURCES[record.source][3]

    def _figures(self, trace):
        outcome, records = self.outcomes.get(trace), self.records[trace]
        scored = [record for record in records if self._dimension(record) != "none"]
        last = max((record.at for record in scored), default=None)
        row = {
            "timestamp": time_of(outcome) if outcome else min((record.at for record in records), default=None),
            "status": outcome and outcome["status"].lower(),
            **{name: outcome and outcome.get(name, "default") for name in ("agent", "variant", "task_type")},
            **{name: outcome and outcome.get(name) for name in ("group_id", "policy_version")},
            "aggregate_score": self._mean_score(scored),
            "correctness": self._mean_score(r for r in scored if self._dimension(r) == "correctness"),
            "feedback_count": len(records),
            "evidence": sum(record.confidence * self._decay(last - record.at) for record in scored),
            "last_feedback_at": last,
        }
        for name in ("completeness", "efficiency"):
            row[name] = self._mean(
                ((r.score - SOURCES[r.source][0]) / (SOURCES[r.source][1] - SOURCES[r.source][0]), r.confidence, r.at)
                for r in scored
                if self._dimension(r) == name
            )
        names = {record.metric for record in records} - {None}
        row["metrics"] = {name: self._mean_score(r for r in records if r.metric == name) for name in names} or None
        rubric = self.rules.rubrics.get(row["task_type"], self.rules.rubrics.get("*"))
        if outcome is None or rubric is None:
            return row | {"composite": self._composite(row), "grades": None}
        matched = _common_length(outcome.get("steps", ()), outcome.get("expected_steps", ()))
        return row | by_rubric(rubric, outcome, records, matched, self._sibling_retries[trace], trace in self._shielded)

    def _composite(self, row):
        if row["correctness"] is None:
            return None
        terms = {"correctness": row["correctness"]}
        for name in ("completeness", "efficiency"):
            if row[name] is not None:
                terms[name] = 2 * row[name] * max(0, row["correctness"]) - 1
        weights = self.rules.weights
        return sum(weights[name] * term for name, term in terms.items()) / sum(weights[name] for name in terms)

    def current(self, trace, now):
        """The two figures that move with the clock."""
        row = self.traces[trace]
        right = [record for record in self.records[trace] if self._dimension(record) == "correctness"]
        weighted = [(record.score, record.confidence * self._decay(now - record.at)) for record in right]
        good, total = sum(weight * (1 + score) / 2 for score, weight in weighted), sum(w for _, w in weighted)
        age = 0 if row["last_feedback_at"] is None else now - row["last_feedback_at"]
        return {
            "decayed_composite": row["composite"] and row["composite"] * self._decay(age),
            "outcome_confidence": (1 + good) / (2 + total),
        }

    def pattern(self, trace):
        """The publisher's `pattern_id`; else what a generated one stands for; else None."""
        outcome = self.outcomes.get(trace, {})
        if "pattern_id" in outcome or not outcome.get("expected_steps"):
            return outcome.get("pattern_id")
        return outcome.get("task_type", "default"), *outcome["expected_steps"]

    def rollups(self, now):
        """By tenant, scope, agent, variant and pattern."""
        scopes = defaultdict(list)
        for trace, row, records, pattern, _ in self.members():
            if row["timestamp"] is None:
                continue
            ratings = (r for r in records if r.source == "USER_RATING" and self._dimension(r) != "none")
            succeeded = None if row["status"] in (None, "unknown") else float(row["status"] == "success")
            member = row | {"satisfaction": self._mean_score(ratings), "success_rate": succeeded}
            member["error_rate"] = row["status"] and float(row["status"] == "failure")
            member["judged"] = self._judged(row, records) if row["status"] == "unknown" else ()
            scopes[trace[0], "tenant", None, None, None].append(member)
            if row["status"]:
                scopes[trace[0], "agent", row["agent"], None, None].append(member)
                scopes[trace[0], "variant", row["agent"], row["variant"], None].append(member)
            if pattern:
                scopes[trace[0], "pattern", None, None, pattern].append(member)
        return {
            scope: {
                "traces": len(rows),
                "evidence": sum(self._decay(now - row["timestamp"]) for row in rows),
                **{name: self._mean((row[name], 1, row["timestamp"]) for row in rows) for name in ROLLED_UP},
                **{name: self._mean_with_stand_ins(rows, name) for name in ("composite", "correctness")},
                **({"success_rate": None} if _tell_too_little(rows, "success_rate") else {}),
                "scored_traces": sum(row["composite"] is not None for row in rows),
                "successes": sum(row["status"] == "success" for row in rows),
            }
            for scope, rows in scopes.items()
        }

    def _judged(self, row, records):
        """The figures that a judge or a rating gave the trace."""
        verdicts = [r for r in records if r.source in ("EVALUATOR", "USER_RATING") and r.confidence]
        names = {"composite", "correctness"} if "correctness" in map(self._dimension, verdicts) else set()
        gate = self.rules.rubrics.get(row["task_type"], self.rules.rubrics.get("*", {})).get("gate")
        if gate:
            names.discard("composite")
            if row["grades"][gate] is not None and gate not in ("OUTCOME", "PATH", "BUDGET", "COMPLAINTS"):
                names.add("composite")
        return names

    def _mean_with_stand_ins(self, rows, name):
        judged = [row["timestamp"] for row in rows if name in row["judged"]]
        unscored = [row["timestamp"] for row in rows if row["status"] == "unknown" and row[name] is None]
        if not judged:
            return None if _tell_too_little(rows, name) else self._mean((r[name], 1, r["timestamp"]) for r in rows)
        own, shared = (sum(self._decay(max(judged + unscored) - at) for at in times) for times in (judged, unscored))
        growth = 20 if shared > 19 * own else (own + shared) / own
        return self._mean((row[name], growth if name in row["judged"] else 1, row["timestamp"]) for row in rows)

    def metrics(self):
        """By tenant, agent, variant and metric."""
        means = defaultdict(list)
        for trace, row, records, _, _ in self.members():
            for metric in {record.metric for record in records} - {None}:
                mean = self._mean_score(record for record in records if record.metric == metric)
                means[trace[0], row["agent"], row["variant"], metric].append((mean, 1, row["timestamp"]))
        return {key: {"traces": len(members), "mean": self._mean(members)} for key, members in means.items()}
