"""Noticing a judge that no process has, so that a trainer is told its name and does not wait for it in vain."""

import logging
import math
import time

from scorestream.postgres.connection import Connection
from scorestream.postgres.statements import statements
from scorestream.rewards.pending import wake_rewards
from scorestream.scores.store import transactions

log = logging.getLogger("scorestream")

_SQL = statements(__file__)
_LOOK_EVERY_SECONDS = 1
NEVER_SEEN_SECONDS = 15
"""How long a judge's results may lie unclaimed before it counts as absent."""
SEEN_BEFORE_SECONDS = 300
"""Likewise, for a judge that this process has seen at work. Its process is more likely restarting than left out."""


class AbsentJudges:
    """A process that has a judge claims its results within moments, or is busy with others of them.

    So a judge is absent where its results wait and none is leased. Only a reward that a training step waits for stops
    waiting for it: its outcome has an `offline_run` and a window of 0, as RewardFunction's do. Any other would be
    frozen as null just because its evaluator started late. The results are still owed, and count in the live score.
    """

    def __init__(self) -> None:
        self._looked_at = -math.inf
        self._unclaimed_since: dict[str, float] = {}
        """By definition id, when its results were first seen to wait with none leased."""
        self._seen_working: set[str] = set()

    def look(self, connection: Connection, trainer_waits: bool) -> None:
        """Call it often. It asks Postgres only at the start, while a trainer waits, and while a judge is in doubt."""
        now = time.monotonic()
        has_cause = trainer_waits or self._unclaimed_since or self._looked_at == -math.inf
        if not has_cause or now - self._looked_at < _LOOK_EVERY_SECONDS:
            return
        self._looked_at = now
        earlier, self._unclaimed_since = self._unclaimed_since, {}
        for definition_id, name, waiting, leased in connection.tuples(_SQL["queues"]):
            if leased or (not waiting and definition_id in earlier):
                self._seen_working.add(definition_id)
            elif waiting:
                since = earlier.get(definition_id, now)
                if now - since < (SEEN_BEFORE_SECONDS if definition_id in self._seen_working else NEVER_SEEN_SECONDS):
                    self._unclaimed_since[definition_id] = since
                else:
                    _give_up(connection, definition_id, name)


def _give_up(connection: Connection, definition_id: str, name: str) -> None:
    with transactions.shared(connection):
        traces = connection.tuples(_SQL["give_up"], (definition_id,))
        wake_rewards(connection, traces)
    if traces:
        log.warning("No process runs the Feedback %r, so %d rewards that a trainer awaits are null.", name, len(traces))
