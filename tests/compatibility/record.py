"""Write this release's names, example messages and database dump: `python -m tests.compatibility.record`."""

import json
import re
import subprocess
import sys
import tomllib
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.bench import local_stack
from scorestream.local.postgres import find_programs
from scorestream_schemas.export import MODELS
from tests.compatibility.releases import BY_HTTP, TOKEN, settings_of, write_lines
from tests.compatibility.rows import public_rows
from tests.compatibility.surface import surface
from tests.support import spans
from tests.support.checker import settle
from tests.support.examples import read_examples
from tests.support.reviewing import vote
from tests.support.serving import client_of, make_key
from tests.support.site import Site
from tests.support.stream import Stream

ROOT = Path(__file__).parents[2]
DAY = datetime(2025, 6, 1, tzinfo=UTC)
# Comments name the machine's build of Postgres, and the other two are unknown to older ones.
_NOT_PORTABLE = re.compile(r"^(--.*|\\(un)?restrict .*|SET transaction_timeout.*)\n+", re.MULTILINE)


def examples():
    for topic in MODELS:
        yield from ((topic, each["message"]) for each in read_examples(topic, "valid"))


def extra(urn, **fields):
    return "outcomes", {"tenant_id": "extra", "trace_urn": urn, "status": "success", "timestamp": str(DAY)} | fields


def fill(site):
    """Returns what was sent. The tenant `extra` has what the oracle does not cover."""
    sent = []

    def send(*pairs):
        for topic, event in pairs:
            site.send(topic, event)
        sent.extend(pairs)
        site.wait()

    worker = site.start("worker")
    send(*((message.topic, message.event) for message in Stream(3, DAY).take(7, duplicated=0, bad=0)))
    send(*(extra(f"path-{number}", steps=["find", "refund"]) for number in range(5)), extra("erased"))
    send(extra("mined", steps=["find", "ask", "ask", "refund"], group_id="rollouts"))
    send(*additions(), *offline_and_priced())
    label_and_score(site)
    settle(site)
    assert site.sql("SELECT 1 FROM traces WHERE trace_urn = 'mined' AND kept IS NOT NULL")
    expire(site)
    site.run("erase", "--trace", "erased", "--tenant", "extra", "--yes")
    site.run("keys", "create", "--role", "read", "--tenant", "extra", "--token-file", "-", input=TOKEN)
    assert worker.stop() == 0
    worker = site.start("worker", "--no-evaluations")
    send(extra("unfinished", output="answer 0"))
    assert worker.stop() == 0
    # `keep` in [spans] has a limit, and the dump must hold its spans in any year.
    site.sql("UPDATE span_traces SET due_at = '9000-01-01Z'")
    return sent


def additions():
    """A rubric's trace, spans under a published outcome, a kept record, sessions' signals, and traces to expire."""
    yield extra("proof", agent="solver", task_type="proof", output="answer 999", output_tokens=4, tags={"plan": "pro"})
    yield "spans", json.loads(spans.otlp_json(spans.request(spans.of_tenant("extra", spans.run()))))
    yield extra(spans.TRACE)
    yield "signals", vote("extra", "mined", None, None, actor="voter") | {"score": 1, "timestamp": str(DAY)}
    yield extra("turn-1", session_id="chat")
    for session, actor in (("chat", "guest"), ("silent", "early")):
        rating = {"feedback_source": "USER_RATING", "value": True, "timestamp": "2025-06-01T00:02:00Z"}
        yield "signals", {"tenant_id": "extra", "session_id": session, "actor_urn": actor} | rating
    for urn, year in (("expired", 2019), ("textless", 2021)):
        yield extra(urn, agent="ancient", input=f"Asked in {year}", timestamp=f"{year}-01-01T00:00:00Z", backfill=True)


def offline_and_priced():
    """A run of two steps, a crash with a priced call and a category, and a trace for a ready-made judge."""
    for number, answer in enumerate((999, 0, 999, 999)):
        step = {"offline_run": "run", "policy_version": str(number // 2), "group_id": f"group-{number // 2}"}
        yield extra(f"rollout-{number}", agent="policy", task_type="proof", output=f"answer {answer}", **step)
    call = {"model": "our-model", "input_tokens": 1000, "output_tokens": 1000}
    yield extra("crashed", status="failure", model_calls=[call], error={"type": "TimeoutError", "message": "Late."})
    yield "signals", vote("extra", "crashed", "kind", "loop", actor="sorter") | {"timestamp": str(DAY)}
    yield extra("asked", agent="quiz", input="2 + 2?", output="4", data={"expected": 4})


def label_and_score(site):
    """A label from the random queue, two of Langfuse's scores, of which one stays raw, and a reward by HTTP."""
    server = site.start("serve", "--port", 0)
    with client_of(server, make_key(site, "review", "extra", "reviewer")) as api:
        route = "/v1/tenants/extra/review"
        drawn = api.get(route, params={"queue": "random", "agent": "solver"}).json()["trace"]["trace_urn"]
        api.post(route, json={"trace_urn": drawn, "labels": {"correct": "yes"}}).raise_for_status()
    with client_of(server, make_key(site, "write", "extra")) as api:
        scores = [
            {"id": name, "name": name, "traceId": spans.TRACE, "value": 4} for name in ("helpfulness", "undeclared")
        ]
        api.post("/api/public/scores", json=scores).raise_for_status()
        api.post("/v1/tenants/extra/rewards", json=[BY_HTTP]).raise_for_status()
    server.stop()


def expire(site):
    """Prunes to 2020 for traces and to 2022 for text. The periods are then turned off, so the horizons never move."""
    settings = site.config.read_text()
    traces, payloads = ((datetime.now(UTC) - datetime(year, 1, 1, tzinfo=UTC)).days for year in (2020, 2022))
    site.config.write_text(f'{settings}[retention.tenants.extra]\ntraces = "{traces}d"\npayloads = "{payloads}d"\n')
    site.init(1)
    site.run("prune", "--yes")
    site.config.write_text(f"{settings}[retention]\n")
    site.init(1)


def dump(site):
    command = [find_programs() / "pg_dump", "--no-owner", "--no-privileges", site.database_url]
    text = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    if paths := [path for path in map(str, (ROOT, site.folder, sys.prefix)) if path in text]:
        sys.exit(f"The dump holds a path of this machine: {paths[0]}")
    return _NOT_PORTABLE.sub("", text).replace(site.prefix, "scorestream.")


def folder_of(version):
    """Exits if the folder was recorded from another version, or is not ready to be recorded."""
    release = Path(__file__).with_name("v{}_{}".format(*version.split(".")))
    stamp = release / "version.txt"
    if (release / "dump.sql").exists() and (not stamp.exists() or stamp.read_text().strip() != version):
        sys.exit(f"{release.name} was not recorded from {version}, and a published release's folder does not change.")
    if not (release / "settings.toml").exists():
        sys.exit(f"{release.name} has no settings.toml. See docs/compatibility.md.")
    return release


def main():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    release = folder_of(version)
    with local_stack() as (stack, folder), closing(Site(stack.start(), folder, settings_of(release))) as site:
        site.init(1)
        sent = fill(site)
        dumped = dump(site)
        (release / "version.txt").write_text(f"{version}\n")
        (release / "surface.txt").write_text("".join(f"{line}\n" for line in sorted(surface(site))))
        (release / "dump.sql").write_text(dumped)
        write_lines(release / "examples.jsonl", examples())
        write_lines(release / "events.jsonl", sent)
        write_lines(release / "rows.jsonl", ((view, row) for view, rows in public_rows(site).items() for row in rows))


if __name__ == "__main__":
    main()
