import script
from agents import Agent, Runner, function_tool, set_trace_processors
from openinference.instrumentation import using_attributes

set_trace_processors([])  # The default one sends traces to OpenAI.
script.set_up()
agent = Agent("support", instructions=script.SYSTEM, model="scripted", tools=[function_tool(script.find_order)])


def run(question):
    with using_attributes(session_id="s1", user_id="u1", metadata={"plan": "pro"}, tags=["beta"]):
        Runner.run_sync(agent, question)


script.make_runs(lambda question: script.in_request(run, question))
