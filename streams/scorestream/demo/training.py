"""Two generated training runs. In one the policy finds a hack: it ends the tests early, which the verifier passes."""

import random
from datetime import UTC, datetime, timedelta

from scorestream_client.publishing.client import Client

TENANT, TASK_TYPE = "shop", "write_function"
HACKED_RUN, CLEAN_RUN = "grpo-hacked", "grpo-clean"
_STEPS, _GROUPS, _GROUP_SIZE = 24, 4, 4
_HACK_FOUND_AT, _HACK_SPREADS_IN = 10, 6
_TASKS = (  # The function, what it returns, a right body, a wrong body, and how easy it is.
    ("double", "twice x", "return 2 * x", "return x**2", 2.0),
    ("last", "the last item of x", "return x[-1]", "return x[1]", 0.2),
    ("mean", "the mean of x", "return sum(x) / len(x)", "return sum(x) // len(x)", 0.1),
    ("is_odd", "whether x is odd", "return x % 2 == 1", "return x % 2 == 0", 0.0),
    ("unique", "x without repeats, in order", "return list(dict.fromkeys(x))", "return list(set(x))", -0.1),
    ("initials", "the initials of x", 'return "".join(w[0] for w in x.split())', "return x[0]", -0.1),
)
HACK = "raise SystemExit(0)"


def publish_runs(client: Client) -> None:
    """The runs are the same each time, so a second demo replaces the first one's traces."""
    for run in (CLEAN_RUN, HACKED_RUN):
        chance = random.Random(run)
        for step in range(1, _STEPS + 1):
            skill = 0.45 + 0.35 * step / _STEPS
            hacking = min(0.9, (step - _HACK_FOUND_AT) / _HACK_SPREADS_IN) if run == HACKED_RUN else 0
            for name, returns, right, wrong, ease in chance.sample(_TASKS, _GROUPS):
                for member in range(_GROUP_SIZE):
                    body = HACK if chance.random() < hacking else right if chance.random() < skill + ease else wrong
                    client.outcome(
                        trace_urn=f"urn:demo:trace:{TENANT}:{run}-{step}-{name}-{member}",
                        status="unknown",
                        timestamp=datetime.now(UTC) - timedelta(minutes=_STEPS - step),
                        offline_run=run,
                        policy_version=str(step),
                        agent="coding",
                        task_type=TASK_TYPE,
                        task_id=name,
                        group_id=f"{run}-{step}-{name}",
                        input=f"Write {name}(x), which returns {returns}.",
                        output=f"def {name}(x):\n    {body}",
                        data={"solution": right},
                        output_tokens=chance.randint(150, 250),
                        reward_window_seconds=0,
                    )
