"""Pydantic models of every message on scorestream's topics. Imports nothing but pydantic."""

from scorestream_schemas.enums import Dimension, FeedbackSource, FeedbackType, OutcomeStatus, ResultStatus
from scorestream_schemas.evaluations import FeedbackCall, FeedbackResult
from scorestream_schemas.events import ExecutionOutcome, FeedbackSignal
from scorestream_schemas.written import DeadLetter, FeedbackRecord, Reward, RewardReason, TraceScore

__all__ = [
    "DeadLetter",
    "Dimension",
    "ExecutionOutcome",
    "FeedbackCall",
    "FeedbackRecord",
    "FeedbackResult",
    "FeedbackSignal",
    "FeedbackSource",
    "FeedbackType",
    "OutcomeStatus",
    "ResultStatus",
    "Reward",
    "RewardReason",
    "TraceScore",
]
