"""Which run a RewardFunction's outcomes belong to."""

import sys
from types import SimpleNamespace

import pytest

from scorestream import RewardFunction, SettingsError
from scorestream_client.settings import Settings


@pytest.fixture
def run_of(monkeypatch):
    def run_of(run_id=None, **variables):
        with monkeypatch.context() as patch:
            for name in ("TORCHELASTIC_RUN_ID", "SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "LOCAL_RANK"):
                patch.delenv(name, raising=False)
            for name, value in variables.items():
                patch.setenv(name, value)
            return RewardFunction(settings=Settings(), run_id=run_id).run_id

    return run_of


def test_a_given_name_comes_before_the_launchers_id_and_is_not_logged(run_of, caplog):
    assert run_of("mine", SCORESTREAM_RUN="set", SLURM_JOB_ID="7") == "mine"
    assert run_of(SCORESTREAM_RUN="set", SLURM_JOB_ID="7") == "set"
    assert run_of(TORCHELASTIC_RUN_ID="abc", SLURM_JOB_ID="7") == "abc"
    assert run_of(TORCHELASTIC_RUN_ID="none", SLURM_JOB_ID="7") == "7"
    assert not caplog.text


def test_rays_job_is_named_with_its_session_and_a_client_that_knows_none_falls_back(run_of, monkeypatch):
    context = SimpleNamespace(worker=SimpleNamespace(node=SimpleNamespace(session_name="s")), get_job_id=lambda: "01")
    ray = SimpleNamespace(is_initialized=lambda: True, get_runtime_context=lambda: context)
    monkeypatch.setitem(sys.modules, "ray", ray)
    assert run_of(SLURM_JOB_ID="7") == "s-01"
    del context.worker.node
    assert run_of(SLURM_JOB_ID="7") == "7"


def test_a_made_up_name_is_new_and_logged(run_of, caplog):
    first, second = run_of(TORCHELASTIC_RUN_ID="none"), run_of()
    assert first != second and first in caplog.text


def test_the_ranks_of_one_launcher_make_up_the_same_name(run_of):
    assert run_of(LOCAL_RANK="0") == run_of(LOCAL_RANK="1")


def test_a_name_that_no_outcome_can_hold_is_refused(run_of):
    with pytest.raises(SettingsError, match="run_id"):
        run_of("x" * 1_000)
