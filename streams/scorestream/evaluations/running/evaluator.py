"""The loop that claims results, hands them to their lanes, renews their leases and stores their verdicts."""

import logging
import time
from collections.abc import Sequence
from functools import partial

from scorestream import monitoring
from scorestream.evaluations.evaluation import Verdict
from scorestream.evaluations.feedback import Feedback
from scorestream.evaluations.judging.workplace import AT_THE_CAP
from scorestream.evaluations.running.judges import Judges
from scorestream.evaluations.running.lane import Job, Lane, Repeatable
from scorestream.evaluations.store import definitions, leases
from scorestream.evaluations.store.leases import Completion, Lease, lease_of
from scorestream.postgres.connection import Link, Row
from scorestream.postgres.database import database
from scorestream.runtime.courier import Courier
from scorestream.runtime.health import Health, Loops
from scorestream.runtime.wakeups import Wakeups
from scorestream.scores.store import transactions
from scorestream_client.settings import Settings
from scorestream_schemas import ResultStatus

log = logging.getLogger("scorestream")

_PART = "evaluations"
_IDLE_SECONDS = 0.2
_GATHER_SECONDS = 0.02  # Rounds pause this long, so that each stores many results.
_RENEW_SECONDS = 5
_GRACE_SECONDS = 8  # A stop waits this long for calls in flight, which are paid for.
_REMIND_SECONDS = 60
_TAKE_UP_SECONDS = 30
"""How often to look for results that another process has put off at the cap."""


def evaluate_loops(settings: Settings, judges: Judges, health: Health) -> Loops:
    """The loops of `scorestream evaluate`, which runs no stages."""
    wakeups = Wakeups()
    return {"outbox": Courier(settings, health, wakeups).run, **evaluation_loops(settings, judges, health, wakeups)}


def evaluation_loops(settings: Settings, judges: Judges, health: Health, wakeups: Wakeups) -> Loops:
    """Stores the definitions first. Raises Unavailable."""
    _store_definitions(settings, judges.feedbacks)
    if not judges.feedbacks:
        return {}
    evaluator = Evaluator(settings, judges, health, wakeups)
    return {_PART: evaluator.run} | {f"lane {lane.feedback.name}": lane.run for lane in evaluator.lanes.values()}


def _store_definitions(settings: Settings, feedbacks: Sequence[Feedback]) -> None:
    with database(settings) as connection:
        loaded = definitions.store_definitions(connection, feedbacks, may_go_back=False)
        current = definitions.current_definitions(connection) or []
    for feedback in loaded.outdated:
        log.warning(
            "The Feedback %r here is older than the stored one, which holds. To go back to it, run `scorestream init`.",
            feedback.name,
        )
    for feedback in loaded.retired:
        log.warning("The Feedback %r is retired. `scorestream evaluations restore` brings it back.", feedback.name)
    here = {feedback.feedback_definition_id for feedback in feedbacks}
    if running := [definition.name for definition in current if definition.id in here]:
        log.info("Evaluating %s", ", ".join(running))
    if others := [definition.name for definition in current if definition.id not in here]:
        log.warning(
            "This process lacks the code of %s. Rewards wait until another runs that, or until "
            "`scorestream evaluations retire`.",
            ", ".join(others),
        )


class Evaluator:
    def __init__(self, settings: Settings, judges: Judges, health: Health, wakeups: Wakeups) -> None:
        self._settings, self._health, self._wakeups = settings.evaluations, health, wakeups
        self._link, self._woken = Link(settings), wakeups.evaluations
        self.lanes = {f.feedback_definition_id: Lane(f, judges, self._woken.set) for f in judges.feedbacks}
        self._jobs: dict[Lease, Job] = {}
        self._renew_seconds = min(_RENEW_SECONDS, self._settings.retry_running.total_seconds() / 4)
        self._renewed_at = 0.0
        self._take_up_at = dict.fromkeys(self.lanes, 0.0)
        self._warned_at: dict[tuple[str, str], float] = {}
        for feedback in judges.feedbacks:
            for status in ("done", "skipped", "waiting", "retrying", "failed"):
                monitoring.EVALUATIONS.labels(feedback.name, status)

    def run(self) -> None:
        """Blocks until the process stops. Then it hands back what is unfinished, for another process."""
        try:
            self._health.repeat(_PART, self._claiming_round, self._rest)
            for lane in self.lanes.values():
                lane.pause()
            deadline = time.monotonic() + _GRACE_SECONDS
            while any(lane.busy for lane in self.lanes.values()) and time.monotonic() < deadline:
                self._health.keep_trying(_PART, self._round)
                time.sleep(_GATHER_SECONDS)
            self._health.keep_trying(_PART, partial(self._round, leaving=True))
        finally:
            for lane in self.lanes.values():
                lane.close()

    def _claiming_round(self) -> float:
        self._round(claiming=True)
        self._take_up()
        for lane in self.lanes.values():
            lane.vet_probe(self._is_stored)
        return min(_IDLE_SECONDS, self._renew_seconds)

    def _is_stored(self, call: Repeatable) -> bool:
        with self._link.use() as connection:
            return leases.keeps_text(connection, call.lease, call.inputs_hash)

    def _take_up(self) -> None:
        """Fill the room that due results have left with results that were put off at the cap."""
        for at, lane in self.lanes.items():
            if time.monotonic() >= self._take_up_at[at] and not lane.is_resting and (room := lane.room()) > 0:
                with self._link.use() as connection:
                    if leases.take_up(connection, at, room):
                        self._woken.set()
                    else:
                        self._take_up_at[at] = time.monotonic() + _TAKE_UP_SECONDS

    def _rest(self, seconds: float) -> None:
        self._woken.wait(seconds)
        self._health.stopping.wait(_GATHER_SECONDS / (10 if self._wakeups.trainer_waits else 1))
        self._woken.clear()

    def _round(self, claiming: bool = False, leaving: bool = False) -> None:
        """Save and claim results in one transaction. No state changes before the commit, so it may be retried."""
        began_at = time.monotonic()
        renewing = leaving or began_at - self._renewed_at >= self._renew_seconds
        unfinished = Verdict(ResultStatus.NONE if leaving else ResultStatus.RUNNING)
        jobs = [job for job in self._jobs.values() if job.verdict or renewing or _has_unsaved_hash(job, began_at)]
        reports = [self._report(job, unfinished) for job in jobs]
        wanted = {at: room for at, lane in self.lanes.items() if claiming and (room := lane.room()) > 0}
        with self._link.use() as connection:
            any_due = bool(wanted) and leases.any_due(connection, list(wanted))
            if not reports and not any_due:
                return
            with transactions.shared(connection) as transaction:
                saved = leases.save(transaction, reports, self._settings) if reports else {}
                claims = leases.claim(transaction, wanted, self._settings) if any_due else []
        self._wakeups.wake_for(connection)
        if saved:
            self._wakeups.note_progress()
        if renewing:
            self._renewed_at = began_at
        for claim in claims:
            job = self._jobs[lease_of(claim)] = Job(claim)
            self.lanes[claim["feedback_definition_id"]].add(job, claim.pop("body"))
        for report in reports:
            lease = lease_of(report.claim)
            if lease in saved and report.verdict.status is ResultStatus.RUNNING:
                self._jobs[lease].claim |= {"calls": report.calls, "inputs_hash": report.inputs_hash}
                continue
            self._jobs.pop(lease).dropped = True
            if lease in saved and report.verdict is not unfinished:
                self._count(saved[lease])
                if report.verdict.error in AT_THE_CAP:
                    self._take_up_at[report.claim["feedback_definition_id"]] = 0.0

    def _report(self, job: Job, unfinished: Verdict) -> Completion:
        verdict = job.verdict or unfinished  # Read the verdict first: once it is set, the calls are complete.
        claim, feedback = job.claim, self.lanes[job.claim["feedback_definition_id"]].feedback
        calls, skipped = job.evaluation.progress() if job.evaluation else (claim["calls"], claim["skipped_calls"])
        inputs_hash = job.evaluation.inputs_hash if job.evaluation else None
        return Completion(claim, verdict, calls, skipped, feedback.max_attempts, feedback.retry_failed, inputs_hash)

    def _count(self, row: Row) -> None:
        name, status = row["name"], row["status"]
        label = "waiting" if status is ResultStatus.NONE else "retrying" if row["due_at"] else status
        monitoring.EVALUATIONS.labels(name, label).inc()
        if time.monotonic() < self._warned_at.get((name, status), 0) + _REMIND_SECONDS:
            return
        self._warned_at[name, status] = time.monotonic()
        if status is ResultStatus.NONE:
            log.warning("Results of %r wait. %s Said once a minute.", name, row["error"])
        elif status is ResultStatus.FAILED:
            # The error may quote the outcome or a key, so it stays out of the log.
            log.warning("%r failed on %r: `scorestream show` says why. Said once a minute.", name, row["trace_urn"])


def _has_unsaved_hash(job: Job, now: float) -> bool:
    """A slow result's hash is stored early, so that its calls go on if its outcome changes in other fields."""
    inputs_hash = job.evaluation.inputs_hash if job.evaluation else None
    return now - job.claimed_at >= _IDLE_SECONDS and inputs_hash != job.claim.get("inputs_hash")
