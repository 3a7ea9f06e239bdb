"""Each trainer's own calling code gets the rewards of a right and a wrong answer, over HTTP with the thin client."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support import answer_judge
from tests.support.environments import ROOT, python_of
from tests.support.serving import make_key

PROGRAMS = Path(__file__).parent / "programs"
OFFLINE = {"HF_HUB_OFFLINE": "1", "LITELLM_LOCAL_MODEL_COST_MAP": "True", "WANDB_MODE": "disabled"}
ASKED = [{"role": "user", "content": "2 + 2 ="}]


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(answer_judge.CONFIG)
    key = make_key(site, "write", "default")
    site.start("worker", "--port", 0)
    settings = {"URL": site.start("serve", "--port", 0).url, "KEY": key, "TASK_TYPE": "sums", "AGENT": "solver"}
    site.trainers_env = os.environ | OFFLINE | {f"SCORESTREAM_{name}": value for name, value in settings.items()}
    return site


@pytest.mark.timeout(1_200)
@pytest.mark.parametrize(
    ("trainer", "environment", "prompt", "step"),
    [
        ("trl", "torch-trainers", "2 + 2 =", "3"),
        ("verl", "torch-trainers", "2 + 2 =", "3"),
        ("openrlhf", "torch-trainers", "2 + 2 =", None),
        ("swift", "torch-trainers", ASKED, "3"),
        ("verifiers", "verifiers", ASKED, "3"),
        ("art", "art", ASKED, "3"),
    ],
    ids=["trl", "verl", "openrlhf", "swift", "verifiers", "art"],
)
def test_a_trainer_gets_its_rewards_and_logs_the_grade(site, tmp_path, trainer, environment, prompt, step):
    env = site.trainers_env | {"SCORESTREAM_RUN": trainer, "PYTHONPATH": str(ROOT / "client")}
    command = [python_of(environment), PROGRAMS / f"with_{trainer}.py"]
    done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr[-3_000:]
    assert json.loads(done.stdout.splitlines()[-1]) == {"rewards": [1, -0.5], "grade": 0.5}
    rows = site.sql("SELECT * FROM outcomes WHERE offline_run = %s", trainer)
    assert [(row["agent"], row["input"], row["policy_version"]) for row in rows] == [("solver", prompt, step)] * 2
    [group_id] = {row["group_id"] for row in rows}
    assert (group_id is None) == (step is None)
    if trainer == "trl":
        assert sorted(row["data"]["final_state"]["moves"] for row in rows) == [1, 2]
