"""A Site that starts few interpreters. Benchmarks and the fault matrix use the plain one."""

from tests.support.commands import call_command
from tests.support.forked import Forked
from tests.support.site import Logged, Site, checked
from tests.support.template import migrated_template

_OWN_PROCESS = {"worker", "evaluate", "serve", "demo"}
"""These commands take over their process's logging, signals and exit."""


class _Process(Logged, Forked):
    pass


class QuickSite(Site):
    def __init__(self, servers, folder, config="", migrated=False):
        """The database is empty or, with `migrated`, a copy of one that has every migration and nothing else."""
        super().__init__(servers, folder, config, migrated_template(servers.database_url) if migrated else "template1")

    def run(self, *arguments, status=0, env=None, input=None):
        """Run a command in this process. `execute` starts the real executable."""
        if _OWN_PROCESS & set(arguments[:1]):
            return self.execute(*arguments, status=status, env=env, input=input)
        return checked(call_command(list(map(str, arguments)), self.env | (env or {}), input or ""), status)

    def _process(self, module, arguments, env, log_path):
        if module != "scorestream":
            return super()._process(module, arguments, env, log_path)
        return _Process(arguments, env, log_path)
