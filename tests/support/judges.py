"""Feedback functions that an outcome's `data` steers, and that note each call in the folder JUDGES_FOLDER."""

import asyncio
import os
import re
import socket
import threading
import time
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

from scorestream import Feedback, SkipEval, WaitEval

FOLDER = Path(os.environ.get("JUDGES_FOLDER", "."))


def _note(name, urn, item):
    """The process that is noted is the worker, whose child makes the call."""
    with open(FOLDER / "calls.log", "a") as log:
        log.write(f"{name} {urn} {item} {os.getppid()} {time.time()}\n")


def _obey(name, urn, item):
    """A number is the score. `gate:X` waits for the file X, and `until:X` raises while it is absent.

    `down:X` and `busy:X` raise a provider's errors while it is absent. `regex`, `spin` and `crash` never return.
    """
    _note(name, urn, item)
    order, _, file = str(item).partition(":")
    while order == "gate" and not (FOLDER / file).exists():
        time.sleep(0.02)
    if order == "until" and not (FOLDER / file).exists():
        raise RuntimeError("the judge is down")
    if order == "down" and not (FOLDER / file).exists():
        raise ConnectionRefusedError("sk-secret")
    if order == "busy" and not (FOLDER / file).exists():
        raise HTTPError("sk-secret", 429, "Too Many Requests", {"Retry-After": "2"}, None)
    if order == "budget" and not (FOLDER / file).exists():
        raise WaitEval("Today's budget is spent.")
    if order == "regex":
        re.fullmatch("(a+)+b", "a" * 99)
    while order == "spin":
        pass
    if order == "crash":
        os._exit(3)
    if order == "socket":
        with socket.create_server(("127.0.0.1", 0)) as silent:
            urlopen(f"http://127.0.0.1:{silent.getsockname()[1]}")
    if order == "skip":
        raise SkipEval
    if order == "exit":
        raise SystemExit(3)
    if order == "hang":
        threading.Event().wait()
    if order == "wordy":
        return 1, {"why": "w" * 100_000}
    return (1.0 if file else float(item)), {"why": f"because {item}"}


def _feedback(name, function=None, **options):
    """It runs on each item of `data.<name>`."""
    selectors = {"urn": "$.trace_urn", "item": f"$.data.{name}[*]"}
    function = function or (lambda urn, item: _obey(name, urn, item))
    return Feedback(function, name, selectors=selectors, if_exists=f"$.data.{name}", **options)


async def _awaited(urn, item):
    await asyncio.sleep(3_600 if item == "hang" else 0)
    return item


async def _blocking(urn, item):
    return _obey("blocking", urn, item)


def _kind(urn, item):
    if item.startswith("gate:"):
        _obey("kind", urn, item)
    return item, {"why": f"because {item}"}


def _second_best(scores):
    while 0.13 in scores:
        time.sleep(1)
    return sorted(scores)[-2]


def _all():
    return [
        _feedback("main", version=os.environ.get("JUDGES_VERSION", "1")),
        _feedback("other"),
        _feedback("toxic", higher_is_better=False, confidence=0.5),
        _feedback("guard"),
        _feedback("ranked", agg=_second_best),
        _feedback("narrow", concurrency=2),
        _feedback("paced", calls_per_minute=600),
        _feedback("awaited", _awaited),
        _feedback("blocking", _blocking),
        _feedback("kind", _kind, categories=["loop", "refusal", "none"]),
        *map(_feedback, ("freezing", "spinning", "silent", "crashing")),
    ]


FEEDBACKS = [feedback for feedback in _all() if feedback.name in os.environ.get("JUDGES", "main").split()]
