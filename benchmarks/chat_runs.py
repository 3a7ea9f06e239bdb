"""The spans of a chat agent behind a web server, as OTLP requests. Every model call repeats the conversation so far."""

import json
import random
import time
from dataclasses import dataclass
from itertools import accumulate, chain, product

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

TOOL_CALLS = 5
SPANS_IN_A_RUN = 2 * TOOL_CALLS + 3
"""A model call asks for each tool call, and one more answers. The agent's span and the server's lie above them."""
INPUT_TOKENS = 1_200
"""Of each model call."""
_SPANS_IN_A_REQUEST = 100
_RUNS_AT_ONCE = 20
_STEP_NANOSECONDS = 1_000_000
_TOOLS = ("search_help", "find_order", "track_parcel", "check_stock", "quote_refund", "read_account")


@dataclass(frozen=True)
class ChatRuns:
    trace_ids: list[str]
    requests: list[bytes]

    @property
    def spans(self):
        return SPANS_IN_A_RUN * len(self.trace_ids)


def chat_runs(count, seed=1):
    """Twenty runs are under way at a time, so a request holds parts of many, and a run is spread over several."""
    agent, spans, trace_ids = _Agent(random.Random(seed)), [], []
    for first in range(0, count, _RUNS_AT_ONCE):
        runs = [list(agent.run(number)) for number in range(first, min(count, first + _RUNS_AT_ONCE))]
        trace_ids += (run[0].trace_id.hex() for run in runs)
        spans += chain.from_iterable(zip(*runs, strict=True))
    starts = range(0, len(spans), _SPANS_IN_A_REQUEST)
    return ChatRuns(trace_ids, [_request(spans[at : at + _SPANS_IN_A_REQUEST]) for at in starts])


class Prose:
    """Made-up words, of which a few are common and most are rare. No two texts share more than chance gives."""

    def __init__(self, rng):
        syllables = ["".join(parts) for parts in product("bdfghklmnprstvw", "aeiou", ("", "n", "r", "s"))]
        self._rng = rng
        self._words = ["".join(rng.choices(syllables, k=rng.choice((1, 2, 2, 3)))) for _ in range(8_000)]
        self._weights = list(accumulate(1 / rank for rank in range(1, len(self._words) + 1)))

    def __call__(self, characters):
        return " ".join(self._rng.choices(self._words, cum_weights=self._weights, k=characters // 4))[:characters]


class _Agent:
    def __init__(self, rng):
        self._rng, self._prose, self._began = rng, Prose(rng), time.time_ns()
        self._instructions = _message("system", type="text", content=self._prose(4_300))
        self._tools = [
            {"type": "function", "name": name, "description": self._prose(480), "parameters": {"type": "object"}}
            for name in _TOOLS
        ]

    def run(self, number):
        """One run's spans, in the order in which they end."""
        rng, prose = self._rng, self._prose
        trace_id, server_id, agent_id = rng.randbytes(16), rng.randbytes(8), rng.randbytes(8)

        def span(name, attributes, step, span_id=None, parent=agent_id):
            return Span(
                trace_id=trace_id,
                span_id=span_id or rng.randbytes(8),
                parent_span_id=parent,
                name=name,
                start_time_unix_nano=self._began + (0 if span_id else step) * _STEP_NANOSECONDS,
                end_time_unix_nano=self._began + (step + 1) * _STEP_NANOSECONDS,
                attributes=_key_values(attributes),
                status=Status(code=Status.STATUS_CODE_OK),
            )

        question = _message("user", type="text", content=prose(320))
        conversation = [self._instructions, question]
        for turn in range(TOOL_CALLS):
            call_id, tool, result = f"call_{turn}", rng.choice(_TOOLS), prose(1_500)
            arguments = {"query": prose(85)}
            asks = _message("assistant", type="tool_call", id=call_id, name=tool, arguments=arguments)
            yield span("chat gpt-4o", self._model_call(conversation, asks), 2 * turn)
            used = {"tool.name": tool, "tool.call.id": call_id, "tool.call.arguments": arguments}
            yield span(
                f"execute_tool {tool}", _gen_ai("execute_tool", used | {"tool.call.result": result}), 2 * turn + 1
            )
            conversation += [asks, _message("tool", type="tool_call_response", id=call_id, response=result)]

        answer = _message("assistant", type="text", content=prose(750))
        yield span("chat gpt-4o", self._model_call(conversation, answer), 2 * TOOL_CALLS)
        exchange = {"agent.name": "helpdesk", "input.messages": [question], "output.messages": [answer]}
        invoked = _gen_ai("invoke_agent", exchange) | {"session.id": f"session-{number // 3}"}
        yield span("invoke_agent helpdesk", invoked, 2 * TOOL_CALLS + 1, agent_id, server_id)
        served = {"http.request.method": "POST", "http.route": "/ask", "http.response.status_code": 200}
        yield span("POST /ask", served, 2 * TOOL_CALLS + 2, server_id, b"")

    def _model_call(self, conversation, reply):
        attributes = {
            "provider.name": "openai",
            "request.model": "gpt-4o",
            "tool.definitions": self._tools,
            "input.messages": conversation,
            "output.messages": [reply],
            "usage.input_tokens": INPUT_TOKENS,
            "usage.output_tokens": 60,
        }
        return _gen_ai("chat", attributes)


def _message(role, **part):
    return {"role": role, "parts": [part]}


def _gen_ai(operation, attributes):
    return {f"gen_ai.{name}": value for name, value in ({"operation.name": operation} | attributes).items()}


def _key_values(attributes):
    """Lists and objects become JSON text, as tracers send them."""
    for key, value in attributes.items():
        if isinstance(value, int):
            yield {"key": key, "value": {"int_value": value}}
        else:
            yield {"key": key, "value": {"string_value": value if isinstance(value, str) else json.dumps(value)}}


def _request(spans):
    request = ExportTraceServiceRequest()
    group = request.resource_spans.add(resource={"attributes": _key_values({"service.name": "storefront"})})
    group.scope_spans.add(spans=spans)
    return request.SerializeToString()
