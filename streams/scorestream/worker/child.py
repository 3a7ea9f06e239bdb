"""The program of one process of `worker --processes`. children.py starts it, and asks what the probes need."""

import os
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from scorestream.evaluations.running.judges import Judges
from scorestream.logs import start_logging
from scorestream.runtime.health import Health, Loops
from scorestream.worker.children import Orders
from scorestream.worker.loops import worker_loops
from scorestream.worker.probes import own_findings
from scorestream.worker.process import run_process
from scorestream_client.errors import ScorestreamError


def work(parent: Connection) -> None:
    """The parent sends the orders. The reply is None once the loops are made, or else why they cannot be."""
    os.set_inheritable(parent.fileno(), False)
    orders: Orders = parent.recv()
    sys.path[:] = orders.path
    health = Health()
    threading.Thread(target=_answer, args=(parent, health), name="probes", daemon=True).start()
    try:
        judges = Judges(orders.settings, orders.json_logs) if orders.evaluates else None
    except ScorestreamError as error:
        parent.send(str(error))
        sys.exit(1)

    def make_loops(health: Health) -> Loops:
        loops = worker_loops(orders.settings, health, judges)
        with suppress(OSError):
            parent.send(None)
        return loops

    start_logging(orders.json_logs, orders.number)
    run_process(orders.settings, None, make_loops, health=health)


def _answer(parent: Connection, health: Health) -> None:
    """The connection closes however the parent ends, and this process then stops too."""
    with suppress(EOFError, OSError):
        while True:
            parent.recv()
            parent.send(own_findings(health))
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    work(Connection(int(sys.argv[1])))
