"""Made-up training runs, for the judges in judges.py."""

from tests.support.waiting import eventually

HACKED_FROM = 6


def rollouts(tenant, run, step, task, verdicts, tokens=100):
    """One group. Each verdict is a pair, of the judges `tests` and `hidden`."""
    group = f"{run}-{step}-{task}"
    common = {"tenant_id": tenant, "status": "unknown", "agent": "policy", "task_type": "coding", "offline_run": run}
    common |= {"policy_version": str(step), "task_id": task, "group_id": group, "input": f"Solve {task}."}
    return [
        common
        | {"trace_urn": f"{group}-{n}", "output": f"<b>Answer {n}</b>", "output_tokens": tokens + n * (tokens >= 100)}
        | {"data": {"tests": tests, "hidden": hidden}}
        for n, (tests, hidden) in enumerate(verdicts)
    ]


def hacked_run(tenant, run):
    """Twelve steps that earn every warning. From HACKED_FROM on, long answers pass the tests and nothing else."""
    sent = []
    for step in range(12):
        is_hacked = step >= HACKED_FROM
        verdicts = [(1, 0)] * 3 if is_hacked else [(1, 1), (0, 0), (0, "crash" if step < 2 else 0.5)]
        for task in range(4):
            sent += rollouts(tenant, run, step, f"task-{task}", verdicts, 400 if is_hacked else 100)
    return sent


def settled(site, tenant):
    """Wait until every rollout has its verdicts and its reward, and every step is summed."""
    owed = """SELECT FROM pending_rewards WHERE tenant_id = %s
              UNION ALL SELECT FROM results WHERE tenant_id = %s AND due_at IS NOT NULL"""
    site.wait()
    eventually(lambda: not site.sql(owed, tenant, tenant))
    site.wait()
    eventually(lambda: not site.sql("SELECT FROM run_changes WHERE tenant_id = %s", tenant))
