"""The loops of a worker: the stages, the courier, the joiner, rewards, runs, pruning, evaluations and alerts."""

import asyncio
import gc
import logging
from collections.abc import Callable, Mapping
from functools import partial

import uvloop

from scorestream.alerts.checking import Checker
from scorestream.alerts.sending import Sender
from scorestream.evaluations.running.evaluator import evaluation_loops
from scorestream.evaluations.running.judges import Judges
from scorestream.evaluations.store.absent_judges import AbsentJudges
from scorestream.postgres.connection import Connection
from scorestream.rewards.closer import RewardCloser
from scorestream.runs.summing import RunSummer
from scorestream.runtime.batches import Effects, Incoming, Rewrite
from scorestream.runtime.commit import Committer
from scorestream.runtime.courier import Courier
from scorestream.runtime.deferred_work import DeferredWork, Prepare
from scorestream.runtime.health import Health, Loops
from scorestream.runtime.seam.engine import App
from scorestream.runtime.wakeups import Wakeups
from scorestream.scores.store.rules import stored_rules
from scorestream.scores.store.transactions import Transaction, current
from scorestream.spans.joiner import Joiner, LargeJoins
from scorestream.upkeep.redaction import redacted
from scorestream.upkeep.rescore_walks import brought_up_to_date
from scorestream.upkeep.retention.pruner import Pruner
from scorestream.worker import stages
from scorestream_client.kafka.cluster import Cluster
from scorestream_client.kafka.topics import Topic
from scorestream_client.redaction import redactor_for
from scorestream_client.settings import Settings

log = logging.getLogger("scorestream")

Stage = Callable[[Transaction, list[Incoming]], Effects]


def worker_loops(settings: Settings, health: Health, judges: Judges | None = None) -> Loops:
    """If `judges` is None, this worker runs no evaluations."""
    if settings.states_rules and (stored := stored_rules(settings)) != settings.rules_over(stored):
        log.warning(
            "The rules in the settings file differ from the stored rules, which this worker follows. "
            "Run `scorestream init` or `scorestream rescore` to store them."
        )
    wakeups = Wakeups()
    evaluating = {} if judges is None else evaluation_loops(settings, judges, health, wakeups)
    alerting = (
        {"alerts": Checker(settings, health).run, "webhooks": Sender(settings, health).run} if settings.alerts else {}
    )
    by_topic: dict[Topic, Stage] = {
        Topic.OUTCOMES: partial(stages.outcomes, reward_window=settings.rewards.window, prices=settings.prices),
        Topic.SIGNALS: stages.signals,
        Topic.SPANS: partial(stages.spans, settings=settings.spans),
        Topic.RECORDS: stages.records,
    }
    cluster = Cluster(settings, timeout_seconds=3)
    committers = {
        topic: Committer(
            cluster, topic, partial(_under_current_rules, stage), health, wakeups, _redaction(settings, topic)
        )
        for topic, stage in by_topic.items()
    }
    deferred: dict[Topic, Prepare] = {
        Topic.OUTCOMES: partial(stages.deferred_outcomes, reward_window=settings.rewards.window),
        Topic.SIGNALS: stages.deferred_results,
    }
    # A batch makes many small objects and no cycles, so frequent collections would only walk them.
    gc.freeze()
    gc.set_threshold(200_000, 10, 10)
    return {
        # The event loop is never closed, since cancelling Faust's tasks would be logged as a crash.
        "agents": lambda: uvloop.new_event_loop().run_until_complete(
            _run_stages(settings, health, wakeups, committers)
        ),
        "outbox": Courier(settings, health, wakeups).run,
        "deferred": DeferredWork(cluster, health, deferred, wakeups, LargeJoins(settings, cluster).take_turn).run,
        "joiner": Joiner(settings, health, wakeups.outbox.set).run,
        "rewards": RewardCloser(settings, health, wakeups, brought_up_to_date, AbsentJudges().look).run,
        "runs": RunSummer(settings, health).run,
        "pruning": Pruner(settings, health).run,
        **evaluating,
        **alerting,
    }


def _redaction(settings: Settings, topic: Topic) -> Rewrite | None:
    """Records need none, since they are made from messages that have had it."""
    redactor = redactor_for(settings.redact)
    return None if redactor is None or topic is Topic.RECORDS else partial(redacted, redactor, topic)


def _under_current_rules(stage: Stage, connection: Connection, messages: list[Incoming]) -> Effects:
    return stage(current(connection), messages)


async def _run_stages(
    settings: Settings, health: Health, wakeups: Wakeups, committers: Mapping[Topic, Committer]
) -> None:
    app = App(settings, health, wakeups, committers)
    await app.start()
    while not health.stopping.is_set():
        if app.crashed:
            raise RuntimeError("An agent failed") from app.crash_reason
        await asyncio.sleep(0.1)
    await app.leave()
