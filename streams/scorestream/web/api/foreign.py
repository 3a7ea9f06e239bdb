"""What the routes for other projects' scores share."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from fastapi import HTTPException
from pydantic_core import from_json

from scorestream.scores.horizons import Horizons
from scorestream.scores.store.gate import require_young
from scorestream.signals.foreign import Action, ForeignScore, foreign_message
from scorestream.web.messages import as_json_text
from scorestream_client.decoding import decode
from scorestream_client.errors import InvalidEvent
from scorestream_client.kafka.topics import Outgoing
from scorestream_client.publishing.encoding import next_stamp


def parsed(body: bytes) -> Any:
    try:
        return from_json(as_json_text(body))
    except ValueError as error:
        raise HTTPException(400, f"The body is not JSON: {error}.") from None


def an_object(sent: Any) -> dict[str, Any]:
    if not isinstance(sent, dict):
        raise InvalidEvent("message: must be a JSON object")
    return sent


def change(
    action: Action, key_tenant: str | None, fields: Mapping[str, Any], horizons: Horizons | None = None
) -> Outgoing:
    """Changes take effect in the order in which we receive them, since the SDKs time no update or deletion."""
    message = foreign_message(action, {**fields, "tenant_id": key_tenant or "default", "sent_at": next_stamp()})
    if horizons and (score := decode(ForeignScore, message.value)).timestamp:
        require_young(horizons, score.tenant_id, score.timestamp, datetime.now(UTC))
    return message
