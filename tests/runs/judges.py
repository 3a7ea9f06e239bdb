"""Judges that read their verdicts from an outcome's `data`."""

import time
from pathlib import Path

from scorestream import Feedback


def stated(verdict):
    if verdict == "crash":
        raise ValueError("The judge crashed.")
    return verdict


def once_it_exists(path):
    while not Path(path).exists():
        time.sleep(0.02)
    return 1.0


_CODING = {"task_type": "coding"}
tests = Feedback(stated, name="tests", selectors={"verdict": "$.data.tests"}, when=_CODING)
hidden = Feedback(stated, name="hidden", selectors={"verdict": "$.data.hidden"}, when=_CODING, confidence=0)
slow = Feedback(
    once_it_exists, name="slow", selectors={"path": "$.data.path"}, when={"task_type": "slow"}, confidence=0
)
