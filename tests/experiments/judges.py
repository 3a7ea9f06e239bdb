"""A judge that reads its grade from the answer, such as "0.5 fair". It takes a small sample of production."""

from scorestream import Feedback
from scorestream.evaluations.errors import WaitEval


def quality(answer):
    if answer == "away":
        raise WaitEval("The provider answered 503.")
    grade, _, words = (answer or "0 nothing").partition(" ")
    return float(grade), {"reasoning": f"It is {words}."}


def researched(steps):
    return "search" in steps


QUALITY = Feedback(quality, selectors={"answer": "@answer"}, sample=0.001, when={"agent": "support"})
RESEARCHED = Feedback(researched, selectors={"steps": "$.steps"}, if_exists="$.steps", when={"agent": "traced"})
