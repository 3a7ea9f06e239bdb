"""What the traced programs share: a scripted model on loopback, a tool, and the three runs that each makes.

A program runs in the SDKs' own environment. It is given the lines from the docs in SETUP, and prints its trace ids.
"""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry import trace

SYSTEM = "You track orders."
QUESTIONS = {"good": "Where is order 7?", "recovered": "Where is order 0, or 7?", "crash": "Where is order 8?"}
DOCUMENTS = ["Orders ship from Oslo.", "Returns take 14 days."]
TOOLS = [
    {
        "type": "function",
        "function": {"name": "find_order", "parameters": {"type": "object", "properties": {"n": {"type": "integer"}}}},
    }
]
_refused = []


def _stay_on_loopback(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        _refused.append(arguments[0])
        raise OSError(f"{arguments[0]} is not loopback")


sys.addaudithook(_stay_on_loopback)


def find_order(n: int) -> str:
    """Find an order."""
    if n == 0:
        raise LookupError("no order 0")
    return "Oslo"


def _reply(turns):
    """The model looks up each number in the question. Then it answers, or for order 8 fails."""
    question = next(turn["content"] for turn in turns if turn["role"] == "user")
    left = [int(each) for each in question if each.isdigit()][sum(turn["role"] == "tool" for turn in turns) :]
    if left:
        function = {"name": "find_order", "arguments": json.dumps({"n": left[0]})}
        said = {"content": None, "tool_calls": [{"id": f"call{left[0]}", "type": "function", "function": function}]}
    elif question == QUESTIONS["crash"]:
        return 400, {"error": {"message": "the model broke"}}
    else:
        said = {"content": "In Oslo."}
    choice = {"index": 0, "finish_reason": "tool_calls" if left else "stop", "message": {"role": "assistant"} | said}
    usage = {"prompt_tokens": 10, "completion_tokens": 3, "total_tokens": 13}
    return 200, {
        "id": "r",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [choice],
        "usage": usage,
    }


def _response(items):
    """The same model behind OpenAI's Responses API."""
    status, body = _reply([{"role": "tool"} if "output" in item else {"role": None} | item for item in items])
    if status != 200:
        return status, body
    said = body["choices"][0]["message"]
    output = [
        {"type": "function_call", "call_id": call["id"]} | call["function"] for call in said.get("tool_calls", ())
    ]
    if not output:
        text = {"type": "output_text", "text": said["content"], "annotations": []}
        output = [{"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [text]}]
    usage = {"input_tokens": 10, "output_tokens": 3, "total_tokens": 13}
    rest = {"id": "r", "object": "response", "created_at": 1, "model": "scripted", "status": "completed", "tools": []}
    return 200, rest | {"instructions": SYSTEM, "output": output, "usage": usage}


class _Model(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["content-length"])))
        status, body = _reply(sent["messages"]) if "messages" in sent else _response(sent["input"])
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


def set_up():
    """Start the model, and run the lines from the docs. Returns the names that they define."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ.update(OPENAI_BASE_URL=f"http://127.0.0.1:{server.server_port}/v1", OPENAI_API_KEY="none")
    names = {"__name__": "setup"}
    exec(os.environ["SETUP"], names)
    return names


def converse(complete, tool, question):
    """A hand-written agent loop, which tells the model when the tool fails."""
    turns = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}]
    while True:
        said = complete(model="scripted", messages=turns, tools=TOOLS).choices[0].message
        if not said.tool_calls:
            return said.content
        try:
            result = tool(**json.loads(said.tool_calls[0].function.arguments))
        except LookupError as error:
            result = str(error)
        answered = {"role": "tool", "tool_call_id": said.tool_calls[0].id, "content": result}
        turns = [*turns, said.model_dump(exclude_none=True), answered]


def in_request(run, question):
    """Run as under a web framework, whose span stays OK when the handler catches the agent's error."""
    with trace.get_tracer("web").start_as_current_span("POST /ask", attributes={"http.route": "/ask"}) as root:
        caught(run, question)
    return f"{root.get_span_context().trace_id:032x}"


def caught(run, question):
    try:
        return run(question)
    except Exception as error:
        if "the model broke" not in str(error):
            raise
        return "Sorry."


def make_runs(run):
    """`run` takes a question and returns its trace's id."""
    traces = {name: run(question) for name, question in QUESTIONS.items()}
    assert not _refused, _refused
    print(json.dumps(traces))
