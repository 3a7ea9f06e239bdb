import script
from langsmith import Client, get_current_run_tree, traceable, uuid7
from langsmith.wrappers import wrap_openai
from openai import OpenAI

script.set_up()
client, langsmith = wrap_openai(OpenAI()), Client()


@traceable(run_type="retriever")
def search(question):
    return [{"page_content": text, "type": "Document"} for text in script.DOCUMENTS]


@traceable(run_type="tool")
def find_order(n):
    run = get_current_run_tree()
    langsmith.create_feedback(run.id, "useful", score=1)
    langsmith.create_feedback(run.id, "quick", score=1, trace_id=run.trace_id)
    return script.find_order(n)


@traceable(client=langsmith, tags=["beta"], metadata={"session_id": "s1", "user_id": "u1", "plan": "pro"})
def support(question):
    search(question)
    return script.converse(client.chat.completions.create, find_order, question)


def run(question):
    run_id = uuid7()
    script.caught(lambda text: support(text, langsmith_extra={"run_id": run_id}), question)
    langsmith.create_feedback(run_id, "city", score=0.75)
    return run_id.hex


script.make_runs(run)
langsmith.flush()
