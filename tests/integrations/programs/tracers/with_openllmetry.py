import script
from openai import OpenAI
from traceloop.sdk import Traceloop
from traceloop.sdk.decorators import agent, tool, workflow

script.set_up()
client = OpenAI()


@agent(name="support", version=3)
def support(question):
    return script.converse(client.chat.completions.create, tool(name="find_order")(script.find_order), question)


@workflow(name="ask")
def ask(question):
    return script.caught(support, question)


def run(question):
    Traceloop.set_association_properties({"session_id": "s1", "user_id": "u1", "plan": "pro"})
    ask(question)


script.make_runs(lambda question: script.in_request(run, question))
