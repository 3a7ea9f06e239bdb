"""Every metric that a worker exports. Labels come from fixed sets, never from users' text."""

from prometheus_client import Counter, Gauge, Histogram

from scorestream_client.kafka.topics import CONSUMED
from scorestream_schemas import ExecutionOutcome, FeedbackSignal

MESSAGES = Counter("scorestream_messages", "Messages stored and acknowledged.", ["topic"])
BATCHES = Counter("scorestream_batches", "Batches stored.", ["topic"])
CONFLICTS = Counter("scorestream_conflicts", "Batches run again, since another worker had the same rows.", ["topic"])
DEAD_LETTERS = Counter("scorestream_dead_letters", "Messages refused, by the field at fault.", ["topic", "reason"])
IGNORED_FIELDS = Counter("scorestream_ignored_fields", "Events scored without a field that did not fit.", ["field"])
DROPPED_SPANS = Counter("scorestream_dropped_spans", "Spans that came after their trace's other spans were deleted.")
FUTURE_TIMESTAMPS = Counter("scorestream_future_timestamps", "Events timed over 5 minutes past their arrival.")
PUBLISH_TO_SCORE = Histogram(
    "scorestream_publish_to_score_seconds",
    "From an event's arrival in Kafka to its score's delivery, for a sample of each batch.",
    buckets=(0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800),
)
LOST_MESSAGES = Counter("scorestream_lost_messages", "Messages that retention removed before we read them.", ["topic"])
REWINDS = Counter("scorestream_rewinds", "Times that Postgres was found behind Kafka, as after a restore.")
WAITING = Gauge("scorestream_waiting", "1 while this part of the worker waits for Kafka or Postgres.", ["part"])
REWARDS = Counter("scorestream_rewards", "Rewards frozen.")
PRUNED_TRACES = Counter("scorestream_pruned_traces", "Traces deleted for their age.")
LATE_FEEDBACK = Counter("scorestream_late_feedback", "Records stored after their trace's reward was frozen.")
# The label `feedback` takes only the names of the Feedbacks that this process loaded.
EVALUATIONS = Counter(
    "scorestream_evaluations", "Tries stored: done, skipped, waiting, retrying or failed.", ["feedback", "status"]
)
EVALUATION_CALLS = Counter(
    "scorestream_evaluation_calls", "Calls ended: done, skipped, waiting, failed or timeout.", ["feedback", "status"]
)
EVALUATION_CALL_SECONDS = Histogram(
    "scorestream_evaluation_call_seconds",
    "How long a feedback function took.",
    ["feedback"],
    buckets=(0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120),
)
HUNG_CALLS = Gauge("scorestream_hung_calls", "Calls that timed out and still hold a thread.", ["feedback"])
WEBHOOK_POSTS = Counter("scorestream_webhook_posts", "Alerts' POSTs: delivered, retrying, or given_up.", ["status"])

REASONS = ("message", *sorted(ExecutionOutcome.model_fields | FeedbackSignal.model_fields))


# Prometheus misses a counter's first rise unless it has seen it at 0.
for _topic in CONSUMED:
    MESSAGES.labels(_topic)
    BATCHES.labels(_topic)
    CONFLICTS.labels(_topic)
    LOST_MESSAGES.labels(_topic)
    for _reason in REASONS:
        DEAD_LETTERS.labels(_topic, _reason)
for _field in ExecutionOutcome.DESCRIPTIVE | FeedbackSignal.DESCRIPTIVE:
    IGNORED_FIELDS.labels(_field)
for _status in ("delivered", "retrying", "given_up"):
    WEBHOOK_POSTS.labels(_status)


def reason_label(reason: str) -> str:
    field = reason.partition(":")[0].partition(".")[0]
    return field if field in REASONS else "message"
