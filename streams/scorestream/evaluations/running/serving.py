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

from scorestream.evaluations.errors import InvalidFeedback
from scorestream.evaluations.loading import load_feedbacks
from scorestream.evaluations.running.answering import answer
from scorestream.evaluations.running.stand_ins import outline
from scorestream.evaluations.running.threads import CallThreads
from scorestream.logs import start_logging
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
        feedbacks = {feedback.feedback_definition_id: feedback for feedback in load_feedbacks(setup.modules)}
    except InvalidFeedback as error:
        send({"error": plain_text(error)})
        return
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


if __name__ == "__main__":
    with suppress(EOFError, OSError):
        serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)  # Threads that are stuck in a judge cannot be joined.
