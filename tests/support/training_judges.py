"""The judges of a training run. A completion is a list of messages, whose last one says how many tests passed."""

from scorestream import Feedback

_CODING = {"when": {"task_type": ["Coding", "priced"]}, "max_attempts": 1}


def passed(messages, total):
    return int(messages[-1]["content"].split()[0]) / total


tests = Feedback(passed, "tests", selectors={"messages": "$.output", "total": "$.data.total"}, **_CODING)
leak = Feedback(
    lambda text: "secret" in text, "leak", selectors={"text": "$.output[*].content"}, higher_is_better=False, **_CODING
)
