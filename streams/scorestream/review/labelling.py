"""A trace as a reviewer sees it, and the votes that a label becomes."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import NamedTuple, cast

import orjson

from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.statements import statements
from scorestream.reports.labels import QUEUE_KEY, Origin
from scorestream.reports.scales import metric_scales
from scorestream.review.query import Sheet
from scorestream.review.questions import Answer, Question, question_of
from scorestream.review.queues import Reviewer, State, assignments_of
from scorestream.scores.metrics import folded, metric_rules
from scorestream.scores.store.transactions import current
from scorestream_client.errors import InvalidEvent
from scorestream_client.kafka.topics import Outgoing
from scorestream_client.publishing.encoding import encode
from scorestream_client.query_errors import NotFound
from scorestream_schemas import FeedbackSignal

_SQL = statements(__file__)

NO_QUESTIONS = 'Nothing is asked yet: list metrics under [review] in the settings, such as metrics = ["correct"].'
_SHOWN = ("input", "output", "steps", "step_details", "data", "error", "task_id")
"""The fields of an outcome that a reviewer sees. The status and the variant would sway the label."""


class UnknownTrace(NotFound):
    def __init__(self) -> None:
        super().__init__(
            "This tenant has no such trace. It may not be scored yet, or it may have expired or been erased."
        )


def questions_for(connection: Connection, reviewer: Reviewer) -> list[Question]:
    rules, scales = current(connection).rules, metric_scales(connection, reviewer.tenant_id, reviewer.metrics)
    return [question_of(name, metric_rules(rules, name), scale) for name, scale in scales.items()]


def _trace(connection: Connection, reviewer: Reviewer, trace_urn: str) -> Row:
    if not (rows := connection.dicts(_SQL["trace"], (trace_urn, reviewer.tenant_id))):
        raise UnknownTrace
    return rows[0]


def _votes(connection: Connection, reviewer: Reviewer, trace_urn: str) -> list[Row]:
    who = {"tenant": reviewer.tenant_id, "reviewer": reviewer.name, "metrics": list(reviewer.metrics)}
    return connection.dicts(_SQL["votes"], who | {"urn": trace_urn, "key": QUEUE_KEY})


def _origin(assignments: Mapping[Origin, State], votes: list[Row]) -> Origin:
    """A trace that the random queue has given stays in the sample, however its label is reached again."""
    known = {*assignments, *(vote["origin"] for vote in votes)}
    return "random" if "random" in known else "disagree" if "disagree" in known else "chosen"


def trace_to_review(connection: Connection, reviewer: Reviewer, trace_urn: str) -> Row:
    """Its `judges` are None until the reviewer has given a label. Raises UnknownTrace."""
    trace, votes = _trace(connection, reviewer, trace_urn), _votes(connection, reviewer, trace_urn)
    outcome, scores = trace.pop("body") or {}, orjson.loads(trace.pop("metrics") or "{}")
    assignments = assignments_of(connection, reviewer, trace_urn)
    standing = [vote for vote in votes if vote["score"] is not None or vote["value"] is not None]
    judges = None
    if standing or "labelled" in assignments.values():
        asked = set(map(folded, reviewer.metrics))
        others = [name for name, score in scores.items() if score is not None and folded(name) not in asked]
        judges = [
            {
                "metric": name,
                "value": scale.value(scores[name]),
                "scale": [scale.low, scale.high],
                "higher_is_better": scale.higher_is_better,
            }
            for name, scale in metric_scales(connection, reviewer.tenant_id, others).items()
        ]
    return trace | {
        **{name: outcome.get(name) for name in _SHOWN},
        # A model's name would give the variant away.
        "model_calls": [call | {"model": None, "provider": None} for call in outcome.get("model_calls", ())],
        "queue": _origin(assignments, votes),
        "labels": {vote["metric"]: vote["value"] for vote in standing if vote["value"] is not None},
        "comment": next((vote["comment"] for vote in standing if vote["comment"]), None),
        "judges": judges,
    }


def sheet(connection: Connection, reviewer: Reviewer, trace_urn: str | None) -> Sheet:
    """All that a reviewer needs for one trace. Raises UnknownTrace."""
    questions = [each._asdict() | {"choices": list(each.choices)} for each in questions_for(connection, reviewer)]
    trace = None if trace_urn is None else trace_to_review(connection, reviewer, trace_urn)
    found = {"tenant_id": reviewer.tenant_id, "reviewer": reviewer.name, "questions": questions, "trace": trace}
    return cast(Sheet, found)


class Votes(NamedTuple):
    messages: list[Outgoing]
    origin: Origin
    state: State
    """What to note of the assignment, once Kafka has the messages."""
    timestamp: datetime


def votes_for(
    connection: Connection,
    reviewer: Reviewer,
    trace_urn: str,
    answers: Mapping[str, Answer | None],
    comment: str | None,
) -> Votes:
    """An answer of None takes a label back. Raises UnknownTrace or InvalidEvent."""
    questions = {folded(each.metric): each for each in questions_for(connection, reviewer)}
    if not questions:
        raise InvalidEvent(NO_QUESTIONS)
    if not answers or not questions.keys() >= set(map(folded, answers)):
        raise InvalidEvent(f"Give labels for the metrics that [review] lists: {', '.join(reviewer.metrics)}.")
    _trace(connection, reviewer, trace_urn)
    origin = _origin(assignments_of(connection, reviewer, trace_urn), _votes(connection, reviewer, trace_urn))
    now = datetime.now(UTC)
    vote = {
        "tenant_id": reviewer.tenant_id,
        "trace_urn": trace_urn,
        "feedback_source": "USER_RATING",
        "actor_urn": reviewer.name,
        "timestamp": now,
        "metadata": {QUEUE_KEY: origin},
    }
    given = {folded(name): answer for name, answer in answers.items()}
    messages, comment = [], (comment or "").strip() or None
    for question, answer in ((question, given[key]) for key, question in questions.items() if key in given):
        fields: Row = {"retracted": True}
        if answer is not None:
            # Only the first vote has the comment, so that it is listed once.
            fields, comment = {"value": question.read(answer), "scale": question.scale, "comment": comment}, None
        messages.append(encode(FeedbackSignal, vote | fields | {"metric": question.metric}).message)
    return Votes(messages, origin, "shown" if set(given.values()) == {None} else "labelled", now)
