"""A `rewards.default` that pays more than a failed gate draws a warning."""

import pytest

from scorestream.scores.rubric import paid_silence
from scorestream_client.rules import Rules
from tests.support.waiting import eventually

WARNING = "rewards.default is 0, but failing the gate of [rubrics.coding] earns -0.5"


@pytest.mark.parametrize(
    ("gate", "default", "warned"), [("tests", -0.49, 1), ("tests", -0.5, 0), ("tests", None, 0), (None, 1, 0)]
)
def test_only_a_default_above_a_failed_gate_is_warned_of(gate, default, warned):
    assert len(paid_silence(Rules(rubrics={"coding": {"gate": gate}}), default)) == warned


def test_the_commands_that_check_rules_and_the_worker_that_pays_it_warn(make_site):
    site = make_site('[rewards]\nwindow = "0s"\ndefault = 0\n[metrics.tests]\n[rubrics.coding]\ngate = "tests"\n')
    worker = site.start("worker", "--port", 0)
    site.send("outcomes", {"trace_urn": "silent", "status": "success", "task_type": "coding"})
    assert WARNING in site.json("rescore", "--dry-run")["warnings"][-1]
    assert WARNING in site.json("init")["warnings"][-1]
    assert "rewards.default" in site.run("doctor", status=None).stdout
    eventually(lambda: WARNING in worker.log, what="the worker warns")
