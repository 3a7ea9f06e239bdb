"""A verifier for the trainers' tests. It passes a completion that is exactly the answer, wherever that is put."""

from scorestream import Feedback

CONFIG = f'[evaluations]\nmodules = ["{__name__}"]\n[rubrics.sums]\ngate = "right"\n'


def is_right(output, data):
    said = output if isinstance(output, str) else output[-1]["content"]
    return said == next(data[name] for name in ("answer", "ground_truth", "label") if name in data)


right = Feedback(is_right, "right", selectors={"output": "$.output", "data": "$.data"})
