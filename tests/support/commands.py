"""Calls a `scorestream` command in this process, which spares the start of an interpreter."""

import logging
import os
import signal
import sys
import tempfile
import threading
from contextlib import ExitStack, contextmanager
from subprocess import CompletedProcess
from unittest.mock import patch

from scorestream.cli.main import main

_LIBRARIES = ("scorestream", "scorestream_client", "scorestream_schemas")


def call_command(arguments, env, input):
    """The command gets its own environment and standard streams, so no other thread may print or call one meanwhile."""
    assert threading.current_thread() is threading.main_thread(), "use Site.execute in a thread"
    with ExitStack() as stack:
        streams = {
            name: stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", newline=""))
            for name in ("stdin", "stdout", "stderr")
        }
        streams["stdin"].write(input)
        streams["stdin"].seek(0)
        with (
            patch.multiple(sys, argv=["scorestream", *arguments], **streams),
            patch.dict(os.environ, env, clear=True),
            patch.object(logging.root, "handlers", []),
            patch.object(sys, "path", [*env.get("PYTHONPATH", "").split(os.pathsep), *sys.path]),
            _process_restored(),
        ):
            status = _exit_status()
        streams["stdout"].seek(0)
        streams["stderr"].seek(0)
        return CompletedProcess(arguments, status, streams["stdout"].read(), streams["stderr"].read())


def _exit_status():
    try:
        main()
    except SystemExit as ended:
        return ended.code or 0
    return 0


@contextmanager
def _process_restored():
    """Puts back the handler of SIGTERM, and forgets the modules of judges that the command imported."""
    handler, modules = signal.getsignal(signal.SIGTERM), set(sys.modules)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, handler)
        for name in sys.modules.keys() - modules:
            file = getattr(sys.modules[name], "__file__", None)
            if file and not file.startswith((sys.prefix, sys.base_prefix)) and name.split(".")[0] not in _LIBRARIES:
                del sys.modules[name]
