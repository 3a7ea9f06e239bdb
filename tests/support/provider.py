"""A stand-in on loopback for a server that speaks Chat Completions."""

import asyncio
import json
import threading
import time
from typing import NamedTuple

from aiohttp import web

USAGE = {"prompt_tokens": 300, "completion_tokens": 100}


class Asked(NamedTuple):
    body: dict
    authorization: str | None
    at: float

    @property
    def instructions(self):
        return self.body["messages"][0]["content"]

    @property
    def texts(self):
        return json.loads(self.body["messages"][1]["content"])

    @property
    def choices(self):
        return self.body["response_format"]["json_schema"]["schema"]["properties"]["verdict"]["enum"]


def says(content, finish_reason="stop", usage=USAGE):
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return web.json_response({"object": "chat.completion", "choices": [choice], "usage": usage})


def verdict(choice, reasoning="Because."):
    return says(json.dumps({"reasoning": reasoning, "verdict": choice}))


def refuses(status, message="No.", headers=None, **error):
    return web.json_response({"error": {"message": message, **error}}, status=status, headers=headers)


def first_choice(asked):
    return verdict(asked.choices[0])


class StandIn:
    """`reply` makes the response to an `Asked`, after `delay_seconds`. Where it returns None, none ever comes."""

    def __init__(self, reply=first_choice, delay_seconds=0.0):
        self.reply, self.delay_seconds, self.asked = reply, delay_seconds, []
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        app = web.Application(client_max_size=10_000_000)
        app.router.add_post("/v1/chat/completions", self._answer)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
        self._run(self._runner.setup())
        self._run(web.TCPSite(self._runner, "127.0.0.1", 0).start())
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(30)

    async def _answer(self, request):
        asked = Asked(await request.json(), request.headers.get("authorization"), time.monotonic())
        self.asked.append(asked)
        await asyncio.sleep(self.delay_seconds)
        response = self.reply(asked)
        return await asyncio.Future() if response is None else response

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
