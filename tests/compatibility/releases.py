"""The folder of each release, and how its files are read."""

import json
from pathlib import Path

RELEASES = sorted(Path(__file__).parent.glob("v*_*"))
TOKEN = "a-token-that-only-these-dumps-accept"
BY_HTTP = {"trace_urn": "by-http", "task_type": "proof", "output": "answer 999", "output_tokens": 2}
"""From 0.3 on, a dump has the reward of this request."""


def settings_of(release):
    return (release / "settings.toml").read_text()


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_lines(path, values):
    path.write_text("".join(json.dumps(value, separators=(",", ":")) + "\n" for value in values))
