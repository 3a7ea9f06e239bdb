"""smolagents with a scripted model. It takes an address, a key, and whether to put a span around each run."""

import sys
from contextlib import nullcontext, suppress

import smolagents
from openinference.instrumentation.smolagents import SmolagentsInstrumentor
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from smolagents import AgentGenerationError, ChatMessage, Model, TokenUsage, ToolCallingAgent


class Scripted(Model):
    def generate(self, messages, stop_sequences=None, response_format=None, tools_to_call_from=None, **options):
        if "crash" in str(messages[-1].content):
            raise RuntimeError("the model broke")
        call = {"id": "c1", "type": "function", "function": {"name": "final_answer", "arguments": {"answer": "Oslo"}}}
        return ChatMessage("assistant", None, [call], token_usage=TokenUsage(10, 3))


address, key, way = sys.argv[1:]
trace.set_tracer_provider(TracerProvider())
trace.get_tracer_provider().add_span_processor(
    BatchSpanProcessor(OTLPSpanExporter(address, headers={"x-api-key": key}))
)
smolagents.Scripted = Scripted  # The instrumentor traces only the models that the package has.
SmolagentsInstrumentor().instrument()

agent = ToolCallingAgent([], Scripted(model_id="scripted"), name="support" if way == "wrapped" else None)
tracer = trace.get_tracer("shop")
for question in ("good", "crash", "after") if way == "wrapped" else ("good", "crash"):
    around = (
        tracer.start_as_current_span("run", attributes={"scorestream.agent": "support"})
        if way == "wrapped"
        else nullcontext()
    )
    with suppress(AgentGenerationError), around:
        agent.run(question)
