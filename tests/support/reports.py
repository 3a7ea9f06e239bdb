"""Calling reports in process, and checking their replies against their types."""

import json

from pydantic import TypeAdapter

from scorestream.reports import compare as comparing


def compare(connection, a, b, tenant_id=None, **query):
    return comparing.compare(connection, tenant_id, comparing.CompareQuery.read({"a": a, "b": b} | query))


def checked(reply_type, reply):
    """The reply, which must have each field of its type and no other."""
    TypeAdapter(reply_type).validate_json(json.dumps(reply), strict=True, extra="forbid")
    return reply
