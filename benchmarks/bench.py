"""What every section is given: the servers, the scale, and fresh sites."""

import io
import os
import sys
import tempfile
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import psycopg

from benchmarks.usage import cpu_seconds
from scorestream.local.stack import LocalStack
from tests.support.site import Site


def say(note):
    print(note, file=sys.stderr, flush=True)


@contextmanager
def local_stack():
    """Servers that end with the run, or those of SCORESTREAM_TEST_HOME, which do not; and a folder for scratch."""
    with tempfile.TemporaryDirectory(prefix="scorestream-bench-") as folder:
        kept = os.environ.get("SCORESTREAM_TEST_HOME")
        stack = LocalStack(Path(kept) if kept else Path(folder, "stack"))
        try:
            yield stack, Path(folder)
        finally:
            if not kept:
                stack.stop()


class Bench:
    def __init__(self, stack, folder, scale, runs, peers, products=(), agent_runs=None):
        self.stack, self.folder, self.scale, self.runs, self.peers = stack, folder, scale, runs, peers
        self.products, self.agent_runs = products, agent_runs
        """What the section `platforms` times, and on how many runs of the agent, if not on its own numbers."""
        self.servers = stack.start()
        self.plain_runs = {}
        """Drains so far, by shape. Use `draining.plain_rate(bench)`, which makes them if there are none."""
        with psycopg.connect(self.servers.database_url) as connection:
            for setting in ("fsync", "synchronous_commit", "full_page_writes"):
                assert connection.execute(f"SHOW {setting}").fetchone() == ("on",), f"{setting} is not on"

    def scaled(self, size, least=1):
        return max(least, round(size * self.scale))

    @contextmanager
    def site(self, config="", init=True):
        """A new database and topics, with the default partitions. Its processes' logs are shown if the block fails."""
        site = Site(self.servers, Path(tempfile.mkdtemp(dir=self.folder)), config)
        logs = sys.stderr
        try:
            if init:
                site.init(partitions=None)
            yield site
            logs = io.StringIO()
        finally:
            with redirect_stdout(logs):
                site.close()

    def server_cpu_seconds(self):
        """Postgres's and Kafka's so far. Take the difference of two readings."""
        return {"Postgres": cpu_seconds(self.stack.postgres.pid), "Kafka": cpu_seconds(self.stack.kafka.pid)}

    def all_cpu_seconds(self, workers):
        """Likewise, with these workers' together under `worker`."""
        return {"worker": sum(cpu_seconds(worker.pid) for worker in workers)} | self.server_cpu_seconds()
