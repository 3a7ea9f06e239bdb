"""The conventions that we read. To add one, write a module with a `CONVENTION`, and list it here."""

from scorestream.spans.convention import Convention
from scorestream.spans.conventions import genai, langfuse, langsmith, openinference, openllmetry, trulens, vercel

CONVENTIONS: tuple[Convention, ...] = tuple(
    module.CONVENTION for module in (langfuse, langsmith, openinference, openllmetry, trulens, vercel, genai)
)
"""Where several claim a span, the earlier one wins, field by field. Most tracers add to GenAI, so it comes last."""
