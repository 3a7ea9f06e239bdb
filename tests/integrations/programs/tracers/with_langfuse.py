import script
from langfuse import get_client, observe, propagate_attributes
from langfuse.openai import OpenAI

script.set_up()
client, langfuse = OpenAI(), get_client()


@observe(as_type="retriever")
def search(question):
    return script.DOCUMENTS


@observe(as_type="agent")
def support(question):
    search(question)
    langfuse.score_current_trace(name="city", value=0.75)
    return script.converse(client.chat.completions.create, observe(as_type="tool")(script.find_order), question)


def run(question):
    with propagate_attributes(session_id="s1", user_id="u1", version="3", metadata={"plan": "pro"}, tags=["beta"]):
        support(question)


script.make_runs(lambda question: script.in_request(run, question))
langfuse.flush()
