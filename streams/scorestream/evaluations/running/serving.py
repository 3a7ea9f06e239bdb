"""The program of a judges' process. It imports the Feedbacks, and then answers the worker's questions."""

import asyncio
import json
import os
import pickle
import signal
import socket
import sys
import threading
from contextlib import suppress

from scorestream.evaluations.judging.judge import Judge
from scorestream.evaluations.judging.workplace import Workplace
from scorestream.evaluations.loading import feedbacks_of
from scorestream.evaluations.running.answering import answer
from scorestream.evaluations.running.stand_ins import outline
from scorestream.evaluations.running.threads import CallThreads
from scorestream.logs import start_logging
from scorestream_client.errors import SettingsError
from scorestream_client.settings import Settings
from scorestream_client.trimming import plain_text


def serve(link: socket.socket) -> None:
    """Raises EOFError or OSError once the worker has gone."""
    sending = threading.Lock()

    def send(message: object) -> None:
        line = json.dumps(message).encode() + b"\n"
        with sending:
            link.sendall(line)

    link.set_inheritable(False)
    # A service manager may signal every process at once. The worker decides how long the calls may go on.
    signal.signal(signal.SIGTERM, lambda *_: None)
    questions = link.makefile("rb")
    setup, shared = pickle.load(questions)
    sys.path[:] = setup.path
    try:
        feedbacks = {one.feedback_definition_id: one for one in feedbacks_of(setup.settings, _stored_workplace)}
    except SettingsError as error:
        send({"error": plain_text(error)})
        return
    for feedback in feedbacks.values():
        if isinstance(feedback, Judge) and feedback.model_judge:
            feedback.model_judge.provider.prepare()  # Loading the SDK must not count towards a call's time-out.
    start_logging(setup.json_logs)
    send({"feedbacks": list(map(outline, feedbacks.values()))})
    if shared:
        threads = CallThreads(feedbacks, setup.timeout, send)
        while True:
            threads.begin(*pickle.load(questions))
    loop = asyncio.new_event_loop()
    while True:
        reply = answer(feedbacks, pickle.load(questions), loop.run_until_complete)
        signal.alarm(0)  # An alarm that is left set would ring in another trace's call.
        send(reply)


def _stored_workplace(settings: Settings) -> Workplace:
    """A process in which no judge asks a model is spared the memory of Postgres's driver."""
    from scorestream.evaluations.store.spending import StoredWorkplace

    return StoredWorkplace(settings)


if __name__ == "__main__":
    with suppress(EOFError, OSError):
        serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)  # Threads that are stuck in a judge cannot be joined.
