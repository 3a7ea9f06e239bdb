"""What an agent returned or raised, as the outcome of one try."""

from collections.abc import Mapping
from typing import Any

from scorestream.experiments.tasks import Task
from scorestream.reports.exports.tasks import OF_THE_ANSWER
from scorestream_client.errors import InvalidEvent
from scorestream_client.kafka.topics import Outgoing
from scorestream_client.publishing.encoding import FIELDS
from scorestream_client.redaction import Redactor
from scorestream_client.training.rollouts import fill
from scorestream_client.trimming import as_payload, plain_text
from scorestream_schemas import ExecutionOutcome, OutcomeStatus

Fields = dict[str, Any]

_NOT_THE_AGENTS = frozenset(
    (
        "tenant_id",
        "timestamp",
        "backfill",
        "reward_window_seconds",
        "retry_of",
        "used_traces",
        "session_id",
        "policy_version",
    )
)
"""With these an agent could keep its answer from being judged, split its run, or move production's scores."""


def failure(kind: str, message: str) -> Fields:
    return {"status": "failure", "error": {"type": kind, "message": message}}


def crashed(error: BaseException) -> Fields:
    return failure(type(error).__name__, plain_text(error))


def answered(returned: object) -> Fields:
    """An object is an outcome's fields if it has `output`, or only such fields with a `status` or an `error`."""
    if isinstance(returned, ExecutionOutcome):
        returned = returned.model_dump(exclude_unset=True)
    value, known = as_payload(returned), FIELDS[ExecutionOutcome]
    fields: Fields = {"output": value}
    if isinstance(value, dict):
        tells_its_end = value.get("error") or str(value.get("status")).upper() in OutcomeStatus.__members__
        if "output" in value or (tells_its_end and value.keys() <= known):
            fields = {name: value[name] for name in value.keys() & known - _NOT_THE_AGENTS if value[name] is not None}
            if (others := {name: value[name] for name in value.keys() - known}) and "data" not in fields:
                fields["data"] = others
    output = fields.get("output")
    if output is None or (isinstance(output, str) and not output.strip()):
        return failure("NoAnswer", "The agent gave no answer.") | fields | {"status": "failure"}
    return fields


def message_of(task: Task, fields: Fields, own: Fields, tenant_id: str, redactor: Redactor | None) -> Outgoing:
    """`own` has the experiment's fields for this try. An answer that no outcome can hold is a loss."""
    try:
        return _encoded(task, fields, own, tenant_id, redactor)
    except InvalidEvent as error:
        kept = {"duration_ms": own["duration_ms"]}
        return _encoded(task, kept | failure("InvalidAnswer", str(error)), own, tenant_id, redactor)


def _encoded(task: Task, fields: Fields, own: Fields, tenant_id: str, redactor: Redactor | None) -> Outgoing:
    """The task's `data` wins, so that an agent cannot set its own expected answer."""
    whole = fields | task.outcome_fields | own | {"duration_ms": fields.get("duration_ms", own["duration_ms"])}
    if isinstance(data := fields.get("data"), Mapping) and isinstance(task.data, dict):
        whole["data"] = {**data, **task.data, **{key: data[key] for key in OF_THE_ANSWER if key in data}}
    if isinstance(tags := fields.get("tags"), Mapping):
        whole["tags"] = {**tags, **own["tags"]}
    [rollout] = fill([whole], {}, tenant_id, redactor)
    if rollout.too_large or rollout.left_out:
        raise InvalidEvent(f"output: {rollout.too_large or 'it does not fit in a message beside its task'}")
    return rollout.message
