"""Rewards that are asked for over HTTP. A trace is claimed for one content, so a request can be sent again."""

from collections.abc import Collection, Sequence
from datetime import datetime

from scorestream.postgres.connection import Connection, columns
from scorestream.postgres.statements import statements
from scorestream.rewards.reasons import with_exceptions
from scorestream.scores.store.gate import Facts, verdicts
from scorestream.scores.store.transactions import Transaction
from scorestream_client.json_bytes import canonical, digest
from scorestream_client.training.rollouts import Rollout
from scorestream_schemas import Reward

_SQL = statements(__file__)


class OtherContent(Exception):
    """Some traces already have another outcome. It holds their places in the request."""

    def __init__(self, indexes: list[int]) -> None:
        self.indexes = indexes


def content_hash(rollout: Rollout) -> str:
    """It leaves out the timestamp, which each try may make anew."""
    content = rollout.outcome.model_dump(exclude={"timestamp"}, exclude_defaults=True)
    return digest(canonical((content, rollout.too_large)))


def erased(transaction: Transaction, rollouts: Sequence[Rollout]) -> list[int]:
    """The places of the rollouts that an erasure covers. No worker would store them, so they must not be claimed."""
    facts = []
    for outcome in (rollout.outcome for rollout in rollouts):
        time = min(outcome.timestamp or transaction.now, transaction.now)
        facts.append(Facts(outcome.tenant_id, time, time, trace_urn=outcome.trace_urn))
    return [index for index, verdict in enumerate(verdicts(transaction, facts)) if verdict.trace_erased]


def claim(connection: Connection, tenant_id: str, rollouts: Sequence[Rollout]) -> list[tuple[datetime, bool]]:
    """For each rollout: the timestamp that it was first sent with, and whether a worker has stored it.

    Raises OtherContent, and then claims none. A trace whose outcome came another way is refused too, since a write key
    must not read its reward. One that has only spans so far may still be claimed.
    """
    urns, hashes = [one.outcome.trace_urn for one in rollouts], list(map(content_hash, rollouts))
    rows = sorted(zip(urns, hashes, (one.outcome.timestamp for one in rollouts), strict=True))
    with connection.transaction():
        new = {urn for (urn,) in connection.tuples(_SQL["claim"], (tenant_id, *columns(rows, 3)))}
        claims = connection.tuples(_SQL["claims"], {"tenant": tenant_id, "urns": urns})
        if others := [
            index
            for index, (claimed_hash, _, _, is_taken) in enumerate(claims)
            if claimed_hash != hashes[index] or (is_taken and urns[index] in new)
        ]:
            raise OtherContent(others)
    return [(timestamp, is_stored) for _, timestamp, is_stored, _ in claims]


def frozen_rewards(connection: Connection, tenant_id: str, urns: Collection[str]) -> dict[str, Reward]:
    """Those of these traces' rewards that are frozen, as their messages have them."""
    rows = connection.dicts(_SQL["frozen"], {"tenant": tenant_id, "urns": list(urns)})
    return {row["trace_urn"]: Reward.model_validate(row) for row in with_exceptions(connection, rows)}


def why_held(connection: Connection, tenant_id: str, urns: Collection[str]) -> list[tuple[str, str]]:
    """The judges that these traces' results wait for, each with a reason, such as an outage at its provider."""
    return connection.tuples(_SQL["why_held"], {"tenant": tenant_id, "urns": list(urns)})
