"""The tables of definitions and results."""

from scorestream.evaluations.store import deferring
from scorestream.evaluations.store.results import end_unfinished
from scorestream.postgres.lifecycle import BY_ACTOR, BY_URN, Edit, Expiry, Table
from scorestream.scores.store.forgetting import Forgetting
from scorestream.scores.store.transactions import Transaction

EXPIRED_ERROR = "The text of this error has expired."
_HAS_TEXT = f"(calls <> '[]' OR error <> '{EXPIRED_ERROR}')"
_EXPIRED = f"""calls = CASE WHEN calls = '[]' THEN calls END,
    error = CASE WHEN error IS NOT NULL THEN '{EXPIRED_ERROR}' END"""


def _end_waiting(transaction: Transaction, forgetting: Forgetting, _: object) -> None:
    """No judge may run on a trace whose text is erased, and no deferred result may keep what is."""
    if forgetting.stripped:
        end_unfinished(transaction, forgetting.stripped, None, "The outcome's payloads were erased.")
    deferring.forget(transaction, forgetting)


TABLES = (
    Table(
        name="results",
        trace=BY_URN,
        actor=f"{BY_ACTOR} AND outside",
        time="last_ts",
        keeps_trace="due_at IS NOT NULL OR outside AND status IS NOT NULL AND last_ts >= h.at",
        strays=Expiry("stray_results", Edit("outside AND last_ts > '-infinity'")),
        text=("actor_urn", "calls", "error"),
        plain="record_id version feedback_result_id feedback_definition_id name status multi_result record_version "
        "inputs_hash lease reading category",
        erased_text=Edit("calls <> '[]' OR error IS NOT NULL OR due_at IS NOT NULL", "calls = '[]', error = NULL"),
        expired_text=Expiry("results", Edit(f"due_at IS NULL AND {_HAS_TEXT}", _EXPIRED)),
        # The calls and errors of our own results quote the payloads, so they go with those, however new they are.
        follows={"outcomes": Edit(f"NOT outside AND {_HAS_TEXT}", _EXPIRED)},
        goes_after=("placed_signals",),
        is_queue=True,
        counted_as="results",
        after=_end_waiting,
    ),
    Table(
        name="judge_spending",
        tenant=None,
        bounded_by="the days, the judges and the processes that ran them",
        plain="day process feedback_definition_id",
    ),
    Table(name="outside_names", bounded_by="the names of metrics", plain="name"),
    Table(
        name="definitions",
        tenant=None,
        bounded_by="the changes to Feedbacks",
        plain="feedback_definition_id name state definition tunings when",
    ),
)
