"""An agent that OpenTelemetry's SDK traces. Its provider is made in mid-call, and ignores the environment."""

import os
import threading

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

AGENT = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "traced"}


def set_up():
    provider = TracerProvider(resource=Resource({"service.name": "shop"}))
    exporter = OTLPSpanExporter(
        f"{os.environ['SCORESTREAM_URL']}/v1/traces", headers={"x-api-key": os.environ["SCORESTREAM_KEY"]}
    )
    provider.add_span_processor(BatchSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    return trace.get_tracer("shop")


async def answer(asked):
    tracer = set_up()
    with tracer.start_as_current_span("run", attributes=AGENT):
        tracer.start_span(
            "tool", attributes={"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "search"}
        ).end()
        # A thread loses the context, so this span begins a trace of its own.
        helper = threading.Thread(target=lambda: tracer.start_span("stray", attributes=AGENT).end())
        helper.start()
        helper.join()
    return "In Oslo."
