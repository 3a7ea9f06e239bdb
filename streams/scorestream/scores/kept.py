"""The first few plain records of a trace, which are kept in the trace's own row and not in the table `records`.

A row of `records` and its key take five times the room. A record is in one place or the other, never in both, and the
view `feedback_records` shows them alike.
"""

from operator import itemgetter

import orjson

from scorestream.scores.records import Record, time_of
from scorestream.scores.tally import Tally
from scorestream_client.json_bytes import encode
from scorestream_client.rules import Rules
from scorestream_schemas.enums import SOURCES
from scorestream_schemas.events import makes_a_vote

_version = itemgetter(0)
MOST_KEPT = 8
"""Each change to a trace reads and writes all its kept records."""

KeptRecord = tuple[str, float, str | None, str | None, str]
"""(version, score, actor_urn, the signal's id, feedback_source). The other fields of the record follow from these."""


def kept_form(record: Record) -> KeptRecord | None:
    """None for a record that has more to it than a score, and for one that no signal made."""
    kind, source, score = record["kind"], record["feedback_source"], record["score"]
    if (
        (kind != "vote" and kind != "signal")
        or score is None
        or record["confidence"] != 1
        or record["metric"] is not None
        or record["comment"] is not None
        or record["metadata"] is not None
        or record["feedback_type"] != SOURCES[source].type
        or "value" in record
        or "step_id" in record
        or "expired" in record
    ):
        return None
    signal_id = record.get("signal_id") if kind == "vote" else record["id"]
    return record["version"], score, record["actor_urn"], signal_id, source


def kept_version_of(record: Record, kept: list[KeptRecord]) -> KeptRecord | None:
    """The kept record that has this one's kind and id."""
    is_vote = record["kind"] == "vote"
    if record["kind"] == "signal" or (is_vote and record["metric"] is None):
        for each in kept:
            _, _, actor_urn, signal_id, source = each
            same = actor_urn == record["actor_urn"] if is_vote else signal_id == record["id"]
            if same and makes_a_vote(source, actor_urn) == is_vote:
                return each
    return None


def without_actor(kept: list[KeptRecord], actor_urn: str) -> list[KeptRecord]:
    return [each for each in kept if each[2] != actor_urn]


def load_kept(stored: bytes) -> list[KeptRecord]:
    return list(map(tuple, orjson.loads(stored)))


def dump_kept(kept: list[KeptRecord]) -> bytes:
    return encode(sorted(kept, key=_version))


def with_kept(tally: Tally | None, kept: list[KeptRecord], rules: Rules) -> Tally:
    """A new tally that also counts the kept records."""
    whole = tally.copy() if tally else Tally.empty(rules)
    for version, score, _, _, source in kept:
        whole.add(source, None, score, 1.0, time_of(version), rules)
    return whole
