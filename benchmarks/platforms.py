"""scorestream, MLflow and Phoenix behind one interface: how each is started, is sent scores, and shows what it has."""

import os
import shutil
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from typing import ClassVar, NamedTuple

import orjson
import psutil

from benchmarks.chat_runs import INPUT_TOKENS, SPANS_IN_A_RUN, TOOL_CALLS
from benchmarks.draining import await_group, await_scored, await_true, message_count
from benchmarks.peers import PROGRAMS
from benchmarks.sockets import listening_ports, require_loopback, sockets
from benchmarks.usage import cpu_seconds, family
from tests.support.environments import python_of
from tests.support.site import Process

_IDLE_SHARE = 0.1
"""A server has finished starting once it takes less than this share of a core."""


class Score(NamedTuple):
    trace_id: str
    name: str
    value: float
    """From 0 to 1."""
    comment: str
    rater: str | None
    """None for a judge's score."""


class Platform:
    """One product on a new database. A subclass has `start`, `check_runs`, and the SQL that counts what has arrived."""

    name: ClassVar[str]
    runs: ClassVar[int] = 5_000
    otlp_headers: ClassVar[dict[str, str]] = {}
    scores_path: ClassVar[str | None] = None
    """None for a product that takes no scores in lots."""

    def __init__(self, bench, site):
        self.bench, self.site = bench, site
        self.processes = {}
        """By name. The first takes the requests."""

    @classmethod
    @contextmanager
    def running(cls, bench):
        with bench.site(init=False) as site:
            platform = cls(bench, site)
            try:
                platform.start()
                platform._await_idle()
                yield platform
                platform._require_loopback()
            finally:
                platform.stop()

    @property
    def pids(self):
        """Of all that the product needs, by name."""
        return {name: process.pid for name, process in self.processes.items()} | {
            "Postgres": self.bench.stack.postgres.pid
        }

    def cpu_seconds(self):
        return {name: cpu_seconds(pid) for name, pid in self.pids.items()}

    def connect(self):
        """A connection to the port on which our own child listens."""
        (port,) = listening_ports(self._server.pid)
        connection = HTTPConnection("127.0.0.1", port, timeout=300)
        connection.connect()
        return connection

    def two_connections(self):
        return self.connect(), self.connect()

    def get(self, path):
        connection = self.connect()
        try:
            connection.request("GET", path)
            reply = connection.getresponse()
            body = reply.read()
        finally:
            connection.close()
        assert reply.status == 200, f"{self.name} answered {path} with {reply.status}: {body[:300]}"
        return body

    def stop(self):
        for process in self.processes.values():
            with suppress(psutil.NoSuchProcess):
                for member in family(process.pid):
                    with suppress(psutil.NoSuchProcess):
                        member.kill()

    @property
    def _server(self):
        return next(iter(self.processes.values()))

    def _start_peer(self, *arguments, **env):
        """It inherits no setting of ours, of a proxy or of OpenTelemetry."""
        python = python_of(self.name.lower())
        env |= {"PATH": f"{python.parent}:{os.defpath}", "HOME": self.site.folder, "DO_NOT_TRACK": "true"}
        self.processes["server"] = Process([python, "-I", *arguments], env, self.site.folder / f"{self.name}.log")
        self.site.processes.append(self._server)

    def _await_idle(self):
        def listens():
            self._require_loopback()
            return listening_ports(self._server.pid)

        def is_idle():
            before = sum(cpu_seconds(process.pid) for process in self.processes.values())
            time.sleep(2)
            return sum(cpu_seconds(process.pid) for process in self.processes.values()) - before < 2 * _IDLE_SHARE

        await_true(listens, self.processes.values(), f"{self.name}'s port")
        await_true(is_idle, self.processes.values(), f"the end of {self.name}'s start")
        self._require_loopback()

    def _require_loopback(self):
        for name, pid in self.pids.items():
            require_loopback(f"{self.name}'s {name}", pid)


class Scorestream(Platform):
    name = "scorestream"
    scores_path = "/v1/tenants/default/signals"
    count_spans = f"SELECT count(*) * {SPANS_IN_A_RUN} FROM scorestream.trace_scores WHERE status IS NOT NULL"
    count_scores = "SELECT sum(feedback_count) FROM scorestream.trace_scores"

    def start(self):
        self.site.init(partitions=None)
        self.processes = {command: self.site.start(command, "--port", 0) for command in ("serve", "worker")}
        await_group(self.site, [self.processes["worker"]])

    @property
    def pids(self):
        return super().pids | {"Kafka": self.bench.stack.kafka.pid}

    def check_runs(self, runs):
        """Each run was scored once, and whole, so the clock did not stop at a provisional score."""
        await_scored(self.site, self.processes.values())
        assert message_count(self.site, "dead-letters") == 0
        assert message_count(self.site, "outcomes") == len(runs.trace_ids), "a run was joined twice"
        whole = self.site.sql(
            """SELECT trace_urn FROM outcomes o JOIN trace_scores USING (tenant_id, trace_urn)
               WHERE o.step_count = %s AND o.input_tokens = %s AND o.output IS NOT NULL""",
            TOOL_CALLS,
            (TOOL_CALLS + 1) * INPUT_TOKENS,
        )
        assert {row["trace_urn"] for row in whole} == set(runs.trace_ids), f"only {len(whole)} runs are whole"
        trace = orjson.loads(self.get(f"/v1/tenants/default/trace?urn={runs.trace_ids[-1]}"))
        assert len(trace["outcome"]["step_details"]) == TOOL_CALLS

    def scores_body(self, scores):
        return [
            {"trace_urn": score.trace_id, "metric": score.name, "value": score.value, "scale": [0, 1]}
            | {"comment": score.comment}
            | ({"feedback_source": "USER_RATING", "actor_urn": score.rater} if score.rater else {})
            | ({} if score.rater else {"feedback_source": "EVALUATOR", "id": score.name})
            for score in scores
        ]

    def stored_scores(self):
        """As each trace's live score has them."""
        rows = self.site.sql("SELECT trace_urn, metrics FROM trace_scores WHERE composite IS NOT NULL")
        return {(row["trace_urn"], name): (score + 1) / 2 for row in rows for name, score in row["metrics"].items()}


class MLflow(Platform):
    name = "MLflow"
    otlp_headers: ClassVar = {"x-mlflow-experiment-id": "0"}
    count_spans = "SELECT count(*) FROM public.spans"

    def start(self):
        self._start_peer(
            *("-m", "mlflow", "server", "--host", "127.0.0.1", "--port", "0", "--workers", "2"),
            *("--backend-store-uri", self.site.database_url.replace("postgresql:", "postgresql+psycopg2:", 1)),
            *("--artifacts-destination", self.site.folder / "artifacts"),
            MLFLOW_DISABLE_TELEMETRY="true",
            MLFLOW_MODEL_CATALOG_URI="",  # Otherwise it downloads models' prices.
        )

    def two_connections(self):
        """One to each worker. Left to chance, both may reach the same."""
        first = self.connect()
        for _ in range(200):
            second = self.connect()
            if self._worker_of(first) != self._worker_of(second):
                return first, second
            second.close()
        raise AssertionError("only one of MLflow's workers takes connections")

    def _worker_of(self, connection):
        connection.request("GET", "/health")
        connection.getresponse().read()
        ours = connection.sock.getsockname()
        return next(pid for pid, socket in sockets(self._server.pid) if socket.raddr == ours)

    def check_runs(self, runs):
        rows = self.site.sql("SELECT trace_id, count(*) FROM public.spans GROUP BY trace_id")
        assert {row["trace_id"]: row["count"] for row in rows} == {
            f"tr-{one}": SPANS_IN_A_RUN for one in runs.trace_ids
        }
        found = orjson.loads(self.get(f"/api/3.0/mlflow/traces/get?trace_id=tr-{runs.trace_ids[-1]}"))
        assert len(found["trace"]["spans"]) == SPANS_IN_A_RUN

    def stop(self):
        """MLflow never removes the folder of its job queue, which is in shared memory."""
        queues = set()
        with suppress(psutil.NoSuchProcess):
            for process in self.processes.values():
                queues = {child.environ().get("_MLFLOW_HUEY_STORAGE_PATH") for child in family(process.pid)}
        super().stop()
        for folder in filter(None, queues):
            shutil.rmtree(folder, ignore_errors=True)


class Phoenix(Platform):
    name = "Phoenix"
    runs = 1_000
    scores_path = "/v1/trace_annotations"
    count_spans = "SELECT count(*) FROM public.spans"
    count_scores = "SELECT count(*) FROM public.trace_annotations"

    def start(self):
        self._start_peer(
            *(PROGRAMS / "phoenix_server.py", "serve"),
            PHOENIX_HOST="127.0.0.1",
            PHOENIX_PORT="0",
            PHOENIX_SQL_DATABASE_URL=self.site.database_url,
            PHOENIX_WORKING_DIR=self.site.folder / "phoenix",
            PHOENIX_TELEMETRY_ENABLED="false",
            PHOENIX_ALLOW_EXTERNAL_RESOURCES="false",
        )

    def check_runs(self, runs):
        rows = self.site.sql(
            "SELECT trace_id, count(*) FROM public.spans JOIN public.traces t ON t.id = trace_rowid GROUP BY trace_id"
        )
        assert {row["trace_id"]: row["count"] for row in rows} == dict.fromkeys(runs.trace_ids, SPANS_IN_A_RUN)
        found = orjson.loads(self.get(f"/v1/projects/default/spans?trace_id={runs.trace_ids[-1]}"))
        assert len(found["data"]) == SPANS_IN_A_RUN

    def scores_body(self, scores):
        annotations = [
            {"trace_id": score.trace_id, "name": score.name, "identifier": score.rater or ""}
            | {"annotator_kind": "HUMAN" if score.rater else "LLM"}
            | {"result": {"score": score.value, "explanation": score.comment}}
            for score in scores
        ]
        return {"data": annotations}

    def stored_scores(self):
        rows = self.site.sql(
            "SELECT trace_id, name, score FROM public.trace_annotations JOIN public.traces t ON t.id = trace_rowid"
        )
        return {(row["trace_id"], row["name"]): row["score"] for row in rows}


PLATFORMS = {platform.name.lower(): platform for platform in (Scorestream, MLflow, Phoenix)}
