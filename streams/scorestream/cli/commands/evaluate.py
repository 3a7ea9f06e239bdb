from functools import partial

from scorestream.cli.options import Config, Host, JsonLogs, ProbePort, read_settings
from scorestream_client.errors import SettingsError


def evaluate(
    port: ProbePort = None, host: Host = "127.0.0.1", json_logs: JsonLogs = False, config: Config = None
) -> None:
    """Run only the feedback functions, until stopped. Run as many as your judges can bear."""
    from scorestream.evaluations.running.evaluator import evaluate_loops
    from scorestream.evaluations.running.judges import Judges
    from scorestream.logs import start_logging
    from scorestream.worker.process import run_process

    settings = read_settings()
    if not settings.has_feedbacks:
        raise SettingsError("There is nothing to evaluate: add [judges.NAME], or name modules in [evaluations].")
    judges = Judges(settings, json_logs)
    start_logging(json_logs)
    run_process(settings, None if port is None else (host, port), partial(evaluate_loops, settings, judges))
