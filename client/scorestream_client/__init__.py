"""Publish events to scorestream, and read its rewards. It needs only Kafka."""

from typing import TYPE_CHECKING

from scorestream_client.lazy import export_lazily

if TYPE_CHECKING:
    from scorestream_client.errors import DeliveryError as DeliveryError
    from scorestream_client.errors import InvalidEvent as InvalidEvent
    from scorestream_client.errors import QueueFull as QueueFull
    from scorestream_client.errors import ScorestreamError as ScorestreamError
    from scorestream_client.errors import SettingsError as SettingsError
    from scorestream_client.errors import Unavailable as Unavailable
    from scorestream_client.publishing.client import Client as Client
    from scorestream_client.settings import Settings as Settings
    from scorestream_client.settings import load_settings as load_settings
    from scorestream_client.training.groups import RolloutGroup as RolloutGroup
    from scorestream_client.training.reader import Reader as Reader
    from scorestream_client.training.reward_function import RewardFunction as RewardFunction
    from scorestream_schemas import *  # noqa: F403
else:
    export_lazily(
        globals(),
        {
            "scorestream_client.errors": (
                "DeliveryError",
                "InvalidEvent",
                "QueueFull",
                "ScorestreamError",
                "SettingsError",
                "Unavailable",
            ),
            "scorestream_client.publishing.client": ("Client",),
            "scorestream_client.settings": ("Settings", "load_settings"),
            "scorestream_client.training.groups": ("RolloutGroup",),
            "scorestream_client.training.reader": ("Reader",),
            "scorestream_client.training.reward_function": ("RewardFunction",),
            "scorestream_schemas": (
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
            ),
        },
    )
