"""Agents whose answers are graded by `judges.py`. Each input says what the second version does with it."""

import asyncio
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

_calls = Counter()


def first(asked):
    print("An agent's own output is no part of the report.")
    return "0 the worst" if asked == "crash" else {"output": "0.9 good", "cost_usd": 0.01}


def second(asked):
    _calls[asked] += 1
    match asked:
        case "crash":
            raise KeyError("<order>\x1b")
        case "hang":
            ThreadPoolExecutor().submit(threading.Event().wait).result()
        case "silent":
            return " "
        case "proud":
            return {"output": "0.8 thin", "status": "success", "cost_usd": 0.02, "backfill": True}
        case "flaky" if _calls[asked] < 3:
            return "0 unlucky"
    return {"output": "0.86 nearly as good", "cost_usd": 0.02}


async def streaming(asked):
    for part in ("0.9", " streamed"):
        await asyncio.sleep(0)
        yield part


async def blocking(asked):
    if asked == "hang":
        threading.Event().wait()
    await asyncio.sleep(0.01)
    return "0.9 good"


async def away(asked):
    return "away" if asked == "proud" else "0.9 good"
