"""Runs to look at: a crash, a long chat with tools, and a session with ratings."""

import json
from datetime import UTC, datetime, timedelta

START = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=1)
SYSTEM = {
    "role": "system",
    "content": "You help the customers of a bicycle shop. Look up an order before you answer. " * 6,
}
TOOLS = ("find_order", "warehouse.inventory.check_availability_by_postcode", "refund")


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def _run(urn, question, tool_calls, history=(), minute=0):
    """A run in which `mini` calls these many tools, one at a time."""
    messages, steps, calls = [SYSTEM, *history, user(question)], [], []
    for n in range(tool_calls):
        name, args = TOOLS[n % 3], {"order": 7 + n, "postcode": "0150"}
        result = {"status": "shipped", "items": [{"sku": f"B-{k}", "count": 1} for k in range(1 + n % 2 * 4)]}
        asked = {"id": f"c{n}", "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
        messages.append(assistant("Let me look that up." if n == 0 else None) | {"tool_calls": [asked]})
        messages.append({"role": "tool", "tool_call_id": f"c{n}", "content": json.dumps(result)})
        timing = {"start_ms": 1_000 * n + 700, "duration_ms": 280}
        steps.append({"id": f"s{n}", "name": name, "args": args, "result": result} | timing)
        usage = {"input_tokens": 400 + 90 * n, "cached_tokens": 256 * (n > 0), "output_tokens": 24, "cost_usd": 2.5e-5}
        calls.append({"id": f"m{n}", "model": "mini", "start_ms": 1_000 * n, "duration_ms": 690} | usage)
    return {
        "trace_urn": urn,
        "status": "success",
        "agent": "support",
        "task_id": "order-status-17",
        "input": question,
        "data": {"messages": messages},
        "step_details": steps,
        "model_calls": calls,
        "steps": [step["name"] for step in steps],
        "duration_ms": 1_000 * tool_calls,
        "timestamp": (START + timedelta(minutes=minute)).isoformat(),
    }


def answered(urn, question, answer, tool_calls=0, **more):
    """`big` writes the answer, for a dollar."""
    run = _run(urn, question, tool_calls, **more)
    run["data"]["messages"].append(assistant(answer))
    usage = {"input_tokens": 2_000, "output_tokens": 180, "cost_usd": 1.0}
    run["model_calls"].append({"id": "m", "model": "big", "start_ms": run["duration_ms"], "duration_ms": 2_100} | usage)
    return run | {"output": answer, "duration_ms": run["duration_ms"] + 2_100}


def crashed(urn, **more):
    run = _run(urn, "Please refund order 7.", 3, **more)
    run["data"]["messages"].pop()
    run["step_details"][-1] |= {"result": None, "error": "PaymentError: the card was <b>declined</b>"}
    error = {"type": "PaymentError", "message": "the card was <b>declined</b>\nwhile refunding order 7"}
    return run | {"status": "failure", "error": error}


def chat():
    return answered("chat", "Where are my orders?", "All have shipped.\n\nThey should come on Friday.", 9)


def session():
    """Its outcomes and its signals."""
    history = [user("Where is order 7?"), assistant("It has shipped.")]
    outcomes = [
        answered("turn-1", "Where is order 7?", "It has shipped.", 1),
        answered("turn-2", "When will it come?", "On Friday.", history=history, minute=1),
        crashed("turn-3", history=[*history, user("When will it come?"), assistant("On Friday.")], minute=2),
    ]
    stars = {"feedback_source": "USER_RATING", "metric": "stars", "scale": [1, 5]}
    signals = [
        stars | {"session_id": "visit", "actor_urn": "ann", "value": 1, "comment": "No refund in the end."},
        stars | {"session_id": "visit", "actor_urn": "bob", "value": 4},
        stars | {"trace_urn": "turn-1", "step_id": "s0", "actor_urn": "cy", "value": 5, "comment": "Right order."},
        {"trace_urn": "turn-1", "feedback_source": "EVALUATOR", "metric": "polite", "score": 0.8},
        *(stars | {"trace_urn": "turn-2", "actor_urn": f"u{n}", "value": 3, "comment": f"Note {n}"} for n in range(12)),
    ]
    return [outcome | {"session_id": "visit"} for outcome in outcomes], signals
