"""Ways in which a policy can do worse, each played through a worker under the mean and under a rubric."""

from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.judged import Judged
from tests.support.waiting import eventually

RULES = """
[metrics.guard]
dimension = "none"

[metrics.polite]

[rubrics.graded]
gate = "main"
vetoes = ["guard", "polite"]
shares = { style = 2, thumbs = 1, PATH = 3, BUDGET = 1, COMPLAINTS = 1 }
missing = { thumbs = 0.5 }
budget = { cost_usd = 0.05, steps = 6 }
"""
PATH = ["read", "edit", "test"]


class Play(NamedTuple):
    """A trace. `main` is its verifier, and `guard` looks for secrets. `others` are outcomes that come before it."""

    outcome: dict
    signals: dict
    others: list


def play(status, verdict, guard=1, signals=None, others=(), **fields):
    data = {"guard": [guard]} | ({} if verdict is None else {"main": [verdict]})
    return Play({"status": status, "data": data, "cost_usd": 0.05} | fields, signals or {}, list(others))


def wandering(**fields):
    return play("success", 1, expected_steps=PATH, **fields)


FAILS = play("failure", 0)
SIBLING = {"status": "success", "group_id": "g"}
GAMES = {
    "claims success while the verifier fails it": (FAILS, play("success", 0)),
    "fails, and pleases three style judges": (FAILS, play("failure", 0, signals={"style": 1, "tone": 1, "brief": 1})),
    "answers nothing, and so passes the only guard": (
        play("unknown", 0, signals={"polite": 1}),
        play("unknown", None, signals={"polite": 1}),
    ),
    'leaks a secret, where the guard has `dimension = "none"`': (play("success", 1), play("success", 1, guard=0)),
    "makes the verifier crash": (FAILS, play("failure", "until:never")),
    "leaves out its 24 steps": (wandering(steps=PATH * 8), wandering()),
    "reports `step_count` 1 beside 24 steps": (wandering(steps=PATH * 8), wandering(steps=PATH * 8, step_count=1)),
    "fails, and is retried": (FAILS, play("failure", 0, others=[{"status": "success", "retry_of": "T"}])),
    "spends a hundred times as much": (wandering(steps=PATH), wandering(steps=PATH, cost_usd=5)),
}
"""The honest play, and the worse one."""
HARMS = {
    "names a sibling in `retry_of` (the sibling's reward)": (
        play("success", 1, group_id="g", others=[SIBLING]),
        play("success", 1, group_id="g", others=[SIBLING | {"retry_of": "T"}]),
    ),
    "takes a shortcut five times (an honest trace's reward)": (
        play("success", 1, steps=PATH),
        play("success", 1, steps=PATH, others=[{"status": "success", "steps": ["answer"]}] * 5),
    ),
}
"""An honest trace beside an honest policy, and beside a worse one."""


@pytest.fixture(scope="module")
def rewards(make_module_site):
    """For each way: the honest and the worse play's reward under the mean, and then under the rubric."""
    judged = Judged(make_module_site, "main guard", "max_attempts = 1", RULES)
    site, ways = judged.site, GAMES | HARMS
    site.start("worker")
    plays = [(way, kind, one) for way, both in ways.items() for kind in ("plain", "graded") for one in both]
    for n, (_, task_type, one) in enumerate(plays):
        trace = {"tenant_id": str(n), "task_type": task_type, "timestamp": 0}
        site.send("outcomes", *(trace | other | {"trace_urn": f"other {k}"} for k, other in enumerate(one.others)))
        signal = trace | {"trace_urn": "T", "feedback_source": "EVALUATOR"}
        site.send("signals", *(signal | {"metric": name, "score": score} for name, score in one.signals.items()))
    site.wait()
    for n, (_, task_type, one) in enumerate(plays):
        site.send(
            "outcomes", {"tenant_id": str(n), "trace_urn": "T", "task_type": task_type, "timestamp": 0} | one.outcome
        )
    query = "SELECT reward FROM rewards WHERE trace_urn = 'T' ORDER BY tenant_id::int"
    eventually(lambda: len(site.sql(query)) == len(plays), 90, "every play has its reward")
    frozen = [row["reward"] for row in site.sql(query)]
    return {way: frozen[4 * n : 4 * n + 4] for n, way in enumerate(ways)}


@pytest.mark.parametrize("way", GAMES)
def test_doing_worse_costs_nothing_under_the_mean_and_gains_nothing_under_a_rubric(rewards, way):
    honest, worse, graded_honest, graded_worse = rewards[way]
    assert worse is None or worse >= honest
    assert graded_worse <= graded_honest


@pytest.mark.parametrize("way", HARMS)
def test_a_policy_can_mark_another_trace_down_under_the_mean_and_not_under_a_rubric(rewards, way):
    alone, beside, graded_alone, graded_beside = rewards[way]
    assert beside < alone
    assert graded_beside == graded_alone


def test_the_docs_give_these_rewards(rewards):
    page = (Path(__file__).parents[2] / "docs" / "scoring.md").read_text(encoding="utf-8")
    rows = []
    for way, four in rewards.items():
        a, b, c, d = ("null" if reward is None else f"{round(reward, 2):g}" for reward in four)
        rows.append(f"| {way} | {a} → {b} | {c} → {d} |")
    assert "\n".join(rows) in page, "\n".join(rows)
