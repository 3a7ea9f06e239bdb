"""One request to a Chat Completions server, paid for, and with its faults sorted by what the judge does next."""

import os
import re
import threading
import time
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from scorestream.evaluations.errors import WaitEval
from scorestream.evaluations.judging.workplace import Quote, Spent, Workplace
from scorestream.evaluations.outages import Unanswered, retry_after_seconds
from scorestream.outcomes.prices import cost_of
from scorestream.spans.values import as_dict, as_list
from scorestream_client.json_bytes import dumps, loads
from scorestream_client.judge_settings import ModelOptions
from scorestream_client.settings import read_variable

if TYPE_CHECKING:
    import openai

USUAL_URL, USUAL_KEY = "https://api.openai.com/v1", "OPENAI_API_KEY"
_LIKELY_BYTES_A_TOKEN, _FEWEST_BYTES_A_TOKEN, _LIKELY_OUTPUT_TOKENS = 4, 2, 100
_CONNECT_SECONDS = 5
_GATEWAY_TIMEOUTS, _MOST_TOKENS_A_SECOND = (504, 524), 2_000
_TOO_LONG = re.compile(r"context.(length|size|window)|too (long|large)|too many (input )?tokens|exceeds the max", re.I)
_CODE = re.compile(r"[a-z_.]{1,40}")
"""The form of an error's code. Nothing else of an error is shown, since it may quote the key or the judged text."""
_WORD = re.compile(r"[^\W_]+")
_SMALLEST_WINDOW_TOKENS, _FEWEST_TOKENS_A_WORD = 1_000, 0.8
_making_a_client = threading.Lock()


class TooLong(Exception):
    """The model cannot read so much."""


class TimedOut(Unanswered):
    """The server took the request, and did not answer in time."""


class Completed(NamedTuple):
    content: str
    is_cut_off: bool
    is_half_read: bool
    """Whether the server dropped some of the prompt and reported no error, as Ollama does with what does not fit."""
    spent: Spent


class Provider:
    """One judge's model. Any thread may ask. The `openai` SDK is loaded by `prepare`, or by the first request."""

    def __init__(self, model: str, options: ModelOptions, workplace: Workplace) -> None:
        self.model, self._workplace = model, workplace
        self._url = options.base_url or os.environ.get("OPENAI_BASE_URL") or USUAL_URL
        self._key_variable = options.api_key_env or USUAL_KEY
        self._key = (read_variable(self._key_variable) or "").strip()
        self._needs_key = options.api_key_env is not None or urlsplit(self._url).hostname == "api.openai.com"
        self._takes_temperature = True
        self._most_over_quote = 1.0
        """The most that a request has cost, over its quote. A server may add to a prompt, or ignore a limit."""

    def prepare(self) -> "openai.OpenAI":
        with _making_a_client:
            return _client(self._url, self._key)

    def dollars(self, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> float | None:
        """None if the model has no price."""
        call = {"input_tokens": input_tokens, "output_tokens": output_tokens, "cached_tokens": cached_tokens}
        return cost_of(call | {"model": self.model}, datetime.now(UTC), self._workplace.settings.prices)

    def likely(self, request: dict[str, Any], output_tokens: int = _LIKELY_OUTPUT_TOKENS) -> Spent:
        return self._priced(len(dumps(request)) // _LIKELY_BYTES_A_TOKEN, output_tokens)

    def _at_most(self, request: dict[str, Any], output_tokens: int) -> Spent:
        return self._priced(len(dumps(request)) // _FEWEST_BYTES_A_TOKEN, output_tokens)

    def _priced(self, input_tokens: int, output_tokens: int) -> Spent:
        return Spent(1, input_tokens, output_tokens, self.dollars(input_tokens, output_tokens) or 0.0)

    def complete(self, definition_id: str, request: dict[str, Any], most_tokens: int, seconds: float) -> Completed:
        """Blocks for about `seconds` at most. Raises TooLong, WaitEval, or Unanswered if the text may be at fault."""
        import openai

        if (self._needs_key and not self._key) or not (self._key.isascii() and self._key.isprintable()):
            raise WaitEval(f"The judge has no usable key: set {self._key_variable} where it runs.", 5)
        body = request | {"model": self.model, "max_completion_tokens": most_tokens}
        body |= {"temperature": 0} if self._takes_temperature else {}
        likely = self.likely(request)
        most_usd, began_at = self._at_most(request, most_tokens).dollars, time.monotonic()
        timeout = openai.Timeout(seconds, connect=min(_CONNECT_SECONDS, seconds / 2))
        with self._workplace.paying(definition_id, Quote(likely.dollars, most_usd * self._most_over_quote)) as count:
            try:
                # `chat.completions.create` sends the same, and spends time on converting it to and from its types.
                reply = self.prepare().post("/chat/completions", body=body, cast_to=bytes, options={"timeout": timeout})
            except openai.APIConnectionError as error:
                cause = type(error.__cause__).__name__
                if cause == "ReadTimeout":  # The server may go on writing, and bill for all of it.
                    count(self._at_most(request, most_tokens))
                    raise TimedOut("The judge's provider did not answer in time.") from None
                if not cause.startswith("Connect"):
                    count(self._at_most(request, _written_since(began_at, most_tokens)))
                raise WaitEval("The judge cannot reach its provider: check base_url and the network.") from None
            except openai.APIStatusError as error:
                if error.status_code in _GATEWAY_TIMEOUTS:
                    count(self._at_most(request, _written_since(began_at, most_tokens)))
                if not (error.status_code == 400 and "temperature" in body and "temperature" in error.message):
                    raise self._refusal(error) from None
                self._takes_temperature = False  # Reasoning models take only their default.
            else:
                count((completed := self._read(reply, request)).spent)
                if most_usd:
                    self._most_over_quote = max(self._most_over_quote, completed.spent.dollars / most_usd)
                return completed
        return self.complete(definition_id, request, most_tokens, seconds)

    def _refusal(self, error: "openai.APIStatusError") -> Exception:
        status = error.status_code
        # OpenAI answers 429 to a request that is larger than a whole minute's allowance, which no wait can mend.
        too_large = status == 413 or (status == 429 and "Request too large" in error.message)
        if too_large or (status in (400, 422) and _TOO_LONG.search(error.message)):
            return TooLong()
        codes = [code for code in (error.code, error.param) if _CODE.fullmatch(str(code or "")) and code != self._key]
        why = f"The judge's provider answered {status}" + (f" ({', '.join(map(str, codes))})" if codes else "")
        if status in (400, 422):
            return Unanswered(f"{why}: check that the model {self.model!r} takes structured output.")
        advice = {
            401: f": check the key in {self._key_variable}",
            403: f": check that the key in {self._key_variable} may use {self.model!r}",
            404: f": check base_url, and that it has the model {self.model!r}",
        }
        return WaitEval(f"{why}{advice.get(status, '')}.", retry_after_seconds(error) or 0.0)

    def _read(self, reply: bytes, request: dict[str, Any]) -> Completed:
        try:
            fields = as_dict(loads(reply))
        except ValueError:
            fields = {}
        choice = as_dict(next(iter(as_list(fields.get("choices"))), None))
        if not choice or choice.get("finish_reason") == "error":  # A gateway may report an outage under status 200.
            raise WaitEval("The judge's provider answered with no chat completion: check base_url.")
        content = as_dict(choice.get("message")).get("content")
        content = content if isinstance(content, str) else ""
        if len(self._key) >= 8:
            content = content.replace(self._key, "[api_key]")
        usage = as_dict(fields.get("usage"))
        given, answered = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens")
        if given:
            cached = min(given, _count(as_dict(usage.get("prompt_tokens_details")), "cached_tokens"))
            # Some servers count a model's thinking only in the total.
            answered = max(answered, _count(usage, "total_tokens") - given)
            spent = Spent(1, given, answered, self.dollars(given, answered, cached) or 0.0)
        else:
            spent = self.likely(request, len(content.encode()) // _LIKELY_BYTES_A_TOKEN)
        return Completed(content, choice.get("finish_reason") == "length", _is_half_read(request, given), spent)


def _written_since(began_at: float, most_tokens: int) -> int:
    """The most that a model can have written for a request that was broken off. One refused at once costs little."""
    return min(most_tokens, int((time.monotonic() - began_at) * _MOST_TOKENS_A_SECOND))


def _is_half_read(request: dict[str, Any], counted_tokens: int) -> bool:
    """A word is at least one token, so a server that counts clearly fewer tokens than words has not read them all."""
    words = (len(_WORD.findall(message["content"])) for message in request["messages"])
    return _SMALLEST_WINDOW_TOKENS <= counted_tokens < _FEWEST_TOKENS_A_WORD * sum(words)


def _count(usage: dict[str, Any], name: str) -> int:
    return count if isinstance(count := usage.get(name), int) and 0 < count < 2**31 else 0


@cache
def _client(url: str, key: str) -> "openai.OpenAI":
    """The SDK retries nothing, since a result that waits is tried again, and each request must be paid for."""
    import openai

    return openai.OpenAI(base_url=url, api_key=key or "none", max_retries=0)
