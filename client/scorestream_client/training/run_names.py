"""The name of a training run that was given none. All the processes of one job must find the same."""

import os
import socket
import sys
from datetime import UTC, datetime
from uuid import uuid4

import psutil

from scorestream_client.json_bytes import digest

_SCHEDULERS = ("SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID")


def launchers_id() -> str | None:
    """The id that the job's launcher gave it, if any. The innermost launcher is asked first."""
    if (torchrun := os.environ.get("TORCHELASTIC_RUN_ID", "none")) not in ("", "none"):  # "none" is its default.
        return torchrun
    return _rays_id() or next(filter(None, map(os.environ.get, _SCHEDULERS)), None)


def _rays_id() -> str | None:
    """Every Ray cluster numbers its jobs from 1, so the id has the name of the cluster's session too."""
    ray = sys.modules.get("ray")
    if ray is None or not ray.is_initialized():
        return None
    context = ray.get_runtime_context()
    node = getattr(context.worker, "node", None)  # An older Ray Client, as of `ray.init("ray://...")`, has none.
    return f"{node.session_name}-{context.get_job_id()}" if node else None


def made_up_name() -> str:
    """A new name. Ranks that one launcher started on this machine, as `accelerate launch` does, make up the same."""
    if "LOCAL_RANK" in os.environ and (launcher := psutil.Process().parent()):
        began = datetime.fromtimestamp(launcher.create_time(), UTC)
        mark = digest(f"{socket.gethostname()} {launcher.pid}".encode())
    else:
        began, mark = datetime.now(UTC), uuid4().hex
    return f"run-{began:%Y%m%d-%H%M}-{mark[:8]}"
