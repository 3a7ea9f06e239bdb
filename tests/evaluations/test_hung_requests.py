"""A request that hangs is an outage, also where the judge has handed it to another thread or task."""

import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from queue import SimpleQueue
from urllib.request import urlopen

import pytest

from scorestream import Feedback
from scorestream.evaluations.running.tasks import Question
from scorestream.evaluations.running.threads import CallThreads


def ask(port):
    return urlopen(f"http://127.0.0.1:{port}")


async def ask_async(port):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    with closing(writer):
        return await reader.read(1)


def in_a_pool(port):
    with ThreadPoolExecutor() as pool:
        return list(pool.map(ask, [port]))


async def gathered(port):
    return await asyncio.gather(ask_async(port), ask_async(port), return_exceptions=True)


async def in_a_thread(port):
    return await asyncio.to_thread(ask, port)


def in_its_own_loop(port):
    return asyncio.run(gathered(port))


def status_of(function):
    feedback, sent = Feedback(function, "judge", selectors={"port": "$.input"}), SimpleQueue()
    threads = CallThreads({feedback.feedback_definition_id: feedback}, timedelta(seconds=0.3), sent.put)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        threads.begin(0, Question(feedback.feedback_definition_id, {"port": silent.getsockname()[1]}))
        while (message := sent.get(timeout=30))[0] != "answer":
            pass
    return message[2].status


@pytest.mark.parametrize("function", [in_a_pool, gathered, in_a_thread, in_its_own_loop])
def test_a_request_that_hangs_in_a_helper_is_an_outage(function):
    assert status_of(function) == "outage"


def test_a_judge_that_sleeps_beside_a_hung_request_times_out():
    async def sleeps(port):
        threading.Thread(target=pytest.raises, args=(OSError, ask, port)).start()
        await asyncio.sleep(60)

    assert status_of(sleeps) == "timeout"


@pytest.mark.parametrize("wait", [lambda child: child.communicate(), lambda child: child.stdout.read()])
def test_a_program_that_never_ends_times_out(wait):
    async def runs(port):
        child = await asyncio.create_subprocess_exec("sleep", "1", stdout=asyncio.subprocess.PIPE)
        return await wait(child)

    assert status_of(runs) == "timeout"
