"""The command line, with one fault planted in it. The product has no hooks for this.

FAULT is `action:part:point`. The action, done once, is `kill`, `freeze`, `raise` or `hang`. The part is an agent's
topic, `outbox`, `rewards` or `evaluations`, and POINTS has the points of each. `alerts` has one, `before commit`,
and `pruning` has PRUNING_POINTS.
`rescore`, `erase` and `tenant` reach `before commit` in their second step.
"""

import os
import signal
import sys
import threading
from itertools import count

import scorestream.cli.main
from scorestream.alerts import deliveries
from scorestream.evaluations.running.lane import Lane
from scorestream.postgres import steps
from scorestream.postgres.connection import Connection
from scorestream.rewards import freezing
from scorestream.runtime import outbox
from scorestream.runtime.commit import Committer
from scorestream.scores.store import forgetting
from scorestream.spans.store import joining
from scorestream.upkeep import erase
from scorestream.upkeep.rescore_walks import Walks
from scorestream.upkeep.retention import parts, pruning

_OF_AN_AGENT = ("before commit", "after commit", "after delivery", "after ack")
POINTS = {
    "outcomes": _OF_AN_AGENT,
    "signals": _OF_AN_AGENT,
    "records": _OF_AN_AGENT,
    "outbox": ("before delivery", "after delivery"),
    "rewards": ("before commit",),
    "evaluations": ("in a call",),
}
SPAN_POINTS = {"spans": _OF_AN_AGENT, "joiner": ("before commit",), "outbox": ("before delivery", "after delivery")}
"""The points that only spans reach, and those that an assembled outcome passes."""
PRUNING_POINTS = ("after the horizons", "before commit", "between steps")


def plant(fault):
    action, *place = fault.split(":")
    first = threading.Lock()

    def reach(part, point, with_work=True):
        if with_work and [part, point] == place and first.acquire(blocking=False):
            print(f"FAULT {fault}", file=sys.stderr, flush=True)
            if action == "raise":
                raise ZeroDivisionError("planted")
            if action == "hang":
                threading.Event().wait()
            # To this thread, so that it takes no further step while the signal reaches the others.
            signal.pthread_kill(threading.get_ident(), {"kill": signal.SIGKILL, "freeze": signal.SIGSTOP}[action])

    _in_agents(reach)
    _in_copies(reach)
    _beside_agents(reach)
    _in_alerts(reach)
    _in_pruning(reach)
    if place[0] in ("rescore", "erase", "tenant"):
        _in_upkeep(reach)


def _in_agents(reach):
    make, commit, store = Committer.__init__, Committer.commit, Committer.store

    def planted_make(self, *arguments, **options):
        make(self, *arguments, **options)
        work = self._store

        def planted_work(*arguments):
            effects = work(*arguments)
            reach(self._topic, "before commit")
            return effects

        self._store = planted_work

    def planted_store(self, batch):
        effects = store(self, batch)
        reach(batch.topic, "after commit", batch.messages)
        return effects

    async def planted_commit(self, batch, acknowledge):
        async def planted_acknowledge():
            reach(batch.topic, "after delivery", batch.messages)
            await acknowledge()
            reach(batch.topic, "after ack", batch.messages)

        reach(batch.topic, "in hand", batch.messages)  # This and `acknowledge` run on the event loop.
        await commit(self, batch, planted_acknowledge)

    Committer.__init__, Committer.store, Committer.commit = planted_make, planted_store, planted_commit


def _in_copies(reach):
    copy_in = Connection.copy_in

    def planted_copy_in(self, table, names, rows):
        def planted_rows():
            yield from rows
            reach(table, "in a copy")

        copy_in(self, table, names, planted_rows())

    Connection.copy_in = planted_copy_in


def _beside_agents(reach):
    send_some, freeze, answered, join_due = outbox.send_some, freezing.freeze, Lane._answered, joining.join_due

    def planted_send(connection, deliver):
        def planted_deliver(messages):
            reach("outbox", "before delivery", messages)
            deliver(messages)
            reach("outbox", "after delivery", messages)

        return send_some(connection, planted_deliver)

    def planted_freeze(*arguments):
        frozen = freeze(*arguments)
        reach("rewards", "before commit", frozen)
        return frozen

    def planted_join(*arguments):
        joined = join_due(*arguments)
        reach("joiner", "before commit", joined.traces)
        return joined

    def planted_answered(*arguments):
        reach("evaluations", "in a call")
        return answered(*arguments)

    outbox.send_some, freezing.freeze, Lane._answered = planted_send, planted_freeze, planted_answered
    joining.join_due = planted_join


def _in_alerts(reach):
    add = deliveries.add

    def planted_add(*arguments):
        add(*arguments)
        reach("alerts", "before commit")

    deliveries.add = planted_add


def _in_pruning(reach):
    move_horizons, forget, step = pruning.move_horizons, parts.forget, pruning._step

    def planted_move(*arguments):
        horizons = move_horizons(*arguments)
        reach("pruning", "after the horizons")
        return horizons

    def planted_forget(*arguments):
        forget(*arguments)
        reach("pruning", "before commit")

    def planted_step(*arguments):
        more = step(*arguments)
        reach("pruning", "between steps", more)
        return more

    pruning.move_horizons, parts.forget, pruning._step = planted_move, planted_forget, planted_step


def _in_upkeep(reach):
    def plant_in(owner, name, part):
        step, calls = getattr(owner, name), count()

        def planted(*arguments):
            result = step(*arguments)
            reach(part, "before commit", next(calls))
            return result

        setattr(owner, name, planted)

    erase.STEP_SECONDS, steps._LARGEST_SIZE = 0, 20  # So each step is one small piece.
    plant_in(Walks, "step", "rescore")
    plant_in(erase, "forget", "erase")
    plant_in(forgetting, "clock_revision", "tenant")


if __name__ == "__main__":
    plant(os.environ["FAULT"])
    scorestream.cli.main.main()
