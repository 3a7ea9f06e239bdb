"""What the demo runs on: the local stack, a database and topics of its own, and child processes."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from scorestream.local.stack import LocalStack
from scorestream.postgres.connection import translated
from scorestream.upkeep.initialise import initialise
from scorestream_client.errors import ScorestreamError
from scorestream_client.local_stack import Addresses
from scorestream_client.settings import load_settings

_DATABASE = "scorestream_demo"
_CONFIG = """\
[rewards]
window = "10s"

[metrics.helpfulness]
scale = [1, 5]

[alerts.slide]
drop = 0.2
window = "12h"

[metrics.correct]
dimension = "none"

[rubrics.write_function]
gate = "tests"

[review]
metrics = ["correct"]

[evaluations]
modules = ["scorestream.demo.judges"]
"""


def variables(home: Path, addresses: Addresses) -> dict[str, str]:
    """The environment that points any command at the demo's data."""
    return {
        "SCORESTREAM_KAFKA": addresses.kafka,
        "SCORESTREAM_DATABASE_URL": urlsplit(addresses.database_url)._replace(path=f"/{_DATABASE}").geturl(),
        "SCORESTREAM_TOPIC_PREFIX": "scorestream-demo.",
        "SCORESTREAM_CONFIG": str(home.absolute() / "demo" / "scorestream.toml"),
    }


class Installation:
    def __init__(self, home: Path, addresses: Addresses, cleanup: ExitStack) -> None:
        self._folder, self._cleanup = home / "demo", cleanup
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._folder.mkdir(exist_ok=True)
        (self._folder / "scorestream.toml").write_text(_CONFIG)
        # The user's variables are dropped, so that the demo neither reads nor changes a real installation.
        for name in [name for name in os.environ if name.startswith("SCORESTREAM_")]:
            del os.environ[name]
        os.environ.update(variables(home, addresses))
        self.settings = load_settings()
        with (
            translated(),
            psycopg.connect(addresses.database_url, autocommit=True) as connection,
            suppress(psycopg.errors.DuplicateDatabase),
        ):
            connection.execute(f"CREATE DATABASE {_DATABASE}")
        initialise(self.settings, partitions=2)

    def start(self, command: str, *options: str) -> None:
        with (self._folder / f"{command}.log").open("wb") as log:
            child = self._children[command] = subprocess.Popen(
                [sys.executable, "-m", "scorestream", command, *options],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C reaches only the demo, which stops its children in order.
            )
        self._cleanup.callback(_end, child)

    def address_of(self, command: str) -> str:
        """Blocks until the child has logged where it listens."""
        while not (found := re.search(r"http://127\.0\.0\.1:\d+", self._log(command))):
            self.check()
            time.sleep(0.1)
        return found[0]

    def check(self) -> None:
        """Raises ScorestreamError if a child has ended."""
        for command, child in self._children.items():
            if child.poll() is not None:
                last = self._log(command).strip().rpartition("\n")[2]
                raise ScorestreamError(f"The demo's `{command}` ended ({last}): see {self._folder / command}.log.")

    def _log(self, command: str) -> str:
        return (self._folder / f"{command}.log").read_text(errors="replace")


def _end(child: "subprocess.Popen[bytes]") -> None:
    child.terminate()
    try:
        child.wait(30)
    except subprocess.TimeoutExpired:
        child.kill()


@contextmanager
def installed(home: Path) -> Iterator[Installation]:
    """Set the demo up, and on exit stop what it started. A server that was already running is left running."""
    stack = LocalStack(home)
    with ExitStack() as cleanup:
        for server in (stack.kafka, stack.postgres):
            if server.pid is None:
                cleanup.callback(server.stop)
        yield Installation(home, stack.start(), cleanup)
