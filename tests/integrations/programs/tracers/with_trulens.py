import script
from openai import OpenAI
from opentelemetry import trace
from trulens.apps.app import TruApp
from trulens.core import Metric, Selector
from trulens.core.otel.instrument import instrument
from trulens.otel.semconv.trace import SpanAttributes

session = script.set_up()["session"]
client, Type = OpenAI(), SpanAttributes.SpanType
traces = []


def usage(ret, exception, *_, **__):
    """What TruLens's provider packages add to a model call. OpenAI's needs an older client than the other SDKs do."""
    cost = SpanAttributes.COST
    tokens = ret and {
        cost.NUM_PROMPT_TOKENS: ret.usage.prompt_tokens,
        cost.NUM_COMPLETION_TOKENS: ret.usage.completion_tokens,
    }
    return {cost.MODEL: "scripted"} | (tokens or {})


class Support:
    @instrument(span_type=Type.GENERATION, attributes=usage)
    def generate(self, **request):
        return client.chat.completions.create(**request)

    @instrument(span_type=Type.RETRIEVAL, attributes={SpanAttributes.RETRIEVAL.RETRIEVED_CONTEXTS: "return"})
    def search(self, question):
        return script.DOCUMENTS

    @instrument(span_type=Type.TOOL)
    def find_order(self, n):
        return script.find_order(n)

    @instrument()
    def ask(self, question):
        traces.append(f"{trace.get_current_span().get_span_context().trace_id:032x}")
        self.search(question)
        return script.converse(self.generate, self.find_order, question)


def names_a_city(answer):
    return 0.75 if "Oslo" in str(answer) else 0.0


support = Support()
metric = Metric(implementation=names_a_city, name="city", selectors={"answer": Selector.select_record_output()})
app = TruApp(support, app_name="support", app_version="3", feedbacks=[metric], start_evaluator=False)


def record(question):
    with app:
        support.ask(question)


def run(question):
    script.caught(record, question)
    return traces[-1]


script.make_runs(run)
session.force_flush()
app.compute_feedbacks(raise_error_on_no_feedbacks_computed=False)
session.force_flush()
