import script
from pydantic_ai import Agent, ModelRetry

script.set_up()
agent = Agent("openai-chat:scripted", name="support", instructions=script.SYSTEM)


@agent.tool_plain
def find_order(n: int) -> str:
    try:
        return script.find_order(n)
    except LookupError as error:
        raise ModelRetry(str(error)) from None


script.make_runs(lambda asked: script.in_request(lambda text: agent.run_sync(text, conversation_id="s1"), asked))
