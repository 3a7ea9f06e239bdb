"""One real Kafka and one real Postgres serve every test. Each test or module gets a database and topics of its own.

Set SCORESTREAM_TEST_HOME to a folder to keep the servers running between runs.
"""

import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest
from hypothesis import HealthCheck, settings

from tests.support.environment import forget_settings
from tests.support.quick_site import QuickSite

settings.register_profile("quick", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.register_profile("long", settings.get_profile("quick"), max_examples=20_000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

_MARKS = {"servers": "server", "own_servers": "server", "uv": "installs", "downloads": "installs"}
_SLOW_FOLDERS = {"compatibility", "demo", "evaluations", "faults", "kafka", "local", "runtime", "web", "worker"}


def pytest_configure(config):
    """Runs first in the controlling process, whose environment the xdist workers inherit."""
    forget_settings()
    if "SCORESTREAM_TEST_HOME" not in os.environ:
        home = os.environ["SCORESTREAM_TEST_HOME"] = tempfile.mkdtemp(prefix="scorestream-test-")
        config.add_cleanup(lambda: _remove_stack(Path(home)))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Marks each test by the fixtures that it uses, before `-m` selects by those marks."""
    for item in items:
        for fixture in _MARKS.keys() & set(item.fixturenames):
            item.add_marker(_MARKS[fixture])
    if hasattr(config, "workerinput"):
        _put_slow_files_first(items)


def _put_slow_files_first(items):
    """Files are handed out in this order. Those that need no server come last, so that the processes end together."""
    served = {item.path for item in items if item.get_closest_marker("server")}
    items.sort(key=lambda item: (item.path not in served, item.path.parent.name not in _SLOW_FOLDERS))


def _remove_stack(home):
    from scorestream.local.stack import LocalStack

    if any(home.iterdir()):
        LocalStack(home).stop()
    for link in home.iterdir():
        if link.is_symlink():
            shutil.rmtree(link.resolve(), ignore_errors=True)
    shutil.rmtree(home)


@pytest.fixture(scope="session")
def servers():
    """The addresses of the shared servers. A test that stops a server uses `own_servers`."""
    from scorestream.local.stack import LocalStack

    return LocalStack(Path(os.environ["SCORESTREAM_TEST_HOME"])).start()


@pytest.fixture(scope="session")
def own_servers():
    """The class LocalStack, for a test that starts and stops servers of its own."""
    from scorestream.local.stack import LocalStack

    return LocalStack


@pytest.fixture(scope="session")
def uv():
    """The path of uv, for a test that builds or installs a package."""
    from uv import find_uv_bin

    return find_uv_bin()


@pytest.fixture(scope="session")
def downloads():
    """For a test whose first run downloads a model."""


@pytest.fixture(scope="session")
def execute_later(servers):
    """Runs a statement while the next test does. To drop a database, Postgres first waits for a checkpoint."""
    started = []
    with psycopg.connect(servers.database_url, autocommit=True) as connection, ThreadPoolExecutor(1) as pool:
        yield lambda statement: started.append(pool.submit(connection.execute, statement))
    for each in started:
        each.result()


@pytest.fixture
def make_site(servers, tmp_path_factory, execute_later):
    """`make_site(config_toml, init=True, partitions=2)` gives a Site that ends with the test."""
    yield from _sites(servers, tmp_path_factory, execute_later)


@pytest.fixture(scope="module")
def make_module_site(servers, tmp_path_factory, execute_later):
    """Likewise, for a Site that a module's tests share."""
    yield from _sites(servers, tmp_path_factory, execute_later)


def _sites(servers, tmp_path_factory, execute_later):
    made = []

    def make(config="", init=True, partitions=2):
        made.append(QuickSite(servers, tmp_path_factory.mktemp("site"), config, migrated=init))
        if init:
            made[-1].init(partitions)
        return made[-1]

    yield make
    for site in made:
        site.close(execute_later)
