"""A seeded stream of outcomes and signals that uses every rule, and the settings that go with it."""

import json
import random
import time
import tomllib
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from itertools import count
from typing import NamedTuple

from tests.support.oracle import SOURCES, Rules, time_of

WINDOW_SECONDS = 3
CONFIG = f"""
[scoring]
half_life = "1d"
weights = {{ correctness = 0.5, completeness = 0.3, efficiency = 0.2 }}
infer_retries = "5m"

[rewards]
window = "{WINDOW_SECONDS}s"

[metrics]
stars = {{ scale = [1, 5] }}
toxicity = {{ higher_is_better = false, dimension = "none" }}
verdict = {{ labels = {{ pass = 1, unsure = 0.25, fail = 0 }} }}
coverage = {{ dimension = "completeness" }}
latency = {{ scale = [0, 2000], higher_is_better = false, dimension = "efficiency" }}
"""
RULES = Rules(
    half_life_seconds=86_400,
    weights={"correctness": 0.5, "completeness": 0.3, "efficiency": 0.2},
    infer_retries_seconds=300,
    metrics={
        "stars": {"scale": (1, 5)},
        "toxicity": {"higher_is_better": False, "dimension": "none"},
        "verdict": {"labels": {"pass": 1, "unsure": 0.25, "fail": 0}},
        "coverage": {"dimension": "completeness"},
        "latency": {"scale": (0, 2000), "higher_is_better": False, "dimension": "efficiency"},
    },
)

RUBRICS = """
[rubrics.repair]
gate = "verdict"
vetoes = ["toxicity"]
shares = { stars = 2, USER_RATING = 1, PATH = 3, COMPLAINTS = 1 }
missing = { stars = 0.5 }

[rubrics.lookup]
shares = { OUTCOME = 2, BUDGET = 1, COMPLAINTS = 2, toxicity = 1, undeclared = 1 }
budget = { steps = 4 }
"""
RUBRIC_RULES = replace(RULES, rubrics=tomllib.loads(RUBRICS)["rubrics"])
"""For a site with `CONFIG + RUBRICS`. The task type `default` keeps the mean."""

_DAY_MS = 86_400_000
_ACTIONS = ("search", "read", "plan", "call", "check", "answer")
_PATHS = (["search", "read", "answer"], ["plan", "call", "call", "check", "answer"], ["answer"])
_STATUSES = ("success", "success", "SUCCESS", "partial", "failure", "Failure", "cancelled", "unknown")
_BAD = (
    ("signals", '{{"trace_urn": "{0}", "feedback_source": "USER_RATING", "score": 7}}'),
    ("signals", '{{"trace_urn": "{0}", "feedback_source": "USER_RATING", "score": NaN}}'),
    ("signals", '{{"trace_urn": "{0}", "feedback_source": "USER_RATING", "value": "undeclared"}}'),
    ("signals", '{{"trace_urn": "{0}", "feedback_source": "GOSSIP", "score": 1}}'),
    ("signals", '["{0}"]'),
    ("outcomes", '{{"trace_urn": "{0}"}}'),
    ("outcomes", '{{"trace_urn": "urn:x:trace:acme:{0}", "tenant_id": "other", "status": "success"}}'),
    ("outcomes", '{{"trace_urn": "{0}\\u0000", "status": "success"}}'),
    ("outcomes", '{{"trace_urn": "{0}", "status": "succ'),
    ("outcomes", "\xff\xfe{0}"),
)


def grade(output):
    """A judge's result, from 0 to 1, for an outcome's `output`."""
    return int(output.split()[-1]) / 999


GRADED_RULES = replace(RULES, judges={"graded": lambda outcome: grade(outcome["output"])})
"""For a site that runs `grade` as the evaluation `graded`."""


class Message(NamedTuple):
    topic: str
    payload: bytes
    event: dict | None
    """None for a bad message."""
    episode: int | None = None
    """No event moves a trace of another episode."""


class Stream:
    """Each call gives new traces. Only the day that times count back from is not fixed by the seed."""

    def __init__(self, seed, today=None):
        self.random, self._numbers = random.Random(seed), count()
        self._revised = set()
        self._today_ms = int((today.timestamp() if today else time.time()) * 1000) // _DAY_MS * _DAY_MS

    def take(self, episodes, duplicated=0.1, bad=0.01):
        """The messages of some episodes, about 15 each, shuffled, with these shares of repeats and bad messages."""
        messages = [message for _ in range(episodes) for message in self._episode()]
        messages += [message for message in messages if self.random.random() < duplicated]
        messages += self.bad(sum(self.random.random() < bad for _ in messages))
        self.random.shuffle(messages)
        return messages

    def bad(self, how_many):
        return [
            Message(topic, text.format(f"bad-{next(self._numbers)}").encode("latin-1"), None)
            for topic, text in self.random.choices(_BAD, k=how_many)
        ]

    def revised(self, messages):
        """A newer version of each of these that can have one: another outcome, or a retraction.

        A message gets one only, however often it is repeated, since a second would have the same time as the first.
        """
        newer = []
        for topic, payload, event, episode in messages:
            if event is None or payload in self._revised:
                continue
            self._revised.add(payload)
            if topic == "outcomes":
                change = {"status": self.random.choice(_STATUSES), "output": f"answer {self.random.randrange(1000)}"}
                change |= self._some(0.5, retry_of=None, used_traces=None, session_id=None)
            elif "id" in event:
                change = {"retracted": True}
            else:
                continue
            event = event | change | self._stamp(round(time_of(event) * 1000) + 7 * 500_000)
            newer.append(Message(topic, json.dumps(event).encode(), event, episode))
        return newer

    def _episode(self):
        number, tenant = next(self._numbers), self.random.choice(("acme", "acme", "default", "zoë", "archive"))
        days_ago = self.random.uniform(30, 3000) if self._odds(1 if tenant == "archive" else 0.1) else 0
        began_ms = self._today_ms - int((days_ago + self.random.uniform(2, 5)) * _DAY_MS)
        urns = [
            f"urn:test:trace:{tenant}:{number}-{n}" if self._odds(0.5) else f"run {number}-{n}"
            for n in range(self.random.randint(1, 5))
        ]
        # Distinct times, since a hash breaks ties. Some gaps between outcomes are within `infer_retries`.
        outcome_times = iter(self.random.sample(range(began_ms, began_ms + 900_000, 7), 20))
        signal_times = iter(self.random.sample(range(began_ms, began_ms + _DAY_MS), 200))
        for urn in urns:
            trace = {"trace_urn": urn}
            if not (urn.startswith("urn:") or tenant == "default") or self._odds(0.3):
                trace["tenant_id"] = tenant
            history = self._some(0.05, backfill=True)
            events = [
                ("outcomes", self._outcome(number, urn, urns) | history | self._stamp(next(outcome_times)))
                for _ in range(self.random.choice((0, 1, 1, 1, 1, 1, 2, 3)))
            ]
            for n in range(self.random.choice((0, 1, 2, 3, 4, 6))):
                events += [("signals", signal) for signal in self._versions(f"{number}-{n}", signal_times)]
            for topic, event in events:
                yield Message(topic, json.dumps(trace | event).encode(), trace | event, number)

    def _odds(self, chance):
        return self.random.random() < chance

    def _some(self, chance, **fields):
        return fields if self._odds(chance) else {}

    def _stamp(self, at_ms):
        at = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=at_ms)
        zoned, bare = at.astimezone(timezone(timedelta(hours=-7))), at.replace(tzinfo=None)
        return {"timestamp": self.random.choice((at_ms, at_ms / 1000, *(t.isoformat() for t in (at, zoned, bare))))}

    def _outcome(self, number, urn, urns):
        pick = self.random.choice
        others = [other for other in urns if other != urn] + [f"run {number}-unseen"]
        outcome = {
            "status": pick(_STATUSES),
            "output": f"answer {self.random.randrange(1000)}",
            **self._some(0.9, agent=pick(("planner", "coder", "critic"))),
            **self._some(0.7, variant=pick("ab")),
            **self._some(0.5, task_type=pick(("lookup", "repair"))),
            **self._some(0.3, group_id=f"group {number}", policy_version=pick(("v1", "v2", None))),
            **self._some(0.7, session_id=f"session {number}", input=pick(("Why?", "Why?", {"ask": "how"}, ""))),
            **self._some(0.15, retry_of=pick(others)),
            **self._some(0.2, used_traces=self.random.choices(others, k=2)),
            **self._some(0.1, reward_window_seconds=pick((0, 1))),
        }
        if self._odds(0.75):
            outcome["expected_steps"] = pick(_PATHS)
            outcome |= self._some(0.9, steps=self.random.choices(_ACTIONS, k=self.random.randint(0, 9)))
            outcome |= self._some(0.15, step_count=self.random.randint(0, 20))
            outcome |= self._some(0.1, pattern_id=f"path of {len(outcome['expected_steps'])}")
        return outcome

    def _versions(self, name, times):
        """One identity: a signal, and perhaps its replacements and retractions."""
        source = self.random.choice([*SOURCES, *["USER_RATING"] * 6, *["EVALUATOR"] * 3])
        fixed = {"feedback_source": source.lower() if self._odds(0.1) else source}
        if SOURCES[source][2] is None:
            fixed |= self._some(0.6, metric=self.random.choice([*RULES.metrics, "undeclared"]))
        vote = source == "USER_RATING" and self._odds(0.7)
        if vote or (source != "USER_RATING" and self._odds(0.2)):
            fixed["actor_urn"] = f"urn:test:user:{self.random.randrange(3)}"
        if not vote:
            fixed |= self._some(0.7, id=f"signal {name}")
        for _ in range(self.random.choice((1, 1, 1, 2, 3))):
            years_earlier = self.random.randint(1, 8) if self._odds(0.07) else 0
            at_ms = next(times) - years_earlier * 365 * _DAY_MS
            version = fixed | self._some(0.5 * vote, id=f"vote {next(self._numbers)}")
            retracted = (vote or "id" in fixed) and self._odds(0.15)
            if retracted:
                yield version | {"retracted": True} | self._stamp(at_ms)
            if not retracted or self._odds(0.3):
                yield version | self._reading(source, fixed.get("metric")) | self._stamp(at_ms)

    def _reading(self, source, metric):
        low, high, default, _ = SOURCES[source]
        reading = self._some(0.4, confidence=self.random.choice((0, 0.1, 0.5, 0.9, self.random.random())))
        reading |= self._some(0.1, comment="Très bien", metadata={"page": 3})
        if default is not None or self._odds(0.4):
            return reading | self._some(1 if default is None else 0.5, score=self.random.uniform(low, high))
        rules = RULES.metrics.get(metric, {})
        values = [
            {"value": self.random.choice((True, False, "up", "down", *rules.get("labels", ())))},
            {"value": self.random.uniform(*rules.get("scale", (0, 1)))} | ({} if rules else {"scale": [0, 1]}),
            {"value": self.random.randint(0, 10), "scale": [0, 10]},
        ]
        return reading | self.random.choice(values)
