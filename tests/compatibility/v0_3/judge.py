"""Feedbacks, as they are written for 0.3: a gate, and a category over a reading of the conversation."""

from scorestream import Feedback, SkipEval


def grade(answer):
    if not answer.startswith("answer "):
        raise SkipEval("Not an answer.")
    return int(answer.split()[-1]) / 999


def length_of(answer):
    return "short" if len(answer) < 10 else "long"


graded = Feedback(grade, name="graded", selectors={"answer": "$.output"}, if_missing="ignore")
length = Feedback(
    length_of, name="length", selectors={"answer": "@answer"}, categories=["short", "long"], when={"agent": "quiz"}
)
