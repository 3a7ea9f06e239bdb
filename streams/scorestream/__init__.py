"""Feedback scoring for AI agents. It exports `scorestream_client`'s names, Feedbacks and reports.

Names load on first use, so a publisher loads neither Faust nor psycopg.
"""

from typing import TYPE_CHECKING

import scorestream_client
from scorestream_client.lazy import export_lazily

if TYPE_CHECKING:
    from scorestream.evaluations.errors import InvalidFeedback as InvalidFeedback
    from scorestream.evaluations.errors import SkipEval as SkipEval
    from scorestream.evaluations.errors import WaitEval as WaitEval
    from scorestream.evaluations.feedback import Feedback as Feedback
    from scorestream.evaluations.judging.judge import Judge as Judge
    from scorestream.reports.frames import get_feedback_defs as get_feedback_defs
    from scorestream.reports.frames import get_records_and_feedback as get_records_and_feedback
    from scorestream.reports.patterns import rank_patterns as rank_patterns
    from scorestream_client import *  # noqa: F403
else:
    export_lazily(
        globals(),
        {
            "scorestream.evaluations.errors": ("InvalidFeedback", "SkipEval", "WaitEval"),
            "scorestream.evaluations.feedback": ("Feedback",),
            "scorestream.evaluations.judging.judge": ("Judge",),
            "scorestream.reports.frames": ("get_feedback_defs", "get_records_and_feedback"),
            "scorestream.reports.patterns": ("rank_patterns",),
            "scorestream_client": scorestream_client.__all__,
        },
    )
