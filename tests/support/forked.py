"""Starts a `scorestream` command by forking a process that has already imported it. That saves a second of CPU."""

import importlib
import multiprocessing
import os
import signal
import subprocess
import sys

_SERVER = multiprocessing.get_context("forkserver")
_SERVER.set_forkserver_preload(["pytest", __name__, "scorestream.worker.loops", "scorestream.web.server"])


class Forked:
    """A background command with its output in a file. It has the methods of Popen that tests use."""

    def __init__(self, arguments, env, log_path):
        self.log_path = log_path
        log_path.write_bytes(b"")
        self._process = _SERVER.Process(target=_run, args=(arguments, env, log_path))
        self._process.start()
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(self.log_path.stem, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)

    def terminate(self):
        self._process.terminate()

    def kill(self):
        self._process.kill()


def _run(arguments, env, log_path):
    with open(log_path, "wb") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["scorestream", *arguments]
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell has a background job ignore it.
    importlib.import_module("scorestream.cli.main").main()
