"""Foreign scores: the feedback that other projects' SDKs send, which has neither a source, a scale nor a direction.

They travel on the topic `signals` in a form of their own, since an update or a deletion may name nothing but an id.
"""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import model_validator
from pydantic_core import from_json, to_json

from scorestream_client.decoding import decode
from scorestream_client.kafka.topics import Outgoing, Topic
from scorestream_client.trimming import as_json, cut
from scorestream_schemas import limits
from scorestream_schemas.evaluations import Calls
from scorestream_schemas.fields import AnyJson, Comment, Id, Message, Time, Value, tenant_in

Action = Literal["set", "amend", "retract"]
_OPENING = b'{"foreign_score":'
_DETAIL_BYTES = 64_000


class ForeignScore(Message):
    """One change to a score. Its `id` names the score throughout its tenant."""

    foreign_score: Action
    tenant_id: Id
    id: Id
    sent_at: Time
    """What orders the changes to one score."""
    amended: tuple[Literal["value", "label", "comment", "correction"], ...] = ()
    """The fields that an amendment sets. One of them that is absent is cleared."""
    trace_urn: Id | None = None
    alias: Id | None = None
    """Another name for the trace, which wins over `trace_urn` once it is known: a run's id, or a dashed id."""
    session_id: Id | None = None
    step_id: Id | None = None
    metric: Id | None = None
    value: Value | None = None
    label: Value | None = None
    """A second form of the value. It counts where there is no `value`, or where `[metrics]` declares this label."""
    comment: Comment | None = None
    correction: AnyJson = None
    metadata: AnyJson = None
    calls: Calls | None = None
    actor_urn: Id | None = None
    timestamp: Time | None = None
    first_arrived_at: Time | None = None
    """When the span that carried it reached Kafka. It is the message's last field, and no part of its version."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.foreign_score == "set":
            if self.metric is None:
                raise ValueError("metric: a score needs a name")
            if self.trace_urn is None and self.session_id is None:
                raise ValueError("trace_urn: a score needs a trace or a session")
        if self.trace_urn is not None and tenant_in(self.trace_urn) not in (None, self.tenant_id):
            raise ValueError("trace_urn: names a trace of another tenant")
        return self


def is_foreign(payload: bytes) -> bool:
    """Whether a message of `signals` is a ForeignScore. One with a source is a signal, whatever other keys it has."""
    if not payload.startswith(_OPENING):
        return False
    try:
        return "feedback_source" not in from_json(payload)
    except ValueError:
        return False


def foreign_message(action: Action, fields: Mapping[str, Any]) -> Outgoing:
    """The message for a ForeignScore's fields, which must be JSON or times. Raises InvalidEvent, naming the field.

    Large details are cut, and text that is too long for a label becomes the comment, so that neither loses a score.
    """
    sent = {"foreign_score": action} | {
        name: value for name, value in fields.items() if value is not None and value != ""
    }
    for name in ("value", "label"):
        if isinstance(text := sent.get(name), str) and len(text.encode(errors="replace")) > limits.ID_BYTES:
            sent["comment"] = joined(sent.pop(name), sent.get("comment"))
            if action == "amend":
                sent["amended"] = [*sent["amended"], "comment"]
    for name in sent.keys() & {"correction", "metadata"}:
        sent[name] = cut(as_json(sent[name]), _DETAIL_BYTES)
    payload = to_json(sent, inf_nan_mode="constants")
    return Outgoing(Topic.SIGNALS, decode(ForeignScore, payload).id.encode(), payload)


def joined(*texts: object) -> str:
    return "\n".join(str(text) for text in texts if text)
